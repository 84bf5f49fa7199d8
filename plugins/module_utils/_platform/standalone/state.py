"""One reading of a standalone cluster. Each list is read when it is first needed, and once for all pools."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..._core.problems import Problems
from ..._kube.client import Client
from ..._model.objects import ANNOTATION_PREFIX, Object, annotations_of, is_ours, labels_of, name_of, shown
from ..._model.profile.build import Tuning
from ..._model.profile.compare import Difference, differences
from ..._model.profile.fields import written
from ..._model.resources import NODE, PERFORMANCE_PROFILE, TUNING_NAMESPACE, Resource
from ..._model.selectors import selects
from ..ownership import release
from ..profiles import StoredTuning
from ..target import Target
from ..tuned import TUNED, TUNED_PROFILE, tuned_text
from .cluster import (
    CONFIG_POOL,
    INFRASTRUCTURE,
    KUBELET,
    MACHINE,
    MACHINE_CONFIG,
    MACHINE_NAMESPACE,
    MACHINE_SET,
    MCO,
    ROLE_PREFIX,
    roles_of,
)
from .existing import choose_nodes, measure
from .machine_sets import SET_LABEL, node_labels
from .profile import beside_others

# Stored format: on a node that we gave a pool's role, that pool's name. It stays until the node is back in `worker`.
JOINED = ANNOTATION_PREFIX + "joined"
ROLE = MCO + "role"


@dataclass
class ClusterState:
    client: Client
    release: str | None = None
    # By name. A rendered MachineConfig never changes, so readings share these.
    rendered: dict[str, Object] = field(default_factory=dict)

    def again(self) -> ClusterState:
        return ClusterState(self.client, self.release, self.rendered)

    def _by_name(self, resource: Resource, namespace: str | None = None) -> dict[str, Object]:
        return {name_of(item): item for item in self.client.stream(resource, namespace)}

    @cached_property
    def infrastructure(self) -> Object:
        return (self.client.get(INFRASTRUCTURE, "cluster") or {}).get("status") or {}

    @cached_property
    def pools(self) -> dict[str, Object]:
        return self._by_name(CONFIG_POOL)

    @cached_property
    def all_nodes(self) -> dict[str, Object]:
        return self._by_name(NODE)

    @cached_property
    def nodes(self) -> dict[str, list[Object]]:
        """By role. A master is in the pool master alone, whichever other roles it has."""
        by_role: dict[str, list[Object]] = {}
        for node in self.all_nodes.values():
            for role in ["master"] if "master" in roles_of(node) else roles_of(node):
                by_role.setdefault(role, []).append(node)
        return by_role

    @cached_property
    def profiles(self) -> dict[str, Object]:
        return self._by_name(PERFORMANCE_PROFILE)

    @cached_property
    def kubelet_configs(self) -> dict[str, Object]:
        return self._by_name(KUBELET)

    @cached_property
    def machine_sets(self) -> dict[str, Object]:
        return self._by_name(MACHINE_SET, MACHINE_NAMESPACE)

    @cached_property
    def machine_configs(self) -> dict[str, Object]:
        """Those that are rendered from. The rendered ones, which are large and many, have no role."""
        return {name_of(item): item for item in self.client.stream(MACHINE_CONFIG, labels=ROLE)}

    @cached_property
    def _machines(self) -> dict[str, Object]:
        return self._by_name(MACHINE, MACHINE_NAMESPACE)

    @cached_property
    def tuned_states(self) -> dict[str, Object]:
        return self._by_name(TUNED_PROFILE, TUNING_NAMESPACE)

    @cached_property
    def tuneds(self) -> dict[str, Object]:
        return self._by_name(TUNED, TUNING_NAMESPACE)

    def tuned(self, profile: Object) -> Object | None:
        return next((item for item in self.tuneds.values() if tuned_text(item, profile) is not None), None)

    def config(self, pool: str) -> Object:
        """The rendered MachineConfig that the pool's nodes should run. It is empty until there is one."""
        name = written(self.pools.get(pool), "spec.configuration.name")
        if name and name not in self.rendered and (found := self.client.get(MACHINE_CONFIG, name)):
            self.rendered[name] = found
        return self.rendered.get(name, {})

    def sets_of(self, pool: str) -> list[Object]:
        return [one for one in self.machine_sets.values() if ROLE_PREFIX + pool in node_labels(one["spec"]["template"])]

    def machines_of(self, machine_set: str) -> list[Object]:
        return [one for one in self._machines.values() if labels_of(one).get(SET_LABEL) == machine_set]

    def node_of(self, machine: Object) -> Object | None:
        return self.all_nodes.get(written(machine, "status.nodeRef.name"))

    def joined(self, pool: str) -> list[Object]:
        return [node for node in self.all_nodes.values() if annotations_of(node).get(JOINED) == pool]

    def profile_of(self, pool: str) -> Object | None:
        selecting = (
            one for one in self.profiles.values() if ROLE_PREFIX + pool in (one["spec"].get("nodeSelector") or {})
        )
        return next(selecting, None)

    def kubelet_configs_of(self, pool: str) -> list[Object]:
        """Other than the one that a profile makes. An empty selector selects no pool."""
        labels = labels_of(self.pools[pool]) if pool in self.pools else {ROLE: pool}
        return [
            one
            for one in self.kubelet_configs.values()
            if not one["metadata"].get("ownerReferences")
            if (selector := one["spec"].get("machineConfigPoolSelector")) and selects(selector, labels)
        ]

    def profile_names(self) -> dict[str, str | None]:
        """A profile that is of no pool has its name all the same."""
        by_pool = {name_of(found): pool for pool in self.pools if (found := self.profile_of(pool))}
        return {by_pool.get(name, f"that {name} selects"): name for name in self.profiles}

    def complete(self, target: Target, problems: Problems) -> None:
        name = target.name
        target.live, target.nodes = self.pools.get(name), self.nodes.get(name, [])
        kubelet_only = (target.pool.profile or {}).get("kubelet_only")
        own = (one for one in self.kubelet_configs_of(name) if is_ours(one) or kubelet_only)
        for key, found in (("tuning", self.profile_of(name)), ("config", next(own, None))):
            if found:
                target.stored[key] = StoredTuning(found, key, as_manifest(found))
        if target.pool.nodes is not None:
            target.nodes = choose_nodes(self.all_nodes, target.pool, problems)
            target.pool = replace(target.pool, replicas=len(target.nodes))
            if target.pool.profile is not None and not target.pool.profile["topology"]:
                target.measured = measure(self.client, target, problems)
        elif sets := self.sets_of(name):
            template = sets[0]["spec"]["template"]
            target.labels, target.taints = node_labels(template), template["spec"].get("taints") or []


def as_manifest(item: Object) -> Object:
    """A profile or a KubeletConfig without what the server, its operator and we have added to it."""
    manifest = copy.deepcopy(shown(item))
    release(manifest)
    manifest["metadata"] = {
        key: value for key in ("name", "labels", "annotations") if (value := manifest["metadata"].get(key))
    }
    manifest["spec"].pop("machineConfigPoolSelector" if item["kind"] == KUBELET.kind else "", None)
    return manifest


def tuning_differences(stored: Object, tuning: Tuning) -> list[Difference]:
    """Labels and annotations that other tools have put on the resource are no difference."""
    return differences(stored, beside_others(stored, tuning.manifest))
