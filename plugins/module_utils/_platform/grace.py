"""Tells a failure that lasts from one that passes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from .._core.problems import Finding
from .probe import LONG_GRACE


class Grace:
    """`inherited` has the codes of failures from before this run's write, which may take a while to repair them."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._since: dict[str, float] = {}
        self.inherited: set[str] = set()

    def ages(self, codes: Iterable[str]) -> dict[str, float]:
        """For how long each has held without a break. Called once a round, with all that hold."""
        now = self._now()
        self._since = {code: self._since.get(code, now) for code in codes}
        self.inherited &= set(self._since)
        return {code: now - since for code, since in self._since.items()}

    def expired(self, failures: list[Finding], ages: Mapping[str, float]) -> Finding | None:
        for failure in failures:
            if ages[failure.code] >= max(failure.details["grace"], LONG_GRACE if failure.code in self.inherited else 0):
                return failure
        return None
