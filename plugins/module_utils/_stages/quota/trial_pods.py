"""Pods to try a namespace with, in a server-side dry run."""

from __future__ import annotations

from typing import Any

from ..._kube.client import ApiError, Client
from ..._kube.dry_run import dry_run, refusal_text
from ..._model.objects import Object
from ..._model.resources import POD

# Passes the `restricted` pod security level, so that only resources decide.
_CONTAINER = {
    "image": "never-pulled",
    "securityContext": {
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "runAsNonRoot": True,
        "seccompProfile": {"type": "RuntimeDefault"},
    },
}


def pod_spec(container: Object, init: Object | None = None, **fields: Any) -> Object:
    """A pod of one container, and perhaps an init container, with the given `resources`."""
    spec = {"containers": [{"name": "main", **_CONTAINER, "resources": container}], **fields}
    if init is not None:
        spec["initContainers"] = [{"name": "init", **_CONTAINER, "resources": init}]
    return spec


def try_pod(client: Client, namespace: str, spec: Object) -> tuple[Object | None, str]:
    """A server-side dry run: the pod as it would be stored, or None and the reason for its refusal."""
    metadata = {"generateName": "cnf-tuning-dry-run-", "namespace": namespace}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
    try:
        return dry_run(client, POD, pod, strict=False), ""
    except ApiError as error:
        if not _is_refusal(error):
            raise
        return None, refusal_text(error)


def _is_refusal(error: ApiError) -> bool:
    admission = error.status in (400, 403, 422) and "cannot create resource" not in error.message
    return admission or "failed calling webhook" in error.message
