"""Huge page sizes, and where a profile's pages end up."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..._core.quantity import format_quantity
from .fields import written

Pages = list[dict[str, Any]]  # entries as in a profile: size, count and perhaps node

PAGE_KIB = {"64k": 64, "2M": 2 << 10, "32M": 32 << 10, "512M": 512 << 10, "1G": 1 << 20, "16G": 16 << 20}


def size_kib(text: str) -> int | None:
    """A page size in anybody's spelling: 1G, 1Gi, 1GB, 1024M, 1048576kB."""
    match = re.fullmatch(r"([0-9]{1,10}) ?([kmg])i?b?", text.strip().lower())
    return int(match[1]) * 1024 ** "kmg".index(match[2]) if match else None


def resource_name(size: str) -> str:
    return f"hugepages-{format_quantity(PAGE_KIB[size] * 1024, binary=True)}"


def pages_of(profile: Any) -> Pages:
    """The entries that have a known size and a count that makes sense."""
    pages = written(profile, "spec.hugepages.pages") or []
    return [page for page in pages if page.get("size") in PAGE_KIB and page.get("count", 0) >= 0]


def pages_mib(counts: Mapping[str, int]) -> int:
    return -(-sum(PAGE_KIB[size] * count for size, count in counts.items()) // 1024)


def page_totals(pages: Pages) -> dict[str, int]:
    """The sum of the entries of each size."""
    totals: dict[str, int] = {}
    for page in pages:
        totals[page["size"]] = totals.get(page["size"], 0) + page.get("count", 0)
    return totals


def pages_by_node(pages: Pages, nodes: list[int], memory_mib: Mapping[int, int]) -> dict[int, dict[str, int]]:
    """The count of each size on each NUMA node.

    At boot the kernel deals pages without a node out in turn, passing over a node that is full. An entry with a node
    then sets that node's count, whatever it was.
    """
    placed: dict[int, dict[str, int]] = {node: {} for node in nodes}
    for page in pages:
        if page.get("node") is None:
            size, left = page["size"], page.get("count", 0)
            # The kernel's own memory keeps a node from being filled to its last page.
            room = {
                node: max(0, ((memory_mib[node] - pages_mib(placed[node])) * 1024 - 1) // PAGE_KIB[size])
                for node in memory_mib
            }
            waiting = list(nodes)
            while waiting:
                share = -(-left // len(waiting))
                node = next((node for node in waiting if room.get(node, share) < share), waiting[0])
                waiting.remove(node)
                placed[node][size] = min(share, room.get(node, share)) if waiting else left
                left -= placed[node][size]
    for page in pages:
        if page.get("node") in placed:
            placed[page["node"]][page["size"]] = page.get("count", 0)
    return placed
