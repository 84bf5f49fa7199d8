"""Refuses a pool's tuning that needs a feature gate which the hosted cluster does not have."""

from __future__ import annotations

from ..._core.problems import Problems
from ..._model.profile.feature_gates import NEWEST_KNOWN, missing_gates
from ..._model.profile.fields import written
from ..._model.profile.kernel_args import parse_release
from ..target import Target
from .cluster import Cluster

_SELECTION = "spec.configuration.featureGate"


def check_gates(cluster: Cluster, targets: list[Target], problems: Problems) -> None:
    """HyperShift makes the guest's FeatureGate from the HostedCluster's. Its own install flag plays no part."""
    release, selection = parse_release(cluster.release), written(cluster.hosted, _SELECTION)
    report = problems.warn if release and release > NEWEST_KNOWN else problems.error
    for target in targets:
        if target.tuning:
            for error in missing_gates(selection, target.tuning.profile, target.tuning.kubelet, release):
                remediation = f"{error.remediation} in the HostedCluster's {_SELECTION}, which cannot be undone"
                report(f"{target.where}.profile.{error.subject}", error.value, error.message, remediation)
