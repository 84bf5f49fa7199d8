"""The site's networks, checked offline."""

from __future__ import annotations

import ipaddress
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .._core.options import check_entries
from .._core.problems import Problems
from .names import check_name
from .objects import Object

# Stored format: nodes, pools and SR-IOV policies in users' clusters hold labels with this prefix.
NODE_LABEL_PREFIX = "network.cnf.tuning/"

NETWORK_OPTIONS: dict[str, dict[str, Any]] = {
    "name": {"required": True},
    "id": {},
    "kind": {"choices": ["sriov", "dpdk"], "default": "sriov"},
    "physical_network": {},
    "vlan": {"type": "int"},
    "mtu": {"type": "int"},
    "port_security": {"type": "bool"},
    "cidr": {},
    "gateway": {},
    "dhcp": {"type": "bool"},
    "nic": {"choices": ["intel", "mellanox", "virtio"]},
    "device_type": {"choices": ["vfio-pci", "netdevice"]},
    "rdma": {"type": "bool"},
    "resource_name": {},
    "attachments": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            "namespace": {"required": True},
            "name": {},
            "ipam": {"type": "dict"},
        },
    },
}
_DEFINING = ("vlan", "mtu", "cidr", "gateway", "dhcp")
_RESOURCE_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_]{0,61}[A-Za-z0-9])?")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class AttachmentSpec:
    namespace: str
    name: str
    ipam: Object | None


@dataclass(frozen=True)
class NetworkSpec:
    """A network with a `physical_network` is `defined`: the site describes it. Any other is only referred to."""

    name: str
    where: str
    defined: bool
    id: str | None
    kind: str
    physical_network: str | None
    vlan: int | None  # None on a flat network
    mtu: int | None  # None leaves it to Neutron
    port_security: bool | None  # where it is only referred to: that of the pools' ports; None leaves it to the network
    cidr: str | None
    gateway: str | None
    dhcp: bool | None
    nic: str
    device_type: str
    rdma: bool
    vnic_type: str
    resource_name: str
    resource: str
    node_label: str
    attachments: list[AttachmentSpec]


def check_networks(given: Any, where: str, problems: Problems) -> list[NetworkSpec]:
    networks = []
    for path, network in check_entries(NETWORK_OPTIONS, given, where, problems):
        network.update(where=path, defined=network["physical_network"] is not None)
        _check_identity(network, problems)
        _check_definition(network, problems)
        _check_device(network, problems)
        for index, attachment in enumerate(network["attachments"]):
            attachment["name"] = attachment["name"] or network["resource_name"].lower().replace("_", "-")
            for key in ("name", "namespace"):
                check_name(attachment[key], f"{path}.attachments[{index}].{key}", problems)
        networks.append(
            NetworkSpec(**{**network, "attachments": [AttachmentSpec(**one) for one in network["attachments"]]})
        )
    _check_clashes(networks, where, problems)
    return networks


def _check_identity(network: dict[str, Any], problems: Problems) -> None:
    if not network["name"].strip() or len(network["name"]) > 200:
        problems.error(f"{network['where']}.name", network["name"], "must have 1 to 200 characters")
    if network["id"] is not None:
        network["id"] = network["id"].lower()
        if not _UUID.fullmatch(network["id"]):
            problems.error(f"{network['where']}.id", network["id"], "is not a UUID")
        if network["defined"]:
            problems.error(
                f"{network['where']}.id", network["id"], "names an existing network", "Leave out id or physical_network"
            )


def _check_definition(network: dict[str, Any], problems: Problems) -> None:
    path = network["where"]
    if not network["defined"]:
        if any(network[key] is not None for key in _DEFINING):
            remediation = f"Give it, or leave out {', '.join(_DEFINING)} to use a network that exists"
            problems.error(f"{path}.physical_network", None, "is required to define a network", remediation)
        return
    network["port_security"] = bool(network["port_security"])
    network["dhcp"] = bool(network["dhcp"])
    if network["vlan"] is not None and not 1 <= network["vlan"] <= 4094:
        problems.error(f"{path}.vlan", network["vlan"], "must be 1 to 4094", "Leave it out for a flat network")
    if network["mtu"] is not None and not 68 <= network["mtu"] <= 65535:
        problems.error(f"{path}.mtu", network["mtu"], "must be 68 to 65535")
    if network["cidr"] is None:
        problems.error(f"{path}.cidr", None, "is required: Nova boots no server on a network without a subnet")
        return
    try:
        subnet = ipaddress.ip_network(network["cidr"].strip())
    except ValueError as error:
        problems.error(f"{path}.cidr", network["cidr"], str(error), "Write it like 198.51.100.0/24")
        network["cidr"] = None
        return
    network["cidr"] = str(subnet)
    _check_subnet(network, subnet, problems)
    _check_ipam(network, subnet, problems)
    if network["gateway"] is not None:
        _check_gateway(network, subnet, problems)


def _check_subnet(network: dict[str, Any], subnet: Any, problems: Problems) -> None:
    """Neutron would refuse these only after it has made the network."""
    path, at_zero = network["where"], subnet.network_address.is_unspecified
    if subnet.prefixlen == 0 or (at_zero and subnet.version == 6):
        problems.error(f"{path}.cidr", network["cidr"], "is no subnet that Neutron takes")
    elif network["dhcp"] and (subnet.num_addresses < 4 or at_zero or subnet.is_multicast or subnet.is_loopback):
        problems.error(f"{path}.dhcp", True, f"Neutron serves no DHCP on {subnet}", "Leave it out, or change the cidr")
    if subnet.version == 6 and network["mtu"] is not None and network["mtu"] < 1280:
        problems.error(f"{path}.mtu", network["mtu"], "must be at least 1280 for IPv6")


def _check_ipam(network: dict[str, Any], subnet: Any, problems: Problems) -> None:
    """Only a warning: without port security, a VLAN carries addresses that Neutron does not know."""
    for index, attachment in enumerate(network["attachments"]):
        for key, text in _addresses(attachment["ipam"], f"{network['where']}.attachments[{index}].ipam"):
            try:  # whereabouts also takes a range as first-last/prefix
                block = ipaddress.ip_network(text.rpartition("-")[2].strip(), strict=False)
            except ValueError:
                problems.warn(key, text, "is not an address or a range, so pods would get no address")
                continue
            if block.version == subnet.version and not block.subnet_of(subnet):
                reason = f"is outside {subnet}, the cidr of the network {network['name']}"
                problems.warn(key, text, reason, "Pods cannot reach that subnet's addresses, so correct one of the two")


def _addresses(ipam: Any, path: str) -> Iterator[tuple[str, str]]:
    """Where the plugins whereabouts, host-local and static take the addresses that they hand out."""
    if isinstance(ipam, list):
        yield from (found for index, item in enumerate(ipam) for found in _addresses(item, f"{path}[{index}]"))
    for key, value in ipam.items() if isinstance(ipam, Mapping) else ():
        if key in ("range", "range_start", "range_end", "subnet", "rangeStart", "rangeEnd", "address"):
            yield f"{path}.{key}", str(value)
        elif key in ("ipRanges", "ranges", "addresses"):
            yield from _addresses(value, f"{path}.{key}")


def _check_gateway(network: dict[str, Any], subnet: Any, problems: Problems) -> None:
    where, given = f"{network['where']}.gateway", network["gateway"]
    try:
        gateway = ipaddress.ip_address(given.strip())
    except ValueError:
        problems.error(where, given, "is not an IP address", "Leave it out for no gateway")
        return
    network["gateway"] = str(gateway)
    if gateway not in subnet:
        problems.error(where, given, f"is outside {subnet}")
    elif subnet.version == 4 and gateway in (subnet.network_address, subnet.broadcast_address):
        problems.error(where, given, "is the subnet's own or its broadcast address", "Give the router's address")
    elif network["dhcp"]:
        reason = "with DHCP gives the VF a default route, and the device plugin skips such a VF"
        problems.warn(where, given, reason, "Leave out the gateway or DHCP")


def _check_device(network: dict[str, Any], problems: Problems) -> None:
    path, sriov = network["where"], network["kind"] == "sriov"
    nic = network["nic"] = network["nic"] or ("intel" if sriov else "virtio")
    if sriov == (nic == "virtio"):
        problems.error(f"{path}.nic", nic, "does not fit the kind: a dpdk port is virtio, an sriov port is not")
    device = network["device_type"] = network["device_type"] or ("netdevice" if nic == "mellanox" else "vfio-pci")
    if network["rdma"] is None:
        network["rdma"] = nic == "mellanox" and device == "netdevice"
    if network["rdma"] and device == "vfio-pci":
        problems.error(f"{path}.rdma", True, "cannot be combined with vfio-pci", "Set device_type: netdevice")
    elif nic == "mellanox" and device == "vfio-pci":
        problems.error(f"{path}.device_type", device, "does not work with Mellanox's DPDK driver", "Use netdevice")
    name = network["resource_name"] or re.sub(r"[^A-Za-z0-9]+", "_", network["name"])[:63].strip("_")
    if not _RESOURCE_NAME.fullmatch(name):
        problems.error(f"{path}.resource_name", name, "must be 1 to 63 letters, digits and inner '_'")
    network.update(
        resource_name=name,
        resource=f"openshift.io/{name}",
        node_label=NODE_LABEL_PREFIX + name,
        vnic_type="direct" if sriov else "normal",
    )


def _check_clashes(networks: list[NetworkSpec], where: str, problems: Problems) -> None:
    distinct = list({network.name: network for network in networks}.values())
    for name, count in Counter(network.resource_name.lower() for network in distinct).items():
        if count > 1:
            problems.error(f"{where}[].resource_name", name, f"is used by {count} networks", "Give each its own")
    for name, count in Counter(network.id for network in distinct if network.id).items():
        if count > 1:
            problems.error(f"{where}[].id", name, f"is used by {count} networks", "Keep one entry")
    segments = Counter((network.physical_network, network.vlan) for network in distinct if network.defined)
    for (physical, vlan), count in segments.items():
        if count > 1:
            problems.error(f"{where}[].vlan", vlan, f"{count} networks want the same segment of '{physical}'")
    attachments = Counter(f"{item.namespace}/{item.name}" for network in distinct for item in network.attachments)
    for name, count in attachments.items():
        if count > 1:
            reason = f"is used {count} times"
            problems.error(f"{where}[].attachments[].name", name, reason, "Give each its own name")
