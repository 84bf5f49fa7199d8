"""Finds a container's cgroup and its ancestors, whatever the driver, the runtime and the cgroup root."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from .containers import Container

_POD = re.compile(r"/(?:kubepods|burstable|besteffort)/pod([^/]+)$|-pod([^-/]+)\.slice$")
# crio-conmon-<id> is not a container, and keeps "conmon-" here, so it matches no id.
_LEAF = re.compile(r"(?:crio-|cri-containerd-|docker-|.*:cri-containerd:)?(.+?)(?:\.scope)?")


class Unreadable(Exception):
    """Says which cgroup could not be read, and why."""


class Absent(Unreadable):
    pass


@dataclass(frozen=True)
class Quota:
    """In microseconds. `quota` is None where there is none."""

    quota: int | None
    period: int

    @property
    def millicores(self) -> float | None:
        return None if self.quota is None else self.quota * 1000 / self.period

    def __str__(self) -> str:
        return f"{'max' if self.quota is None else self.quota} {self.period}"


@dataclass(frozen=True)
class Level:
    kind: str  # container, pod or ancestor
    path: str
    quota: Quota


@dataclass(frozen=True)
class Throttling:
    nr_periods: int
    nr_throttled: int
    throttled_seconds: float


class Cgroups(ABC):
    """One node's cgroups. Paths start at the hierarchy's root, which is ''."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._leaves: dict[str, list[str]] = {}
        self._quotas: dict[str, Quota] = {}
        self.pods: set[str] = set()  # the UIDs of those that have a cgroup
        for path in paths:
            if uid := pod_of(path):
                self.pods.add(uid)
            if match := _LEAF.fullmatch(path.rpartition("/")[2]):
                self._leaves.setdefault(match[1], []).append(path)

    @abstractmethod
    def quota(self, path: str) -> Quota:
        """Raises Absent or Unreadable."""

    @abstractmethod
    def throttling(self, path: str) -> Throttling | None: ...

    @abstractmethod
    def usage(self, path: str) -> tuple[float, float] | None:
        """The CPU seconds used so far, and the time of that reading."""

    @abstractmethod
    def cpus(self, path: str) -> frozenset[int] | None:
        """The cpuset, if this source shows it."""

    def locate(self, container: Container) -> str:
        paths = self._leaves.get(container.id, [])
        own = [path for path in paths if pod_of(path.rpartition("/")[0]) == container.uid]
        if not own and len(paths) != 1:
            raise Absent(f"no cgroup was found for the container {container.id[:12]}")
        return (own or paths)[0]

    def levels(self, leaf: str) -> list[Level]:
        """From the container's innermost cgroup up to the root. crun keeps the processes one below the leaf."""
        wanted = [("container", f"{leaf}/container", False), ("container", leaf, True)]
        path = leaf
        while path:
            path = path.rpartition("/")[0]
            is_pod = len(wanted) == 2 and pod_of(path) is not None
            wanted.append(("pod" if is_pod else "ancestor", path, is_pod))
        levels = []
        for kind, path, required in wanted:
            try:
                if path not in self._quotas:
                    self._quotas[path] = self.quota(path)
                levels.append(Level(kind, path or "/", self._quotas[path]))
            except Absent:
                if required:
                    raise
        return levels


def pod_of(path: str) -> str | None:
    """The pod's UID, if this is a pod's cgroup."""
    match = _POD.search(path)
    return (match[1] or match[2].replace("_", "-")) if match else None
