"""Brings a site's pools to tuned nodes, or takes them away, through the cluster's platform."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..._core.options import check_entries
from ..._core.task import Params
from ..._model.names import check_name
from ..._model.pools import POOL_OPTIONS, PoolPlan, PoolSpec, pools_of_module
from ..._openstack.session import Cloud
from ..._platform.cloud import hypervisors
from ..._platform.hosted.cluster import Hosted
from ..._platform.hosted.pools import HostedPools
from ..._platform.impact import Impact
from ..._platform.pools import PoolManager
from ..._platform.standalone.pools import StandalonePools
from ..base import Context, Stage
from .resolve import resolve_pools


def manager_of(ctx: Context) -> PoolManager:
    if isinstance(ctx.platform, Hosted):
        return HostedPools(ctx, ctx.platform.cluster)
    return StandalonePools(ctx, ctx.client, ctx.platform.release, ctx.platform.owner)


class Pools(Stage[list[PoolSpec]]):
    name = "pools"
    # A preflight goes on with these despite errors, so that it finds those of the later stages too.
    plans: list[PoolPlan] | None = None
    impacts: Sequence[Impact] = ()
    hypervisors: Mapping[str, str] | None = None

    @staticmethod
    def parse(ctx: Context, params: Params) -> list[PoolSpec]:
        return pools_of_module(params, ctx.problems)

    def read(self) -> None:
        self._manager = manager_of(self.ctx)
        self._observed = self._manager.read_pools()

    def plan(self) -> None:
        ctx = self.ctx
        targets = resolve_pools(self.spec, ctx.problems, ctx.platform, ctx.cloud, self._observed, earlier=ctx.earlier)
        self._manager.check_cluster(targets)
        self.impacts = self._manager.plan_pools(targets, ctx.cloud)
        self.plans = [target.plan() for target in targets]
        if ctx.cloud and targets:
            ctx.plan_later(partial(self._note_hypervisors, ctx.cloud))

    def _note_hypervisors(self, cloud: Cloud) -> None:
        if not self.ctx.check_mode:
            self._observed = self._manager.read_pools()
            cloud.forget()
        self.hypervisors = hypervisors(
            cloud, [one for pool in self.spec for one in self._observed.nodes.get(pool.name, [])]
        )

    def unready(self) -> list[str]:
        return self._manager.unready()

    def result(self) -> Mapping[str, Any]:
        impacts = [impact.as_dict() for impact in self.impacts]
        return {"pools": self.plans, "impacts": impacts, "hypervisors": self.hypervisors or {}}


class PoolRemoval(Stage[Mapping[str, str]]):
    """A pool's name is all that its removal needs. The spec has each with the variable that gave it."""

    name = "pools"

    @staticmethod
    def parse(ctx: Context, params: Params) -> Mapping[str, str]:
        entries = check_entries(POOL_OPTIONS, params["pools"], "pools", ctx.problems)
        for path, pool in entries:
            check_name(pool["name"], f"{path}.name", ctx.problems)
        ctx.problems.raise_errors()
        return {pool["name"]: path for path, pool in entries}

    def read(self) -> None:
        self._manager = manager_of(self.ctx)
        self._manager.read_pools()

    def plan(self) -> None:
        self._impacts, self._scope = self._manager.plan_removal(self.spec, self.ctx.cloud)

    def unready(self) -> list[str]:
        return self._manager.unready()

    def result(self) -> Mapping[str, Any]:
        return {"pools": [], "impacts": [impact.as_dict() for impact in self._impacts], "cloud": self._scope}


def describe_pools(ctx: Context, params: Params) -> Mapping[str, Any]:
    """The work of pool_info."""
    pools = pools_of_module(params, ctx.problems)
    observed = manager_of(ctx).read_pools() if params["hosted_cluster"] else None
    return {"pools": [each.plan() for each in resolve_pools(pools, ctx.problems, ctx.platform, ctx.cloud, observed)]}
