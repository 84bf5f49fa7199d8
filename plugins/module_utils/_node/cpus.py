"""A node's real CPUs and memory, set against the planned ones."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from .._core.cpuset import format_cpus, parse_cpus
from .._model.node_config.machine_config import crash_kernel_mib
from .._model.profile.cmdline import disables_smt
from .._model.profile.topology import Cpu, Topology
from .check import ROLL_OUT, Check, outcome
from .evidence import CPU_DIR, NUMA_DIR, Evidence
from .expected import Expected

_LEAST_MEMORY = 0.8  # the firmware, the kernel and its crash area take the rest
_REPLAN = "Check the flavor's and the image's hw: settings, or give the pool the node's real topology (lscpu -p)"
_SHOWN_GROUPS = 6


def read_topology(files: Mapping[str, str]) -> Topology | None:
    """None if a part is missing. The kernel tells nothing more of an offline CPU."""
    try:
        online = parse_cpus(files[f"{CPU_DIR}/online"])
        numa = _by_numa_node(files, "cpulist")
        homes = {cpu: node for node, text in numa.items() for cpu in parse_cpus(text)}
        cores: dict[frozenset[int], int] = {}
        cpus = []
        for cpu in sorted(online | parse_cpus(files.get(f"{CPU_DIR}/present", ""))):
            if cpu in online:
                folder = f"{CPU_DIR}/cpu{cpu}/topology"
                core = cores.setdefault(parse_cpus(files[f"{folder}/thread_siblings_list"]), len(cores))
                cpus.append(Cpu(cpu, core, int(files[f"{folder}/physical_package_id"]), homes[cpu] if numa else 0))
            else:
                cpus.append(Cpu(cpu, -1, -1, -1, online=False))
    except (KeyError, ValueError):
        return None
    memory = {node: _total_mib(text) for node, text in _by_numa_node(files, "meminfo").items()}
    return Topology(tuple(cpus), {node: size for node, size in memory.items() if size is not None})


def check_cpus(expected: Expected, evidence: Evidence, real: Topology | None) -> Iterator[Check]:
    planned = _running_cpus(expected)
    needed = expected.reserved if disables_smt(expected.kernel_args) else expected.reserved | expected.isolated
    if not planned and not needed:
        return
    wanted = f"online: {format_cpus(planned or needed)}"
    if real is None:
        yield evidence.lacking(CPU_DIR).check("topology.cpus", wanted)
        return
    found = {cpu.cpu: cpu for cpu in real.cpus if cpu.online}
    awake = expected.offlined & found.keys()
    holds = (planned.keys() == found.keys() if planned else needed <= found.keys()) and not awake
    wanted += f"; offline: {format_cpus(expected.offlined)}" if expected.offlined else ""
    yield outcome("topology.cpus", holds, wanted, f"online: {format_cpus(found)}", ROLL_OUT if awake else _REPLAN)
    common = sorted(planned.keys() & found.keys())
    if common:
        cores = [sorted(_groups(side, common, "core").values()) for side in (planned, found)]
        differing = [[core for core in side if core not in other] or side for side, other in (cores, cores[::-1])]
        shown = (_listed(f"({format_cpus(core)})" for core in side) for side in differing)
        yield outcome("topology.cores", cores[0] == cores[1], next(shown), next(shown), _REPLAN)
        nodes = [_groups(side, common, "node") for side in (planned, found)]
        shown = ("; ".join(f"node {node}: {format_cpus(cpus)}" for node, cpus in side.items()) for side in nodes)
        if _by_numa_node(evidence.files, "cpulist"):
            yield outcome("topology.numa", nodes[0] == nodes[1], next(shown), next(shown), _REPLAN)
        else:
            yield evidence.lacking(f"{NUMA_DIR}/node*/cpulist").check("topology.numa", next(shown))


def check_memory(expected: Expected, evidence: Evidence, real: Topology | None) -> Iterator[Check]:
    planned = sum(expected.topology.memory_mib.values()) if expected.topology else 0
    if planned:
        planned -= crash_kernel_mib(expected.kernel_args)
        found = _total_mib(evidence.files.get("/proc/meminfo", "")) or sum(real.memory_mib.values() if real else ())
        wanted = f"about {planned} MiB"
        if found:
            remediation = "Replace the node, so that it gets the pool's flavor"
            yield outcome("topology.memory", found >= planned * _LEAST_MEMORY, wanted, f"{found} MiB", remediation)
        else:
            yield evidence.lacking("/proc/meminfo").check("topology.memory", wanted)


def _running_cpus(expected: Expected) -> dict[int, Cpu]:
    """The planned CPUs that the profile leaves online."""
    if expected.topology is None:
        return {}
    booted = expected.topology.without_smt() if disables_smt(expected.kernel_args) else expected.topology
    return {cpu.cpu: cpu for cpu in booted.cpus if cpu.online and cpu.cpu not in expected.offlined}


def _groups(cpus: Mapping[int, Cpu], among: list[int], key: str) -> dict[int, list[int]]:
    groups: dict[int, list[int]] = {}
    for cpu in among:
        groups.setdefault(getattr(cpus[cpu], key), []).append(cpu)
    return groups


def _listed(groups: Iterable[str]) -> str:
    texts = list(groups)
    return " ".join(texts[:_SHOWN_GROUPS]) + (" ..." if len(texts) > _SHOWN_GROUPS else "")


def _by_numa_node(files: Mapping[str, str], name: str) -> dict[int, str]:
    pattern = re.compile(rf"{NUMA_DIR}/node([0-9]+)/{name}")
    return {int(match[1]): text for path, text in files.items() if (match := pattern.fullmatch(path))}


def _total_mib(meminfo: str) -> int | None:
    match = re.search(r"MemTotal:\s*([0-9]+) kB", meminfo)
    return int(match[1]) // 1024 if match else None
