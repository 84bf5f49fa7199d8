"""Checks workloads against the cluster, applies them, and waits until they run."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from .._common.plan import Change, in_parallel
from .._common.problems import Failure
from .._common.task import Task
from .._common.words import some
from .._kube.client import Client
from .._kube.objects import is_terminating, labels_of, plan_create, plan_edit
from .._kube.resources import NAMESPACE
from .admission import needed_first, predict_live
from .answers import report_findings
from .entries import Workload
from .namespaces import enter
from .objects import DEFAULT_TIMEOUT, ObjectPlanner
from .removal import remove_workloads
from .status import is_hopeless, not_ready, summary, warning_events
from .survey import Found, own_pods, survey
from .templates import dig, pod_of

# Admission reads accounts, rights and labels from caches, which trail a write.
_CACHE_SECONDS = 10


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
    all_found = survey(guest, workloads)
    try:
        writes = plan_workloads(task, guest, all_found)
        ready = not any(found.changing or found.missing for found in all_found)
        if task.may_write() and not ready:
            _apply(task, guest, all_found, writes)
            _wait(task, guest, all_found)
    except Failure as failure:
        failure.result.update(ready=False, workloads=_summaries(all_found))
        raise
    return {"ready": ready, "workloads": _summaries(all_found)}


def _summaries(all_found: list[Found]) -> list[dict[str, Any]]:
    for found in all_found:
        found.missing = found.missing or (["it differs from its manifests"] if found.changing else [])
    return [summary(found, not found.missing) for found in all_found]


def plan_workloads(task: Task, guest: Client, all_found: list[Found]) -> Writes:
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
        found.missing = not_ready(found)
    predict_live(task, guest, all_found, writes.pending)
    for found in all_found:
        report_findings(found.workload, task.problems)
    return writes


def _plan_namespace(task: Task, guest: Client, name: str, tenants: list[Found], writes: Writes) -> None:
    live, workloads = tenants[0].namespace, [found.workload for found in tenants]
    if live and is_terminating(live):
        task.problems.error(f"{workloads[0]['where']}.namespace", name, "is being deleted", "Wait until it has gone")
    if live:
        change = plan_edit(task.plan, guest, NAMESPACE, live, partial(enter, workloads=workloads))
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


def _apply(task: Task, guest: Client, all_found: list[Found], writes: Writes) -> None:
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
    for change in writes.then:
        change.apply()


def _wait(task: Task, guest: Client, all_found: list[Found]) -> None:
    failed_before = {
        pod["metadata"]["uid"] for found in all_found for pod in found.pods if dig(pod, "status", "phase") == "Failed"
    }

    def look(found: Found) -> list[str]:
        for item in found.items:
            if pod_of(item.manifest) or item.live is None:
                item.live = item.read(guest)
        found.pods = own_pods(guest, found.workload)
        found.changing, found.missing = False, not_ready(found)
        lines = [f"{found.workload['name']}: {line}" for line in found.missing]
        if lines and is_hopeless(found, failed_before):
            raise Failure(f"A workload cannot start: {some(lines, 10, '; ')}")
        return lines

    def observe() -> list[str]:
        return [line for lines in in_parallel(look, all_found) for line in lines]

    try:
        task.waiter.until("the workloads", observe, task.timeout(DEFAULT_TIMEOUT), 0.5)
    except Failure as failure:
        events: list[str] = []
        for found in (found for found in all_found if found.missing):
            own = warning_events(guest, found)
            found.missing, events = [*found.missing, *own], events + own
        raise Failure("\n- ".join([str(failure), *events]), **failure.result) from None
