"""What a pool of the site should be, once the cloud and what is stored in the cluster are taken into account."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._cloud.flavor_rules import check_flavor
from .._common.problems import Problems
from .._kube.client import Object
from .._kube.objects import name_of
from .._kube.resources import POOL_LABEL
from .._profile.build import Tuning, build_tuning, runtime_class
from .._profile.topology import topology_from_flavor
from .addresses import check_own_subnets
from .survey import StoredTuning, Survey

if TYPE_CHECKING:
    from .._cloud.network_rules import PortRules
    from .._cloud.session import Cloud


@dataclass
class Target:
    """`pool` is the site's checked entry. `flavor` is None if its size is unknown, and `live` if it is not made yet."""

    pool: dict[str, Any]
    flavor: dict[str, Any] | None
    tuning: Tuning | None
    live: Object | None = None
    nodes: list[Object] = field(default_factory=list)
    stored: dict[str, StoredTuning] = field(default_factory=dict)
    port_rules: dict[str, PortRules] = field(default_factory=dict)  # by network name, if the cloud was asked
    needs_servers: bool = False

    @property
    def name(self) -> str:
        return self.pool["name"]

    @property
    def where(self) -> str:
        return self.pool["where"]

    @property
    def in_place(self) -> bool:
        kind = self.live["spec"]["management"]["upgradeType"] if self.live else self.pool["upgrade_type"]
        return kind == "InPlace"

    def plan(self) -> dict[str, Any]:
        """The pool as plain data, for verification, workload checks and the report."""
        pool, tuning = self.pool, self.tuning
        topology = tuning.topology if tuning else self.flavor and topology_from_flavor(self.flavor)
        profile = tuning.profile if tuning else None
        resources = [network["resource"] for network in pool["networks"]]
        return {
            **{key: pool[key] for key in ("name", "replicas", "autoscaling", "labels", "taints")},
            "flavor": self.flavor,
            "topology": topology.as_dict() if topology else None,
            "profile": profile,
            "kubelet": tuning.kubelet if tuning else {},
            "kernel_args": tuning.kernel_args if tuning else [],
            "runtime_class": runtime_class(profile) if profile else None,
            "resources": {resource: resources.count(resource) for resource in resources},
            "networks": list({network["name"]: network for network in pool["networks"]}.values()),
        }


def resolve_pools(
    pools: list[dict[str, Any]],
    problems: Problems,
    cloud: Cloud | None = None,
    survey: Survey | None = None,
    release: str | None = None,
    exact: bool = True,
) -> list[Target]:
    """Works offline too. A pool with a fault is left out.

    CPUs cannot be planned on a flavor of unknown size. That is a fault; without `exact`, the pool gets no tuning.
    """
    targets = []
    for pool in pools:
        errors_before, flavor = len(problems.errors), pool["flavor"]
        live = survey.pools.get(pool["name"]) if survey else None
        target = Target(pool, _hardware(flavor, cloud, problems), None, live)
        check_own_subnets(pool, problems)
        if survey:
            target.nodes, target.stored = survey.nodes.get(pool["name"], []), survey.tunings(live)
        if pool["profile"] is not None:
            target.tuning = _tuning(target, problems, survey.cluster.release if survey else release)
            if target.tuning is None and len(problems.errors) == errors_before:
                where = "a flavor that the cluster's project can use" if cloud else "defined in the site"
                report = problems.error if exact else problems.warn
                reason = f"is not {where}, so the pool's CPUs cannot be planned"
                report(flavor["where"], flavor["name"], reason, "Check the name, or give its vcpus, ram and disk")
        if len(problems.errors) == errors_before:
            targets.append(target)
    _check_profile_names(targets, survey, problems)
    return targets


def _hardware(flavor: dict[str, Any], cloud: Cloud | None, problems: Problems) -> dict[str, Any] | None:
    existing = cloud.flavor(flavor["name"]) if cloud else None
    if not flavor["defined"] and existing is None:
        return None
    source = flavor if flavor["defined"] or existing is None else existing
    specs = {**(existing["extra_specs"] if existing else {}), **flavor["extra_specs"]}
    hardware = {**{key: source[key] for key in ("name", "vcpus", "ram")}, "extra_specs": specs}
    errors_before = len(problems.errors)
    if hardware["extra_specs"] != flavor["extra_specs"]:
        check_flavor(hardware, flavor["where"], problems)
    return hardware if len(problems.errors) == errors_before else None


def _tuning(target: Target, problems: Problems, release: str | None) -> Tuning | None:
    # A stored name, selector and KubeletConfig's metadata stay, since changing them would roll the pool for nothing.
    stored = next((found.manifest for found in target.stored.values()), {})
    options = dict(target.pool["profile"])
    if stored.get("kind") == "KubeletConfig" and options["kubelet_only"]:
        for key in ("labels", "annotations"):
            options[key] = (stored.get("metadata") or {}).get(key) if options[key] is None else options[key]
    return build_tuning(
        options,
        f"{target.where}.profile",
        problems,
        name=(stored.get("metadata") or {}).get("name") or target.name,
        flavor=target.flavor or {"name": target.pool["flavor"]["name"]},
        node_selector=(stored.get("spec") or {}).get("nodeSelector") or {POOL_LABEL: target.name},
        release=release,
    )


def _check_profile_names(targets: list[Target], survey: Survey | None, problems: Problems) -> None:
    """The Node Tuning Operator finds its output by the profile's name, across all pools of a cluster."""
    in_use = {
        name: (stored.manifest.get("metadata") or {}).get("name")
        for name, pool in (survey.pools.items() if survey else ())
        if survey and pool["spec"]["clusterName"] == survey.cluster.name
        if (stored := survey.tunings(pool).get("tuning"))
    }
    wanted = {
        target.name: name_of(target.tuning.profile) for target in targets if target.tuning and target.tuning.profile
    }
    for target in targets:
        name = wanted.get(target.name)
        others = sorted(pool for pool, used in {**in_use, **wanted}.items() if used == name and pool != target.name)
        if name and others and in_use.get(target.name) != name:
            reason = f"is also the name of the profile of the pool {others[0]}"
            problems.error(f"{target.where}.profile.name", name, reason, "Give each pool's profile its own name")
