"""The tuning that works only where the cluster has a feature gate on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._core.durations import duration_seconds
from ..._core.problems import Finding, invalid
from .fields import Manifest, hint, written
from .kernel_args import Release

NEWEST_KNOWN = (4, 23)  # a later release may have more values, and more gates on by default
_MIXED_CPUS = "MixedCPUsAllocation"
_PREVIEWS = ("TechPreviewNoUpgrade", "DevPreviewNoUpgrade")
# The last release in which each is alpha. See pkg/kubelet/cm/cpumanager/policy_options.go in Kubernetes.
_ALPHA_UNTIL = {
    "strict-cpu-reservation": (4, 19),
    "distribute-cpus-across-numa": (4, 19),
    "prefer-align-cpus-by-uncorecache": (4, 20),
    "align-by-socket": NEWEST_KNOWN,
    "distribute-cpus-across-cores": NEWEST_KNOWN,
}


def kubelet_gates(kubelet: Mapping[str, Any], release: Release | None) -> dict[str, str]:
    """For each setting that needs one, the kubelet's gate. No feature set has these; only a custom one can."""
    release = release or NEWEST_KNOWN
    gates = {
        f"cpuManagerPolicyOptions.{name}": "CPUManagerPolicyAlphaOptions"
        for name in kubelet.get("cpuManagerPolicyOptions", ())
        if name in _ALPHA_UNTIL and release <= _ALPHA_UNTIL[name]
    }
    period = duration_seconds(kubelet.get("cpuCFSQuotaPeriod", "100ms"))
    if period != duration_seconds("100ms") and release < (4, 23):
        gates["cpuCFSQuotaPeriod"] = "CustomCPUCFSQuotaPeriod"
    return gates


def missing_gates(
    selection: Any, profile: Manifest | None, kubelet: Mapping[str, Any], release: Release | None
) -> Iterator[Finding]:
    """`selection` is a FeatureGate's spec."""
    feature_set = written(selection, "featureSet")
    custom = (written(selection, "customNoUpgrade.enabled") or []) if feature_set == "CustomNoUpgrade" else []
    remediation = "Leave it out, or turn the gate on"
    if hint(profile, "mixedCpus") and feature_set not in _PREVIEWS and _MIXED_CPUS not in custom:
        reason = f"needs the feature gate {_MIXED_CPUS}, without which the Node Tuning Operator ignores it"
        yield invalid("mixed_cpus", True, reason, remediation)
    for what, gate in kubelet_gates(kubelet, release).items():
        if gate not in custom:
            reason = f"needs the feature gate {gate}, without which the kubelet does not start"
            yield invalid(f"kubelet_config.{what}", None, reason, remediation)
