"""Carries out changes to a cloud one write at a time, and plans again from a fresh read after each.

OpenStack has no conditional writes. Planning again is what makes a lost answer, a kill and a concurrent run harmless:
a write is repeated only if the cloud still shows the need for it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from .._core import words
from .._core.plan import Change, Plan
from .._core.problems import Failure
from .._core.task import Task
from .._core.waiting import RequestError
from . import ownership
from .session import Cloud

# How long the one write that a leaving cluster may have under way is waited for. After it, that run sees our tag.
_LEAVER_SECONDS = 15
_COLLISIONS = (404, 409)
_COLLISION_TRIES = 6
_UNDONE_TRIES = 5
# The notes in the plan for one flavor or network.
KEPT = "kept"  # why something that should go has to stay
CLEANUP = "cleanup"  # the first changes undo a collision with another run, and are made despite errors
_STALE = "stale"  # another cluster is leaving, and may be about to remove what was just read


@dataclass
class Tagger:
    """Plans changes to the tags on one resource."""

    plan: Plan
    target: str
    tags: ownership.Tags
    put: Callable[[str], object]
    drop: Callable[[str], object]

    def add(self, tag: str) -> None:
        if tag not in self.tags.all:
            self.plan.add(f"ownership of {self.target}", {}, {tag: ownership.VALUE}, self.put, tag)

    def remove(self, *unwanted: str) -> None:
        for tag in unwanted:
            if tag in self.tags.all:
                self.plan.add(f"ownership of {self.target}", {tag: ownership.VALUE}, {}, self.drop, tag)

    def stay(self) -> None:
        self.remove(*self.tags.leaving)
        if self.tags.leavers:
            self.plan.note(_STALE, f"another cluster is leaving {self.target}")

    def leave(self, undo: Callable[[], bool]) -> None:
        """`undo` plans what goes with this holder, and says whether that is the whole resource.

        The holder says that it is leaving before it acts on who else is there. So of two that leave at once, at least
        one finds itself the last, and one that joins meanwhile is either seen, or sees this tag and waits.
        """
        start = len(self.plan.changes)
        leaving = next(iter(self.tags.leaving), ownership.leaving(self.tags.holder))
        deleted = undo()
        undone = self.plan.changes[start:]
        if not undone and not self.tags.own:
            return
        del self.plan.changes[start:]
        self.add(leaving)
        self.plan.changes += undone
        if not deleted:
            self.tags.all.add(leaving)
            self.remove(*self.tags.using, *self.tags.leaving[1:], leaving)


# Plans one flavor or network. Only the first write of a plan is ever made, so later ones may lack an id.
Planner = Callable[[Plan], None]


def _planned(planner: Planner) -> Plan:
    plan = Plan()
    planner(plan)
    return plan


def _identity(change: Change) -> str:
    return f"{change} {change.before} {change.after}"


def plan_resources(task: Task, cloud: Cloud, planners: Sequence[Planner]) -> list[Plan]:
    """Checks all before the first write. The list that is returned ends up with what each still needs."""
    plans = [_planned(planner) for planner in planners]
    for plan in plans:
        task.problems.extend(plan.problems)
    task.problems.raise_errors()

    def carry_out() -> None:
        stale = False
        for index, planner in enumerate(planners):
            if plans[index].changes:
                plans[index] = _carry_out(task, cloud, planner, _planned(planner) if stale else plans[index])
                stale = True
        cloud.forget()

    if task.check_mode:  # flavors that share an aggregate each plan it
        task.plan.changes += {_identity(change): change for plan in plans for change in plan.changes}.values()
    task.plan.phase(then=carry_out)
    return plans


def _carry_out(task: Task, cloud: Cloud, planner: Planner, plan: Plan) -> Plan:
    waiter = task.waiter
    made: list[str] = []
    failures, since, waited = 0, waiter.now(), 0.0
    while True:
        if plan.noted(_STALE) and waited < _LEAVER_SECONDS:
            waiter.sleep(0.5)
            waited += 0.5
            plan = _planned(planner)
            continue
        if not plan.noted(CLEANUP):
            plan.problems.raise_errors()
        if not plan.changes:
            return plan
        change = plan.changes[0]
        if made.count(_identity(change)) >= _UNDONE_TRIES:
            raise Failure(f"Cannot {change}: it keeps being undone. Does another cluster define it differently?")
        task.plan.changes.append(change)
        error = _tried(change, cloud)
        if error and (error.transient or error.status in _COLLISIONS):
            waiter.sleep(error.backoff(failures))
        plan = _planned(planner)
        if error and _identity(change) in map(_identity, plan.changes[:1]):
            failures += 1
            colliding = error.status in _COLLISIONS and failures < _COLLISION_TRIES
            if not (error.transient or colliding) or waiter.now() - since >= cloud.retry_timeout:
                raise error
        else:
            change.done = not error or error.transient  # the answer was lost, but the write was not
            made.append(_identity(change))
            failures, since = 0, waiter.now()


def _tried(change: Change, cloud: Cloud) -> RequestError | None:
    cloud.forget()
    try:
        change.apply()
    except RequestError as error:
        return error
    return None


def some(names: Iterable[str], most: int = 5) -> str:
    return words.some(sorted(names), most)
