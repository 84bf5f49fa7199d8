"""The action behind modules that wait: it prints their progress while they run."""

from __future__ import annotations

import tempfile
import threading
from collections.abc import Callable, Mapping
from typing import IO, Any

from ansible.plugins.action.normal import ActionModule as NormalAction
from ansible.utils.display import Display

from ..module_utils._common.waiting import PROGRESS_FILE_VARIABLE


class ProgressAction(NormalAction):
    """A module cannot print, so it appends to a file that this action follows. That takes a local connection."""

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        if not self.is_local():
            return super().run(tmp, task_vars)
        finished = threading.Event()
        say = self.printer(task_vars or {})
        with tempfile.NamedTemporaryFile("r", encoding="utf-8", prefix="cnf-tuning-progress-") as progress:
            self._task.environment = [*(self._task.environment or []), {PROGRESS_FILE_VARIABLE: progress.name}]
            follower = threading.Thread(target=_follow, args=(progress, say, finished), daemon=True)
            follower.start()
            try:
                return super().run(tmp, task_vars)
            finally:
                finished.set()
                follower.join()

    def is_local(self) -> bool:
        """Whether the module would run on this machine, as this user, while the action waits."""
        become = self._task.become or self._connection.become
        return self._connection.transport == "local" and not (self._task.async_val or become)

    def printer(self, task_vars: Mapping[str, Any]) -> Callable[[str], None]:
        def say(line: str) -> None:
            if not self._task.no_log:
                Display().display(f"[{task_vars.get('inventory_hostname', '')}] {' '.join(line.split())}")

        return say


def _follow(progress: IO[str], say: Callable[[str], None], finished: threading.Event) -> None:
    last_round = False
    while not last_round:
        last_round = finished.wait(0.2)
        for line in progress.readlines():
            say(line)
