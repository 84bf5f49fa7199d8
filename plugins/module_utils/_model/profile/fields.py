"""Reads a PerformanceProfile's fields, with the API's defaults."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._core.cpuset import parse_cpus

Manifest = dict[str, Any]

CPU_SETS = ("reserved", "isolated", "offlined", "shared", "ovsDpdk")
KUBELET_ANNOTATION = "kubeletconfig.experimental"
ANNOTATION_DOMAIN = "performance.openshift.io/"
# What `oc get -o yaml` adds to an object's metadata.
SERVER_METADATA = (
    *("creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "finalizers", "generateName"),
    *("generation", "managedFields", "namespace", "ownerReferences", "resourceVersion", "selfLink", "uid"),
)
DEFAULTS: dict[str, Any] = {
    "spec.cpu.balanceIsolated": True,
    "spec.globallyDisableIrqLoadBalancing": False,
    "spec.kernelPageSize": "4k",
    "spec.net.userLevelNetworking": False,
    "spec.numa.topologyPolicy": "best-effort",
    "spec.realTimeKernel.enabled": False,
    "spec.workloadHints.highPowerConsumption": False,
    "spec.workloadHints.mixedCpus": False,
    "spec.workloadHints.perPodPowerManagement": False,
    "spec.workloadHints.realTime": True,
}


def written(manifest: Any, path: str) -> Any:
    """The value at a dotted path, or None."""
    for key in path.split("."):
        manifest = manifest.get(key) if isinstance(manifest, Mapping) else None
    return manifest


def listed(manifest: Any, path: str) -> list[Manifest]:
    """The mappings in the list at a dotted path. Whoever checks the manifest reports a list of another shape."""
    entries = written(manifest, path)
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def value_of(manifest: Any, path: str) -> Any:
    value = written(manifest, path)
    return DEFAULTS.get(path) if value is None else value


def hint(profile: Any, name: str) -> bool:
    return bool(value_of(profile, f"spec.workloadHints.{name}"))


def cpus_of(profile: Any, name: str) -> frozenset[int]:
    listed = written(profile, f"spec.cpu.{name}")
    return parse_cpus("" if listed is None else listed)


def annotation(profile: Any, key: str) -> Any:
    return (written(profile, "metadata.annotations") or {}).get(key)


def affects_nodes(annotation_key: str) -> bool:
    return annotation_key == KUBELET_ANNOTATION or annotation_key.startswith(ANNOTATION_DOMAIN)
