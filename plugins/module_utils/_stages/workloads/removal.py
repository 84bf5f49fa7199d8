"""Removes what workloads applied, and leaves their namespaces as they were."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..._core.plan import Change
from ..._core.task import Task
from ..._core.words import some
from ..._kube.client import Client
from ..._kube.contents import is_content, reasons_to_keep
from ..._kube.edits import plan_delete, plan_edit
from ..._model.objects import Object, annotations_of, describe, is_terminating, labels_of, name_of
from ..._model.pods import has_ended
from ..._model.quota.labels import TIER
from ..._model.resources import NAMESPACE, POD
from ..._model.workload.custom import CRD, is_custom
from ..._model.workload.digest import digest_of
from ..._model.workload.namespaces import enter, leave, read_record
from ..._model.workload.ownership import DIGEST, WORKLOAD_LABEL, goes_with, owner_labels
from ..._model.workload.release import RELEASE_TYPE
from ..._model.workload.spec import WorkloadSpec
from ..._model.workload.templates import dig, pod_of, title_of
from .objects import DEFAULT_TIMEOUT, ObjectPlanner, pods_of
from .stage import Workloads, WorkloadsSpec
from .state import WorkloadState, read_workloads
from .status import summary

_HOLDS_DATA = ("PersistentVolumeClaim", "PersistentVolume", CRD)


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
        self._kept = [live for found in self._recorded for live, _why in found.kept]
        for found in self._recorded:
            for live, why in found.kept:
                ctx.problems.warn(found.workload.where, found.workload.name, f"{title_of(live)} is kept, since {why}")
        if any(_needs_its_operator(live) for found in self._recorded for _kind, live in found.strays):
            ctx.plan.phase(self._plan_removals(True), then=partial(self._wait_for_objects, True))
        if self._recorded:
            ctx.plan.phase(self._plan_removals(False), then=partial(self._wait_for_objects, False))
            ctx.plan_later(self._plan_namespaces)

    def _plan_removals(self, finalized: bool) -> list[Change]:
        """A release's record goes first, so that it never tells a deploy of an install that is half gone."""
        return [
            ObjectPlanner(self.ctx, self.ctx.client, found).remove(resource, live)
            for found in self._recorded
            for resource, live in sorted(
                found.strays, key=lambda one: (one[1].get("type") != RELEASE_TYPE, not pod_of(one[1]))
            )
            if not is_terminating(live) and _needs_its_operator(live) == finalized
        ]

    def _wait_for_objects(self, only_finalized: bool) -> None:
        kept = {live["metadata"]["uid"] for live in self._kept}

        def observe() -> list[str]:
            self.found = read_workloads(self.ctx.client, self.spec.workloads)
            strays = [
                stray for found in self.found for stray in found.strays if stray[1]["metadata"]["uid"] not in kept
            ]
            if only_finalized:
                return [f"{describe(*stray)} is still there" for stray in strays if _needs_its_operator(stray[1])]
            pods = [pod for found in self.found for pod in found.pods]
            staying = [pod for live in self._kept for pod in pods_of(live, pods)]
            left = [describe(*stray) for stray in strays] + [
                f"pod {name_of(pod)}" for pod in pods if pod not in staying
            ]
            return [f"{title} is still there" for title in left]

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


@dataclass(frozen=True)
class WorkloadPruningSpec(WorkloadsSpec):
    successors: Sequence[WorkloadSpec] = ()  # the site's workloads


class WorkloadPruning(WorkloadRemoval):
    """An object that a successor's manifests name goes over to it, data and all. No namespace is deleted."""

    spec: WorkloadPruningSpec

    def in_service(self) -> list[bool]:
        return [
            not all(map(has_ended, found.pods)) or any(kind.kind in _HOLDS_DATA for kind, _live in found.strays)
            for found in self.found
        ]

    def plan(self) -> None:
        self._taken: dict[str, list[Object]] = {one.name: [] for one in self.spec.successors}
        claims: dict[tuple[str | None, ...], tuple[WorkloadSpec, Object]] = {
            (one.namespace, *_identity(manifest)): (one, manifest)
            for one in self.spec.successors
            for manifest in one.manifests
        }
        claims.update({(None, *key[1:]): claim for key, claim in claims.items()})  # for a cluster-wide kind
        moves = []
        for found in self.found:
            for live in [*(live for _kind, live in found.strays), *(live for live, _why in found.kept)]:
                claim = claims.get((live["metadata"].get("namespace"), *_identity(live)))
                if claim and _can_become(live, claim[1]):
                    moves += self._plan_takeover(found, live, *claim)
        self.ctx.plan.phase(moves)
        super().plan()

    def _plan_takeover(
        self, found: WorkloadState, live: Object, successor: WorkloadSpec, manifest: Object
    ) -> list[Change | None]:
        """Its pods go over too, so that the successor counts them as the ones that it replaces."""
        plan, guest = self.ctx.plan, self.ctx.client
        self._taken[successor.name].append(manifest)
        found.strays = [stray for stray in found.strays if stray[1] is not live]
        found.kept = [kept for kept in found.kept if kept[0] is not live]
        pods = [] if live["kind"] == POD.kind else pods_of(live, found.pods)
        resource = guest.discover(live["apiVersion"], live["kind"]) or POD
        return [
            *(plan_edit(plan, guest, POD, pod, partial(_relabel, {WORKLOAD_LABEL: successor.name})) for pod in pods),
            plan_edit(plan, guest, resource, live, partial(_hand_over, found.workload, successor, manifest)),
        ]

    def _plan_namespaces(self) -> None:
        ctx = self.ctx

        def edit(namespace: Object) -> None:
            """The successors enter the record first, or it would go, and with it who made the namespace."""
            name, recorded = name_of(namespace), read_record(namespace)["workloads"]
            coming = (one for one in self.spec.successors if one.namespace == name and one.name not in recorded)
            enter(namespace, [replace(one, manifests=self._taken[one.name]) for one in coming])
            leave(namespace, [one.name for one in self.spec.workloads if one.namespace == name])

        namespaces = {name_of(found.namespace): found.namespace for found in self._recorded if found.namespace}
        ctx.plan.phase([plan_edit(ctx.plan, ctx.client, NAMESPACE, live, edit) for live in namespaces.values()])


def _identity(item: Object) -> tuple[str, str, str]:
    return item["apiVersion"].rpartition("/")[0], item["kind"], name_of(item)


def _can_become(live: Object, manifest: Object) -> bool:
    """A controller's selector cannot be changed, and a chart's often has the release's name in it."""
    wanted = dig(manifest, "spec", "selector")
    return not is_terminating(live) and not (pod_of(live) and wanted and wanted != dig(live, "spec", "selector"))


def _hand_over(old: WorkloadSpec, new: WorkloadSpec, manifest: Object, item: Object) -> None:
    """The digest covers the labels, and a deploy writes no object for the digest's sake alone."""

    def digest(workload: WorkloadSpec) -> str:
        metadata = {key: value for key, value in manifest["metadata"].items() if key != "namespace"}
        metadata.update({"namespace": new.namespace} if item["metadata"].get("namespace") else {})
        return digest_of({**manifest, "metadata": {**metadata, "labels": labels_of(manifest) | owner_labels(workload)}})

    _relabel(owner_labels(new), item)
    if annotations_of(item).get(DIGEST) == digest(old):
        annotations_of(item)[DIGEST] = digest(new)


def _relabel(labels: Mapping[str, str], item: Object) -> None:
    item["metadata"]["labels"].update(labels)


def _needs_its_operator(live: Object) -> bool:
    """The operator that has to take its finalizer off may be among what is removed."""
    return is_custom(live) and bool(live["metadata"].get("finalizers"))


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
