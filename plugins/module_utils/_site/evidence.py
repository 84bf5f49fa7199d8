"""How deploy_cnf.yml and verify_cnf.yml end: they verify the nodes, audit the CPU limits and write the report.

It is the work of the roles node_verify, cfs_audit and report, with their variables. A task costs more than that work
does on a small site, so the playbooks do all three in one.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from .._core.plan import Plan
from .._core.problems import Failure, Problems
from .._core.task import Params
from .._platform.choice import platform_of
from .._report.run import make_report
from .._stages.base import Context
from .._verify.cfs.audit import AUDIT_OPTIONS, audit
from .._verify.node import VERIFY_OPTIONS, verify
from .stage_input import check_role_variables


def gather_evidence(task: Context, params: Params, checked: Params, results: Params, failure: Params) -> dict[str, Any]:
    """The three roles' results. `checked` is the preflight's, and `results` has those of the roles that ran."""
    deploy = params["purpose"] == "deploy"
    given = check_role_variables(params["role_variables"], params["purpose"], Problems())
    variables = {**given, **checked.get("role_variables", {})}
    workloads = results.get("workloads") or {"workloads": checked.get("workloads")}
    if deploy and "workloads" in checked.get("pending", ()) and not results.get("workloads"):
        workloads = {"workloads": None}  # what the preflight saw no longer holds once a stage under them has run
    nodes: dict[str, Any] = {}
    cfs: dict[str, Any] = {}
    if not failure and "verify" not in checked["left_out"]:
        nodes = _verify_nodes(task, params, variables) if checked["pools"] else {}
        if _has_pods(variables, workloads["workloads"]) if deploy else nodes.get("nodes"):
            cfs = _audit(task, params, variables)
    place = params["report"]
    options = {
        **params,
        **{key: checked.get(key) for key in ("rules", "left_out")},
        "leftovers": checked.get("leftovers")
        and [{**one, "removed": one["removed"] and not failure} for one in checked["leftovers"]],
        "hypervisors": results.get("pools", {}).get("hypervisors", checked.get("hypervisors")),
        "platform": None if failure or "report_cluster" in variables else task.platform,
        "dir": os.path.realpath(os.path.expanduser(variables.get("report_dir", place["dir"]))),
        "prefix": variables.get("report_prefix", place["prefix"]) or None,
        "playbook": params["purpose"],
        "hosted_cluster": variables.get("report_cluster", place["cluster"]),
        "plans": checked.get("pools", []),
        "projects": variables.get("report_projects", []),
        "workloads": workloads,
        "nodes": nodes,
        "cfs": cfs,
        "drift": None if deploy else checked.get("differences"),
        "failure": failure,
        "retry_timeout": 3,
    }
    report = {"changed": False, "failed": False, "changes": [], **make_report(task, options)}
    return {"node_verify_result": nodes, "cfs_audit_result": cfs, "report_result": report}


def _has_pods(variables: Params, workloads: list[Any] | None) -> bool:
    """Finished Jobs, or a Deployment that is scaled to 0, leave nothing to audit."""
    phases = {pod["phase"] for workload in workloads or () for pod in workload["pods"]}
    return bool(variables["cfs_audit_namespaces"]) and (not workloads or "Running" in phases)


def _verify_nodes(task: Context, params: Params, variables: Params) -> dict[str, Any]:
    options = {**_options("node_verify", VERIFY_OPTIONS, variables), "source": "api"}
    expected = options.get("expected")
    options.update(expected or {"pools": options["plans"]})
    return {"nodes": [], "findings": [], **_outcome(task, params, verify, options)}


def _audit(task: Context, params: Params, variables: Params) -> dict[str, Any]:
    options = _options("cfs_audit", AUDIT_OPTIONS, variables)
    return {"containers": [], "findings": [], "unreachable_nodes": [], **_outcome(task, params, audit, options)}


def _options(role: str, rules: Params, variables: Params) -> dict[str, Any]:
    """The module's defaults, and the role's variables without their prefix."""
    own = {name.removeprefix(f"{role}_"): value for name, value in variables.items() if name.startswith(f"{role}_")}
    return {**{name: rule.get("default") for name, rule in rules.items()}, **own}


def _outcome(
    task: Context, params: Params, work: Callable[[Context, Params], Mapping[str, Any]], options: Params
) -> dict[str, Any]:
    """A module's result. A failure is part of it, for the report to judge."""
    ctx = replace(task, plan=Plan())
    if "cluster" in options:
        ctx.platform = platform_of({**params, "hosted_cluster": options["cluster"]})
    try:
        result = dict(work(ctx, options))
    except Failure as failure:
        result = {"passed": False, "table": [str(failure)], **failure.result, "msg": str(failure)}
    task.problems.warnings += ctx.problems.warnings
    return {"changed": False, "changes": [], "failed": not result["passed"], **result}
