"""Keeps, on a namespace, the record of what its workloads applied, and of the labels that they replaced.

The record is written before anything else and removed last, so a rerun after a kill finds every object.
"""

from __future__ import annotations

import json
from collections.abc import Sequence

from .._common.problems import Failure
from .._kube.client import Object
from .._kube.objects import annotations_of, name_of
from .marks import RECORD
from .templates import is_core

_SECTIONS = ("labels", "annotations")


def read_record(namespace: Object | None) -> Object:
    text = annotations_of(namespace).get(RECORD) if namespace else None
    try:
        return {"created": False, "original": {}, "workloads": {}, **json.loads(text or "{}")}
    except (ValueError, TypeError):
        raise Failure(f"The annotation {RECORD} of namespace {name_of(namespace or {})} is damaged.") from None


def recorded_kinds(namespace: Object | None, workload: Object) -> list[list[str]]:
    return read_record(namespace)["workloads"].get(workload["name"], {}).get("kinds", [])


def enter(namespace: Object, workloads: Sequence[Object], created: bool = False) -> None:
    """Edits a Namespace for its workloads. A kind stays recorded, since objects of it may be left to remove."""
    entries = {}
    for workload in workloads:
        own = [manifest for manifest in workload["manifests"] if is_core(manifest, "Namespace")]
        kinds = {(one["apiVersion"], one["kind"]) for one in workload["manifests"] if one not in own}
        entries[workload["name"]] = {
            "kinds": sorted(map(list, kinds.union(map(tuple, recorded_kinds(namespace, workload))))),
            "set": {
                f"{section}:{key}": value
                for manifest in own
                for section in _SECTIONS
                for key, value in manifest["metadata"].get(section, {}).items()
                if key != RECORD
            },
        }
    _rewrite(namespace, {**read_record(namespace)["workloads"], **entries}, created)


def leave(namespace: Object, names: Sequence[str]) -> None:
    staying = {name: entry for name, entry in read_record(namespace)["workloads"].items() if name not in names}
    if RECORD in annotations_of(namespace):
        _rewrite(namespace, staying, created=False)


def _rewrite(namespace: Object, entries: Object, created: bool) -> None:
    record = read_record(namespace)
    before, after = _settings(record["workloads"]), _settings(entries)
    for place, value in after.items():
        record["original"].setdefault(place, _get(namespace, place))
        _set(namespace, place, value)
    for place in before.keys() - after.keys():
        original = record["original"].pop(place, None)
        # A value that somebody has changed since is theirs.
        if _get(namespace, place) == before[place]:
            _set(namespace, place, original)
    record.update(workloads=entries, created=record["created"] or created)
    _set(namespace, f"annotations:{RECORD}", json.dumps(record, sort_keys=True) if entries else None)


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
