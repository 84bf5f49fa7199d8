"""Checks a profile's kubelet settings against what the operators and the kubelet will make of them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._core.problems import Problems, closest
from ..._core.quantity import format_quantity
from .draft import Draft
from .feature_gates import NEWEST_KNOWN, kubelet_gates
from .fields import KUBELET_ANNOTATION, hint, written
from .kernel_args import Release
from .kubelet import (
    DRA_ANNOTATION,
    STATIC_POLICY,
    annotated_settings,
    bytes_on_nodes,
    kept_bytes,
    plain_kubelet,
    rendered_kubelet,
    uses_dra,
)
from .kubelet_delivery import delivered
from .kubelet_fields import TYPE_OF, decode, field_named, has_its_type
from .kubelet_values import value_errors
from .options import variable

_FORCED = (*STATIC_POLICY, "reservedSystemCPUs", "topologyManagerPolicy", "memoryManagerPolicy")
# validateUserKubeletConfig in openshift/machine-config-operator
_FORBIDDEN = ("cgroupDriver", "clusterDNS", "clusterDomain", "featureGates", "staticPodPath")
_SWAP_FORBIDDEN_FROM = (4, 21)
_DRA_FROM = (4, 22)


def check_kubelet(draft: Draft, kubelet_only: bool, release: Release | None) -> None:
    profile, problems = draft.manifest, draft.problems
    where = draft.variable("metadata.annotations")
    if draft.origins.get("metadata.annotations") != "kubelet_config":
        where += f".{KUBELET_ANNOTATION}"
    if uses_dra(profile) and not kubelet_only:
        _check_dra(draft, release)
    try:
        as_written = annotated_settings(profile)
    except ValueError as error:
        problems.error(where, None, str(error))
        return
    _check_fields(as_written, where, problems)
    given = decode(as_written)
    _check_forbidden(given, release, where, problems)
    rendered = decode(plain_kubelet(profile)) if kubelet_only else rendered_kubelet(profile)
    for field in _FORCED:
        if field in given and given[field] != rendered.get(field, given[field]):
            problems.warn(f"{where}.{field}", given[field], f"is overridden with '{rendered[field]}'", "Leave it out")
    expected, lost = delivered(rendered, release, from_profile=not kubelet_only)
    for path, reason in lost.items():
        problems.warn(f"{where}.{path}", written(given, path), reason, "Leave it out")
    for what, gate in kubelet_gates(expected, release).items():
        problems.warn(
            f"{where}.{what}", None, f"the kubelet starts with this only if the cluster has the gate {gate} on"
        )
    report = problems.warn if release and release > NEWEST_KNOWN else problems.error
    errors = list(value_errors(expected))
    for found in errors:
        report(
            f"{where}.{found.subject}",
            found.value,
            f"{found.message}, so the kubelet does not start",
            found.remediation,
        )
    if expected.get("memoryManagerPolicy") == "Static" and not errors:
        _check_reserved_memory(given, expected, where, problems)


def _check_dra(draft: Draft, release: Release | None) -> None:
    if hint(draft.manifest, "mixedCpus"):
        draft.error("spec.workloadHints.mixedCpus", "cannot be combined with the annotation dra-resource-management")
    if release and release < _DRA_FROM:
        reason = "needs OpenShift 4.22 or later. Before that it is ignored, and the kubelet's own managers stay on"
        draft.problems.error(
            variable(draft.where, draft.source or "annotations"), DRA_ANNOTATION, reason, "Leave it out"
        )


def _check_fields(settings: Mapping[str, Any], where: str, problems: Problems) -> None:
    for key, value in settings.items():
        field = field_named(key)
        if field and not has_its_type(field, value):
            problems.error(f"{where}.{key}", value, f"{field} must be {TYPE_OF[field]}")
        elif not field and key not in ("apiVersion", "kind"):
            meant = closest(key, TYPE_OF)
            remediation = f"Write '{meant}' if that is what you meant" if meant else "Leave it out"
            problems.warn(
                f"{where}.{key}", value, "is not a known field of KubeletConfiguration, and is dropped", remediation
            )


def _check_forbidden(given: Mapping[str, Any], release: Release | None, where: str, problems: Problems) -> None:
    reason = "the Machine Config Operator refuses this setting{}, and then no new node can join"
    for field in _FORBIDDEN:
        if given.get(field):
            remediation = "Set the cluster's own feature gates" if field == "featureGates" else "Leave it out"
            problems.error(f"{where}.{field}", given[field], reason.format(""), remediation)
    for path in ("failSwapOn", "memorySwap.swapBehavior"):
        if written(given, path) not in (None, ""):
            report = problems.warn if release and release < _SWAP_FORBIDDEN_FROM else problems.error
            remediation = (
                "Leave it out" if release else "Leave it out, or name an earlier release in the option release"
            )
            report(f"{where}.{path}", written(given, path), reason.format(" from OpenShift 4.21"), remediation)


def _check_reserved_memory(
    given: Mapping[str, Any], expected: Mapping[str, Any], where: str, problems: Problems
) -> None:
    threshold, kept = expected.get("evictionHard", {}).get("memory.available", ""), kept_bytes(expected)
    if threshold.endswith("%"):
        if "reservedMemory" not in given:
            reason = "the operator cannot add a percentage to the reserved memory that this topology policy needs"
            problems.error(f"{where}.evictionHard", threshold, reason, "Give memory.available in Mi")
    elif sum(bytes_on_nodes(expected).values()) != kept:
        total = format_quantity(kept, binary=True)
        reason = f"must add up to {total} (kubeReserved, systemReserved, evictionHard), or the kubelet does not start"
        problems.error(f"{where}.reservedMemory", given.get("reservedMemory"), reason)
