"""Keeps each object of a pool's node config in a ConfigMap of its own, which the NodePool lists."""

from __future__ import annotations

from functools import partial

from ..._core.documents import dump_document
from ..._core.plan import Plan
from ..._core.problems import Problems
from ..._kube.edits import plan_create, plan_edit
from ..._model.node_config.patch import TUNED_KIND
from ..._model.node_config.stored import Placed
from ..._model.objects import Object, name_of, new_object
from ..._model.profile.compare import Difference
from ..._model.resources import CONFIG_MAP
from ..ownership import NodeConfigAnnotation, TuningAnnotation, claim
from ..target import Target
from .state import PoolsState, listed_by
from .storage import Storage, config_maps_of, node_prefix


def reference_of(target: Target, placed: Placed) -> tuple[str, str]:
    """The data key and the ConfigMap's name."""
    kind = placed.item["kind"]
    key = "tuning" if kind == TUNED_KIND else "config"
    if placed.held:
        return key, name_of(placed.held.holder)
    own = name_of(placed.item).removeprefix(f"cnf-tuning-{target.name}" if kind != "MachineConfig" else "")
    return key, f"{node_prefix(target)}{kind.lower()}{own and '-'}{own}"


def new_node_holder(target: Target, placed: Placed, namespace: str) -> Object:
    key, name = reference_of(target, placed)
    holder = new_object(CONFIG_MAP, name, namespace, data={key: dump_document(placed.item)})
    TuningAnnotation(target.name, created=True).write(holder)
    _mark(holder, target, placed)
    return holder


def decide_node_storage(observed: PoolsState, target: Target, storage: Storage, problems: Problems) -> None:
    """Adds the references that the pool gains and loses, and what follows from that for its nodes."""
    delivery, listed, where = target.delivery, listed_by(target.live), f"{target.where}.node_config"
    problems.extend(delivery.conflicts)
    storage.node_references = [reference_of(target, placed) for placed in delivery.placed]
    wanted = {name for _key, name in storage.node_references}
    ours = {name_of(one): one for one in config_maps_of(observed, target.name) if NodeConfigAnnotation.read(one)}
    for placed, (_key, name) in zip(delivery.placed, storage.node_references):
        if placed.held is None and name in observed.config_maps and name not in ours:
            problems.error(where, None, f"needs the ConfigMap {name}, which is not this pool's", "Rename one of them")
    storage.dropped += [one for name, one in ours.items() if name not in wanted]
    for key, name in listed:
        deleted = name not in observed.config_maps and name.startswith(node_prefix(target))
        if name in wanted or not (name in ours or deleted):
            continue
        storage.detached.append(name)
        held = [one for one in delivery.dropped if name_of(one.holder) == name]
        if held and not held[0].exclusive and observed.users_of(name) == {target.name}:
            reason = f"no longer has the {held[0].title}, but that holds other documents too"
            problems.error(where, None, reason, "Move those to a ConfigMap of their own first")
        if not held:  # what it held is not known
            delivery.differences.append(Difference(f"the ConfigMap {name}", "listed", None, key == "tuning"))
        mark = NodeConfigAnnotation.read(ours.get(name))
        if mark and mark.empty_arguments and not (target.profile or delivery.patch):
            cause = "the empty MachineConfig for kernel arguments, which goes with the Tuned patch"
            delivery.differences.append(Difference(cause, "present", None, False))


def _mark(holder: Object, target: Target, placed: Placed) -> None:
    """Once a pool has had kernel arguments, the operator keeps their MachineConfig for as long as it has a Tuned."""
    mark, patch, earlier = NodeConfigAnnotation.read(holder), target.delivery.patch, target.delivery.earlier_patch
    had = bool((mark and mark.empty_arguments) or "tuning" in target.stored or (earlier and earlier.has_arguments))
    emptied = placed.item["kind"] == TUNED_KIND and had and not (patch and patch.has_arguments)
    claim(holder, NodeConfigAnnotation(empty_arguments=emptied))


def plan_node_holders(plan: Plan, observed: PoolsState, target: Target, listed: bool) -> None:
    """Those that the pool lists already, or those that it does not."""
    management = observed.cluster.management

    def edit(placed: Placed, item: Object) -> None:
        (TuningAnnotation.read(item) or TuningAnnotation(target.name)).write(item)
        _mark(item, target, placed)
        if placed.changes:
            item.setdefault("data", {})[reference_of(target, placed)[0]] = dump_document(placed.item)

    for placed in target.delivery.placed:
        reference = reference_of(target, placed)
        if (reference in listed_by(target.live)) != listed or not placed.is_ours_to_keep(target.pool.adopt):
            continue
        if holder := observed.config_maps.get(reference[1]):
            plan_edit(plan, management, CONFIG_MAP, holder, partial(edit, placed))
        else:
            plan_create(plan, management, CONFIG_MAP, new_node_holder(target, placed, observed.cluster.namespace))
