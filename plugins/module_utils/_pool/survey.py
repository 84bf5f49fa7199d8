"""Reads a hosted cluster's pools, ConfigMaps and nodes, in a number of requests that does not grow with them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .._common.documents import load_documents
from .._common.problems import Refused
from .._kube.client import Client, Object
from .._kube.connection import connect_guest, connect_management, read_hosted_cluster, required_cluster
from .._kube.objects import labels_of, name_of
from .._kube.resources import CONFIG_MAP, NODE, NODE_POOL, POOL_LABEL

# For each data key of a ConfigMap: the NodePool's list that refers to it, and the kind that tunes CPUs in it.
REFERENCE_LISTS = {"tuning": "tuningConfig", "config": "config"}
_KINDS = {"tuning": "PerformanceProfile", "config": "KubeletConfig"}


@dataclass(frozen=True)
class Cluster:
    management: Client
    guest: Client
    hosted: Object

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

    def read_pools(self) -> dict[str, Object]:
        """Every pool of the namespace: names are unique there, whichever cluster a pool belongs to."""
        return _by_name(self.management.find(NODE_POOL, self.namespace))

    def read_nodes(self) -> dict[str, list[Object]]:
        by_pool: dict[str, list[Object]] = {}
        for node in self.guest.find(NODE, labels=POOL_LABEL):
            by_pool.setdefault(labels_of(node)[POOL_LABEL], []).append(node)
        return by_pool


@dataclass(frozen=True)
class StoredTuning:
    """A PerformanceProfile or a KubeletConfig in a ConfigMap. `alone` is False if other documents share the key."""

    config_map: Object
    key: str
    manifest: Object
    alone: bool = True

    @property
    def name(self) -> str:
        return name_of(self.config_map)


@dataclass(frozen=True)
class Survey:
    cluster: Cluster
    pools: dict[str, Object]
    config_maps: dict[str, Object]
    nodes: dict[str, list[Object]]

    @classmethod
    def take(cls, cluster: Cluster) -> Survey:
        config_maps = _by_name(cluster.management.find(CONFIG_MAP, cluster.namespace))
        return cls(cluster, cluster.read_pools(), config_maps, cluster.read_nodes())

    def tunings(self, pool: Object | None) -> dict[str, StoredTuning]:
        """The pool's profile (key `tuning`) and its KubeletConfig (key `config`), as far as it has them."""
        found = {}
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
    except Refused:
        return None
    matches = (item for item in documents if isinstance(item, dict) and item.get("kind") == _KINDS[key])
    manifest = next(matches, None)
    return StoredTuning(config_map, key, manifest, len(documents) == 1) if manifest else None


def _by_name(items: Iterable[Object]) -> dict[str, Object]:
    return {name_of(item): item for item in items}
