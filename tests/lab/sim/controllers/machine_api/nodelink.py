"""Links a Node to its Machine, and gives it the labels, annotations and taints of the Machine's spec.

Follows openshift/machine-api-operator, pkg/controller/nodelink/nodelink_controller.go. Nothing is ever taken away, and
a taint with the same key and effect keeps its value.
"""

from ...engine import Controller
from ...kinds import MAPI_MACHINE, NODE
from ...names import MAPI, MAPI_NAMESPACE
from ...objects import deleting, dig, merged, name_of, owner_of


class NodeLink(Controller):
    """It has no delay: upstream's takes moments, and a node takes far longer to become Ready."""

    def reconcile(self):
        nodes = {dig(node, "spec", "providerID"): node for node in self.guest.list(NODE)}
        for machine in self.guest.list(MAPI_MACHINE, MAPI_NAMESPACE):
            node = nodes.get(dig(machine, "spec", "providerID", default=""))
            late = self.engine.knob_for("late_labels", name_of(machine), owner_of(machine, "MachineSet"))
            if node and not late and not deleting(machine):
                with self.isolated():
                    self._link(machine, node)

    def _link(self, machine, node):
        reference = {"kind": "Node", "name": name_of(node), "uid": node["metadata"]["uid"]}
        self.guest.update(MAPI_MACHINE, machine, {"status": {"nodeRef": reference}}, "status")
        given = dig(machine, "spec", "metadata", default={})
        metadata = {key: given[key] for key in ("labels", "annotations") if given.get(key)}
        metadata = merged(metadata, {"annotations": {MAPI + "machine": f"{MAPI_NAMESPACE}/{name_of(machine)}"}})
        taints = dig(node, "spec", "taints", default=[])
        held = {(taint["key"], taint["effect"]) for taint in taints}
        added = [
            each for each in dig(machine, "spec", "taints", default=()) if (each["key"], each["effect"]) not in held
        ]
        metadata["resourceVersion"] = node["metadata"]["resourceVersion"]
        self.guest.update(NODE, node, {"metadata": metadata, "spec": {"taints": taints + added or None}})
