"""Finds the pod template in a manifest of any kind, and checks that its shape can be reasoned about."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..._core.quantity import parse_quantity
from ..objects import Object, name_of
from ..pods import all_containers

_PLACES = (("spec", "template"), ("spec", "jobTemplate", "spec", "template"))
_POD_SPEC_MAPPINGS = ("nodeSelector", "affinity", "overhead", "resources")
_POD_SPEC_LISTS = ("containers", "initContainers", "tolerations", "volumes")


@dataclass
class Template:
    """`replicas` is how many pods run at once, or None for one on each node."""

    owner: Object
    pod: Object
    replicas: int | None
    admitted: bool = False  # the spec is as the server's admission made it
    replaces: Object | None = None  # the spec of the running pods that this run's rolling update is to replace
    hook: frozenset[str] = frozenset()  # the events at which it runs, if it is a chart's hook

    @property
    def title(self) -> str:
        return title_of(self.owner)

    @property
    def spec(self) -> Object:
        return self.pod["spec"]

    @property
    def annotations(self) -> dict[str, str]:
        return self.pod["metadata"].get("annotations", {})

    def count(self, nodes: int | None) -> int:
        """A DaemonSet counts as ready only with a pod, so it needs a node."""
        return (nodes or 1) if self.replicas is None else self.replicas


def title_of(manifest: Object) -> str:
    return f"{manifest['kind']} {name_of(manifest)}"


def dig(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def is_core(manifest: Object, kind: str) -> bool:
    return (manifest["apiVersion"], manifest["kind"]) == ("v1", kind)


def pod_of(manifest: Object) -> Object | None:
    """The part of the manifest, not a copy, that has a pod's `metadata` and `spec`."""
    if is_core(manifest, "Pod"):
        return manifest
    places = (dig(manifest, *place) for place in _PLACES)
    return next((place for place in places if dig(place, "spec", "containers") is not None), None)


def templates_of(manifests: list[Object]) -> list[Template]:
    """Each holds a copy of its pod, which predictions may change."""
    pods = ((manifest, pod_of(manifest)) for manifest in manifests)
    return [Template(manifest, copy.deepcopy(pod), _replicas(manifest)) for manifest, pod in pods if pod]


def _replicas(manifest: Object) -> Any:
    if manifest["kind"] == "DaemonSet":
        return None
    spec = dig(manifest, "spec", "jobTemplate", "spec") or manifest["spec"]
    if manifest["kind"] in ("Job", "CronJob"):
        counts = [spec.get("parallelism", 1), *([spec["completions"]] if "completions" in spec else [])]
        return min(counts) if all(isinstance(count, int) for count in counts) else counts[0]
    return spec.get("replicas", 1)


def shape_errors(manifest: Object, pod: Object) -> Iterator[str]:
    spec = pod.get("spec")
    if not isinstance(spec, dict) or not spec.get("containers"):
        yield "its pod has no containers"
        return
    shapes = [f"{key} must be a mapping" for key in _POD_SPEC_MAPPINGS if not isinstance(spec.get(key, {}), dict)]
    shapes += [f"{key} must be a list of mappings" for key in _POD_SPEC_LISTS if not _lists_mappings(spec.get(key, []))]
    replicas = _replicas(manifest)
    if replicas is not None and (type(replicas) is not int or replicas < 0):
        shapes.append(f"its count of pods, {replicas!r}, must be a whole number from 0")
    yield from shapes
    if shapes:
        return
    yield from text_errors(pod.get("metadata", {}), "its pod's")
    yield from _resource_errors(spec, "its pod")
    yield from _resource_errors({"resources": {"requests": spec.get("overhead", {})}}, "its overhead")
    for container in all_containers(spec):
        if not isinstance(container.get("name"), str):
            yield "a container has no name"
        elif not _lists_mappings(container.get("ports", [])):
            yield f"the ports of container {container['name']} must be a list of mappings"
        else:
            yield from _resource_errors(container, f"container {container['name']}")


def text_errors(metadata: Any, whose: str) -> Iterator[str]:
    for section in ("labels", "annotations"):
        entries = metadata.get(section, {}) if isinstance(metadata, dict) else None
        if not isinstance(entries, dict):
            yield f"{whose} {section} must be a mapping"
            continue
        for key, value in entries.items():
            if not isinstance(value, str):
                yield f"the value of {key} in {whose} {section} must be text, so put it in quotes"


def _lists_mappings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _resource_errors(holder: Object, whose: str) -> Iterator[str]:
    resources = holder.get("resources", {})
    for side in ("requests", "limits"):
        given = resources.get(side, {}) if isinstance(resources, dict) else None
        if not isinstance(given, dict):
            yield f"the {side} of {whose} must be a mapping under resources"
            continue
        for name, value in given.items():
            try:
                if parse_quantity(value) < 0:
                    raise ValueError("is negative")
            except ValueError as error:
                yield f"{side}.{name} of {whose}, {value!r}, {error}"


def account_of(spec: Object) -> str:
    return str(spec.get("serviceAccountName") or spec.get("serviceAccount") or "default")
