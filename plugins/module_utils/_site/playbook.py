"""The first and the last task of deploy_cnf.yml, verify_cnf.yml and teardown_cnf.yml."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

from .._core.handover import with_evidence_in_files
from .._core.options import check_options
from .._core.plan import Plan
from .._core.preview import change_list
from .._core.problems import Failure, Problems, ValidationError
from .._core.task import Params
from .._core.waiting import DETAIL
from .._kube.connection import CLUSTER_OPTIONS
from .._platform.choice import platform_of
from .._stages.base import Context
from .evidence import gather_evidence
from .lock import cluster_lease, release_lock, take_lock
from .preflight import check_site_live
from .site import check_seconds
from .stage_input import ROLES, check_role_variables

_DEPLOY = (
    *("prune first", "flavors", "networks", "pools", "sriov", "resource_override", "projects"),
    *("prune workloads", "workloads", "prune last"),
)
# SR-IOV goes before the tiers, since an attachment would keep a project's namespace.
_TEARDOWN = ("workloads", "sriov", "projects", "resource_override", "pools", "networks", "flavors")


def start(task: Context, params: Params) -> dict[str, Any]:
    """The preflight. A run with work to do then takes the lock, and one without goes straight on to its evidence."""
    check_seconds(params["lock_timeout"], "cnf_lock_timeout", task.problems)
    purpose = params["purpose"]
    reads_only = task.check_mode or purpose == "verify" or bool(task.problems.errors)
    checked = check_site_live(task, params) if reads_only else _check_and_lock(task, params)
    task.problems.raise_errors()
    if task.check_mode and purpose != "verify":
        return {**checked, "closing": []}
    if purpose == "verify" or not checked["pending"]:
        with suppress(Failure):  # the last task tries again, and then says why it cannot
            return {**checked, **_close(task, params, checked, {}, {})}
    return {**checked, "steps": _steps(checked, purpose)}


def finish(task: Context, params: Params) -> dict[str, Any]:
    checked, failure = params["checked"], params["failure"]
    if "pending" not in checked:
        failure = {"task": "Check everything first", "message": checked.get("msg", ""), "printed": True}
    try:
        cluster = check_options(CLUSTER_OPTIONS, params["report"]["cluster"], "cnf_cluster", Problems())
        task.platform = platform_of({**params, "hosted_cluster": cluster})
        return {**_close(task, params, checked, params["results"], failure), "failure": failure}
    finally:
        release_lock(checked.get("lock"))


def _steps(checked: Params, purpose: str) -> list[dict[str, Any]]:
    """The roles to run, in order. Each step of pruning has the leftovers that it is to remove."""
    steps = []
    for name in {"deploy": _DEPLOY, "teardown": _TEARDOWN, "verify": ()}[purpose]:
        stage, _space, step = name.partition(" ")
        leftovers = checked["prune"].get(step, [])
        if leftovers if step else stage in checked["pending"]:
            steps.append({"stage": name, "role": ROLES[stage], "only": leftovers})
    return steps


def _close(task: Context, params: Params, checked: Params, results: Params, failure: Params) -> dict[str, Any]:
    """`closing` has the last lines for the console."""
    advice = []
    if failure and "pending" not in checked:
        advice = ["Nothing was written. Put right what is named above, and run the playbook again."]
    elif failure:
        advice = ["What was done so far stays. Once the cause is gone, another run goes on from there."]
    if params["purpose"] == "teardown":
        done = [change for result in results.values() for change in result.get("changes", ())]
        outcome = f"The teardown {'FAILED' if failure else 'has ended'}. Changes made: {len(done) or 'none'}"
        return {"closing": [outcome, *change_list(done), *advice]}
    evidence = gather_evidence(task, params, checked, results, failure)
    tables = [evidence[name].get("table", []) for name in ("cfs_audit_result", "node_verify_result")]
    # A table's last line has its counts, and the summary repeats its findings.
    lines = [line for table in tables for line in (*(DETAIL + row for row in table[:-1]), *table[-1:])]
    closing = [*lines, *evidence["report_result"]["summary"], *advice]
    return with_evidence_in_files({"evidence": evidence, "closing": closing}, params["report"].get("evidence_dir"))


def _check_and_lock(task: Context, params: Params) -> dict[str, Any]:
    """A plan that was made without the lock may have seen another run's work half done, so it is made again."""
    first = replace(task, plan=Plan())
    connection = _with_cluster(params)
    try:
        checked = check_site_live(first, params)
        first.problems.raise_errors()
    except ValidationError:
        if not _is_locked(task, connection):
            task.problems.warnings += first.problems.warnings
            raise
    else:
        if not checked["pending"]:
            task.plan, task.platform = first.plan, first.platform
            return checked
    lock = take_lock(task, cluster_lease(task, connection), int(params["lock_timeout"]))
    try:
        checked = check_site_live(task, params)
        task.problems.raise_errors()
    except Failure:
        release_lock(lock)
        raise
    if not checked["pending"]:
        release_lock(lock)
        return checked
    return {**checked, "lock": lock}


def _with_cluster(params: Params) -> Params:
    """Without cnf_cluster, the roles' own variables name the cluster."""
    given = check_role_variables(params["role_variables"], params["purpose"], Problems())
    own = (value for name, value in given.items() if name.endswith("_cluster") and value)
    return {**params, "hosted_cluster": params["hosted_cluster"] or next(own, None)}


def _is_locked(task: Context, params: Params) -> bool:
    """Asks once: the error that led here may be that the cluster cannot be reached."""
    with suppress(Failure):
        return bool(params["hosted_cluster"] and cluster_lease(task, {**params, "retry_timeout": 0}).other_holder())
    return False
