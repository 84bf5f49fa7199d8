"""The values with which a kubelet does not start. Nothing upstream looks at them before a node has booted with them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..._core.durations import duration_seconds
from ..._core.problems import Finding, invalid, suggest
from ..._core.quantity import parse_quantity
from .kubelet_delivery import POLICY_OPTIONS
from .options import TOPOLOGY_POLICIES

_CHOICES = {
    "configMapAndSecretChangeDetectionStrategy": ("Get", "Cache", "Watch"),
    "hairpinMode": ("none", "hairpin-veth", "promiscuous-bridge"),
    "memoryManagerPolicy": ("None", "Static"),
    "tlsMinVersion": ("VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"),
    "topologyManagerPolicy": TOPOLOGY_POLICIES,
    "topologyManagerScope": ("container", "pod"),
}
_NUMA_LIMIT = "max-allowable-numa-nodes"
_ACROSS_CORES, _ACROSS_NUMA = "distribute-cpus-across-cores", "distribute-cpus-across-numa"
_BY_CACHE = "prefer-align-cpus-by-uncorecache"
_SIGNALS = (
    *("memory.available", "allocatableMemory.available", "pid.available"),
    *(f"{disk}fs.{what}" for disk in ("node", "image", "container") for what in ("available", "inodesFree")),
)
_MEMBERS = {
    "cpuManagerPolicyOptions": (
        *("full-pcpus-only", "strict-cpu-reservation", "align-by-socket", _ACROSS_CORES, _ACROSS_NUMA, _BY_CACHE),
    ),
    "topologyManagerPolicyOptions": ("prefer-closest-numa-nodes", _NUMA_LIMIT),
    "enforceNodeAllocatable": ("pods", "none"),  # the others need a cgroup, which reserved CPUs rule out
    **dict.fromkeys(("kubeReserved", "systemReserved"), ("cpu", "memory", "ephemeral-storage", "pid")),
    **dict.fromkeys(("evictionHard", "evictionSoft", "evictionSoftGracePeriod", "evictionMinimumReclaim"), _SIGNALS),
}
_RIVAL_OPTIONS = (
    *((_ACROSS_CORES, other) for other in ("full-pcpus-only", _ACROSS_NUMA, _BY_CACHE)),
    (_BY_CACHE, _ACROSS_NUMA),
)
_MOST = 2**31 - 1
_RANGES = {
    **dict.fromkeys(("eventBurst", "eventRecordQPS", "kubeAPIBurst", "kubeAPIQPS", "maxPods"), (0, _MOST)),
    **dict.fromkeys(("podsPerCore", "registryBurst", "registryPullQPS"), (0, _MOST)),
    **dict.fromkeys(("containerLogMaxWorkers", "maxParallelImagePulls", "nodeLeaseDurationSeconds"), (1, _MOST)),
    **dict.fromkeys(("imageGCHighThresholdPercent", "imageGCLowThresholdPercent"), (0, 100)),
    **dict.fromkeys(("healthzPort", "port", "readOnlyPort"), (0, 65535)),
    "containerLogMaxFiles": (2, _MOST),
    "nodeStatusMaxImages": (-1, _MOST),
    "oomScoreAdj": (-1000, 1000),
}
NAMESPACED_SYSCTL = re.compile(
    r"(net|fs[./]mqueue)[./].+|kernel[./](sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)\*?"
)


def value_errors(settings: Mapping[str, Any]) -> Iterator[Finding]:
    """`settings` are decoded. Each error's variable is its path in them."""
    for field, value in settings.items():
        if field in _CHOICES:
            yield from _unknown(field, [value], _CHOICES[field])
        elif field in _RANGES and not _RANGES[field][0] <= value <= _RANGES[field][1]:
            least, most = _RANGES[field]
            yield invalid(
                field, value, f"must be from {least} to {most}" if most < _MOST else f"must be at least {least}"
            )
        elif field in _MEMBERS:
            yield from _unknown(field, value, _MEMBERS[field])
            for name, text in value.items() if isinstance(value, Mapping) else ():
                if name in _MEMBERS[field] and (reason := _entry_error(field, name, text)):
                    yield invalid(f"{field}.{name}", text, reason)
    if "containerLogMaxSize" in settings and (reason := _amount_error(settings["containerLogMaxSize"])):
        yield invalid("containerLogMaxSize", settings["containerLogMaxSize"], reason)
    for name in settings.get("allowedUnsafeSysctls", ()):
        if not NAMESPACED_SYSCTL.fullmatch(str(name)):
            remediation = "A pod can have its own net.*, fs.mqueue.*, kernel.shm*, kernel.msg* and kernel.sem"
            yield invalid("allowedUnsafeSysctls", name, "is not a namespaced sysctl", remediation)
    for entry in settings.get("reservedMemory", ()):
        if not all(map(parse_quantity, entry["limits"].values())):
            yield invalid("reservedMemory", entry, "cannot be zero", "Leave that NUMA node out")
    for field in ("systemReservedCgroup", "kubeReservedCgroup"):
        if field in settings:
            yield invalid(field, settings[field], "cannot be combined with reserved CPUs")
    yield from _contradictions(settings)


def _unknown(field: str, words: Iterable[Any], known: Iterable[str]) -> Iterator[Finding]:
    return (invalid(field, word, "is unknown", suggest(word, known)) for word in words if word not in tuple(known))


def _entry_error(field: str, name: str, text: str) -> str | None:
    if name == _NUMA_LIMIT:
        return None if re.fullmatch("[0-9]{1,9}", text) and int(text) >= 8 else "must be a whole number from 8 up"
    if field in POLICY_OPTIONS:
        return None if text in ("true", "false") else "must be true or false"
    if field == "evictionSoftGracePeriod":
        return "must be a duration such as 30s" if duration_seconds(text) is None else None
    if field.startswith("eviction") and text.endswith("%"):
        percent = re.fullmatch(r"[0-9]+\.?[0-9]*|\.[0-9]+", text[:-1])
        return None if percent and float(percent[0]) <= 100 else "must be from 0% to 100%"
    return _amount_error(text, may_be_zero=field not in ("evictionHard", "evictionSoft"))


def _amount_error(text: str, may_be_zero: bool = True) -> str | None:
    try:
        amount = parse_quantity(text)
    except ValueError as error:
        return str(error)
    return "cannot be negative" if amount < 0 else None if amount or may_be_zero else "cannot be zero, though 0% can"


def _contradictions(settings: Mapping[str, Any]) -> Iterator[Finding]:
    options = {name for name, text in settings.get("cpuManagerPolicyOptions", {}).items() if text == "true"}
    for first, second in _RIVAL_OPTIONS:
        if {first, second} <= options:
            yield invalid("cpuManagerPolicyOptions", first, f"cannot be combined with {second}")
    if "align-by-socket" in options and settings.get("topologyManagerPolicy") == "single-numa-node":
        yield invalid("cpuManagerPolicyOptions", "align-by-socket", "cannot be combined with single-numa-node")
    for signal, threshold in settings.get("evictionSoft", {}).items():
        if signal not in settings.get("evictionSoftGracePeriod", {}) and threshold not in ("0%", "100%"):
            yield invalid("evictionSoft", signal, "has no grace period", "Give it one in evictionSoftGracePeriod")
    low, high = settings.get("imageGCLowThresholdPercent", 80), settings.get("imageGCHighThresholdPercent", 85)
    if low >= high:
        yield invalid("imageGCHighThresholdPercent", high, f"must be above imageGCLowThresholdPercent, which is {low}")
    whole, critical = (settings.get(f"shutdownGracePeriod{part}", "0s") for part in ("", "CriticalPods"))
    if (duration_seconds(critical) or 0) > (duration_seconds(whole) or 0):
        yield invalid(
            "shutdownGracePeriodCriticalPods", critical, f"is longer than shutdownGracePeriod, which is {whole}"
        )
