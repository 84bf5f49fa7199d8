"""Takes projects' policies away, and the namespaces that we made and that hold nothing else."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._core.plan import Change
from ..._core.task import Task
from ..._core.words import some
from ..._kube.client import Client
from ..._kube.contents import is_content, reasons_to_keep
from ..._kube.edits import plan_delete, plan_edit
from ..._model.objects import is_ours, is_terminating, name_of
from ..._model.quota.labels import TIER, unlabel_project
from ..._model.resources import LIMIT_RANGE, NAMESPACE, RESOURCE_QUOTA
from ..._model.workload.ownership import goes_with
from ..base import Context
from . import admission
from .enforcement import wait_until_gone
from .stage import Projects, ProjectsSpec
from .state import ProjectState, read_projects


class ProjectRemoval(Projects):
    def plan(self) -> None:
        self._kept: list[dict[str, str]] = []
        if not self._found:
            return
        ctx, client, projects, found = self.ctx, self.ctx.client, self.spec.projects, self._found
        ours = [name for name, live in found.items() if live.namespace and is_ours(live.namespace)]
        staying = [name for name in ours if not found[name].terminating]
        reasons = reasons_to_keep(client, staying, lambda item: is_content(item) and not goes_with(item, ctx.earlier))
        self._missing = going = [name for name in ours if not reasons.get(name)]
        writes = []
        for project in projects:
            name = project.namespace
            live = found[name]
            if live.namespace is None or live.terminating:
                continue
            if reasons.get(name) == []:
                writes.append([plan_delete(ctx.plan, client, NAMESPACE, live.namespace)])
                continue
            writes.append(_plan_release(ctx, client, live))
            why = some(reasons.get(name, ["it was not created by this collection"]), separator="; ")
            self._kept.append({"namespace": name, "reason": why})
            if name in reasons:
                ctx.problems.warn(f"{project.where}.namespace", name, f"is kept, without its policy: {why}")
        shared = _plan_shared(ctx, found)
        ctx.plan.phase(*writes)
        ctx.plan.phase(shared, then=partial(wait_until_gone, ctx, client, going))

    def result(self) -> Mapping[str, Any]:
        return {"objects": [], "kept": self._kept}


@dataclass(frozen=True)
class TiersSpec(ProjectsSpec):
    """`projects` are those that stay, which may not be in their tiers yet."""

    leaving: Collection[str] = ()


class TierRemoval(Projects):
    """Takes namespaces out of their tiers, and deletes none of them."""

    spec: TiersSpec

    def read(self) -> None:
        self._found, self._missing = read_projects(self.ctx, self.ctx.client, self.spec.leaving), []

    def plan(self) -> None:
        ctx = self.ctx
        ctx.plan.phase(*(_plan_release(ctx, ctx.client, live) for live in self._found.values() if live.namespace))
        ctx.plan.phase([] if self.spec.projects else _plan_shared(ctx, self._found))

    def result(self) -> Mapping[str, Any]:
        return {}


def _plan_shared(ctx: Context, leaving: Collection[str]) -> list[Change]:
    """The admission policies go with the last tier."""
    in_a_tier = ctx.client.stream(NAMESPACE, labels=TIER, metadata_only=True)
    last = all(name_of(item) in leaving or is_terminating(item) for item in in_a_tier)
    return admission.plan_removal(ctx, ctx.client) if last else []


def _plan_release(task: Task, client: Client, live: ProjectState) -> list[Change]:
    changes: list[Change | None] = [
        plan_delete(task.plan, client, kind, item)
        for kind, items in ((RESOURCE_QUOTA, live.quotas), (LIMIT_RANGE, live.limit_ranges))
        for item in items
        if is_ours(item)
    ]
    changes.append(plan_edit(task.plan, client, NAMESPACE, live.namespace or {}, unlabel_project))
    return [change for change in changes if change]
