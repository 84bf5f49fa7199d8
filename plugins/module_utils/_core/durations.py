"""Go's durations, such as `1h30m` or `500ms`, as exact seconds."""

from __future__ import annotations

import re
from fractions import Fraction

_SECONDS = {"ns": "1e-9", "us": "1e-6", "µs": "1e-6", "ms": "1e-3", "s": "1", "m": "60", "h": "3600"}
_PART = rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_SECONDS)})"  # ms comes before m


def duration_seconds(text: str | None) -> Fraction | None:
    """None for what is not a duration. As in Go, only 0 needs no unit."""
    if not text or not re.fullmatch(f"0|(?:{_PART})+", text):
        return None
    return sum((Fraction(amount) * Fraction(_SECONDS[unit]) for amount, unit in re.findall(_PART, text)), Fraction(0))
