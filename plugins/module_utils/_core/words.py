"""Wording that messages share."""

from __future__ import annotations

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(items: Iterable[str], most: int = 5, separator: str = ", ") -> str:
    """The first items, and how many more there are."""
    listed = list(items)
    more = f"{separator.strip(', ')} and {len(listed) - most} more" if len(listed) > most else ""
    return separator.join(listed[:most]) + more
