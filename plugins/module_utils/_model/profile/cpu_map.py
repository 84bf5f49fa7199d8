"""Draws a pool's CPUs as text."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from ..._core.cpuset import format_cpus, parse_cpus
from ..._core.table import table
from .fields import CPU_SETS, cpus_of
from .fit import as_booted
from .topology import Topology

_MOST_SINGLE_ROWS = 16
_CORES_A_ROW = 8


def cpu_map(plan: Mapping[str, Any]) -> list[str]:
    """A row for each core and a column for each thread. On a large machine, cores that are alike share a row."""
    profile = plan.get("profile")
    sets = {name: cpus_of(profile, name) for name in CPU_SETS}
    if not profile:
        sets["reserved"] = parse_cpus((plan.get("kubelet") or {}).get("reservedSystemCPUs", ""))
    if not plan.get("topology"):
        named = [f"{name}: {format_cpus(cpus)}" for name, cpus in sets.items() if cpus]
        return ["The hardware is not known, so there is no CPU map.", *named]
    topology = Topology.from_dict(plan["topology"])
    roles = dict.fromkeys(topology.online, "unassigned" if profile else "pods")
    roles.update(dict.fromkeys(topology.online - as_booted(profile, topology).online, "off (nosmt)"))
    roles.update({cpu: name for name, cpus in sets.items() for cpu in cpus})
    cores, threads = topology.cores, topology.threads_per_core
    step = 1 if len(cores) <= _MOST_SINGLE_ROWS else _CORES_A_ROW
    rows = []
    for (node, pattern), group in groupby(cores, lambda core: (core[0].node, [roles[cpu.cpu] for cpu in core])):
        alike = list(group)
        for start in range(0, len(alike), step):
            columns = list(zip(*alike[start : start + step]))
            cells = [f"{role} {format_cpus(cpu.cpu for cpu in column)}" for role, column in zip(pattern, columns)]
            place = [format_cpus(cpu.socket for cpu in columns[0]), format_cpus(cpu.core for cpu in columns[0])]
            rows.append([node, *place, *cells, *[None] * (threads - len(cells))])
    lines = table(["NUMA", "SOCKET", "CORE", *(f"THREAD {thread}" for thread in range(threads))], rows)
    offline = topology.present - topology.online
    return [*lines, f"offline: {format_cpus(offline)}"] if offline else lines
