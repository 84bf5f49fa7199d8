"""Finds, before any write, why the cloud could not give the pools their servers and ports."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from .._core.problems import Failure, Problems, ValidationError, invalid
from .._model.networks import NetworkSpec
from .._model.objects import Object, is_ready, name_of
from .._openstack.network_choice import foreseen
from .._openstack.network_rules import PORT_SECURITY, PortRules, unusable, visible
from .._openstack.pool_servers import server_id
from .._openstack.session import NOT_IN_CLOUD, Cloud
from .target import Target

_FILTERING = {
    "sriov": "its VFs get spoof checking",
    "dpdk": "the worker security group drops most incoming traffic, and anti-spoofing drops other source addresses",
}


def is_unfiltered(network: NetworkSpec, rules: PortRules | None) -> bool | None:
    """Whether a port on this network should turn port security off. None if one that does may go on doing so."""
    if rules and (not rules.owned or rules.port_security is None):
        return False
    if network.port_security is not None:
        return not network.port_security
    return True if rules and not rules.port_security else None


def check_ports(target: Target, unfiltered: Callable[[NetworkSpec], bool], fewest: int, problems: Problems) -> None:
    """Says where Neutron will refuse or filter the ports. `unfiltered` says where they turn port security off."""
    for network in target.pool.networks:
        rules, name = target.port_rules.get(network.name), network.name
        if rules is None or rules.port_security is None:
            continue
        where = f"{network.where}.name"
        # The setting on another project's network was set by hand, for a cloud whose Neutron policy may allow it.
        if unfiltered(network):
            continue
        if not rules.port_security and not rules.owned:
            report = problems.error if target.needs_servers and fewest else problems.warn
            report(where, name, *unusable(network))
        elif not rules.port_security:
            reason = f"has port security off, so Neutron would refuse the port of a new node of {target.name}"
            remediation = (
                "The next run that adds or replaces a node turns the ports' security off, which replaces all of them"
            )
            problems.warn(where, name, reason, remediation)
        elif not rules.owned:
            reason = f"belongs to another project, so port security stays on: {_FILTERING[network.kind]}"
            problems.warn(where, name, reason, "For unfiltered ports, use a network of the cluster's project")
        elif network.port_security is None:
            reason = f"has port security on: {_FILTERING[network.kind]}"
            problems.warn(where, name, reason, "Set port_security to false for unfiltered ports, or to true")


def check_cloud(
    cloud: Cloud, owner: str, nodes: list[Object], targets: list[Target], problems: Problems, made_later: bool
) -> None:
    """Looks up the networks' ids and port rules too. With `made_later`, what the site defines need not exist yet."""
    if targets:
        check_project(cloud, owner, nodes)
    networks = {network.name: network for target in targets for network in target.pool.networks}
    found = {name: _look_up(cloud, network, owner, made_later, problems) for name, network in networks.items()}
    with_ids = {name: replace(networks[name], id=stored["id"]) for name, stored in found.items() if stored}
    for target in targets:
        target.pool = replace(target.pool, networks=[with_ids.get(one.name, one) for one in target.pool.networks])
        flavor, image = target.pool.flavor, target.pool.image
        if flavor and cloud.flavor(flavor.name) is None and not (made_later and flavor.defined):
            reason = "is not a flavor that the cluster's project can use"
            problems.error(
                flavor.where,
                flavor.name,
                reason,
                "Define it, and run the role openstack_flavor first",
                NOT_IN_CLOUD,
            )
        if image and not cloud.has_image(image):
            remediation = "Upload it, or leave out image to get the cluster's own"
            problems.error(
                f"{target.where}.image", image, "is not an image that the cluster's project can use", remediation
            )
        attached = {network.name: found[network.name] for network in target.pool.networks}
        for name, stored in attached.items():
            if stored:
                target.port_rules[name] = PortRules(
                    stored["project_id"] == cloud.project.project_id, stored.get(PORT_SECURITY)
                )


def check_project(cloud: Cloud, owner: str, nodes: list[Object]) -> None:
    """With another project's login every network would look new, and the plan would replace every node."""
    servers = {server_id(node) for node in nodes if is_ready(node)} - {None}
    if servers and servers.isdisjoint(server["id"] for server in cloud.servers()):
        reason = (
            f"logs in to the project {cloud.project.project_id}, which has none of the servers of the cluster {owner}"
        )
        remediation = (
            "Log in to the cluster's own project, which a HostedCluster names in spec.platform.openstack.identityRef"
        )
        raise ValidationError([invalid(cloud.project.where, None, reason, remediation)])


def hypervisors(cloud: Cloud, nodes: list[Object]) -> dict[str, str]:
    """By node's name, the start of Nova's hostId: a digest of the project and the host, which any member may read."""
    ids = {name_of(node): server for node in nodes if (server := server_id(node))}
    try:
        hosts = {server["id"]: server.get("hostId") for server in cloud.servers()} if ids else {}
    except Failure:  # a rollout that went well must not fail for this, and the report says that they are unknown
        return {}
    return {name: host[:12] for name, server in ids.items() if (host := hosts.get(server))}


def _look_up(cloud: Cloud, network: NetworkSpec, owner: str, made_later: bool, problems: Problems) -> Object | None:
    coming = made_later and network.defined
    found = foreseen(cloud, network, owner) if coming and cloud.has_admin else visible(cloud, network)
    if not found and not coming:
        key, reason = "id" if network.id else "name", "is not a network that the cluster's project can use"
        remediation = "Define it, and run the role openstack_network first"
        problems.error(f"{network.where}.{key}", getattr(network, key), reason, remediation)
    return found
