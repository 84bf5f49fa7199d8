"""Keeps each MachineSet's count of Machines. An edit of the template changes no Machine that exists.

Follows openshift/machine-api-operator, pkg/controller/machineset: controller.go, delete_policy.go and status.go.
"""

import itertools

from ...engine import Controller
from ...formats import fnv
from ...kinds import MACHINE_SET, MAPI_MACHINE, NODE
from ...names import MAPI, MAPI_NAMESPACE
from ...objects import annotations_of, deleting, dig, holds, labels_of, name_of, owner_of, selects


def machines_of(store, machine_set):
    return [m for m in store.list(MAPI_MACHINE, MAPI_NAMESPACE) if owner_of(m, "MachineSet") == name_of(machine_set)]


def _in_order_of_deletion(machines, policy):
    ordered = sorted(machines, key=lambda machine: fnv(name_of(machine)))
    if policy in ("Oldest", "Newest"):
        ordered.sort(key=lambda machine: machine["metadata"]["creationTimestamp"], reverse=policy == "Newest")
    else:
        ordered.sort(key=lambda machine: bool(dig(machine, "status", "nodeRef")))
    return sorted(
        ordered, key=lambda m: not (annotations_of(m).get(MAPI + "delete-machine") or dig(m, "status", "errorMessage"))
    )


class MachineSets(Controller):
    delays = {"mapi.scale": 0.2, "mapi.set_status": 0.1}  # noqa: RUF012

    def start(self):
        self._serial = itertools.count()

    def reconcile(self):
        for machine_set in self.guest.list(MACHINE_SET, MAPI_NAMESPACE):
            if not deleting(machine_set):
                with self.isolated():
                    self._sync(machine_set)

    def _sync(self, machine_set):
        name, spec = name_of(machine_set), machine_set["spec"]
        # A Machine that is being deleted is not counted, so its successor boots while it still holds its server.
        owned = machines_of(self.guest, machine_set)
        machines = [each for each in owned if not deleting(each) and selects(spec["selector"], labels_of(each))]
        lacking = spec.get("replicas", 1) - len(machines)
        if lacking:
            if not self.due("mapi.scale", name):
                return
            for _ in range(lacking):
                self._create(machine_set)
            for machine in _in_order_of_deletion(machines, spec.get("deletePolicy"))[: max(-lacking, 0)]:
                self.guest.remove(MAPI_MACHINE, machine)
        ready = sum(holds(self.guest.get(NODE, dig(each, "status", "nodeRef", "name")), "Ready") for each in machines)
        counts = {"fullyLabeledReplicas": len(machines), "readyReplicas": ready, "availableReplicas": ready}
        status = {key: count for key, count in counts.items() if count}
        status.update(replicas=len(machines), observedGeneration=machine_set["metadata"]["generation"])
        if status != machine_set.get("status") and self.due("mapi.set_status", name):
            self.guest.set_status(MACHINE_SET, machine_set, status)

    def _create(self, machine_set):
        template = machine_set["spec"]["template"]
        name = f"{name_of(machine_set)[:57]}-{fnv(f'{next(self._serial)} {name_of(machine_set)}')[:5]}"
        labels, annotations = (dig(template, "metadata", key) for key in ("labels", "annotations"))
        spec = template.get("spec") or {}
        self.guest.create(
            MAPI_MACHINE, MAPI_MACHINE.new(name, MAPI_NAMESPACE, labels, annotations, machine_set, spec=spec)
        )
