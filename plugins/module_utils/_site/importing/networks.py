"""The networks of the pools' ports, with what Neutron and the SR-IOV policies say of each."""

from __future__ import annotations

import ipaddress
import re
from collections import Counter
from dataclasses import dataclass, field

from ..._core.problems import Problems
from ..._model.networks import NETWORK_OPTIONS, NODE_LABEL_PREFIX, check_networks
from ..._model.objects import Object
from ..._model.pools import SRIOV_LABEL
from ..._openstack.network_choice import is_own
from ..._openstack.network_rules import PORT_SECURITY, pools_without
from ..._openstack.session import Cloud
from ..._openstack.stored_network import segments
from ..._stages.sriov.policies import policy_name
from .found import FoundPool, LeftOut, Port, unless_default
from .sriov import Devices

_KINDS = {"direct": "sriov", "normal": "dpdk"}
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ETHERNET_MTU = 1500


@dataclass
class _Network:
    """`stored` is Neutron's, or without a cloud the id or the name that the port gives."""

    stored: Object
    kind: str = "sriov"
    ports: list[tuple[FoundPool, Port]] = field(default_factory=list)
    policy: Object | None = None


def import_networks(
    cloud: Cloud | None, holder: str, pools: list[FoundPool], devices: Devices, left: LeftOut
) -> list[Object]:
    """Also gives each pool its `networks`, and takes out the labels that follow from those."""
    visible = cloud.networks() if cloud else []
    found: dict[str, _Network] = {}
    attached = {pool.name: list(_attach(pool, cloud, found, devices, left)) for pool in pools}
    found.update({one["id"]: _Network(one) for one in visible if is_own(one, holder) and one["id"] not in found})
    names, entries = Counter(one["name"] for one in visible), {}
    for key, network in found.items():
        name = _name(network, names)
        by_id = name != network.stored.get("name") or names[name] > 1
        definition = _definition(cloud, holder, network, left) if cloud and not by_id else None
        entry = {"name": name, "id": network.stored.get("id") if by_id else None, "kind": network.kind}
        entry.update(definition or _reference(network))
        entries[key] = unless_default({**entry, **devices.settings(network.policy, network.kind)}, kind="sriov")
    for pool in pools:
        _finish_pool(pool, [entries[key] for key in attached[pool.name]], left)
    for key, entry in entries.items():
        used = any(key in keys for keys in attached.values())
        entry["attachments"] = devices.attachments(_resource(entry)) if used else []
        entry["resource_name"] = None if _resource(entry) == _resource({"name": entry["name"]}) else _resource(entry)
    ordered = (unless_default({key: entry.get(key) for key in NETWORK_OPTIONS}) for entry in entries.values())
    return sorted(ordered, key=lambda entry: entry["name"])


def _attach(
    pool: FoundPool, cloud: Cloud | None, found: dict[str, _Network], devices: Devices, left: LeftOut
) -> list[str]:
    """Naming a network in a pool makes a policy that takes its NICs, so that needs a policy which is there already."""
    keys = []
    for port in devices.ports_of(pool) if "nodes" in pool.entry else pool.ports:
        stored, kind = _look_up(cloud, port.network), _KINDS.get(port.vnic_type)
        if stored is None or kind is None:
            why = (
                "a site has only direct and normal ports" if stored else "its network cannot be told by an id or a name"
            )
            left.add(f"The {port.vnic_type} port of the pool {pool.name} on {port.network or 'a network'}", why)
            continue
        key, title = stored.get("id") or stored["name"], stored.get("name") or stored["id"]
        policy = devices.policy_for(pool, stored.get("id"))
        recorded = bool(pool.ours and port.network in pool.ours.networks)
        subject = f"The {port.vnic_type} port of the pool {pool.name} on {title}"
        if policy or recorded or kind == "sriov":
            network = found.setdefault(key, _Network(stored, kind))
        if not (policy or recorded):
            reason = "no SR-IOV policy offers it. Listing the network under the pool's networks would make one"
            left.add(subject, reason)
        elif not recorded and (woken := devices.woken(pool)):
            left.add(subject, f"a pool with networks gets the label {SRIOV_LABEL}, which the policy {woken[0]} selects")
        elif network.kind != kind or not devices.agree(network.policy, policy):
            left.add(subject, "another pool has this network with another type of port or policy")
        else:
            network.policy = network.policy or policy
            network.ports.append((pool, port))
            devices.use(policy)
            keys.append(key)
    return keys


def _look_up(cloud: Cloud | None, reference: str | None) -> Object | None:
    if not reference:
        return None
    key = "id" if _UUID.fullmatch(reference) else "name"
    matches = [one for one in cloud.networks() if one[key] == reference] if cloud else [{key: reference}]
    return matches[0] if len(matches) == 1 else None


def _name(network: _Network, names: Counter[str]) -> str:
    """A site may have given a network with an `id` a name of its own, which a NodePool records and our policy bears."""
    own, policy = network.stored.get("name"), network.policy
    recorded = [name for pool, _port in network.ports if pool.ours for name in pool.ours.networks]
    recorded = [name for name in recorded if not _UUID.fullmatch(name)]
    if policy:
        recorded = [name for name in recorded if policy_name(name) == policy["metadata"]["name"] or name == own]
    if own in recorded or (own and names[own] < 2 and not recorded):
        return str(own)
    if len(set(recorded)) == 1:
        return recorded[0]
    return policy["spec"]["resourceName"] if policy else f"{own or 'network'}-{network.stored['id'][:8]}"


def _reference(network: _Network) -> Object:
    """Where a site only refers to a network, `port_security` is that of the pools' ports."""
    unfiltered = {port.unfiltered for _pool, port in network.ports}
    if network.stored.get(PORT_SECURITY) and unfiltered in ({True}, {False}):
        return {"port_security": unfiltered == {False}}
    return {}


def _definition(cloud: Cloud, holder: str, network: _Network, left: LeftOut) -> Object | None:
    stored, subject = network.stored, f"The definition of the network {network.stored['name']}"
    tagged = is_own(stored, holder)
    # Our pools' site only referred to it, or it would have our tag.
    if not tagged and network.ports and all(pool.ours for pool, _port in network.ports):
        return None
    if not cloud.has_admin:
        left.add(subject, f"its physical network and VLAN cannot be seen without {cloud.admin_variable}")
        return None
    whole = cloud.admin.get("network", f"/networks/{stored['id']}", "network")
    subnets = cloud.admin.find("network", "/subnets", "subnets", {"network_id": stored["id"]})
    subnets.sort(key=lambda subnet: (subnet["ip_version"], subnet["cidr"]))
    filtered = bool(stored.get(PORT_SECURITY))
    if len(segments(whole)) != 1 or not subnets:
        reason = "a site defines only a flat or VLAN network with one segment and a subnet"
    elif not (stored["project_id"] == cloud.project.project_id or stored["shared"]):
        reason = "a definition would share it with the cluster's project"
    elif not tagged and any(port.unfiltered is filtered for _pool, port in network.ports):
        reason = "a definition has one port_security for the network and its ports, and these differ"
    else:
        ((physical, vlan),) = segments(whole)
        entry = {"physical_network": physical, "vlan": vlan, "mtu": stored.get("mtu"), "port_security": filtered}
        first, *others = subnets
        second = next((one for one in others if one["ip_version"] > first["ip_version"]), None)
        for extra in (one for one in others if one is not second):
            left.add(f"Subnet {extra['cidr']} of {stored['name']}", "a site has one subnet for each IP version")
        entry.update(_subnet(first, left), ipv6=second and _subnet(second, left))
        return unless_default(entry, mtu=_ETHERNET_MTU, port_security=False)
    left.add(subject, f"{reason}, so the site only refers to it")
    return None


def _subnet(subnet: Object, left: LeftOut) -> Object:
    block, gateway = ipaddress.ip_network(subnet["cidr"]), subnet["gateway_ip"]
    # neutron/ipam/utils.py, generate_pools: all but the subnet's own address, IPv4's broadcast and the gateway.
    ends = (block[1], block[-2 if block.version == 4 else -1]) if block.num_addresses > 2 else (block[0], block[-1])
    usual = [{"start": str(ends[0]), "end": str(ends[1])}]
    usual = pools_without(usual, gateway) if gateway else usual
    ranges = sorted(subnet["allocation_pools"], key=lambda one: int(ipaddress.ip_address(one["start"])))
    extras = ("dns_nameservers", "host_routes", "ipv6_address_mode", "ipv6_ra_mode")
    left.fields(f"Subnet {subnet['cidr']}", {key: subnet.get(key) for key in extras}, ())
    entry = {"cidr": str(block), "gateway": gateway, "dhcp": subnet["enable_dhcp"], "allocation_pools": ranges}
    return unless_default(entry, dhcp=False, allocation_pools=usual)


def _resource(entry: Object) -> str:
    given = {key: entry.get(key) for key in ("name", "resource_name")}
    return next((one.resource_name for one in check_networks([given], "", Problems())), "")


def _finish_pool(pool: FoundPool, networks: list[Object], left: LeftOut) -> None:
    """A pool that has never had nodes has no policy yet, so only its labels tell the resources' names."""
    labels = pool.entry.get("labels", {})
    offered = [key.removeprefix(NODE_LABEL_PREFIX) for key in labels if key.startswith(NODE_LABEL_PREFIX)]
    unnamed = list({one["name"]: one for one in networks if "resource_name" not in one}.values())
    spare = [name for name in offered if name not in map(_resource, networks)]
    if len(spare) == len(lacking := [one for one in unnamed if _resource(one) not in offered]):
        for entry, name in zip(lacking, spare):
            entry["resource_name"] = name
    for entry in unnamed:
        reason = "no policy holds them yet. Check nic, device_type and resource_name before the pool gets nodes"
        left.add(f"The device settings of the network {entry['name']}", reason)
    implied = {SRIOV_LABEL, *(NODE_LABEL_PREFIX + _resource(one) for one in networks)} if networks else set()
    labels = {key: value for key, value in labels.items() if key not in implied}
    pool.entry = unless_default({**pool.entry, "labels": labels, "networks": [one["name"] for one in networks]})
