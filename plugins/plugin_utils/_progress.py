"""The action behind the modules: it starts them, prints their progress, and ends them with the playbook."""

from __future__ import annotations

import fcntl
import multiprocessing
import os
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import ansible
import ansible_collections
from ansible.plugins.action.normal import ActionModule as NormalAction

from ..module_utils._core.lock import PLAYBOOK_PID_VARIABLE
from ..module_utils._core.waiting import PROGRESS_FILE_VARIABLE
from ._console import Console

_POLL_SECONDS = 0.02


class ProgressAction(NormalAction):
    """A module cannot print, so it appends to a file that this action follows. That takes a local connection.

    The action holds a lock on that file, and the module ends as soon as it can take the lock itself.
    """

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        console = Console(self._task, task_vars or {})
        if not self.is_local():
            return console.conclude(super().run(tmp, task_vars))
        finished = threading.Event()
        with tempfile.NamedTemporaryFile("r", encoding="utf-8", prefix="cnf-tuning-progress-") as progress:
            fcntl.flock(progress, fcntl.LOCK_EX)
            own = {PROGRESS_FILE_VARIABLE: progress.name, PLAYBOOK_PID_VARIABLE: os.getppid()}
            self._task.environment = [*(self._task.environment or []), own]
            follower = threading.Thread(target=_follow, args=(progress, console.say, finished), daemon=True)
            follower.start()
            try:
                result = super().run(tmp, task_vars)
            finally:
                finished.set()
                follower.join()
        return console.conclude(result)

    def _execute_module(self, module_args: dict[str, Any] | None = None, **how: Any) -> dict[str, Any]:
        """Packing a module's imports and compiling them anew takes seconds, and the controller has them installed."""
        if not self.is_local():
            return super()._execute_module(module_args=module_args, **how)
        packages = {
            "ansible": list(ansible.__path__),
            "ansible_collections": list(ansible_collections.__path__),
            "ansible_collections.cnf.tuning": [str(Path(__file__).parents[2])],
        }
        # In ansible-core 2.16, `resolved_action` names the action that a module is routed to.
        launch = {**self._task.args, "_module": self._task.action.rpartition(".")[2], "_packages": packages}
        return super()._execute_module(module_name="cnf.tuning._installed", module_args=launch, **how)

    def is_local(self) -> bool:
        """Whether the module would run on this machine, as this user, while the action waits."""
        become = self._task.become or self._connection.become
        return self._connection.transport == "local" and not (self._task.async_val or become)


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
            say(line.rstrip("\n"))
