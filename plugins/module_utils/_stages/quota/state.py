"""What the cluster holds of the projects."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._core.plan import in_parallel
from ..._core.task import Task
from ..._kube.client import Client
from ..._kube.namespaces import by_namespace, read_namespaces
from ..._model.earlier import Earlier
from ..._model.objects import Object, is_ours, is_terminating
from ..._model.resources import LIMIT_RANGE, NAMESPACE, RESOURCE_QUOTA, Resource


@dataclass
class ProjectState:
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


def read_projects(task: Task, client: Client, names: Collection[str]) -> dict[str, ProjectState]:
    """In a preflight, each namespace is as the stages before this one will leave it."""

    def read(kind: Resource) -> dict[str, Any]:
        return read_namespaces(client, names) if kind is NAMESPACE else by_namespace(client, kind, names)

    namespaces, quotas, limit_ranges = in_parallel(read, (NAMESPACE, RESOURCE_QUOTA, LIMIT_RANGE))
    leaves = partial(Earlier(task).leaves, NAMESPACE)
    return {name: ProjectState(leaves(name, namespaces.get(name)), quotas[name], limit_ranges[name]) for name in names}
