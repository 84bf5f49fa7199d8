"""Describes a site without a cluster or a cloud."""

from __future__ import annotations

from functools import partial
from typing import Any

from .._core.task import Params
from .._model.pools import PoolPlan
from .._model.profile.capacity import left_for_pods
from .._model.profile.cpu_map import cpu_map
from .._model.workload.entries import predict_offline
from .._model.workload.predict import prediction_lines
from .._report.rules import STATES, rules_lines
from .._stages.base import Context
from .._stages.pools.resolve import resolve_pools
from .._stages.workloads.stage import other_pool
from .acceptance import check_site_acceptance
from .manifests import plan_manifests
from .site import check_site, site_workloads


def plan_site(task: Context, params: Params) -> dict[str, Any]:
    site = check_site(params, task.problems)
    release, writing = params["release"] or None, bool(params["dest"])
    targets = resolve_pools(site.pools, task.problems, task.platform, release=release, exact=writing)
    plans = [target.plan() for target in targets]
    others = partial(other_pool, task.platform, False)
    workloads = site_workloads(
        site, params["pools"], plans, "cnf_workloads", task.problems, rendered=params["rendered"], other_pool=others
    )
    predictions = predict_offline(workloads, task.problems)
    check_site_acceptance(params, plans, task.problems)
    files = plan_manifests(task, params, targets) if writing else []
    rules, rule_lines = None, []
    if params["rules"]:
        from .rules import check_rules

        rules = check_rules(params, site, plans, workloads, task.problems)
        rule_lines = rules_lines(rules, STATES.keys() - {"ok"}) if rules else []
    if task.may_write():
        task.plan.apply()
    lines = [line for one, plan in zip(targets, plans) for line in _pool_lines(plan, one.pool.nodes is None)]
    lines += [line for pair in zip(workloads, predictions) for line in prediction_lines(*pair)]
    return {
        "pools": [{**plan, "left_for_pods": left_for_pods(plan) if plan["topology"] else None} for plan in plans],
        "files": files,
        "rules": rules,
        "summary": lines + rule_lines + [f"manifest: {path}" for path in files],
    }


def _pool_lines(plan: PoolPlan, has_flavor: bool) -> list[str]:
    size = "{min} to {max}".format(**plan["autoscaling"]) if plan["autoscaling"] else plan["replicas"]
    flavor = "{name} ({vcpus} vCPUs, {ram} MiB)".format(**plan["flavor"]) if plan["flavor"] else "a flavor of the cloud"
    machines = f"{size} x {flavor}" if has_flavor else f"{size or 'all selected'} nodes that exist"
    lines = [f"pool {plan['name']}: {machines}"]
    if not plan["topology"]:
        lacking = "the flavor's size" if has_flavor else "the nodes' topology"
        return [*lines, f"  CPU map: unknown, since {lacking} is not in the site"]
    left = left_for_pods(plan)
    amounts = [f"{left['cpus']} CPUs"]
    amounts += [] if left["memory_mib"] is None else [f"{left['memory_mib']} MiB"]
    amounts += [f"{count} x {resource}" for resource, count in {**left["hugepages"], **plan["resources"]}.items()]
    return [*lines, *(f"  {line}" for line in cpu_map(plan)), f"  left for pods on each node: {', '.join(amounts)}"]
