"""Takes pools, side by side, from their first write to tuned nodes.

Each step follows from what is stored, so a run that was killed anywhere is finished by the next.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from .._common.problems import Failure
from .._common.task import Task
from .._kube.client import Object
from .._kube.objects import is_terminating, plan_edit
from .._kube.resources import NODE_POOL
from .conditions import PATIENTLY, Blocker
from .evidence import Pending, Witness
from .marks import PauseMark
from .readiness import Readiness
from .spec import bounds, set_size, size_of, wanted_size
from .target import Target
from .view import View

# A round usually costs one request, and reading the nodes at the end takes part of the 3 s in which a wait returns.
POLL_SECONDS = 2.4
# How long doubts may hold back each step. Those before the last can cost at most one needless rollout.
_DOUBT_SECONDS = {"unpause": 120, "first node": 300, "grow": 600, "finish": 600}
_ONE_NODE = {"replicas": 1}


class Rollout:
    def __init__(self, task: Task, target: Target, view: View, witness: Witness) -> None:
        self.target, self.done = target, False
        self._task, self._view = task, view
        self._readiness = Readiness(target, view, witness)
        self._since: dict[str, float] = {}
        self._inherited: set[str] = set()

    def expect_mending(self) -> None:
        """Called before a write. A failure that the pool has now may be what the write mends, and may linger."""
        if self.target.live:
            self._inherited = {blocker.cause for blocker in self._readiness.failures(self.target.live)}

    def is_finished(self) -> bool:
        pool = self._readiness.read_pool()
        return pool is not None and self._readiness.to_finish(pool) == Pending()

    def advance(self) -> list[str]:
        """Takes the next step if the pool is ready for it, and returns what is still missing."""
        pool = self._readiness.read_pool()
        if pool is None or is_terminating(pool):
            raise Failure(f"The pool {self.target.name} was deleted while waiting for it.")
        step, check, edit = self._next_step(pool)
        pending = check(pool)
        failures = pending.blockers + self._readiness.failures(pool)
        doubting = bool(pending.doubts) and not pending.missing
        ages = self._ages([blocker.cause for blocker in failures] + ([step] if doubting else []))
        self._stop_for(failures, ages)
        if pending.missing or (doubting and ages[step] < _DOUBT_SECONDS[step]):
            return [blocker.message for blocker in failures if blocker.message not in pending.missing] + (
                pending.missing or pending.doubts
            )
        if doubting and step == "finish":
            reason = f"the nodes show the wanted tuning, but after {ages[step]:.0f} s {'; '.join(pending.doubts)}"
            self._task.problems.warn(self.target.where, self.target.name, reason, "Look at the operators' logs")
        if edit is None:
            self.done = True
            return []
        change = plan_edit(self._task.plan, self._view.cluster.management, NODE_POOL, pool, edit)
        if change:
            change.apply()
        return [f"HyperShift has yet to see the next step ({step})"]

    def _next_step(self, pool: Object) -> tuple[str, Callable[[Object], Pending], Callable[[Object], None] | None]:
        wanted, present = wanted_size(self.target), size_of(pool)
        if PauseMark.read(pool):
            return "unpause", self._readiness.to_unpause, unpause
        if present == wanted:
            return "finish", self._readiness.to_finish, None
        if bounds(present)[1] == 0:
            return "first node", self._readiness.for_first_node, lambda item: set_size(item, _ONE_NODE)
        return "grow", self._readiness.to_grow, lambda item: set_size(item, wanted)

    def _ages(self, causes: Iterable[str]) -> dict[str, float]:
        """For how long each has held without a break."""
        now = self._view.now()
        self._since = {cause: self._since.get(cause, now) for cause in causes}
        return {cause: now - since for cause, since in self._since.items()}

    def _stop_for(self, failures: list[Blocker], ages: dict[str, float]) -> None:
        self._inherited &= set(ages)
        for blocker in failures:
            lasting = max(blocker.lasting, PATIENTLY if blocker.cause in self._inherited else 0)
            if ages[blocker.cause] >= lasting:
                raise Failure(f"The pool {self.target.name} cannot go on: {blocker.message}")


def unpause(item: Object) -> None:
    mark = PauseMark.read(item)
    if mark and item["spec"].get("pausedUntil") == mark.until:
        del item["spec"]["pausedUntil"]
    PauseMark.erase(item)


def wait_for(task: Task, view: View, rollouts: list[Rollout]) -> None:
    def observe() -> list[str]:
        view.next_round()
        return [f"{each.target.name}: {missing}" for each in rollouts if not each.done for missing in each.advance()]

    task.waiter.until("tuned nodes", observe, task.params["timeout"], POLL_SECONDS)
