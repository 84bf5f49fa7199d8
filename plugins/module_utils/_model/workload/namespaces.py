"""Keeps, on a namespace, the record of what its workloads applied, and of the labels that they replaced.

The record is written before anything else and removed last, so a rerun after a kill finds every object.
"""

from __future__ import annotations

import json
from collections.abc import Sequence

from ..._core.problems import Failure
from ..objects import FIELD_MANAGER, Object, annotations_of, name_of
from .digest import digest_of
from .jobs import expires
from .ownership import RECORD, managers_of
from .spec import WorkloadSpec
from .templates import is_core

_SECTIONS = ("labels", "annotations")
# The Pod Security label syncer leaves a label alone once another manager has written it, so its labels are deleted and
# not written back (cluster-policy-controller, pkg/psalabelsyncer/podsecurity_label_sync_controller.go).
_SYNCERS = {"pod-security-admission-label-synchronization-controller", "cluster-policy-controller"}


def read_record(namespace: Object | None) -> Object:
    text = annotations_of(namespace).get(RECORD) if namespace else None
    try:
        return {"created": False, "original": {}, "workloads": {}, **json.loads(text or "{}")}
    except (ValueError, TypeError):
        raise Failure(f"The annotation {RECORD} of namespace {name_of(namespace or {})} is damaged.") from None


def recorded_kinds(namespace: Object | None, workload: WorkloadSpec) -> list[list[str]]:
    return read_record(namespace)["workloads"].get(workload.name, {}).get("kinds", [])


def was_rendered(namespace: Object | None, workload: WorkloadSpec) -> bool:
    """A removal has no manifests to tell it."""
    return read_record(namespace)["workloads"].get(workload.name, {}).get("rendered", False)


def completed_jobs(namespace: Object | None, workload: WorkloadSpec) -> list[str]:
    """The digests of the Jobs with a TTL that were seen complete."""
    return read_record(namespace)["workloads"].get(workload.name, {}).get("completed", [])


def record_job(namespace: Object, workload: WorkloadSpec, digest: str) -> None:
    entries = read_record(namespace)["workloads"]
    if workload.name in entries:
        entries[workload.name]["completed"] = sorted({*completed_jobs(namespace, workload), digest})
        _rewrite(namespace, entries, created=False)


def enter(namespace: Object, workloads: Sequence[WorkloadSpec], created: bool = False, lost: bool = False) -> None:
    """Edits a Namespace for its workloads. A kind stays recorded, since objects of it may be left to remove.

    `lost` says that somebody has deleted the record, so that the values which we set are not the original ones.
    """
    entries: Object = {}
    for workload in workloads:
        own = [manifest for manifest in workload.manifests if is_core(manifest, "Namespace")]
        kinds = {(one["apiVersion"], one["kind"]) for one in workload.manifests if one not in own}
        kinds.update([("v1", "Secret")] if workload.chart else [])  # the release's record
        entries[workload.name] = {
            "kinds": sorted(map(list, kinds.union(map(tuple, recorded_kinds(namespace, workload))))),
            "set": {
                f"{section}:{key}": value
                for manifest in own
                for section in _SECTIONS
                for key, value in manifest["metadata"].get(section, {}).items()
                if key != RECORD
            },
        }
        if workload.rendered:
            entries[workload.name]["rendered"] = True
        jobs = set(map(digest_of, filter(expires, workload.manifests)))
        if completed := sorted(jobs.intersection(completed_jobs(namespace, workload))):
            entries[workload.name]["completed"] = completed
    _rewrite(namespace, {**read_record(namespace)["workloads"], **entries}, created, lost)


def leave(namespace: Object, names: Sequence[str]) -> None:
    staying = {name: entry for name, entry in read_record(namespace)["workloads"].items() if name not in names}
    if RECORD in annotations_of(namespace):
        _rewrite(namespace, staying, created=False)


def _rewrite(namespace: Object, entries: Object, created: bool, lost: bool = False) -> None:
    record = read_record(namespace)
    before, after = _settings(record["workloads"]), _settings(entries)
    for place, value in after.items():
        record["original"].setdefault(place, _original(namespace, place, lost))
        _set(namespace, place, value)
    for place in before.keys() - after.keys():
        original = record["original"].pop(place, None)
        # A value that somebody has changed since is theirs.
        if _get(namespace, place) == before[place]:
            _set(namespace, place, original)
    record.update(workloads=entries, created=record["created"] or created)
    _set(namespace, f"annotations:{RECORD}", json.dumps(record, sort_keys=True) if entries else None)


def _original(namespace: Object, place: str, lost: bool) -> str | None:
    """The value to restore, or None to delete the key."""
    section, _colon, key = place.partition(":")
    managers = managers_of(namespace, "f:metadata", f"f:{section}", f"f:{key}")
    synced = key.startswith("pod-security.kubernetes.io/") and managers and managers <= _SYNCERS
    return None if synced or (lost and managers == {FIELD_MANAGER}) else _get(namespace, place)


def _settings(entries: Object) -> dict[str, str]:
    return {place: value for _name, entry in sorted(entries.items()) for place, value in entry["set"].items()}


def _get(namespace: Object, place: str) -> str | None:
    section, _colon, key = place.partition(":")
    return namespace["metadata"].get(section, {}).get(key)


def _set(namespace: Object, place: str, value: str | None) -> None:
    section, _colon, key = place.partition(":")
    if value is None:
        namespace["metadata"].get(section, {}).pop(key, None)
    else:
        namespace["metadata"].setdefault(section, {})[key] = value
