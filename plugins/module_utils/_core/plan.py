"""The writes that a run intends, gathered before the first of them is made."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from .preview import differing_fields, without_ownership


@dataclass
class Change:
    """One write. `before` and `after` are shown in the diff, so they hold no secret; None means "does not exist"."""

    target: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    write: Callable[[], object]
    done: bool = False

    @property
    def action(self) -> str:
        if self.before is None:
            return "create"
        return "delete" if self.after is None else "update"

    def __str__(self) -> str:
        return f"{self.action} {self.target}"

    def apply(self) -> None:
        if not self.done:
            self.write()
            self.done = True

    def diff(self) -> dict[str, Any]:
        before, after = without_ownership(self.before, self.after)
        return {"before_header": self.target, "after_header": self.target, "before": before or "", "after": after or ""}

    def differences(self) -> list[dict[str, str]]:
        """How what exists differs from what is wanted: each `field`, with `wanted` and `found`."""
        if self.action == "update":
            return list(differing_fields(*without_ownership(self.before, self.after)))
        wanted, found = ("present", "missing") if self.action == "create" else ("absent", "present")
        return [{"field": "", "wanted": wanted, "found": found}]


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)

    def add(
        self, target: str, before: dict[str, Any] | None, after: dict[str, Any] | None, write: Callable[[], object]
    ) -> Change:
        change = Change(target, before, after, write)
        self.changes.append(change)
        return change

    def apply(self) -> None:
        """Makes, in order, the writes that have not been made yet."""
        for change in self.changes:
            change.apply()


def in_parallel(work: Callable[[Any], Any], items: Iterable[Any], workers: int = 8) -> list[Any]:
    """`work` for each item, results in the items' order. The first exception is raised."""
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(work, items))
