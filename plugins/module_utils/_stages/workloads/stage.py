"""Checks workloads against the cluster, applies them, and waits until they run."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..._core.plan import Change
from ..._core.problems import Failure
from ..._core.task import Task
from ..._kube.client import Client
from ..._kube.edits import plan_create, plan_edit
from ..._model.objects import is_terminating, labels_of
from ..._model.resources import NAMESPACE
from ..._model.workload.answers import report_findings
from ..._model.workload.entries import Workload
from ..._model.workload.namespaces import enter, read_record
from ..._model.workload.templates import account_of, pod_of, templates_of
from .admission import needed_first, predict_live
from .dependencies import check_dependencies
from .objects import DEFAULT_TIMEOUT, ObjectPlanner
from .registry import needs_pull_secret, pull_secret
from .removal import remove_workloads
from .state import WorkloadState, note_runtimes, read_workloads
from .status import not_ready, summary
from .waiting import wait_for_workloads

# Admission reads accounts, rights and labels from caches, which trail a write.
_CACHE_SECONDS = 10
_PULL_SECRET_SECONDS = 30


@dataclass
class Writes:
    """`first` are what pods depend on. `pending` is, by workload, one of those that bears on admission."""

    first: list[Change] = field(default_factory=list)
    then: list[Change] = field(default_factory=list)
    pending: dict[str, str] = field(default_factory=dict)


def converge_workloads(task: Task, guest: Client, workloads: list[Workload], state: str = "present") -> dict[str, Any]:
    """A Failure has `workloads` in its result too."""
    if state == "absent":
        return remove_workloads(task, guest, workloads)
    all_found = read_workloads(guest, workloads)
    try:
        writes = plan_workloads(task, guest, all_found)
        unrecorded = any(item.record for found in all_found for item in found.items)
        ready = not unrecorded and not any(found.changing or found.missing for found in all_found)
        if task.may_write() and not ready:
            _apply(task, guest, all_found, writes)
            wait_for_workloads(task, guest, all_found)
    except Failure as failure:
        failure.result.update(ready=False, workloads=_summaries(all_found))
        raise
    return {"ready": ready, "workloads": _summaries(all_found)}


def _summaries(all_found: list[WorkloadState]) -> list[dict[str, Any]]:
    for found in all_found:
        found.missing = found.missing or (["it differs from its manifests"] if found.changing else [])
    return [summary(found, not found.missing) for found in all_found]


def plan_workloads(task: Task, guest: Client, all_found: list[WorkloadState]) -> Writes:
    """Plans the writes, predicts, and adds what is wrong to the task's problems."""
    writes = Writes()
    for found in all_found:
        found.missing = ["it could not be compared with its manifests"]
    for name in dict.fromkeys(found.workload["namespace"] for found in all_found):
        _plan_namespace(
            task, guest, name, [found for found in all_found if found.workload["namespace"] == name], writes
        )
    for with_pods in (False, True):
        for found in all_found:
            _plan_objects(ObjectPlanner(task, guest, found), with_pods, writes)
    for found in all_found:
        for item in found.items:
            ObjectPlanner(task, guest, found).plan_record(item)
        found.missing = not_ready(found)
    note_runtimes(guest, [found.workload for found in all_found])
    predict_live(task, guest, all_found, writes.pending)
    check_dependencies(task, guest, all_found)
    for found in all_found:
        report_findings(found.workload, task.problems)
    return writes


def _plan_namespace(task: Task, guest: Client, name: str, tenants: list[WorkloadState], writes: Writes) -> None:
    live, workloads = tenants[0].namespace, [found.workload for found in tenants]
    if live and is_terminating(live):
        task.problems.error(f"{workloads[0]['where']}.namespace", name, "is being deleted", "Wait until it has gone")
    earlier = [change.after for change in task.earlier if change.target == f"Namespace {name}" and change.after]
    if live or earlier:
        lost = any(found.pods for found in tenants) and not read_record(live)["workloads"]
        edit = partial(enter, workloads=workloads, lost=lost)
        change = plan_edit(task.plan, guest, NAMESPACE, live or earlier[-1], edit)
    else:
        manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}
        enter(manifest, workloads, created=True)
        change = plan_create(task.plan, guest, NAMESPACE, manifest)
    if change:
        writes.first.append(change)
        for found in tenants:
            found.changing = True
            if not live or labels_of(live) != labels_of(change.after or live):
                writes.pending[found.workload["name"]] = f"namespace {name} {'has its labels' if live else 'exists'}"


def _plan_objects(planner: ObjectPlanner, with_pods: bool, writes: Writes) -> None:
    found = planner.found
    # What has left the manifests goes first, to make room.
    strays = [stray for stray in found.strays if with_pods and not is_terminating(stray[1])]
    changes = [planner.remove(*stray, why="is no longer in the manifests") for stray in strays]
    # The server lets only those bind a role that does not exist yet who may bind any.
    for item in sorted(found.items, key=lambda item: item.manifest["kind"].endswith("Binding")):
        planned = planner.plan(item) if bool(pod_of(item.manifest)) == with_pods else []
        awaited = needed_first(item.manifest)
        if planned and awaited:
            writes.pending.setdefault(found.workload["name"], awaited)
        changes += planned
    found.changing |= bool(changes)
    (writes.then if with_pods else writes.first).extend(changes)


def _apply(task: Task, guest: Client, all_found: list[WorkloadState], writes: Writes) -> None:
    for change in writes.first:
        change.apply()
    if writes.pending:
        for found in all_found:
            found.namespace = found.namespace or guest.get(NAMESPACE, found.workload["namespace"])
        deadline = task.waiter.now() + min(_CACHE_SECONDS, task.timeout(DEFAULT_TIMEOUT))
        predict_live(task, guest, all_found, {})
        while (
            any(found.workload["prediction"]["admitted"] == "no" for found in all_found)
            and task.waiter.now() < deadline
        ):
            task.waiter.sleep(0.3)
            predict_live(task, guest, all_found, {})
        for found in all_found:
            report_findings(found.workload, task.problems)
        task.problems.raise_errors()
    _wait_for_pull_secrets(task, guest, all_found)
    for change in writes.then:
        change.apply()


def _wait_for_pull_secrets(task: Task, guest: Client, all_found: list[WorkloadState]) -> None:
    """Only briefly: a cluster whose registry is turned off gives none."""
    deadline = task.waiter.now() + min(_PULL_SECRET_SECONDS, task.timeout(DEFAULT_TIMEOUT))
    for found in all_found:
        workload, templates = found.workload, templates_of([item.manifest for item in found.items if item.rolls])
        for account in sorted({account_of(one.spec) for one in templates if needs_pull_secret(one.spec)}):
            while not pull_secret(guest, workload["namespace"], account):
                if task.waiter.now() >= deadline:
                    reason = f"ServiceAccount {account} has no pull secret for the internal registry"
                    task.problems.warn(workload["where"], workload["name"], reason, "Check that the registry runs")
                    break
                task.waiter.sleep(0.3)
