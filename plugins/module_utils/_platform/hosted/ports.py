"""A pool's additional ports, and the port security policy with which Neutron accepts each.

Cluster API's provider gives a port the worker security group unless its policy is Disabled (openshift/
cluster-api-provider-openstack, pkg/cloud/services/networking/port.go). Neutron refuses that group on a network without
port security, and takes a policy only from the network's owner.
"""

from __future__ import annotations

from ..._core.problems import Problems
from ..._model.networks import NetworkSpec
from ..._model.objects import Object, condition
from ..._openstack.network_rules import PortRules, unusable
from ..target import Target
from .ownership import PoolAnnotation

POLICY, DISABLED = "portSecurityPolicy", "Disabled"
_FILTERING = {
    "sriov": "its VFs get spoof checking",
    "dpdk": "the worker security group drops most incoming traffic, and anti-spoofing drops other source addresses",
}


def ports_of(pool: Object | None) -> list[Object]:
    return (pool["spec"]["platform"].get("openstack", {}).get("additionalPorts") or []) if pool else []


def port_network(port: Object) -> str:
    network = port.get("network") or {}
    return network.get("id") or (network.get("filter") or {}).get("name") or "a filtered network"


def is_on(port: Object, network: NetworkSpec) -> bool:
    same_type = (port.get("vnicType") or "normal") == network.vnic_type
    return same_type and port_network(port) in (network.id, network.name)


def _keys(networks: list[NetworkSpec]) -> set[str]:
    return {key for network in networks for key in (network.name, network.id) if key}


def _unfiltered(network: NetworkSpec, rules: PortRules | None) -> bool | None:
    """Whether a port on this network should have the policy Disabled. None if one that has it may as well keep it."""
    if rules and (not rules.owned or rules.port_security is None):
        return False
    if network.port_security is not None:
        return not network.port_security
    return True if rules and not rules.port_security else None


def edited_ports(present: list[Object], target: Target, annotation: PoolAnnotation) -> list[Object]:
    """Present ports keep their order and settings: any difference in the list would replace the nodes.

    Records in `annotation` which networks, and which of their policies, are ours.
    """
    networks = target.pool.networks
    managed, unplaced, ports, disabled = {*annotation.networks, *_keys(networks)}, list(networks), [], set()

    def place(port: Object, network: NetworkSpec, is_new: bool) -> None:
        rules = target.port_rules.get(network.name)
        wanted, ours = _unfiltered(network, rules), port_network(port) in annotation.unfiltered
        # Nodes in service whose ports are as the site wants them are not replaced just to add the policy.
        due = is_new or target.needs_servers or (rules is not None and rules.has_filtered_ports)
        if (wanted and not port.get(POLICY) and due) or (ours and wanted is not False):
            port = {**port, POLICY: DISABLED}
            disabled.add(port_network(port))
        elif ours:
            port = {key: value for key, value in port.items() if key != POLICY}
        ports.append(port)

    for port in present:
        network = next((each for each in unplaced if is_on(port, each)), None)
        if network:
            unplaced.remove(network)
            place(port, network, is_new=False)
        elif port_network(port) not in managed:
            ports.append(port)
    for network in unplaced:
        reference = {"id": network.id} if network.id else {"filter": {"name": network.name}}
        place({"network": reference, "vnicType": network.vnic_type}, network, is_new=True)
    annotation.networks, annotation.unfiltered = sorted(_keys(networks)), sorted(disabled)
    return ports


def needs_servers(target: Target, fewest: int, replaced: bool) -> bool:
    """Whether the pool has no node to lose, or will ask the cloud for servers in this run."""
    updates = ("UpdatingPlatformMachineTemplate", "UpdatingConfig", "UpdatingVersion")
    rolling = any(condition(target.live or {}, kind).get("status") == "True" for kind in updates)
    return replaced or len(target.nodes) < max(fewest, 1) or (rolling and not target.in_place)


def check_ports(target: Target, edited: Object, fewest: int, problems: Problems) -> None:
    """Says where Neutron will refuse or filter the ports of `edited`, the pool as the run leaves it."""
    for network in target.pool.networks:
        rules, name = target.port_rules.get(network.name), network.name
        if rules is None or rules.port_security is None:
            continue
        where = f"{network.where}.name"
        # A policy on another project's network was set by hand, for a cloud whose Neutron policy may allow it.
        if all(port.get(POLICY) for port in ports_of(edited) if is_on(port, network)):
            continue
        if not rules.port_security and not rules.owned:
            report = problems.error if target.needs_servers and fewest else problems.warn
            report(where, name, *unusable(network))
        elif not rules.port_security:
            reason = f"has port security off, so Neutron would refuse the port of a new node of {target.name}"
            remediation = (
                "The next run that adds or replaces a node sets portSecurityPolicy, which replaces all of them"
            )
            problems.warn(where, name, reason, remediation)
        elif not rules.owned:
            reason = f"belongs to another project, so port security stays on: {_FILTERING[network.kind]}"
            problems.warn(where, name, reason, "For unfiltered ports, use a network of the cluster's project")
        elif network.port_security is None:
            reason = f"has port security on: {_FILTERING[network.kind]}"
            problems.warn(where, name, reason, "Set port_security to false for unfiltered ports, or to true")


def check_ports_offline(target: Target, problems: Problems) -> None:
    for network in target.pool.networks:
        if network.port_security is None:
            reason = "is not given, so the port has no portSecurityPolicy, and needs a network with port security on"
            remediation = "Set it to true, or to false for a network of the cluster's project"
            problems.warn(f"{network.where}.port_security", None, reason, remediation)
