"""A pool's `node_config`, checked as far as that needs neither a file nor the pool's profile."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

from ..._core.problems import Problems, suggest
from ..objects import Object
from ..profile.kubelet_values import NAMESPACED_SYSCTL
from .runtime import check_runtime

NODE_CONFIG_OPTIONS: dict[str, dict[str, Any]] = {
    "sysctls": {"type": "dict", "default": {}},
    "kernel_modules": {"type": "list", "elements": "str", "default": []},
    "allowed_unsafe_sysctls": {"type": "list", "elements": "str", "default": []},
    "kdump": {"type": "bool", "default": False},
    "container_runtime": {"type": "dict", "default": {}},
    "manifests": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {"src": {"type": "path"}, "definition": {"type": "raw"}, "keep": {}},
    },
}
MODULE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,54}")
_SYSCTL_NAME = re.compile(r"[a-z]+(?:[./][A-Za-z0-9_][A-Za-z0-9_-]{0,63}){1,12}")
_SYSCTL_ROOTS = ("abi", "crypto", "debug", "dev", "fs", "kernel", "net", "sunrpc", "user", "vm")
# TuneD takes these for a comment, a variable, or a comparison with the present value.
_NOT_LITERAL = re.compile(r"(?:^|\s)[#;]|\$\{|^[<>]|^=[<>]|[^ -~]")
# NewAllowlist in the kubelet's sysctl package refuses what is in no namespace, and then the kubelet exits.
_PATTERN = re.compile(r"(?:[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?[./])*(?:[a-z0-9][-_a-z0-9]*)?[a-z0-9*]")
MOST_ENTRIES = 500


@dataclass(frozen=True)
class NodeConfigSpec:
    where: str
    sysctls: dict[str, str] = field(default_factory=dict)
    kernel_modules: list[str] = field(default_factory=list)
    allowed_unsafe_sysctls: list[str] = field(default_factory=list)
    kdump: bool = False
    container_runtime: Object = field(default_factory=dict)
    manifests: list[dict[str, Any]] = field(
        default_factory=list
    )  # each with `src`, `definition` or `keep`, not yet read


class NodeConfigPlan(TypedDict):
    """What the nodes must have. The settings include what the pool's own `manifests` give."""

    sysctls: dict[str, str]
    kernel_modules: list[str]
    allowed_unsafe_sysctls: list[str]
    kdump: bool
    container_runtime: Object
    manifests: list[Object]
    tuned_profile: str | None  # None if the pool has no Tuned patch


def check_node_config(given: Mapping[str, Any] | None, where: str, problems: Problems) -> NodeConfigSpec | None:
    """`given` has passed NODE_CONFIG_OPTIONS. None if it asks for nothing."""
    if not given or not any(given.values()):
        return None
    for key, value in given.items():
        if key != "kdump" and len(value) > MOST_ENTRIES:
            problems.error(f"{where}.{key}", None, f"has {len(value)} entries, and the limit is {MOST_ENTRIES}")
            return None
    for name in (name for name in given["kernel_modules"] if not MODULE_NAME.fullmatch(name)):
        remediation = "Give the name alone, as modprobe takes it. Parameters need a MachineConfig under manifests"
        problems.error(f"{where}.kernel_modules", name, "is not the name of a kernel module", remediation)
    for index, entry in enumerate(given["manifests"]):
        if not _has_one_source(entry):
            problems.error(f"{where}.manifests[{index}]", None, "needs exactly one of src, definition and keep")
    return NodeConfigSpec(
        where,
        _sysctls(given["sysctls"], f"{where}.sysctls", problems),
        sorted(set(map(module_name, given["kernel_modules"]))),
        _allowed(given["allowed_unsafe_sysctls"], f"{where}.allowed_unsafe_sysctls", problems),
        given["kdump"],
        check_runtime(given["container_runtime"], f"{where}.container_runtime", problems),
        list(filter(_has_one_source, given["manifests"])),
    )


def _has_one_source(entry: Mapping[str, Any]) -> bool:
    return sum(value is not None for value in entry.values()) == 1


def module_name(name: str) -> str:
    """To the kernel, a dash and an underscore in a module's name are the same."""
    return name.replace("-", "_")


def sysctl_name(name: str) -> str:
    """With dots as separators. If a name's first separator is a slash, the two change roles, as in sysctl.d."""
    return name.translate(str.maketrans("./", "/.")) if re.match(r"[^.]*/", name) else name


def sysctl_path(name: str) -> str:
    return "/proc/sys/" + name.translate(str.maketrans("./", "/."))


def is_literal(value: str) -> bool:
    return not _NOT_LITERAL.search(value)


def is_plain_sysctl(name: str, value: str) -> bool:
    """Whether `sysctls` can say it."""
    return bool(_SYSCTL_NAME.fullmatch(name) and name.partition(".")[0] in _SYSCTL_ROOTS) and is_literal(value)


def _allowed(names: list[str], where: str, problems: Problems) -> list[str]:
    valid = set(names)
    for name in names:
        if len(name) > 253 or not _PATTERN.fullmatch(name) or not NAMESPACED_SYSCTL.fullmatch(name):
            reason = "is not a sysctl that a pod has a value of its own for, so the kubelet would not start"
            remediation = "Allow only net.*, fs.mqueue.*, kernel.shm*, kernel.msg* and kernel.sem. Others go in sysctls"
            problems.error(where, name, reason, remediation)
            valid.discard(name)
    return sorted(valid)


def _sysctls(given: Mapping[Any, Any], where: str, problems: Problems) -> dict[str, str]:
    checked: dict[str, str] = {}
    for key, value in given.items():
        name, parts = sysctl_name(str(key)), value if isinstance(value, list) else [value]
        text, root = " ".join(re.split("[ \t]+", " ".join(map(str, parts)).strip())), name.partition(".")[0]
        if not _SYSCTL_NAME.fullmatch(name):
            problems.error(where, key, "is not the name of a sysctl", "Write it as in net.core.somaxconn: 8192")
        elif root not in _SYSCTL_ROOTS:
            problems.error(where, key, f"is not a sysctl: /proc/sys has no {root}", suggest(root, _SYSCTL_ROOTS))
        elif not parts or any(isinstance(part, bool) or not isinstance(part, (str, int)) for part in parts):
            problems.error(f"{where}.{key}", value, "must be a whole number or text", "A switch is 1 or 0")
        elif not is_literal(text):
            reason = "would not be taken literally by TuneD, which has comments, variables and comparisons"
            problems.error(f"{where}.{key}", value, reason, "Give a plain value on one line, or a Tuned in manifests")
        elif checked.setdefault(name, text) != text:
            problems.error(f"{where}.{key}", value, f"is given as {name} too, with another value", "Keep one")
    return dict(sorted(checked.items()))
