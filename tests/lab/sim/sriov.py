"""The SR-IOV operator's kinds, and the rules that its controllers and its webhook share.

Paths are in openshift/sriov-network-operator.
"""

import re

from .admission import DeniedError
from .kinds import NODE, Kind
from .objects import dig, labels_of, name_of

_VERSION = "sriovnetwork.openshift.io/v1"
CONFIG = Kind(_VERSION, "SriovOperatorConfig", "sriovoperatorconfigs")
NETWORK = Kind(_VERSION, "SriovNetwork", "sriovnetworks")
NODE_STATE = Kind(_VERSION, "SriovNetworkNodeState", "sriovnetworknodestates")
POLICY = Kind(_VERSION, "SriovNetworkNodePolicy", "sriovnetworknodepolicies")
ATTACHMENT = Kind(
    "k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", "network-attachment-definitions", has_status=False
)

PACKAGE = "sriov-network-operator"
DRAIN_STATE = "sriovnetwork.openshift.io/current-state"


def selects(selector, node):
    return (selector or {}).items() <= labels_of(node).items()


def matches(selector, nic, fields=("vendor", "deviceID", "netFilter")):
    return all(selector[field] == nic.get(field) for field in fields if selector.get(field))


def policies_for(guest, namespace, node):
    """In the order in which they are applied: the lowest priority number comes last, and wins.

    controllers/sriovnetworknodepolicy_controller.go, syncSriovNetworkNodeState.
    """
    policies = [policy for policy in guest.list(POLICY, namespace) if name_of(policy) != "default"]
    chosen = [policy for policy in policies if selects(policy["spec"]["nodeSelector"], node)]
    return sorted(chosen, key=lambda policy: (-policy["spec"].get("priority", 0), name_of(policy)))


def render(policies, state):
    """A NodeState's spec.interfaces, without what is false (api/v1/helper.go, Apply)."""
    entries = {}
    for policy in policies:
        spec = policy["spec"]
        group = {
            "policyName": name_of(policy),
            "resourceName": spec["resourceName"],
            "deviceType": spec.get("deviceType", "netdevice"),
            "vfRange": f"0-{spec['numVfs'] - 1}",
            **({"isRdma": True} if spec.get("isRdma") else {}),
        }
        for nic in dig(state, "status", "interfaces", default=()):
            if matches(spec["nicSelector"], nic):
                address = nic["pciAddress"]
                entries[address] = {"pciAddress": address, "numVfs": spec["numVfs"], "vfGroups": [group]}
    return [entries[address] for address in sorted(entries)]


def plugin_resources(policies, nics):
    """The addresses that the device plugin may offer under each resource name.

    Policies of one name are merged, and a name whose filters match no NIC gets no restriction, so it takes every spare
    NIC (controllers/sriovnetworknodepolicy_controller.go, renderDevicePluginConfigData).
    """
    resources = {}
    for policy in policies:
        matching = (nic["pciAddress"] for nic in nics if matches(policy["spec"]["nicSelector"], nic))
        resources.setdefault(f"openshift.io/{policy['spec']['resourceName']}", set()).update(matching)
    return {name: addresses or {nic["pciAddress"] for nic in nics[1:]} for name, addresses in resources.items()}


def review(cluster, new, old):
    """The operator's webhook (pkg/webhook/validate.go)."""
    spec, namespace = new.get("spec") or {}, new["metadata"]["namespace"]
    if new["kind"] == POLICY.kind and name_of(new) != "default":
        _check_policy(spec, name_of(new), cluster.release)
        _check_selection(cluster.guest, namespace, spec, name_of(new))
        return {"priority": 99, "isRdma": False, **spec}
    if new["kind"] == CONFIG.kind and spec.get("disableDrain") and old and not dig(old, "spec", "disableDrain"):
        for state in cluster.guest.list(NODE_STATE, namespace):
            if dig(state, "status", "syncStatus") == "InProgress":
                raise DeniedError(f"can't set Spec.DisableDrain = true while node[{name_of(state)}] is updating")
    return spec


def _check_policy(spec, name, release):
    selector = spec["nicSelector"]
    if not re.fullmatch(r"\w+", spec["resourceName"], re.ASCII):
        raise DeniedError(f'resource name "{spec["resourceName"]}" contains invalid characters')
    if not selector:
        raise DeniedError(f"the nicSelector in CR {name} is empty")
    if release >= (4, 23) and selector.get("netFilter") and len(selector) > 1:
        raise DeniedError("other nicSelector fields are not allowed when netFilter is specified")
    if spec.get("deviceType") == "vfio-pci" and spec.get("isRdma"):
        raise DeniedError("'deviceType: vfio-pci' conflicts with 'isRdma: true'")


def _check_selection(guest, namespace, spec, name):
    """A supported NIC counts as selected before netFilter is compared, so a wrong ID passes (validateNicModel)."""
    nodes = [node for node in guest.list(NODE) if selects(spec["nodeSelector"], node)]
    if not nodes:
        raise DeniedError(f"no matched node is selected by the nodeSelector in CR {name}")
    states = (guest.get(NODE_STATE, name_of(node), namespace) for node in nodes)
    nics = [nic for state in states for nic in dig(state, "status", "interfaces", default=())]
    selected = [nic for nic in nics if matches(spec["nicSelector"], nic, ("vendor", "deviceID"))]
    if not selected:
        raise DeniedError(f"no supported NIC is selected by the nicSelector in CR {name}")
    if spec["numVfs"] > 1 and any(nic["vendor"] == "8086" for nic in selected):
        raise DeniedError(f"numVfs({spec['numVfs']}) in CR {name} exceed the maximum allowed value(1)")
