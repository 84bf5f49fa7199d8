"""What a node of a pool has left for pods."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..._core.cpuset import format_cpus, parse_cpus
from ..node_config.machine_config import crash_kernel_mib
from .fields import cpus_of
from .fit import as_booted
from .kernel_args import all_pages
from .kubelet import kept_memory_mib, kept_memory_on_nodes
from .pages import page_totals, pages_by_node, pages_mib, resource_name
from .topology import Topology


def left_for_pods(plan: Mapping[str, Any]) -> dict[str, Any]:
    """`cpus`, `exclusive_cpus`, `memory_mib` and `hugepages`, for the node and under `numa` for each NUMA node.

    What the plan does not tell is None. Memory is an upper bound: the kernel takes a few percent first.
    """
    profile, kubelet = plan.get("profile"), plan.get("kubelet") or {}
    reserved = parse_cpus(kubelet.get("reservedSystemCPUs", "")) | cpus_of(profile, "reserved")
    static = kubelet.get("cpuManagerPolicy", "static" if reserved else "none") == "static"
    if not plan.get("topology"):
        isolated = cpus_of(profile, "isolated")
        left = _entry(isolated, isolated if static else frozenset(), None, page_totals(all_pages(profile)))
        return {**left, **({} if isolated else {"cpus": None, "exclusive_cpus": None}), "numa": {}}
    topology = as_booted(profile, Topology.from_dict(plan["topology"]))
    cpus = topology.online - reserved - cpus_of(profile, "offlined")
    exclusive = cpus if static else frozenset()
    if (kubelet.get("cpuManagerPolicyOptions") or {}).get("full-pcpus-only") == "true":
        exclusive -= topology.siblings(reserved)
    pages = pages_by_node(all_pages(profile), topology.nodes, topology.memory_mib)
    kept = kept_memory_on_nodes(kubelet) or {topology.nodes[0]: kept_memory_mib(kubelet)}
    unpaged = {node: mib - pages_mib(pages[node]) for node, mib in topology.memory_mib.items()}
    if topology.nodes[0] in unpaged:
        unpaged[topology.nodes[0]] -= crash_kernel_mib(plan.get("kernel_args") or [])
    numa = {
        str(node): _entry(
            cpus & topology.on_node(node),
            exclusive & topology.on_node(node),
            unpaged[node] - kept.get(node, 0) if node in unpaged else None,
            pages[node],
        )
        for node in topology.nodes
    }
    memory = sum(unpaged.values()) - sum(kept.values()) if unpaged else None
    return {**_entry(cpus, exclusive, memory, sum(map(Counter, pages.values()), Counter())), "numa": numa}


def _entry(
    cpus: frozenset[int], exclusive: frozenset[int], memory_mib: int | None, pages: Mapping[str, int]
) -> dict[str, Any]:
    return {
        "cpus": len(cpus),
        "exclusive_cpus": format_cpus(exclusive),
        "memory_mib": None if memory_mib is None else max(0, memory_mib),
        "hugepages": {resource_name(size): count for size, count in sorted(pages.items()) if count},
    }
