"""Plans one project's writes, in an order that is safe to stop at any point.

1. `tighten`: new quotas are made, and those that stay get the stricter of their old and new amounts.
2. `switch`: the LimitRange and the namespace's rules change.
3. `relax`: quotas get their new amounts, and what is left over goes.

Each phase starts when the server enforces the one before, so all the old or all the new quotas hold at every moment.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

from ..._core.plan import Change, Plan
from ..._kube.client import Client
from ..._kube.edits import plan_create, plan_delete, plan_edit
from ..._model.objects import Object, describe, is_ours, is_terminating, merge_patch, name_of, shown
from ..._model.quota.amounts import amount, same_amounts
from ..._model.quota.labels import label_project
from ..._model.quota.manifests import hard_of, limit_range_for, namespace_for, quotas_for, same_limits, scopes_of
from ..._model.quota.projects import ProjectSpec
from ..._model.resources import LIMIT_RANGE, NAMESPACE, RESOURCE_QUOTA
from .state import ProjectState


@dataclass
class ProjectChanges:
    project: ProjectSpec
    live: ProjectState
    namespace: Object  # as it will be
    quotas: list[Object] = field(default_factory=list)
    limit_range: Object | None = None
    tighten: list[Change] = field(default_factory=list)
    switch: list[Change] = field(default_factory=list)
    relax: list[Change] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.project.namespace

    @property
    def changed(self) -> bool:
        return bool(self.tighten or self.switch or self.relax)

    @property
    def objects(self) -> list[Object]:
        metadata = {key: value for key, value in self.namespace["metadata"].items() if key in _STATED and value}
        namespace = {"apiVersion": NAMESPACE.api_version, "kind": NAMESPACE.kind, "metadata": metadata}
        return [namespace, *self.quotas, *([self.limit_range] if self.limit_range else [])]


_STATED = ("name", "labels", "annotations")


def plan_project(
    plan: Plan, client: Client, project: ProjectSpec, live: ProjectState, withheld: Iterable[str] = ()
) -> ProjectChanges:
    steps = ProjectChanges(
        project, live, namespace_for(project), quotas_for(project, withheld), limit_range_for(project)
    )
    if live.namespace is None:
        steps.tighten.append(plan_create(plan, client, NAMESPACE, steps.namespace))
    edits = _plan_new_and_old_quotas(plan, client, steps)
    _plan_limit_range(plan, client, steps)
    if live.namespace is not None:
        metadata = {key: copy.copy(value) for key, value in live.namespace["metadata"].items() if key in _STATED}
        steps.namespace = {"metadata": metadata}
        label_project(steps.namespace, project)
        if any(value != live.namespace["metadata"].get(key) for key, value in metadata.items()):
            change = plan_edit(plan, client, NAMESPACE, live.namespace, lambda item: label_project(item, project))
            steps.switch += [change] if change else []
    alone = len(edits) == 1 and not steps.changed
    for quota, wanted in edits:
        _plan_amounts(plan, client, steps, quota, wanted, alone)
    return steps


def _plan_new_and_old_quotas(plan: Plan, client: Client, steps: ProjectChanges) -> list[tuple[Object, dict[str, str]]]:
    """Scopes are immutable, so they, not names, say which quota is which. Returns those whose amounts differ."""
    unmatched = [quota for quota in steps.live.quotas if _is_in_use(quota)]
    edits = []
    for wanted in steps.quotas:
        quota = next((quota for quota in unmatched if scopes_of(quota) == scopes_of(wanted)), None)
        if quota is None:
            _give_free_name(wanted, steps.live.quotas)
            steps.tighten.append(plan_create(plan, client, RESOURCE_QUOTA, wanted))
            continue
        unmatched.remove(quota)
        wanted["metadata"]["name"] = name_of(quota)
        if not same_amounts(hard_of(quota), hard_of(wanted)):
            edits.append((quota, hard_of(wanted)))
    steps.relax += [plan_delete(plan, client, RESOURCE_QUOTA, quota) for quota in unmatched]
    return edits


def _plan_amounts(
    plan: Plan, client: Client, steps: ProjectChanges, quota: Object, wanted: dict[str, str], alone: bool
) -> None:
    def step(old: dict[str, str], new: dict[str, str], note: str = "") -> Change:
        before, after = ({**shown(quota), "spec": {**quota["spec"], "hard": hard}} for hard in (old, new))
        patch = {"spec": {"hard": merge_patch(old, new)}}
        return plan.add(
            describe(RESOURCE_QUOTA, quota) + note,
            before,
            after,
            lambda: client.patch(RESOURCE_QUOTA, name_of(quota), steps.name, patch),
        )

    old = hard_of(quota)
    new = {
        key: old[key] if key in old and amount(old[key]) == amount(value) else value for key, value in wanted.items()
    }
    stricter = {**old, **{key: min(old.get(key, value), value, key=amount) for key, value in new.items()}}
    if alone or stricter == new:
        steps.tighten.append(step(old, new))
        return
    if stricter != old:
        steps.tighten.append(step(old, stricter, " (the stricter of old and new, during the change)"))
    steps.relax.append(step(stricter, new))


def _plan_limit_range(plan: Plan, client: Client, steps: ProjectChanges) -> None:
    ours = [item for item in steps.live.limit_ranges if _is_in_use(item)]
    wanted = steps.limit_range
    if wanted and not ours:
        _give_free_name(wanted, steps.live.limit_ranges)
        steps.tighten.append(plan_create(plan, client, LIMIT_RANGE, wanted))
    elif wanted:
        live, spec = ours.pop(0), wanted["spec"]
        wanted["metadata"]["name"] = name_of(live)
        if not same_limits(live["spec"].get("limits") or [], spec["limits"]):
            change = plan_edit(plan, client, LIMIT_RANGE, live, lambda item: item.update(spec=spec))
            steps.switch += [change] if change else []
    steps.relax += [plan_delete(plan, client, LIMIT_RANGE, item) for item in ours]


def _is_in_use(item: Object) -> bool:
    return is_ours(item) and not is_terminating(item)


def _give_free_name(manifest: Object, existing: list[Object]) -> None:
    taken, usual = set(map(name_of, existing)), name_of(manifest)
    names = (usual if number == 1 else f"{usual}-{number}" for number in count(1))
    manifest["metadata"]["name"] = next(name for name in names if name not in taken)
