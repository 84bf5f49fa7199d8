"""Removes a namespace of ours, unless that would take something else with it."""

from __future__ import annotations

from .._common.plan import Change, in_parallel
from .._common.task import Task
from .._kube.client import ApiError, Client, Object
from .._kube.objects import describe, is_ours, labels_of, name_of, plan_delete
from .._kube.resources import NAMESPACE, Resource, group_path
from .olm_survey import is_going

# Records, and views of objects that are stored elsewhere or made again.
_PASSING_KINDS = ("Event", "Lease", "Endpoints", "PackageManifest", "PodMetrics")
_IN_EVERY_NAMESPACE = {
    "ConfigMap": ("kube-root-ca.crt", "openshift-service-ca.crt"),
    "ServiceAccount": ("default", "builder", "deployer"),
    "RoleBinding": ("system:image-pullers", "system:image-builders", "system:deployers"),
}
_PLATFORM_SECRET_ANNOTATIONS = {
    "kubernetes.io/service-account.name",
    "openshift.io/internal-registry-auth-token.service-account",
}


def planned_deletions(task: Task) -> set[str]:
    return {change.target for change in task.plan.changes if change.action == "delete"}


def plan_namespace_removal(task: Task, client: Client, namespace: Object | None) -> Change | None:
    if namespace is None or not is_ours(namespace) or is_going(namespace):
        return None
    try:
        left = sorted(set(_contents(client, name_of(namespace))) - planned_deletions(task))
    except ApiError as error:
        task.problems.warn(f"Namespace {name_of(namespace)}", None, f"is kept, since its contents are unknown: {error}")
        return None
    if left:
        task.problems.warn(f"Namespace {name_of(namespace)}", None, f"is kept, since it holds {', '.join(left[:5])}")
        return None
    return plan_delete(task.plan, client, NAMESPACE, namespace)


def _contents(client: Client, namespace: str) -> list[str]:
    def stored_kinds(version: str) -> list[Resource]:
        return [
            Resource(version, entry["kind"], entry["name"])
            for entry in client.json("GET", group_path(version))["resources"]
            if entry["namespaced"] and {"list", "delete"} <= set(entry["verbs"]) and entry["kind"] not in _PASSING_KINDS
        ]

    def held(resource: Resource) -> list[str]:
        return [describe(resource, item) for item in client.find(resource, namespace) if _stands_alone(item)]

    versions = ["v1", *(group["preferredVersion"]["groupVersion"] for group in client.json("GET", "/apis")["groups"])]
    kinds = [kind for kinds in in_parallel(stored_kinds, versions) for kind in kinds]
    return [name for names in in_parallel(held, kinds) for name in names]


def _stands_alone(item: Object) -> bool:
    """False for what the platform puts in every namespace, and for what goes with its owner or its operator."""
    metadata = item["metadata"]
    return not (
        metadata.get("ownerReferences")
        or is_going(item)
        or name_of(item) in _IN_EVERY_NAMESPACE.get(item["kind"], ())
        or "olm.copiedFrom" in labels_of(item)
        or (item["kind"] == "Secret" and _PLATFORM_SECRET_ANNOTATIONS & set(metadata.get("annotations") or ()))
    )
