"""The writes that a run intends, gathered before the first of them is made."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from .preview import differing_fields, without_ownership
from .problems import Finding, Problems

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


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


def in_order(changes: Sequence[Change]) -> None:
    for change in changes:
        change.apply()


@dataclass
class Phase:
    """Writes, and the step that follows them: a wait, or a fresh read from which more is planned.

    The writes of one sequence are made in order, and the sequences side by side. `finished` has the sequences'
    positions, in the order in which they were completed.
    """

    sequences: list[list[Change]]
    write: Callable[[Sequence[Change]], object]
    then: Callable[[], object] | None
    finished: list[int] = field(default_factory=list)

    def apply(self) -> None:
        failed = threading.Event()

        def write(position: int) -> None:
            try:
                if not failed.is_set():
                    self.write(self.sequences[position])
                    self.finished.append(position)
            except BaseException:
                failed.set()
                raise

        positions = [position for position, changes in enumerate(self.sequences) if changes]
        if len(positions) == 1:  # in this thread, so that an interrupt ends it
            write(positions[0])
        else:
            in_parallel(write, positions)
        if self.then:
            self.then()


@dataclass
class Plan:
    """`changes` is what a preview shows, and `phases` the order in which a run makes them."""

    changes: list[Change] = field(default_factory=list)
    phases: list[Phase] = field(default_factory=list)
    problems: Problems = field(default_factory=Problems)
    notes: list[Finding] = field(default_factory=list)  # for the code that carries the plan out

    def add(self, target: str, before: Any, after: Any, write: Callable[..., object], *arguments: Any) -> Change:
        change = Change(target, before, after, partial(write, *arguments))
        self.changes.append(change)
        return change

    def note(self, code: str, message: str) -> None:
        self.notes.append(Finding("info", "", message, code=code))

    def noted(self, code: str) -> list[str]:
        return [note.message for note in self.notes if note.code == code]

    def phase(
        self,
        *sequences: Iterable[Change | None],
        write: Callable[[Sequence[Change]], object] = in_order,
        then: Callable[[], object] | None = None,
    ) -> Phase:
        """Adds the next phase. None stands for a write that turned out not to be needed."""
        self.phases.append(Phase([list(filter(None, changes)) for changes in sequences], write, then))
        return self.phases[-1]

    def apply(self) -> None:
        """A plan with no phases has its changes made in order."""
        if not self.phases:
            in_order(self.changes)
        while self.phases:
            self.phases.pop(0).apply()


def in_parallel(work: Callable[[_Item], _Result], items: Iterable[_Item], workers: int = 8) -> list[_Result]:
    """`work` for each item, results in the items' order. The first exception is raised."""
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(work, items))
