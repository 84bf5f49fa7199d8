"""The API server's rules for names and labels, applied before anything is sent."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .._core.problems import Problems

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"
_SUBDOMAIN = re.compile(rf"{DNS_LABEL}(?:\.{DNS_LABEL})*")
_LABEL_TEXT = re.compile(r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")


def check_name(name: str, where: str, problems: Problems, dots: bool = False, longest: int = 63) -> bool:
    valid = len(name) <= longest and bool(_SUBDOMAIN.fullmatch(name)) and (dots or "." not in name)
    if not valid:
        punctuation = "'-' or '.'" if dots else "'-'"
        remediation = f"Use at most {longest} lower-case letters, digits and inner {punctuation}"
        problems.error(where, name, "is not a valid Kubernetes name", remediation)
    return valid


def is_label_key(key: str) -> bool:
    prefix, slash, name = key.rpartition("/")
    return bool(_LABEL_TEXT.fullmatch(name)) and (
        not slash or (len(prefix) <= 253 and bool(_SUBDOMAIN.fullmatch(prefix)))
    )


def is_label_value(value: str) -> bool:
    return not value or bool(_LABEL_TEXT.fullmatch(value))


def check_labels(labels: Mapping[Any, Any], where: str, problems: Problems) -> dict[str, str]:
    """The labels as text. An unquoted `true` or `3` means what it spells, and an empty value is ''."""
    rule = "Use at most 63 letters, digits and inner '-', '_' or '.'"
    checked = {}
    for key, value in labels.items():
        text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
        if not is_label_key(str(key)):
            problems.error(where, key, "is not a valid label key", rule + ", after an optional 'domain/'")
        if isinstance(value, float):
            problems.error(f"{where}.{key}", value, "was read as a number, which drops final zeros", "Put it in quotes")
        elif not is_label_value(text):
            problems.error(f"{where}.{key}", value, "is not a valid label value", rule)
        checked[str(key)] = text
    return checked


PLATFORM_OPTION: dict[str, Any] = {"type": "str", "choices": ["hosted", "standalone"], "default": "hosted"}


def namespace_of(cluster: Mapping[str, Any]) -> str:
    """What comes before a cluster's name in ownership tags and reports. A standalone cluster has no namespace."""
    return "standalone" if cluster.get("platform") == "standalone" else str(cluster.get("namespace") or "clusters")
