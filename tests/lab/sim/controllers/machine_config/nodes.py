"""The node controller: gives a pool's nodes their desired config, a few at a time, and keeps the pool's status.

Follows openshift/machine-config-operator: node_controller.go and status.go in pkg/controller/node, and
pkg/controller/common/layered_node_state.go.
"""

import json

from ...engine import Controller
from ...kinds import MACHINE_CONFIG, MACHINE_CONFIG_POOL, NODE
from ...names import MCO
from ...objects import annotations_of, condition, dig, holds, labels_of, merged, name_of, owner_of, with_condition
from .pools import BUILT_IN, members

FIRST_PIVOT, _LABELS_APPLIED = MCO + "firstPivotConfig", MCO + "customPoolLabelsApplied"
_WAITING = {"key": "UpdateInProgress", "effect": "PreferNoSchedule"}


class State:
    def __init__(self, node):
        notes = annotations_of(node)
        self.node, self.name, self.reason = node, name_of(node), notes.get(MCO + "reason")
        self.current, self.desired = notes.get(MCO + "currentConfig"), notes.get(MCO + "desiredConfig")
        self.ready = holds(node, "Ready") and not dig(node, "spec", "unschedulable")
        self.done = bool(self.current) and self.current == self.desired and notes.get(MCO + "state") == "Done"
        self.degraded = notes.get(MCO + "state") in ("Degraded", "Unreconcilable")
        self.failing = self.degraded and self.current != self.desired
        self.unavailable = not self.ready or not (self.done or self.failing)


def _max_unavailable(pool, count):
    given = pool["spec"].get("maxUnavailable", 1)
    return max(int(given.rstrip("%")) * count // 100 if isinstance(given, str) else given, 1)


def _candidates(pool, states, target):
    """The nodes that wait, by zone and the oldest first, and how many may start.

    A node that fails on another config may be given this one.
    """
    used = sum(each.unavailable for each in states) + sum(each.failing and each.desired == target for each in states)
    waiting = [each.node for each in states if each.ready and each.desired != target]
    zone = "topology.kubernetes.io/zone"
    waiting.sort(key=lambda node: (labels_of(node).get(zone, "~"), node["metadata"]["creationTimestamp"]))
    room = max(_max_unavailable(pool, len(states)) - used, 0)
    return waiting if room else [], room


class NodeController(Controller):
    delays = {"mco.node_pass": 0.3}  # noqa: RUF012

    def reconcile(self):
        for name, nodes in members(self.guest).items():
            for node in filter(None, (self.cluster.nodes.get(name_of(each)) for each in nodes)):
                node.pool = name  # so that a knob finds it by its pool
            pool = self.guest.get(MACHINE_CONFIG_POOL, name)
            if target := dig(pool, "spec", "configuration", "name"):
                with self.isolated():
                    self._sync(pool, [State(node) for node in nodes], target)

    def _birthright(self, node):
        """From 4.22 a candidate that was born in a custom pool gets that pool's labels instead of an update, once."""
        notes = annotations_of(node)
        config = self.guest.get(MACHINE_CONFIG, notes.get(FIRST_PIVOT))
        name = config and owner_of(config, "MachineConfigPool")
        if not name or name in BUILT_IN or _LABELS_APPLIED in notes:
            return None
        labels = dig(self.guest.get(MACHINE_CONFIG_POOL, name), "spec", "nodeSelector", "matchLabels")
        return labels and {"metadata": {"labels": labels, "annotations": {_LABELS_APPLIED: ""}}}

    def _sync(self, pool, states, target):
        patches = [] if pool["spec"].get("paused") else list(self._patches(pool, states, target))
        status = self._status(pool, states, target)
        if (patches or merged(pool, {"status": status}) != pool) and self.due("mco.node_pass", name_of(pool)):
            for node, patch in patches:
                self.guest.update(NODE, node, patch)
            self.guest.update(MACHINE_CONFIG_POOL, pool, {"status": status}, "status")

    def _patches(self, pool, states, target):
        waiting, room = _candidates(pool, states, target)
        chosen = {name_of(node): self._birthright(node) for node in waiting}
        for name in [name for name, patch in chosen.items() if not patch][:room]:
            chosen[name] = {"metadata": {"annotations": {MCO + "desiredConfig": target}}}
        for each in states:
            taints, waits = dig(each.node, "spec", "taints", default=[]), each.desired != target
            patch = chosen.get(each.name) or {}
            if (_WAITING in taints) != waits:
                taints = [*taints, _WAITING] if waits else [taint for taint in taints if taint != _WAITING]
                patch["spec"] = {"taints": taints or None}
            if patch:
                yield (
                    each.node,
                    merged(patch, {"metadata": {"resourceVersion": each.node["metadata"]["resourceVersion"]}}),
                )

    def _status(self, pool, states, target):
        updated = [each for each in states if each.done and each.current == target]
        ready, degraded = sum(each.ready for each in updated), [each for each in states if each.degraded]
        finished, paused = ready == len(states), bool(pool["spec"].get("paused"))  # so an empty pool is Updated
        going = "Pool is paused; will not update to" if paused else "All nodes are updating to"
        reports = ", ".join(f"Node {each.name} is reporting: {json.dumps(each.reason)}" for each in degraded)
        count = f"{len(degraded)} nodes are reporting degraded status on sync" if degraded else ""
        conditions = dig(pool, "status", "conditions", default=[])
        for kind, value, reason, message in (
            ("Updated", finished, "", f"All nodes are updated with MachineConfig {target}" if finished else ""),
            ("Updating", not finished and not paused, "", "" if finished else f"{going} MachineConfig {target}"),
            ("NodeDegraded", bool(degraded), count, reports),
            ("Degraded", bool(degraded) or dig(condition(pool, "RenderDegraded"), "status") == "True", "", reports),
        ):
            conditions = with_condition(conditions, self.now(), kind, value, reason=reason, message=message)
        return {
            "observedGeneration": pool["metadata"]["generation"],
            "configuration": pool["spec"]["configuration"]
            if finished
            else dig(pool, "status", "configuration", default={}),
            "machineCount": len(states),
            "updatedMachineCount": len(updated),
            "readyMachineCount": ready,
            "unavailableMachineCount": sum(each.unavailable for each in states),
            "degradedMachineCount": len(degraded),
            "conditions": conditions,
        }
