"""Reads many namespaces' objects in few requests, and keeps only what is needed of them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from .._kube.client import ApiError, Client, Object
from .._kube.objects import is_ours, name_of
from .._kube.resources import LIMIT_RANGE, NAMESPACE, RESOURCE_QUOTA, Resource

FEW = 8  # up to this many namespaces are read one by one, and more in one list of the whole cluster
_PAGE_SIZE = 2000
_METADATA_ONLY = [("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json")]


@dataclass
class Live:
    """What the cluster holds of one project."""

    namespace: Object | None
    quotas: list[Object]
    limit_ranges: list[Object]

    @property
    def terminating(self) -> bool:
        return bool(self.namespace and self.namespace["metadata"].get("deletionTimestamp"))

    @property
    def foreign_limits(self) -> list[Object]:
        return limits_of([item for item in self.limit_ranges if not is_ours(item)])


def limits_of(limit_ranges: list[Object]) -> list[Object]:
    return [limit for item in limit_ranges for limit in item["spec"].get("limits") or []]


def read_projects(client: Client, names: Collection[str]) -> dict[str, Live]:
    namespaces = read_namespaces(client, names)
    quotas, limit_ranges = (by_namespace(client, kind, namespaces) for kind in (RESOURCE_QUOTA, LIMIT_RANGE))
    return {name: Live(namespaces.get(name), quotas.get(name, []), limit_ranges.get(name, [])) for name in names}


def read_namespaces(client: Client, names: Collection[str]) -> dict[str, Object]:
    wanted = set(names)
    found = [client.get(NAMESPACE, name) for name in names] if len(wanted) <= FEW else stream(client, NAMESPACE)
    return {name_of(item): item for item in found if item and name_of(item) in wanted}


def by_namespace(client: Client, resource: Resource, names: Collection[str], **how: Any) -> dict[str, list[Object]]:
    found: dict[str, list[Object]] = {name: [] for name in names}
    for item in within(client, resource, names, **how):
        found[item["metadata"]["namespace"]].append(item)
    return found


def within(client: Client, resource: Resource, names: Collection[str], **how: Any) -> Iterator[Object]:
    wanted = set(names)
    scopes: Collection[str | None] = wanted if len(wanted) <= FEW else [None]
    for scope in scopes:
        for item in stream(client, resource, scope, **how):
            if item["metadata"].get("namespace") in wanted:
                yield item


def stream(
    client: Client,
    resource: Resource,
    namespace: str | None = None,
    labels: str | None = None,
    fields: str | None = None,
    metadata_only: bool = False,
    patience: float | None = None,
) -> Iterator[Object]:
    """Like Client.find, but holds one page at a time and drops managedFields, which are most of an object."""
    query = {"labelSelector": labels, "fieldSelector": fields, "limit": _PAGE_SIZE}
    headers = _METADATA_ONLY if metadata_only else None
    while True:
        try:
            page = client.json("GET", resource.path(None, namespace), query=query, headers=headers, patience=patience)
        except ApiError as error:
            if error.status == 404:
                return
            raise
        for item in page.get("items") or []:
            item["metadata"].pop("managedFields", None)
            item.update(apiVersion=resource.api_version, kind=resource.kind)
            yield item
        query["continue"] = page.get("metadata", {}).get("continue")
        if not query["continue"]:
            return
