"""Brings projects to their tiers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._core.task import Params, Task
from ..._kube.client import Client
from ..._model.objects import Object
from ..._model.quota.labels import is_exempt, is_opted_in
from ..._model.quota.manifests import uncounted
from ..._model.quota.projects import ProjectSpec, check_projects
from ..._model.quota.ratio_checks import check_project
from ..base import Context, Stage
from . import admission, advice, webhook
from .changes import ProjectChanges, plan_project
from .enforcement import add_phases, wait_until_gone
from .proof import check_samples, prove
from .state import ProjectState, read_projects


@dataclass(frozen=True)
class ProjectsSpec:
    projects: Sequence[ProjectSpec]
    # With these, even none, the result has a `proof`: the usual dry-run pods, and one for each sample.
    samples: Mapping[str, Object] | None = None
    # In a preflight: an earlier stage sets the override, so the cluster's present one is not held against a project.
    override_planned: bool = False


class Projects(Stage[ProjectsSpec]):
    name, ready_means_unchanged = "projects", True

    @staticmethod
    def parse(ctx: Context, params: Params) -> ProjectsSpec:
        given = params["projects"]
        if params["state"] == "absent":
            given = [{"namespace": entry.get("namespace"), "tier": "free"} for entry in given]
        projects = check_projects(given, "projects", ctx.problems)
        samples = check_samples(params["sample_pods"] or {}, "sample_pods", ctx.problems)
        ctx.problems.raise_errors()
        return ProjectsSpec(projects, samples if params["prove"] or samples else None)

    def read(self) -> None:
        names = [project.namespace for project in self.spec.projects]
        self._found = read_projects(self.ctx, self.ctx.client, names) if names else {}
        self._missing: list[str] = []

    def plan(self) -> None:
        if not self._found:
            return
        ctx, client, projects = self.ctx, self.ctx.client, self.spec.projects
        leaving = [name for name, live in self._found.items() if live.terminating]
        found = {**self._found, **{name: ProjectState(None, [], []) for name in leaving}}
        self._closed = closed = admission.is_served(client)
        self._policies, policy_changes = admission.plan_policies(ctx, client) if closed else ([], [])
        withheld = [] if closed else advice.advertised_devices(client)
        if not closed:
            advice.warn_of_open_doors(projects, withheld, ctx.problems)
        advice.warn_of_self_provisioning(client, ctx.problems)
        self._all = [plan_project(ctx.plan, client, one, found[one.namespace], withheld) for one in projects]
        for steps in self._all:
            advice.warn_of_neighbours(steps, ctx.problems)
            self._missing += uncounted(steps.live.quotas)
        joining = _check_overcommit(ctx, client, self._all, self.spec.override_planned)
        self._in_force = [
            steps
            for steps in self._all
            if not (ctx.check_mode and (policy_changes or steps.changed or uncounted(steps.live.quotas)))
        ]
        if ctx.plan.changes or self._missing:
            ctx.plan.phase(then=partial(wait_until_gone, ctx, client, leaving))
            ctx.plan.phase(policy_changes)
            add_phases(ctx, client, self._all, self._policies, fresh=bool(policy_changes))
            ctx.plan.phase(then=partial(webhook.wait_until_applied, ctx, client, joining[-1:]))

    def unready(self) -> list[str]:
        return self._missing

    def result(self) -> Mapping[str, Any]:
        if not self._found:
            return {"objects": [], "proof": []}
        client, problems, counted = self.ctx.client, self.ctx.problems, len(self._in_force) == len(self._all)
        advice.warn_of_use(client, self._all, problems, counted)
        result = {"objects": [*self._policies, *(item for steps in self._all for item in steps.objects)]}
        if self.spec.samples is not None:
            if not counted:
                problems.warn("prove", True, "leaves out the projects that check mode would change")
            projects = [steps.project for steps in self._in_force]
            result["proof"] = prove(client, projects, self.spec.samples, problems, self._closed)
        return result


def _check_overcommit(
    task: Task, client: Client, all_steps: Sequence[ProjectChanges], override_planned: bool
) -> list[str]:
    """Checks opted-in projects against the cluster's override, and returns those that are about to opt in."""
    opted_in = [steps for steps in all_steps if is_opted_in(steps.namespace) and not is_exempt(steps.namespace)]
    if override_planned:
        opted_in = [steps for steps in opted_in if not steps.project.overcommit]
    if not opted_in:
        return []
    override = client.get(webhook.OVERRIDE, webhook.NAME)
    joining = [steps for steps in opted_in if not (steps.live.namespace and is_opted_in(steps.live.namespace))]
    # In check mode the task that sets up the override has not run, so what it would correct is no error yet.
    report = task.problems.warn if task.check_mode else task.problems.error
    missing = webhook.not_serving(client, override) if joining else []
    if missing:
        reason = f"is refused until the override's webhook serves, or the project could start no pods: {missing[0]}"
        report(f"{joining[0].project.where}.overcommit", True, reason, "Run the resource_override role first")
    for steps in opted_in if override else ():
        if steps.changed or steps.live.foreign_limits:
            refuse = report if steps.changed else task.problems.warn
            check_project(webhook.ratios_of(override), steps.project, steps.live.foreign_limits, refuse, task.problems)
    return [steps.name for steps in joining]
