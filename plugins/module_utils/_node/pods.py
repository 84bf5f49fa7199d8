"""What the checks read of a pod. The rest can hold secrets, and is kept out of results."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._model.objects import Object, annotations_of

_MIRROR = "kubernetes.io/config.mirror"
_ANNOTATION_MARKS = (_MIRROR, ".crio.io", "resources.workload.openshift.io/")


def pod_uid(pod: Object) -> str:
    """The UID that the kubelet knows the pod by. A static pod's differs from that of its mirror in the API."""
    return str(annotations_of(pod).get(_MIRROR) or pod["metadata"].get("uid") or "")


def container_statuses(pod: Object) -> dict[str, Object]:
    """By name, those of init containers and sidecars included."""
    status = pod.get("status") or {}
    listed = [*(status.get("initContainerStatuses") or []), *(status.get("containerStatuses") or [])]
    return {entry["name"]: entry for entry in listed}


def brief_pod(pod: Object) -> Object:
    """Without commands, environment and other annotations, any of which can hold a secret."""
    spec, status = pod["spec"], pod.get("status") or {}
    brief = {
        "metadata": only(pod["metadata"], "name", "namespace", "uid", "deletionTimestamp"),
        "spec": only(spec, "nodeName", "overhead", "resources", "runtimeClassName"),
        "status": only(status, "phase", "qosClass", "resize"),
    }
    brief["metadata"]["annotations"] = {
        key: value for key, value in annotations_of(pod).items() if any(mark in key for mark in _ANNOTATION_MARKS)
    }
    brief["status"]["conditions"] = [only(entry, "type", "status") for entry in status.get("conditions") or []]
    for kind, statuses in (("containers", "containerStatuses"), ("initContainers", "initContainerStatuses")):
        brief["spec"][kind] = [only(entry, "name", "resources", "restartPolicy") for entry in spec.get(kind) or []]
        brief["status"][statuses] = [
            {**only(entry, "name", "containerID", "resources"), "state": only(entry.get("state") or {}, "running")}
            for entry in status.get(statuses) or []
        ]
    return brief


def only(mapping: Mapping[str, Any], *keys: str) -> Object:
    return {key: mapping[key] for key in keys if key in mapping}
