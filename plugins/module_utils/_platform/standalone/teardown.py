"""Deletes the machines and objects that we made, gives nodes back to `worker`, and releases what we adopted.

The pool goes last. Without it a node has no config to start from, and without the profile it would reboot for nothing.
"""

from __future__ import annotations

from functools import partial

from ..._core.problems import Failure
from ..._core.task import Task
from ..._kube.client import Client
from ..._kube.edits import plan_delete, plan_edit
from ..._model.objects import Object, describe, is_ours, is_terminating, name_of
from ..._model.profile.fields import written
from ..._model.resources import PERFORMANCE_PROFILE
from ..._openstack.session import Cloud
from ..evictions import Evictions, assess_deletion, workloads_of
from ..grace import Grace
from ..impact import Impact
from ..labels import plan_node_labels
from ..ownership import PoolAnnotation, RolloutAnnotation, TuningAnnotation, release
from .cluster import CONFIG_POOL, MACHINE, MACHINE_CONFIG, MACHINE_SET, roles_of
from .machine_sets import edit_node_settings
from .node_config import NodeConfigRemoval
from .nodes import behind, blocked_drains, pool_failures
from .planning import plan_forgetting, plan_membership, resource_of
from .rendering import unrendered
from .rollout import pause, unpause
from .state import ClusterState, as_manifest


def own_pools(client: Client) -> set[str]:
    return {name_of(pool) for pool in client.stream(CONFIG_POOL, metadata_only=True) if PoolAnnotation.read(pool)}


class Teardown:
    def __init__(self, task: Task, state: ClusterState, name: str, where: str, cloud: Cloud | None) -> None:
        self._task, self._state, self.name, self._where, self._cloud = task, state, name, where, cloud
        self._ours = PoolAnnotation.read(state.pools[name]) or PoolAnnotation()
        self._grace, self.done = Grace(task.waiter.now), False
        self._set_name = f"{state.infrastructure.get('infrastructureName')}-{name}"
        self.sets = [one for one in state.sets_of(name) if _is_created(one)]
        machines = state.machines_of(self._set_name) if self.sets or self._set_name not in state.machine_sets else []
        self._deleted = [node for one in machines if (node := state.node_of(one))]
        members = state.nodes.get(name, [])
        self._returning = [node for node in members if node in state.joined(name)]
        self._staying = [node for node in members if node not in self._deleted + self._returning]
        self._others = [one for one in state.sets_of(name) if one not in self.sets]
        # Whether the pool stays, because it or something in it is not ours.
        self._kept = bool(not self._ours.created or self._staying or self._others)
        found = [state.profile_of(name), *state.kubelet_configs_of(name)]
        self._tunings = [one for one in found if one and is_ours(one)]
        self._untuning = [one for one in self._tunings if _is_created(one) and not self._ours.created]
        self._node_config = NodeConfigRemoval(state, name, self._kept, not self._ours.created, bool(self._untuning))

    def plan(self, evictions: Evictions) -> Impact:
        plan, state, client, ours = self._task.plan, self._state, self._state.client, self._ours
        for machine_set in (one for one in self.sets if not is_terminating(one)):
            plan_delete(plan, client, MACHINE_SET, machine_set)
        for node in self._returning:
            plan_membership(plan, client, node, self.name, ours, None)
        for machine_set in filter(is_ours, self._others):
            plan_edit(plan, client, MACHINE_SET, machine_set, self._release_set)
            for machine in state.machines_of(name_of(machine_set)):
                plan_edit(plan, client, MACHINE, machine, partial(edit_node_settings, labels={}, taints=[], ours=ours))
        plan_node_labels(plan, client, self._staying, {}, ours.labels, [], ours.taints)
        if self._untuning or self._node_config.reboots_staying:
            plan_edit(plan, client, CONFIG_POOL, state.pools[self.name], self._start_untuning)
        self._node_config.plan_start(plan, state)
        for tuning in (one for one in self._untuning if not is_terminating(one)):
            plan_delete(plan, client, resource_of(tuning), tuning)
        if self._kept and ours.created:
            reason = "stays, with its profile, since it has nodes or MachineSets that are not ours"
            self._task.problems.warn(self._where, self.name, reason, "Take those out, and then delete it by hand")
        return self._assess(evictions)

    def _assess(self, evictions: Evictions) -> Impact:
        if self.sets or self._deleted or not (self._kept or self._returning):
            return assess_deletion(evictions, self._where, self.name, self._deleted)
        rebooted = list(self._returning) if self._tunings or self._node_config.reboots_leaving else []
        rebooted += self._staying if self._untuning or self._node_config.reboots_staying else []
        before, after = len(self._returning + self._staying), len(self._staying)
        if not rebooted:
            return Impact(self.name, "live" if self._returning else "release", nodes_before=before, nodes_after=after)
        pods = evictions.staying_on(rebooted)
        evictions.warn_of_budgets(self._where, self.name, pods, None)
        return Impact(
            self.name,
            "reboot",
            len(rebooted),
            ["the teardown"],
            rounds=1,
            nodes_before=before,
            nodes_after=after,
            evicted=workloads_of(pods),
        )

    def _release_set(self, item: Object) -> None:
        edit_node_settings(item["spec"]["template"], {}, [], self._ours)
        release(item)

    def _start_untuning(self, pool: Object) -> None:
        if self._untuning:
            RolloutAnnotation(previous=list(map(as_manifest, self._untuning))).write(pool)
        pause(pool)

    def advance(self, state: ClusterState) -> list[str]:
        """What is still missing before the pool's own objects can go."""
        name, pool = self.name, state.pools[self.name]
        machines = [] if self._set_name in map(name_of, self._others) else state.machines_of(self._set_name)
        leaving = [node for node in state.joined(name) if name not in roles_of(node)]
        missing = [f"the Machine {name_of(one)} is being deleted" for one in machines]
        missing += [
            line for node in leaving for line in behind(node, written(state.pools["worker"], "spec.configuration.name"))
        ]
        failures = blocked_drains(state, [node for one in machines if (node := state.node_of(one))])
        failures += pool_failures(state, "worker", None) if leaving and missing else []
        previous = (RolloutAnnotation.read(pool) or RolloutAnnotation()).previous
        if self._kept and (previous or self._node_config.recorded) and not missing:
            gone = not any(
                name_of(one) in (state.profiles if resource_of(one) is PERFORMANCE_PROFILE else state.kubelet_configs)
                for one in previous
            )
            missing = (
                unrendered(state, name, None, previous)
                if gone
                else ["the profile is being deleted"] * bool(self._untuning)
            )
            if not missing and (change := plan_edit(self._task.plan, state.client, CONFIG_POOL, pool, unpause)):
                change.apply()
            config = written(pool, "spec.configuration.name")
            missing += [line for node in state.nodes.get(name, []) for line in behind(node, config)]
            failures += pool_failures(state, name, None) if missing else []
        if failure := self._grace.expired(failures, self._grace.ages(one.code for one in failures)):
            raise Failure(f"The pool {name} cannot be removed: {failure.message}")
        self.done = not missing
        return missing

    def plan_leftovers(self, state: ClusterState) -> None:
        plan, client = self._task.plan, state.client
        plan_forgetting(plan, state, self.name)
        if self._cloud and not self._others:
            self._plan_server_group(self._cloud)
        self._node_config.plan_leftovers(plan, state)
        for tuning in (one for one in self._tunings if one not in self._untuning):
            if self._kept:
                plan_edit(plan, client, resource_of(tuning), tuning, release)
            elif not is_terminating(tuning):
                plan_delete(plan, client, resource_of(tuning), tuning)

    def tunings_left(self, state: ClusterState) -> list[str]:
        """A profile's finalizer holds it until the operator has removed what it made."""
        left = (one for one in self._tunings if not self._kept and state.client.get(resource_of(one), name_of(one)))
        return [f"{describe(resource_of(one), one)} is being deleted" for one in left] + self._node_config.left(state)

    def plan_pool(self, state: ClusterState) -> None:
        plan, pool = self._task.plan, state.pools[self.name]
        if self._kept:
            plan_edit(plan, state.client, CONFIG_POOL, pool, _release_pool)
            return
        # The Machine Config Operator makes these for every pool, and nothing owns them.
        for name in (f"{number}-{self.name}-generated-kubelet" for number in (97, 98)):
            if name in state.machine_configs:
                plan_delete(plan, state.client, MACHINE_CONFIG, state.machine_configs[name])
        plan_delete(plan, state.client, CONFIG_POOL, pool)

    def _plan_server_group(self, cloud: Cloud) -> None:
        """The provider makes it when it is missing, and never deletes it."""
        login = cloud.project
        for group in login.find("compute", "/os-server-groups", "server_groups"):
            if group["name"] == self._set_name and (self._task.check_mode or not group["members"]):
                request = ("compute", "DELETE", f"/os-server-groups/{group['id']}")
                self._task.plan.add(f"ServerGroup {group['name']}", {"name": group["name"]}, None, login.send, *request)


def _is_created(item: Object) -> bool:
    return (TuningAnnotation.read(item) or TuningAnnotation()).created


def _release_pool(pool: Object) -> None:
    unpause(pool)
    release(pool)
