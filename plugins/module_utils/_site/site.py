"""A whole site, checked offline."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._core.problems import Problems
from .._core.waiting import check_timeout
from .._model.flavors import FlavorSpec, check_flavor_entry, distinct_flavors
from .._model.networks import NetworkSpec, check_networks
from .._model.objects import Object
from .._model.pools import PoolSpec, check_pools, refused_names
from .._model.quota.override import OverrideSettings, check_override
from .._model.quota.projects import ProjectSpec, check_devices, check_projects
from .._model.sriov import SriovSettings, attached_networks, check_sriov
from .._model.workload.entries import check_workloads
from .._model.workload.spec import WorkloadSpec
from .variables import check_variables

SITE_VARIABLES = {
    "hosted_cluster": "cnf_cluster",
    "flavors": "cnf_pools",
    **{
        option: f"cnf_{option}"
        for option in ("openstack", "networks", "pools", "sriov", "projects", "resource_override", "workloads")
    },
}


@dataclass(frozen=True)
class Site:
    """`workloads` stay as given: they can be checked only against the pools' plans."""

    networks: list[NetworkSpec]
    flavors: list[FlavorSpec]
    pools: list[PoolSpec]
    sriov: SriovSettings
    projects: list[ProjectSpec]
    resource_override: OverrideSettings | None
    workloads: Any


def check_site(params: Mapping[str, Any], problems: Problems, names: Mapping[str, str] = SITE_VARIABLES) -> Site:
    """`names` has the variable behind each option. Only the role openstack_flavor lists `flavors` apart from pools."""
    check_variables(params["variables"], problems)
    check_seconds(params["site_timeout"], "cnf_timeout", problems)
    networks = check_networks(params["networks"], names["networks"], problems)
    refused = refused_names(params["networks"], (network.name for network in networks))
    pools = check_pools(params["pools"], networks, names["pools"], problems, refused)
    projects = check_projects(params["projects"] or [], names["projects"], problems)
    if pools and not refused and not refused_names(params["pools"], (pool.name for pool in pools)):
        check_devices(projects, [network.resource for network in attached_networks(pools)], problems)
    listed = enumerate(params.get("flavors") or [])
    flavors = [check_flavor_entry(entry, f"{names['flavors']}[{index}]", problems) for index, entry in listed]
    return Site(
        networks=networks,
        flavors=distinct_flavors(filter(None, [*flavors, *(pool.flavor for pool in pools)]), problems),
        pools=pools,
        sriov=check_sriov(params["sriov"] or None, names["sriov"], problems),
        projects=projects,
        resource_override=check_override(
            params["resource_override"] or None, projects, names["resource_override"], problems
        ),
        workloads=params["workloads"] or [],
    )


def site_workloads(
    site: Site,
    pools: Any,
    plans: Sequence[Mapping[str, Any]],
    where: str,
    problems: Problems,
    state: str = "present",
    rendered: Any = None,
    other_pool: Callable[[str], Object] | None = None,
) -> list[WorkloadSpec]:
    """`pools` is the list as given. One that got no plan has its own errors, so its workloads are not judged."""
    refused, injector = (
        refused_names(pools, (plan["name"] for plan in plans)),
        site.sriov.enable_injector is not False,
    )
    return check_workloads(
        site.workloads, plans, site.projects, where, problems, state, refused, injector, rendered, other_pool
    )


def check_seconds(given: Any, variable: str, problems: Problems) -> None:
    if re.fullmatch(r"-?[0-9]{1,9}", str(given)):
        check_timeout(int(given), variable, problems)
    else:
        problems.error(variable, given, "must be a whole number of seconds", "Leave it out for the default")
