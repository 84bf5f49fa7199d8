"""Runs every stage of a playbook in check mode, so that all faults are known before the first write."""

from __future__ import annotations

from typing import Any

from .._core.preview import change_list, count_changes
from .._core.problems import Problems
from .._core.task import Task
from .._model.pools import attached_networks
from .._openstack.session import Cloud
from .._platform.hosted.deploy import converge_pools
from .._platform.hosted.feasibility import check_cluster
from .._platform.hosted.state import Cluster, PoolsState
from .._platform.hosted.teardown import remove_pools
from .._stages.flavors.stage import converge_flavors, foresee_flavors
from .._stages.networks.stage import converge_networks
from .._stages.pools.resolve import resolve_pools
from .._stages.quota.override import converge_override
from .._stages.quota.stage import converge_projects
from .._stages.sriov.stage import converge_sriov
from .._stages.workloads.stage import converge_workloads
from .dry_run import DryRun
from .site import Site, site_workloads
from .stage_input import STAGE_VARIABLES, check_role_variables, stage_inputs

Plans = list[dict[str, Any]]

_NO_SCOPE: dict[str, Any] = {"purge": False, "flavors": [], "networks": []}
# A stage that is in order now has to run all the same if one of these changes something under it.
_DEPENDS_ON = {"sriov": ("pools",), "workloads": ("pools", "sriov", "projects")}


def rehearse(task: Task) -> dict[str, Any]:
    """For the purpose `verify`, what stands between the site and the cluster is drift, and does not fail the task."""
    purpose = task.params["purpose"]
    given = check_role_variables(task.params["role_variables"], purpose, task.problems)
    run = DryRun(task, stage_inputs(task.params, given, task.problems))
    if purpose == "verify":
        task.problems.raise_errors()
    plans, handed = _teardown(run) if purpose == "teardown" else (_deploy(run), {})
    run.drop_repeated_errors()
    changes = run.planned()
    differences = [{"subject": str(change), "fields": change.differences(), "unknown": False} for change in changes]
    if purpose == "verify" and plans is not None and run.cluster("pools"):
        others = [*task.problems.errors, *_unready(run)]
        differences += [{"subject": str(other), "fields": [], "unknown": other in run.unread} for other in others]
        task.problems.errors.clear()
    if task.params["preview"] and task.check_mode:
        task.plan.changes = changes
    impacts = run.results.get("pools", {}).get("impacts", [])
    workloads = run.results.get("workloads", {}).get("workloads", [])
    handed.update(
        workload_plans=plans or [],
        node_verify_plans=plans or [],
        cfs_audit_pools=[plan["name"] for plan in plans or []],
        cfs_audit_namespaces=[] if purpose == "verify" else sorted({one["namespace"] for one in workloads}),
        report_projects=[{"namespace": one["namespace"]} for one in run.inputs["workloads"].site.projects],
    )
    return {
        "pools": plans or [],
        "impacts": impacts,
        "pending": _pending(run, purpose),
        "cloud": run.results.get("pools", {}).get("cloud", _NO_SCOPE),
        "drift": [difference["subject"] for difference in differences],
        "differences": differences,
        "workloads": workloads,
        "role_variables": {
            name: value if "_keep" in name else given.get(name, value) for name, value in handed.items()
        },
        "summary": [
            *change_list(map(str, changes)),
            *(impact["summary"] for impact in impacts),
            count_changes(len(changes)),
        ],
    }


def _pending(run: DryRun, purpose: str) -> list[str]:
    pending: list[str] = []
    for name in filter(run.results.__contains__, STAGE_VARIABLES):
        asked = run.inputs[name].params.get("prove")  # a proof is made only by the role
        if asked or not run.results[name].get("ready") or set(_DEPENDS_ON.get(name, ())) & set(pending):
            pending.append(name)
    # In a teardown, what is held back by another stage now is free once that has run.
    return [name for name in STAGE_VARIABLES if name in run.results] if pending and purpose == "teardown" else pending


def _unready(run: DryRun) -> list[str]:
    """The stages with nothing to write whose end state does not hold. Workloads have their own part of the report."""
    return [
        "; ".join([f"{run.inputs[name].names[name]}: is written, but not in effect", *result.get("missing", [])])
        for name, result in run.results.items()
        if name != "workloads" and not result.get("ready") and not (run.changes[name] or run.task.problems.errors)
    ]


def _deploy(run: DryRun) -> Plans | None:
    """Returns the pools' plans, or None if the pools could not be read or planned."""
    run.cluster("pools")
    for name in ("flavors", "networks"):
        _cloud_stage(run, name, "present", purge=False, keep=[])
    plans = _deploy_pools(run)
    if plans is not None:
        for name in ("sriov", "resource_override", "projects", "workloads"):
            _guest_stage(run, name, plans, "present")
    return plans


def _teardown(run: DryRun) -> tuple[Plans, dict[str, Any]]:
    """Returns the pools' plans, and the variables that tell the roles how much to remove."""
    given, cluster = run.inputs["pools"], run.cluster("pools")
    pools = given.site.pools
    # A pool has to be removable when its flavor has been spoilt, or its profile's file is gone.
    plans = [target.plan() for target in resolve_pools(pools, Problems(), run.cloud("pools"), exact=False)]
    # What may go depends on the pools that stay, and SR-IOV has to know that before the pools' turn.
    ahead = cluster and run.attempt(
        given.names["pools"], lambda: remove_pools(Task(given.params, True), cluster, pools)
    )
    scope = (ahead or {}).get("cloud", _NO_SCOPE)
    purge = {name: run.inputs[name].params.get("purge", scope["purge"]) for name in ("sriov", "networks", "flavors")}
    handed = {STAGE_VARIABLES[name]["purge"]: value for name, value in purge.items()}
    for name in ("workloads", "sriov", "projects", "resource_override"):
        _guest_stage(run, name, plans, "absent", purge=purge.get(name))
    if cluster:
        run.stage("pools", lambda task: remove_pools(task, cluster, pools))
    for name in ("networks", "flavors"):
        keep = handed[STAGE_VARIABLES[name]["keep"]] = [*scope[name], *(run.inputs[name].params.get("keep") or [])]
        _cloud_stage(run, name, "absent", purge=purge[name], keep=keep)
    return plans, handed


def _cloud_stage(run: DryRun, name: str, state: str, **scope: Any) -> None:
    given, cloud = run.inputs[name], run.cloud(name)
    if cloud is None or not given.params["hosted_cluster"]:
        return
    owner = "{namespace}/{name}".format(**given.params["hosted_cluster"])

    def converge(task: Task) -> dict[str, Any]:
        if name == "networks":
            return converge_networks(task, cloud, given.site.networks, owner, state)
        if state == "present":
            foresee_flavors(cloud, given.site.flavors, owner)
        return converge_flavors(task, cloud, given.site.flavors, owner, state)

    run.stage(name, converge, **scope)


def _deploy_pools(run: DryRun) -> Plans | None:
    given, cluster, cloud = run.inputs["pools"], run.cluster("pools"), run.cloud("pools")
    site, problems = given.site, run.task.problems
    if cluster is None:
        return [target.plan() for target in resolve_pools(site.pools, problems, cloud, exact=False)]
    if cloud is None and site.pools:
        return run.attempt(given.names["pools"], lambda: _plans_without_cloud(site, cluster, problems))
    if cloud:
        run.attempt(given.names["pools"], lambda: _check_all_is_made(run, cloud))
    plans = run.stage("pools", lambda task: converge_pools(task, cluster, cloud, site.pools)).get("pools")
    # The site's pools that the role's own list leaves out still have workloads, and are still verified.
    listed = {pool["name"] for pool in site.pools}
    others = [pool for pool in run.inputs["site"].site.pools if pool["name"] not in listed]
    if plans is not None and others:
        plans += [target.plan() for target in resolve_pools(others, problems, cloud, PoolsState.read(cluster))]
    return plans


def _check_all_is_made(run: DryRun, cloud: Cloud) -> None:
    """The pools' stage expects what they define to be made by then, which a role's own list can leave out."""
    for part, find in (("flavors", cloud.flavor), ("networks", cloud.network)):
        made = {item["name"] for item in getattr(run.inputs[part].site, part)}
        for item in getattr(run.inputs["pools"].site, part):
            if item["defined"] and item["name"] not in made and not find(item["name"]):
                reason = f"does not exist, and is not among those that {run.inputs[part].names[part]} makes"
                run.task.problems.error(
                    item["where"], item["name"], reason, f"List it in {STAGE_VARIABLES[part][part]}"
                )


def _plans_without_cloud(site: Site, cluster: Cluster, problems: Problems) -> Plans | None:
    """After a failed login. Comparing the pools would find differences that are not there, such as in networks' ids."""
    if any(pool["profile"] is not None and not pool["flavor"]["defined"] for pool in site.pools):
        return None
    targets = resolve_pools(site.pools, problems, observed=PoolsState.read(cluster))
    check_cluster(cluster, targets, problems)
    return [target.plan() for target in targets]


def _guest_stage(run: DryRun, name: str, plans: Plans, state: str, **settings: Any) -> None:
    given = run.inputs[name]
    site, networks = given.site, attached_networks(given.site.pools)
    workloads = []
    if name == "workloads":
        pools, plans = run.inputs["pools"].params["pools"], given.params.get("plans") or plans
        workloads = site_workloads(site, pools, plans, given.names[name], run.task.problems, state)
    wanted = (networks or state == "absent") if name == "sriov" else getattr(site, name)
    cluster = run.cluster(name) if wanted else None
    if cluster is None:
        return
    guest, names = cluster.guest, [pool["name"] for pool in site.pools]
    stages = {
        "sriov": lambda task: converge_sriov(task, guest, site.sriov, networks, state, names),
        "resource_override": lambda task: converge_override(task, guest, site.resource_override, site.projects, state),
        "projects": lambda task: converge_projects(task, guest, site.projects, state),
        "workloads": lambda task: converge_workloads(task, guest, workloads, state),
    }
    run.stage(name, stages[name], **settings)
