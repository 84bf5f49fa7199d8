"""The cluster as one round of a wait sees it. Each list is read only if some pool asks for it, and once for all."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._model.objects import Object, name_of
from ..._model.resources import TUNING_NAMESPACE
from ..._openstack.session import Cloud
from ..tuned import TUNED, TUNED_PROFILE, tuned_text
from .cluster import Cluster
from .control_plane import Rendering, read_renderings
from .servers import Servers


class View:
    """A reader takes the age in seconds that it can put up with; 0 means "read in this round"."""

    def __init__(self, cluster: Cluster, cloud: Cloud | None, now: Callable[[], float]) -> None:
        self.cluster, self._cloud, self.now = cluster, cloud, now
        self._read: dict[str, tuple[int, float, Any]] = {}
        self._round = 0

    def next_round(self) -> None:
        self._round += 1

    def _get(self, key: str, read: Callable[[], Any], age: float) -> Any:
        known = self._read.get(key)
        if known is None or (known[0] != self._round and self.now() - known[1] >= age):
            known = self._read[key] = (self._round, self.now(), read())
        return known[2]

    def pool(self, name: str, age: float = 0) -> Object | None:
        return self._get("pools", self.cluster.read_pools, age).get(name)

    def pool_at_last(self, name: str) -> Object | None:
        """A second reading, to be taken after the nodes'."""
        return self._get("pools at last", self.cluster.read_pools, 0).get(name)

    def nodes(self, pool: str, age: float = 0) -> list[Object]:
        return self._get("nodes", self.cluster.read_nodes, age).get(pool, [])

    def config_map(self, name: str, age: float = 0) -> Object | None:
        return self._get("config maps", self.cluster.read_config_maps, age).get(name)

    def servers(self, age: float) -> Servers:
        return self._get("servers", lambda: Servers.read(self.cluster, self._cloud), age)

    def rendering(self, pool: str, age: float = 0) -> Rendering | None:
        by_pool = self._get("control plane", lambda: read_renderings(self.cluster), age)
        return None if by_pool is None else by_pool.get(pool, Rendering([]))

    def tuned_profiles(self, age: float = 0) -> dict[str, Object]:
        """TuneD's state on each node, by the node's name."""
        found = self._get("profiles", lambda: self.cluster.guest.find(TUNED_PROFILE, TUNING_NAMESPACE), age)
        return {name_of(item): item for item in found}

    def tuned(self, profile: Object) -> Object | None:
        """The guest's Tuned for a profile, found by its content, since its name may end in a hash of the pool's."""
        listed = self._get("tuneds", lambda: self.cluster.guest.find(TUNED, TUNING_NAMESPACE), 0)
        return next((item for item in listed if tuned_text(item, profile) is not None), None)
