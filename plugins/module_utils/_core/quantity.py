"""Kubernetes quantities as exact numbers."""

from __future__ import annotations

import math
import re
from fractions import Fraction

_BINARY = {suffix: Fraction(1024) ** power for power, suffix in enumerate(("Ki", "Mi", "Gi", "Ti", "Pi", "Ei"), 1)}
_DECIMAL = {suffix: Fraction(1000) ** power for power, suffix in enumerate(("n", "u", "m", "", *"kMGTPE"), -3)}
_QUANTITY = re.compile(r"([+-]?(?:[0-9]{1,30}\.?[0-9]{0,30}|\.[0-9]{1,30}))(?:[eE]([+-]?[0-9]{1,2})|([A-Za-z]*))")


def parse_quantity(value: object) -> Fraction:
    """The exact value, in cores, bytes or pieces. Raises ValueError for what the API server would refuse."""
    match = _QUANTITY.fullmatch(str(value).strip())
    if not match:
        raise ValueError("is not a quantity such as 2, 500m or 4Gi")
    number, exponent, suffix = match.groups()
    if exponent is not None:
        return Fraction(number) * Fraction(10) ** int(exponent)
    factor = _BINARY.get(suffix) or _DECIMAL.get(suffix)
    if factor is None:
        raise ValueError(f"has the unit '{suffix}', which Kubernetes lacks (it has m, k, M, G, T, Ki, Mi, Gi, Ti)")
    return Fraction(number) * factor


def millis(value: object) -> int:
    """A quantity in thousandths, rounded up as Kubernetes does."""
    return math.ceil(parse_quantity(value) * 1000)


def format_quantity(value: Fraction | int, binary: bool = False) -> str:
    """A short exact spelling, with the largest binary suffix that fits if `binary` is set."""
    if Fraction(value).denominator != 1:
        return f"{math.ceil(value * 1000)}m"
    if binary and value:
        for suffix, factor in reversed(_BINARY.items()):
            if value % factor == 0:
                return f"{value // factor}{suffix}"
    return str(int(value))
