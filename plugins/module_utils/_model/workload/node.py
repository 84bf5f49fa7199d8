"""A node of a pool, as far as the pool's plan tells."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

from ..._core.cpuset import parse_cpus
from ..._core.quantity import parse_quantity
from ..objects import Object
from ..pods import PAGES_PREFIX, Amounts
from ..profile.capacity import left_for_pods
from ..profile.fit import as_booted
from ..profile.topology import Topology
from ..resources import WORKER_LABEL

_MOST_PODS = 250  # OpenShift's maxPods
# Of each NUMA node the kernel keeps a table of its pages, which is 1.6%, and its own code and buffers.
_KERNELS_SHARE, _KERNELS_BYTES = Fraction(1, 50), 256 * 2**20
# What every node of a NodePool on OpenStack has, or with None has not.
_PLATFORM_LABELS = {
    "kubernetes.io/os": "linux",
    "kubernetes.io/arch": "amd64",
    WORKER_LABEL: "",
    "node-role.kubernetes.io/master": None,
    "node-role.kubernetes.io/control-plane": None,
}


@dataclass
class NodeShape:
    """`whole` is what an empty node offers, and lacks what is not known. In `numa`, `cpu` counts exclusive CPUs."""

    pool: str
    nodes: int | None
    kubelet: Object
    threads: int | None
    whole: Amounts
    numa: dict[int, Amounts]
    cpus_present: dict[int, int]
    labels: dict[str, str | None]
    selector: dict[str, str]
    holds_init_memory: bool = False

    @classmethod
    def of(cls, plan: Object) -> NodeShape:
        left = left_for_pods(plan)
        topology = (
            as_booted(plan.get("profile"), Topology.from_dict(plan["topology"])) if plan.get("topology") else None
        )
        devices = {name: Fraction(count) for name, count in (plan.get("resources") or {}).items()}
        return cls(
            pool=plan["name"],
            nodes=plan["autoscaling"]["max"] if plan.get("autoscaling") else plan.get("replicas"),
            kubelet=plan.get("kubelet") or {},
            threads=topology.threads_per_core if topology else None,
            whole={**_amounts(left, left["cpus"]), **devices},
            numa={
                int(at): _amounts(part, len(parse_cpus(part["exclusive_cpus"]))) for at, part in left["numa"].items()
            },
            cpus_present={node: len(topology.on_node(node)) for node in topology.nodes} if topology else {},
            labels={**_PLATFORM_LABELS, **(plan.get("labels") or {}), **plan["node_selector"]},
            selector=plan["node_selector"],
        )

    def at_worst(self, numa_mib: dict[str, int]) -> NodeShape:
        """With the least memory that the kernel leaves, and with all pods admitted before any init container ends."""
        lost = {int(at): mib * 2**20 * _KERNELS_SHARE + _KERNELS_BYTES for at, mib in numa_mib.items()}

        def less(offered: Amounts, amount: Fraction) -> Amounts:
            return {name: max(has - amount, Fraction(0)) if name == "memory" else has for name, has in offered.items()}

        numa = {at: less(part, lost.get(at, Fraction(0))) for at, part in self.numa.items()}
        return replace(self, whole=less(self.whole, sum(lost.values(), Fraction(0))), numa=numa, holds_init_memory=True)

    @property
    def most_pods(self) -> int:
        by_cores = (self.kubelet.get("podsPerCore") or 0) * sum(self.cpus_present.values())
        most = self.kubelet.get("maxPods") or _MOST_PODS
        return min(most, by_cores or most)

    @property
    def pins(self) -> bool:
        return self.kubelet.get("cpuManagerPolicy") == "static"

    @property
    def whole_cores_only(self) -> bool:
        return (self.kubelet.get("cpuManagerPolicyOptions") or {}).get("full-pcpus-only") == "true"

    @property
    def topology_policy(self) -> str:
        return self.kubelet.get("topologyManagerPolicy") or "none"


def _amounts(left: Object, cpus: int | None) -> Amounts:
    known = {"cpu": cpus, "memory": None if left["memory_mib"] is None else left["memory_mib"] * 2**20}
    pages = {name: count * parse_quantity(name.removeprefix(PAGES_PREFIX)) for name, count in left["hugepages"].items()}
    return {**{name: Fraction(amount) for name, amount in known.items() if amount is not None}, **pages}
