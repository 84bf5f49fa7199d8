"""Which kubelet settings reach the running kubelet. The others are dropped on the way, and nothing says so.

See generateKubeletIgnFiles and the kubelet's unit in openshift/machine-config-operator.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._core.durations import duration_seconds
from .kernel_args import Release
from .kubelet_fields import DURATION, TYPE_OF, parse_switch

POLICY_OPTIONS = ("cpuManagerPolicyOptions", "topologyManagerPolicyOptions")
# For Go's omitempty and the operator's merge, a zero is "not set". These then get a default that is not zero.
_ZERO_IS_LOST = (
    *("enableSystemLogQuery", "protectKernelDefaults", "rotateCertificates", "serverTLSBootstrap"),
    *("eventBurst", "kubeAPIBurst", "kubeAPIQPS", "maxOpenFiles", "maxPods", "nodeLeaseDurationSeconds"),
    *("podPidsLimit", "port", "registryBurst"),
    *("evictionPressureTransitionPeriod", "fileCheckFrequency", "httpCheckFrequency", "imageMinimumGCAge"),
    *("nodeStatusReportFrequency", "nodeStatusUpdateFrequency", "runtimeRequestTimeout"),
    *("streamingConnectionIdleTimeout", "syncFrequency", "volumeStatsAggPeriod"),
)
_SET_BY_FLAGS = ("containerRuntimeEndpoint", "providerID", "volumePluginDir")
_KNOWN_FROM = {
    **dict.fromkeys(("imagePullCredentialsVerificationPolicy", "preloadedImagesVerificationAllowlist"), (4, 20)),
    **dict.fromkeys(("mergeDefaultEvictionSettings", "userNamespaces"), (4, 20)),
    **dict.fromkeys(("memoryReservationPolicy", "tlsCurvePreferences"), (4, 23)),
}
# Up to 4.22 a flag with these three replaces the whole of systemReserved.
_IN_SIZING_FLAG = ("cpu", "memory", "ephemeral-storage")
_NO_SIZING_FLAG_FROM = (4, 23)
_FILTERS_ENFORCEMENT_FROM = (4, 22)


def delivered(
    settings: Mapping[str, Any], release: Release | None, from_profile: bool
) -> tuple[dict[str, Any], dict[str, str]]:
    """Of decoded settings, those that are sure to arrive; and for each of the others, by its path, why not."""
    arriving, lost = {}, {}
    for field, value in settings.items():
        if reason := _why_lost(field, value, release, from_profile):
            lost[field] = reason
        elif field in ("kubeReserved", "systemReserved"):
            reasons = {name: _why_not_reserved(field, name, settings, release) for name in value}
            lost.update({f"{field}.{name}": reason for name, reason in reasons.items() if reason})
            arriving[field] = {name: amount for name, amount in value.items() if not reasons[name]}
        elif field in POLICY_OPTIONS:
            arriving[field] = {name: plain_switch(text) for name, text in value.items()}
        else:
            arriving[field] = value
    kept = {field: value for field, value in arriving.items() if value not in ("", [], {}) or field == "resolvConf"}
    return kept, lost


def plain_switch(text: str) -> str:
    """'true' or 'false' for each of Go's spellings, and anything else as it is."""
    switch = parse_switch(text)
    return text if switch is None else str(switch).lower()


def _why_lost(field: str, value: Any, release: Release | None, from_profile: bool) -> str | None:
    if field in _SET_BY_FLAGS:
        return "has no effect, since OpenShift sets it on the kubelet's command line"
    if field in _KNOWN_FROM and (release is None or release < _KNOWN_FROM[field]):
        return _too_early(_KNOWN_FROM[field])
    filtered = field == "enforceNodeAllocatable" and any(str(item).startswith("system-reserved") for item in value)
    if filtered and (release is None or release >= _FILTERS_ENFORCEMENT_FROM):
        return "loses system-reserved beside reserved CPUs from OpenShift 4.22, and stops the kubelet before that"
    zero = not (duration_seconds(value) if TYPE_OF[field] == DURATION else value)
    # The Machine Config Operator looks for this one in the text, from which the Node Tuning Operator has dropped it.
    if zero and field in _ZERO_IS_LOST and (from_profile or field != "protectKernelDefaults"):
        return "counts as not set, so the nodes keep OpenShift's default"
    return None


def _why_not_reserved(field: str, name: str, settings: Mapping[str, Any], release: Release | None) -> str | None:
    if name == "cpu" and settings.get("reservedSystemCPUs"):
        return "has no effect, since the reserved CPUs take its place"
    if (
        field == "systemReserved"
        and name not in _IN_SIZING_FLAG
        and (release is None or release < _NO_SIZING_FLAG_FROM)
    ):
        return _too_early(_NO_SIZING_FLAG_FROM)
    return None


def _too_early(since: Release) -> str:
    return f"has no effect before OpenShift {since[0]}.{since[1]}"
