"""Builds the page as a tree, so that whatever a name or message holds is written as text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any
from xml.etree.ElementTree import Element

# Each state has a sign and a word, so that none depends on colour.
_BADGES = {
    "ok": "\u2713 Passed",
    "failed": "\u2715 Failed",
    "warning": "! Warning",
    "unknown": "? Unknown",
    "not_checked": "\u2013 Not looked at",
}


def tag(spec: str, *content: Any, **attributes: str) -> Element:
    """`spec` is a tag's name with its classes, as in `p.note`. Content is elements, text, None, or lists of them."""
    name, *classes = spec.split(".")
    element = Element(name, {**({"class": " ".join(classes)} if classes else {}), **attributes})
    _append(element, content)
    return element


def _append(element: Element, content: Iterable[Any]) -> None:
    for item in content:
        if isinstance(item, Element):
            element.append(item)
        elif isinstance(item, (list, tuple)):
            _append(element, item)
        elif item is not None and len(element):
            element[-1].tail = (element[-1].tail or "") + str(item)
        elif item is not None:
            element.text = (element.text or "") + str(item)


def badge(status: str, word: str | None = None) -> Element:
    known = status if status in _BADGES else "unknown"
    return tag(f"span.badge.{known}", f"{_BADGES[known][0]} {word}" if word else _BADGES[known])


def grid(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Element:
    head = tag("thead", tag("tr", [tag("th", title, scope="col") for title in header]))
    body = tag("tbody", [tag("tr", [tag("td", cell) for cell in row]) for row in rows])
    return tag("div.scroll", tag("table", head, body))


def folded(title: Any, *content: Any, opened: bool = False, kind: str = "more") -> Element:
    return tag(f"details.{kind}", tag("summary", title), *content, **({"open": ""} if opened else {}))


def long_grid(header: Sequence[str], rows: list[Sequence[Any]], shown: int, noun: str) -> list[Element]:
    """A table whose rows past `shown` are folded away."""
    rest = [folded(f"{len(rows) - shown} more {noun}", grid(header, rows[shown:]))] if len(rows) > shown else []
    return [grid(header, rows[:shown]), *rest]


def meter(used: Fraction | int | None, total: Fraction | int, words: str) -> Element:
    """A bar beside the same figures in words. Where the use is not known there is no bar."""
    if used is None:
        return tag("span.meter", words)
    share = min(100, round(100 * used / total)) if total else 0
    return tag("span.meter", tag("span.bar", tag("span", style=f"width:{share}%")), words)
