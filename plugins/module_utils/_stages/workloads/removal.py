"""Removes what workloads applied, and leaves their namespaces as they were."""

from __future__ import annotations

from functools import partial
from typing import Any

from ..._core.task import Task
from ..._core.words import some
from ..._kube.client import Client
from ..._kube.contents import is_content, reasons_to_keep
from ..._kube.edits import plan_delete, plan_edit
from ..._model.objects import Object, describe, is_terminating, labels_of, name_of
from ..._model.quota.labels import TIER
from ..._model.resources import NAMESPACE
from ..._model.workload.entries import Workload
from ..._model.workload.namespaces import leave, read_record
from ..._model.workload.ownership import goes_with
from ..._model.workload.templates import pod_of
from .objects import DEFAULT_TIMEOUT, ObjectPlanner
from .state import WorkloadState, read_workloads
from .status import summary


def remove_workloads(task: Task, guest: Client, workloads: list[Workload]) -> dict[str, Any]:
    """Goes by the marks, so the manifests may have changed since, or be gone."""
    emptied = [Workload(workload) for workload in workloads]
    for workload in emptied:
        workload.unmasked = []
    all_found = read_workloads(guest, emptied)
    recorded = [found for found in all_found if found.workload["name"] in read_record(found.namespace)["workloads"]]
    for found in (found for found in all_found if found.pods and found not in recorded):
        reason = f"has pods, and is not removed, since namespace {found.workload['namespace']} has no record of it"
        mend = "Deploy it once more, which writes the record, and then remove it"
        task.problems.warn(found.workload["where"], found.workload["name"], reason, mend)
    for found in recorded:
        planner = ObjectPlanner(task, guest, found)
        for resource, live in sorted(found.strays, key=lambda stray: not pod_of(stray[1])):
            if not is_terminating(live):
                planner.remove(resource, live)
    timeout = task.timeout(DEFAULT_TIMEOUT)
    if task.may_write() and recorded:
        task.plan.apply()
        task.waiter.until("the workloads to go", lambda: _left(read_workloads(guest, emptied)), timeout, 0.5)
    namespaces = {name_of(found.namespace): found.namespace for found in recorded if found.namespace}
    going = [name for name, namespace in namespaces.items() if _plan_namespace(task, guest, namespace, workloads)]
    if task.may_write() and recorded:
        task.plan.apply()
        task.waiter.until(
            "namespaces to go",
            lambda: [f"{name} is terminating" for name in going if guest.get(NAMESPACE, name)],
            timeout,
        )
        all_found = read_workloads(guest, emptied)
    done = not (task.check_mode and recorded)
    return {"ready": not recorded, "workloads": [summary(found, done or found not in recorded) for found in all_found]}


def _left(all_found: list[WorkloadState]) -> list[str]:
    objects = [f"{describe(*stray)} is still there" for found in all_found for stray in found.strays]
    return objects + [f"pod {name_of(pod)} is still there" for found in all_found for pod in found.pods]


def _plan_namespace(task: Task, guest: Client, namespace: Object, workloads: list[Workload]) -> bool:
    """True if the namespace is deleted: it was made for workloads, and holds nothing once they have gone."""
    name, record = name_of(namespace), read_record(namespace)
    names = [workload["name"] for workload in workloads if workload["namespace"] == name]
    if record["created"] and set(record["workloads"]) <= set(names) and TIER not in labels_of(namespace):
        if is_terminating(namespace):
            return True
        reasons = reasons_to_keep(guest, [name], partial(_stays, task, guest))[name]
        if not reasons:
            plan_delete(task.plan, guest, NAMESPACE, namespace)
            return True
        task.problems.warn("namespace", name, f"was made for workloads, and is kept: {some(reasons, separator='; ')}")
    plan_edit(task.plan, guest, NAMESPACE, namespace, partial(leave, names=names))
    return False


def _stays(task: Task, guest: Client, item: Object) -> bool:
    """An object whose owners are in the namespace goes with them, however late, or else they keep the namespace."""
    owners = [guest.discover(one["apiVersion"], one["kind"]) for one in item["metadata"].get("ownerReferences") or []]
    if owners and all(owner and owner.namespaced for owner in owners):
        return False
    return is_content(item) and not goes_with(item, task.plan.changes)
