"""Compares the site's networks with what the cloud has, and says what cannot be done."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._core.problems import Problems, suggest
from .._model.networks import NetworkSpec
from .._model.objects import Object
from .._model.subnets import SubnetSpec, blocks_of
from . import ownership
from .login import Login
from .session import Cloud
from .stored_network import segment_name, segments

PORT_SECURITY = "port_security_enabled"
# {the site's key: Neutron's}
NETWORK_SETTINGS = {"mtu": "mtu", "port_security": PORT_SECURITY}
SUBNET_SETTINGS = {"gateway": "gateway_ip", "dhcp": "enable_dhcp", "allocation_pools": "allocation_pools"}
_MAPPINGS = ("bridge_mappings", "bridge-mappings", "device_mappings", "interface_mappings")


@dataclass(frozen=True)
class PortRules:
    """What decides Neutron's answer to a pool's port on one network."""

    owned: bool  # by the cluster's project
    port_security: bool | None  # None in a cloud without that extension
    has_filtered_ports: bool = False  # of this pool, although the site wants them unfiltered


def unusable(network: NetworkSpec) -> tuple[str, str]:
    """The reason and the remediation for a network of another project that has port security off."""
    reason = (
        "belongs to another project and has port security off, so Neutron refuses the port of every new node, which "
        "comes with the worker security group"
    )
    if not network.defined:
        return reason, "Have its port security turned on, or use a network of the cluster's project"
    return reason, (
        "Set port_security: true, or use another name and VLAN. A network that cnf.tuning made is also made anew for "
        "the cluster's project, by a run with admin_cloud, once no port and no other project uses it"
    )


def differences(spec: NetworkSpec | SubnetSpec, found: Object, settings: Mapping[str, str]) -> dict[str, str]:
    """The part of `settings` in which they differ. Without an MTU or allocation pools of its own, it takes any."""

    def differs(key: str, stored: Any) -> bool:
        wanted = getattr(spec, key)
        if wanted is None and key in ("mtu", "allocation_pools"):
            return False
        return blocks_of(stored) != blocks_of(wanted) if key == "allocation_pools" else bool(stored != wanted)

    return {key: field for key, field in settings.items() if field in found and differs(key, found[field])}


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return " and ".join(f"{pool['start']} to {pool['end']}" for pool in value) or "none"
    return str(value).lower()


def refuse(
    spec: NetworkSpec | SubnetSpec, found: Object, settings: Mapping[str, str], why: str, problems: Problems
) -> None:
    for key, field in differences(spec, found, settings).items():
        reason = f"the network '{spec.name}' has {_shown(found[field])}, not {_shown(getattr(spec, key))}, and {why}"
        problems.error(f"{spec.where}.{key}", None, reason, "Write what it has, or use a network of another name")


def refuse_cidr(wanted: SubnetSpec, subnets: list[Object], why: str, problems: Problems) -> None:
    cidrs = ", ".join(subnet["cidr"] for subnet in subnets) or "no subnet"
    reason = f"the network '{wanted.name}' has {cidrs}, and {why}"
    problems.error(f"{wanted.where}.cidr", wanted.cidr, reason, "Write what it has, or use a network of another name")


def check_segment(network: NetworkSpec, found: Object, problems: Problems) -> None:
    wanted, stored = (network.physical_network, network.vlan), segments(found)
    if wanted not in stored:
        key = "vlan" if wanted[0] in {physical for physical, _vlan in stored} else "physical_network"
        place = " and ".join(sorted(map(segment_name, stored))) or "no physical network"
        reason = f"the network '{network.name}' exists on {place}, and moving it would cut off its ports"
        problems.error(f"{network.where}.{key}", getattr(network, key), reason, "Give the network a new name")


def check_new_segment(admin: Login, network: NetworkSpec, problems: Problems) -> None:
    physical, where = network.physical_network, network.where
    segment = (physical, network.vlan)
    neighbours = admin.find("network", "/networks", "networks", {"provider:physical_network": physical})
    for other in neighbours:
        if segment in segments(other) and other["name"] != network.name:
            reason = f"{segment_name(segment)} belongs to the network '{other['name']}' ({other['id']})"
            remediation = "Use that network's name, or another VLAN"
            if ownership.is_created(other):
                remediation += ". It is renamed only if it keeps its cidr, and this cluster alone uses it"
            problems.error(f"{where}.vlan", network.vlan, reason, remediation)
    if not neighbours:
        agents = admin.find("network", "/agents", "agents", absent=(403, 404))
        mappings = [(agent.get("configurations") or {}).get(key) or "" for agent in agents for key in _MAPPINGS]
        # OVN's agents report one text, "physnet:bridge,physnet:bridge".
        lists = [mapping.split(",") if isinstance(mapping, str) else mapping for mapping in mappings]
        known = {entry.partition(":")[0].strip() for entries in lists for entry in entries} - {""}
        if known and physical not in known:
            problems.error(
                f"{where}.physical_network", physical, "is on no host of this cloud", suggest(physical, known)
            )


def visible(cloud: Cloud, network: NetworkSpec) -> Object | None:
    return next(iter(cloud.networks(id=network.id)), None) if network.id else cloud.network(network.name)


def check_existing(cloud: Cloud, network: NetworkSpec, problems: Problems) -> None:
    """All that the cluster's project can tell about a network."""
    found, where = visible(cloud, network), network.where
    if found is None:
        key = "id" if network.id else "name"
        share = "Have it shared with the project, or define it with a physical_network"
        remediation = cloud.ask_admin if network.defined else share
        problems.error(
            f"{where}.{key}", getattr(network, key), "is not a network that the cluster's project can use", remediation
        )
        return
    subnets = cloud.project.find("network", "/subnets", "subnets", {"network_id": found["id"]})
    if not network.defined:
        if not found["subnets"]:
            problems.error(f"{where}.name", network.name, "has no subnet, so Nova boots no server on it", "Add one")
        if any(subnet["enable_dhcp"] and subnet["gateway_ip"] for subnet in subnets):
            reason = "has DHCP and a gateway, which gives the VF a default route, and the device plugin skips such a VF"
            problems.warn(f"{where}.name", network.name, reason, "Take the gateway or DHCP off its subnet")
        if network.port_security:
            refuse(network, found, {"port_security": PORT_SECURITY}, "the site only refers to it", problems)
        return
    why = f"without {cloud.admin_variable} nothing is changed"
    refuse(network, found, NETWORK_SETTINGS, why, problems)
    for wanted in network.subnets:
        if subnet := subnet_of(wanted, subnets):
            refuse(wanted, subnet, SUBNET_SETTINGS, why, problems)
        else:
            refuse_cidr(wanted, subnets, why, problems)
    if segments(found):
        check_segment(network, found, problems)
    else:
        reason = "is unknown, like the VLAN: only an administrator can see them"
        problems.warn(f"{where}.physical_network", network.physical_network, reason)


def subnet_of(wanted: NetworkSpec | SubnetSpec, subnets: list[Object]) -> Object | None:
    return next((each for each in subnets if str(ipaddress.ip_network(each["cidr"])) == wanted.cidr), None)


def pools_without(pools: list[Object], gateway: str) -> list[Object]:
    """Neutron refuses a gateway that lies in an allocation pool."""
    address, remaining = ipaddress.ip_address(gateway), []
    for pool in pools:
        start, end = (type(address)(pool[key]) for key in ("start", "end"))
        inside = int(start) <= int(address) <= int(end)
        for first, last in ((start, address - 1), (address + 1, end)) if inside else ((start, end),):
            if int(first) <= int(last):
                remaining.append({"start": str(first), "end": str(last)})
    return remaining
