"""The sockets, cores, threads and NUMA cells that Nova gives a server of a flavor."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._core.cpuset import MAX_CPUS, format_cpus, parse_cpus
from .._core.problems import Problems

MAX_CELLS = 128
SIZES = ("vcpus", "ram", "disk")
SELECTOR = "aggregate_instance_extra_specs:"
TRUE_WORDS = ("1", "t", "true", "on", "y", "yes")
_PARTS = ("sockets", "cores", "threads")


class Shape(NamedTuple):
    sockets: int
    cores: int
    threads: int


class Cell(NamedTuple):
    cpus: frozenset[int]
    memory_mib: int


def selected_metadata(specs: Mapping[str, str]) -> dict[str, str]:
    """What a flavor's extra specs ask of its hosts' aggregates."""
    return {key.removeprefix(SELECTOR): value for key, value in specs.items() if key.startswith(SELECTOR)}


def as_text(values: Mapping[Any, Any] | None) -> dict[str, str]:
    """Nova takes only text, and compares `true` by its spelling."""
    return {
        str(key): str(value).lower() if isinstance(value, bool) else str(value) for key, value in (values or {}).items()
    }


@dataclass
class Specs:
    """A flavor's extra specs, read as Nova reads them. What is wrong with one is reported under its key."""

    vcpus: int
    ram: int
    values: dict[str, str]
    where: str
    problems: Problems

    @classmethod
    def of(cls, flavor: Mapping[str, Any], where: str, problems: Problems) -> Specs:
        return cls(flavor["vcpus"], flavor["ram"], as_text(flavor.get("extra_specs")), where, problems)

    def error(self, key: str, reason: str, remediation: str = "") -> None:
        self.problems.error(f"{self.where}.extra_specs.{key}", self.values.get(key), reason, remediation)

    def warn(self, key: str, reason: str, remediation: str = "") -> None:
        self.problems.warn(f"{self.where}.extra_specs.{key}", self.values.get(key), reason, remediation)

    def has_sizes(self) -> bool:
        if not 1 <= self.vcpus <= MAX_CPUS:
            self.problems.error(f"{self.where}.vcpus", self.vcpus, f"must be from 1 to {MAX_CPUS}")
        if self.ram < 1:
            self.problems.error(f"{self.where}.ram", self.ram, "must be at least 1", "Give it in MiB")
        return 1 <= self.vcpus <= MAX_CPUS and self.ram >= 1

    def number(self, key: str, least: int = 1) -> int | None:
        if key not in self.values:
            return None
        if re.fullmatch(r"[0-9]{1,12}", self.values[key]) and int(self.values[key]) >= least:
            return int(self.values[key])
        self.error(key, f"must be a whole number of at least {least}")
        return None

    def flag(self, key: str) -> bool:
        return self.values.get(key, "").strip().lower() in TRUE_WORDS

    def cpus(self, key: str, from_all: bool = False) -> frozenset[int] | None:
        """A list in which `^` excludes. With `from_all`, one that starts with `^` excludes from all vCPUs."""
        if key not in self.values:
            return None
        items = [item.strip() for item in self.values[key].split(",") if item.strip()]
        try:
            included = parse_cpus(",".join(item for item in items if item[0] != "^"))
            excluded = parse_cpus(",".join(item[1:] or item for item in items if item[0] == "^"))
        except ValueError as error:
            self.error(key, str(error))
            return None
        if from_all and items and items[0][0] == "^":
            included |= frozenset(range(self.vcpus))
        beyond = [cpu for cpu in included - excluded if cpu >= self.vcpus]
        if beyond:
            self.error(key, f"names {format_cpus(beyond)}, but the flavor's vCPUs are {format_cpus(range(self.vcpus))}")
            return None
        return included - excluded

    def matching(self, prefix: str, name: str) -> list[str]:
        """The keys for a resource or a trait, in any numbered group."""
        return [key for key in self.values if re.fullmatch(f"{prefix}(?:[1-9][0-9]*)?:{name}", key)]

    def requested(self, resource: str) -> int:
        return sum(self.number(key, least=0) or 0 for key in self.matching("resources", resource))

    @property
    def policy(self) -> str:
        return self.values.get("hw:cpu_policy") or ("dedicated" if self.requested("PCPU") else "shared")

    @property
    def avoids_smt_hosts(self) -> bool:
        traits = [self.values[key] for key in self.matching("trait", "HW_CPU_HYPERTHREADING")]
        return "forbidden" in traits or self.values.get("hw:cpu_thread_policy") == "isolate"


def guest_shape(specs: Specs) -> Shape | None:
    """Of the shapes within the limits, the one that grants most wishes; then the fewest threads, the most sockets."""
    limits = [specs.number(f"hw:cpu_max_{part}") or 65536 for part in _PARTS]
    wishes = [specs.number(f"hw:cpu_{part}") or 0 for part in _PARTS]
    if any(wish > limit for wish, limit in zip(wishes, limits)):
        wishes = [0, 0, 0]
    divisors = [number for number in range(1, specs.vcpus + 1) if specs.vcpus % number == 0]
    shapes = [
        Shape(sockets, specs.vcpus // (sockets * threads), threads)
        for threads in divisors
        for sockets in reversed(divisors)
        if specs.vcpus % (sockets * threads) == 0
    ]
    allowed = [shape for shape in shapes if all(size <= limit for size, limit in zip(shape, limits))]
    if not allowed:
        reason = f"no sockets x cores x threads within the hw:cpu_max_* limits make {specs.vcpus} vCPUs"
        specs.error("hw:cpu_max_sockets", reason, "Raise a limit")
        return None
    return max(allowed, key=lambda shape: sum(size == wish for size, wish in zip(shape, wishes)))


def guest_cells(specs: Specs) -> list[Cell] | None:
    """The NUMA cells, in order. A server without a NUMA layout has one."""
    count = specs.number("hw:numa_nodes")
    listed = [key for key in specs.values if re.fullmatch(r"hw:numa_(cpus|mem)\.[0-9]+", key)]
    if count is None and "hw:numa_nodes" in specs.values:
        return None
    if not count and not specs.values.get("hw:mem_page_size") and specs.policy == "shared":
        for key in listed:
            specs.warn(key, "is ignored without hw:numa_nodes")
        listed = []
    count = count or 1
    if count > MAX_CELLS:
        specs.error("hw:numa_nodes", f"must be at most {MAX_CELLS}")
        return None
    if listed:
        return _listed_cells(specs, count, listed)
    if specs.vcpus % count or specs.ram % count:
        reason = f"{specs.vcpus} vCPUs and {specs.ram} MiB are not both divisible by {count}, so no server boots"
        specs.error("hw:numa_nodes", reason, "Change the sizes, or give hw:numa_cpus.N and hw:numa_mem.N for each node")
        return None
    size = specs.vcpus // count
    return [Cell(frozenset(range(start, start + size)), specs.ram // count) for start in range(0, specs.vcpus, size)]


def _listed_cells(specs: Specs, count: int, listed: list[str]) -> list[Cell] | None:
    errors_before = len(specs.problems.errors)
    needed = [f"hw:numa_{part}.{cell}" for part in ("cpus", "mem") for cell in range(count)]
    for key in sorted(set(needed) ^ set(listed)):
        reason = "is missing" if key in needed else f"is for a node that hw:numa_nodes={count} does not give"
        specs.error(key, reason, "Give hw:numa_cpus.N and hw:numa_mem.N for every node, or for none")
    cells = [
        Cell(specs.cpus(f"hw:numa_cpus.{cell}") or frozenset(), specs.number(f"hw:numa_mem.{cell}") or 0)
        for cell in range(count)
    ]
    if len(specs.problems.errors) > errors_before:
        return None
    free = frozenset(range(specs.vcpus))
    for index, cell in enumerate(cells):
        if cell.cpus - free:
            specs.error(f"hw:numa_cpus.{index}", f"an earlier node has vCPUs {format_cpus(cell.cpus - free)} already")
        free -= cell.cpus
    if free:
        specs.error(f"hw:numa_cpus.{count - 1}", f"vCPUs {format_cpus(free)} are in no NUMA node")
    total = sum(cell.memory_mib for cell in cells)
    if total != specs.ram:
        specs.error(f"hw:numa_mem.{count - 1}", f"the nodes have {total} MiB in all, but the flavor has {specs.ram}")
    return cells if len(specs.problems.errors) == errors_before else None
