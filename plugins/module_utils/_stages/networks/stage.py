"""Makes the site's provider networks for the cluster's project, or checks them."""

from __future__ import annotations

import ipaddress
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from ..._core.plan import Plan
from ..._core.task import Params
from ..._model.networks import NetworkSpec, check_networks
from ..._model.objects import Object
from ..._model.subnets import SubnetSpec, blocks_of
from ..._openstack import network_rules as rules
from ..._openstack import ownership
from ..._openstack.network_choice import choose, foreseen
from ..._openstack.network_rules import NETWORK_SETTINGS, PORT_SECURITY, SUBNET_SETTINGS
from ..._openstack.session import Cloud
from ..._openstack.stored_network import StoredNetwork
from ..._openstack.writes import some
from ..base import Context
from ..cloud import CloudSpec, CloudStage, cloud_spec


class Networks(CloudStage[NetworkSpec]):
    name, service = "networks", "network"

    @staticmethod
    def parse(ctx: Context, params: Params) -> CloudSpec[NetworkSpec]:
        return cloud_spec(check_networks(params["networks"], "networks", ctx.problems), params, ctx.problems)

    def plan(self) -> None:
        for network in self.spec.items:
            if network not in self.managed:
                rules.check_existing(self.cloud, network, self.ctx.problems)
        names = {network.name for network in self.spec.items}
        self.plan_each([partial(_plan, self.cloud, network, self.holder, names) for network in self.managed])

    def result(self) -> Mapping[str, Any]:
        return {"networks": [self._described(network) for network in self.spec.items]}

    def _described(self, network: NetworkSpec) -> Object:
        cloud, ctx = self.cloud, self.ctx
        coming = network in self.managed and ctx.check_mode and ctx.plan.changes
        found = (foreseen(cloud, network, self.spec.owner) if coming else rules.visible(cloud, network)) or {}
        if found.get(PORT_SECURITY) is False and found["project_id"] != cloud.project.project_id:
            ctx.problems.warn(f"{network.where}.name", network.name, *rules.unusable(network))
        settings = {key: found.get(field, getattr(network, key)) for key, field in NETWORK_SETTINGS.items()}
        return {"name": network.name, "id": found.get("id"), **settings}


def _plan(cloud: Cloud, network: NetworkSpec, holder: str, names: Collection[str], plan: Plan) -> None:
    stored, project = choose(cloud, network, holder, plan), cloud.project.project_id
    if plan.problems.errors:
        return
    if stored.found:
        rules.check_segment(network, stored.found, plan.problems)
    else:
        rules.check_new_segment(cloud.admin, network, plan.problems)
        stored.write(stored.target, None, _new_network(network, holder, project), "POST", "/networks", "network")
    owner = stored.found.get("project_id", project)
    stored.tagger.stay()
    if not stored.tags.using:
        stored.tagger.add(ownership.user(stored.tags.holder))
    if stored.found and stored.found["name"] != network.name:
        _plan_name(network, stored, names)
    _plan_settings(network, stored, project)
    _plan_subnets(network, stored, holder, owner)
    if owner != project and not stored.sharing(project, "*"):
        stored.share(project)


def _new_network(network: NetworkSpec, holder: str, project: str) -> Object:
    body = {
        "name": network.name,
        "description": ownership.description(holder),
        "project_id": project,
        "provider:network_type": "flat" if network.vlan is None else "vlan",
        "provider:physical_network": network.physical_network,
        "provider:segmentation_id": network.vlan,
        **{field: getattr(network, key) for key, field in NETWORK_SETTINGS.items()},
    }
    return {field: value for field, value in body.items() if value is not None}


def _why_fixed(stored: StoredNetwork, parts: list[Object], ports_matter: bool = True) -> str:
    """Why the network, or these subnets of it, must stay as they are. Empty if they may change."""
    if not all(map(ownership.is_created, parts)):
        return "somebody else made it"
    if stored.tags.others:
        return f"it is also used by {stored.tags.other_clusters}"
    return "its ports would not follow a change" if ports_matter and stored.ports else ""


def _why_port_security_is_fixed(stored: StoredNetwork, wanted: bool, project: str) -> str:
    """It is only the default for new ports, and a pool whose ports are to change replaces its nodes."""
    owner = stored.found["project_id"]
    if wanted and ownership.is_created(stored.found) and ownership.tag_project(owner) not in stored.other_projects:
        return ""  # only the owner's clusters can have had a use for a network without it
    why = _why_fixed(stored, [stored.found], ports_matter=False)
    return why or ("" if wanted or owner == project else "it belongs to another project")


def _plan_settings(network: NetworkSpec, stored: StoredNetwork, project: str) -> None:
    changed, why = rules.differences(network, stored.found, NETWORK_SETTINGS), ""
    if "mtu" in changed:
        why = _why_fixed(stored, [stored.found])
    if "port_security" in changed:
        why = why or _why_port_security_is_fixed(stored, bool(network.port_security), project)
    if why:
        rules.refuse(network, stored.found, changed, why, stored.plan.problems)
    elif changed:
        before = {field: stored.found[field] for field in changed.values()}
        after = {field: getattr(network, key) for key, field in changed.items()}
        stored.write(stored.target, before, after, "PUT", stored.path, "network")


def _subnet_name(network: NetworkSpec, wanted: SubnetSpec) -> str:
    return f"{network.name}-ipv6" if wanted == network.ipv6 else network.name


def _plan_name(network: NetworkSpec, stored: StoredNetwork, names: Collection[str]) -> None:
    """Ports and policies go by the id, which stays. The network is last, so that a rerun finds its subnets due."""
    former = stored.found["name"]
    if former in names:
        reason = f"is that of the network '{former}', which the site still has"
        stored.plan.problems.error(f"{network.where}.vlan", network.vlan, reason, "Use another VLAN")
    for wanted in network.subnets:
        subnet, name = rules.subnet_of(wanted, stored.subnets), _subnet_name(network, wanted)
        if subnet and ownership.is_created(subnet) and subnet["name"] != name:
            target, path = f"name of subnet {wanted.cidr}", f"/subnets/{subnet['id']}"
            stored.write(target, {"name": subnet["name"]}, {"name": name}, "PUT", path, "subnet")
    stored.write(f"name of network {former}", {"name": former}, {"name": network.name}, "PUT", stored.path, "network")


def _plan_subnets(network: NetworkSpec, stored: StoredNetwork, holder: str, owner: str) -> None:
    found = [rules.subnet_of(wanted, stored.subnets) for wanted in network.subnets]
    unlisted, problems = [subnet for subnet in stored.subnets if subnet not in found], stored.plan.problems
    for wanted, subnet in zip(network.subnets, found):
        target = f"{'IPv6 ' if wanted == network.ipv6 else ''}subnet of {stored.target}"
        if subnet:
            _plan_subnet_settings(wanted, stored, subnet, target)
            continue
        replaced = [old for old in unlisted if old["ip_version"] == wanted.version or not any(found)]
        # A subnet of the other IP version changes no port that exists, so only other people's stand in its way.
        foreign = [old for old in stored.subnets if not ownership.is_created(old)]
        if (replaced or foreign) and (why := _why_fixed(stored, replaced or foreign)):
            rules.refuse_cidr(wanted, stored.subnets, why, problems)
        for old in replaced:
            stored.delete_subnet(old)
            unlisted.remove(old)
        body: Object = {"name": _subnet_name(network, wanted), "description": ownership.description(holder)}
        body.update(cidr=wanted.cidr, project_id=owner, ip_version=wanted.version)
        body.update(gateway_ip=wanted.gateway, enable_dhcp=wanted.dhcp)  # left out, both would be on
        body.update({"allocation_pools": wanted.allocation_pools} if wanted.allocation_pools else {})
        stored.write(target, None, body, "POST", "/subnets", "subnet")
    for old in (old for old in unlisted if ownership.is_created(old) and not stored.tags.others):
        if held := stored.addresses_in(old):
            reason = f"keeps the subnet {old['cidr']}, which the site no longer has, while ports hold {some(held)}"
            problems.warn(f"{network.where}.name", network.name, reason, "Take those addresses off their ports")
        else:
            stored.delete_subnet(old)


def _plan_subnet_settings(wanted: SubnetSpec, stored: StoredNetwork, subnet: Object, target: str) -> None:
    changed, problems = rules.differences(wanted, subnet, SUBNET_SETTINGS), stored.plan.problems
    if not changed:
        return
    # Taking the gateway off is the remediation for a VF that the device plugin skips, and pools are for new ports.
    ports_matter = "dhcp" in changed or ("gateway" in changed and wanted.gateway is not None)
    if why := _why_fixed(stored, [subnet], ports_matter):
        rules.refuse(wanted, subnet, changed, why, problems)
        return
    after = {field: getattr(wanted, key) for key, field in changed.items()}
    if "allocation_pools" in after:
        blocks = blocks_of(after["allocation_pools"])
        held = map(ipaddress.ip_address, stored.addresses_in(subnet))
        if outside := [str(address) for address in held if not any(address in block for block in blocks)]:
            reason = f"leave out {some(outside)}, which ports keep until their nodes are replaced"
            problems.warn(f"{wanted.where}.allocation_pools", None, reason, "Give no pod those addresses until then")
    elif after.get("gateway_ip"):
        after["allocation_pools"] = rules.pools_without(subnet["allocation_pools"], after["gateway_ip"])
    stored.write(target, {field: subnet[field] for field in after}, after, "PUT", f"/subnets/{subnet['id']}", "subnet")
