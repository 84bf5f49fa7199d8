"""What differs between the kinds of cluster, as far as all stages need it. `pools.py` has the rest."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from .._core.task import Task
from .._kube.client import Client
from .._model.objects import Object


class Platform(ABC):
    """Connects when it is first asked for a client, so the rest also serves offline."""

    @property
    @abstractmethod
    def client(self) -> Client:
        """The cluster that has the nodes."""

    @abstractmethod
    def node_selector(self, pool: str) -> dict[str, str]:
        """The labels that tell a pool's nodes from all others."""

    @abstractmethod
    def select_pools(self, pools: Sequence[str]) -> str:
        """A label selector for the nodes of any of the pools."""

    @abstractmethod
    def pool_of(self, node: Object) -> str | None: ...

    @abstractmethod
    def coming_nodes(self, task: Task, nodes: Iterable[Object]) -> list[Object]:
        """The nodes as a preflight's earlier stages leave them, with a nameless one for each pool that they write."""
