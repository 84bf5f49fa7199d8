"""Compares two PerformanceProfiles, or two KubeletConfigs, by what they mean.

A spelling that HyperShift rejects never equals one that it accepts, so a stored manifest with one gets rewritten.
"""

from __future__ import annotations

import copy
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..._core.cpuset import format_cpus, parse_cpus
from ..._core.quantity import parse_quantity
from .cmdline import PAGE_KEYS, meaning, split_args
from .fields import CPU_SETS, DEFAULTS, KUBELET_ANNOTATION, SERVER_METADATA, Manifest, affects_nodes, written
from .kubelet import renders_alike
from .schema import STRICT_CPU_LIST

Path = tuple[str, ...]

_CPU_FIELDS = (*(f"spec.cpu.{name}" for name in CPU_SETS), "spec.kubeletConfig.reservedSystemCPUs")
_QUANTITY_MAPS = ("kubeReserved", "systemReserved", "evictionHard", "evictionSoft", "limits")
_WHOLE = ("spec.nodeSelector", "spec.machineConfigLabel", "spec.machineConfigPoolSelector")
# Left empty, these mean nothing. An empty hardwareTuning or unknown block is an error.
_BLOCKS = (
    *("", "metadata", "metadata.labels", "metadata.annotations", "spec", "spec.cpu", "spec.hugepages", "spec.net"),
    *("spec.numa", "spec.realTimeKernel", "spec.workloadHints", "spec.kubeletConfig"),
)
_IGNORED = {"status", "spec.kubeletConfig.apiVersion", "spec.kubeletConfig.kind"}
_IGNORED.update(f"metadata.{key}" for key in SERVER_METADATA)
_LIVE = ("spec.net.", "spec.globallyDisableIrqLoadBalancing.", "metadata.labels.")


@dataclass(frozen=True)
class Difference:
    """`before` and `after` are as written, None if left out. A `live` change applies without a rollout."""

    field: str
    before: Any
    after: Any
    live: bool

    def __str__(self) -> str:
        before, after = ("unset" if value is None else json.dumps(value) for value in (self.before, self.after))
        return f"{self.field}: {before} -> {after}"


def differences(stored: Manifest, wanted: Manifest) -> list[Difference]:
    if stored.get("kind") != wanted.get("kind"):
        return [Difference("kind", stored.get("kind"), wanted.get("kind"), False)]
    # HyperShift hashes a KubeletConfig whole, its metadata included.
    hashed = wanted.get("kind") == "KubeletConfig"
    return [
        Difference(".".join(path), old, new, not hashed and _is_live(path, stored, wanted))
        for path, old, new in _changes(stored, wanted)
    ]


def keep_spelling(stored: Manifest, wanted: Manifest) -> Manifest:
    """A manifest that means `wanted`, in which each field that does not change is as in `stored`."""
    if stored.get("kind") != wanted.get("kind"):
        return copy.deepcopy(wanted)
    result = json.loads(json.dumps(stored))
    for path, _old, new in sorted(_changes(stored, wanted), key=lambda change: change[2] is not None):
        _put(result, path, copy.deepcopy(new))
    return result


def _put(holder: dict[str, Any], path: Path, value: Any) -> None:
    """Sets a field, or with None removes it, and any mapping that this leaves empty."""
    key = path[0]
    if len(path) > 1:
        inner = holder[key] if isinstance(holder.get(key), dict) else {}
        _put(inner, path[1:], value)
        value = inner or None
    if value is None:
        holder.pop(key, None)
    else:
        holder[key] = value


def _changes(stored: Manifest, wanted: Manifest) -> Iterator[tuple[Path, Any, Any]]:
    old, new = dict(_leaves(stored, ())), dict(_leaves(wanted, ()))
    for path in sorted(old.keys() | new.keys()):
        # HyperShift overwrites a KubeletConfig's selector.
        if wanted.get("kind") == "KubeletConfig" and path == ("spec", "machineConfigPoolSelector"):
            continue
        if _meaning(path, old.get(path)) != _meaning(path, new.get(path)):
            yield path, old.get(path), new.get(path)


def _leaves(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    field = ".".join(path)
    if field in _IGNORED:
        return
    may_be_empty = field in _BLOCKS or field.startswith("spec.kubeletConfig.")
    if isinstance(value, Mapping) and field not in _WHOLE and (value or may_be_empty):
        for key, item in value.items():
            yield from _leaves(item, (*path, str(key)))
    else:
        yield path, value


def _is_live(path: Path, stored: Manifest, wanted: Manifest) -> bool:
    if path == ("metadata", "annotations", KUBELET_ANNOTATION):
        return renders_alike(stored, wanted)
    if path[:2] == ("spec", "hardwareTuning") and len(path) == 3:
        # The frequencies are TuneD's alone. Only whether there are any shows in the kernel's arguments.
        frequencies = (written(each, ".".join(path)) for each in (stored, wanted))
        return all(isinstance(value, int) and value > 0 for value in frequencies)
    if path[:2] == ("metadata", "annotations"):
        return len(path) > 2 and not affects_nodes(path[2])
    return f"{'.'.join(path)}.".startswith(_LIVE)


def _meaning(path: Path, value: Any) -> Any:
    field = ".".join(path)
    if value is None or value == [] or (value == "" and field in _CPU_FIELDS) or (value == {} and field in _WHOLE):
        value = DEFAULTS.get(field)
    try:
        if field in _CPU_FIELDS and isinstance(value, str) and STRICT_CPU_LIST.fullmatch(value):
            return "cpus", format_cpus(parse_cpus(value))
        if path == ("metadata", "annotations", KUBELET_ANNOTATION):
            return _settings(json.loads("{}" if value is None else value), "")
        if field == "spec.additionalKernelArgs" and isinstance(value, list):
            return _kernel_args(value)
        if field in ("spec.hugepages.pages", "spec.net.devices") and isinstance(value, list):
            zero = {"count": 0} if path[-1] == "pages" else {}
            return sorted(_text({**zero, **{k: v for k, v in item.items() if v is not None}}) for item in value)
        if path[:2] == ("spec", "kubeletConfig"):
            return _settings(value, path[-2])
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    return _text(value)


def _text(value: Any) -> str:
    """Unlike Python's ==, this tells 1 from true."""
    return json.dumps(value, sort_keys=True)


def _kernel_args(entries: list[str]) -> dict[str, list[Any]]:
    """Order counts among the values of one name, and among the arguments for huge pages."""
    by_name: dict[str, list[Any]] = {}
    for key, value in map(meaning, split_args(" ".join(entries))):
        values = by_name.setdefault("hugepages" if key in PAGE_KEYS else key, [])
        if values[-1:] != [(key, value)]:
            values.append((key, value))
    return by_name


def _settings(value: Any, holder: str, name: str = "") -> Any:
    """Kubelet settings with their quantities as numbers. `holder` is the key of the mapping that `value` is in."""
    if isinstance(value, Mapping):
        return {key: _settings(item, name, key) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_settings(item, holder, name) for item in value]
    if holder in _QUANTITY_MAPS and isinstance(value, str) and not value.endswith("%"):
        return parse_quantity(value)
    return _text(value)
