"""Chooses, among the networks of one name, the one that a site's network stands for."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from .._core.plan import Plan
from .._core.words import some
from .._model.networks import NetworkSpec
from .._model.objects import Object
from . import network_rules as rules
from . import ownership
from .network_rules import NETWORK_SETTINGS, PORT_SECURITY
from .session import Cloud
from .stored_network import StoredNetwork, segments, tags_of
from .writes import CLEANUP


def foreseen(cloud: Cloud, network: NetworkSpec, owner: str) -> Object:
    """A network of the site as it will be once it has been converged. One that is still to be made has no id."""
    project, seen = cloud.project.project_id, cloud.networks(name=network.name)
    if len(seen) == 1 and (seen[0]["project_id"] == project or network.port_security):
        found = seen[0]
    else:
        found = choose(cloud, network, ownership.holder_of(project, owner), Plan()).found
    found = found or {"id": None, "project_id": project, PORT_SECURITY: None}
    wanted = {
        field: getattr(network, key) for key, field in rules.differences(network, found, NETWORK_SETTINGS).items()
    }
    return {**found, **wanted}


def is_own(found: Object, holder: str) -> bool:
    return bool(tags_of(found, holder).own) or ownership.is_created_for(found, holder)


def on_segment(found: Object, network: NetworkSpec) -> bool:
    return (network.physical_network, network.vlan) in segments(found)


def _candidates(cloud: Cloud, network: NetworkSpec, holder: str) -> list[Object]:
    """Names are not unique, and another project's network of the same name is none of our business."""
    named = cloud.admin.find("network", "/networks", "networks", {"name": network.name})
    seen = {each["id"] for each in cloud.networks(name=network.name)} if named else set()
    return [
        each
        for each in named
        if each["id"] in seen
        or on_segment(each, network)
        or is_own(each, holder)
        or (each["project_id"] == cloud.admin.project_id and not ownership.is_created(each))
    ]


def choose(cloud: Cloud, network: NetworkSpec, holder: str, plan: Plan) -> StoredNetwork:
    """The network to go on with, or an empty one if it has to be made. Plans the deletion of those in its way."""
    stored_as = partial(StoredNetwork, cloud.admin, network.name, holder=holder, plan=plan)
    candidates = [stored_as(each) for each in _candidates(cloud, network, holder)]
    if not candidates:
        return _under_another_name(cloud, network, stored_as) or stored_as({})
    if len(candidates) > 1:
        # Runs that start together can each make one. All of them keep the same: the one that has come furthest.
        candidates.sort(key=lambda each: (not each.ports, not each.subnets, each.found.get("created_at"), each.id))
        twins = candidates[1:]
        if ownership.is_created(candidates[0].found) and all(_is_spare(twin, holder) for twin in twins):
            for twin in twins:
                twin.delete()
            plan.note(CLEANUP, f"{len(twins)} networks of runs that started together are deleted")
        else:
            reason = f"{len(candidates)} networks have this name: {some(each.id for each in candidates)}"
            plan.problems.error(f"{network.where}.name", network.name, reason, "Rename all but one")
    if _has_wrong_owner(candidates[0], network, cloud.project.project_id):
        candidates[0].delete()
        return stored_as({})
    return candidates[0]


def _under_another_name(
    cloud: Cloud, network: NetworkSpec, stored_as: Callable[[Object], StoredNetwork]
) -> StoredNetwork | None:
    """Our network with this segment and cidr, which the site has renamed. A slip in a VLAN has another cidr."""
    query = {"provider:physical_network": network.physical_network}
    for found in cloud.admin.find("network", "/networks", "networks", query):
        stored = stored_as(found)
        ours = on_segment(found, network) and ownership.is_created(found) and stored.tags.own
        if ours and not stored.tags.others and rules.subnet_of(network, stored.subnets):
            return stored
    return None


def _is_spare(stored: StoredNetwork, holder: str) -> bool:
    made_for_us = ownership.is_created_for(stored.found, holder)
    return made_for_us and not (stored.tags.others or stored.ports or stored.additions)


def _has_wrong_owner(stored: StoredNetwork, network: NetworkSpec, project: str) -> bool:
    """Only a network's owner can have ports without port security, and Neutron cannot change the owner.

    So one of ours is made anew if nobody loses by that. With port security off, it has been of no use to the project's
    other clusters either, and their next run finds the new one.
    """
    found = stored.found
    if network.port_security or found["project_id"] == project or PORT_SECURITY not in found:
        return False
    relying = stored.other_projects - (set() if found[PORT_SECURITY] else {ownership.tag_project(project)})
    ours = ownership.is_created(found) and on_segment(found, network)
    return ours and not (relying or stored.ports or stored.additions)
