"""What the stages for flavors and for networks share."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Generic, TypeVar, Union

from .._core.plan import Plan
from .._core.problems import Problems
from .._core.task import Params
from .._model.flavors import FlavorSpec
from .._model.names import check_name, namespace_of
from .._model.networks import NetworkSpec
from .._model.objects import Object
from .._openstack.ownership import holder_of
from .._openstack.session import Cloud
from .._openstack.writes import KEPT, Planner, plan_resources
from .base import Context, Stage

Item = TypeVar("Item", bound=Union[FlavorSpec, NetworkSpec])


@dataclass(frozen=True)
class CloudSpec(Generic[Item]):
    items: list[Item]
    owner: str  # the cluster, as namespace/name
    purge: bool = False  # a removal also covers what carries the cluster's tag and is not listed
    keep: Collection[str] = ()  # the names and ids that a removal leaves alone
    only: Collection[str] | None = None  # the ids to which a removal is limited


def cloud_spec(items: list[Item], params: Params, problems: Problems) -> CloudSpec[Item]:
    cluster = params["cluster"]
    check_name(cluster["name"], "cluster.name", problems, dots=True, longest=253)
    check_name(cluster["namespace"], "cluster.namespace", problems)
    problems.raise_errors()
    return CloudSpec(items, f"{namespace_of(cluster)}/{cluster['name']}", params["purge"], params["keep"])


class CloudStage(Stage[CloudSpec[Item]]):
    service: ClassVar[str]

    def __init__(self, ctx: Context, spec: CloudSpec[Item]) -> None:
        super().__init__(ctx, spec)
        if ctx.cloud is None:
            raise ValueError("The context has no cloud.")
        self.cloud: Cloud = ctx.cloud
        self._plans: list[Plan] = []

    @cached_property
    def holder(self) -> str:
        return holder_of(self.cloud.project.project_id, self.spec.owner)

    def read(self) -> None:
        """Each plan reads its own flavor or network afresh."""
        self.managed: list[Item] = [item for item in self.spec.items if item.defined and self.cloud.has_admin]
        if self.managed:
            self.cloud.require_admin(self.service)

    def plan_each(self, planners: Sequence[Planner]) -> None:
        self._plans = plan_resources(self.ctx, self.cloud, planners)
        self.ctx.plan_later(self._warn_of_kept)

    def not_kept(self, found: list[Object]) -> list[Object]:
        found = [each for each in found if self.spec.only is None or each["id"] in self.spec.only]
        return [each for each in found if set(self.spec.keep).isdisjoint((each["name"], each["id"]))]

    def unready(self) -> list[str]:
        return [reason for plan in self._plans for reason in plan.noted(KEPT)]

    def _warn_of_kept(self) -> None:
        for reason in [] if self.ctx.preflight else self.unready():
            self.ctx.problems.warn("state", "absent", reason)
