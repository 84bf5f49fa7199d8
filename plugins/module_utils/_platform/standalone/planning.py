"""Plans the writes that start one pool's rollout, and says what they do to its nodes."""

from __future__ import annotations

import copy
from functools import partial

from ..._core.plan import Plan
from ..._core.task import Task
from ..._kube.client import Client
from ..._kube.edits import plan_create, plan_delete, plan_edit
from ..._model.node_config.stored import needs_a_boot
from ..._model.objects import (
    Object,
    annotations_of,
    describe,
    is_ours,
    is_terminating,
    labels_of,
    name_of,
    new_object,
    set_or_drop,
)
from ..._model.pools import PoolSpec
from ..._model.profile.build import Tuning
from ..._model.profile.compare import Difference, keep_spelling
from ..._model.profile.fields import written
from ..._model.resources import NODE, PERFORMANCE_PROFILE, Resource
from ..._openstack.session import Cloud
from ..cloud import check_ports
from ..impact import Impact, evicting_taints, named_differences
from ..labels import plan_node_labels, put_labels, put_taints, taint_id
from ..ownership import NodeConfigAnnotation, PoolAnnotation, RolloutAnnotation, TuningAnnotation, claim
from ..patches import note_patch_edit
from ..rounds import count_rounds
from ..target import Target
from .cluster import CONFIG_POOL, KUBELET, MACHINE, MACHINE_CONFIG, MACHINE_SET, ROLE_PREFIX, roles_of
from .existing import annotation_of
from .machine_sets import (
    differing,
    edit_machine_set,
    edit_node_settings,
    new_machine_set,
    provider_of,
    turns_security_off,
    worker_model,
)
from .node_config import plan_node_config, pool_selector
from .nodes import has_failed
from .profile import beside_others
from .rollout import outdated, pause
from .server_group import plan_server_group
from .state import JOINED, ROLE, ClusterState, as_manifest, tuning_differences

_MOST_PREVIOUS = 4


def new_config_pool(name: str) -> Object:
    """An admission policy refuses a custom pool that does not take the MachineConfigs of `worker` too."""
    spec = {
        "machineConfigSelector": {"matchExpressions": [{"key": ROLE, "operator": "In", "values": ["worker", name]}]},
        "nodeSelector": {"matchLabels": {ROLE_PREFIX + name: ""}},
    }
    pool = new_object(CONFIG_POOL, name, spec=spec)
    pool["metadata"]["labels"][ROLE] = name
    claim(pool, PoolAnnotation(created=True))
    return pool


def edit_config_pool(item: Object, target: Target) -> None:
    limit = (target.pool.rollout or {}).get("max_unavailable")
    if limit is not None:
        item["spec"]["maxUnavailable"] = max(limit, 1)  # a node cannot be updated without a drain


def tuning_manifest(tuning: Tuning, pool: Object) -> Object:
    manifest = copy.deepcopy(tuning.manifest)
    if not tuning.profile:
        manifest["spec"]["machineConfigPoolSelector"] = pool_selector(pool)
    return manifest


def resource_of(manifest: Object) -> Resource:
    return KUBELET if manifest["kind"] == KUBELET.kind else PERFORMANCE_PROFILE


class PoolPlanner:
    """The order matters: a pool is paused before its profile is written, and has both before a node joins it."""

    def __init__(self, task: Task, state: ClusterState, target: Target, cloud: Cloud | None) -> None:
        self._task, self._state, self._target, self._client = task, state, target, state.client
        self._cloud = cloud
        self._ours = PoolAnnotation.read(target.live) or PoolAnnotation()
        self._members = state.nodes.get(target.name, [])
        self.set = next(iter(state.sets_of(target.name)), None) if target.pool.nodes is None else None
        self._machines = state.machines_of(name_of(self.set)) if self.set else []
        self._joining = [node for node in target.nodes if node not in self._members]
        self._leaving = [node for node in self._members if node not in target.nodes]
        # A profile that we never took over stays, though the site has none.
        kept = target.tuning.key if target.tuning else None
        self._dropped = [one for key, one in target.stored.items() if key != kept and is_ours(one.config_map)]
        stored = target.stored.get(target.tuning.key) if target.tuning else None
        self._differences = [Difference(one.manifest["kind"], "present", None, False) for one in self._dropped]
        if target.tuning:
            self._differences = (
                tuning_differences(stored.manifest, target.tuning)
                if stored
                else [Difference("KubeletConfig" if target.pool.profile is None else "profile", None, "added", False)]
            )
        self._previous = [one.manifest for one in self._dropped] + (
            [stored.manifest] if stored and self._differences else []
        )
        self._tuning_rolls = any(not difference.live for difference in self._differences)
        self._rolls = self._tuning_rolls or target.delivery.rolls
        self.size = None
        if target.pool.nodes is None:
            self.size = min(max(written(self.set, "spec.replicas") or 0, target.pool.fewest_nodes), target.most_nodes)

    def plan(self) -> Impact:
        target = self._target
        wanted_set = None if self.size is None else self._wanted_set()
        impact = self._assess(wanted_set)
        pool = self._plan_config_pool(wanted_set)
        # A patch never includes a profile that is not there.
        if target.tuning and target.tuning.profile:
            self._plan_tuning(pool)
        plan_node_config(self._task.plan, self._state, target, pool)
        if not (target.tuning and target.tuning.profile):
            self._plan_tuning(pool)
        if wanted_set:
            plan_server_group(self._task, self._cloud, target, wanted_set)
            self._plan_machines(wanted_set)
            target.needs_servers = bool(self.size) and (
                impact.effect == "replace" or len(self._members) < (self.size or 0)
            )
            check_ports(target, partial(turns_security_off, wanted_set), self.size or 0, self._task.problems)
        self._plan_nodes(impact)
        return impact

    def _wanted_set(self) -> Object:
        state, target = self._state, self._target
        model = self.set or worker_model(state.machine_sets.values(), target.pool.availability_zone) or {}
        wanted = copy.deepcopy(self.set) or new_machine_set(
            model, state.infrastructure["infrastructureName"], target.name
        )
        edit_machine_set(wanted, target, self._ours)
        return wanted

    def _assess(self, wanted_set: Object | None) -> Impact:
        target, size = self._target, len(self._target.nodes) if self.size is None else self.size
        if wanted_set and self.set is None:
            return Impact(target.name, "create", size, nodes_after=size)
        before = len(self._members) if self.set is None else self.set["spec"]["replicas"]
        impact = Impact(target.name, nodes_before=before, nodes_after=size)
        changed = named_differences(target, self._differences)
        rolling = [difference.field for difference in changed if not difference.live]
        impact.live = [difference.field for difference in changed if difference.live]
        impact.live += ["replicas"] if before != size else []
        old = [one for one in outdated(wanted_set, self._machines) if self._state.node_of(one)] if wanted_set else []
        staying = min(len(target.nodes), size)
        tuned_before = bool(target.stored) or needs_a_boot(target.held)
        tuned_after = bool(target.tuning or (target.stored and not self._dropped) or target.delivery.needs_a_boot)
        moving = (self._joining if tuned_after else []) + (self._leaving if tuned_before else [])
        if wanted_set and old and size:
            causes = dict.fromkeys(cause for one in old for cause in differing(one, wanted_set["spec"]["template"]))
            impact.effect, impact.nodes, impact.causes, impact.rounds = "replace", min(len(old), size), list(causes), 1
            if rolling:
                impact.causes += rolling
                reason = (
                    "has a new config and new machines. Those boot into that config only once a node has it, so one "
                    "node, or as many as may be unavailable, reboots before it is replaced"
                )
                self._task.problems.warn(
                    target.where, target.name, reason, "A new pool beside this one disrupts no node"
                )
        elif (rolling and staying) or moving:
            impact.effect, impact.rounds = "reboot", count_rounds(target) if rolling else 1
            impact.nodes = staying + len(self._leaving) * tuned_before if rolling else len(moving)
            impact.causes = rolling + (["nodes"] if moving and target.live else [])
        elif staying and (evicting := evicting_taints(target)):
            impact.effect, impact.nodes, impact.causes = "evict", staying, evicting
        else:
            impact.live += rolling + (
                ["template"]
                if wanted_set
                and differing(self.set["spec"]["template"] if self.set else {}, wanted_set["spec"]["template"])
                else []
            )
        return impact

    def _plan_config_pool(self, wanted_set: Object | None) -> Object:
        target, state, pool = self._target, self._state, self._target.pool
        earlier = RolloutAnnotation.read(target.live) or RolloutAnnotation()
        edit = RolloutAnnotation(
            previous=[*earlier.previous, *(one for one in self._previous if one not in earlier.previous)][
                -_MOST_PREVIOUS:
            ]
        )
        tuned = (
            state.tuned(target.tuning.manifest)
            if target.tuning and self._differences and not self._tuning_rolls
            else None
        )
        # That a MachineConfig came or went shows in the pool's sources, but an edit only in the rendered name.
        edited = any(one.held and one.changes for one in target.delivery.of_kind(MACHINE_CONFIG.kind))
        if (self._tuning_rolls or edited) and not earlier.previous:
            edit.config_hash = written(target.live, "spec.configuration.name")
        elif tuned and any(difference.field.startswith("spec") for difference in self._differences):
            edit.tuned_generation = tuned["metadata"]["generation"]
        new_labels = [key for key, value in pool.labels.items() if not self._has_label(key, value)]
        new_taints = [taint_id(taint) for taint in pool.taints if not self._has_taint(taint)]
        networks = {*self._ours.networks, *(network.id for network in pool.networks if network.id and wanted_set)}

        def edit_pool(item: Object) -> None:
            # What leaves the site stays recorded until it has left the nodes too.
            ours = PoolAnnotation.read(item) or PoolAnnotation()
            ours.labels, ours.taints = sorted({*ours.labels, *new_labels}), sorted({*ours.taints, *new_taints})
            ours.networks = sorted(networks)
            claim(item, ours)
            edit_config_pool(item, target)
            if target.measured:
                annotation_of(target.measured).write(item)
            if (self._differences or self._rolls) and target.live:
                edit.write(item)
            if target.delivery.placed:
                NodeConfigAnnotation().write(item)
            if target.live:
                note_patch_edit(item, target.delivery)
            first = self._joining and (target.tuning or target.delivery.needs_a_boot) and not self._members
            if (self._rolls and target.nodes and self.size != 0) or first:
                pause(item)

        if target.live:
            plan_edit(self._task.plan, self._client, CONFIG_POOL, target.live, edit_pool)
            return target.live
        edit_pool(made := new_config_pool(target.name))
        plan_create(self._task.plan, self._client, CONFIG_POOL, made)
        return made

    def _has_label(self, key: str, value: str) -> bool:
        holders = [self._target.labels] if self.size is not None else list(map(labels_of, self._target.nodes))
        return any(labels.get(key) == value for labels in holders)

    def _has_taint(self, taint: Object) -> bool:
        holders = (
            [self._target.taints]
            if self.size is not None
            else [node["spec"].get("taints") or [] for node in self._target.nodes]
        )
        return any(taint in taints for taints in holders)

    def _plan_tuning(self, pool: Object) -> None:
        plan, target, tuning = self._task.plan, self._target, self._target.tuning
        for stored in self._dropped:
            plan_delete(plan, self._client, resource_of(stored.manifest), stored.config_map)
        if tuning is None:
            return
        stored_now, resource = target.stored.get(tuning.key), resource_of(tuning.manifest)

        def edit(item: Object) -> None:
            if self._differences:
                present = as_manifest(item)
                edited = keep_spelling(present, beside_others(present, tuning.manifest))
                ours = {key: text for key, text in annotations_of(item).items() if key == TuningAnnotation.KEY}
                kept = {key: value for key, value in item["spec"].items() if key not in present["spec"]}
                item["spec"] = {**kept, **edited["spec"]}
                item["metadata"].update(labels=dict(labels_of(edited)), annotations={**annotations_of(edited), **ours})
            claim(item, TuningAnnotation.read(item) or TuningAnnotation(target.name))

        if stored_now:
            plan_edit(plan, self._client, resource, stored_now.config_map, edit)
        else:
            claim(made := tuning_manifest(tuning, pool), TuningAnnotation(target.name, created=True))
            plan_create(plan, self._client, resource, made)

    def _plan_machines(self, wanted_set: Object) -> None:
        plan, pool = self._task.plan, self._target.pool
        if self.set is None:
            final = {**wanted_set, "spec": {**wanted_set["spec"], "replicas": self.size}}
            plan.add(describe(MACHINE_SET, wanted_set), None, final, self._client.create, MACHINE_SET, wanted_set)
            return
        plan_edit(
            plan, self._client, MACHINE_SET, self.set, partial(edit_machine_set, target=self._target, ours=self._ours)
        )
        for machine in (one for one in self._machines if not is_terminating(one)):
            unmade = not written(machine, "spec.providerID") and differing(machine, wanted_set["spec"]["template"])
            if has_failed(machine) or unmade:  # it serves nobody, and its set makes another
                plan_delete(plan, self._client, MACHINE, machine)
            else:
                edit = partial(edit_node_settings, labels=pool.labels, taints=pool.taints, ours=self._ours)
                plan_edit(plan, self._client, MACHINE, machine, edit)
        if self._task.check_mode:  # for the diff only: the wait makes these writes
            sizes = [{"replicas": replicas} for replicas in (self.set["spec"]["replicas"], self.size)]
            if sizes[0] != sizes[1]:
                plan.add(f"size of {describe(MACHINE_SET, self.set)}", sizes[0], sizes[1], list)
            for machine in outdated(wanted_set, self._machines)[: self.size]:
                plan.add(
                    describe(MACHINE, machine), provider_of(machine), provider_of(wanted_set["spec"]["template"]), list
                )

    def _plan_nodes(self, impact: Impact) -> None:
        """After the Machines, since the machine API puts a Machine's labels back on its node."""
        plan, pool, ours = self._task.plan, self._target.pool, self._ours
        staying = [node for node in self._target.nodes if node not in self._joining]
        if plan_node_labels(plan, self._client, staying, pool.labels, ours.labels, pool.taints, ours.taints):
            impact.live.append("labels and taints")
        for node in self._joining:
            plan_membership(plan, self._client, node, pool.name, ours, pool)
        for node in self._leaving:
            plan_membership(plan, self._client, node, pool.name, ours, None)
        if impact.effect == "none" and (impact.live or self._joining or self._leaving):
            impact.effect = "live"


def plan_membership(
    plan: Plan, client: Client, node: Object, name: str, ours: PoolAnnotation, joining: PoolSpec | None
) -> None:
    """Gives a node the pool's role, labels and taints, or takes them away."""

    def edit(item: Object) -> None:
        labels = {**joining.labels, ROLE_PREFIX + name: ""} if joining else {}
        item["metadata"]["labels"] = put_labels(labels_of(item), labels, [*ours.labels, ROLE_PREFIX + name])
        set_or_drop(
            item["spec"],
            "taints",
            put_taints(item["spec"].get("taints") or [], joining.taints if joining else [], ours.taints),
        )
        item["metadata"]["annotations"] = {**annotations_of(item), JOINED: name}

    plan_edit(plan, client, NODE, node, edit)


def plan_forgetting(plan: Plan, state: ClusterState, pool: str) -> None:
    """For the nodes that have left the pool, once they are back in `worker`."""
    for node in state.joined(pool):
        if pool not in roles_of(node):
            plan_edit(plan, state.client, NODE, node, lambda item: annotations_of(item).pop(JOINED, None))
