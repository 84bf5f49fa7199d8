"""One reading of a standalone cluster. Each list is read when it is first needed, and once for all pools."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..._core.problems import Problems
from ..._kube.client import Client
from ..._model.node_config.manifests import ROLE
from ..._model.node_config.patch import PROFILE_PREFIX
from ..._model.node_config.stored import Held, matches, winning_entry
from ..._model.objects import (
    ANNOTATION_PREFIX,
    Object,
    annotations_of,
    is_ours,
    is_terminating,
    labels_of,
    name_of,
    shown,
)
from ..._model.profile.build import Tuning
from ..._model.profile.compare import Difference, differences
from ..._model.profile.fields import written
from ..._model.resources import NODE, PERFORMANCE_PROFILE, TUNING_NAMESPACE, WORKER_LABEL, Resource
from ..._model.selectors import selects
from ..evictions import DISRUPTION_BUDGET
from ..ownership import NodeConfigAnnotation, TuningAnnotation, release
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
    ROLE_PREFIX,
    RUNTIME,
    roles_of,
)
from .existing import choose_nodes, measure
from .machine_sets import SET_LABEL, node_labels
from .profile import beside_others

# Stored format: on a node that we gave a pool's role, that pool's name. It stays until the node is back in `worker`.
JOINED = ANNOTATION_PREFIX + "joined"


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
    def runtime_configs(self) -> dict[str, Object]:
        return self._by_name(RUNTIME)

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
    def budgets(self) -> list[Object]:
        return self.client.find(DISRUPTION_BUDGET)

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
        return self._selecting(self.kubelet_configs, pool)

    def runtime_configs_of(self, pool: str) -> list[Object]:
        return self._selecting(self.runtime_configs, pool)

    def _selecting(self, configs: dict[str, Object], pool: str) -> list[Object]:
        labels = labels_of(self.pools[pool]) if pool in self.pools else {ROLE: pool}
        return [
            one
            for one in configs.values()
            if not one["metadata"].get("ownerReferences")
            if (selector := one["spec"].get("machineConfigPoolSelector")) and selects(selector, labels)
        ]

    def held(self, pool: str, coming: Sequence[Mapping[str, str]] = ()) -> list[Held]:
        """The pool's Tuneds, MachineConfigs and ContainerRuntimeConfigs, but for those that operators make.

        `coming` has the labels of nodes that have yet to join it.
        """
        labels = [*map(labels_of, self.nodes.get(pool, [])), *coming]
        others = [name for name in self.pools if name != pool]

        def selects_nodes(entry: Object) -> bool:
            by_label = (entry.get("match") or not entry.get("machineConfigLabels")) and any(
                matches(entry.get("match"), each) for each in labels or [{}]
            )
            return bool(by_label) or self._takes(pool, entry.get("machineConfigLabels"))

        def held(item: Object, exclusive: bool, entry: Object | None = None) -> Held:
            ours = (TuningAnnotation.read(item) or TuningAnnotation()).pool == pool
            return Held(item, item, ours, exclusive or ours, entry)

        found = [held(one, True) for one in self.machine_configs.values() if labels_of(one)[ROLE] == pool]
        for one in self.runtime_configs_of(pool):
            found.append(held(one, not any(one in self.runtime_configs_of(other) for other in others)))
        for one in self.tuneds.values():
            entry = winning_entry(one, selects_nodes, self.profile_of(pool) is not None)
            by_role = (
                entry
                and not entry.get("match")
                and len(one["spec"]["recommend"]) == 1
                and entry.get("machineConfigLabels")
            )
            tuned = held(one, bool(by_role) and not any(self._takes(other, by_role) for other in others), entry)
            found += [tuned] if entry or tuned.ours else []
        return [one for one in found if not is_terminating(one.item) and (one.ours or not _is_generated(one.item))]

    def _takes(self, pool: str, labels: Any) -> bool:
        """Whether a pool takes MachineConfigs with these labels, as a new one will those of its role and of worker."""
        if pool not in self.pools:
            return labels in ({ROLE: pool}, {ROLE: "worker"})
        return bool(labels) and selects(self.pools[pool]["spec"].get("machineConfigSelector") or {}, labels)

    def profile_names(self) -> dict[str, str | None]:
        """A profile that is of no pool has its name all the same."""
        by_pool = {name_of(found): pool for pool in self.pools if (found := self.profile_of(pool))}
        return {by_pool.get(name, f"that {name} selects"): name for name in self.profiles}

    def complete(self, target: Target, problems: Problems) -> None:
        name = target.name
        target.live, target.nodes = self.pools.get(name), self.nodes.get(name, [])
        spec, profile = target.pool.node_config, target.pool.profile
        kubelet_only = profile["kubelet_only"] if profile else spec and spec.allowed_unsafe_sysctls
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
        if (stored := target.stored.get("tuning")) and not is_ours(stored.config_map):
            target.other_profile = stored.manifest
        if spec or NodeConfigAnnotation.read(target.live):
            given = {**target.pool.labels, **target.node_selector}
            target.held = self.held(
                name, [{**labels, **given} for labels in map(labels_of, target.nodes)] or [{WORKER_LABEL: "", **given}]
            )


def _is_generated(item: Object) -> bool:
    by_operator = any(key.endswith("/generated-by-controller-version") for key in annotations_of(item))
    named = re.fullmatch(rf"default|{PROFILE_PREFIX}.*|50-(nto|performance)-.*|9[789]-.*-generated-.*", name_of(item))
    return bool(by_operator or named or item["metadata"].get("ownerReferences"))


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
