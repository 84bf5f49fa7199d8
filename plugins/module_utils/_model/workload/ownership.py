"""The ownership labels and annotations on a workload's objects, pods and namespace. They are a stored format."""

from __future__ import annotations

from collections.abc import Iterable

from ..._core.plan import Change
from ..objects import ANNOTATION_PREFIX, MANAGED_LABEL, Object, labels_of, name_of
from .spec import WorkloadSpec
from .templates import dig

WORKLOAD_LABEL = ANNOTATION_PREFIX + "workload"
NAMESPACE_LABEL = ANNOTATION_PREFIX + "workload-namespace"
DIGEST = ANNOTATION_PREFIX + "digest"
RECORD = ANNOTATION_PREFIX + "workloads"


def owner_labels(workload: WorkloadSpec) -> dict[str, str]:
    """The namespace is among them since an object may be cluster-wide."""
    return {MANAGED_LABEL: "true", WORKLOAD_LABEL: workload.name, NAMESPACE_LABEL: workload.namespace}


def owner_selector(workload: WorkloadSpec) -> str:
    return ",".join(f"{key}={value}" for key, value in owner_labels(workload).items())


def managers_of(item: Object, *path: str) -> set[str]:
    """The field managers that own a field, whose path is spelt as in managedFields."""
    return {
        entry["manager"]
        for entry in item["metadata"].get("managedFields") or []
        if dig(entry, "fieldsV1", *path) is not None
    }


def goes_with(item: Object, changes: Iterable[Change]) -> bool:
    """Whether a teardown's changes delete a namespaced object: itself, its namespace, its owner or its workload."""
    namespace, workload = item["metadata"].get("namespace"), labels_of(item).get(WORKLOAD_LABEL)
    owners = item["metadata"].get("ownerReferences") or []
    targets = {f"Namespace {namespace}", f"{item.get('kind')} {namespace}/{name_of(item)}"}
    targets.update(f"{owner['kind']} {namespace}/{owner['name']}" for owner in owners)
    for change in changes:
        if change.action == "delete":
            labels = (change.before or {}).get("metadata", {}).get("labels") or {}
            own = workload and (labels.get(WORKLOAD_LABEL), labels.get(NAMESPACE_LABEL)) == (workload, namespace)
            if own or change.target in targets:
                return True
    return False
