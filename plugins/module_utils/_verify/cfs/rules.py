"""The verdict on one container. Both sources go through these rules."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..._core.cpuset import format_cpus
from .cgroups import Level, Quota
from .containers import Container
from .pinning import Kubelet, Pinning

VERDICTS = ("ok", "unenforced", "too_tight", "pinned_with_quota", "unknown")

_LEAST_QUOTA = 1000
_RECREATE = "Delete the pod, so that its cgroups are made anew"
_ANNOTATE = "annotate the pod with cpu-quota.crio.io: disable and give it the profile's RuntimeClass"


@dataclass
class Judgement:
    verdict: str
    cause: str | None = None
    mend: str | None = None  # the remediation, under its key in results
    notes: list[str] = field(default_factory=list)


def quota_for(limit: int | None, period: int) -> Quota:
    """What the kubelet writes."""
    return Quota(None if limit is None else max(_LEAST_QUOTA, limit * period // 1000), period)


def compare(found: Quota, limit: int) -> int:
    """Below, at or above the limit, as -1, 0 or 1. systemd rounds a quota up to a whole percent of one CPU."""
    if found.quota is None:
        return 1
    if found.quota < limit * found.period // 1000:
        return -1
    percent = -(-max(limit * found.period, _LEAST_QUOTA * 1000) // (found.period * 10))
    return int(found.quota * 100 > percent * found.period + 99)


def tightest(levels: list[Level]) -> Level:
    """The level whose quota applies; of equals, the innermost."""
    return min(levels, key=lambda level: level.quota.millicores or float("inf"))


def judge(container: Container, levels: list[Level], pinning: Pinning, kubelet: Kubelet) -> Judgement:
    if container.resizing:
        return Judgement("unknown", "the pod is being resized", "Look again when the resize has ended")
    if container.limit is None:
        return _without_limit(container, levels)
    binding = tightest(levels)
    standing = compare(binding.quota, container.limit)
    if standing < 0:
        above = f"Raise or remove the quota of {binding.path}"
        cause = f"{_has(binding)}, below the limit of {container.limit}m"
        return Judgement("too_tight", cause, above if binding.kind == "ancestor" else _RECREATE)
    if pinning.exclusive is None:
        cause = "neither the kubelet's CPU policy nor the container's cpuset could be read"
        return Judgement("unknown", cause, "Run as root, or give kubelet_config")
    if pinning.exclusive:
        return _pinned(container, binding, standing, kubelet)
    if standing == 0:
        return Judgement("ok", notes=_wrong_levels(container, container.limit, levels, kubelet))
    if pinning.holds_limit:
        return Judgement("ok", notes=["no quota holds the limit, but the cpuset does"])
    return _unenforced(container, levels, pinning, kubelet)


def _has(level: Level) -> str:
    subject = f"the cgroup {level.path}" if level.kind == "ancestor" else f"the {level.kind}'s cgroup"
    millicores = level.quota.millicores
    return f"{subject} has {'no quota' if millicores is None else f'a quota of {round(millicores)}m'}"


def _without_limit(container: Container, levels: list[Level]) -> Judgement:
    capped = [level for level in levels if level.quota.quota is not None]
    for level in capped:
        # The pod's quota is rightly there if the other containers' limits call for it.
        as_asked = level.kind == "pod" and container.pod_limit and compare(level.quota, container.pod_limit) >= 0
        if level.kind != "ancestor" and not as_asked:
            return Judgement("too_tight", f"{_has(level)}, though the container has no limit", _RECREATE)
    return Judgement("ok", notes=[_has(level) for level in capped])


def _pinned(container: Container, binding: Level, standing: int, kubelet: Kubelet) -> Judgement:
    if binding.quota.quota is None:
        return Judgement("ok")
    if container.shares_cpus and container.has_runtime_class and standing > 0:
        return Judgement("ok", notes=[f"{_has(binding)}, which also covers CRI-O's shared CPUs"])
    if binding.kind == "ancestor":
        why, remediation = "", f"Remove the quota of {binding.path}"
    elif container.lifts_quota:
        why = ": the runtime did not act on cpu-quota.crio.io"
        remediation = "Set the pod's runtimeClassName to the profile's RuntimeClass, and recreate it"
    elif kubelet.gate_off:
        why = ": the feature gate DisableCPUQuotaWithExclusiveCPUs is off"
        remediation = f"Turn the gate on and recreate the pod, or {_ANNOTATE}"
    elif kubelet.predates_gate:
        why, remediation = ": a kubelet before 1.33 sets one on exclusive CPUs too", f"Upgrade, or {_ANNOTATE}"
    elif kubelet.version:
        why, remediation = ": the pod may be older than the kubelet's upgrade to 1.33", _RECREATE
    else:
        why, remediation = "", f"From Kubernetes 1.33, recreate the pod. Before that, {_ANNOTATE}"
    return Judgement("pinned_with_quota", f"the CPUs are exclusive, but {_has(binding)}{why}", remediation)


def _unenforced(container: Container, levels: list[Level], pinning: Pinning, kubelet: Kubelet) -> Judgement:
    own = tightest([level for level in levels if level.kind == "container"])
    lifted = own.quota.quota is None
    if kubelet.quotas_off:
        cause, remediation = (
            "the kubelet runs with cpuCFSQuota: false",
            "Set cpuCFSQuota to true, then recreate the pod",
        )
    elif lifted and pinning.assigned and container.may_pin and len(pinning.assigned) * 1000 == container.limit:
        cause = f"there is no quota, and the cpuset is wider than the assigned CPUs {format_cpus(pinning.assigned)}"
        remediation = f"{_RECREATE}, and look for what else writes cpusets"
    elif lifted and container.guaranteed and (container.limit or 0) % 1000 and kubelet.static is not False:
        cause = (
            "the quota was lifted as if for exclusive CPUs, but a fractional limit runs in the shared pool: "
            "a known bug of kubelets patched to lift it for every Guaranteed pod, as StarlingX's was"
        )
        remediation = (
            "Update the kubelet and recreate the pod. Until then, ask for whole CPUs, or request less than the limit"
        )
    else:
        cause = _has(own) + (", and its CPUs are shared" if lifted else f", above the limit of {container.limit}m")
        remediation = f"{_RECREATE}, and look for what else writes quotas"
    return Judgement("unenforced", cause, remediation)


def _wrong_levels(container: Container, limit: int, levels: list[Level], kubelet: Kubelet) -> list[str]:
    notes = []
    own = tightest([level for level in levels if level.kind == "container"])
    if compare(own.quota, limit):
        notes.append(f"{_has(own)} in place of {limit}m; a level above it holds the limit")
    for level in levels:
        if level.kind == "pod" and container.pod_limit and compare(level.quota, container.pod_limit):
            beside_pinned = level.quota.quota is None and container.pod_may_pin and kubelet.static is not False
            if not beside_pinned:
                notes.append(f"{_has(level)} in place of {container.pod_limit}m")
    return notes
