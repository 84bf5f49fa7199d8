"""Judges the containers of one node, and samples their usage."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from ..._core.cpuset import format_cpus
from ..._core.plan import in_parallel
from ..._core.problems import Failure
from ..._core.waiting import Waiter
from ..._node.selection import PARALLEL_NODES
from .cgroups import Absent, Cgroups, Unreadable
from .containers import Container
from .pinning import Kubelet, pinning_of
from .rules import Judgement, judge, quota_for, tightest

Row = dict[str, Any]

# cAdvisor renews its counters every 10 to 20 seconds, so a short sample has to wait for the next renewal.
_RENEWAL_SECONDS = 25
_RENEWAL_POLL = 2


@dataclass
class NodeScan:
    name: str | None
    rows: list[Row] = field(default_factory=list)
    absent: dict[Container, Row] = field(default_factory=dict)
    unreachable: str | None = None
    reread: Callable[[], Cgroups] | None = None
    unsampled: list[tuple[Row, tuple[float, float]]] = field(default_factory=list)

    def add(self, container: Container, cgroups: Cgroups, kubelet: Kubelet) -> None:
        try:
            self.rows.append(_judged(container, cgroups, kubelet))
        except Unreadable as error:
            if container.terminating:
                return
            remediation = "Look again: the container may have just started or ended"
            row = unknown(
                container, str(error), remediation if isinstance(error, Absent) else "Run as root, and look again"
            )
            self.rows.append(row)
            if isinstance(error, Absent):
                self.absent[container] = row

    def drop_absent(self, containers: Iterable[Container]) -> None:
        dropped = {id(self.absent.pop(container)) for container in list(containers)}
        self.rows = [row for row in self.rows if id(row) not in dropped]

    def start_sample(self, cgroups: Cgroups, reread: Callable[[], Cgroups]) -> None:
        self.reread = reread
        self.unsampled = [
            (row, first) for row in self.rows if row["cgroup"] and (first := cgroups.usage(row["cgroup"]))
        ]

    def continue_sample(self) -> None:
        """Fills in the usage of each container whose counter has been renewed since the start."""
        if not self.unsampled or not self.reread:
            return
        waiting, self.unsampled = self.unsampled, []
        try:
            cgroups = self.reread()
        except Failure:
            return
        for row, first in waiting:
            last = cgroups.usage(row["cgroup"])
            if last and last[1] <= first[1]:
                self.unsampled.append((row, first))
            elif last and last[0] >= first[0]:
                _set_usage(row, last[0] - first[0], last[1] - first[1])


def finish_samples(scans: list[NodeScan], seconds: float, waiter: Waiter) -> None:
    """All nodes share one wait."""
    waiter.sleep(seconds)
    deadline = waiter.now() + _RENEWAL_SECONDS
    while True:
        in_parallel(NodeScan.continue_sample, scans, PARALLEL_NODES)
        if waiter.now() >= deadline or not any(scan.unsampled for scan in scans):
            return
        waiter.sleep(_RENEWAL_POLL)


def unknown(container: Container, cause: str, remediation: str) -> Row:
    return _row(container, Judgement("unknown", cause, remediation))


def _row(container: Container, judgement: Judgement) -> Row:
    return {
        "node": container.node,
        "namespace": container.namespace,
        "pod": container.pod,
        "container": container.name,
        "limit_millicores": container.limit,
        **vars(judgement),
        **dict.fromkeys(("effective_millicores", "expected_quota", "found_quota", "cgroup", "quota_cgroup")),
        **dict.fromkeys(("pinned", "cpus", "throttling", "usage_millicores", "over_limit")),
    }


def _judged(container: Container, cgroups: Cgroups, kubelet: Kubelet) -> Row:
    leaf = cgroups.locate(container)
    levels = cgroups.levels(leaf)
    cpuset = cgroups.cpus(levels[0].path) or cgroups.cpus(leaf)
    pinning = pinning_of(container, cpuset, kubelet)
    binding = tightest(levels)
    effective = binding.quota.millicores
    throttling = cgroups.throttling(leaf if effective is None else binding.path)
    cpus = cpuset or pinning.assigned
    return {
        **_row(container, judge(container, levels, pinning, kubelet)),
        "effective_millicores": None if effective is None else round(effective),
        "expected_quota": str(quota_for(None if pinning.exclusive else container.limit, binding.quota.period)),
        "found_quota": str(binding.quota),
        "cgroup": leaf,
        "quota_cgroup": None if effective is None else binding.path,
        "pinned": pinning.exclusive,
        "cpus": format_cpus(cpus) if cpus else None,
        "throttling": asdict(throttling) if throttling else None,
    }


def _set_usage(row: Row, used: float, seconds: float) -> None:
    row["usage_millicores"] = round(used / seconds * 1000)
    if row["limit_millicores"] is not None:
        # A window can hold one period's quota more than its share, and the kernel charges a tick at a time.
        period = int(row["found_quota"].split()[1]) / 1e6
        allowed = row["limit_millicores"] * (1.05 + period / seconds) + 10
        row["over_limit"] = row["usage_millicores"] > allowed
