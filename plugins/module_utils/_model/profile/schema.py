"""The fields of PerformanceProfile v2, and the normalizing of what HyperShift's strict decoder would reject."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from ..._core.cpuset import parse_cpus
from ..._core.problems import suggest
from ..names import LAST_APPLIED, check_labels, is_label_key
from .draft import Draft
from .fields import CPU_SETS, SERVER_METADATA
from .options import TOPOLOGY_POLICIES
from .pages import PAGE_KIB, size_kib

MAX_LIST_LENGTH = 40_000  # enough to name each of 8192 CPUs
MAX_ENTRIES = 1000
MAX_CMDLINE = 2048
MAX_ANNOTATIONS = 256 * 1024
STRICT_CPU_LIST = re.compile(r"(?:[0-9]+(?:-[0-9]+)?(?:,[0-9]+(?:-[0-9]+)?)*)?")
_PLACEHOLDER = re.compile(r"\$\{[^}]{0,80}\}|\$\(?[A-Za-z_]\w*\)?|\{\{.{0,80}?\}\}")
_TUNED_VARIABLE = re.compile(r"\$\{(?:f:.*|(?:not_)?isolated_\w+)\}")
_IGNORED = {"status", *(f"metadata.{key}" for key in SERVER_METADATA)}


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, (str, int)):
        raise ValueError("must be text. Put it in quotes")
    return str(value)


def _flag(value: Any) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise ValueError("must be true or false")
    return str(value).lower() == "true"


def _integer(value: Any) -> int:
    if not re.fullmatch(r"0|-?[1-9][0-9]{0,9}", str(value).strip()) or abs(int(value)) >= 2**31:
        raise ValueError("must be a whole number that fits 32 bits, with no unit and no leading zero")
    return int(value)


def cpu_list(value: Any) -> str:
    """A CPU list from text, a number or a list of either, without the spaces and empty items that Go rejects."""
    text = ",".join(map(_text, value)) if isinstance(value, (list, tuple)) else _text(value)
    if len(text) > MAX_LIST_LENGTH:
        raise ValueError(f"is longer than the limit of {MAX_LIST_LENGTH} characters")
    closed = re.sub(" ?- ?", "-", " ".join(text.split()))
    normalized = re.sub("[ ,]+", ",", closed).strip(",")
    parse_cpus(normalized)
    return normalized


def _page_size(value: Any) -> str:
    for name, kib in PAGE_KIB.items():
        if kib == size_kib(_text(value)):
            return name
    raise ValueError(f"is not a huge page size. x86 has 2M and 1G; the API knows {', '.join(PAGE_KIB)}")


def _choice(*choices: str) -> Callable[[Any], str]:
    def check(value: Any) -> str:
        if _text(value).strip().lower() not in choices:
            raise ValueError(f"is not one of {', '.join(choices)}")
        return value.strip().lower()

    return check


def _pci_id(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"0[xX][0-9a-fA-F]{1,4}", value):
        raise ValueError("must be 0x and one to four hex digits, in quotes, such as '0x8086'")
    return "0x" + value[2:]


def _kernel_arg(value: Any) -> str:
    if not _text(value).strip().isprintable():
        raise ValueError("has a line break or a control character, which would end up in the TuneD profile")
    return _text(value).strip("\r\n\t")


def _annotations(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise ValueError("must be a mapping")
    if len(str(value)) > MAX_ANNOTATIONS:
        raise ValueError("is larger than Kubernetes' limit of 256 KiB")
    for key in value:
        if not is_label_key(str(key).lower()):
            raise ValueError(f"'{key}' is not a valid annotation key")
    return {
        str(key): "" if item is None else item if isinstance(item, str) else json.dumps(item, sort_keys=True)
        for key, item in value.items()
    }


_LABELS = "labels"
SCHEMA: dict[str, Any] = {
    "apiVersion": _text,
    "kind": _text,
    "metadata": {"name": _text, "labels": _LABELS, "annotations": _annotations},
    "spec": {
        "cpu": {**dict.fromkeys(CPU_SETS, cpu_list), "balanceIsolated": _flag},
        "hardwareTuning": {"isolatedCpuFreq": _integer, "reservedCpuFreq": _integer},
        "hugepages": {
            "defaultHugepagesSize": _page_size,
            "pages": [{"size": _page_size, "count": _integer, "node": _integer}],
        },
        "kernelPageSize": _choice("4k", "64k"),
        "realTimeKernel": {"enabled": _flag},
        "additionalKernelArgs": [_kernel_arg],
        "numa": {"topologyPolicy": _choice(*TOPOLOGY_POLICIES)},
        "net": {
            "userLevelNetworking": _flag,
            "devices": [{"interfaceName": _text, "vendorID": _pci_id, "deviceID": _pci_id}],
        },
        "globallyDisableIrqLoadBalancing": _flag,
        "workloadHints": dict.fromkeys(
            ("realTime", "highPowerConsumption", "perPodPowerManagement", "mixedCpus"), _flag
        ),
        "nodeSelector": _LABELS,
        "machineConfigLabel": _LABELS,
        "machineConfigPoolSelector": _LABELS,
    },
}


def remediation(draft: Draft, path: str, value: Any, replaced: Collection[str] = ()) -> Any:
    """The field at `path` (the whole manifest for "") in a form that decodes, or None if it has an error.

    Fields in `replaced` are left out unread, since options take their place.
    """
    rule: Any = SCHEMA
    for key in filter(None, path.split(".")):
        rule = rule[key]
    return _normalize(draft, rule, path, value, replaced)


def _normalize(draft: Draft, rule: Any, path: str, value: Any, replaced: Collection[str]) -> Any:
    try:
        if isinstance(rule, dict):
            return _normalize_mapping(draft, rule, path, value, replaced)
        if isinstance(rule, list):
            return _normalize_list(draft, rule[0], path, value)
        return _normalize_value(draft, rule, path, value)
    except ValueError as error:
        # A mapping or a list is not shown: it can be large.
        draft.problems.error(draft.variable(path), None if isinstance(value, (Mapping, list)) else value, str(error))
        draft.faulty.add(path)
        return None


def _normalize_mapping(draft: Draft, rule: dict[str, Any], path: str, value: Any, replaced: Collection[str]) -> Any:
    if not isinstance(value, Mapping):
        raise ValueError(f"must be a mapping with the keys {', '.join(rule)}")
    _check_length(value)
    by_folded = {key.lower(): key for key in rule}
    normalized, seen = {}, set()
    for given, item in value.items():
        key = by_folded.get(str(given).lower())
        inner = f"{path}.{key or given}".lstrip(".")
        if inner in _IGNORED or inner in replaced:
            continue
        if key is None or key in seen:
            reason = "is given twice, in different letter case" if key else "is not a field of a PerformanceProfile"
            draft.problems.error(draft.variable(inner), None, reason, "" if key else suggest(given, rule))
            continue
        seen.add(key)
        if key != given:
            draft.problems.warn(
                draft.variable(inner), None, f"was spelt '{given}', which HyperShift rejects; normalized"
            )
        if key == "annotations" and isinstance(item, Mapping):
            item = {name: text for name, text in item.items() if name != LAST_APPLIED} or None
        result = None if item is None else _normalize(draft, rule[key], inner, item, replaced)
        if result is not None:
            normalized[key] = result
    return normalized


def _normalize_list(draft: Draft, rule: Any, path: str, value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError("must be a list. Start each entry with '- '")
    _check_length(value)
    if rule is _kernel_arg and len(" ".join(map(str, value))) > MAX_CMDLINE:
        raise ValueError(f"is longer than the {MAX_CMDLINE} characters of a kernel command line")
    # A faulty entry stays, empty, so that later messages count entries as the user does.
    return [
        _normalize(draft, rule, f"{path}[{index}]", item, ()) or ({} if isinstance(rule, dict) else "")
        for index, item in enumerate(value)
    ]


def _check_length(value: Any) -> None:
    if len(value) > MAX_ENTRIES:
        raise ValueError(f"has more than the limit of {MAX_ENTRIES} entries")


def _normalize_value(draft: Draft, rule: Any, path: str, value: Any) -> Any:
    texts = [*value, *value.values()] if rule is _LABELS and isinstance(value, Mapping) else [value]
    for text in texts:
        if isinstance(text, str):
            found = _PLACEHOLDER.search(_TUNED_VARIABLE.sub("", text[:4096]) if rule is _kernel_arg else text)
            if found:
                raise ValueError(f"holds the unexpanded placeholder {found[0]}. Fill it in, or set it with an option")
    if rule is not _LABELS:
        normalized = rule(value)
    elif isinstance(value, Mapping):
        normalized = check_labels(value, draft.variable(path), draft.problems)
    else:
        raise ValueError("must be a mapping of labels")
    # An option may take a number, a list or a mapping where the field has text.
    converted = path in draft.origins and not isinstance(value, str)
    if not converted and (normalized != value or isinstance(normalized, str) != isinstance(value, str)):
        draft.warn(path, f"HyperShift rejects this spelling; normalized to {json.dumps(normalized)[:200]}", value=value)
    return normalized
