"""Reads many namespaces' objects in few requests."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from .._model.objects import Object, name_of
from .._model.resources import NAMESPACE, Resource
from .client import Client

FEW = 8  # up to this many namespaces are read one by one, and more in one list of the whole cluster


def read_namespaces(client: Client, names: Collection[str]) -> dict[str, Object]:
    wanted = set(names)
    found = [client.get(NAMESPACE, name) for name in names] if len(wanted) <= FEW else client.stream(NAMESPACE)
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
        for item in client.stream(resource, scope, **how):
            if item["metadata"].get("namespace") in wanted:
                yield item
