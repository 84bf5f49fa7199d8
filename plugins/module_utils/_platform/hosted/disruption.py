"""Says what a change would do to a pool's nodes."""

from __future__ import annotations

from collections import Counter

from ..._core.task import Task
from ..._model.objects import Object
from ..impact import Impact, check_rounds, evicting_taints, named_differences
from ..rounds import count_rounds
from ..target import Target
from .ports import ports_of
from .spec import bounds, machine_ports, size_of, wanted_size
from .storage import Storage

_MACHINE_FIELDS = {"flavor": "flavor", "imageName": "image", "availabilityZone": "availability_zone"}


def assess(target: Target, edited: Object, storage: Storage) -> Impact:
    """`edited` is the pool with every change but its size."""
    fewest, most = bounds(wanted_size(target))
    if target.live is None:
        return Impact(target.name, "create", fewest, nodes_after=fewest)
    before = nodes_asked_for(target.live, target.nodes)
    impact = Impact(target.name, nodes_before=before, nodes_after=min(max(before, fewest), most))
    machine = _machine_changes(target.live, edited)
    changed = named_differences(target, storage.differences)
    config = [difference.field for difference in changed if not difference.live]
    if target.live["spec"]["release"] != edited["spec"]["release"]:
        config.append("release_image")
    evicting = evicting_taints(target)
    impact.live = [difference.field for difference in changed if difference.live]
    impact.live += _live_changes(target, target.live, edited)
    if storage.restored and storage.reference:
        impact.live.append(f"the ConfigMap {storage.reference[1]} is put back")
    # A node can be in service for a moment before it has its pool's label, so the pool's own count matters too.
    present = min(max(len(target.nodes), target.live.get("status", {}).get("replicas") or 0), most)
    if not present:
        impact.live = machine + config + impact.live
    elif target.in_place:
        impact.causes, impact.ineffective = config, machine
        impact.ports_in_vain = bool(Counter(machine_ports(edited)) - Counter(machine_ports(target.live)))
    else:
        impact.causes, impact.new_machines = machine + config, bool(machine)
    if impact.causes:
        impact.effect, impact.nodes = "reboot" if target.in_place else "replace", present
        impact.rounds = count_rounds(target)
    elif present and evicting:
        impact.effect, impact.nodes, impact.causes = "evict", present, evicting
    elif impact.live or impact.ineffective:
        impact.effect = "live"
    return impact


def nodes_asked_for(pool: Object, nodes: list[Object]) -> int:
    """The pool's size, without the surge of a rollout. What an autoscaler asks for shows only in the nodes."""
    fewest, most = bounds(size_of(pool))
    return min(max(len(nodes), fewest), most)


def check_disruption(task: Task, target: Target, impact: Impact, storage: Storage) -> None:
    problems = task.problems
    if "flavor" in impact.ineffective and storage.rolls:
        reason = "an InPlace pool keeps its present servers, so they would get a profile made for another flavor"
        problems.error(f"{target.where}.flavor", None, reason, "Make a new pool, or scale this one to 0 first")
    elif impact.ports_in_vain:
        reason = "would not take effect: an InPlace pool keeps its present servers, which could never offer the VFs"
        task.refuse_at_write(f"{target.where}.networks", reason, "Make a new pool, or scale this one to 0 first")
    elif impact.ineffective:
        reason = f"{', '.join(impact.ineffective)} will not take effect on the present nodes of an InPlace pool"
        problems.warn(target.where, target.name, reason, "Scale the pool to 0 and back to get new servers")
    strategy = target.live["spec"]["management"].get("replace", {}).get("strategy") if target.live else None
    if target.pool.rollout and strategy == "OnDelete" and not target.in_place:
        reason = "would end the pool's strategy OnDelete, and so replace every machine that is out of date"
        remediation = "Leave it out, or set the NodePool's spec.management.replace.strategy to RollingUpdate first"
        problems.error(f"{target.where}.rollout", None, reason, remediation)
    elif impact.effect == "replace" and strategy == "OnDelete":
        reason = "has the strategy OnDelete, so a node is replaced only when its Machine is deleted"
        problems.warn(target.where, target.name, reason, "Delete the Machines one by one while the run waits")
    check_rounds(task, target, impact)


def _machine_changes(before: Object, after: Object) -> list[str]:
    old, new = (item["spec"]["platform"].get("openstack", {}) for item in (before, after))
    changed = [name for key, name in _MACHINE_FIELDS.items() if old.get(key) != new.get(key)]
    if machine_ports(before) != machine_ports(after):
        return [*changed, "networks"]
    # The machine template's name is a hash of its whole spec, so a port's policy counts too.
    return changed + (["port_security"] if ports_of(before) != ports_of(after) else [])


def _live_changes(target: Target, before: Object, after: Object) -> list[str]:
    old, new = before["spec"], after["spec"]
    pairs = {
        "replicas" if target.pool.replicas is not None else "autoscaling": (size_of(before), wanted_size(target)),
        "labels": (old.get("nodeLabels"), new.get("nodeLabels")),
        "taints": (old.get("taints"), new.get("taints")),
        "auto_repair": (old["management"].get("autoRepair"), new["management"].get("autoRepair")),
        "rollout": tuple([each["management"].get(key) for key in ("replace", "inPlace")] for each in (old, new)),
        "node_drain_timeout": (old.get("nodeDrainTimeout"), new.get("nodeDrainTimeout")),
    }
    return [name for name, (first, second) in pairs.items() if first != second]
