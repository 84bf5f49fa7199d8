"""Works out what each pool of the site should be, from the cloud and from what is stored in the cluster."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..._core.plan import Change
from ..._core.problems import Problems
from ..._core.words import some
from ..._model.flavor_rules import check_flavor
from ..._model.flavors import FlavorSpec
from ..._model.node_config.build import build_node_config, kubelet_tuning
from ..._model.node_config.stored import Surroundings, deliver
from ..._model.objects import Object, is_ours, name_of
from ..._model.pools import PoolSpec
from ..._model.profile.build import Tuning, build_tuning
from ..._model.profile.fields import written
from ..._model.profile.kubelet import rendered_kubelet
from ..._openstack.session import NOT_IN_CLOUD, Cloud, removed_specs
from ..._platform.addresses import check_own_subnets
from ..._platform.base import Platform
from ..._platform.pools import ObservedPools
from ..._platform.standalone.cluster import Standalone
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
    targets, release = [], observed.release if observed and pools else release
    for pool in pools:
        errors_before, flavor = len(problems.errors), pool.flavor
        platform.check_pool(pool, problems)
        if len(problems.errors) > errors_before:
            continue
        hardware = _hardware(flavor, cloud, earlier, problems) if flavor else None
        target = Target(
            pool, platform.node_selector(pool.name), hardware, None, in_place=pool.upgrade_type == "InPlace"
        )
        check_own_subnets(pool, problems)
        if observed:
            observed.complete(target, problems)
        if pool.profile is not None:
            target.tuning = _tuning(target, problems, release, platform)
            if target.tuning is None and len(problems.errors) == errors_before:
                _report_unknown_hardware(pool, bool(cloud), problems.error if exact else problems.warn)
        _add_node_config(target, problems, release, isinstance(platform, Standalone), observed is not None)
        if len(problems.errors) == errors_before:
            targets.append(target)
    _check_profile_names(targets, observed, problems)
    return targets


def _report_unknown_hardware(pool: PoolSpec, asked_cloud: bool, report: Callable[..., None]) -> None:
    if pool.flavor:
        where = "a flavor that the cluster's project can use" if asked_cloud else "defined in the site"
        reason, remediation = (
            f"is not {where}, so the pool's CPUs cannot be planned",
            "Check the name, or give its vcpus, ram and disk",
        )
        report(pool.flavor.where, pool.flavor.name, reason, remediation, NOT_IN_CLOUD)
    else:
        reason = "are not read here, so the pool's CPUs cannot be planned"
        report(f"{pool.where}.nodes", None, reason, "Give the profile their topology, as `lscpu -e` prints it")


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


def _tuning(target: Target, problems: Problems, release: str | None, platform: Platform) -> Tuning | None:
    # A stored name, selector and KubeletConfig's metadata stay, since changing them would roll the pool for nothing.
    stored = next((found.manifest for found in target.stored.values()), {})
    options = dict(target.pool.profile or {})
    if target.pool.nodes and any(written(node, "status.nodeInfo.architecture") == "arm64" for node in target.nodes):
        options["cpu_vendor"] = options["cpu_vendor"] or "arm"
    if stored.get("kind") == "KubeletConfig" and options["kubelet_only"]:
        for key in ("labels", "annotations"):
            options[key] = (stored.get("metadata") or {}).get(key) if options[key] is None else options[key]
    return build_tuning(
        options,
        f"{target.where}.profile",
        problems,
        name=(stored.get("metadata") or {}).get("name") or target.name,
        flavor=target.flavor or ({"name": target.pool.flavor.name} if target.pool.flavor else None),
        standalone=isinstance(platform, Standalone),
        of_nodes=target.pool.nodes is not None,
        measured=target.measured,
        node_selector=(stored.get("spec") or {}).get("nodeSelector") or target.node_selector,
        release=release,
        allowed_sysctls=_allowed_sysctls(target),
    )


def _allowed_sysctls(target: Target) -> list[str]:
    """In the order in which they are stored, since another order would roll the pool."""
    allowed = target.pool.node_config.allowed_unsafe_sysctls if target.pool.node_config else []
    for found in target.stored.values() if allowed else ():
        settings = written(found.manifest, "spec.kubeletConfig") or rendered_kubelet(found.manifest)
        order = settings.get("allowedUnsafeSysctls") or []
        return [name for name in order if name in allowed] + [name for name in allowed if name not in order]
    return allowed


def _add_node_config(target: Target, problems: Problems, release: str | None, standalone: bool, read: bool) -> None:
    pool, tuning = target.pool, target.tuning
    profile = target.profile
    if pool.profile and not tuning and not pool.profile["kubelet_only"]:  # its CPUs cannot be planned here
        profile = {"metadata": {"name": pool.profile["name"] or pool.name}}
    if pool.node_config:
        in_place = target.in_place or standalone
        target.node_config = build_node_config(
            pool.node_config,
            pool.name,
            problems,
            profile=profile,
            tuning=tuning,
            in_place=in_place,
            release=release,
            stored=[one.item for one in target.held] if read else None,
        )
    if pool.profile is None and (allowed := _allowed_sysctls(target)):
        stored = target.stored["config"].manifest if "config" in target.stored else {}
        target.tuning = kubelet_tuning(allowed, stored.get("metadata") or {"name": pool.name}, release)
    around = Surroundings(pool.name, standalone, pool.adopt, profile, "tuning" in target.stored)
    target.delivery = deliver(target.node_config, target.held, around)
    foreign = target.stored.get("config") if pool.profile is None and target.tuning else None
    if foreign and not is_ours(foreign.config_map):
        settings = written(foreign.manifest, "spec.kubeletConfig") or {}
        if lost := sorted(settings.keys() - {"allowedUnsafeSysctls", "apiVersion", "kind"}):
            reason = f"would replace the KubeletConfig of {foreign.name}, and {some(lost)} with it"
            remediation = "Add the sysctls to that KubeletConfig, or move its settings to the profile's kubelet_config"
            target.delivery.conflicts.error(target.tuning_where, None, reason, remediation)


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
