"""The parts that all Kubernetes objects have: names, ownership labels and conditions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .resources import Resource

Object = dict[str, Any]

# Stored format: objects in users' clusters carry this label, and annotations under this prefix.
MANAGED_LABEL = "cnf.tuning/managed"
ANNOTATION_PREFIX = "cnf.tuning/"

FIELD_MANAGER = "cnf.tuning"
_SERVER_METADATA = ("managedFields", "resourceVersion", "uid", "generation", "creationTimestamp")


def new_object(resource: Resource, name: str, namespace: str | None = None, **content: Any) -> Object:
    """A manifest that is labelled as ours."""
    metadata = {"name": name, **({"namespace": namespace} if namespace else {}), "labels": {MANAGED_LABEL: "true"}}
    return {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata, **content}


def name_of(item: Object) -> str:
    return item["metadata"]["name"]


def labels_of(item: Object) -> dict[str, str]:
    return item["metadata"].get("labels") or {}


def annotations_of(item: Object) -> dict[str, str]:
    return item["metadata"].get("annotations") or {}


def is_ours(item: Object) -> bool:
    return labels_of(item).get(MANAGED_LABEL) == "true"


def label_as_ours(item: Object) -> None:
    item["metadata"]["labels"] = {**labels_of(item), MANAGED_LABEL: "true"}


def is_terminating(item: Object) -> bool:
    return bool(item["metadata"].get("deletionTimestamp"))


def condition(item: Object, kind: str) -> Object:
    """The condition of that type, or an empty mapping."""
    return next((found for found in (item.get("status") or {}).get("conditions") or [] if found["type"] == kind), {})


def is_ready(item: Object) -> bool:
    return condition(item, "Ready").get("status") == "True"


def merge_patch(old: Mapping[str, Any], new: Mapping[str, Any]) -> Object:
    """The JSON merge patch that turns `old` into `new`; empty if they are equal."""
    patch: Object = {key: None for key in old if key not in new}
    for key, value in new.items():
        if key not in old or old[key] != value:
            both_mappings = isinstance(value, Mapping) and isinstance(old.get(key), Mapping)
            patch[key] = merge_patch(old[key], value) if both_mappings else value
    return patch


def describe(resource: Resource, item: Object) -> str:
    namespace = item["metadata"].get("namespace")
    return f"{resource.kind} {f'{namespace}/' if namespace else ''}{name_of(item)}"


def shown(item: Object) -> Object:
    """An object without what the server adds, for a diff."""
    metadata = {key: value for key, value in item["metadata"].items() if key not in _SERVER_METADATA}
    return {**{key: value for key, value in item.items() if key != "status"}, "metadata": metadata}


def set_or_drop(holder: Object, key: str, value: Any) -> None:
    if value:
        holder[key] = value
    elif holder.get(key):
        del holder[key]
