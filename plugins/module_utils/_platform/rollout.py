"""What the platforms' rollouts share: when a step waits, when it goes ahead in doubt, and when the rollout gives up."""

from __future__ import annotations

from .._core.problems import Failure, Finding
from .._core.task import Task
from .._core.words import some
from .grace import Grace
from .probe import DOUBT_SECONDS, Pending
from .target import Target


class PoolRollout:
    def __init__(self, task: Task, target: Target) -> None:
        self.target, self.done, self.headline = target, False, ""
        self._task, self._grace = task, Grace(task.waiter.now)
        self._doubted = 0.0  # seconds for which only doubts have held the present step back

    def _awaited(
        self, step: str, pending: Pending, failures: list[Finding], patience: float = DOUBT_SECONDS
    ) -> list[str]:
        """What holds the step back. Called once a round. Doubts count only for `patience` seconds."""
        failures, doubting = pending.blockers + failures, bool(pending.doubts) and not pending.missing
        ages = self._grace.ages([failure.code for failure in failures] + ([step] if doubting else []))
        if failure := self._grace.expired(failures, ages):
            raise self._cannot_go_on(failure.message)
        self._doubted = ages[step] if doubting else 0.0
        if pending.missing or (doubting and self._doubted < patience):
            return list(dict.fromkeys([*(one.message for one in failures), *(pending.missing or pending.doubts)]))
        return []

    def _finish(self, pending: Pending, tolerated: list[str]) -> None:
        if pending.doubts:
            reason = f"the nodes show the wanted tuning, but after {self._doubted:.0f} s {'; '.join(pending.doubts)}"
            self._task.problems.warn(self.target.where, self.target.name, reason, "Look at the operators' logs")
        self.done = True
        self._warn_of(tolerated)

    def _warn_of(self, tolerated: list[str]) -> None:
        if tolerated:
            self._task.problems.warn(self.target.where, self.target.name, some(tolerated, 1, "; "))

    def _cannot_go_on(self, reason: str) -> Failure:
        return Failure(f"The pool {self.target.name} cannot go on: {reason}")
