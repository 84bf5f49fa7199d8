"""Removes what workloads applied, and leaves their namespaces as they were."""

from __future__ import annotations

from collections.abc import Mapping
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
from ..._model.workload.namespaces import leave, read_record
from ..._model.workload.ownership import goes_with
from ..._model.workload.spec import WorkloadSpec
from ..._model.workload.templates import pod_of
from .objects import DEFAULT_TIMEOUT, ObjectPlanner
from .stage import Workloads
from .state import WorkloadState, read_workloads
from .status import summary


class WorkloadRemoval(Workloads):
    """Goes by the ownership labels, so the manifests may have changed since, or be gone."""

    def plan(self) -> None:
        ctx = self.ctx
        self._recorded = [one for one in self.found if one.workload.name in read_record(one.namespace)["workloads"]]
        self._missing = [found.workload.name for found in self._recorded]
        for found in (found for found in self.found if found.pods and found not in self._recorded):
            reason = f"has pods, and is not removed, since namespace {found.workload.namespace} has no record of it"
            remediation = "Deploy it once more, which writes the record, and then remove it"
            ctx.problems.warn(found.workload.where, found.workload.name, reason, remediation)
        for found in self._recorded:
            planner = ObjectPlanner(ctx, ctx.client, found)
            for resource, live in sorted(found.strays, key=lambda stray: not pod_of(stray[1])):
                if not is_terminating(live):
                    planner.remove(resource, live)
        if self._recorded:
            ctx.plan.phase(ctx.plan.changes, then=self._wait_for_objects)
            ctx.plan_later(self._plan_namespaces)

    def _wait_for_objects(self) -> None:
        def observe() -> list[str]:
            self.found = read_workloads(self.ctx.client, self.spec.workloads)
            return _left(self.found)

        self.ctx.waiter.until("the workloads to go", observe, self.ctx.timeout(DEFAULT_TIMEOUT), 0.5)

    def _plan_namespaces(self) -> None:
        ctx, guest = self.ctx, self.ctx.client
        namespaces = {name_of(found.namespace): found.namespace for found in self._recorded if found.namespace}
        going = [name for name, live in namespaces.items() if _plan_namespace(ctx, guest, live, self.spec.workloads)]

        def observe() -> list[str]:
            return [f"{name} is terminating" for name in going if guest.get(NAMESPACE, name)]

        gone = partial(ctx.waiter.until, "namespaces to go", observe, ctx.timeout(DEFAULT_TIMEOUT))
        ctx.plan.phase(ctx.plan.changes, then=gone)

    def result(self) -> Mapping[str, Any]:
        staying = self._recorded if self.ctx.check_mode else []
        return {"workloads": [summary(found, found not in staying) for found in self.found]}

    def result_of_failure(self) -> Mapping[str, Any]:
        return {}


def _left(all_found: list[WorkloadState]) -> list[str]:
    objects = [f"{describe(*stray)} is still there" for found in all_found for stray in found.strays]
    return objects + [f"pod {name_of(pod)} is still there" for found in all_found for pod in found.pods]


def _plan_namespace(task: Task, guest: Client, namespace: Object, workloads: list[WorkloadSpec]) -> bool:
    """True if the namespace is deleted: it was made for workloads, and holds nothing once they have gone."""
    name, record = name_of(namespace), read_record(namespace)
    names = [workload.name for workload in workloads if workload.namespace == name]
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
