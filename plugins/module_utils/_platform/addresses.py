"""Finds subnets that overlap on a pool's nodes."""

from __future__ import annotations

import ipaddress
from itertools import combinations

from .._core.problems import Problems
from .._model.objects import Object
from .._model.pools import PoolSpec
from .._model.subnets import SubnetSpec

_CLUSTER_NETWORKS = {"machineNetwork": "machine", "clusterNetwork": "pod", "serviceNetwork": "service"}


def _overlap(one: str, other: str) -> bool:
    return ipaddress.ip_network(one, False).overlaps(ipaddress.ip_network(other, False))


def _subnets(pool: PoolSpec) -> list[SubnetSpec]:
    return [subnet for network in {one.name: one for one in pool.networks}.values() for subnet in network.subnets]


def check_own_subnets(pool: PoolSpec, problems: Problems) -> None:
    """Only a warning: a DPDK application may keep two such networks apart."""
    for one, other in combinations(_subnets(pool), 2):
        if _overlap(one.cidr, other.cidr):
            reason = (
                f"overlaps {other.cidr} of the network {other.name}, so a node or pod of {pool.name} that has "
                "addresses on both reaches only one"
            )
            problems.warn(f"{one.where}.cidr", one.cidr, reason, "Give each network a range of its own")


def check_cluster_subnets(hosted: Object, pool: PoolSpec, in_service: bool, problems: Problems) -> None:
    """With DHCP the node itself gets the route. Nodes in service show that this does no harm there."""
    for key, what in _CLUSTER_NETWORKS.items():
        for entry in hosted["spec"].get("networking", {}).get(key) or []:
            for subnet in (subnet for subnet in _subnets(pool) if _overlap(subnet.cidr, entry["cidr"])):
                reason = (
                    f"overlaps the cluster's {what} network, {entry['cidr']}, so a node or pod with an address on "
                    f"{subnet.name} would send some of the cluster's traffic there"
                )
                report = problems.error if subnet.dhcp and not in_service else problems.warn
                report(f"{subnet.where}.cidr", subnet.cidr, reason, "Use a range that the cluster does not")
