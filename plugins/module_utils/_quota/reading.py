"""Reads many namespaces' objects in few requests, and keeps only what is needed of them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from .._common.plan import in_parallel
from .._common.task import Task
from .._kube.client import Client, Object
from .._kube.objects import is_ours, is_terminating, name_of
from .._kube.resources import LIMIT_RANGE, NAMESPACE, RESOURCE_QUOTA, Resource
from .._operators.earlier import Earlier

FEW = 8  # up to this many namespaces are read one by one, and more in one list of the whole cluster


@dataclass
class Live:
    """What the cluster holds of one project."""

    namespace: Object | None
    quotas: list[Object]
    limit_ranges: list[Object]

    @property
    def terminating(self) -> bool:
        return bool(self.namespace and is_terminating(self.namespace))

    @property
    def foreign_limits(self) -> list[Object]:
        return limits_of([item for item in self.limit_ranges if not is_ours(item)])


def limits_of(limit_ranges: list[Object]) -> list[Object]:
    return [limit for item in limit_ranges for limit in item["spec"].get("limits") or []]


def read_projects(task: Task, client: Client, names: Collection[str]) -> dict[str, Live]:
    """In a preflight, each namespace is as the stages before this one will leave it."""

    def read(kind: Resource) -> dict[str, Any]:
        return read_namespaces(client, names) if kind is NAMESPACE else by_namespace(client, kind, names)

    namespaces, quotas, limit_ranges = in_parallel(read, (NAMESPACE, RESOURCE_QUOTA, LIMIT_RANGE))
    leaves = partial(Earlier(task).leaves, NAMESPACE)
    return {name: Live(leaves(name, namespaces.get(name)), quotas[name], limit_ranges[name]) for name in names}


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
