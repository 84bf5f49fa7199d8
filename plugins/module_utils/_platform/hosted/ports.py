"""A pool's additional ports, and the port security policy with which Neutron accepts each.

Cluster API's provider gives a port the worker security group unless its policy is Disabled (openshift/
cluster-api-provider-openstack, pkg/cloud/services/networking/port.go). Neutron refuses that group on a network without
port security, and takes a policy only from the network's owner.
"""

from __future__ import annotations

from ..._core.problems import Problems
from ..._model.networks import NetworkSpec
from ..._model.objects import Object, condition
from ..cloud import is_unfiltered
from ..ownership import PoolAnnotation
from ..target import Target

POLICY, DISABLED = "portSecurityPolicy", "Disabled"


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


def edited_ports(present: list[Object], target: Target, annotation: PoolAnnotation) -> list[Object]:
    """Present ports keep their order and settings: any difference in the list would replace the nodes.

    Records in `annotation` which networks, and which of their policies, are ours.
    """
    networks = target.pool.networks
    managed, unplaced, ports, disabled = {*annotation.networks, *_keys(networks)}, list(networks), [], set()

    def place(port: Object, network: NetworkSpec, is_new: bool) -> None:
        rules = target.port_rules.get(network.name)
        wanted, ours = is_unfiltered(network, rules), port_network(port) in annotation.unfiltered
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


def check_ports_offline(target: Target, problems: Problems) -> None:
    for network in target.pool.networks:
        if network.port_security is None:
            reason = "is not given, so the port has no portSecurityPolicy, and needs a network with port security on"
            remediation = "Set it to true, or to false for a network of the cluster's project"
            problems.warn(f"{network.where}.port_security", None, reason, remediation)


def has_policy(pool: Object, network: NetworkSpec) -> bool:
    return all(port.get(POLICY) for port in ports_of(pool) if is_on(port, network))
