"""CRI-O's high-performance annotations, which do nothing, without a word, unless all their conditions hold."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..._core.problems import closest, suggest
from ..objects import Object
from ..pods import all_containers
from .answers import Answers
from .templates import Template, dig

_OFF = ("disable|true|enable", "disable")  # enable says what holds anyway
_VALUES = {
    "cpu-quota.crio.io": _OFF,
    "cpu-load-balancing.crio.io": _OFF,
    "irq-load-balancing.crio.io": (_OFF[0] + "|housekeeping", "disable"),
    "cpu-c-states.crio.io": ("enable|disable|max_latency:[0-9]+", "enable, disable or max_latency:<microseconds>"),
    "cpu-freq-governor.crio.io": ("[a-z]+", "a governor's name"),
    "cpu-shared.crio.io": ("enable", "enable"),
}
_NEARLY = 0.88
# What CRI-O reads since which version (cri-o/cri-o, internal/runtimehandlerhooks/high_performance_hooks_linux.go).
_WHOLE_POD_ONLY = ("cpu-c-states.crio.io", "cpu-freq-governor.crio.io")
_BY_CONTAINER, _HOUSEKEEPING = (1, 36, 4), (1, 34, 3)


def crio_annotations(template: Template) -> list[str]:
    return [key for key in template.annotations if key.partition("/")[0] in _VALUES]


def check_annotations(
    template: Template,
    plan: Object,
    exclusive: dict[str, int],
    expected: bool,
    findings: Answers,
    runtimes: Sequence[str],
) -> None:
    """`runtimes` are the versions that the pool's nodes report, such as `cri-o://1.33.4-2.rhaos4.20.el9`."""
    errors = list(_errors(template, plan, exclusive))
    versions = [re.match(r"cri-o://([0-9]+)\.([0-9]+)\.([0-9]+)", runtime) for runtime in runtimes]
    oldest = min((tuple(map(int, one.groups())) for one in versions if one), default=None) if all(versions) else None
    for what, least, remediation in _recent(template):
        needs = f"{what} needs CRI-O {_dotted(least)} or later"
        if oldest is None:
            reason = f"{needs}, and the version on the nodes of {plan['name']} is not known"
            findings.add("warning", "pinned", "crio_annotation", template.title, reason, remediation)
            findings.add("unknown", "pinned", "crio_annotation", template.title, f"{what} may do nothing")
        elif oldest < least:
            errors.append((f"{needs}, and will do nothing on the {_dotted(oldest)} of {plan['name']}", remediation))
    for reason, remediation in errors:
        findings.add(
            "error" if expected else "warning", "pinned", "crio_annotation", template.title, reason, remediation
        )
    for key in crio_annotations(template):
        if template.annotations[key] == "true" and _VALUES[key.partition("/")[0]][1] == "disable":
            reason = f"{key}: 'true' is deprecated, and means disable"
            findings.add("warning", "pinned", "crio_annotation", template.title, reason, "Write disable")
        elif key.startswith("cpu-freq-governor."):
            reason = f"with {key} the container does not start on a node that lacks the governor, as most VMs do"
            findings.add("warning", "pinned", "crio_annotation", template.title, reason, "Leave it out on VMs")


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def _recent(template: Template) -> Iterator[tuple[str, tuple[int, ...], str]]:
    for key in crio_annotations(template):
        name, _slash, container = key.partition("/")
        if container and name not in (*_WHOLE_POD_ONLY, "cpu-shared.crio.io"):
            yield key, _BY_CONTAINER, f"Write {name}, which holds for each pinned container"
        elif template.annotations[key] == "housekeeping" and name.startswith("irq-"):
            yield f"{key}: housekeeping", _HOUSEKEEPING, "Write disable"


def _errors(template: Template, plan: Object, exclusive: dict[str, int]) -> Iterator[tuple[str, str]]:
    keys, wanted = crio_annotations(template), plan.get("runtime_class")
    for key in template.owner["metadata"].get("annotations", {}):
        if key.partition("/")[0] in _VALUES and key not in template.annotations:
            yield f"{key} is on the {template.owner['kind']}, where CRI-O never sees it", "Move it to the pod template"
    for key in template.annotations:
        meant = key not in keys and closest(key.partition("/")[0], _VALUES, _NEARLY)
        if meant:
            yield f"CRI-O does not know {key}", f"Write {meant}"
    if keys and (not wanted or template.spec.get("runtimeClassName") != wanted):
        remediation = f"Set runtimeClassName: {wanted}" if wanted else "Give the pool a profile"
        yield f"{', '.join(keys)} will do nothing without the pool's runtime class", remediation
    if keys and not exclusive:
        yield f"{', '.join(keys)} will do nothing, since no container has exclusive CPUs", "Pin one, or remove them"
    for key in keys:
        yield from _key_errors(key, template, plan, exclusive)


def _key_errors(key: str, template: Template, plan: Object, exclusive: dict[str, int]) -> Iterator[tuple[str, str]]:
    name, _slash, container = key.partition("/")
    pattern, words = _VALUES[name]
    known = [found["name"] for found in all_containers(template.spec)]
    if not re.fullmatch(pattern, template.annotations[key]):
        yield f"CRI-O does not know the value '{template.annotations[key]}' of {key}", f"Write {words}"
    if container and container not in known:
        yield f"{key} names no container of the pod", suggest(container, known)
    elif container and exclusive and container not in exclusive:
        yield f"{key} will do nothing, since {container} has no exclusive CPUs", "Give it whole CPUs"
    if container and name in _WHOLE_POD_ONLY:
        yield f"{key} will do nothing: CRI-O reads it only for the whole pod", f"Write {name}"
    if name == "cpu-shared.crio.io" and not container:
        yield f"{key} will do nothing without a container's name", f"Write {key}/<container>"
    if name == "cpu-shared.crio.io" and not dig(plan, "profile", "spec", "workloadHints", "mixedCpus"):
        yield f"{key} needs shared CPUs, and the pool has none", "Turn on mixed CPUs in its profile"
