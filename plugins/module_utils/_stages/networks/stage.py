"""Makes the site's provider networks for the cluster's project, or checks them."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from functools import partial
from typing import Any

from ..._core.plan import Plan
from ..._core.task import Params
from ..._model.networks import NetworkSpec, check_networks
from ..._model.objects import Object
from ..._openstack import network_rules as rules
from ..._openstack import ownership
from ..._openstack.network_choice import choose, foreseen
from ..._openstack.network_rules import NETWORK_SETTINGS, PORT_SECURITY, SUBNET_SETTINGS
from ..._openstack.session import Cloud
from ..._openstack.stored_network import StoredNetwork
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
        self.plan_each([partial(_plan, self.cloud, network, self.holder) for network in self.managed])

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


def _plan(cloud: Cloud, network: NetworkSpec, holder: str, plan: Plan) -> None:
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
    _plan_settings(network, stored, project)
    _plan_subnet(network, stored, holder, owner)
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


def _plan_subnet(network: NetworkSpec, stored: StoredNetwork, holder: str, owner: str) -> None:
    subnet, target = rules.subnet_of(network, stored.subnets), f"subnet of {stored.target}"
    if subnet is None:
        why = _why_fixed(stored, stored.subnets) if stored.subnets else ""
        if why:
            rules.refuse_cidr(network, stored.subnets, why, stored.plan.problems)
        for old in stored.subnets:
            stored.delete_subnet(old)
        body: Object = {"name": network.name, "description": ownership.description(holder), "cidr": network.cidr}
        body.update(project_id=owner, ip_version=ipaddress.ip_network(str(network.cidr)).version)
        body.update(
            {field: getattr(network, key) for key, field in SUBNET_SETTINGS.items()}
        )  # left out, both would be on
        stored.write(target, None, body, "POST", "/subnets", "subnet")
        return
    changed = rules.differences(network, subnet, SUBNET_SETTINGS)
    # Taking the gateway off is the remediation for a VF that the device plugin skips, so ports do not stand in its way.
    harmless = set(changed) == {"gateway"} and network.gateway is None
    why = _why_fixed(stored, [subnet], ports_matter=not harmless) if changed else ""
    if why:
        rules.refuse(network, subnet, changed, why, stored.plan.problems)
    elif changed:
        after = {field: getattr(network, key) for key, field in changed.items()}
        if after.get("gateway_ip"):
            after["allocation_pools"] = rules.pools_without(subnet["allocation_pools"], after["gateway_ip"])
        stored.write(
            target, {field: subnet[field] for field in after}, after, "PUT", f"/subnets/{subnet['id']}", "subnet"
        )
