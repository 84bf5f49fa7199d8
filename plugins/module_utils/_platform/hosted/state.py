"""Reads a hosted cluster's pools, ConfigMaps and nodes, in a number of requests that does not grow with them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._core.documents import load_documents
from ..._core.problems import ValidationError
from ..._kube.client import ApiError, Client
from ..._kube.connection import connect_guest, connect_management, read_hosted_cluster, required_cluster
from ..._model.objects import Object, is_ours, labels_of, name_of
from ..._model.resources import CONFIG_MAP, NODE, NODE_POOL, POOL_LABEL, Resource
from ..profiles import StoredTuning

# For each data key of a ConfigMap: the NodePool's list that refers to it, and the kind that tunes CPUs in it.
REFERENCE_LISTS = {"tuning": "tuningConfig", "config": "config"}
_KINDS = {"tuning": "PerformanceProfile", "config": "KubeletConfig"}


@dataclass(frozen=True)
class Cluster:
    management: Client
    guest: Client
    hosted: Object
    _forbidden: set[Resource] = field(default_factory=set)  # in the control-plane namespace

    @classmethod
    def connect(cls, params: Mapping[str, Any], where: str = "hosted_cluster") -> Cluster:
        named, management = required_cluster(params), connect_management(params)
        hosted = read_hosted_cluster(management, named, where)
        return cls(management, connect_guest(management, hosted, params), hosted)

    @property
    def name(self) -> str:
        return name_of(self.hosted)

    @property
    def namespace(self) -> str:
        return self.hosted["metadata"]["namespace"]

    @property
    def control_plane_namespace(self) -> str:
        return f"{self.namespace}-{self.name.replace('.', '-')}"

    @property
    def release(self) -> str | None:
        """The control plane's version, which is that of its Node Tuning Operator. None during an upgrade."""
        history = self.hosted.get("status", {}).get("version", {}).get("history") or []
        if history:
            upgrading = len(history) > 1 and history[0].get("state") != "Completed"
            return None if upgrading else history[0].get("version") or None
        tagged = re.search(r":(\d+\.\d+\.\d+)[^/@]*$", self.hosted["spec"]["release"]["image"])
        return tagged[1] if tagged else None

    def find_in_control_plane(
        self, resource: Resource, labels: str | None = None, fields: str | None = None
    ) -> list[Object] | None:
        """None if the login may not list them, which is an optional right."""
        if resource in self._forbidden:
            return None
        try:
            return self.management.find(resource, self.control_plane_namespace, labels, fields)
        except ApiError as error:
            if error.status != 403:
                raise
            self._forbidden.add(resource)
            return None

    def read_config_maps(self) -> dict[str, Object]:
        return _by_name(self.management.find(CONFIG_MAP, self.namespace))

    def read_pools(self) -> dict[str, Object]:
        """Every pool of the namespace: names are unique there, whichever cluster a pool belongs to."""
        return _by_name(self.management.find(NODE_POOL, self.namespace))

    def read_nodes(self) -> dict[str, list[Object]]:
        by_pool: dict[str, list[Object]] = {}
        for node in self.guest.find(NODE, labels=POOL_LABEL):
            by_pool.setdefault(labels_of(node)[POOL_LABEL], []).append(node)
        return by_pool


@dataclass(frozen=True)
class PoolsState:
    cluster: Cluster
    pools: dict[str, Object]
    config_maps: dict[str, Object]
    nodes: dict[str, list[Object]]
    lost: dict[str, StoredTuning]  # by pool

    @classmethod
    def read(cls, cluster: Cluster) -> PoolsState:
        config_maps, pools = cluster.read_config_maps(), cluster.read_pools()
        return cls(cluster, pools, config_maps, cluster.read_nodes(), _lost_profiles(cluster, pools, config_maps))

    def tunings(self, pool: Object | None) -> dict[str, StoredTuning]:
        """The pool's profile (key `tuning`) and its KubeletConfig (key `config`), as far as it has them."""
        found = {"tuning": self.lost[name_of(pool)]} if pool and name_of(pool) in self.lost else {}
        for key, references in REFERENCE_LISTS.items():
            for reference in (pool["spec"].get(references) or []) if pool else []:
                stored = stored_tuning(self.config_maps.get(reference["name"]), key)
                if stored:
                    found[key] = stored
        return found

    def users_of(self, config_map: str) -> set[str]:
        return {
            name
            for name, pool in self.pools.items()
            for references in REFERENCE_LISTS.values()
            if {"name": config_map} in (pool["spec"].get(references) or [])
        }


def stored_tuning(config_map: Object | None, key: str) -> StoredTuning | None:
    text = ((config_map or {}).get("data") or {}).get(key, "")
    if config_map is None or _KINDS[key] not in text:
        return None
    try:
        documents = load_documents(text, f"ConfigMap {name_of(config_map)}")
    except ValidationError:
        return None
    matches = (item for item in documents if isinstance(item, dict) and item.get("kind") == _KINDS[key])
    manifest = next(matches, None)
    return StoredTuning(config_map, key, manifest, len(documents) == 1) if manifest else None


def _lost_profiles(
    cluster: Cluster, pools: dict[str, Object], config_maps: dict[str, Object]
) -> dict[str, StoredTuning]:
    """While a listed ConfigMap is missing or unreadable, HyperShift freezes the pool and keeps its last copy."""

    def is_lost(name: str) -> bool:
        found = config_maps.get(name)
        return found is None or (is_ours(found) and stored_tuning(found, "tuning") is None)

    by_copy = {
        f"{entry['name']}-{name}": (name, entry["name"])
        for name, pool in pools.items()
        if pool["spec"]["clusterName"] == cluster.name
        for entry in pool["spec"].get("tuningConfig") or []
        if is_lost(entry["name"])
    }
    lost = {}
    for copy in (by_copy and cluster.find_in_control_plane(CONFIG_MAP, POOL_LABEL)) or []:
        if name_of(copy) in by_copy and (stored := stored_tuning(copy, "tuning")):
            pool, name = by_copy[name_of(copy)]
            stored.manifest.pop("status", None)
            stored.manifest["metadata"].pop("creationTimestamp", None)
            holder = config_maps.get(name) or {"metadata": {"name": name}}
            lost[pool] = StoredTuning(holder, "tuning", stored.manifest, lost=True)
    return lost


def _by_name(items: Iterable[Object]) -> dict[str, Object]:
    return {name_of(item): item for item in items}
