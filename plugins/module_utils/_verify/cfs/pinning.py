"""Tells whether a container has CPUs of its own, from the best evidence that a source has."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..._core.cpuset import parse_cpus
from ..._node.kubelet import CpuManagerState
from .containers import Container

_GATE = "DisableCPUQuotaWithExclusiveCPUs"
_GATE_ON_FROM = (1, 33)


def parse_version(text: str | None) -> tuple[int, int] | None:
    match = re.search(r"([0-9]{1,4})\.([0-9]{1,4})", text or "")
    return (int(match[1]), int(match[2])) if match else None


@dataclass
class Kubelet:
    """What is known of a node's kubelet. Any part may be missing."""

    config: Mapping[str, Any] | None = None
    version: tuple[int, int] | None = None
    state: CpuManagerState | None = None

    @cached_property
    def static(self) -> bool | None:
        if self.state:
            return self.state.policy == "static"
        return None if self.config is None else self.config.get("cpuManagerPolicy") == "static"

    @cached_property
    def reserved(self) -> frozenset[int]:
        try:
            return parse_cpus((self.config or {}).get("reservedSystemCPUs", ""))
        except ValueError:
            return frozenset()

    @property
    def quotas_off(self) -> bool:
        return str((self.config or {}).get("cpuCFSQuota")).lower() == "false"

    @property
    def gate_off(self) -> bool:
        return ((self.config or {}).get("featureGates") or {}).get(_GATE) is False

    @property
    def predates_gate(self) -> bool:
        return self.version is not None and self.version < _GATE_ON_FROM


@dataclass(frozen=True)
class Pinning:
    exclusive: bool | None  # None: there is no evidence either way
    holds_limit: bool = False  # the CPUs that it is confined to are no more than its limit
    assigned: frozenset[int] | None = None  # what the CPU manager recorded


def pinning_of(container: Container, cpuset: frozenset[int] | None, kubelet: Kubelet) -> Pinning:
    """The real cpuset overrules the CPU manager's record, which overrules what the policy predicts."""
    state, limit = kubelet.state, container.limit
    assigned = state and (state.entries.get((container.uid, container.name)) or state.entries.get(("", container.id)))
    if limit is None or kubelet.static is False or not (assigned or container.may_pin):
        return Pinning(False)
    if container.shares_cpus and container.has_runtime_class and assigned and cpuset and assigned < cpuset:
        cpuset = assigned
    cpus = cpuset or assigned
    if not cpus:
        return Pinning(False) if state else Pinning(kubelet.static, bool(kubelet.static))
    if state and not assigned and cpus == state.shared:
        return Pinning(False)
    # StarlingX records its platform pods too, which share the reserved CPUs.
    own = container.guaranteed and len(cpus) * 1000 == limit and not cpus <= kubelet.reserved
    return Pinning(own and not (state and cpus <= state.shared), len(cpus) * 1000 <= limit, assigned or None)
