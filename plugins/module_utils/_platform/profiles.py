"""What keeping a profile in a ConfigMap and keeping it as a resource have in common."""

from __future__ import annotations

from dataclasses import dataclass

from .._core.task import Task
from .._model.objects import Object, describe, is_ours, is_terminating, name_of
from .._model.profile.compare import Difference
from .._model.resources import Resource


@dataclass(frozen=True)
class Stored:
    """What the cluster holds once the plan is applied, and how that differs from what it held."""

    manifest: Object
    config_map: Object | None
    differences: list[Difference]


def check_owner(task: Task, adopt: bool, resource: Resource, live: Object) -> None:
    if not is_ours(live) and not adopt:
        reason = f"the {describe(resource, live)} was not made by cnf.tuning"
        task.problems.error("name", name_of(live), reason, "Set adopt: true to take it over")


def check_staying(task: Task, resource: Resource, live: Object | None) -> None:
    """A finalizer, such as the operator's, keeps a deleted object readable for a while."""
    if live and is_terminating(live):
        reason = f"the {describe(resource, live)} is being deleted"
        task.problems.error("name", name_of(live), reason, "Run again when it is gone")


def rolling(found: list[Difference]) -> str:
    """The changes that need a rollout, as text."""
    return "; ".join(str(difference)[:200] for difference in found if not difference.live)


@dataclass(frozen=True)
class StoredTuning:
    """A PerformanceProfile or a KubeletConfig in a ConfigMap. `alone` is False if other documents share the key.

    With `lost`, the ConfigMap no longer has it, and `manifest` is HyperShift's copy.
    """

    config_map: Object
    key: str
    manifest: Object
    alone: bool = True
    lost: bool = False

    @property
    def name(self) -> str:
        return name_of(self.config_map)
