"""Finds out whether a namespace holds anything that its deletion would destroy."""

from __future__ import annotations

from collections.abc import Callable, Collection

from .._core.plan import in_parallel
from .._model.objects import Object, annotations_of, is_ours, is_terminating, labels_of, name_of
from .._model.resources import Resource, group_path
from .answers import API_GROUPS, API_RESOURCES
from .client import ApiError, Client
from .namespaces import within

_RETRY_TIMEOUT = 5  # an aggregated API that is down stays down, and then the namespace is kept
# Records and views, which nobody put there. The OpenShift group shows the RBAC objects a second time.
_NOT_CONTENT_GROUPS = ("events.k8s.io", "metrics.k8s.io", "packages.operators.coreos.com")
_NOT_CONTENT = (("", "Event"), ("authorization.openshift.io", "Role"), ("authorization.openshift.io", "RoleBinding"))
_ACCOUNTS = ("default", "builder", "deployer")
_AUTOMATIC = {
    ("v1", "ServiceAccount"): _ACCOUNTS,
    ("v1", "ConfigMap"): ("kube-root-ca.crt", "openshift-service-ca.crt"),
    ("rbac.authorization.k8s.io/v1", "RoleBinding"): (
        "system:deployers",
        "system:image-builders",
        "system:image-pullers",
    ),
}
_ACCOUNT_OF_SECRET = ("kubernetes.io/service-account.name", "openshift.io/internal-registry-auth-token.service-account")


def reasons_to_keep(
    client: Client, names: Collection[str], counts: Callable[[Object], bool] | None = None
) -> dict[str, list[str]]:
    """For each namespace, an object of each kind that it holds, and each kind that could not be looked at."""
    if not names:
        return {}
    kinds, unknown = _namespaced_kinds(client)

    def look(kind: Resource) -> dict[str, str]:
        try:
            found = within(client, kind, names, metadata_only=True, retry_timeout=_RETRY_TIMEOUT)
            return {
                item["metadata"]["namespace"]: f"it holds {kind.kind} {name_of(item)}"
                for item in found
                if (counts or is_content)(item)
            }
        except ApiError as error:
            return dict.fromkeys(names, f"its {kind.plural} could not be listed ({error.message})")

    answers = in_parallel(look, kinds)
    return {name: [answer[name] for answer in answers if name in answer] + unknown for name in names}


def is_content(item: Object) -> bool:
    """False for our policy, for what is being deleted, and for what the platform puts into every namespace."""
    kind, name = (item["apiVersion"], item["kind"]), name_of(item)
    if is_terminating(item) or name in _AUTOMATIC.get(kind, ()):
        return False
    if kind in (("v1", "ResourceQuota"), ("v1", "LimitRange")):
        return not is_ours(item)
    if kind == ("v1", "Secret"):
        accounts = {annotations_of(item).get(key) for key in _ACCOUNT_OF_SECRET} & set(_ACCOUNTS)
        return not any(name[:-5] in (f"{account}-dockercfg-", f"{account}-token-") for account in accounts)
    return not (item["kind"] == "ClusterServiceVersion" and "olm.copiedFrom" in labels_of(item))


def _namespaced_kinds(client: Client) -> tuple[list[Resource], list[str]]:
    """Every version is asked, since a group's preferred version need not have all its kinds."""
    versions = [("", "v1")] + [
        (group["name"], version["groupVersion"])
        for group in client.json("GET", "/apis", expect=API_GROUPS)["groups"] or []
        if group["name"] not in _NOT_CONTENT_GROUPS
        for version in group["versions"]
    ]
    unknown: list[str] = []

    def discover(version: tuple[str, str]) -> list[Object]:
        try:
            answer = client.json("GET", group_path(version[1]), expect=API_RESOURCES, retry_timeout=_RETRY_TIMEOUT)
            return answer["resources"] or []
        except ApiError as error:
            if error.status != 404:
                unknown.append(f"the API {version[1]} did not say which kinds it has ({error.message})")
            return []

    kinds: dict[tuple[str, str], Resource] = {}
    for (group, api_version), entries in zip(versions, in_parallel(discover, versions)):
        for entry in entries:
            stored = (
                entry["namespaced"] and "/" not in entry["name"] and {"list", "delete"} <= set(entry["verbs"] or [])
            )
            if stored and (group, entry["kind"]) not in _NOT_CONTENT:
                kinds.setdefault((group, entry["name"]), Resource(api_version, entry["kind"], entry["name"]))
    return list(kinds.values()), unknown
