"""The action behind modules that wait: it prints their progress while they run."""

from __future__ import annotations

import tempfile
import threading
from typing import IO, Any

from ansible.plugins.action.normal import ActionModule as NormalAction
from ansible.utils.display import Display

from ..module_utils._common.bulk import collect_rarely
from ..module_utils._common.waiting import PROGRESS_FILE_VARIABLE


class ProgressAction(NormalAction):
    """A module cannot print, so it appends to a file that this action follows. That takes a local connection."""

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        collect_rarely()  # in this task's own worker process
        if self._connection.transport != "local" or self._task.async_val or self._task.no_log or self._task.become:
            return super().run(tmp, task_vars)
        finished = threading.Event()
        host = (task_vars or {}).get("inventory_hostname", "")
        with tempfile.NamedTemporaryFile("r", encoding="utf-8", prefix="cnf-tuning-progress-") as progress:
            self._task.environment = [*(self._task.environment or []), {PROGRESS_FILE_VARIABLE: progress.name}]
            follower = threading.Thread(target=_follow, args=(progress, host, finished), daemon=True)
            follower.start()
            try:
                return super().run(tmp, task_vars)
            finally:
                finished.set()
                follower.join()


def _follow(progress: IO[str], host: str, finished: threading.Event) -> None:
    last_round = False
    while not last_round:
        last_round = finished.wait(0.2)
        for line in progress.readlines():
            Display().display(f"[{host}] {line.rstrip()}")
