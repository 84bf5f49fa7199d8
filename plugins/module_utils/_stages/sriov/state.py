"""The nodes, as the SR-IOV operator reports them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..._model.objects import Object, is_terminating, labels_of, name_of
from ..._model.resources import NODE, Resource
from ..._model.sriov import AttachedNetwork
from ..._olm.state import status_of
from ..._platform.base import Platform

_VERSION = "sriovnetwork.openshift.io/v1"
NODE_STATE = Resource(_VERSION, "SriovNetworkNodeState", "sriovnetworknodestates")
OPERATOR_CONFIG = Resource(_VERSION, "SriovOperatorConfig", "sriovoperatorconfigs")
POLICY = Resource(_VERSION, "SriovNetworkNodePolicy", "sriovnetworknodepolicies")
CONFIG_NAME = "default"


def net_filter(network: AttachedNetwork) -> str:
    return f"openstack/NetworkID:{network.id or '(the ID of ' + network.name + ')'}"


def meaning(settings: Object) -> tuple[str, str, bool]:
    """What a policy's spec, or a VF group made from it, does with a NIC."""
    return settings.get("resourceName", ""), settings.get("deviceType") or "netdevice", bool(settings.get("isRdma"))


def wanted_meaning(network: AttachedNetwork) -> tuple[str, str, bool]:
    return network.resource_name, network.device_type, network.rdma


@dataclass(frozen=True)
class Node:
    node: Object
    state: Object | None
    pool: str | None

    @property
    def name(self) -> str:
        return name_of(self.node)

    @property
    def nics(self) -> list[Object]:
        return status_of(self.state).get("interfaces") or []

    def has(self, selector: Mapping[str, str] | None) -> bool:
        return (selector or {}).items() <= labels_of(self.node).items()

    def serves(self, network: AttachedNetwork) -> bool:
        return self.pool in network.pools or self.has({network.node_label: "true"})

    def nics_on(self, selector: str | None) -> list[Object]:
        return [nic for nic in self.nics if nic.get("netFilter") == selector]

    def groups(self, nic: Object | None = None) -> list[Object]:
        """What the policies ask of one NIC, or of all."""
        entries = ((self.state or {}).get("spec") or {}).get("interfaces") or []
        return [
            group
            for entry in entries
            if nic is None or entry["pciAddress"] == nic["pciAddress"]
            for group in entry.get("vfGroups") or []
        ]

    def allocatable(self, resource: str) -> str:
        return (status_of(self.node).get("allocatable") or {}).get(resource, "0")


def read_nodes(platform: Platform, namespace: str) -> list[Node]:
    """Starts from the Nodes, since the state of a removed one stays for half an hour."""
    client = platform.client
    states = {name_of(state): state for state in client.find(NODE_STATE, namespace)}
    return [
        Node(node, states.get(name_of(node)), platform.pool_of(node))
        for node in client.find(NODE)
        if not is_terminating(node)
    ]


def policies_on(nodes: list[Node], selector: str | None) -> set[str | None]:
    """The names of the policies that have taken the NICs with this filter, as the operator's daemons report them."""
    return {group.get("policyName") for node in nodes for nic in node.nics_on(selector) for group in node.groups(nic)}


def has_nodes(network: AttachedNetwork, nodes: list[Node]) -> bool:
    """Whether the network has nodes, or is going to."""
    return any(pool.nodes for pool in network.pools.values()) or any(node.serves(network) for node in nodes)
