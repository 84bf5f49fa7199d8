"""A whole site, checked offline."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._common.problems import Problems
from .._common.waiting import check_timeout
from .._operators.sriov_options import check_sriov
from .._quota.override_options import check_override
from .._quota.projects import check_projects
from .flavors import distinct_flavors
from .networks import check_networks
from .pools import check_pools
from .variables import check_variables


@dataclass(frozen=True)
class Site:
    """`workloads` stay as given: they can be checked only against the pools' plans."""

    networks: list[dict[str, Any]]
    flavors: list[dict[str, Any]]
    pools: list[dict[str, Any]]
    sriov: Any
    projects: list[Any]
    resource_override: Any
    workloads: Any


def check_site(params: Mapping[str, Any], problems: Problems) -> Site:
    check_variables(params["variables"], problems)
    _check_timeout(params["site_timeout"], problems)
    networks = check_networks(params["networks"], "cnf_networks", problems)
    pools = check_pools(params["pools"], networks, "cnf_pools", problems)
    projects = check_projects(params["projects"] or [], "cnf_projects", problems)
    return Site(
        networks=networks,
        flavors=distinct_flavors((pool["flavor"] for pool in pools), problems),
        pools=pools,
        sriov=check_sriov(params["sriov"] or None, "cnf_sriov", problems),
        projects=projects,
        resource_override=check_override(
            params["resource_override"] or None, projects, "cnf_resource_override", problems
        ),
        workloads=params["workloads"] or [],
    )


def _check_timeout(given: Any, problems: Problems) -> None:
    if re.fullmatch(r"-?[0-9]{1,9}", str(given)):
        check_timeout(int(given), "cnf_timeout", problems)
    else:
        problems.error("cnf_timeout", given, "must be a whole number of seconds", "Leave it out for the defaults")
