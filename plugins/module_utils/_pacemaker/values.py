"""Utilization values: as users write them, and as Pacemaker reads them."""

from __future__ import annotations

import re
from fractions import Fraction

CPU = "cpu"
LARGEST = 2**31 - 1
STRATEGIES = ("default", "utilization", "balanced", "minimal")

_DECIMAL = re.compile(r"[+-]?(?:[0-9]{1,30}\.?[0-9]{0,30}|\.[0-9]{1,30})(?:[eE][+-]?[0-9]{1,2})?")
_LEADING_DIGITS = re.compile(r"\s*([+-]?)0*([0-9]{1,12})")


def as_read(text: str) -> int:
    """The number that the scheduler takes from a stored text: its leading digits, within 32 bits."""
    match = _LEADING_DIGITS.match(text)
    return max(-LARGEST - 1, min(LARGEST, int(match[1] + match[2]))) if match else 0


def exact(value: object) -> Fraction | None:
    """The number that a person means, or None if the value is not a plain decimal number."""
    text = str(value).strip()
    return Fraction(text) if _DECIMAL.fullmatch(text) else None


def is_misread(text: str) -> bool:
    return exact(text) != as_read(text) or as_read(text) < 0


def to_stored(amount: Fraction, attribute: str, cpu_factor: int) -> int:
    """The integer to store. Raises ValueError with a reason and a remediation."""
    stored = amount * cpu_factor if attribute == CPU else amount
    if stored.denominator != 1:
        if attribute != CPU:
            raise ValueError("is not a whole number, and Pacemaker would drop the fraction", "Use a smaller unit")
        raise ValueError(
            f"cannot be represented with cpu_factor {cpu_factor}, since {float(stored):g} is not a whole number",
            f"Use a cpu_factor that is a multiple of {amount.denominator}",
        )
    if stored > LARGEST:
        raise ValueError(
            f"would be stored as {stored}, past Pacemaker's largest value, {LARGEST}",
            "Use a smaller cpu_factor" if attribute == CPU else "Use a larger unit, such as MiB",
        )
    return int(stored)


def shown(stored: int, attribute: str, cpu_factor: int) -> int | float:
    """A stored number in the unit that users write."""
    amount = Fraction(stored, cpu_factor if attribute == CPU else 1)
    return int(amount) if amount.denominator == 1 else float(amount)


def is_true(text: str | None) -> bool:
    """As Pacemaker reads a boolean. Resource agents differ."""
    return (text or "").lower() in ("true", "on", "yes", "y", "1")
