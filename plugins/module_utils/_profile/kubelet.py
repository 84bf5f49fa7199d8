"""The kubelet settings that a profile leads to."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from .._common.cpuset import format_cpus
from .._common.quantity import format_quantity, parse_quantity
from .draft import Draft
from .fields import ANNOTATION_DOMAIN, KUBELET_ANNOTATION, annotation, cpus_of, hint, value_of, written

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
_KEPT = (("kubeReserved", "memory"), ("systemReserved", "memory"), ("evictionHard", "memory.available"))
_UNTUNED = {"systemReserved": {"memory": "1Gi"}, "evictionHard": {"memory.available": "100Mi"}}  # OpenShift's own
_TEXT_MAPS = (*_DEFAULTS, "evictionSoft", "cpuManagerPolicyOptions", "topologyManagerPolicyOptions")
_FORCED = (*STATIC_POLICY, "reservedSystemCPUs", "topologyManagerPolicy")
_MIB = 1024 * 1024


def expected_kubelet(profile: Any) -> dict[str, Any]:
    """The fields of the KubeletConfiguration that the operator renders. An annotation with a fault is left out."""
    try:
        settings = annotated_settings(profile)
    except ValueError:
        settings = {}
    if _uses_dra(profile):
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
        kept = format_quantity(_kept_bytes(settings), binary=True)
        settings["memoryManagerPolicy"] = "Static"
        settings.setdefault("reservedMemory", [{"numaNode": 0, "limits": {"memory": kept}}])
    if policy == "single-numa-node":
        settings["cpuManagerPolicyOptions"] = {"full-pcpus-only": "true", **settings.get("cpuManagerPolicyOptions", {})}
    return settings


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
    """The settings in the profile's annotation. Raises ValueError for what the operator or the kubelet fails on."""
    text = annotation(profile, KUBELET_ANNOTATION)
    try:
        settings = {} if text is None else json.loads(text)
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"is not valid JSON ({error})") from None
    if not isinstance(settings, dict):
        raise ValueError("must be a JSON object")
    settings = {key: value for key, value in settings.items() if value is not None}
    for key in _TEXT_MAPS:
        values = settings.get(key, {})
        if not isinstance(values, dict) or not all(isinstance(value, str) for value in values.values()):
            raise ValueError(f"{key} must be a mapping with text values")
    for key in _DEFAULTS:
        for name, value in settings.get(key, {}).items():
            try:
                parse_quantity(value.removesuffix("%") if key == "evictionHard" else value)
            except ValueError as error:
                raise ValueError(f"{key}.{name} = '{value}' {error}") from None
    try:
        kept_memory_on_nodes(settings)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise ValueError("reservedMemory must be a list such as [{numaNode: 0, limits: {memory: 1100Mi}}]") from None
    return settings


def check_kubelet(draft: Draft, kubelet_only: bool) -> None:
    profile = draft.manifest
    where = draft.variable("metadata.annotations")
    if draft.origins.get("metadata.annotations") != "kubelet_config":
        where += f".{KUBELET_ANNOTATION}"
    if _uses_dra(profile) and hint(profile, "mixedCpus"):
        draft.error("spec.workloadHints.mixedCpus", "cannot be combined with the annotation dra-resource-management")
    try:
        given = annotated_settings(profile)
    except ValueError as error:
        draft.problems.error(where, None, str(error))
        return
    expected = {**_UNTUNED, **plain_kubelet(profile)} if kubelet_only else expected_kubelet(profile)
    for key in _FORCED:
        if key in given and given[key] != expected.get(key, given[key]):
            draft.problems.warn(f"{where}.{key}", given[key], f"is overridden with '{expected[key]}'", "Leave it out")
    for key in ("systemReservedCgroup", "kubeReservedCgroup"):
        if given.get(key):
            draft.problems.error(f"{where}.{key}", given[key], "the kubelet does not start with this and reserved CPUs")
    if expected.get("memoryManagerPolicy") != "Static":
        return
    threshold = expected.get("evictionHard", {}).get("memory.available", "")
    on_nodes, kept = sum(_bytes_on_nodes(expected).values()), _kept_bytes(expected)
    if threshold.endswith("%"):
        if "reservedMemory" not in given:
            reason = "the operator cannot add a percentage to the reserved memory that this topology policy needs"
            draft.problems.error(f"{where}.evictionHard", threshold, reason, "Give memory.available in Mi")
    elif on_nodes != kept:
        total = format_quantity(kept, binary=True)
        reason = f"must add up to {total} (kubeReserved, systemReserved, evictionHard), or the kubelet does not start"
        draft.problems.error(f"{where}.reservedMemory", given.get("reservedMemory"), reason)


def with_text_values(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, with YAML's `true` and `1` as text where the kubelet wants text."""
    result = dict(settings)
    for key in _TEXT_MAPS:
        if isinstance(result.get(key), Mapping):
            result[key] = {
                name: json.dumps(value) if isinstance(value, (int, float)) else value
                for name, value in result[key].items()
            }
    return result


def kept_memory_mib(kubelet: Mapping[str, Any]) -> int:
    """The memory that the kubelet keeps from pods. A threshold in percent is not counted."""
    return math.ceil(_kept_bytes({**_UNTUNED, **kubelet}) / _MIB)


def kept_memory_on_nodes(kubelet: Mapping[str, Any]) -> dict[int, int]:
    return {node: math.ceil(size / _MIB) for node, size in _bytes_on_nodes(kubelet).items()}


def _bytes_on_nodes(kubelet: Mapping[str, Any]) -> dict[int, Fraction]:
    entries = kubelet.get("reservedMemory") or []
    return {int(entry.get("numaNode", 0)): parse_quantity(entry["limits"].get("memory", 0)) for entry in entries}


def _kept_bytes(kubelet: Mapping[str, Any]) -> Fraction:
    values = [str((kubelet.get(key) or {}).get(name, 0)) for key, name in _KEPT]
    return sum((parse_quantity(value) for value in values if not value.endswith("%")), Fraction(0))


def _uses_dra(profile: Any) -> bool:
    value = annotation(profile, f"{ANNOTATION_DOMAIN}dra-resource-management")
    return bool(re.fullmatch("1|t|T|true|True|TRUE", str(value)))
