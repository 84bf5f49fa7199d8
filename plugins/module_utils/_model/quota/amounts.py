"""The keys and amounts that a project's input may hold."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ..._core.problems import Problems, suggest
from ..._core.quantity import format_quantity, millis, parse_quantity
from ..names import is_label_key
from ..pods import COMPUTE

# The keys that count something under a pod scope. The server refuses most others there, and ignores the rest.
POD_SCOPED = ("pods", *(prefix + name for name in COMPUTE for prefix in ("", "requests.", "limits.")))
DEVICE_CLASS_SUFFIX = ".deviceclass.resource.k8s.io/devices"

_STORAGE = ("requests.storage", "ephemeral-storage", "requests.ephemeral-storage", "limits.ephemeral-storage")
_COUNTS = (
    "configmaps",
    "persistentvolumeclaims",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
    "openshift.io/imagestreams",
)
_PLAIN = (*POD_SCOPED, *_STORAGE, *_COUNTS)
_STORAGE_CLASS = ".storageclass.storage.k8s.io"
_PAGE_SIZE = re.compile(r"[1-9][0-9]{0,3}[KMG]i")
_MEBIBYTE = 2**20
_LARGEST = 2**63 - 1


@lru_cache(maxsize=4096)
def amount(text: str) -> int:
    """A quantity in thousandths, which is as exact as the server stores it."""
    return millis(text)


def same_amounts(one: Mapping[str, str], other: Mapping[str, str]) -> bool:
    return one.keys() == other.keys() and all(amount(value) == amount(other[key]) for key, value in one.items())


def compute_keys(hard: Mapping[str, str], resource: str) -> list[str]:
    """The keys of a quota that cap `cpu` or `memory`."""
    return [key for key in (resource, f"requests.{resource}", f"limits.{resource}") if key in hard]


def granted(hard: Mapping[str, str]) -> list[str]:
    """The page sizes, devices and device classes of which the quota allows some."""
    return sorted(
        key.removeprefix("requests.")
        for key, value in hard.items()
        if amount(value) and (key.endswith(DEVICE_CLASS_SUFFIX) or (key.startswith("requests.") and _is_special(key)))
    )


def check_hard(given: Mapping[Any, Any] | None, where: str, problems: Problems) -> dict[str, str]:
    """ResourceQuota keys in the spelling that the server counts, with their amounts as text."""
    hard: dict[str, str] = {}
    for written, value in (given or {}).items():
        key = _check_key(str(written), where, problems)
        text = key and check_amount(key, value, f"{where}.{written}", problems)
        if key and text:
            if key in hard and amount(hard[key]) != amount(text):
                problems.error(f"{where}.{written}", value, f"is also given as {hard[key]} under {key}", "Keep one")
            hard[key] = text
    return hard


def check_amount(key: str, value: Any, where: str, problems: Problems) -> str | None:
    text = str(value).strip()
    error = _error(key, text)
    if error:
        problems.error(where, value, *error)
    return None if error else text


@lru_cache(maxsize=4096)
def _error(key: str, text: str) -> tuple[str, str] | None:
    try:
        value = parse_quantity(text)
    except ValueError as error:
        meant = re.fullmatch(r"([0-9.]+) *([kmgt])i?b?", text, re.IGNORECASE)
        return str(error), f"Write {meant[1]}{meant[2].upper()}i" if meant and _is_bytes(key) else ""
    if not 0 <= value <= _LARGEST:
        return "is negative" if value < 0 else "is more than Kubernetes can count", ""
    if _is_bytes(key):
        if 0 < value < _MEBIBYTE:
            number = re.fullmatch(r"([0-9.]+)m?", text)
            reason = "is less than 1Mi: a bare number counts bytes, and 'm' thousandths of a byte"
            return reason, f"Write {number[1]}Mi if that is what you meant" if number else ""
    elif key in POD_SCOPED and key != "pods":
        if text[-1] in "iMGTPE":
            return "has a unit of memory", "Write cores, such as 2, or thousandths, such as 500m"
    elif value.denominator != 1:
        return "must be a whole number", ""
    return None


def _is_bytes(key: str) -> bool:
    if "/" in key:
        return key.endswith("/requests.storage")
    return key.endswith(("memory", "storage")) or "hugepages-" in key


def _is_special(key: str) -> bool:
    return "/" in key or "hugepages-" in key


def _check_key(key: str, where: str, problems: Problems) -> str | None:
    if key in _PLAIN:
        return key
    name = key.removeprefix("requests.").removeprefix("limits.")
    domain, _slash, last = key.rpartition("/")
    remediation = ""
    if name.startswith("hugepages-") and "/" not in name:
        size = name.removeprefix("hugepages-")
        if _PAGE_SIZE.fullmatch(size):
            return f"requests.hugepages-{format_quantity(parse_quantity(size), binary=True)}"
        remediation = "Spell the page size as nodes do, such as requests.hugepages-1Gi or requests.hugepages-2Mi"
    elif domain.endswith(_STORAGE_CLASS):
        if last in ("requests.storage", "persistentvolumeclaims") and is_label_key(key):
            return key
        remediation = "A storage class has the keys requests.storage and persistentvolumeclaims"
    elif domain and is_label_key(key):
        if domain == "count" or key.endswith(DEVICE_CLASS_SUFFIX):
            return key
        # The server accepts a device under any prefix, and counts it only under this one.
        return f"requests.{name}"
    problems.error(f"{where}.{key}", None, "is not a ResourceQuota key", remediation or suggest(key, _PLAIN))
    return None
