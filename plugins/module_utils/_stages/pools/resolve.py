"""Works out what each pool of the site should be, from the cloud and from what is stored in the cluster."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.plan import Change
from ..._core.problems import Problems
from ..._model.flavor_rules import check_flavor
from ..._model.flavors import FlavorSpec
from ..._model.objects import Object, name_of
from ..._model.pools import PoolSpec
from ..._model.profile.build import Tuning, build_tuning
from ..._openstack.session import NOT_IN_CLOUD, Cloud, removed_specs
from ..._platform.addresses import check_own_subnets
from ..._platform.base import Platform
from ..._platform.pools import ObservedPools
from ..._platform.target import Target


def resolve_pools(
    pools: list[PoolSpec],
    problems: Problems,
    platform: Platform,
    cloud: Cloud | None = None,
    observed: ObservedPools | None = None,
    release: str | None = None,
    exact: bool = True,
    earlier: Sequence[Change] = (),
) -> list[Target]:
    """Works offline too. A pool with an error is left out.

    CPUs cannot be planned on a flavor of unknown size. That is an error; without `exact`, the pool gets no tuning.
    """
    targets = []
    for pool in pools:
        errors_before, flavor = len(problems.errors), pool.flavor
        live = observed.pools.get(pool.name) if observed else None
        target = Target(
            pool, platform.node_selector(pool.name), _hardware(flavor, cloud, earlier, problems), None, live
        )
        check_own_subnets(pool, problems)
        if observed:
            target.nodes, target.stored = observed.nodes.get(pool.name, []), observed.tunings(live)
        if pool.profile is not None:
            target.tuning = _tuning(target, problems, observed.release if observed else release)
            if target.tuning is None and len(problems.errors) == errors_before:
                where = "a flavor that the cluster's project can use" if cloud else "defined in the site"
                report = problems.error if exact else problems.warn
                reason = f"is not {where}, so the pool's CPUs cannot be planned"
                report(
                    flavor.where,
                    flavor.name,
                    reason,
                    "Check the name, or give its vcpus, ram and disk",
                    NOT_IN_CLOUD,
                )
        if len(problems.errors) == errors_before:
            targets.append(target)
    _check_profile_names(targets, observed, problems)
    return targets


def _hardware(flavor: FlavorSpec, cloud: Cloud | None, earlier: Sequence[Change], problems: Problems) -> Object | None:
    existing = cloud.flavor(flavor.name) if cloud else None
    if not flavor.defined and existing is None:
        return None
    source = flavor.as_stored() if flavor.defined or existing is None else existing
    stored, removed = existing["extra_specs"] if existing else {}, removed_specs(earlier, flavor.name)
    specs = {**{key: value for key, value in stored.items() if key not in removed}, **flavor.extra_specs}
    hardware = {**{key: source[key] for key in ("name", "vcpus", "ram")}, "extra_specs": specs}
    errors_before = len(problems.errors)
    if hardware["extra_specs"] != flavor.extra_specs:
        check_flavor(hardware, flavor.where, problems)
    return hardware if len(problems.errors) == errors_before else None


def _tuning(target: Target, problems: Problems, release: str | None) -> Tuning | None:
    # A stored name, selector and KubeletConfig's metadata stay, since changing them would roll the pool for nothing.
    stored = next((found.manifest for found in target.stored.values()), {})
    options = dict(target.pool.profile or {})
    if stored.get("kind") == "KubeletConfig" and options["kubelet_only"]:
        for key in ("labels", "annotations"):
            options[key] = (stored.get("metadata") or {}).get(key) if options[key] is None else options[key]
    return build_tuning(
        options,
        f"{target.where}.profile",
        problems,
        name=(stored.get("metadata") or {}).get("name") or target.name,
        flavor=target.flavor or {"name": target.pool.flavor.name},
        node_selector=(stored.get("spec") or {}).get("nodeSelector") or target.node_selector,
        release=release,
    )


def _check_profile_names(targets: list[Target], observed: ObservedPools | None, problems: Problems) -> None:
    """The Node Tuning Operator finds its output by the profile's name, across all pools of a cluster."""
    in_use = observed.profile_names() if observed else {}
    wanted = {
        target.name: name_of(target.tuning.profile) for target in targets if target.tuning and target.tuning.profile
    }
    for target in targets:
        name = wanted.get(target.name)
        others = sorted(pool for pool, used in {**in_use, **wanted}.items() if used == name and pool != target.name)
        if name and others and in_use.get(target.name) != name:
            reason = f"is also the name of the profile of the pool {others[0]}"
            problems.error(f"{target.where}.profile.name", name, reason, "Give each pool's profile its own name")
