"""A HostedCluster, with its management cluster and its guest."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..._core.problems import Problems
from ..._core.task import Task
from ..._kube.client import ApiError, Client
from ..._kube.connection import connect_guest, connect_management, read_hosted_cluster, required_cluster
from ..._model.earlier import Earlier
from ..._model.objects import Object, labels_of, name_of
from ..._model.pools import PoolSpec
from ..._model.resources import CONFIG_MAP, NODE, NODE_POOL, Resource
from ..base import Platform

POOL_LABEL = "hypershift.openshift.io/nodePool"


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


def _by_name(items: Iterable[Object]) -> dict[str, Object]:
    return {name_of(item): item for item in items}


class Hosted(Platform):
    """Without the option `hosted_cluster`, the connection options address the guest itself."""

    @cached_property
    def cluster(self) -> Cluster:
        return Cluster.connect(self._params, self._where)

    @cached_property
    def client(self) -> Client:
        return self.cluster.guest if self._params.get("hosted_cluster") else connect_management(self._params)

    @property
    def release(self) -> str | None:
        return self.cluster.release if self._params.get("hosted_cluster") else None

    def check_pool(self, pool: PoolSpec, problems: Problems) -> None:
        for key in ("nodes", "server_group_policy"):
            if getattr(pool, key) is not None:
                remediation = "Leave it out, or set platform: standalone in cnf_cluster"
                problems.error(f"{pool.where}.{key}", None, "is for a standalone cluster", remediation)

    def node_selector(self, pool: str) -> dict[str, str]:
        return {POOL_LABEL: pool}

    def select_pools(self, pools: Sequence[str]) -> str:
        return f"{POOL_LABEL} in ({','.join(pools)})"

    def pool_of(self, node: Object) -> str | None:
        return labels_of(node).get(POOL_LABEL)

    def coming_nodes(self, task: Task, nodes: Iterable[Object]) -> list[Object]:
        earlier, planned, emptied = Earlier(task), [], set()
        for change in task.earlier:
            if change.target.startswith(f"{NODE_POOL.kind} "):
                spec = (change.after or {}).get("spec", {})
                if spec.get("replicas") or spec.get("autoScaling"):
                    planned.append({"metadata": {}, "spec": {"taints": spec.get("taints")}})
                elif spec.get("replicas") == 0:
                    emptied.add(change.target.rpartition("/")[2])
        staying = (node for node in nodes if self.pool_of(node) not in emptied)
        return [*filter(None, (earlier.leaves(NODE, name_of(node), node) for node in staying)), *planned]
