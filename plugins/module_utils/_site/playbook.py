"""The first and the last task of deploy_cnf.yml, verify_cnf.yml and teardown_cnf.yml."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

from .._core.options import check_options
from .._core.plan import Plan
from .._core.problems import Failure, Problems, ValidationError
from .._core.task import Params
from .._kube.connection import CLUSTER_OPTIONS
from .._platform.choice import platform_of
from .._stages.base import Context
from .evidence import gather_evidence
from .lock import cluster_lease, release_lock, take_lock
from .preflight import check_site_live
from .site import check_seconds
from .stage_input import check_role_variables


def start(task: Context, params: Params) -> dict[str, Any]:
    """The preflight. A run with work to do then takes the lock, and one without goes straight on to its evidence."""
    check_seconds(params["lock_timeout"], "cnf_lock_timeout", task.problems)
    purpose = params["purpose"]
    reads_only = task.check_mode or purpose == "verify" or bool(task.problems.errors)
    checked = check_site_live(task, params) if reads_only else _check_and_lock(task, params)
    if purpose == "verify" or (purpose == "deploy" and not (task.check_mode or checked["pending"])):
        with suppress(Failure):  # the last task tries again, and then says why it cannot
            task.problems.raise_errors()
            checked["evidence"] = gather_evidence(task, params, checked, {}, {})
    return checked


def finish(task: Context, params: Params) -> dict[str, Any]:
    try:
        if params["purpose"] == "teardown":
            return {}
        cluster = check_options(CLUSTER_OPTIONS, params["report"]["cluster"], "cnf_cluster", Problems())
        task.platform = platform_of({**params, "hosted_cluster": cluster})
        return {"evidence": gather_evidence(task, params, params["checked"], params["results"], params["failure"])}
    finally:
        release_lock(params["checked"].get("lock"))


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
