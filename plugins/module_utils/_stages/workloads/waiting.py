"""Waits until workloads run, and gives up early on what waiting cannot cure."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.plan import in_parallel
from ..._core.problems import Failure
from ..._core.task import Task
from ..._core.words import some
from ..._kube.client import Client
from ..._model.objects import Object, condition, is_ready, is_terminating, name_of
from ..._model.pods import has_ended
from ..._model.resources import EVENT, POD
from ..._model.workload.custom import CRD
from ..._model.workload.jobs import expires, is_complete
from ..._model.workload.ownership import WORKLOAD_LABEL
from ..._model.workload.policy import OVER_QUOTA
from ..._model.workload.templates import dig, pod_of, templates_of, title_of
from ..._model.workload.testpmd import lacks_ports
from .admission import persistent_refusal
from .objects import DEFAULT_TIMEOUT
from .state import Item, WorkloadState, own_pods
from .status import has_status, is_hopeless, lacks, not_ready, own_events, warning_events

# How long a workload has to stand still before the server is asked whether it refuses its pods.
STALL_SECONDS = 10
_NO_PORTS = "testpmd has fewer ports than VFs. Check that the image has the NIC's driver, and the network's device_type"
_NO_ROOM = "Raise the quota. For an update, maxUnavailable: 1 or the strategy Recreate lets an old pod go first"


def wait_for_workloads(
    task: Task,
    guest: Client,
    all_found: list[WorkloadState],
    what: str = "the workloads",
    failure_text: str = "A workload cannot start",
) -> None:
    watches = [_Watch(task, guest, found, failure_text) for found in all_found]

    def observe() -> list[str]:
        return [line for lines in in_parallel(_Watch.look, watches) for line in lines]

    try:
        task.waiter.until(what, observe, task.timeout(DEFAULT_TIMEOUT), 0.5)
    except Failure as failure:
        events: list[str] = []
        for found in (found for found in all_found if found.missing):
            own = warning_events(guest, found)
            found.missing, events = [*found.missing, *own], events + own
        raise Failure("\n- ".join([str(failure), *events]), **failure.result) from None


def wait_for_crds(task: Task, guest: Client, all_found: list[WorkloadState]) -> None:
    crds = [item for found in all_found for item in found.items if item.manifest["kind"] == CRD]

    def lack(item: Item) -> Iterator[str]:
        live = item.read(guest) or {}
        if condition(live, "Established").get("status") != "True":
            yield f"{title_of(item.manifest)} is not established: {condition(live, 'NamesAccepted').get('message')}"

    timeout = task.timeout(DEFAULT_TIMEOUT)
    task.waiter.until("the CRDs", lambda: [line for item in crds for line in lack(item)], timeout, 0.2)


class _Watch:
    def __init__(self, task: Task, guest: Client, found: WorkloadState, failure_text: str) -> None:
        self._now, self._guest, self._found, self._failure_text = task.waiter.now, guest, found, failure_text
        self._failed_before = {pod["metadata"]["uid"] for pod in found.pods if dig(pod, "status", "phase") == "Failed"}
        self._since, self._in_flux = self._now(), False

    def look(self) -> list[str]:
        found, before = self._found, self._found.missing
        for item in found.items:
            if not item.finished and (has_status(item) or item.live is None):
                self._read(item)
            if item.record and is_complete(item.live):
                item.record.apply()
                item.finished = True
        found.pods = own_pods(self._guest, found.workload)
        found.changing, found.missing = False, not_ready(found)
        causes = [_NO_PORTS] if any(map(lacks_ports, found.pods)) else []
        if found.missing != before:
            self._since = self._now()
        elif found.missing and self._now() - self._since >= STALL_SECONDS:
            causes += self._refusals()
            self._since = self._now()
        if found.missing and (causes or is_hopeless(found, self._failed_before)):
            found.missing = causes + found.missing
            raise Failure(f"{self._failure_text}: {some(self._lines(), 10, '; ')}")
        return self._lines()

    def _lines(self) -> list[str]:
        return [f"{self._found.workload.name}: {line}" for line in self._found.missing]

    def _read(self, item: Item) -> None:
        last, item.live = item.live, item.read(self._guest)
        if last and not item.live and expires(item.manifest):
            item.live = as_it_ended(self._guest, last)

    def _refusals(self) -> Iterator[str]:
        """A controller's FailedCreate may be old, since it backs off for up to 17 minutes. So the server is asked."""
        found, namespace = self._found, self._found.workload.namespace
        stuck = [
            item
            for item in found.items
            if item.live and pod_of(item.manifest) and lacks(item, found.pods) and not _is_maturing(item.live)
        ]
        # The quota controller recounts a while after a pod has gone, so the last look has to have been quiet too.
        before, self._in_flux = self._in_flux, bool(stuck) and any(map(_is_in_flux, self._guest.find(POD, namespace)))
        if not stuck or before or self._in_flux:
            return
        events = own_events(self._guest, found, "reason=FailedCreate")
        for item in stuck:
            if _cannot_create(item.live or {}, events):
                for template in templates_of([item.manifest]):
                    if refusal := persistent_refusal(self._guest, namespace, template):
                        advice = f". {_NO_ROOM}" if OVER_QUOTA in refusal else ""
                        yield f"{template.title} cannot create its pod: {refusal}{advice}"


def _cannot_create(live: Object, events: list[Object]) -> bool:
    """A Deployment repeats its ReplicaSet's failure as a condition. Other controllers only leave events."""
    if condition(live, "ReplicaFailure").get("status") == "True":
        return True
    return any(event["involvedObject"]["uid"] == live["metadata"]["uid"] for event in events)


def _is_maturing(live: Object) -> bool:
    """During minReadySeconds a rollout stands still, and then goes on."""
    status = live.get("status") or {}
    pairs = (("readyReplicas", "availableReplicas"), ("numberReady", "numberAvailable"))
    return any(status.get(ready, 0) > status.get(available, 0) for ready, available in pairs)


def _is_in_flux(pod: Object) -> bool:
    """Whether a pod may yet free quota: by ending, or by becoming ready, so that its rollout stops an old pod."""
    starting = dig(pod, "metadata", "labels", WORKLOAD_LABEL) and not is_ready(pod)
    return not has_ended(pod) and bool(starting or is_terminating(pod) or pod["spec"].get("restartPolicy") != "Always")


# The reasons of the events with which the Job controller ends a Job (kubernetes, pkg/controller/job/job_controller.go).
_ENDINGS = {
    "Completed": "Complete",
    **dict.fromkeys(
        ("BackoffLimitExceeded", "DeadlineExceeded", "PodFailurePolicy", "FailedIndexes", "MaxFailedIndexesExceeded"),
        "Failed",
    ),
}


def as_it_ended(guest: Client, job: Object) -> Object:
    """A Job that went between two looks, with the condition that its events tell of, if they do yet."""
    about = f"involvedObject.name={name_of(job)},involvedObject.uid={job['metadata']['uid']}"
    for event in guest.find(EVENT, job["metadata"]["namespace"], fields=about):
        if event.get("reason") in _ENDINGS:
            ending = {"type": _ENDINGS[event["reason"]], "status": "True", "message": event.get("message")}
            return {**job, "status": {"conditions": [ending]}}
    return job
