"""The marks on a workload's objects, pods and namespace. They are a stored format."""

from __future__ import annotations

from .._kube.client import Object
from .._kube.objects import ANNOTATION_PREFIX, MANAGED_LABEL

WORKLOAD_LABEL = ANNOTATION_PREFIX + "workload"
NAMESPACE_LABEL = ANNOTATION_PREFIX + "workload-namespace"
DIGEST = ANNOTATION_PREFIX + "digest"
RECORD = ANNOTATION_PREFIX + "workloads"


def owner_labels(workload: Object) -> dict[str, str]:
    """The namespace is among them since an object may be cluster-wide."""
    return {MANAGED_LABEL: "true", WORKLOAD_LABEL: workload["name"], NAMESPACE_LABEL: workload["namespace"]}


def owner_selector(workload: Object) -> str:
    return ",".join(f"{key}={value}" for key, value in owner_labels(workload).items())
