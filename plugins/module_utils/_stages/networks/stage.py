"""Makes the site's provider networks for the cluster's project, checks them, or takes them away."""

from __future__ import annotations

import ipaddress
from functools import partial
from typing import Any

from ..._core.task import Task
from ..._model.objects import Object
from ..._openstack import network_rules as rules
from ..._openstack import ownership
from ..._openstack.network_choice import choose, foreseen, is_own, on_segment
from ..._openstack.network_rules import NETWORK_SETTINGS, PORT_SECURITY, SUBNET_SETTINGS, Network
from ..._openstack.pool_servers import DeletedPools
from ..._openstack.session import Cloud
from ..._openstack.stored_network import StoredNetwork
from ..._openstack.writes import Steps, converge, not_kept, some


def converge_networks(
    task: Task, cloud: Cloud, networks: list[dict[str, Any]], owner: str, state: str = "present"
) -> dict[str, Any]:
    """For absent, the task's `purge` adds the networks with the cluster's mark, and its `keep` leaves some out."""
    purge = bool(task.params.get("purge"))
    if not networks and not (purge and state == "absent"):
        return {"ready": True, "networks": []}
    holder = ownership.holder_of(cloud.project.project_id, owner)
    managed = [network for network in networks if network["defined"] and cloud.has_admin]
    if managed:
        cloud.require_admin("network")
    if state == "absent":
        return {"ready": _remove(task, cloud, networks, holder, purge), "networks": []}
    for network in networks:
        if network not in managed:
            rules.check_existing(cloud, network, task.problems)
    ready = converge(task, cloud, [partial(_plan, cloud, network, holder) for network in managed])
    described = []
    for network in networks:
        coming = network in managed and not ready
        found = (foreseen(cloud, network, owner) if coming else rules.visible(cloud, network)) or {}
        if found.get(PORT_SECURITY) is False and found["project_id"] != cloud.project.project_id:
            task.problems.warn(f"{network['where']}.name", network["name"], *rules.unusable(network))
        settings = {key: found.get(field, network[key]) for key, field in NETWORK_SETTINGS.items()}
        described.append({"name": network["name"], "id": found.get("id"), **settings})
    return {"ready": ready, "networks": described}


def _plan(cloud: Cloud, network: Network, holder: str, steps: Steps) -> None:
    stored, project = choose(cloud, network, holder, steps), cloud.project.project_id
    if steps.problems.errors:
        return
    if stored.found:
        rules.check_segment(network, stored.found, steps.problems)
    else:
        rules.check_new_segment(cloud.admin, network, steps.problems)
        stored.write(stored.target, None, _new_network(network, holder, project), "POST", "/networks", "network")
    owner = stored.found.get("project_id", project)
    stored.tagger.stay()
    if not stored.tags.using:
        stored.tagger.add(ownership.user(stored.tags.holder))
    _plan_settings(network, stored, project)
    _plan_subnet(network, stored, holder, owner)
    if owner != project and not stored.sharing(project, "*"):
        stored.share(project)


def _new_network(network: Network, holder: str, project: str) -> Object:
    body = {
        "name": network["name"],
        "description": ownership.description(holder),
        "project_id": project,
        "provider:network_type": "flat" if network["vlan"] is None else "vlan",
        "provider:physical_network": network["physical_network"],
        "provider:segmentation_id": network["vlan"],
        **{field: network[key] for key, field in NETWORK_SETTINGS.items()},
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


def _plan_settings(network: Network, stored: StoredNetwork, project: str) -> None:
    changed, why = rules.differences(network, stored.found, NETWORK_SETTINGS), ""
    if "mtu" in changed:
        why = _why_fixed(stored, [stored.found])
    if "port_security" in changed:
        why = why or _why_port_security_is_fixed(stored, network["port_security"], project)
    if why:
        rules.refuse(network, stored.found, changed, why, stored.steps.problems)
    elif changed:
        before = {field: stored.found[field] for field in changed.values()}
        after = {field: network[key] for key, field in changed.items()}
        stored.write(stored.target, before, after, "PUT", stored.path, "network")


def _plan_subnet(network: Network, stored: StoredNetwork, holder: str, owner: str) -> None:
    subnet, target = rules.subnet_of(network, stored.subnets), f"subnet of {stored.target}"
    if subnet is None:
        why = _why_fixed(stored, stored.subnets) if stored.subnets else ""
        if why:
            rules.refuse_cidr(network, stored.subnets, why, stored.steps.problems)
        for old in stored.subnets:
            stored.delete_subnet(old)
        body = {"name": network["name"], "description": ownership.description(holder), "cidr": network["cidr"]}
        body.update(project_id=owner, ip_version=ipaddress.ip_network(network["cidr"]).version)
        body.update({field: network[key] for key, field in SUBNET_SETTINGS.items()})  # left out, both would be on
        stored.write(target, None, body, "POST", "/subnets", "subnet")
        return
    changed = rules.differences(network, subnet, SUBNET_SETTINGS)
    # Taking the gateway off is the mend for a VF that the device plugin skips, so ports do not stand in its way.
    harmless = set(changed) == {"gateway"} and network["gateway"] is None
    why = _why_fixed(stored, [subnet], ports_matter=not harmless) if changed else ""
    if why:
        rules.refuse(network, subnet, changed, why, stored.steps.problems)
    elif changed:
        after = {field: network[key] for key, field in changed.items()}
        if after.get("gateway_ip"):
            after["allocation_pools"] = rules.pools_without(subnet["allocation_pools"], after["gateway_ip"])
        stored.write(
            target, {field: subnet[field] for field in after}, after, "PUT", f"/subnets/{subnet['id']}", "subnet"
        )


def _remove(task: Task, cloud: Cloud, networks: list[dict[str, Any]], holder: str, purge: bool) -> bool:
    login = cloud.admin if cloud.has_admin else cloud.project
    listed = {network["name"]: network for network in networks}
    chosen = []
    for found in not_kept(
        task, login.find("network", "/networks", "networks", None if purge else {"name": list(listed)})
    ):
        network = listed.get(found["name"])
        if is_own(found, holder) or (cloud.has_admin and network and on_segment(found, network)):
            chosen.append(found)
    if not cloud.has_admin:
        for found in chosen:
            task.problems.warn(cloud.admin_variable, None, f"is not set, so the network '{found['name']}' stays")
        return True
    deleted = DeletedPools.before(task, cloud.project.project_id)
    return converge(task, cloud, [partial(_plan_removal, cloud, found["id"], holder, deleted) for found in chosen])


def _plan_removal(cloud: Cloud, network_id: str, holder: str, deleted: DeletedPools, steps: Steps) -> None:
    found = cloud.admin.get("network", f"/networks/{network_id}", "network", absent=(404,))
    if not found:
        return
    stored = StoredNetwork(cloud.admin, found["name"], found, holder, steps)
    created, shares = ownership.is_created(found), stored.tags.added("share")
    subnets = [subnet for subnet in stored.subnets if ownership.is_created(subnet)]

    def undo() -> bool:
        ports = [port for port in stored.ports if not deleted.has_port(port)]
        last = not (stored.tags.others or ports or (created and stored.additions))
        if last and created:
            stored.delete()
            return True
        attached = {ownership.tag_project(port["project_id"]) for port in ports}
        for project in sorted(shares):
            if ownership.tag_project(project) not in stored.other_projects | attached:
                stored.unshare(project)
        for subnet in subnets if last else ():
            stored.delete_subnet(subnet)
        if not stored.tags.others and ports and (created or subnets or shares & attached):
            names = some(port["name"] or port["id"] for port in ports)
            steps.kept = f"the network '{found['name']}' stays for as long as ports use it: {names}"
        elif not stored.tags.others and created:
            steps.kept = f"the network '{found['name']}' stays, since somebody added {some(stored.additions)}"
        return False

    stored.tagger.leave(undo)
