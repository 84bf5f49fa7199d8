"""Follows the Jobs that Kubernetes deletes once they have finished, so that a complete one is not run again."""

from __future__ import annotations

from ..objects import Object, condition
from .templates import dig


def expires(manifest: Object) -> bool:
    return manifest["kind"] == "Job" and dig(manifest, "spec", "ttlSecondsAfterFinished") is not None


def is_complete(job: Object | None) -> bool:
    return bool(job and condition(job, "Complete").get("status") == "True")
