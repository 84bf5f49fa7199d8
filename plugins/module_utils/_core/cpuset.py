"""CPU lists, such as `0-1,8`, as sets."""

from __future__ import annotations

import re
from collections.abc import Iterable

MAX_CPUS = 8192  # the largest NR_CPUS that a RHEL kernel is built with
_ITEM = re.compile(r"([0-9]{1,12})(?:\s*-\s*([0-9]{1,12}))?")


def parse_cpus(text: str | int) -> frozenset[int]:
    """The CPUs of a list. Spaces are ignored. Raises ValueError with a reason that a user can act on."""
    listed = str(text).strip()
    if not listed:
        return frozenset()
    mask = 0
    for item in listed.split(","):
        match = _ITEM.fullmatch(item.strip())
        if not match:
            raise ValueError(f"'{item.strip()[:40]}' is neither a CPU number nor a range such as 2-7")
        first, last = int(match[1]), int(match[2] or match[1])
        if first > last:
            raise ValueError(f"the range {first}-{last} runs backwards")
        if last >= MAX_CPUS:
            raise ValueError(f"CPU {last} is past the highest supported number, {MAX_CPUS - 1}")
        mask |= (1 << (last + 1)) - (1 << first)
    return _bits(mask)


def format_cpus(cpus: Iterable[int]) -> str:
    """The canonical list: sorted, with each run of two or more as a range."""
    runs: list[list[int]] = []
    for cpu in sorted(set(cpus)):
        if runs and runs[-1][1] == cpu - 1:
            runs[-1][1] = cpu
        else:
            runs.append([cpu, cpu])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def format_mask(cpus: Iterable[int]) -> str:
    """The kernel's hex mask: groups of eight digits, joined by commas."""
    digits = format(sum(1 << cpu for cpu in set(cpus)), "x")
    digits = digits.zfill(-(-len(digits) // 8) * 8)
    return ",".join(digits[start : start + 8] for start in range(0, len(digits), 8))


def parse_mask(text: str) -> frozenset[int]:
    return _bits(int(text.strip().replace(",", ""), 16))


def _bits(mask: int) -> frozenset[int]:
    return frozenset(cpu for cpu in range(mask.bit_length()) if mask >> cpu & 1)
