"""The frame that every module runs in: one place turns plans, problems and failures into Ansible's result."""

from __future__ import annotations

import fcntl
import gc
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from .plan import Change, Plan
from .problems import Failure, Problems
from .waiting import PROGRESS_FILE_VARIABLE, Waiter, check_timeout

# Ansible runs a module in its playbook's folder. For our playbooks that is inside the collection, so they set this to
# where the user started, and relative paths mean what the user expects.
_START_DIR_VARIABLE = "CNF_TUNING_START_DIR"
# Parsed JSON has no cycles, yet at Python's usual threshold its growth has the whole heap searched many times.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


@dataclass
class Task:
    params: dict[str, Any]
    check_mode: bool = False
    problems: Problems = field(default_factory=Problems)
    plan: Plan = field(default_factory=Plan)
    waiter: Waiter = field(default_factory=Waiter)
    preflight: bool = False  # check mode on behalf of a run that will write
    # In a preflight: what the stages that run before this one will have written by its turn.
    earlier: list[Change] = field(default_factory=list)

    def timeout(self, default: float) -> float:
        """The default serves a module that rehearses another's work, and so has no such option."""
        return self.params.get("timeout", default)

    def deleted_earlier(self) -> set[str]:
        """The targets, such as `NodePool clusters/edge`, that exist now and will be gone by this stage's turn."""
        return {change.target for change in self.earlier if change.action == "delete"}

    def refuse_at_write(self, variable: str, reason: str, mend: str) -> None:
        """An error for a run that would write. Check mode only warns, so that it can show the whole plan."""
        report = self.problems.warn if self.check_mode and not self.preflight else self.problems.error
        report(variable, None, reason, mend)

    def disrupts(self, variable: str, disruption: str) -> None:
        if not self.params.get("allow_disruption"):
            mend = "This needs cnf_allow_disruption: true (allow_disruption on a module)"
            self.refuse_at_write(variable, disruption, mend)

    def may_write(self) -> bool:
        """The gate between planning and writing: refuses if any error was found, and is False in check mode."""
        self.problems.raise_errors()
        return not self.check_mode


def run(module: Any, work: Callable[[Task], dict[str, Any]]) -> None:
    """Performs `work` and exits the module."""
    _end_with_the_action()
    result = perform(Task(module.params, module.check_mode), work, module._diff)
    for warning in result.pop("warnings", ()):
        module.warn(warning)
    (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)


def _end_with_the_action() -> None:
    """Nothing may be written once the playbook has gone. The action holds this lock for as long as it lives."""

    def watch(path: str) -> None:
        with suppress(FileNotFoundError), open(path) as progress:
            fcntl.flock(progress, fcntl.LOCK_SH)
        os._exit(1)

    if path := os.environ.get(PROGRESS_FILE_VARIABLE):
        threading.Thread(target=watch, args=(path,), daemon=True).start()


def perform(task: Task, work: Callable[[Task], dict[str, Any]], diff: bool) -> dict[str, Any]:
    """The task's result, failed or not. `changed`, `changes` and the diff come from its plan."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    if os.path.isdir(start := os.environ.get(_START_DIR_VARIABLE, "")):
        os.chdir(start)
    for option in ("timeout", "retry_timeout"):
        check_timeout(task.params.get(option), option, task.problems)
    try:
        result = work(task)
        task.problems.raise_errors()
    except Failure as failure:
        return {**_outcome(task, diff, failed=True), **failure.result, "failed": True, "msg": str(failure)}
    return {**_outcome(task, diff, failed=False), **result}


def _outcome(task: Task, diff: bool, failed: bool) -> dict[str, Any]:
    changes = [change for change in task.plan.changes if change.done or (task.check_mode and not failed)]
    outcome: dict[str, Any] = {"changed": bool(changes), "changes": [str(change) for change in changes]}
    if task.problems.warnings:
        outcome["warnings"] = list(dict.fromkeys(map(str, task.problems.warnings)))
    if diff and changes:
        outcome["diff"] = [change.diff() for change in changes]
    return outcome
