"""Brings projects to their tiers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..._core.task import Task
from ..._kube.client import Client
from ..._model.objects import Object
from ..._model.quota.labels import is_exempt, is_opted_in
from ..._model.quota.projects import Project
from ..._model.quota.ratio_checks import check_project
from . import admission, advice, webhook
from .changes import Steps, plan_project
from .enforcement import carry_out, uncounted, wait_until_gone
from .proof import prove
from .removal import remove_projects
from .state import ProjectState, read_projects


def converge_projects(
    task: Task,
    client: Client,
    projects: Sequence[Project],
    state: str = "present",
    samples: Mapping[str, Object] | None = None,
) -> dict[str, Any]:
    """With `samples`, even none, the result has a `proof`: the usual dry-run pods, and one for each sample."""
    if not projects:
        return {"ready": True, "objects": [], "kept" if state == "absent" else "proof": []}
    if state == "absent":
        return remove_projects(task, client, projects)

    found = read_projects(task, client, [project["namespace"] for project in projects])
    leaving = [name for name, live in found.items() if live.terminating]
    found.update({name: ProjectState(None, [], []) for name in leaving})
    closed = admission.is_served(client)
    policies, policy_changes = admission.plan_policies(task, client) if closed else ([], [])
    withheld = [] if closed else advice.advertised_devices(client)
    if not closed:
        advice.warn_of_open_doors(projects, withheld, task.problems)
    advice.warn_of_self_provisioning(client, task.problems)
    all_steps = [plan_project(task.plan, client, one, found[one["namespace"]], withheld) for one in projects]
    for steps in all_steps:
        advice.warn_of_neighbours(steps, task.problems)
    joining = _check_overcommit(task, client, all_steps)
    settled = [steps for steps in all_steps if not (policy_changes or steps.changed or uncounted(steps.live.quotas))]
    ready = len(settled) == len(all_steps)

    if task.may_write() and not ready:
        wait_until_gone(task, client, leaving)
        for change in policy_changes:
            change.apply()
        carry_out(task, client, all_steps, policies, fresh=bool(policy_changes))
        webhook.wait_until_applied(task, client, joining[-1:])
        settled = all_steps
    advice.warn_of_use(client, all_steps, task.problems, counted=len(settled) == len(all_steps))

    result = {"ready": ready, "objects": [*policies, *(item for steps in all_steps for item in steps.objects)]}
    if samples is not None:
        if len(settled) < len(all_steps):
            task.problems.warn("prove", True, "leaves out the projects that check mode would change")
        result["proof"] = prove(client, [steps.project for steps in settled], samples, task.problems, closed)
    return result


def _check_overcommit(task: Task, client: Client, all_steps: Sequence[Steps]) -> list[str]:
    """Checks opted-in projects against the cluster's override, and returns those that are about to opt in."""
    opted_in = [steps for steps in all_steps if is_opted_in(steps.namespace) and not is_exempt(steps.namespace)]
    if task.check_mode:
        opted_in = [steps for steps in opted_in if not steps.project.get("override_planned")]
    if not opted_in:
        return []
    override = client.get(webhook.OVERRIDE, webhook.NAME)
    joining = [steps for steps in opted_in if not (steps.live.namespace and is_opted_in(steps.live.namespace))]
    # In check mode the task that sets up the override has not run, so what it would mend is no error yet.
    report = task.problems.warn if task.check_mode else task.problems.error
    missing = webhook.not_serving(client, override) if joining else []
    if missing:
        reason = f"is refused until the override's webhook serves, or the project could start no pods: {missing[0]}"
        report(f"{joining[0].project['where']}.overcommit", True, reason, "Run the resource_override role first")
    for steps in opted_in if override else ():
        if steps.changed or steps.live.foreign_limits:
            refuse = report if steps.changed else task.problems.warn
            check_project(webhook.ratios_of(override), steps.project, steps.live.foreign_limits, refuse, task.problems)
    return [steps.name for steps in joining]
