"""Places pods on a node's NUMA nodes, as the kubelet's topology manager does under a policy that can refuse."""

from __future__ import annotations

from fractions import Fraction
from itertools import combinations

from .._kube.client import Object
from .._kube.pods import (
    PAGES_PREFIX,
    Amounts,
    all_containers,
    amounts,
    has_pod_level_resources,
    lasting_containers,
    pod_total,
    qos_class,
)
from .node import NodeShape
from .pinning import exclusive_cpus

_MOST_NUMA_NODES = 8  # the topology manager's own limit


def is_aligning(shape: NodeShape) -> bool:
    return shape.topology_policy in ("restricted", "single-numa-node") and 0 < len(shape.numa) <= _MOST_NUMA_NODES


def aligned_pods(spec: Object, shape: NodeShape, most: int) -> tuple[int, str, Amounts]:
    """How many such pods, up to `most`, an empty node admits; and who is refused next, with what it needs."""
    free = {node: dict(offered) for node, offered in shape.numa.items()}
    needs = _needs(spec, shape)
    for count in range(most):
        for who, need, lasting in needs:
            nodes = _choose(need, free, shape)
            if nodes is None:
                return count, who, need
            if lasting:
                _take(need, [free[node] for node in nodes])
    return most, "", {}


def _needs(spec: Object, shape: NodeShape) -> list[tuple[str, Amounts, bool]]:
    """What has to be aligned: exclusive CPUs, and under the static memory manager a Guaranteed pod's memory."""
    exclusive = exclusive_cpus(spec, shape)
    managed = shape.kubelet.get("memoryManagerPolicy") == "Static" and qos_class(spec) == "Guaranteed"

    def need(container: Object) -> Amounts:
        memory = {
            name: amount
            for name, amount in amounts(container, "requests").items()
            if managed and amount and name in shape.whole and (name == "memory" or name.startswith(PAGES_PREFIX))
        }
        return {**({"cpu": Fraction(exclusive[container["name"]])} if container["name"] in exclusive else {}), **memory}

    if has_pod_level_resources(spec):
        return []
    if shape.kubelet.get("topologyManagerScope") == "pod":
        reduced = {
            key: [{**container, "resources": {"requests": need(container)}} for container in spec.get(key, [])]
            for key in ("initContainers", "containers")
        }
        return [("the pod", pod_total(reduced, "requests"), True)]
    lasting = lasting_containers(spec)
    return [(f"container {found['name']}", need(found), found in lasting) for found in all_containers(spec)]


def _choose(need: Amounts, free: dict[int, Amounts], shape: NodeShape) -> tuple[int, ...] | None:
    """`restricted` wants the fewest NUMA nodes that could ever hold the need, and the same for CPUs and memory."""
    if not need:
        return ()
    widths = {1}
    if shape.topology_policy == "restricted":
        # The CPU manager counts reserved CPUs too when it works out what could fit.
        ever = {node: {**shape.numa[node], "cpu": Fraction(count)} for node, count in shape.cpus_present.items()}
        parts = [{name: need[name] for name in need if (name == "cpu") == is_cpu} for is_cpu in (True, False)]
        widths = {
            next((size for size in range(1, len(ever) + 1) if _first(part, ever, size)), 0) for part in parts if part
        }
    return _first(need, free, min(widths)) if len(widths) == 1 else None


def _first(need: Amounts, offered: dict[int, Amounts], size: int) -> tuple[int, ...] | None:
    for nodes in combinations(sorted(offered), size):
        if all(sum(offered[node].get(name, 0) for node in nodes) >= amount for name, amount in need.items()):
            return nodes
    return None


def _take(need: Amounts, sources: list[Amounts]) -> None:
    for name, amount in need.items():
        for source in sources:
            taken = min(amount, source.get(name, Fraction(0)))
            source[name], amount = source.get(name, Fraction(0)) - taken, amount - taken
