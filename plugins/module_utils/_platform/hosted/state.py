"""Reads a hosted cluster's pools, ConfigMaps and nodes, in a number of requests that does not grow with them."""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.documents import load_documents
from ..._core.problems import Problems, ValidationError
from ..._model.objects import Object, is_ours, name_of
from ..._model.resources import CONFIG_MAP
from ..profiles import StoredTuning
from ..target import Target
from .cluster import POOL_LABEL, Cluster

# For each data key of a ConfigMap: the NodePool's list that refers to it, and the kind that tunes CPUs in it.
REFERENCE_LISTS = {"tuning": "tuningConfig", "config": "config"}
_KINDS = {"tuning": "PerformanceProfile", "config": "KubeletConfig"}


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

    def complete(self, target: Target, problems: Problems) -> None:
        target.live = self.pools.get(target.name)
        target.nodes, target.stored = self.nodes.get(target.name, []), self.tunings(target.live)
        if target.live:
            spec = target.live["spec"]
            target.labels, target.taints = spec.get("nodeLabels") or {}, spec.get("taints") or []
            target.in_place = spec["management"]["upgradeType"] == "InPlace"
            target.drain_timeout = drain_timeout(target.live)

    def tunings(self, pool: Object | None) -> dict[str, StoredTuning]:
        found = {"tuning": self.lost[name_of(pool)]} if pool and name_of(pool) in self.lost else {}
        for key, references in REFERENCE_LISTS.items():
            for reference in (pool["spec"].get(references) or []) if pool else []:
                stored = stored_tuning(self.config_maps.get(reference["name"]), key)
                if stored:
                    found[key] = stored
        return found

    @property
    def release(self) -> str | None:
        return self.cluster.release

    def profile_names(self) -> dict[str, str | None]:
        return {
            name: (stored.manifest.get("metadata") or {}).get("name")
            for name, pool in self.pools.items()
            if pool["spec"]["clusterName"] == self.cluster.name and (stored := self.tunings(pool).get("tuning"))
        }

    def users_of(self, config_map: str) -> set[str]:
        return {
            name
            for name, pool in self.pools.items()
            for references in REFERENCE_LISTS.values()
            if {"name": config_map} in (pool["spec"].get(references) or [])
        }


def drain_timeout(pool: Object) -> str | None:
    """An update in place ignores it."""
    return pool["spec"].get("nodeDrainTimeout") if pool["spec"]["management"]["upgradeType"] == "Replace" else None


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
