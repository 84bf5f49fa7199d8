"""What keeping a profile in a ConfigMap and keeping it as a resource have in common."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .._core.cpuset import parse_cpus
from .._core.task import Task
from .._model.objects import Object, describe, is_ours, is_terminating, name_of
from .._model.profile.compare import Difference
from .._model.profile.fields import cpus_of, written
from .._model.profile.pages import PAGE_KIB, pages_of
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


def units_missing(config: Object, profile: Object) -> list[str]:
    """What only the profile's MachineConfig carries: the kernel, the pages of single NUMA nodes and offlined CPUs."""
    settings = [
        dict(re.findall(r'(?m)^Environment="?(\w+)=([^"\n]*)', unit.get("contents") or ""))
        for unit in units_of(config).values()
    ]
    pages = {
        (one["HUGEPAGES_SIZE"], one["NUMA_NODE"], one["HUGEPAGES_COUNT"])
        for one in settings
        if "HUGEPAGES_COUNT" in one
    }
    on_nodes = (page for page in pages_of(profile) if page.get("node") is not None)
    found = {
        "huge pages": pages
        == {(str(PAGE_KIB[page["size"]]), str(page["node"]), str(page.get("count", 0))) for page in on_nodes},
        "offlined CPUs": parse_cpus(",".join(one["OFFLINE_CPUS"] for one in settings if "OFFLINE_CPUS" in one))
        == cpus_of(profile, "offlined"),
        "kernel": (config["spec"].get("kernelType") == "realtime")
        == bool(written(profile, "spec.realTimeKernel.enabled")),
    }
    return [f"the rendered config does not have the wanted {what} yet" for what, holds in found.items() if not holds]


def units_of(config: Object) -> dict[str, Object]:
    return {one["name"]: one for one in written(config, "spec.config.systemd.units") or []}
