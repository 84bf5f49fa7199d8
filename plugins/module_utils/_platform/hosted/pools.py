"""Pools as HyperShift's NodePools, with their tuning in ConfigMaps."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import partial

from ..._core.task import Task
from ..._kube.edits import plan_edit
from ..._model.objects import Object, set_or_drop
from ..._model.resources import NODE_POOL
from ..._openstack.session import Cloud
from ..cloud import check_cloud
from ..evictions import Evictions
from ..impact import Impact
from ..labels import put_labels
from ..pools import CloudScope, PoolManager
from ..probe import NodeProbe
from ..room import check_room
from ..target import Target
from .cluster import Cluster
from .demand import demand_of
from .disruption import check_disruption
from .feasibility import check_cluster, check_ports_without_cloud, note_filtered_ports
from .gates import check_gates
from .planning import plan_finish, plan_growth, plan_pool
from .rollout import Rollout, wait_for
from .state import PoolsState
from .teardown import plan_removal
from .view import View


class HostedPools(PoolManager):
    def __init__(self, task: Task, cluster: Cluster) -> None:
        self._task, self._cluster = task, cluster
        self._rollouts: list[Rollout] = []
        self._going: set[str] = set()

    def read_pools(self) -> PoolsState:
        self._observed = PoolsState.read(self._cluster)
        return self._observed

    def check_cluster(self, targets: list[Target]) -> None:
        check_cluster(self._cluster, targets, self._task.problems)

    def plan_pools(self, targets: list[Target], cloud: Cloud | None) -> list[Impact]:
        """In check mode, the flavors and networks that the site defines need not exist yet."""
        task, cluster, observed = self._task, self._cluster, self._observed
        check_gates(cluster, targets, task.problems)
        if cloud:
            nodes = [node for own in observed.nodes.values() for node in own]
            check_cloud(cloud, f"{cluster.namespace}/{cluster.name}", nodes, targets, task.problems, task.check_mode)
            for target in targets:
                note_filtered_ports(cloud, target)
        elif targets:
            check_ports_without_cloud(targets, task.problems)
            reason = "is not given, so flavors, images, networks and quota are not checked"
            task.problems.warn("openstack", None, reason)
        view, probe = View(cluster, cloud, task.waiter.now), NodeProbe(cluster.guest, task.waiter.now)
        rollouts = self._rollouts = [plan_pool(task, observed, view, probe, target) for target in targets]
        Evictions(task, cluster.guest, [(each.target, each.impact) for each in rollouts]).fill_in()
        for each in rollouts:
            check_disruption(task, each.target, each.impact, each.storage)
        if cloud:
            check_room(task, cloud, [demand_of(cloud, one.target, one.impact) for one in rollouts])
        task.plan.phase(task.plan.changes, then=partial(wait_for, task, view, rollouts))
        task.plan_later(self._plan_finish)
        return [each.impact for each in rollouts]

    def _plan_finish(self) -> None:
        task, on_nodes = self._task, []
        observed = self._observed if task.check_mode else self.read_pools()
        for rollout in self._rollouts:
            if task.check_mode:
                plan_growth(task, rollout)
            on_nodes += plan_finish(task, observed, rollout)
        task.plan.phase(*([change] for change in on_nodes))
        task.plan.phase(task.plan.changes)

    def plan_removal(self, pools: Mapping[str, str], cloud: Cloud | None) -> tuple[list[Impact], CloudScope]:
        impacts, scope, self._going = plan_removal(self._task, self._observed, pools)
        return impacts, scope

    def plan_labels(self, pools: list[str], labels: Mapping[str, str], keys: Collection[str]) -> list[str]:
        task, cluster = self._task, self._cluster
        live = {
            name: pool for name, pool in self._observed.pools.items() if pool["spec"]["clusterName"] == cluster.name
        }

        def edit(item: Object) -> None:
            set_or_drop(item["spec"], "nodeLabels", put_labels(item["spec"].get("nodeLabels") or {}, labels, keys))

        for name in filter(live.__contains__, dict.fromkeys(pools)):
            task.plan.phase([plan_edit(task.plan, cluster.management, NODE_POOL, live[name], edit)])
        return list(live)

    def unready(self) -> list[str]:
        rolling = [each.target.name for each in self._rollouts if not (each.done or each.is_finished())]
        return rolling + sorted(self._going)
