"""Chooses reserved, offlined and isolated CPUs. Where performance-profile-creator is right, the choice is the same."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain, groupby, zip_longest
from typing import Any

from ..._core.cpuset import format_cpus
from .draft import Draft
from .fields import CPU_SETS, cpus_of, hint
from .options import variable
from .topology import Cpu, Topology


def needs_planning(draft: Draft, options: Mapping[str, Any]) -> bool:
    counted = options.get("reserved_count") is not None or bool(options.get("offlined_count"))
    return counted or (not options.get("kubelet_only") and draft.lacks("spec.cpu.isolated"))


def check_request(draft: Draft, options: Mapping[str, Any]) -> bool:
    """Whether the options ask for something that can be planned on some hardware."""
    errors_before = len(draft.problems.errors)
    for name in ("reserved", "offlined"):
        if options.get(name) is not None and options.get(f"{name}_count") is not None:
            _error(draft, options, f"{name}_count", f"cannot be combined with {name}", "Keep one of the two")
    if options.get("reserved_count") is None and draft.lacks("spec.cpu.reserved"):
        remediation = "Give reserved and isolated; or, with a flavor or a topology, only reserved or reserved_count"
        draft.error(
            "spec.cpu.reserved", "is required: a profile needs CPU sets, even if only for huge pages", remediation
        )
    if options.get("split_reserved_across_numa") and options.get("reserved_count") is None:
        _error(draft, options, "split_reserved_across_numa", "needs reserved_count")
    faulty = any(path in ("", "spec") or path.startswith("spec.cpu") for path in draft.faulty)
    return not faulty and len(draft.problems.errors) == errors_before


def report_no_hardware(draft: Draft, options: Mapping[str, Any]) -> None:
    counts = [option for option in ("reserved_count", "offlined_count") if options.get(option) is not None]
    for option in counts:
        _error(draft, options, option, "needs hardware to choose from", "Give a flavor or a topology")
    if not counts:
        draft.error("spec.cpu.isolated", "is required", "Give it, or a flavor or a topology to derive it from")


def plan_cpus(draft: Draft, options: Mapping[str, Any], topology: Topology) -> bool:
    """Fills in the sets that were not given, from the online CPUs that no given set holds. False after an error."""
    free = topology.online.difference(*(cpus_of(draft.manifest, name) for name in CPU_SETS))
    derive = draft.lacks("spec.cpu.isolated")
    if not _counts_fit(draft, options, len(free), len(free) - derive):
        return False
    if options.get("reserved_count") is not None:
        reserved = _reserve(draft, options, topology, free)
        if not reserved:
            return False
        draft.put("spec.cpu.reserved", format_cpus(reserved), "reserved_count")
        free -= reserved
    if options.get("offlined_count"):
        whole_sockets = not hint(draft.manifest, "highPowerConsumption")
        offlined = pick_offlined(topology, free, options["offlined_count"], whole_sockets)
        if len(offlined) < options["offlined_count"]:
            _error(draft, options, "offlined_count", f"must be at most {len(offlined)}, since CPU 0 stays online")
            return False
        draft.put("spec.cpu.offlined", format_cpus(offlined), "offlined_count")
        free -= offlined
    if derive and not free:
        draft.error("spec.cpu.reserved", "leaves no CPU for pods", "Leave at least one CPU out of the sets")
        return False
    if derive:
        draft.put("spec.cpu.isolated", format_cpus(free), "isolated")
    return True


def pick_reserved(cores: list[list[Cpu]], count: int, split: bool) -> frozenset[int]:
    """Whole cores, in order or from each NUMA node in turn. Empty if they do not add up to `count`."""
    if split:
        by_node = [list(group) for _node, group in groupby(cores, lambda core: core[0].node)]
        cores = [core for core in chain.from_iterable(zip_longest(*by_node)) if core]
    chosen: list[Cpu] = []
    for core in cores:
        if len(chosen) + len(core) <= count:
            chosen += core
    smt = any(len(core) > 1 for core in cores)
    lopsided = split and smt and {cpu.node for cpu in chosen} < {core[0].node for core in cores}
    return frozenset(cpu.cpu for cpu in chosen) if len(chosen) == count and not lopsided else frozenset()


def pick_offlined(topology: Topology, free: frozenset[int], count: int, whole_sockets: bool) -> frozenset[int]:
    """First whole sockets, which saves most power; then second threads; then any CPU."""
    free -= {0}  # x86 cannot switch its boot CPU off
    cores = sorted(topology.cores, key=lambda core: (core[0].socket, core[0].core))
    chosen: set[int] = set()
    for _socket, group in groupby(cores if whole_sockets else [], lambda core: core[0].socket):
        socket = {cpu.cpu for core in group for cpu in core}
        if socket <= free and len(chosen) + len(socket) <= count:
            chosen |= socket
    for cpu in chain(*(core[1:] for core in cores), *cores):
        if len(chosen) < count and cpu.cpu in free:
            chosen.add(cpu.cpu)
    return frozenset(chosen)


def _counts_fit(draft: Draft, options: Mapping[str, Any], free: int, most: int) -> bool:
    errors_before = len(draft.problems.errors)
    reserved, offlined = options.get("reserved_count"), options.get("offlined_count")
    why = f"there are {free} CPUs to choose from{', and pods need one' if most < free else ''}"
    for option, count, least in (("reserved_count", reserved, 1), ("offlined_count", offlined, 0)):
        if count is not None and not least <= count <= max(most, 0):
            span = f"must be from {least} to {most}" if most >= least else "cannot be met"
            _error(draft, options, option, f"{span}: {why}")
    if len(draft.problems.errors) == errors_before and reserved and offlined and reserved + offlined > most:
        _error(draft, options, "offlined_count", f"with reserved_count it must add up to at most {most}: {why}")
    return len(draft.problems.errors) == errors_before


def _reserve(draft: Draft, options: Mapping[str, Any], topology: Topology, free: frozenset[int]) -> frozenset[int]:
    count, split = options["reserved_count"], bool(options.get("split_reserved_across_numa"))
    cores = [core for core in topology.cores if all(cpu.cpu in free for cpu in core)]
    reserved = pick_reserved(cores, count, split)
    if not reserved:
        threads, nodes = topology.threads_per_core, len({core[0].node for core in cores})
        reason = f"cannot be made of whole cores, which have {threads} threads"
        if split:
            reason += f", with one on each of the {nodes} NUMA nodes"
        near = sorted({count - count % threads, count - count % threads + threads, *([threads * nodes] * split)})
        possible = [str(other) for other in near if other < len(free) and pick_reserved(cores, other, split)]
        remediation = f"Reserve {' or '.join(possible[:2])}" if possible else "Name the CPUs with reserved"
        _error(draft, options, "reserved_count", reason, remediation)
    return reserved


def _error(draft: Draft, options: Mapping[str, Any], option: str, reason: str, remediation: str = "") -> None:
    draft.problems.error(variable(draft.where, option), options[option], reason, remediation)
