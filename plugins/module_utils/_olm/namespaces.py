"""Removes a namespace of ours, unless that would take something else with it."""

from __future__ import annotations

from .._core.plan import Change
from .._core.task import Task
from .._core.words import some
from .._kube.client import Client
from .._kube.contents import is_content, reasons_to_keep
from .._kube.edits import plan_delete
from .._model.objects import Object, describe, is_ours, is_terminating, labels_of, name_of
from .._model.quota.labels import TIER
from .._model.resources import NAMESPACE
from .._model.workload.ownership import goes_with

# An operator leaves these behind, and they name no owner.
_LITTER = ("Lease", "Endpoints")


def planned_deletions(task: Task) -> set[str]:
    return {change.target for change in task.plan.changes if change.action == "delete"} | task.deleted_earlier()


def plan_namespace_removal(task: Task, client: Client, namespace: Object | None) -> Change | None:
    """A project's namespace goes with its tier."""
    if namespace is None or not is_ours(namespace) or is_terminating(namespace) or TIER in labels_of(namespace):
        return None
    name, deleted = name_of(namespace), planned_deletions(task)
    if describe(NAMESPACE, namespace) in deleted:
        return None

    def stays(item: Object) -> bool:
        """What has an owner goes with it, or is counted through it."""
        if item["kind"] in _LITTER or item["metadata"].get("ownerReferences") or is_terminating(item):
            return False
        gone = f"{item['kind']} {name}/{name_of(item)}" in deleted or goes_with(item, task.earlier)
        return not gone and (is_ours(item) or is_content(item))

    reasons = reasons_to_keep(client, [name], stays)[name]
    if reasons:
        task.problems.warn(f"Namespace {name}", None, f"is kept, since {some(reasons, separator='; ')}")
        return None
    return plan_delete(task.plan, client, NAMESPACE, namespace)
