"""Places pods on a node's NUMA nodes, as the kubelet's topology manager does under a policy that can refuse."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from ..objects import Object
from ..pods import (
    PAGES_PREFIX,
    Amounts,
    all_containers,
    amounts,
    has_pod_level_resources,
    long_running_containers,
    pod_total,
    qos_class,
)
from .node import NodeShape
from .pinning import exclusive_cpus

_MOST_NUMA_NODES = 8  # the topology manager's own limit
_Sets = set[tuple[int, ...]]  # of the NUMA nodes that containers have their memory on


class Request(NamedTuple):
    who: str
    need: Amounts
    long_running: bool = True
    held: bool = False  # to the NUMA node of an init container
    free_cpus: int = 0  # that its pod needs on the whole node; see free_cpus_needed
    error: str = "TopologyAffinityError"  # with which the kubelet refuses it


def can_refuse(shape: NodeShape) -> bool:
    return shape.topology_policy in ("restricted", "single-numa-node")


def is_aligning(shape: NodeShape) -> bool:
    """Whether the policy can refuse a pod, and the plan tells enough to foresee it."""
    return can_refuse(shape) and 0 < len(shape.numa) <= _MOST_NUMA_NODES


class NumaNodes:
    """What one node has left on each NUMA node."""

    def __init__(self, shape: NodeShape) -> None:
        self._shape = shape
        self._free = {node: dict(offered) for node, offered in shape.numa.items()}
        self._memory_sets: _Sets = set()

    def copy(self) -> NumaNodes:
        return copy.deepcopy(self, {id(self._shape): self._shape})

    def admit(self, requests: list[Request]) -> Request | None:
        """Gives a pod its share, or returns the request that the kubelet refuses.

        An init container keeps its CPUs. The pod's next containers may use them again, and until they have, they are
        held to its NUMA nodes (kubernetes, pkg/kubelet/cm/cpumanager/policy_static.go). They may use its memory again
        too, and the memory manager takes the rest back only when the next container has started.
        """
        if requests and requests[0].free_cpus > sum(part["cpu"] for part in self._free.values()):
            return requests[0]._replace(error="SMTAlignmentError")
        reusable = {at: dict.fromkeys(part, Fraction(0)) for at, part in self._free.items()}
        memory_sets = self._memory_sets if self._shape.holds_init_memory else set(self._memory_sets)
        for request in requests:
            need = request.need
            offered = {at: _sum(part, reusable[at]) for at, part in self._free.items()}
            held = {at for at, part in reusable.items() if part["cpu"] and "cpu" in need}
            memory = {name: amount for name, amount in need.items() if name != "cpu"}
            choices = (nodes for nodes in _choices(need, offered, self._shape) if held <= set(nodes))
            nodes = next((nodes for nodes in choices if not (memory and _overlaps(nodes, memory_sets))), None)
            if nodes is None:
                return self._refusal(request, offered, held, memory_sets)
            _take(need, [source[at] for source in (reusable, self._free) for at in nodes])
            memory_sets.update([nodes] if memory else [])
            if request.long_running:
                self._memory_sets.update([nodes] if memory else [])
            else:
                for at in nodes:
                    reusable[at] = {name: has - self._free[at][name] for name, has in offered[at].items()}
        if not self._shape.holds_init_memory:
            self._free = {at: _sum(part, {**reusable[at], "cpu": Fraction(0)}) for at, part in self._free.items()}
        return None

    def _refusal(self, request: Request, offered: dict[int, Amounts], held: set[int], sets: _Sets) -> Request:
        """A memory manager with no place at all gives no hint. The pod then passes alignment, and fails later."""
        cpus = {name: amount for name, amount in request.need.items() if name == "cpu"}
        memory = {name: amount for name, amount in request.need.items() if name != "cpu"}
        places = (nodes for size in range(len(offered)) for nodes in _holding(memory, offered, size + 1))
        no_hint = memory and all(_overlaps(nodes, sets) for nodes in places)
        if no_hint and (not cpus or any(held <= set(nodes) for nodes in _choices(cpus, offered, self._shape))):
            return request._replace(error="UnexpectedAdmissionError")
        return request._replace(held=bool(held))


def _overlaps(nodes: tuple[int, ...], sets: _Sets) -> bool:
    """The memory manager does not let two different sets of NUMA nodes overlap."""
    return any(other != nodes and set(other) & set(nodes) for other in sets)


def unaligned_pages(spec: Object, shape: NodeShape) -> list[str]:
    """Under the scope `pod`, the memory manager's hint leaves out the sizes that only init containers ask for.

    See getPodRequestedResources in kubernetes, pkg/kubelet/cm/memorymanager/policy_static.go.
    """
    if shape.kubelet.get("topologyManagerScope") != "pod":
        return []
    counted = {name for container in spec["containers"] for name in amounts(container, "requests")}
    return [name for request in to_align(spec, shape) for name in request.need if name not in {"cpu", *counted}]


def aligned_pods(requests: list[Request], shape: NodeShape, most: int) -> tuple[int, Request | None]:
    """How many such pods, up to `most`, an empty node admits; and which request is refused next."""
    node = NumaNodes(shape)
    for count in range(most if requests else 0):
        if refused := node.admit(requests):
            return count, refused
    return most, None


def to_align(spec: Object, shape: NodeShape) -> list[Request]:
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
        requests = [Request("the pod", pod_total(reduced, "requests"))]
    else:
        long_running = long_running_containers(spec)
        requests = [Request(f"container {one['name']}", need(one), one in long_running) for one in all_containers(spec)]
    return [request._replace(free_cpus=free_cpus_needed(spec, shape)) for request in requests if request.need]


def free_cpus_needed(spec: Object, shape: NodeShape) -> int:
    """With full-pcpus-only each container has to find its CPUs free, though it then takes an init container's.

    See Allocate in kubernetes, pkg/kubelet/cm/cpumanager/policy_static.go.
    """
    exclusive, long_running = exclusive_cpus(spec, shape), long_running_containers(spec)
    most = taken = kept = 0
    for container in all_containers(spec) if shape.whole_cores_only else ():
        count = exclusive.get(container["name"], 0)
        most, taken = max(most, taken + count), max(taken, kept + count)
        kept += count if container in long_running else 0
    return most


def _choices(need: Amounts, free: dict[int, Amounts], shape: NodeShape) -> Iterator[tuple[int, ...]]:
    """`restricted` wants the fewest NUMA nodes that could ever hold the need, and the same for CPUs and memory."""
    widths = {1}
    if shape.topology_policy == "restricted":
        # The CPU manager counts reserved CPUs too when it works out what could fit.
        ever = {node: {**shape.numa[node], "cpu": Fraction(count)} for node, count in shape.cpus_present.items()}
        parts = [{name: need[name] for name in need if (name == "cpu") == is_cpu} for is_cpu in (True, False)]
        sizes = range(1, len(ever) + 1)
        widths = {next((size for size in sizes if any(_holding(part, ever, size))), 0) for part in parts if part}
    return _holding(need, free, min(widths)) if len(widths) == 1 else iter(())


def _holding(need: Amounts, offered: dict[int, Amounts], size: int) -> Iterator[tuple[int, ...]]:
    for nodes in combinations(sorted(offered), size):
        if all(sum(offered[node].get(name, 0) for node in nodes) >= amount for name, amount in need.items()):
            yield nodes


def _sum(one: Amounts, other: Amounts) -> Amounts:
    return {name: amount + other.get(name, 0) for name, amount in one.items()}


def _take(need: Amounts, sources: list[Amounts]) -> None:
    for name, amount in need.items():
        for source in sources:
            taken = min(amount, source.get(name, Fraction(0)))
            source[name], amount = source.get(name, Fraction(0)) - taken, amount - taken
