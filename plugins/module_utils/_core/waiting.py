"""Waits for a state, and says what is still missing."""

from __future__ import annotations

import os
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar, Union

from .problems import Failure, Finding, Problems
from .words import some

PROGRESS_FILE_VARIABLE = "CNF_TUNING_PROGRESS_FILE"
DETAIL = "-v "  # starts a line that is shown only with -v
_REMINDER_SECONDS = 45
_SHOWN_IN_PROGRESS = 4
_SHOWN_IN_TIMEOUT = 40


# What a wait still lacks: text for what is under way, and a Finding for what is not expected to pass by itself.
Missing = Union[str, Finding]
_Result = TypeVar("_Result")


class RequestError(Failure):
    """A server's refusal. `status` is 0 if there was no answer."""

    def __init__(self, message: str, status: int, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after
        self.retried = False

    @property
    def transient(self) -> bool:
        return self.status in (0, 408, 429, 500, 502, 503, 504)

    def backoff(self, attempt: int) -> float:
        """Seconds before the next attempt. The jitter parts runs that collided."""
        return min(max(self.retry_after, min(0.2 * 2 ** min(attempt, 5), 4) * random.uniform(0.75, 1.25)), 30)


def blocker(message: str, grace: float, code: str = "") -> Finding:
    """An error that ends a wait once it has held for `grace` seconds."""
    return Finding("error", "", message, code=code, details={"grace": grace})


def texts(missing: Sequence[Missing]) -> list[str]:
    return [line.message if isinstance(line, Finding) else line for line in missing]


def check_timeout(seconds: float | None, variable: str, problems: Problems) -> None:
    """Every timeout means the same: 0 looks once and does not wait, and None stands for the default."""
    if seconds is not None and seconds < 0:
        problems.error(variable, seconds, "is negative", "Give seconds, or 0 to look once without waiting")


def tell_controller(line: str) -> None:
    """Hands a line to the action plugin, which prints it while the module still runs."""
    path = os.environ.get(PROGRESS_FILE_VARIABLE)
    if path:
        with open(path, "a", encoding="utf-8") as progress:
            progress.write(" ".join(line.split()) + "\n")


@dataclass
class Waiter:
    """Time and output are parameters, so that waits can run on a virtual clock."""

    now: Callable[[], float] = time.monotonic
    sleep: Callable[[float], object] = time.sleep
    say: Callable[[str], object] = tell_controller
    date: Callable[[], float] = time.time

    def retry(self, request: Callable[[], _Result], seconds: Callable[[RequestError], float]) -> _Result:
        """Repeats a request for as long as `seconds` allows after its latest error."""
        started, attempt = self.now(), 0
        while True:
            try:
                return request()
            except RequestError as error:
                error.retried, pause = attempt > 0, error.backoff(attempt)
                if self.now() - started + min(pause, 4) > seconds(error):
                    raise
                if attempt > 2:
                    self.say(f"trying again: {error}")
                self.sleep(pause)
                attempt += 1

    def until(
        self,
        what: str,
        observe: Callable[[], Sequence[str]],
        timeout: float,
        interval: float = 1.0,
        headline: Callable[[], Sequence[str]] | None = None,
    ) -> None:
        """Polls `observe` until it lists nothing as missing. It raises Failure for what needs a person.

        With `headline`, that gives the progress line, and what is missing goes on lines that only `-v` shows.
        """
        started = self.now()
        said, detailed, said_at = "", "", started
        while True:
            missing = observe()
            if not missing:
                return
            now = self.now()
            if now - started >= timeout:
                raise Failure(
                    f"Timed out after {timeout:g} s waiting for {what}: {some(missing, _SHOWN_IN_TIMEOUT, '; ')}",
                    missing=list(missing),
                )
            detail = some(missing, _SHOWN_IN_PROGRESS, "; ")
            line = some(headline(), _SHOWN_IN_PROGRESS, "; ") if headline else detail
            if line != said or now - said_at >= _REMINDER_SECONDS:
                self.say(f"waiting for {what} ({now - started:.0f} s): {line}")
                said, said_at = line, now
            if headline and detail != detailed:
                self.say(DETAIL + detail)
                detailed = detail
            self.sleep(interval)
