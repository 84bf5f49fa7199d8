"""A node's CPUs and memory."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._core.problems import Problems, ValidationError
from ..flavor_layout import Specs, guest_cells, guest_shape


class Cpu(NamedTuple):
    """`core` is unique across sockets. An offline CPU whose place is not known has -1 for each part of it."""

    cpu: int
    core: int
    socket: int
    node: int
    online: bool = True


@dataclass(frozen=True)
class Topology:
    """`memory_mib` is by NUMA node, and empty if it is not known."""

    cpus: tuple[Cpu, ...]
    memory_mib: dict[int, int] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Topology:
        cpus = (Cpu(**entry) for entry in data["cpus"])
        return cls(tuple(sorted(cpus)), {int(node): mib for node, mib in (data.get("memory_mib") or {}).items()})

    def as_dict(self) -> dict[str, Any]:
        return {
            "cpus": [cpu._asdict() for cpu in self.cpus],
            "memory_mib": {str(node): mib for node, mib in sorted(self.memory_mib.items())},
        }

    @property
    def present(self) -> frozenset[int]:
        return frozenset(cpu.cpu for cpu in self.cpus)

    @property
    def online(self) -> frozenset[int]:
        return frozenset(cpu.cpu for cpu in self.cpus if cpu.online)

    @property
    def nodes(self) -> list[int]:
        return sorted({cpu.node for cpu in self.cpus if cpu.online} | set(self.memory_mib))

    @property
    def cores(self) -> list[list[Cpu]]:
        """The online threads of each core: by NUMA node, then by lowest CPU number."""
        threads: dict[int, list[Cpu]] = {}
        for cpu in sorted(self.cpus):
            if cpu.online:
                threads.setdefault(cpu.core, []).append(cpu)
        return sorted(threads.values(), key=lambda core: (core[0].node, core[0].cpu))

    @property
    def threads_per_core(self) -> int:
        return max(map(len, self.cores))

    def on_node(self, node: int) -> frozenset[int]:
        return frozenset(cpu.cpu for cpu in self.cpus if cpu.online and cpu.node == node)

    def siblings(self, cpus: Iterable[int]) -> frozenset[int]:
        """Every online thread of the cores that hold these CPUs."""
        wanted = set(cpus)
        cores = {cpu.core for cpu in self.cpus if cpu.cpu in wanted}
        return frozenset(cpu.cpu for cpu in self.cpus if cpu.online and cpu.core in cores)

    def without_smt(self) -> Topology:
        """The node as it boots with `nosmt`: only each core's lowest CPU is online."""
        first = {core[0].cpu for core in self.cores}
        return Topology(tuple(cpu._replace(online=cpu.cpu in first) for cpu in self.cpus), self.memory_mib)


def topology_from_flavor(flavor: Mapping[str, Any], where: str = "flavor") -> Topology:
    """What a server of this flavor sees. Raises Refused if Nova cannot lay it out."""
    specs = Specs.of(flavor, where, Problems())
    shape, cells = (guest_shape(specs), guest_cells(specs)) if specs.has_sizes() else (None, None)
    if not shape or not cells or specs.problems.errors:
        raise ValidationError(specs.problems.errors)
    cpus = (
        Cpu(cpu, cpu // shape.threads, cpu // (shape.threads * shape.cores), node)
        for node, cell in enumerate(cells)
        for cpu in cell.cpus
    )
    return Topology(tuple(sorted(cpus)), {node: cell.memory_mib for node, cell in enumerate(cells)})
