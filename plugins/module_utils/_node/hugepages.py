"""A node's huge pages on each NUMA node, set against the wanted ones."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from .._core.quantity import format_quantity, parse_quantity
from .check import Check, outcome
from .evidence import NUMA_DIR, Evidence
from .expected import Expected

Pages = dict[tuple[int, int], tuple[int, "int | None"]]  # by size in KiB and NUMA node: total, free

_COUNT = re.compile(rf"{NUMA_DIR}/node([0-9]+)/hugepages/hugepages-([0-9]+)kB/nr_hugepages")
_SHORT = "The kernel found too little free memory: ask for fewer pages or a larger flavor, then reboot the node"
_OTHER = "Wait for the pool's rollout, and look for another Tuned or MachineConfig that sets huge pages"


def read_pages(files: Mapping[str, str]) -> Pages:
    pages: Pages = {}
    for path, text in files.items():
        if (match := _COUNT.fullmatch(path)) and text.strip().isdecimal():
            free = files.get(path.replace("nr_hugepages", "free_hugepages"), "").strip()
            pages[int(match[2]), int(match[1])] = int(text), int(free) if free.isdecimal() else None
    return pages


def size_name(kib: int) -> str:
    """As a profile spells it."""
    return format_quantity(kib * 1024, binary=True).removesuffix("i").replace("K", "k")


def list_pages(pages: Pages) -> list[dict[str, Any]]:
    listed = sorted((node, size, counts) for (size, node), counts in pages.items())
    return [
        {"node": node, "size": size_name(size), "total": total, "free": free} for node, size, (total, free) in listed
    ]


def check_pages(expected: Expected, evidence: Evidence, pages: Pages) -> Iterator[Check]:
    for size in sorted({size for size, _node in expected.pages}):
        name = f"hugepages.{size_name(size)}"
        placed = {node: count for (kib, node), count in expected.pages.items() if kib == size and node is not None}
        total = expected.pages.get((size, None))
        real = {node: counts[0] for (kib, node), counts in pages.items() if kib == size}
        if not pages:
            wanted = [f"{count} on NUMA node {node}" for node, count in placed.items()] or [f"{total} in all"]
            yield evidence.lacking(f"{NUMA_DIR}/node*/hugepages").check(name, ", ".join(wanted))
            continue
        for node, count in sorted(placed.items()):
            if node in real:
                yield _counted(f"{name}.node{node}", count, real[node])
            else:
                remediation = (
                    "Give the flavor that NUMA node and a CPU model with this page size, or change the profile"
                )
                yield outcome(
                    f"{name}.node{node}", not count, count, f"NUMA node {node} has no such pages", remediation
                )
        others = [count for node, count in real.items() if node not in placed]
        if total is not None and not placed:
            yield _counted(name, total, sum(others))
        elif total and others:
            # The kernel spreads the total evenly at boot, and the placed counts then replace their nodes' shares.
            least = total // len(real) * len(others)
            yield outcome(name, sum(others) >= least, f"at least {least} on the other NUMA nodes", sum(others), _SHORT)
        if evidence.node and real:
            yield _advertised(name, size, sum(real.values()), evidence.node)


def _counted(name: str, wanted: int, found: int) -> Check:
    return outcome(name, found == wanted, wanted, found, _SHORT if found < wanted else _OTHER)


def _advertised(name: str, size: int, count: int, node: Mapping[str, Any]) -> Check:
    resource = f"hugepages-{format_quantity(size * 1024, binary=True)}"
    found = (node.get("status", {}).get("capacity") or {}).get(resource, "0")
    wanted = format_quantity(count * size * 1024, binary=True)
    remediation = "Restart the kubelet, which counts huge pages only when it starts"
    return outcome(f"{name}.capacity", parse_quantity(found) == parse_quantity(wanted), wanted, found, remediation)
