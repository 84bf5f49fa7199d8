"""Carries out changes to a cloud one write at a time, and plans again from a fresh read after each.

OpenStack has no conditional writes. Planning again is what makes a lost answer, a kill and a concurrent run harmless:
a write is repeated only if the cloud still shows the need for it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._core import words
from .._core.plan import Change
from .._core.problems import Failure, Problems
from .._core.task import Task
from . import ownership
from .login import CloudError, pause
from .session import Cloud

# How long the one write that a leaving cluster may have under way is waited for. After it, that run sees our mark.
_LEAVER_SECONDS = 15
_COLLISIONS = (404, 409)
_COLLISION_TRIES = 6
_UNDONE_TRIES = 5


@dataclass
class Steps:
    """What one flavor or network still needs. Only the first write is ever made, so later ones may lack an id."""

    problems: Problems = field(default_factory=Problems)
    changes: list[Change] = field(default_factory=list)
    unsettled: bool = False  # another cluster is leaving, and may be about to remove what was just read
    kept: str = ""  # why something that should go has to stay
    cleanup: int = 0  # so many of the first changes undo a collision with another run, and are made despite errors

    def add(self, target: str, before: Any, after: Any, write: Callable[..., object], *arguments: Any) -> None:
        self.changes.append(Change(target, before, after, lambda: write(*arguments)))


@dataclass
class Tagger:
    """Plans changes to the marks on one resource."""

    steps: Steps
    target: str
    tags: ownership.Tags
    put: Callable[[str], object]
    drop: Callable[[str], object]

    def add(self, mark: str) -> None:
        if mark not in self.tags.all:
            self.steps.add(f"marks of {self.target}", {}, {mark: ownership.VALUE}, self.put, mark)

    def remove(self, *unwanted: str) -> None:
        for mark in unwanted:
            if mark in self.tags.all:
                self.steps.add(f"marks of {self.target}", {mark: ownership.VALUE}, {}, self.drop, mark)

    def stay(self) -> None:
        self.remove(*self.tags.leaving)
        self.steps.unsettled |= bool(self.tags.leavers)

    def leave(self, undo: Callable[[], bool]) -> None:
        """`undo` plans what goes with this holder, and says whether that is the whole resource.

        The holder says that it is leaving before it acts on who else is there. So of two that leave at once, at least
        one finds itself the last, and one that joins meanwhile is either seen, or sees this mark and waits.
        """
        start = len(self.steps.changes)
        leaving = next(iter(self.tags.leaving), ownership.leaving(self.tags.holder))
        deleted = undo()
        undone = self.steps.changes[start:]
        if not undone and not self.tags.own:
            return
        del self.steps.changes[start:]
        self.add(leaving)
        self.steps.changes += undone
        if not deleted:
            self.tags.all.add(leaving)
            self.remove(*self.tags.using, *self.tags.leaving[1:], leaving)


Planner = Callable[[Steps], None]


def _planned(planner: Planner) -> Steps:
    steps = Steps()
    planner(steps)
    return steps


def _identity(change: Change) -> str:
    return f"{change} {change.before} {change.after}"


def converge(task: Task, cloud: Cloud, planners: Sequence[Planner]) -> bool:
    """Checks all before the first write. Returns whether the wanted state holds."""
    plans = [_planned(planner) for planner in planners]
    for steps in plans:
        task.problems.errors += steps.problems.errors
        task.problems.warnings += steps.problems.warnings
    if task.may_write():
        stale = False
        for index, planner in enumerate(planners):
            if plans[index].changes:
                plans[index] = _carry_out(task, cloud, planner, _planned(planner) if stale else plans[index])
                stale = True
        cloud.forget()
    else:  # flavors that share an aggregate each plan it
        task.plan.changes += {_identity(change): change for steps in plans for change in steps.changes}.values()
    for steps in plans:
        if steps.kept and not task.preflight:
            task.problems.warn("state", "absent", steps.kept)
    return not any(steps.changes or steps.kept for steps in plans)


def _carry_out(task: Task, cloud: Cloud, planner: Planner, steps: Steps) -> Steps:
    waiter = task.waiter
    made: list[str] = []
    failures, since, waited = 0, waiter.now(), 0.0
    while True:
        if steps.unsettled and waited < _LEAVER_SECONDS:
            waiter.sleep(0.5)
            waited += 0.5
            steps = _planned(planner)
            continue
        if not steps.cleanup:
            steps.problems.raise_errors()
        if not steps.changes:
            return steps
        change = steps.changes[0]
        if made.count(_identity(change)) >= _UNDONE_TRIES:
            raise Failure(f"Cannot {change}: it keeps being undone. Does another cluster define it differently?")
        task.plan.changes.append(change)
        error = _tried(change, cloud)
        if error and (error.passing or error.status in _COLLISIONS):
            waiter.sleep(pause(failures, error))
        steps = _planned(planner)
        if error and _identity(change) in map(_identity, steps.changes[:1]):
            failures += 1
            colliding = error.status in _COLLISIONS and failures < _COLLISION_TRIES
            if not (error.passing or colliding) or waiter.now() - since >= cloud.retry_timeout:
                raise error
        else:
            change.done = not error or error.passing  # the answer was lost, but the write was not
            made.append(_identity(change))
            failures, since = 0, waiter.now()


def _tried(change: Change, cloud: Cloud) -> CloudError | None:
    cloud.forget()
    try:
        change.apply()
    except CloudError as error:
        return error
    return None


def some(names: Iterable[str], most: int = 5) -> str:
    return words.some(sorted(names), most)


def not_kept(task: Task, found: list[dict[str, Any]]) -> list[dict[str, Any]]:
    keep = set(task.params.get("keep") or ())
    return [each for each in found if keep.isdisjoint((each["name"], each["id"]))]
