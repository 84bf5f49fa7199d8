"""What is missing before a policy may be written, and before its VFs can be used.

`syncStatus: Succeeded` alone proves nothing: it is there before any policy, and stays for a moment after each write.
"""

from __future__ import annotations

from ..._core.grace import stuck
from ..._core.problems import Problems
from ..._core.waiting import Missing
from ..._model.objects import annotations_of, is_ready
from ..._model.sriov import AttachedNetwork
from ..._olm.state import status_of
from .state import Node, meaning, net_filter, wanted_meaning

MELLANOX, VIRTIO = "15b3", "1af4"
_DRAIN_STATE = "sriovnetwork.openshift.io/current-state"


def check_nics(networks: list[AttachedNetwork], nodes: list[Node], problems: Problems) -> None:
    """The errors that a NIC proves, whatever stage a rollout is in."""
    for network in networks:
        serving = [node for node in nodes if node.serves(network)]
        vendors = {nic.get("vendor") for node in serving for nic in node.nics_on(net_filter(network))}
        if MELLANOX in vendors and network.device_type == "vfio-pci":
            reason = "is wrong: the nodes have Mellanox VFs, and DPDK cannot use those through vfio-pci"
            problems.error(f"{network.where}.nic", network.nic, reason, "Set nic: mellanox")
    for node in nodes:
        taken = {net_filter(network): network for network in networks if node.serves(network)}
        # The primary NIC is virtio, so one of those has to stay with the kernel, whatever VFs the node has besides.
        virtio = [nic for nic in node.nics if nic.get("vendor") == VIRTIO]
        if virtio and all(nic.get("netFilter") in taken for nic in virtio):
            network = taken[virtio[0]["netFilter"]]
            reason = f"is the machine network: a policy for it would take the primary NIC of {node.name}"
            problems.error(f"{network.where}.name", network.name, reason, "Use a network of its own")
            return


def port_is_nowhere(network: AttachedNetwork, nodes: list[Node]) -> str | None:
    """The webhook admits a policy for a wrong ID, and the device plugin then gets no filter at all."""
    serving = [node for node in nodes if node.serves(network)]
    if not serving or not all(node.nics and not node.nics_on(net_filter(network)) for node in serving):
        return None
    seen = sorted({nic.get("netFilter", "").rpartition(":")[2] for node in serving for nic in node.nics} - {""})
    return (
        f"no node has a port on the network {network.name} ({network.id}); they have ports on "
        f"{', '.join(seen) or 'no known network'}. Check the ID, and that the nodes were booted with the port"
    )


def undiscovered(network: AttachedNetwork, nodes: list[Node]) -> list[Missing]:
    """Empty once every node is there, has the label, and has reported the right number of ports."""
    missing: list[Missing] = []
    for name, pool in network.pools.items():
        count = sum(node.pool == name for node in nodes)
        if count < pool.nodes:
            missing.append(f"pool {name} has {count} of {pool.nodes} nodes")
    nowhere = port_is_nowhere(network, nodes)
    if nowhere:
        return [*missing, nowhere if missing else stuck(nowhere)]
    return missing + [line for node in nodes if node.serves(network) and (line := _undiscovered(network, node))]


def _undiscovered(network: AttachedNetwork, node: Node) -> str | None:
    if not node.has({network.node_label: "true"}):
        return f"node {node.name} lacks the label {network.node_label}=true"
    if not node.nics:
        what = "has no SriovNetworkNodeState" if node.state is None else "has not reported its NICs"
        return f"node {node.name} {what}{_condition(node)}"
    found = len(node.nics_on(net_filter(network)))
    wanted = network.pools[node.pool].ports if node.pool in network.pools else max(found, 1)
    return None if found == wanted else f"node {node.name} has {found} of {wanted} ports on {network.name}"


def unapplied(network: AttachedNetwork, nodes: list[Node]) -> list[Missing]:
    """Empty once the network's VFs are allocatable on each of its nodes."""
    serving = (node for node in nodes if node.serves(network))
    return undiscovered(network, nodes) or [line for node in serving if (line := _unapplied(network, node))]


def _unapplied(network: AttachedNetwork, node: Node) -> str | None:
    nics = node.nics_on(net_filter(network))
    for nic in nics:
        groups = node.groups(nic)
        if wanted_meaning(network) not in map(meaning, groups):
            held = f" (it has {groups[0].get('policyName')})" if groups else ""
            return f"node {node.name}: the policy for {network.name} has not reached {nic['pciAddress']}{held}"
    busy = busy_reason(node)
    if busy:
        return busy
    for nic in nics:
        if (nic.get("driver") == "vfio-pci") != (network.device_type == "vfio-pci"):
            return f"node {node.name}: {nic['pciAddress']} still has the driver {nic.get('driver') or 'none'}"
    found = node.allocatable(network.resource)
    if found != str(len(nics)):
        hint = " (the device plugin skips a VF with a default route, or without RDMA if that is asked for)"
        skipped = hint if found == "0" and network.device_type == "netdevice" else ""
        return f"node {node.name} has {found} of {len(nics)} {network.resource} allocatable{skipped}"
    return None


def busy_reason(node: Node) -> str | None:
    """Why the node's daemon is not at rest. It retries after an error, so none is final."""
    status = status_of(node.state)
    drain = annotations_of(node.state).get(_DRAIN_STATE, "Idle") if node.state else "Idle"
    if status.get("syncStatus") == "Succeeded" and not status.get("lastSyncError") and drain == "Idle":
        return None
    line = f"node {node.name} is {status.get('syncStatus') or 'not synced'}"
    if status.get("lastSyncError"):
        return f"{line}: {status['lastSyncError']}"
    if drain != "Idle":
        cordoned = " and cordoned" if node.node.get("spec", {}).get("unschedulable") else ""
        return f"{line}, {drain}{cordoned} (a cluster with one worker may need disable_drain)"
    return f"{line}{_condition(node) or ' (if that lasts, see the log of its sriov-network-config-daemon)'}"


def _condition(node: Node) -> str:
    return "" if is_ready(node.node) else " and is not Ready"
