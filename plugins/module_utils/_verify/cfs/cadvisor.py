"""Cgroups as the kubelet's /metrics/cadvisor shows them."""

from __future__ import annotations

import re
import time

from .cgroups import Absent, Cgroups, Quota, Throttling

# A page has some sixty series for each cgroup, so only the wanted ones are taken apart.
_SAMPLE = re.compile(
    rb"\ncontainer_(spec_cpu_(?:quota|period)|cpu_cfs_[a-z_]+|cpu_usage_seconds_total)"
    rb"\{(.*)\} ([0-9]+(?:\.[0-9]*)?(?:e[-+]?[0-9]{1,2})?)(?: ([0-9]+))?(?=\s|$)"
)
_ID = re.compile(rb'(?:^|,)id="([^"]*)"')
_SINGLE_CPU = re.compile(rb'(?:^|,)cpu="cpu')


class CadvisorCgroups(Cgroups):
    def __init__(self, page: bytes) -> None:
        self._series: dict[str, dict[str, float]] = {}
        now = time.time()
        for match in _SAMPLE.finditer(b"\n" + page):
            name, labels, value, stamp = match.groups()
            found = _ID.search(labels)
            if not found:
                continue
            series = self._series.setdefault(found[1].decode(errors="replace").rstrip("/"), {})
            if name == b"cpu_usage_seconds_total":
                series["used"] = float(value) + (series.get("used", 0) if _SINGLE_CPU.search(labels) else 0)
                series["at"] = int(stamp) / 1000 if stamp else now
            else:
                series[name.decode()] = float(value)
        super().__init__(self._series)

    def quota(self, path: str) -> Quota:
        series = self._series.get(path, {})
        # A cgroup without a quota has no quota series, but keeps its period.
        if series.get("spec_cpu_period", 0) < 1:
            raise Absent(f"cAdvisor has no CPU settings for {path}")
        return Quota(int(series.get("spec_cpu_quota", 0)) or None, int(series["spec_cpu_period"]))

    def throttling(self, path: str) -> Throttling | None:
        series = self._series.get(path, {})
        if "cpu_cfs_periods_total" not in series:
            return None
        return Throttling(
            int(series["cpu_cfs_periods_total"]),
            int(series.get("cpu_cfs_throttled_periods_total", 0)),
            series.get("cpu_cfs_throttled_seconds_total", 0),
        )

    def usage(self, path: str) -> tuple[float, float] | None:
        series = self._series.get(path, {})
        return (series["used"], series["at"]) if "used" in series else None

    def cpus(self, path: str) -> None:
        return None
