"""Cordons a node and evicts its pods."""

from ... import names
from ...kinds import NODE, POD
from ...objects import labels_of

# On a real cluster, DaemonSets own these.
_SIMULATED_DAEMONS = (names.TUNED_POD, {"app": "sriov-device-plugin"})


def _stays(pod):
    owners = pod["metadata"].get("ownerReferences") or ()
    simulated = any(labels.items() <= labels_of(pod).items() for labels in _SIMULATED_DAEMONS)
    return simulated or any(each["kind"] == "DaemonSet" for each in owners)


def drain(guest, name):
    """True once only DaemonSets' pods are left."""
    node = guest.get(NODE, name)
    if not node:
        return True
    guest.update(NODE, node, {"spec": {"unschedulable": True}})
    leaving = [pod for pod in guest.list(POD) if pod["spec"].get("nodeName") == name and not _stays(pod)]
    for pod in leaving:
        guest.remove(POD, pod)
    return not leaving
