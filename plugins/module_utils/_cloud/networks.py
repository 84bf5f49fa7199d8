"""Makes the site's provider networks and shares them with the cluster's project, checks them, or takes them away."""

from __future__ import annotations

import ipaddress
from functools import partial
from typing import Any

from .._common.task import Task
from . import marks
from . import network_rules as rules
from .login import Object
from .marks import Marks
from .network_rules import NETWORK_SETTINGS, SUBNET_SETTINGS, Network
from .session import Cloud
from .steps import Steps, converge, not_kept, some
from .stored_network import StoredNetwork, segments


def converge_networks(
    task: Task, cloud: Cloud, networks: list[dict[str, Any]], owner: str, state: str = "present"
) -> dict[str, Any]:
    """For absent, the task's `purge` adds the networks with the cluster's mark, and its `keep` leaves some out."""
    purge = bool(task.params.get("purge"))
    if not networks and not (purge and state == "absent"):
        return {"ready": True, "networks": []}
    holder = marks.holder_of(cloud.project.project_id, owner)
    managed = [network for network in networks if network["defined"] and cloud.has_admin]
    if managed:
        cloud.require_admin("network")
    if state == "absent":
        return {"ready": _remove(task, cloud, networks, holder, purge), "networks": []}
    for network in networks:
        if network not in managed:
            rules.check_existing(cloud, network, task.problems)
    ready = converge(task, cloud, [partial(_plan, cloud, network, holder) for network in managed])
    return {"ready": ready, "networks": [_described(cloud, network) for network in networks]}


def _described(cloud: Cloud, network: Network) -> dict[str, Any]:
    found = rules.visible(cloud, network) or {}
    settings = {key: found.get(field, network[key]) for key, field in NETWORK_SETTINGS.items()}
    return {"name": network["name"], "id": found.get("id"), **settings}


def _is_own(found: Object, holder: str) -> bool:
    return bool(Marks(found.get("tags", ()), holder).own) or found.get("description") == marks.description(holder)


def _on_segment(found: Object, network: Network) -> bool:
    return (network["physical_network"], network["vlan"]) in segments(found)


def _candidates(cloud: Cloud, network: Network, holder: str) -> list[Object]:
    """Names are not unique, and another project's network of the same name is none of our business."""
    named = cloud.admin.find("network", "/networks", "networks", {"name": network["name"]})
    seen = {each["id"] for each in cloud.networks(name=network["name"])} if named else set()
    return [
        each
        for each in named
        if each["id"] in seen
        or _on_segment(each, network)
        or _is_own(each, holder)
        or (each["project_id"] == cloud.admin.project_id and not marks.is_created(each))
    ]


def _plan(cloud: Cloud, network: Network, holder: str, steps: Steps) -> None:
    """Sharing comes last, so that the project never sees a network that is half made."""
    candidates, project = _candidates(cloud, network, holder), cloud.project.project_id
    if len(candidates) > 1:
        reason = f"{len(candidates)} networks have this name: {some(each['id'] for each in candidates)}"
        steps.problems.error(f"{network['where']}.name", network["name"], reason, "Rename all but one")
        return
    stored = StoredNetwork(cloud.admin, network["name"], next(iter(candidates), {}), holder, steps)
    if stored.found:
        rules.check_segment(network, stored.found, steps.problems)
    else:
        rules.check_new_segment(cloud.admin, network, steps.problems)
        # A segment holds one network, so neither a repeated request nor a concurrent run can make a second.
        stored.write(stored.target, None, _new_network(network, holder), "POST", "/networks", "network")
    stored.marker.stay()
    stored.marker.add(marks.user(holder))
    _plan_settings(network, stored)
    _plan_subnet(network, stored, holder)
    if stored.found.get("project_id", cloud.admin.project_id) != project and not stored.sharing(project, "*"):
        stored.share(project)


def _new_network(network: Network, holder: str) -> Object:
    body = {
        "name": network["name"],
        "description": marks.description(holder),
        "provider:network_type": "flat" if network["vlan"] is None else "vlan",
        "provider:physical_network": network["physical_network"],
        "provider:segmentation_id": network["vlan"],
        **{field: network[key] for key, field in NETWORK_SETTINGS.items()},
    }
    return {field: value for field, value in body.items() if value is not None}


def _why_fixed(stored: StoredNetwork, parts: list[Object], ports_matter: bool = True) -> str:
    """Why the network, or these subnets of it, must stay as they are. Empty if they may change."""
    if not all(map(marks.is_created, parts)):
        return "somebody else made it"
    if stored.marks.others:
        return f"it is also used by {stored.marks.other_clusters}"
    return "its ports would not follow a change" if ports_matter and stored.ports else ""


def _plan_settings(network: Network, stored: StoredNetwork) -> None:
    changed = rules.differences(network, stored.found, NETWORK_SETTINGS)
    why = _why_fixed(stored, [stored.found]) if changed else ""
    if why:
        rules.refuse(network, stored.found, changed, why, stored.steps.problems)
    elif changed:
        before = {field: stored.found[field] for field in changed.values()}
        after = {field: network[key] for key, field in changed.items()}
        stored.write(stored.target, before, after, "PUT", stored.path, "network")


def _plan_subnet(network: Network, stored: StoredNetwork, holder: str) -> None:
    subnet, target = rules.subnet_of(network, stored.subnets), f"subnet of {stored.target}"
    if subnet is None:
        why = _why_fixed(stored, stored.subnets) if stored.subnets else ""
        if why:
            rules.refuse_cidr(network, stored.subnets, why, stored.steps.problems)
        for old in stored.subnets:
            stored.delete_subnet(old)
        body = {"name": network["name"], "description": marks.description(holder), "cidr": network["cidr"]}
        body["ip_version"] = ipaddress.ip_network(network["cidr"]).version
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
        if _is_own(found, holder) or (cloud.has_admin and network and _on_segment(found, network)):
            chosen.append(found)
    if not cloud.has_admin:
        for found in chosen:
            task.problems.warn(cloud.admin_variable, None, f"is not set, so the network '{found['name']}' stays")
        return True
    return converge(task, cloud, [partial(_plan_removal, cloud, found["id"], holder) for found in chosen])


def _plan_removal(cloud: Cloud, network_id: str, holder: str, steps: Steps) -> None:
    found = cloud.admin.get("network", f"/networks/{network_id}", absent=(404,)).get("network")
    if not found:
        return
    stored = StoredNetwork(cloud.admin, found["name"], found, holder, steps)
    created, shares = marks.is_created(found), stored.marks.added("share")
    subnets = [subnet for subnet in stored.subnets if marks.is_created(subnet)]

    def undo() -> bool:
        ours = stored.sharing(*shares)
        foreign = [f"a policy for {each['target_tenant']}" for each in stored.policies if each not in ours]
        foreign += [f"the subnet {each['cidr']}" for each in stored.subnets if each not in subnets]
        last = not (stored.marks.others or stored.ports or (created and foreign))
        if last and created:
            before = {"name": found["name"], "id": network_id, "subnets": [subnet["cidr"] for subnet in subnets]}
            stored.write(stored.target, before, None, "DELETE", stored.path)
            return True
        attached = {port["project_id"] for port in stored.ports}
        for project in sorted(shares - stored.marks.other_projects - attached):
            stored.unshare(project)
        for subnet in subnets if last else ():
            stored.delete_subnet(subnet)
        if not stored.marks.others and stored.ports and (created or subnets or shares & attached):
            ports = some(port["name"] or port["id"] for port in stored.ports)
            steps.kept = f"the network '{found['name']}' stays for as long as ports use it: {ports}"
        elif not stored.marks.others and created:
            steps.kept = f"the network '{found['name']}' stays, since somebody added {some(foreign)}"
        return False

    stored.marker.leave(undo)
