"""Runs every stage of a playbook in check mode, so that all errors are known before the first write."""

from __future__ import annotations

from typing import Any

from .._core.preview import change_list, count_changes
from .._core.task import Params
from .._platform.choice import platform_of
from .._stages.base import Context
from .._stages.pools.stage import Pools
from .acceptance import check_site_acceptance
from .dry_run import DryRun
from .prune.preflight import Pruning
from .stage_input import STAGE_VARIABLES, check_role_variables, stage_inputs
from .stages import NO_SCOPE, dry_run_deploy, dry_run_teardown


def check_site_live(task: Context, params: Params) -> dict[str, Any]:
    """For the purpose `verify`, what stands between the site and the cluster is drift, and does not fail the task."""
    purpose, task.platform = params["purpose"], platform_of(params, "cnf_cluster")
    given = check_role_variables(params["role_variables"], purpose, task.problems)
    run = DryRun(task, stage_inputs(params, given, task.problems))
    if purpose == "verify":
        task.problems.raise_errors()
    pruning = Pruning(run)
    plans, handed = dry_run_teardown(run) if purpose == "teardown" else (dry_run_deploy(run, pruning.plan), {})
    if purpose == "deploy" and plans is not None:
        check_site_acceptance(params, plans, task.problems)
    run.drop_repeated_errors()
    changes = run.planned()
    differences = [{"subject": str(change), "fields": change.differences(), "unknown": False} for change in changes]
    if purpose == "verify" and plans is not None and run.platform("pools"):
        others = [(str(error), error.severity == "unknown") for error in task.problems.errors]
        others += [(line, False) for line in _unready(run)]
        differences += [{"subject": text, "fields": [], "unknown": unknown} for text, unknown in others]
        task.problems.errors.clear()
    if params["preview"] and task.check_mode:
        task.plan.changes = changes
    pools = run.stages.get("pools")
    impacts = (pools.result() if isinstance(pools, Pools) else run.results.get("pools", {})).get("impacts", [])
    workloads = run.results.get("workloads", {}).get("workloads", [])
    names = [plan["name"] for plan in plans or []]
    handed.update(
        workload_plans=plans or [],
        node_verify_plans=plans or [],
        # With no pools it looks at all nodes, as a workload on a pool that the site does not manage needs.
        cfs_audit_pools=names if {one["pool"] for one in workloads} <= set(names) else [],
        cfs_audit_namespaces=[] if purpose == "verify" else sorted({one["namespace"] for one in workloads}),
        report_projects=[{"namespace": one.namespace} for one in run.inputs["workloads"].site.projects],
    )
    rules = None
    if params["rules"] and purpose != "teardown":
        from .rules import check_planned  # only a site that has rules pays for them

        rules = check_planned(run, plans)  # last, since it raises all errors so far
    return {
        "rules": rules,
        "pools": plans or [],
        "impacts": impacts,
        "pending": _pending(run, purpose) + ["prune"] * any(pruning.steps.values()),
        "leftovers": pruning.leftovers(),
        "prune": pruning.steps,
        "hypervisors": run.results.get("pools", {}).get("hypervisors", {}),
        "cloud": run.results.get("pools", {}).get("cloud", NO_SCOPE),
        "drift": [difference["subject"] for difference in differences],
        "differences": differences,
        "workloads": workloads,
        "left_out": list(run.scope.left_out),
        "only": run.only,
        "role_variables": {
            name: value if "_keep" in name else given.get(name, value) for name, value in handed.items()
        },
        "summary": [
            *change_list(map(str, changes)),
            *(impact["summary"] for impact in impacts),
            *pruning.summary(),
            count_changes(len(changes)),
            *([f"Left out of this run: {', '.join(run.scope.left_out)}"] if run.scope.left_out else []),
        ],
    }


def _pending(run: DryRun, purpose: str) -> list[str]:
    pending: list[str] = []
    for name in filter(run.results.__contains__, STAGE_VARIABLES):
        asked = run.inputs[name].params.get("prove")  # a proof is made only by the role
        if asked or not run.results[name].get("ready") or set(run.stages[name].needs) & set(pending):
            pending.append(name)
    # In a teardown, what is held back by another stage now is free once that has run.
    return [name for name in STAGE_VARIABLES if name in run.results] if pending and purpose == "teardown" else pending


def _unready(run: DryRun) -> list[str]:
    """The stages with nothing to write whose end state does not hold. Workloads have their own part of the report."""
    return [
        "; ".join([f"{run.inputs[name].names[name]}: is written, but not in effect", *result.get("missing", [])])
        for name, result in run.results.items()
        if name != "workloads"
        and not result.get("ready")
        and not (run.stages[name].ctx.plan.changes or run.task.problems.errors)
    ]
