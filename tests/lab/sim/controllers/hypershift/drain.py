"""Cordons a node and evicts its pods.

Follows openshift/hypershift: control-plane-operator/hostedclusterconfigoperator/controllers/drainer/drainer.go for an
update in place, and hypershift-operator/controllers/nodepool/capi.go, which hands `nodeDrainTimeout` to Cluster API.
"""

from ... import names
from ...kinds import DISRUPTION_BUDGET, NODE, POD
from ...objects import dig, labels_of

# On a real cluster, DaemonSets own these.
_SIMULATED_DAEMONS = (names.TUNED_POD, {"app": "sriov-device-plugin"})


def _stays(pod):
    owners = pod["metadata"].get("ownerReferences") or ()
    simulated = any(labels.items() <= labels_of(pod).items() for labels in _SIMULATED_DAEMONS)
    return simulated or any(each["kind"] == "DaemonSet" for each in owners)


def _is_protected(guest, pod):
    """The Eviction API refuses a running pod while its budget allows no disruption. Only `matchLabels` is read."""
    return dig(pod, "status", "phase") == "Running" and any(
        not dig(budget, "status", "disruptionsAllowed")
        and dig(budget, "spec", "selector", "matchLabels", default={}).items() <= labels_of(pod).items()
        for budget in guest.list(DISRUPTION_BUDGET, pod["metadata"]["namespace"])
    )


def drain(guest, name):
    """True once only DaemonSets' pods are left."""
    node = guest.get(NODE, name)
    if not node:
        return True
    guest.update(NODE, node, {"spec": {"unschedulable": True}})
    leaving = [pod for pod in guest.list(POD) if pod["spec"].get("nodeName") == name and not _stays(pod)]
    for pod in leaving:
        if not _is_protected(guest, pod):
            guest.remove(POD, pod)
    return not leaving
