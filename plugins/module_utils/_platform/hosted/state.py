"""Reads a hosted cluster's pools, ConfigMaps and nodes, in a number of requests that does not grow with them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..._core.documents import load_documents
from ..._core.problems import Problems, ValidationError
from ..._model.node_config.manifests import API_VERSIONS
from ..._model.node_config.patch import TUNED_KIND
from ..._model.node_config.stored import Held, matches, winning_entry
from ..._model.objects import Object, is_ours, labels_of, name_of
from ..._model.profile.fields import written
from ..._model.resources import CONFIG_MAP, WORKER_LABEL
from ..ownership import NodeConfigAnnotation, TuningAnnotation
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
            stored = target.stored.get("tuning")
            if stored and not stored.lost and not _belongs(stored.config_map, target.name):
                target.other_profile = stored.manifest
            target.held = self.held(target.name)

    def held(self, pool: str) -> list[Held]:
        """The Tuneds, MachineConfigs and ContainerRuntimeConfigs in the ConfigMaps that a pool lists."""
        live, found = self.pools.get(pool), []
        labels = [labels_of(node) for node in self.nodes.get(pool, [])]
        labels.append({**(written(live, "spec.nodeLabels") or {}), POOL_LABEL: pool, WORKER_LABEL: ""})

        def selects(entry: Object) -> bool:
            return any(matches(entry.get("match"), each) for each in labels)

        for key, name in dict.fromkeys(listed_by(live)):
            holder = self.config_maps.get(name, {})
            documents = _documents(holder, key, API_VERSIONS)
            exclusive = len(documents) == 1 and self.users_of(name) == {pool}
            for item in documents:
                kind = written(item, "kind")
                if isinstance(kind, str) and kind in API_VERSIONS and isinstance(written(item, "metadata.name"), str):
                    ours = _belongs(holder, pool) and NodeConfigAnnotation.read(holder) is not None
                    entry = winning_entry(item, selects, "tuning" in self.tunings(live)) if kind == TUNED_KIND else None
                    found.append(Held(item, holder, ours, exclusive, entry))
        return found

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


def listed_by(pool: Object | None) -> list[tuple[str, str]]:
    """The data key and the name of each ConfigMap that a pool lists."""
    return [
        (key, one["name"]) for key, field in REFERENCE_LISTS.items() for one in written(pool, f"spec.{field}") or []
    ]


def _belongs(config_map: Object, pool: str) -> bool:
    return (TuningAnnotation.read(config_map) or TuningAnnotation()).pool == pool


def _documents(config_map: Object, key: str, kinds: Iterable[str]) -> list[Any]:
    """Empty for a text that cannot be read, or that names none of the kinds."""
    text = (config_map.get("data") or {}).get(key, "")
    try:
        return load_documents(text, key) if any(kind in text for kind in kinds) else []
    except ValidationError:
        return []


def stored_tuning(config_map: Object | None, key: str) -> StoredTuning | None:
    documents = _documents(config_map or {}, key, [_KINDS[key]])
    manifest = next((item for item in documents if written(item, "kind") == _KINDS[key]), None)
    return StoredTuning(config_map, key, manifest, len(documents) == 1) if config_map and manifest else None


def _lost_profiles(
    cluster: Cluster, pools: dict[str, Object], config_maps: dict[str, Object]
) -> dict[str, StoredTuning]:
    """While a listed ConfigMap is missing or unreadable, HyperShift freezes the pool and keeps its last copy."""

    def is_lost(name: str) -> bool:
        found = config_maps.get(name)
        return found is None or (
            is_ours(found) and not NodeConfigAnnotation.read(found) and stored_tuning(found, "tuning") is None
        )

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
