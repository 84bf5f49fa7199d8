"""Gives each stage of a deploy or a teardown its input, in the order of the playbooks."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

from .._core.plan import Plan
from .._core.problems import Problems
from .._model.names import namespace_of
from .._model.pools import PoolPlan
from .._model.sriov import attached_networks
from .._model.workload.entries import predict_offline
from .._openstack.session import Cloud
from .._platform.pools import CloudScope
from .._stages.base import Context, Spec, Stage, converge
from .._stages.cloud import CloudSpec, CloudStage
from .._stages.flavors.removal import FlavorRemoval
from .._stages.flavors.stage import Flavors
from .._stages.networks.removal import NetworkRemoval
from .._stages.networks.stage import Networks
from .._stages.pools.resolve import resolve_pools
from .._stages.pools.stage import PoolRemoval, Pools, manager_of
from .._stages.quota.override import Override, OverrideSpec
from .._stages.quota.override_removal import OverrideRemoval
from .._stages.quota.removal import ProjectRemoval
from .._stages.quota.stage import Projects, ProjectsSpec
from .._stages.sriov.input import SriovSpec
from .._stages.sriov.removal import SriovRemoval
from .._stages.sriov.stage import Sriov
from .._stages.workloads.removal import WorkloadRemoval
from .._stages.workloads.stage import Workloads, WorkloadsSpec, other_pool, with_selectors
from .dry_run import DryRun
from .site import site_workloads
from .stage_input import STAGE_VARIABLES

NO_SCOPE = CloudScope(purge=False, flavors=[], networks=[])


def dry_run_deploy(run: DryRun, prune: Callable[[str], None] = lambda _step: None) -> list[PoolPlan] | None:
    """Returns the pools' plans, or None if the pools could not be read or planned."""
    run.platform("pools")
    prune("first")
    _cloud_stage(run, Flavors)
    _cloud_stage(run, Networks)
    plans = _deploy_pools(run) if run.scope.parts & {"pools", "sriov", "workloads", "verify"} else []
    if plans is not None:
        _sriov(run, Sriov, plans)
        _override(run, Override)
        _projects(run, Projects)
        prune("workloads")
        _workloads(run, Workloads, plans, "present")
    prune("last")
    return plans


def dry_run_teardown(run: DryRun) -> tuple[list[PoolPlan], dict[str, Any]]:
    """Returns the pools' plans, and the variables that tell the roles how much to remove."""
    given, platform = run.inputs["pools"], run.platform("pools")
    names = {pool.name: pool.where for pool in given.site.pools if "pools" in run.scope.parts}
    # A pool has to be removable when its flavor has been spoilt, or its profile's file is gone.
    targets = resolve_pools(
        given.site.pools, Problems(), run.context("pools", platform).platform, run.cloud("pools"), exact=False
    )
    plans = [target.plan() for target in targets]
    # What may go depends on the pools that stay, and SR-IOV has to know that before the pools' turn.
    ahead = platform and run.attempt(
        given.names["pools"], partial(converge, PoolRemoval(run.context("pools", platform, run.cloud("pools")), names))
    )
    scope = (ahead or {}).get("cloud", NO_SCOPE)
    purge = {name: run.inputs[name].params.get("purge", scope["purge"]) for name in ("sriov", "networks", "flavors")}
    handed = {STAGE_VARIABLES[name]["purge"]: value for name, value in purge.items()}
    _workloads(run, WorkloadRemoval, plans, "absent")
    _sriov(run, SriovRemoval, plans, purge["sriov"])
    _projects(run, ProjectRemoval)
    _override(run, OverrideRemoval)
    _guest_stage(run, PoolRemoval, names, run.cloud("pools"))
    for kind in (NetworkRemoval, FlavorRemoval):
        keep = [*scope[kind.name], *(run.inputs[kind.name].params.get("keep") or [])]
        handed[STAGE_VARIABLES[kind.name]["keep"]] = keep
        _cloud_stage(run, kind, purge[kind.name], keep)
    return plans, handed


def _cloud_stage(run: DryRun, kind: type[CloudStage[Any]], purge: bool = False, keep: Collection[str] = ()) -> None:
    given = run.inputs[kind.name]
    if kind.name in run.scope.parts and (cloud := run.cloud(kind.name)) and given.params["hosted_cluster"]:
        cluster = given.params["hosted_cluster"]
        owner = f"{namespace_of(cluster)}/{cluster['name']}"
        spec = CloudSpec(getattr(given.site, kind.name), owner, purge, keep)
        run.run(kind(run.context(kind.name, cloud=cloud), spec))


def _guest_stage(run: DryRun, kind: type[Stage[Spec]], spec: Spec, cloud: Cloud | None = None) -> None:
    if kind.name in run.scope.parts and (platform := run.platform(kind.name)):
        run.run(kind(run.context(kind.name, platform, cloud), spec))


def _deploy_pools(run: DryRun) -> list[PoolPlan] | None:
    given, platform, cloud = run.inputs["pools"], run.platform("pools"), run.cloud("pools")
    site, problems, ctx = given.site, run.task.problems, run.context("pools", platform, cloud)
    resolve = partial(resolve_pools, problems=problems, platform=ctx.platform, cloud=cloud, earlier=ctx.earlier)

    def plans_without_cloud() -> list[PoolPlan] | None:
        """After a failed login. Comparing the pools would find differences that are not there, as in networks' ids."""
        if any(pool.profile is not None and pool.flavor and not pool.flavor.defined for pool in site.pools):
            return None
        manager = manager_of(replace(ctx, plan=Plan(problems=problems)))
        targets = resolve(site.pools, observed=manager.read_pools())
        manager.check_cluster(targets)
        return [target.plan() for target in targets]

    if platform is None:
        return [target.plan() for target in resolve(site.pools, exact=False)]
    if cloud is None and site.pools and (site.flavors or site.networks):
        return run.attempt(given.names["pools"], plans_without_cloud)
    if "pools" not in run.scope.parts:
        return run.attempt(given.names["pools"], partial(_pools_as_they_are, run, ctx))
    if cloud:
        run.attempt(given.names["pools"], partial(_check_all_is_made, run, cloud))
    run.run(stage := Pools(ctx, site.pools))
    # The site's pools that the role's own list leaves out still have workloads, and are still verified.
    listed = {pool.name for pool in site.pools}
    others = [pool for pool in run.inputs["site"].site.pools if pool.name not in listed and run.scope.covers(pool.name)]
    if stage.plans is None or not others:
        return stage.plans
    return stage.plans + [target.plan() for target in resolve(others, observed=manager_of(ctx).read_pools())]


def _pools_as_they_are(run: DryRun, ctx: Context) -> list[PoolPlan]:
    """For a run that leaves the pools out, and still needs their plans."""
    pools, problems = run.inputs["pools"].site.pools, run.task.problems
    targets = resolve_pools(pools, problems, ctx.platform, ctx.cloud, manager_of(ctx).read_pools(), earlier=ctx.earlier)
    for target in (target for target in targets if target.live is None):
        remediation = "Add the tag pools, or leave this pool out with cnf_only_pools"
        problems.error(target.where, target.name, "does not exist yet, and this run leaves out the pools", remediation)
    return [target.plan() for target in targets]


def _sriov(run: DryRun, kind: type[Stage[SriovSpec]], plans: list[PoolPlan], purge: bool = False) -> None:
    site = run.inputs[kind.name].site
    ids = {network["name"]: network["id"] for plan in plans for network in plan["networks"]}
    networks = [replace(one, id=one.id or ids.get(one.name)) for one in attached_networks(site.pools)]
    if networks or kind is SriovRemoval:
        _guest_stage(run, kind, SriovSpec(site.sriov, networks, [pool.name for pool in site.pools], purge))


def _override(run: DryRun, kind: type[Override]) -> None:
    site = run.inputs[kind.name].site
    if site.resource_override:
        _guest_stage(run, kind, OverrideSpec(site.resource_override, site.projects))


def _projects(run: DryRun, kind: type[Projects]) -> None:
    site = run.inputs[kind.name].site
    if site.projects:
        _guest_stage(run, kind, ProjectsSpec(site.projects, override_planned=site.resource_override is not None))


def _workloads(run: DryRun, kind: type[Workloads], plans: list[PoolPlan], state: str) -> None:
    given, problems = run.inputs[kind.name], run.task.problems
    if kind.name not in run.scope.parts:
        return
    offline, platform = run.context(kind.name).platform, run.platform(kind.name) if given.site.workloads else None
    used = with_selectors(offline, given.params.get("plans") or plans)
    workloads = site_workloads(
        given.site,
        run.inputs["pools"].params["pools"],
        used,
        given.names[kind.name],
        problems,
        state,
        given.params["rendered"],
        partial(other_pool, platform or offline, bool(platform)),
    )
    workloads = [workload for workload in workloads if run.scope.covers(workload.pool)]
    if state == "present":
        predict_offline(workloads, problems)
    if given.site.workloads:
        _guest_stage(run, kind, WorkloadsSpec(workloads, record_jobs=given.params["purpose"] != "verify"))


def _check_all_is_made(run: DryRun, cloud: Cloud) -> None:
    """The pools' stage expects what they define to be made by then, which a role's own list can leave out."""
    for part, find in (("flavors", cloud.flavor), ("networks", cloud.network)):
        runs = part in run.scope.parts
        made = {item.name for item in getattr(run.inputs[part].site, part) if runs}
        for item in getattr(run.inputs["pools"].site, part):
            if item.defined and item.name not in made and not find(item.name):
                reason = f"does not exist, and is not among those that {run.inputs[part].names[part]} makes"
                remediation = f"List it in {STAGE_VARIABLES[part][part]}"
                if not runs:
                    reason, remediation = f"does not exist, and this run leaves out the {part}", f"Add the tag {part}"
                run.task.problems.error(item.where, item.name, reason, remediation)
