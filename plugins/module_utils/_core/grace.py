"""Ends a wait on a fault that needs a person, once it has shown that it is not a leftover or a passing phase."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .problems import Failure
from .task import Task

DEFAULT_TIMEOUT = 900
# Neither OLM nor the SR-IOV operator says which generation a status is about, so a mended fault shows a while longer.
GRACE_SECONDS = 20
_LONGEST_PAUSE = 4


class Fault(str):
    """Something that is missing, and that waiting is not expected to bring."""

    __slots__ = ()


@dataclass
class _Lasting:
    task: Task
    observe: Callable[[], Sequence[str]]
    started: float
    since: float | None = None

    def __call__(self) -> Sequence[str]:
        # A look lists every node, so a long wait looks less often.
        self.task.waiter.sleep(min((self.task.waiter.now() - self.started) / 20, _LONGEST_PAUSE))
        missing, now = self.observe(), self.task.waiter.now()
        faults = [line for line in missing if isinstance(line, Fault)]
        if not faults:
            self.since = None
        elif self.since is None:
            self.since = now
        elif now - self.since >= GRACE_SECONDS:
            raise Failure("; ".join(faults), missing=plain(missing))
        return plain(missing)


def plain(missing: Sequence[str]) -> list[str]:
    """Ansible returns only the built-in types."""
    return [str(line) for line in missing]


def wait(task: Task, what: str, observe: Callable[[], Sequence[str]]) -> None:
    lasting = _Lasting(task, observe, task.waiter.now())
    task.waiter.until(what, lasting, task.timeout(DEFAULT_TIMEOUT), interval=0.5)
