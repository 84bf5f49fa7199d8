"""Plans the writes for one NodePool: those that start its rollout, and those that follow it."""

from __future__ import annotations

import copy
from functools import partial

from ..._core.plan import Change
from ..._core.task import Task
from ..._kube.edits import plan_edit
from ..._model.objects import Object, describe, name_of
from ..._model.profile.compare import differences
from ..._model.resources import NODE_POOL
from ..cloud import check_ports
from ..impact import Impact
from ..labels import plan_node_labels, taint_id
from ..ownership import PatchAnnotation, PauseAnnotation, PoolAnnotation, RolloutAnnotation
from ..patches import note_patch_edit
from ..probe import NodeProbe
from ..rounds import check_cpus_come_back, present_nodes_can_compute, renders_without_nodes
from ..target import Target
from .conditions import config_hash, machines_named
from .disruption import assess
from .node_config import decide_node_storage, plan_node_holders
from .ports import has_policy, needs_servers
from .rollout import PAUSE_SECONDS, Rollout, timestamp
from .spec import bounds, edit_pool, edit_references, empty_pool, set_size, size_of, wanted_size
from .state import PoolsState
from .storage import Storage, decide_storage, note_digest, plan_holder, plan_let_go
from .teardown import plan_runtime_class
from .view import View

_MOST_PREVIOUS = 4


def plan_pool(task: Task, observed: PoolsState, view: View, probe: NodeProbe, target: Target) -> Rollout:
    """A ConfigMap has to exist before a pool lists it, and is edited only once the pool has its annotation."""
    storage = decide_storage(observed, target, task.problems)
    decide_node_storage(observed, target, storage, task.problems)
    cluster, management = observed.cluster, observed.cluster.management

    def edit(item: Object) -> None:
        edit_pool(item, target)
        edit_references(item, storage.references, storage.detached)
        note_digest(item, target, storage)

    # A pool takes the cluster's release once. Taking it again on later runs would upgrade the pool unasked.
    release_image = cluster.hosted["spec"]["release"]["image"]
    edited = copy.deepcopy(target.live) or empty_pool(target, cluster.name, cluster.namespace, release_image)
    edit(edited)
    impact, fewest = assess(target, edited, storage), bounds(wanted_size(target))[0]
    target.needs_servers = needs_servers(target, fewest, impact.effect == "replace")
    if target.needs_servers:  # a port that Neutron would refuse is corrected only now
        edit(edited)
        impact = assess(target, edited, storage)
    check_ports(target, partial(has_policy, edited), fewest, task.problems)
    check_cpus_come_back(target, cluster.release, task.problems)
    rollout = Rollout(task, target, storage, impact, view, probe)
    if not storage.listed:
        plan_holder(task.plan, observed, target, storage)
    plan_node_holders(task.plan, observed, target, listed=False)
    if target.live is None:
        final = copy.deepcopy(edited)
        set_size(final, wanted_size(target))
        task.plan.add(describe(NODE_POOL, edited), None, final, lambda: management.create(NODE_POOL, edited))
        return rollout

    annotation = _rollout_annotation(view, target, target.live, storage)
    pause = _needs_pause(view, target, storage, impact)
    if start_over := _has_only_failed_machines(view, target, target.live):
        impact.effect = "live" if impact.effect == "none" else impact.effect
        impact.live.append("a new machine in place of the failed one")

    def edit_live(item: Object) -> None:
        edit(item)
        if start_over:
            set_size(item, {"replicas": 0})
        elif not _adds_nodes(target, item):
            set_size(item, wanted_size(target))
        rollout.size = size_of(item)
        if annotation:
            annotation.write(item)
        if bounds(size_of(item))[1]:
            note_patch_edit(item, target.delivery)
        if pause:
            item["spec"]["pausedUntil"] = until = timestamp(task.waiter.date() + PAUSE_SECONDS)
            PauseAnnotation(until).write(item)

    plan_edit(task.plan, management, NODE_POOL, target.live, edit_live)
    plan_node_holders(task.plan, observed, target, listed=True)
    if storage.listed:
        plan_holder(task.plan, observed, target, storage)
    if impact.effect != "none":
        rollout.expect_repair()
    return rollout


def _has_only_failed_machines(view: View, target: Target, live: Object) -> bool:
    """Cluster API never tries a failed server again, and a refused port only after up to 17 minutes."""
    empty = not target.nodes and not live.get("status", {}).get("replicas")
    return empty and bool(machines_named(live, "AllMachinesReady")) and view.servers(0).have_failed(live)


def _adds_nodes(target: Target, pool: Object) -> bool:
    present = max(bounds(size_of(pool))[0], len(target.nodes) if "autoScaling" in pool["spec"] else 0)
    return bounds(wanted_size(target))[0] > present


def _needs_pause(view: View, target: Target, storage: Storage, impact: Impact) -> bool:
    """A new template or release rolls at once, and a profile only when it is rendered. A pause makes one of the two."""
    delivery = target.delivery
    if impact.causes and (delivery.rolls or (storage.rolls and (target.node_config or delivery.differences))):
        return True  # each ConfigMap's edit would start a rollout of its own
    at_once = impact.new_machines or "release_image" in impact.causes
    if not (at_once and storage.rolls and target.tuning):
        return False
    # If only new nodes can compute the arguments, a pause is worth only the configs that are rendered without them.
    return present_nodes_can_compute(target) or (
        renders_without_nodes(view.cluster.release) and view.rendering(target.name) is not None
    )


def _rollout_annotation(view: View, target: Target, live: Object, storage: Storage) -> RolloutAnnotation | None:
    if not storage.differences or not bounds(size_of(live))[1]:
        return None
    earlier = RolloutAnnotation.read(live) or RolloutAnnotation()
    previous = earlier.previous + [manifest for manifest in storage.previous if manifest not in earlier.previous]
    wanted, profile = (target.tuning.manifest, target.tuning.profile) if target.tuning else (None, None)
    # Going back to a config that never left the nodes brings no new hash.
    undone = wanted and any(
        item["kind"] == wanted["kind"] and not differences(item, wanted) for item in earlier.previous
    )
    annotation = RolloutAnnotation(earlier.config_hash, None, previous[-_MOST_PREVIOUS:])
    if undone and earlier.config_hash in (None, config_hash(live)):
        annotation.config_hash = None
    elif storage.rolls:
        annotation.config_hash = config_hash(live)
    elif (
        profile
        and (tuned := view.tuned(profile))
        and any(each.field.startswith("spec") for each in storage.differences)
    ):
        annotation.tuned_generation = tuned["metadata"]["generation"]
    return annotation


def plan_growth(task: Task, rollout: Rollout) -> None:
    """For the diff only: the wait makes this write, when the present nodes are tuned."""
    live, wanted = rollout.target.live, wanted_size(rollout.target)
    if live and rollout.size != wanted:
        task.plan.add(f"size of {describe(NODE_POOL, live)}", rollout.size, wanted, list)


def plan_finish(task: Task, observed: PoolsState, rollout: Rollout) -> list[Change]:
    """What follows the wait. Returns the changes to nodes, which come first and do not depend on each other."""
    target, cluster = rollout.target, observed.cluster
    live, pool = observed.pools.get(target.name), target.pool
    if live is None:
        return []
    ours = PoolAnnotation.read(live) or PoolAnnotation()
    all_go = task.check_mode and (rollout.impact.effect == "replace" or not rollout.impact.nodes_after)
    nodes = [] if all_go else observed.nodes.get(target.name, [])
    on_nodes = plan_node_labels(task.plan, cluster.guest, nodes, pool.labels, ours.labels, pool.taints, ours.taints)
    for earlier in (RolloutAnnotation.read(live) or RolloutAnnotation()).previous:
        plan_runtime_class(task.plan, cluster, earlier, keep=target.tuning.profile if target.tuning else None)
    for dropped in rollout.storage.dropped:
        leaving = {target.name} if name_of(dropped) in rollout.storage.detached else set()
        plan_let_go(task.plan, observed, dropped, leaving)

    def tidy(item: Object) -> None:
        annotation = PoolAnnotation.read(item)
        if annotation:
            annotation.labels = [key for key in annotation.labels if key in pool.labels]
            annotation.taints = [name for name in annotation.taints if name in map(taint_id, pool.taints)]
            annotation.write(item)
        RolloutAnnotation.erase(item)
        PatchAnnotation.erase(item)
        if task.check_mode:  # for the diff only: in a real run the wait has ended the pause
            PauseAnnotation.erase(item)

    plan_edit(task.plan, cluster.management, NODE_POOL, live, tidy)
    return on_nodes
