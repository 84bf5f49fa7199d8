"""Follows the Jobs that Kubernetes deletes once they have finished, so that a complete one is not run again."""

from __future__ import annotations

from .._kube.client import Client, Object
from .._kube.objects import condition, name_of
from .._kube.resources import EVENT
from .templates import dig

# The reasons of the events with which the Job controller ends a Job (kubernetes, pkg/controller/job/job_controller.go).
_ENDINGS = {
    "Completed": "Complete",
    **dict.fromkeys(
        ("BackoffLimitExceeded", "DeadlineExceeded", "PodFailurePolicy", "FailedIndexes", "MaxFailedIndexesExceeded"),
        "Failed",
    ),
}


def expires(manifest: Object) -> bool:
    return manifest["kind"] == "Job" and dig(manifest, "spec", "ttlSecondsAfterFinished") is not None


def is_complete(job: Object | None) -> bool:
    return bool(job and condition(job, "Complete").get("status") == "True")


def as_it_ended(guest: Client, job: Object) -> Object:
    """A Job that went between two looks, with the condition that its events tell of, if they do yet."""
    about = f"involvedObject.name={name_of(job)},involvedObject.uid={job['metadata']['uid']}"
    for event in guest.find(EVENT, job["metadata"]["namespace"], fields=about):
        if event.get("reason") in _ENDINGS:
            ending = {"type": _ENDINGS[event["reason"]], "status": "True", "message": event.get("message")}
            return {**job, "status": {"conditions": [ending]}}
    return job
