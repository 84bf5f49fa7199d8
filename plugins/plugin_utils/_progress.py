"""The action behind the modules: it prints their progress, and ends them with the playbook."""

from __future__ import annotations

import fcntl
import multiprocessing
import os
import tempfile
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

from ansible.plugins.action.normal import ActionModule as NormalAction
from ansible.utils.display import Display

from ..module_utils._core.lock import PLAYBOOK_PID_VARIABLE
from ..module_utils._core.secrets import MODULE_VARIABLE
from ..module_utils._core.waiting import PROGRESS_FILE_VARIABLE

_MODULES = Path(__file__).parents[1] / "modules"
_DETAIL = "-v "
_POLL_SECONDS = 0.02


class ProgressAction(NormalAction):
    """A module cannot print, so it appends to a file that this action follows. That takes a local connection.

    The action holds a lock on that file, and the module ends as soon as it can take the lock itself.
    """

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        if not self.is_local():
            return super().run(tmp, task_vars)
        finished = threading.Event()
        say = self.printer(task_vars or {})
        with tempfile.NamedTemporaryFile("r", encoding="utf-8", prefix="cnf-tuning-progress-") as progress:
            fcntl.flock(progress, fcntl.LOCK_EX)
            # In ansible-core 2.16, `resolved_action` names the action that a module is routed to.
            module = str(_MODULES / self._task.action.rpartition(".")[2])
            own = {PROGRESS_FILE_VARIABLE: progress.name, MODULE_VARIABLE: module, PLAYBOOK_PID_VARIABLE: os.getppid()}
            self._task.environment = [*(self._task.environment or []), own]
            follower = threading.Thread(target=_follow, args=(progress, say, finished), daemon=True)
            follower.start()
            try:
                result = super().run(tmp, task_vars)
            finally:
                finished.set()
                follower.join()
        # Ansible prints a failed task's errors up to three times, so our playbooks have them printed here instead.
        if result.get("failed") and (task_vars or {}).get("_cnf_print_errors"):
            for line in str(result.get("msg")).splitlines():
                say(line)
        return result

    def _execute_module(self, **how: Any) -> dict[str, Any]:
        """Packing a module's imports and compiling them anew takes seconds, and the controller has them installed."""
        return super()._execute_module(module_name="cnf.tuning._installed" if self.is_local() else None, **how)

    def is_local(self) -> bool:
        """Whether the module would run on this machine, as this user, while the action waits."""
        become = self._task.become or self._connection.become
        return self._connection.transport == "local" and not (self._task.async_val or become)

    def printer(self, task_vars: Mapping[str, Any]) -> Callable[[str], None]:
        def say(line: str) -> None:
            if not self._task.no_log and (Display().verbosity or not line.startswith(_DETAIL)):
                text = " ".join(line.removeprefix(_DETAIL).split())
                Display().display(f"[{task_vars.get('inventory_hostname', '')}] {text}")

        return say


def _follow(progress: IO[str], say: Callable[[str], None], finished: threading.Event) -> None:
    playbook = multiprocessing.parent_process()
    last_round = False
    while not last_round:
        last_round = finished.wait(_POLL_SECONDS)
        # Ansible's worker has a session of its own, and outlives a SIGKILL or SIGHUP of ansible-playbook.
        if playbook and os.getppid() != playbook.pid:
            progress.close()
            os._exit(1)
        for line in progress.readlines():
            say(line)
