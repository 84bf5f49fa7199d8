"""Keeps a pool's node config as Tuneds, MachineConfigs and a ContainerRuntimeConfig of a standalone cluster."""

from __future__ import annotations

import copy
from functools import partial

from ..._core.plan import Plan
from ..._core.problems import Finding, Problems
from ..._core.waiting import blocker
from ..._kube.edits import plan_create, plan_delete, plan_edit
from ..._model.node_config.machine_config import meaning
from ..._model.node_config.patch import texts_of
from ..._model.node_config.runtime import runtime_meaning, runtime_settings
from ..._model.node_config.stored import Held, Placed, needs_a_boot, patch_of
from ..._model.objects import MANAGED_LABEL, Object, describe, is_terminating, labels_of, name_of
from ..._model.profile.cmdline import split_args
from ..._model.profile.fields import written
from ..._model.selectors import selects
from ..ownership import NodeConfigAnnotation, PatchAnnotation, TuningAnnotation, claim, release
from ..patches import arguments_lag
from ..probe import LONG_GRACE
from ..target import Target
from ..tuned import TUNED
from .cluster import MACHINE_CONFIG, RUNTIME
from .state import ROLE, ClusterState

_RESOURCES = {resource.kind: resource for resource in (TUNED, MACHINE_CONFIG, RUNTIME)}


def pool_selector(pool: Object) -> Object:
    return {"matchLabels": {key: value for key, value in labels_of(pool).items() if key != MANAGED_LABEL}}


def node_manifest(placed: Placed, pool: Object) -> Object:
    item = copy.deepcopy(placed.item)
    if item["kind"] == RUNTIME.kind:
        item["spec"].setdefault("machineConfigPoolSelector", pool_selector(pool))
    return item


def _stored(state: ClusterState, item: Object) -> Object | None:
    """A MachineConfig with no role is in no list."""
    if item["kind"] == MACHINE_CONFIG.kind:
        return state.machine_configs.get(name_of(item)) or state.client.get(MACHINE_CONFIG, name_of(item))
    return (state.tuneds if item["kind"] == TUNED.kind else state.runtime_configs).get(name_of(item))


def check_node_config(state: ClusterState, target: Target, targets: list[Target], problems: Problems) -> None:
    where, live = f"{target.where}.node_config", target.live
    problems.extend(target.delivery.conflicts)
    for item in (placed.item for placed in target.delivery.placed if placed.held is None):
        title, taken = describe(_RESOURCES[item["kind"]], item), _stored(state, item)
        others = (one.item for other in targets if other is not target for one in other.delivery.of_kind(item["kind"]))
        if taken and is_terminating(taken):
            problems.error(where, None, f"needs the {title}, which is being deleted", "Run again when it is gone")
        elif taken or name_of(item) in map(name_of, others):
            problems.error(where, None, f"needs the {title}, and that name is taken", "Rename one of the two")
        elif live and item["kind"] == RUNTIME.kind:
            selector = pool_selector(live)
            if [name for name, one in state.pools.items() if selects(selector, labels_of(one))] != [target.name]:
                reason = "cannot select this pool alone, since its MachineConfigPool has no label of its own"
                problems.error(f"{where}.container_runtime", None, reason, f"Label it {ROLE}={target.name}")
        elif live and not selects(live["spec"].get("machineConfigSelector") or {}, {ROLE: target.name}):
            reason = f"would not reach the pool, whose machineConfigSelector does not select {ROLE}={target.name}"
            problems.error(where, None, reason, "Add that role to the selector")


def plan_node_config(plan: Plan, state: ClusterState, target: Target, pool: Object) -> None:
    def edit(placed: Placed, item: Object) -> None:
        claim(item, TuningAnnotation.read(item) or TuningAnnotation(target.name))
        if placed.changes:
            item["spec"] = copy.deepcopy(placed.item["spec"])

    for held in target.delivery.dropped:
        _plan_delete(plan, state, held.item)
    for placed in (one for one in target.delivery.placed if one.is_ours_to_keep(target.pool.adopt)):
        resource = _RESOURCES[placed.item["kind"]]
        if placed.held:
            plan_edit(plan, state.client, resource, placed.held.item, partial(edit, placed))
        else:
            claim(made := node_manifest(placed, pool), TuningAnnotation(target.name, created=True))
            plan_create(plan, state.client, resource, made)


def _plan_delete(plan: Plan, state: ClusterState, item: Object) -> None:
    plan_delete(plan, state.client, _RESOURCES[item["kind"]], item)


def _last_condition(item: Object) -> Object:
    return (written(item, "status.conditions") or [{}])[-1]


def _runtime_configs(state: ClusterState, pool: str) -> list[Object]:
    return state.runtime_configs_of(pool) if NodeConfigAnnotation.read(state.pools[pool]) else []


def runtime_unrendered(state: ClusterState, pool: str) -> list[str]:
    """The operator makes a MachineConfig of a ContainerRuntimeConfig, and a finalizer holds it until that is gone."""
    return [
        f"the Machine Config Operator has not taken up the {describe(RUNTIME, one)}"
        for one in _runtime_configs(state, pool)
        if is_terminating(one)
        or written(one, "status.observedGeneration") != one["metadata"]["generation"]
        or _last_condition(one).get("type") != "Success"
    ]


def runtime_failures(state: ClusterState, pool: str) -> list[Finding]:
    return [
        blocker(f"its {describe(RUNTIME, one)} has failed ({last.get('message')})", LONG_GRACE, "runtime")
        for one in _runtime_configs(state, pool)
        if (last := _last_condition(one)).get("type") == "Failure"
    ]


def patch_unrendered(
    state: ClusterState, target: Target, edit: PatchAnnotation | None, previous: list[Object]
) -> list[str]:
    """TuneD computes the patch's kernel arguments on the nodes, and then the operator stores them."""
    patch = target.delivery.patch
    if not (patch or edit):
        return []
    stored = split_args(
        " ".join(written(state.machine_configs.get(f"50-nto-{target.name}"), "spec.kernelArguments") or [])
    )
    if arguments_lag(stored, target, edit, previous):
        return [f"the MachineConfig 50-nto-{target.name} does not have the Tuned patch's kernel arguments yet"]
    return []


def overwritten(state: ClusterState, target: Target) -> list[str]:
    """What this run has written and the cluster no longer has."""
    written_now = [placed.item for placed in target.delivery.placed if placed.changes]
    return [
        f"{item['kind']} {name_of(item)}"
        for item in written_now
        if _content(_stored(state, item) or {}) != _content(item)
    ]


def _content(item: Object) -> object:
    if item.get("kind") == RUNTIME.kind:
        return runtime_meaning(runtime_settings(item))
    return texts_of(item) if item.get("kind") == TUNED.kind else meaning(item)


class NodeConfigRemoval:
    """For a teardown. What we made goes, and what we adopted is released, unless the whole pool goes.

    `kept` says that the pool stays, and `adopted` that it stays because we did not make it. A patch cannot outlive the
    profile that it includes, which `untuned` says is deleted.
    """

    def __init__(self, state: ClusterState, pool: str, kept: bool, adopted: bool, untuned: bool) -> None:
        self.recorded = NodeConfigAnnotation.read(state.pools[pool]) is not None
        self._held = [one for one in state.held(pool) if one.ours] if self.recorded else []
        self._pool, self._kept = pool, kept

        def goes_first(held: Held) -> bool:
            made = (TuningAnnotation.read(held.item) or TuningAnnotation()).created
            return adopted and (made or (untuned and patch_of(held).includes_profile))

        self._first = list(filter(goes_first, self._held))
        self.reboots_leaving, self.reboots_staying = needs_a_boot(self._held), needs_a_boot(self._first)

    def plan_start(self, plan: Plan, state: ClusterState) -> None:
        for held in self._first:
            _plan_delete(plan, state, held.item)

    def plan_leftovers(self, plan: Plan, state: ClusterState) -> None:
        for item in (held.item for held in self._held if held not in self._first):
            if self._kept:
                plan_edit(plan, state.client, _RESOURCES[item["kind"]], item, release)
            else:
                _plan_delete(plan, state, item)

    def left(self, state: ClusterState) -> list[str]:
        going = filter(is_terminating, _runtime_configs(state, self._pool))
        return [f"{describe(RUNTIME, one)} is being deleted" for one in going]
