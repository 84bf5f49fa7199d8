"""Waits for an operator, and ends on an error once that has shown that it is not a leftover or a transient phase."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .problems import Failure, Finding
from .task import Task
from .waiting import Missing, blocker, texts

DEFAULT_TIMEOUT = 900
# Neither OLM nor the SR-IOV operator says which generation a status is about, so a corrected error stays a while.
GRACE_SECONDS = 20
_LONGEST_PAUSE = 4


def stuck(message: str) -> Finding:
    return blocker(message, GRACE_SECONDS)


def wait(task: Task, what: str, observe: Callable[[], Sequence[Missing]]) -> None:
    waiter = task.waiter
    started = waiter.now()
    since: float | None = None

    def look() -> list[str]:
        nonlocal since
        # A look lists every node, so a long wait looks less often.
        waiter.sleep(min((waiter.now() - started) / 20, _LONGEST_PAUSE))
        missing, now = observe(), waiter.now()
        errors = [line for line in missing if isinstance(line, Finding)]
        since = None if not errors else now if since is None else since
        if since is not None and any(now - since >= error.details["grace"] for error in errors):
            raise Failure("; ".join(texts(errors)), missing=texts(missing))
        return texts(missing)

    waiter.until(what, look, task.timeout(DEFAULT_TIMEOUT), interval=0.5)
