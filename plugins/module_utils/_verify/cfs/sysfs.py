"""Cgroups as /sys/fs/cgroup shows them, in version 1 or 2."""

from __future__ import annotations

import time
from collections.abc import Iterator

from ..._core.cpuset import parse_cpus
from ..._node.files import NodeFiles
from .cgroups import Absent, Cgroups, Quota, Throttling, Unreadable, pod_of

_MOUNT = "/sys/fs/cgroup"
_JOINT = ("cpu,cpuacct", "cpuacct,cpu")


class SysfsCgroups(Cgroups):
    def __init__(self, files: NodeFiles) -> None:
        self._files = files
        self._cpu = self._mount(*_JOINT, "cpu")
        self._v2 = self._cpu == _MOUNT
        self._cpuacct = self._mount(*_JOINT, "cpuacct", "cpu")
        self._cpuset = self._mount("cpuset")
        super().__init__(self._walk())

    def _mount(self, *names: str) -> str:
        if self._files.exists(f"{_MOUNT}/cgroup.controllers"):
            return _MOUNT
        return next(filter(self._files.exists, (f"{_MOUNT}/{name}" for name in names)), _MOUNT)

    def _walk(self) -> Iterator[str]:
        """Every cgroup down to the children of pods. What a container makes below its own is its own affair."""
        pending = [""]
        while pending:
            parent = pending.pop()
            children = [f"{parent}/{name}" for name in self._files.folders(self._cpu + parent)]
            yield from children
            if pod_of(parent) is None:
                pending += children

    def quota(self, path: str) -> Quota:
        names = ("cpu.max",) if self._v2 else ("cpu.cfs_quota_us", "cpu.cfs_period_us")
        where = f"{self._cpu}{path}/{names[0]}"
        try:
            quota, period = " ".join(self._files.text(f"{self._cpu}{path}/{name}") for name in names).split()
            found = Quota(None if quota in ("max", "-1") else int(quota), int(period))
        except FileNotFoundError as error:
            raise Absent(f"{error.filename.removeprefix(self._files.root)} does not exist") from None
        except OSError as error:
            raise Unreadable(f"{where} cannot be read: {error.strerror}") from None
        except ValueError:
            raise Unreadable(f"{where} does not hold a quota") from None
        if found.period <= 0 or (found.quota is not None and found.quota <= 0):
            raise Unreadable(f"{where} does not hold a quota")
        return found

    def throttling(self, path: str) -> Throttling | None:
        stat = self._stat(path)
        if "nr_periods" not in stat:
            return None
        seconds = stat.get("throttled_usec", 0) / 1e6 if self._v2 else stat.get("throttled_time", 0) / 1e9
        return Throttling(stat["nr_periods"], stat.get("nr_throttled", 0), seconds)

    def usage(self, path: str) -> tuple[float, float] | None:
        if self._v2:
            used = self._stat(path).get("usage_usec")
            return None if used is None else (used / 1e6, time.monotonic())
        text = (self._files.optional(f"{self._cpuacct}{path}/cpuacct.usage") or "").strip()
        return (int(text) / 1e9, time.monotonic()) if text.isdecimal() else None

    def cpus(self, path: str) -> frozenset[int] | None:
        for name in ("cpuset.cpus.effective" if self._v2 else "cpuset.effective_cpus", "cpuset.cpus"):
            try:
                if cpus := parse_cpus(self._files.text(f"{self._cpuset}{path}/{name}")):
                    return cpus
            except (OSError, ValueError):
                continue
        return None

    def _stat(self, path: str) -> dict[str, int]:
        words = (self._files.optional(f"{self._cpu}{path}/cpu.stat") or "").split()
        return {name: int(value) for name, value in zip(words[::2], words[1::2]) if value.isdecimal()}
