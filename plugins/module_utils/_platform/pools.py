"""What a platform does for the pools' stage. Each has its own objects and its own order of a rollout."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Protocol, TypedDict

from .._core.problems import Problems
from .._model.objects import Object
from .._openstack.session import Cloud
from .impact import Impact
from .target import Target

DEFAULT_TIMEOUT = 7200


class ObservedPools(Protocol):
    """The pools and their nodes, by the pool's name, as they were read at one time."""

    @property
    def pools(self) -> Mapping[str, Object]: ...

    @property
    def nodes(self) -> Mapping[str, list[Object]]: ...

    @property
    def release(self) -> str | None:
        """That of the Node Tuning Operator, if it is known."""

    def complete(self, target: Target, problems: Problems) -> None:
        """Fills in what the cluster has of the pool."""

    def profile_names(self) -> dict[str, str | None]:
        """By pool, for all pools of the cluster that have a profile."""


class CloudScope(TypedDict):
    """What the pools that stay still name, and whether all else of ours in the cloud may go."""

    purge: bool
    flavors: list[str]
    networks: list[str]


class PoolManager(ABC):
    """Serves one task. The methods that plan add changes, phases and findings to the task's plan."""

    @abstractmethod
    def read_pools(self) -> ObservedPools: ...

    @abstractmethod
    def check_cluster(self, targets: list[Target]) -> None:
        """Finds why the cluster could not make these pools, whatever the cloud has."""

    @abstractmethod
    def plan_pools(self, targets: list[Target], cloud: Cloud | None) -> list[Impact]:
        """Plans all pools together, since they roll side by side and share the cloud's quota."""

    @abstractmethod
    def plan_removal(self, pools: Mapping[str, str], cloud: Cloud | None) -> tuple[list[Impact], CloudScope]:
        """`pools` has each name with the variable that gave it."""

    @abstractmethod
    def plan_labels(self, pools: list[str], labels: Mapping[str, str], keys: Collection[str]) -> list[str]:
        """Sets `labels` and takes off the rest of `keys`, for the nodes to come. Returns the pools that exist."""

    @abstractmethod
    def unready(self) -> list[str]:
        """The planned pools that do not yet hold their end state."""
