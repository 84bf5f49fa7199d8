"""The SR-IOV operator's policies, attachments and settings."""

from __future__ import annotations

from ..._model.objects import Object, annotations_of, describe, is_ours, labels_of, name_of
from ..._model.pools import SRIOV_LABEL
from ..._model.profile.fields import written
from ..._model.resources import ATTACHMENT, RESOURCE_ANNOTATION
from ..._model.sriov import PACKAGE, SRIOV_OPTIONS
from ..._platform.base import Platform
from ..._stages.sriov.attachments import config_of
from ..._stages.sriov.operator_config import CONFIG_DEFAULTS, FIELD_OF, replaced_values
from ..._stages.sriov.policies import filter_of
from ..._stages.sriov.state import CONFIG_NAME, OPERATOR_CONFIG, POLICY, Node, meaning, policies_on, read_nodes
from ..._stages.sriov.status import MELLANOX, VIRTIO
from .found import FoundPool, LeftOut, Port, looks_secret, unless_default
from .operators import operator_settings

_FILTER = "openstack/NetworkID:"
_POLICY_FIELDS = (
    "resourceName",
    "deviceType",
    "isRdma",
    "nicSelector",
    "nodeSelector",
    "numVfs",
    "priority",
    "linkType",
)
_CONFIG_FIELDS = (*FIELD_OF.values(), "configurationMode", "featureGates")


class Devices:
    """Hands out what it has read, and remembers what nobody has asked for."""

    def __init__(self, platform: Platform, left: LeftOut) -> None:
        self._left, self._used = left, set[str]()
        self._policies: list[Object] = []
        self._attachments: list[Object] = []
        self._nodes: list[Node] = []
        self.operator: Object = {}
        client, home = platform.client, SRIOV_OPTIONS["namespace"]["default"]
        with left.if_allowed("The SR-IOV operator's settings, policies and attachments"):
            self.operator = operator_settings(client, PACKAGE, home, left)
            home = self.operator.get("namespace", home)
            if config := client.get(OPERATOR_CONFIG, CONFIG_NAME, home):
                self.operator.update(_config(config, left))
            self._policies = [one for one in client.find(POLICY, home) if name_of(one) != "default"]
            self._nodes = read_nodes(platform, home) if self._policies else []
            self._attachments = client.find(ATTACHMENT)

    def _nodes_of(self, pool: FoundPool) -> list[Node]:
        names = set(map(name_of, pool.nodes))
        return [node for node in self._nodes if node.name in names]

    def ports_of(self, pool: FoundPool) -> list[Port]:
        """Of nodes that exist: the ports that a policy has taken, as the operator's daemon sees them."""
        return [
            Port(nic["netFilter"].removeprefix(_FILTER), "normal" if nic.get("vendor") == VIRTIO else "direct", None)
            for node in self._nodes_of(pool)[:1]
            for nic in node.nics
            if nic.get("netFilter", "").startswith(_FILTER) and node.groups(nic)
        ]

    def policy_for(self, pool: FoundPool, network_id: str | None) -> Object | None:
        """The policy that offers this network's NICs on all of the pool's nodes. Ours comes first."""
        selector, nodes = f"{_FILTER}{network_id}", self._nodes_of(pool)
        holders = policies_on(nodes, selector)
        labelled = [labels_of(node.node) for node in nodes] or [{**pool.selector, **pool.entry.get("labels", {})}]
        for policy in sorted(self._policies, key=lambda one: not is_ours(one)):
            wanted = (policy["spec"].get("nodeSelector") or {}).items()
            if (filter_of(policy) == selector or name_of(policy) in holders) and all(
                wanted <= one.items() for one in labelled
            ):
                return policy
        return None

    def woken(self, pool: FoundPool) -> list[str]:
        """The policies that would begin to select the pool's nodes once these have the SR-IOV label."""
        return [
            name_of(policy)
            for policy in self._policies
            for node in self._nodes_of(pool)
            if not node.has(selector := policy["spec"].get("nodeSelector") or {})
            if selector.items() <= {**labels_of(node.node), SRIOV_LABEL: "true"}.items()
        ]

    @staticmethod
    def agree(one: Object | None, other: Object | None) -> bool:
        return not (one and other) or meaning(one["spec"]) == meaning(other["spec"])

    def use(self, policy: Object | None) -> None:
        if policy:
            self._used.add(describe(POLICY, policy))
            self._left.fields(describe(POLICY, policy), policy["spec"], _POLICY_FIELDS, "spec.")

    def settings(self, policy: Object | None, kind: str) -> Object:
        if policy is None:
            return {}
        resource, device, rdma = meaning(policy["spec"])
        vendors = {nic.get("vendor") for node in self._nodes for nic in node.nics_on(filter_of(policy) or "none")}
        mellanox = kind == "sriov" and device == "netdevice" and (rdma or MELLANOX in vendors)
        entry = {
            "nic": "mellanox" if mellanox else None,
            "device_type": device,
            "rdma": rdma,
            "resource_name": resource,
        }
        return unless_default(entry, device_type="netdevice" if mellanox else "vfio-pci", rdma=mellanox)

    def attachments(self, resource: str) -> list[Object]:
        entries = []
        for item in self._attachments:
            config, subject = config_of(item), describe(ATTACHMENT, item)
            if annotations_of(item).get(RESOURCE_ANNOTATION) != f"openshift.io/{resource}":
                continue
            self._used.add(subject)
            if config.get("type") != "host-device" or "." in name_of(item):
                self._left.add(subject, "a site's attachments have the type host-device, and no dot in their names")
            elif looks_secret(config.get("ipam")):
                self._left.add(subject, "its ipam seems to hold a secret")
            else:
                entry = {"namespace": item["metadata"]["namespace"], "name": name_of(item), "ipam": config.get("ipam")}
                entries.append(unless_default(entry, name=resource.lower().replace("_", "-")))
                self._left.fields(subject, config, ("cniVersion", "name", "type", "ipam"))
        return entries

    def list_unused(self) -> None:
        for policy in (one for one in self._policies if describe(POLICY, one) not in self._used):
            reason = "a site has a policy only for a Neutron network on all nodes of one of its pools"
            self._left.add(describe(POLICY, policy), reason)
        for item in (one for one in self._attachments if describe(ATTACHMENT, one) not in self._used):
            if RESOURCE_ANNOTATION in annotations_of(item) or config_of(item).get("type") == "host-device":
                self._left.add(
                    describe(ATTACHMENT, item), "it is not for the resource of a network of the site's pools"
                )


def _config(config: Object, left: LeftOut) -> Object:
    """The operator drops false and 0. What we set in somebody else's config stays only while a site asks for it."""
    spec, borrowed, entry = config.get("spec") or {}, replaced_values(config), {}
    gates = {f"featureGates.{name}": on for name, on in (spec.get("featureGates") or {}).items()}
    left.fields(describe(OPERATOR_CONFIG, config), {**spec, **gates}, _CONFIG_FIELDS, "spec.")
    for key, field in FIELD_OF.items():
        usual = CONFIG_DEFAULTS.get(field, False)
        if (value := type(usual)(written(spec, field) or 0)) != usual or field in borrowed:
            entry[key] = value
    return entry
