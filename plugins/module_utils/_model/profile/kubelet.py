"""The kubelet settings that a profile leads to."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

from ..._core.cpuset import format_cpus
from ..._core.quantity import format_quantity, parse_quantity
from .fields import ANNOTATION_DOMAIN, KUBELET_ANNOTATION, annotation, cpus_of, hint, value_of, written
from .kernel_args import Release
from .kubelet_delivery import delivered
from .kubelet_fields import TEXT_MAP, TYPE_OF, decode, parse_switch

DRA_ANNOTATION = f"{ANNOTATION_DOMAIN}dra-resource-management"
STATIC_POLICY = {"cpuManagerPolicy": "static", "cpuManagerReconcilePeriod": "5s"}
_DEFAULTS = {
    "kubeReserved": {"memory": "500Mi"},
    "systemReserved": {"memory": "500Mi"},
    "evictionHard": {
        "memory.available": "100Mi",
        "nodefs.available": "10%",
        "imagefs.available": "15%",
        "nodefs.inodesFree": "5%",
    },
}
_MIB = 1024 * 1024


def expected_kubelet(profile: Any, release: Release | None = None) -> dict[str, Any]:
    """What the node's kubelet will run with, as far as the profile decides it."""
    return delivered(rendered_kubelet(profile), release, from_profile=True)[0]


def rendered_kubelet(profile: Any) -> dict[str, Any]:
    """The fields of the KubeletConfiguration that the operator renders. What has an error is left out."""
    try:
        settings = decode(annotated_settings(profile))
    except ValueError:
        settings = {}
    if uses_dra(profile):
        settings.pop("cpuManagerPolicyOptions", None)
        return {**settings, "cpuManagerPolicy": "none", "topologyManagerPolicy": "none", "memoryManagerPolicy": "None"}
    policy = value_of(profile, "spec.numa.topologyPolicy")
    reserved = cpus_of(profile, "reserved") | cpus_of(profile, "ovsDpdk")
    if hint(profile, "mixedCpus"):
        reserved |= cpus_of(profile, "shared")
    settings.update(STATIC_POLICY, topologyManagerPolicy=policy, reservedSystemCPUs=format_cpus(reserved))
    for key, defaults in _DEFAULTS.items():
        settings[key] = {**defaults, **(settings.get(key) or {})}
    if policy in ("restricted", "single-numa-node"):
        kept = format_quantity(kept_bytes(settings), binary=True)
        settings["memoryManagerPolicy"] = "Static"
        settings.setdefault("reservedMemory", [{"numaNode": 0, "limits": {"memory": kept}}])
    if policy == "single-numa-node":
        settings["cpuManagerPolicyOptions"] = {"full-pcpus-only": "true", **settings.get("cpuManagerPolicyOptions", {})}
    return settings


def renders_alike(first: Any, second: Any) -> bool:
    """Whether the operator is sure to make one KubeletConfig of two profiles. A later release may know more keys."""
    try:
        one, other = annotated_settings(first), annotated_settings(second)
        all_known = len(decode(one)) == len(one) and len(decode(other)) == len(other)
        same_memory = decode(one).get("reservedMemory") == decode(other).get("reservedMemory")
        return all_known and same_memory and not uses_dra(first) and rendered_kubelet(first) == rendered_kubelet(second)
    except (ValueError, TypeError, AttributeError):
        return False


def plain_kubelet(profile: Any) -> dict[str, Any]:
    """The settings of a KubeletConfig that takes the place of the profile: none of the operator's defaults."""
    settings = {**annotated_settings(profile), **STATIC_POLICY}
    for key, path in (
        ("reservedSystemCPUs", "spec.cpu.reserved"),
        ("topologyManagerPolicy", "spec.numa.topologyPolicy"),
    ):
        if written(profile, path) is not None:
            settings[key] = written(profile, path)
    return settings


def annotated_settings(profile: Any) -> dict[str, Any]:
    """The settings in the profile's annotation, as they are written. Raises ValueError if it is no JSON object."""
    text = annotation(profile, KUBELET_ANNOTATION)
    try:
        settings = {} if text is None else json.loads(text)
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"is not valid JSON ({error})") from None
    if not isinstance(settings, dict):
        raise ValueError("must be a JSON object")
    return {key: value for key, value in settings.items() if value is not None}


def with_text_values(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, with YAML's `true` and `1` as text where the kubelet wants text."""
    result = dict(settings)
    for key in settings:
        if TYPE_OF.get(key) == TEXT_MAP and isinstance(result[key], Mapping):
            result[key] = {
                name: json.dumps(value) if isinstance(value, (int, float)) else value
                for name, value in result[key].items()
            }
    return result


def kept_memory_mib(kubelet: Mapping[str, Any]) -> int:
    """The memory that the kubelet keeps from pods. A threshold in percent is not counted."""
    return math.ceil(kept_bytes(kubelet) / _MIB)


def kept_memory_on_nodes(kubelet: Mapping[str, Any]) -> dict[int, int]:
    return {node: math.ceil(size / _MIB) for node, size in bytes_on_nodes(kubelet).items()}


def bytes_on_nodes(kubelet: Mapping[str, Any]) -> dict[int, Fraction]:
    entries = kubelet.get("reservedMemory") or []
    return {int(entry.get("numaNode", 0)): parse_quantity(entry["limits"].get("memory", 0)) for entry in entries}


def kept_bytes(kubelet: Mapping[str, Any]) -> Fraction:
    total = Fraction(0)
    for value in (
        (kubelet.get("kubeReserved") or {}).get("memory", 0),
        (kubelet.get("systemReserved") or {}).get("memory", "1Gi"),  # OpenShift's default
        (kubelet.get("evictionHard") or _DEFAULTS["evictionHard"]).get("memory.available", 0),
    ):
        with suppress(ValueError):  # a percentage, or an error that the rules report
            total += parse_quantity(value)
    return total


def uses_dra(profile: Any) -> bool:
    return bool(parse_switch(annotation(profile, DRA_ANNOTATION)))
