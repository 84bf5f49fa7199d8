"""What differs between the kinds of cluster, as far as all stages need it. `pools.py` has the rest."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from .._core.problems import Problems
from .._core.task import Params, Task
from .._kube.client import Client
from .._kube.connection import required_cluster
from .._model.names import namespace_of
from .._model.objects import Object
from .._model.pools import PoolSpec


class Platform(ABC):
    """Connects when it is first asked for a client, so the rest also serves offline."""

    def __init__(self, params: Params | None = None, where: str = "hosted_cluster") -> None:
        self._params, self._where = params or {}, where

    @property
    @abstractmethod
    def client(self) -> Client:
        """The cluster that has the nodes."""

    @property
    @abstractmethod
    def release(self) -> str | None:
        """That of the Node Tuning Operator, if it is known."""

    @property
    def owner(self) -> str:
        """The cluster's name in ownership tags."""
        cluster = required_cluster(self._params)
        return f"{namespace_of(cluster)}/{cluster['name']}"

    @abstractmethod
    def check_pool(self, pool: PoolSpec, problems: Problems) -> None:
        """Finds the settings that this kind of cluster cannot carry out."""

    @abstractmethod
    def node_selector(self, pool: str) -> dict[str, str]:
        """The labels that tell a pool's nodes from all others."""

    @abstractmethod
    def select_pools(self, pools: Sequence[str]) -> str:
        """A label selector for the nodes of any of the pools. It may select others too, which `pool_of` tells apart."""

    @abstractmethod
    def pool_of(self, node: Object) -> str | None: ...

    @abstractmethod
    def coming_nodes(self, task: Task, nodes: Iterable[Object]) -> list[Object]:
        """The nodes as a preflight's earlier stages leave them, with a nameless one for each pool that they write."""
