"""What HyperShift and the Node Tuning Operator have made of a profile, in the control-plane namespace.

These objects are upstream's internals. They are found by label and used as more evidence; a wait works without them.
"""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.documents import load_documents
from ..._core.problems import Finding, ValidationError
from ..._core.waiting import blocker
from ..._model.objects import Object, condition, labels_of, name_of
from ..._model.profile.build import KUBELET_CONFIG, Tuning, describe_tuning
from ..._model.profile.compare import differences
from ..._model.resources import CONFIG_MAP
from ..probe import SHORT_GRACE
from ..profiles import units_missing
from .cluster import POOL_LABEL, Cluster

_MIRROR = "hypershift.openshift.io/performanceprofile-config"
_TUNED = "hypershift.openshift.io/tuned-config"
_GENERATED = "hypershift.openshift.io/nto-generated-machine-config"
_STATUS = "hypershift.openshift.io/nto-generated-performance-profile-status"
_PROFILE_NAME = "hypershift.openshift.io/performanceProfileName"


@dataclass(frozen=True)
class Rendering:
    """One pool's ConfigMaps."""

    config_maps: list[Object]

    def _documents(self, label: str, key: str, of_profile: bool = False) -> list[Object]:
        found: list[Object] = []
        for item in self.config_maps:
            if labels_of(item).get(label) == "true" and (not of_profile or _PROFILE_NAME in labels_of(item)):
                try:
                    found += load_documents((item.get("data") or {}).get(key, ""), name_of(item))
                except ValidationError:
                    continue
        return [document for document in found if isinstance(document, dict)]

    def mirrors(self, profile: Object) -> bool:
        return any(not differences(mirror, profile) for mirror in self._documents(_MIRROR, "tuning"))

    def has_tuned(self) -> bool:
        return bool(self._documents(_TUNED, "tuning", of_profile=True))

    def has_node_configs(self, tuning: Tuning) -> bool:
        """Whether the profile's MachineConfig exists, and its KubeletConfig holds the wanted settings."""
        by_kind = {document.get("kind"): document for document in self._documents(_GENERATED, "config", True)}
        # Before 4.23 the operator copies the reserved CPUs as they were spelt; describe_tuning normalizes them.
        kubelet = describe_tuning(by_kind[KUBELET_CONFIG]).kubelet if KUBELET_CONFIG in by_kind else {}
        keys = ("reservedSystemCPUs", "topologyManagerPolicy")
        agrees = all(kubelet.get(key) == tuning.kubelet[key] for key in keys if key in tuning.kubelet)
        agrees &= kubelet.get("allowedUnsafeSysctls") == tuning.kubelet.get("allowedUnsafeSysctls")
        machine = by_kind.get("MachineConfig")
        return bool(machine and kubelet and agrees and not units_missing(machine, tuning.manifest))

    def has_profile_configs(self) -> bool:
        return bool(self._documents(_GENERATED, "config", of_profile=True))

    def kernel_arguments(self) -> list[str]:
        documents = self._documents(_GENERATED, "config")
        return [argument for item in documents for argument in item.get("spec", {}).get("kernelArguments") or []]

    def blockers(self, node_names: list[str]) -> list[Finding]:
        for status in self._documents(_STATUS, "status"):
            state = condition({"status": status}, "Degraded")
            reason, message = state.get("reason", ""), " ".join(state.get("message", "").split())
            # Upstream gives this reason for a degraded node of any pool.
            elsewhere = reason == "TunedProfileDegraded" and not any(name in message for name in node_names)
            if state.get("status") == "True" and not elsewhere:
                return [blocker(f"the profile is Degraded ({reason}: {message})", SHORT_GRACE, "degraded")]
        return []


def read_renderings(cluster: Cluster) -> dict[str, Rendering] | None:
    """By pool, or None if the namespace may not be read."""
    found = cluster.find_in_control_plane(CONFIG_MAP, POOL_LABEL)
    by_pool: dict[str, Rendering] = {}
    for item in found or []:
        by_pool.setdefault(labels_of(item)[POOL_LABEL], Rendering([])).config_maps.append(item)
    return None if found is None else by_pool
