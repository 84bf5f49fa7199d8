"""Whether a profile fits its hardware, which nothing upstream checks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._core.cpuset import format_cpus
from .cmdline import disables_smt
from .draft import Draft
from .fields import CPU_SETS, cpus_of
from .kernel_args import additional_args, all_pages
from .kubelet import kept_memory_mib, kept_memory_on_nodes
from .pages import Pages, page_totals, pages_by_node, pages_mib, pages_of
from .topology import Topology

SYSTEM_MIB = 1024  # for the kernel and the cluster's own pods, beyond what the kubelet keeps back
NODE_MIB = 512  # for the kernel on each NUMA node
_PAGES = "spec.hugepages.pages"


def as_booted(profile: Any, topology: Topology) -> Topology:
    return topology.without_smt() if disables_smt(additional_args(profile)) else topology


def check_cpus(draft: Draft, topology: Topology | None, complete: bool) -> None:
    """`complete` says that every set is there to be looked at."""
    sets = {name: cpus_of(draft.manifest, name) for name in CPU_SETS}
    named = frozenset().union(*sets.values())
    if topology:
        booted = as_booted(draft.manifest, topology)
        _check_existence(draft, sets, topology, booted)
        _check_cores(draft, sets, booted)
        unnamed = booted.online - named
    elif disables_smt(additional_args(draft.manifest)):
        return
    else:
        unnamed = frozenset(range(max(named, default=0))) - named
    if unnamed and complete and sets["isolated"]:
        reason = f"CPUs {format_cpus(unnamed)} are in no set, so pinned pods can be given them without isolation"
        draft.warn("spec.cpu.isolated", reason, "Add them to a set, or leave isolated out to have it derived")


def check_pages(draft: Draft, topology: Topology, kubelet: Mapping[str, Any]) -> None:
    for index, page in enumerate(draft.get(_PAGES) or []):
        if page.get("node", -1) >= 0 and page["node"] not in topology.nodes:
            reason = f"there is no such NUMA node; the hardware has {format_cpus(topology.nodes)}"
            draft.error(f"{_PAGES}[{index}].node", reason, value=page["node"])
    for node in sorted(kept_memory_on_nodes(kubelet).keys() - set(topology.nodes)):
        reason = f"the kubelet's reservedMemory is on NUMA node {node}; the hardware has {format_cpus(topology.nodes)}"
        draft.error("spec.numa.topologyPolicy", reason, "Set reservedMemory in kubelet_config")
    if not topology.memory_mib:
        return
    memory = sum(topology.memory_mib.values())
    if kept_memory_mib(kubelet) >= memory:
        reason = f"the kubelet is to keep {kept_memory_mib(kubelet)} MiB back, but the node has {memory} MiB of memory"
        draft.problems.error(draft.variable("metadata.annotations"), None, reason, "Use a larger flavor")
        return
    lacking = list(shortages(pages_of(draft.manifest), topology, kubelet))
    for reason, remediation in lacking:
        draft.error(_PAGES, reason, remediation)
    # The kernel gives what it can of pages from its arguments, so a profile with too many may well be in service.
    for reason, remediation in () if lacking else shortages(all_pages(draft.manifest), topology, kubelet):
        draft.warn("spec.additionalKernelArgs", reason, remediation)


def shortages(pages: Pages, topology: Topology, kubelet: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    memory, wanted = sum(topology.memory_mib.values()), pages_mib(page_totals(pages))
    kept_on = kept_memory_on_nodes(kubelet)
    if wanted:
        yield from _shortage("the machine", wanted, memory, kept_memory_mib(kubelet) + SYSTEM_MIB)
    # Pages without a node go wherever there is room, and one node is the whole machine.
    named = {page.get("node") for page in pages} if len(topology.nodes) > 1 else set()
    if len(topology.nodes) > 1 and wanted <= memory - kept_memory_mib(kubelet) - SYSTEM_MIB:
        named |= kept_on.keys()
    for node, counts in pages_by_node(pages, topology.nodes, topology.memory_mib).items():
        if node in named and any(counts.values()):
            needed = NODE_MIB + kept_on.get(node, 0)
            yield from _shortage(f"NUMA node {node}", pages_mib(counts), topology.memory_mib[node], needed)


def _shortage(place: str, wanted: int, memory: int, needed: int) -> Iterator[tuple[str, str]]:
    remediation = f"Ask for at most {max(0, memory - needed)} MiB of huge pages there, or add memory"
    if wanted > memory:
        yield f"{wanted} MiB of huge pages do not fit the {memory} MiB of memory of {place}", remediation
    elif wanted > memory - needed:
        yield (
            f"the huge pages leave {memory - wanted} MiB of the memory of {place}, and the system needs {needed}",
            remediation,
        )


def _check_existence(draft: Draft, sets: dict[str, frozenset[int]], topology: Topology, booted: Topology) -> None:
    for name, cpus in sets.items():
        path, absent, off = f"spec.cpu.{name}", cpus - topology.present, cpus & topology.present - booted.online
        if absent:
            reason = f"CPUs {format_cpus(absent)} do not exist; the hardware has {format_cpus(topology.present)}"
            draft.error(path, reason)
        if off and name != "offlined":
            cause = "switched off by nosmt" if off & topology.online else "offline"
            draft.error(path, f"CPUs {format_cpus(off)} are {cause}", f"Choose among {format_cpus(booted.online)}")


def _check_cores(draft: Draft, sets: dict[str, frozenset[int]], topology: Topology) -> None:
    for_pods = sets["isolated"] or topology.online - sets["reserved"] - sets["offlined"]
    beside = topology.siblings(sets["reserved"]) & for_pods - sets["reserved"]
    if beside:
        whole = format_cpus(topology.siblings(sets["reserved"]))
        reason = f"splits a core: its sibling threads {format_cpus(beside)} go to pods, which the system then disturbs"
        draft.warn("spec.cpu.reserved", reason, f"Reserve whole cores, such as {whole}")
