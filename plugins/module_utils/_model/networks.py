"""The site's networks, checked offline."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from .._core.options import check_entries
from .._core.problems import Problems
from .names import check_name
from .objects import Object
from .subnets import SUBNET_OPTIONS, SubnetSpec, check_ipam, check_subnet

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
    **SUBNET_OPTIONS,
    "ipv6": {"type": "dict", "options": {**SUBNET_OPTIONS, "cidr": {"required": True}}},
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
VLANS, MTUS = (1, 4094), (68, 65535)
_DEFINING = ("vlan", "mtu", *SUBNET_OPTIONS, "ipv6")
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
    allocation_pools: list[dict[str, str]] | None
    ipv6: SubnetSpec | None  # the second subnet of a dual-stack network
    nic: str
    device_type: str
    rdma: bool
    vnic_type: str
    resource_name: str
    resource: str
    node_label: str
    attachments: list[AttachmentSpec]

    @property
    def subnets(self) -> list[SubnetSpec]:
        if self.cidr is None:
            return []
        first = SubnetSpec(self.name, self.where, self.cidr, self.gateway, bool(self.dhcp), self.allocation_pools)
        return [first, self.ipv6] if self.ipv6 else [first]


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
        spec = NetworkSpec(**{**network, "attachments": [AttachmentSpec(**one) for one in network["attachments"]]})
        for index, one in enumerate(spec.attachments):
            check_ipam(one.ipam, spec.subnets, f"{path}.attachments[{index}].ipam", problems)
        networks.append(spec)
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
        network.update(cidr=None, ipv6=None)
        return
    network["port_security"] = bool(network["port_security"])
    network["dhcp"] = bool(network["dhcp"])
    if network["vlan"] is not None and not VLANS[0] <= network["vlan"] <= VLANS[1]:
        reason = "must be {} to {}".format(*VLANS)
        problems.error(f"{path}.vlan", network["vlan"], reason, "Leave it out for a flat network")
    if network["mtu"] is not None and not MTUS[0] <= network["mtu"] <= MTUS[1]:
        problems.error(f"{path}.mtu", network["mtu"], "must be {} to {}".format(*MTUS))
    _check_subnets(network, problems)


def _check_subnets(network: dict[str, Any], problems: Problems) -> None:
    path, name = network["where"], network["name"]
    if network["cidr"] is None:
        remediation = "For IPv6 alone, give that subnet as cidr" if network["ipv6"] else ""
        reason = "is required: Nova boots no server on a network without a subnet"
        problems.error(f"{path}.cidr", None, reason, remediation)
    first = None if network["cidr"] is None else check_subnet(network, name, path, problems)
    second = network["ipv6"] and check_subnet(network["ipv6"], name, f"{path}.ipv6", problems)
    network.update({key: getattr(first, key, None) for key in SUBNET_OPTIONS}, ipv6=second)
    if first and second and (first.version, second.version) != (4, 6):
        reason = "is the second subnet of a dual-stack network, so it must be IPv6, and cidr IPv4"
        problems.error(f"{path}.ipv6.cidr", second.cidr, reason)
    if network["mtu"] is not None and network["mtu"] < 1280 and (second or (first and first.version == 6)):
        problems.error(f"{path}.mtu", network["mtu"], "must be at least 1280 for IPv6")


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
