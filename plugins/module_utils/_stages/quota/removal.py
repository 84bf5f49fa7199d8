"""Takes projects' policies away, and the namespaces that we made and that hold nothing else."""

from __future__ import annotations

from collections.abc import Mapping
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
from . import admission
from .enforcement import wait_until_gone
from .stage import Projects
from .state import ProjectState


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
        in_a_tier = client.stream(NAMESPACE, labels=TIER, metadata_only=True)
        last = all(name_of(item) in found or is_terminating(item) for item in in_a_tier)
        shared = admission.plan_removal(ctx, client) if last else []
        ctx.plan.phase(*writes)
        ctx.plan.phase(shared, then=partial(wait_until_gone, ctx, client, going))

    def result(self) -> Mapping[str, Any]:
        return {"objects": [], "kept": self._kept}


def _plan_release(task: Task, client: Client, live: ProjectState) -> list[Change]:
    changes: list[Change | None] = [
        plan_delete(task.plan, client, kind, item)
        for kind, items in ((RESOURCE_QUOTA, live.quotas), (LIMIT_RANGE, live.limit_ranges))
        for item in items
        if is_ours(item)
    ]
    changes.append(plan_edit(task.plan, client, NAMESPACE, live.namespace or {}, unlabel_project))
    return [change for change in changes if change]
