"""The hardware that a profile is planned for and checked against."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..._core.cpuset import format_cpus
from ..._core.problems import Problems, ValidationError, invalid
from ..flavor_layout import Specs
from .lscpu import topology_from_lscpu
from .options import variable
from .topology import Topology, topology_from_flavor


def read_hardware(
    options: Mapping[str, Any], flavor: Mapping[str, Any] | None, where: str, problems: Problems
) -> Topology | None:
    """lscpu's text gives the CPUs, if there is any; the flavor gives the rest. Raises Refused."""
    text = options.get("topology")
    topology = None if text is None else topology_from_lscpu(text, variable(where, "topology"))
    if flavor and flavor.get("vcpus") is not None:
        flavor_where = flavor.get("where") or variable(where.removesuffix(".profile"), "flavor")
        laid_out = topology_from_flavor(flavor, flavor_where)
        topology = _with_flavor(topology, laid_out, where) if topology else laid_out
        _warn_of_flavor(Specs.of(flavor, flavor_where, problems), topology)
    if options.get("numa_memory") is None or (flavor and not topology):
        return topology
    return _with_memory(topology, options["numa_memory"], variable(where, "numa_memory"))


def _with_flavor(listed: Topology, flavor: Topology, where: str) -> Topology:
    if listed.present != flavor.present:
        reason = f"has CPUs {format_cpus(listed.present)}, but the flavor has {format_cpus(flavor.present)}"
        remediation = "Run 'lscpu -e' on a node of this flavor, or leave topology out"
        raise ValidationError([invalid(variable(where, "topology"), None, reason, remediation)])
    if listed.nodes == flavor.nodes:
        return Topology(listed.cpus, flavor.memory_mib)
    return Topology(listed.cpus, dict.fromkeys(listed.nodes, sum(flavor.memory_mib.values()) // len(listed.nodes)))


def _with_memory(topology: Topology | None, given: Mapping[Any, Any], where: str) -> Topology:
    if not topology:
        raise ValidationError([invalid(where, given, "needs topology")])
    if all(re.fullmatch(r"[0-9]{1,12}", str(number)) for pair in given.items() for number in pair):
        memory = {int(node): int(mib) for node, mib in given.items()}
        if set(topology.nodes) <= set(memory):
            return Topology(topology.cpus, memory)
    raise ValidationError(
        [invalid(where, given, f"must give the MiB of each NUMA node ({format_cpus(topology.nodes)})")]
    )


def _warn_of_flavor(specs: Specs, topology: Topology) -> None:
    if specs.policy != "dedicated":
        reason = "the flavor's CPUs are not dedicated, so other servers share the host CPUs behind isolated ones"
        specs.warn("hw:cpu_policy", reason, "Set hw:cpu_policy=dedicated")
    elif topology.threads_per_core == 1 and specs.vcpus > 1 and not specs.avoids_smt_hosts:
        specs.warn(
            "hw:cpu_threads",
            "the flavor hides its threads: on a host with SMT, a reserved and an isolated vCPU can share a core",
            "Set hw:cpu_threads=2 (threads_per_core in a site file), or trait:HW_CPU_HYPERTHREADING=forbidden",
        )
