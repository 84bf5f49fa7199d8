"""Rehearses every stage of a playbook in check mode, so that all faults are known before the first write."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from .._cloud.flavors import converge_flavors, foresee_flavors
from .._cloud.networks import converge_networks
from .._cloud.session import Cloud
from .._common.problems import Failure, Problem, Problems, Refused
from .._common.task import Task
from .._common.words import counted
from .._operators.sriov import converge_sriov
from .._pool.deploy import converge_pools
from .._pool.feasibility import check_cluster
from .._pool.survey import Cluster, Survey
from .._pool.target import resolve_pools
from .._pool.teardown import remove_pools
from .._quota.override import converge_override
from .._quota.policy import converge_projects
from .._workload.deploy import converge_workloads
from .._workload.entries import check_workloads
from .pools import attached_networks
from .site import Site, check_site

_STAGES = ("flavors", "networks", "pools", "sriov", "resource_override", "projects", "workloads")
_NO_SCOPE: dict[str, Any] = {"purge": False, "flavors": [], "networks": []}
# A stage that is in order now has to run all the same if one of these changes something under it.
_UNSETTLED_BY = {"sriov": ("pools",), "workloads": ("pools", "sriov", "projects")}

_Result = TypeVar("_Result")


class _Rehearsal:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.results: dict[str, dict[str, Any]] = {}
        self.changes: list[str] = []
        self.pending: list[str] = []

    def attempt(self, subject: str, work: Callable[[], _Result]) -> _Result | None:
        try:
            return work()
        except Refused as refusal:
            self.task.problems.errors += refusal.problems
        except Failure as failure:
            if str(failure) not in (problem.reason for problem in self.task.problems.errors):
                self.task.problems.error(subject, None, str(failure))
        return None

    def stage(self, name: str, variable: str, converge: Callable[[Task], dict[str, Any]], **settings: Any) -> None:
        stage = Task(
            {**self.task.params, **settings},
            check_mode=True,
            waiter=self.task.waiter,
            rehearsal=not self.task.check_mode,
        )
        self.results[name] = self.attempt(variable, lambda: converge(stage)) or {}
        self.task.problems.errors += stage.problems.errors
        self.changes += map(str, stage.plan.changes)
        if not self.results[name].get("ready") or set(_UNSETTLED_BY.get(name, ())) & set(self.pending):
            self.pending.append(name)
        # A teardown's stages run in reverse, so what is in a stage's way now may be gone by its turn. It warns then.
        if self.task.params["purpose"] != "teardown" or name not in self.pending:
            self.task.problems.warnings += stage.problems.warnings


def rehearse(task: Task) -> dict[str, Any]:
    """For the purpose `verify`, what stands between the site and the cluster is drift, and does not fail the task."""
    purpose = task.params["purpose"]
    task.params = {**task.params, "allow_disruption": task.params["allow_disruption"] or purpose != "deploy"}
    site = check_site(task.params, task.problems)
    if purpose == "verify":
        task.problems.raise_errors()
    rehearsal = _Rehearsal(task)
    cluster = rehearsal.attempt("cnf_cluster", lambda: Cluster.connect(task.params, "cnf_cluster"))
    state = "absent" if purpose == "teardown" else "present"
    cloud = _log_in(rehearsal, site)
    if state == "present":
        _rehearse_cloud(rehearsal, site, cloud, state, _NO_SCOPE)
    plans = _rehearse_pools(rehearsal, site, cluster, cloud, state)
    if plans is not None:
        _rehearse_guest(rehearsal, site, cluster, plans, state)
    of_pools = rehearsal.results.get("pools", {})
    impacts, scope = of_pools.get("impacts", []), of_pools.get("cloud", _NO_SCOPE)
    if state == "absent":
        _rehearse_cloud(rehearsal, site, cloud, state, scope)
    task.problems.errors = _without_repeats(task.problems.errors)
    drift, pending = rehearsal.changes, rehearsal.pending
    if purpose == "teardown" and pending:
        pending = list(rehearsal.results)  # what is held back by another stage now is free once that has run
    if purpose == "verify" and plans is not None and cluster:
        drift = drift + list(map(str, task.problems.errors))
        task.problems.errors.clear()
    return {
        "pools": plans or [],
        "impacts": impacts,
        "pending": [name for name in _STAGES if name in pending],
        "cloud": scope,
        "drift": drift,
        "workloads": rehearsal.results.get("workloads", {}).get("workloads", []),
        "summary": [impact["summary"] for impact in impacts] + [_count(len(rehearsal.changes))],
    }


def _without_repeats(errors: list[Problem]) -> list[Problem]:
    """Stages also work alone, so several look for the same flavor or network. The first knows the best mend."""
    kept: list[Problem] = []
    by_variable: dict[str, list[Problem]] = defaultdict(list)
    for error in errors:
        earlier = (each for each in by_variable[error.variable] if each.value == error.value)
        if not any(error.reason == each.reason or error.reason.startswith(f"{each.reason}, so ") for each in earlier):
            kept.append(error)
            by_variable[error.variable].append(error)
    return kept


def _count(changes: int) -> str:
    return f"{counted(changes, 'change')} to make" if changes else "nothing to change"


def _log_in(rehearsal: _Rehearsal, site: Site) -> Cloud | None:
    params = rehearsal.task.params
    if not site.flavors and not site.networks:
        return None
    if not params["openstack"]:
        rehearsal.task.problems.error("cnf_openstack", None, "is required", "Name the project's cloud: {cloud: NAME}")
        return None

    def log_in() -> Cloud:
        cloud = Cloud(params["openstack"])
        cloud.log_in()
        return cloud

    return rehearsal.attempt("cnf_openstack", log_in)


def _rehearse_cloud(rehearsal: _Rehearsal, site: Site, cloud: Cloud | None, state: str, scope: dict[str, Any]) -> None:
    if cloud is None or not rehearsal.task.params["hosted_cluster"]:
        return
    owner = "{namespace}/{name}".format(**rehearsal.task.params["hosted_cluster"])

    def flavors(task: Task) -> dict[str, Any]:
        if state == "present":
            foresee_flavors(cloud, site.flavors, owner)
        return converge_flavors(task, cloud, site.flavors, owner, state)

    def networks(task: Task) -> dict[str, Any]:
        return converge_networks(task, cloud, site.networks, owner, state)

    rehearsal.stage("flavors", "cnf_pools", flavors, purge=scope["purge"], keep=scope["flavors"])
    rehearsal.stage("networks", "cnf_networks", networks, purge=scope["purge"], keep=scope["networks"])


def _rehearse_pools(
    rehearsal: _Rehearsal, site: Site, cluster: Cluster | None, cloud: Cloud | None, state: str
) -> list[dict[str, Any]] | None:
    """Returns the pools' plans, or None if the pools could not be read or planned."""
    problems = rehearsal.task.problems
    if cluster is None or state == "absent":
        # A pool has to be removable when its flavor has been spoilt, or its profile's file is gone.
        faults = Problems() if state == "absent" else problems
        plans = [target.plan() for target in resolve_pools(site.pools, faults, cloud, exact=False)]
        if cluster:
            rehearsal.stage("pools", "cnf_pools", lambda task: remove_pools(task, cluster, site.pools))
        return plans
    if site.pools and cloud is None:
        return rehearsal.attempt("cnf_pools", lambda: _plans_without_cloud(site, cluster, problems))
    rehearsal.stage("pools", "cnf_pools", lambda task: converge_pools(task, cluster, cloud, site.pools))
    return rehearsal.results["pools"].get("pools")


def _plans_without_cloud(site: Site, cluster: Cluster, problems: Problems) -> list[dict[str, Any]] | None:
    """After a failed login. Comparing the pools would find differences that are not there, such as in networks' ids."""
    if any(pool["profile"] is not None and not pool["flavor"]["defined"] for pool in site.pools):
        return None
    targets = resolve_pools(site.pools, problems, survey=Survey.take(cluster))
    check_cluster(cluster, targets, problems)
    return [target.plan() for target in targets]


def _rehearse_guest(
    rehearsal: _Rehearsal, site: Site, cluster: Cluster | None, plans: list[dict[str, Any]], state: str
) -> None:
    problems = rehearsal.task.problems
    workloads = check_workloads(site.workloads, plans, site.projects, "cnf_workloads", problems, state)
    if cluster:
        guest, networks = cluster.guest, attached_networks(site.pools)
        stages: list[tuple[str, Callable[[Task], dict[str, Any]]]] = [
            ("sriov", lambda task: converge_sriov(task, guest, site.sriov, networks, state)),
            (
                "resource_override",
                lambda task: converge_override(task, guest, site.resource_override, site.projects, state),
            ),
            ("projects", lambda task: converge_projects(task, guest, site.projects, state)),
            ("workloads", lambda task: converge_workloads(task, guest, workloads, state)),
        ]
        for name, converge in stages:
            if getattr(site, name) and (name != "sriov" or networks):
                rehearsal.stage(name, f"cnf_{name}", converge)
