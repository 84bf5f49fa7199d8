"""Pools as MachineConfigPools with a profile, and with a MachineSet or with nodes that exist."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import partial

from ..._core.task import Task
from ..._kube.client import Client
from ..._kube.edits import plan_edit
from ..._model.objects import Object, name_of
from ..._openstack.session import Cloud
from ..cloud import check_cloud
from ..evictions import Evictions
from ..impact import Impact, check_rounds
from ..labels import taint_id
from ..ownership import NodeConfigAnnotation, PatchAnnotation, PoolAnnotation, RolloutAnnotation
from ..pools import CloudScope, PoolManager
from ..probe import NodeProbe
from ..room import check_room
from ..rounds import check_cpus_come_back
from ..target import Target
from .cluster import CONFIG_POOL, MACHINE, MACHINE_SET
from .demand import demand_of
from .feasibility import check_pools_fit
from .machine_sets import edit_node_settings, networks_named, provider_of
from .planning import PoolPlanner, plan_forgetting
from .rollout import Rollout, unpause, wait_unpaused
from .state import ClusterState
from .teardown import Teardown


class StandalonePools(PoolManager):
    def __init__(self, task: Task, client: Client, release: str | None, owner: str) -> None:
        self._task, self._state, self._owner = task, ClusterState(client, release), owner
        self._rollouts: list[Rollout] = []
        self._teardowns: list[Teardown] = []

    def read_pools(self) -> ClusterState:
        self._state = self._state.again()
        return self._state

    def check_cluster(self, targets: list[Target]) -> None:
        """A pool that fails here is not planned, since what a plan starts from may be missing."""
        errors_before = len(self._task.problems.errors)
        check_pools_fit(self._state, targets, self._task.problems)
        self._fits = len(self._task.problems.errors) == errors_before

    def plan_pools(self, targets: list[Target], cloud: Cloud | None) -> list[Impact]:
        task, state = self._task, self._state
        if not self._fits:
            return []
        self._check_cloud(targets, cloud)
        probe, planners = (
            NodeProbe(state.client, task.waiter.now),
            [PoolPlanner(task, state, one, cloud) for one in targets],
        )
        impacts = [planner.plan() for planner in planners]
        Evictions(task, state.client, list(zip(targets, impacts))).fill_in()
        for target, planner, impact in zip(targets, planners, impacts):
            check_cpus_come_back(target, state.release, task.problems)
            check_rounds(task, target, impact)
            self._rollouts.append(Rollout(task, target, planner.size, probe, cloud))
            if target.live and (planner.set or planner.size is None) and impact.effect != "none":
                self._rollouts[-1].expect_repair(state)
        if cloud:
            planned = zip(targets, planners, impacts)
            check_room(task, cloud, [demand_of(cloud, state, one, own.size, impact) for one, own, impact in planned])
        task.plan.phase(task.plan.changes, then=self._wait)
        task.plan_later(self._plan_finish)
        return impacts

    def _check_cloud(self, targets: list[Target], cloud: Cloud | None) -> None:
        problems, with_machines = self._task.problems, [one for one in targets if one.pool.flavor]
        if cloud:
            check_cloud(
                cloud, self._owner, list(self._state.all_nodes.values()), targets, problems, self._task.check_mode
            )
        elif with_machines:
            problems.warn("openstack", None, "is not given, so flavors, images, networks and quota are not checked")
            for network in (network for one in with_machines for network in one.pool.networks if not network.id):
                reason = "is not known, and a MachineSet names a port's network by it"
                problems.error(
                    f"{network.where}.id", None, reason, "Give it, or give openstack so that it can be looked up"
                )

    def _wait(self) -> None:
        def observe(state: ClusterState) -> list[str]:
            return [
                f"{one.target.name}: {line}" for one in self._rollouts if not one.done for line in one.advance(state)
            ]

        def headline() -> list[str]:
            return [f"{one.target.name}: {one.headline}" for one in self._rollouts if not one.done]

        wait_unpaused(
            self._task, self._state, "tuned nodes", [one.target.name for one in self._rollouts], observe, headline
        )

    def _plan_finish(self) -> None:
        plan, state = self._task.plan, self._state if self._task.check_mode else self.read_pools()
        for target in (one.target for one in self._rollouts if one.target.name in state.pools):
            plan_forgetting(plan, state, target.name)
            plan_edit(plan, state.client, CONFIG_POOL, state.pools[target.name], partial(_tidy, target))
        plan.phase(plan.changes)

    def plan_removal(self, pools: Mapping[str, str], cloud: Cloud | None) -> tuple[list[Impact], CloudScope]:
        task, state = self._task, self._state
        for name in (name for name in pools if name in state.pools):
            if PoolAnnotation.read(state.pools[name]):
                self._teardowns.append(Teardown(task, state, name, pools[name], cloud))
            elif name != "master":
                task.problems.warn(f"{pools[name]}.name", name, "is not managed by cnf.tuning, so it stays")
        evictions = Evictions(task, state.client)
        impacts = [teardown.plan(evictions) for teardown in self._teardowns]
        task.plan.phase(task.plan.changes, then=partial(self._wait_for, "pools to empty", Teardown.advance))
        task.plan_later(self._plan_leftovers)
        staying = [one for one in state.machine_sets.values() if not any(one in each.sets for each in self._teardowns)]
        return impacts, {
            "purge": not any(PoolAnnotation.read(pool) for name, pool in state.pools.items() if name not in pools),
            "flavors": sorted({provider_of(one["spec"]["template"]).get("flavor", "") for one in staying} - {""}),
            "networks": sorted({name for one in staying for name in networks_named(one)}),
        }

    def _wait_for(self, what: str, missing: Callable[[Teardown, ClusterState], list[str]]) -> None:
        def observe(state: ClusterState) -> list[str]:
            return [f"{one.name}: {line}" for one in self._teardowns for line in missing(one, state)]

        wait_unpaused(self._task, self._state, what, [one.name for one in self._teardowns], observe)

    def _plan_leftovers(self) -> None:
        task, state = self._task, self._state if self._task.check_mode else self.read_pools()
        for teardown in self._teardowns:
            teardown.plan_leftovers(state)
        task.plan.phase(task.plan.changes, then=partial(self._wait_for, "profiles to go", Teardown.tunings_left))
        for teardown in self._teardowns:
            teardown.plan_pool(state)
        task.plan.phase(task.plan.changes)

    def plan_labels(self, pools: list[str], labels: Mapping[str, str], keys: Collection[str]) -> list[str]:
        plan, state = self._task.plan, self._state
        edit = partial(edit_node_settings, labels=labels, taints=[], ours=PoolAnnotation(labels=list(keys)))
        for one in (one for name in dict.fromkeys(pools) for one in state.sets_of(name)):
            plan_edit(plan, state.client, MACHINE_SET, one, lambda item: edit(item["spec"]["template"]))
            for machine in state.machines_of(name_of(one)):
                plan_edit(plan, state.client, MACHINE, machine, edit)
        plan.phase(plan.changes)
        return list(state.pools)

    def unready(self) -> list[str]:
        return [one.target.name for one in self._rollouts if not (one.done or one.is_finished(self._state))]


def _tidy(target: Target, item: Object) -> None:
    pool = target.pool
    if ours := PoolAnnotation.read(item):
        ours.labels = [key for key in ours.labels if key in pool.labels]
        ours.taints = [name for name in ours.taints if name in map(taint_id, pool.taints)]
        ours.networks = [name for name in ours.networks if name in (network.id for network in pool.networks)]
        ours.write(item)
    RolloutAnnotation.erase(item)
    PatchAnnotation.erase(item)
    if not target.delivery.placed:
        NodeConfigAnnotation.erase(item)
    unpause(item)  # for the diff only: in a real run the wait has ended the pause
