"""The frame that every module runs in: one place turns plans, problems and failures into Ansible's result."""

from __future__ import annotations

import atexit
import fcntl
import gc
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from .lock import LOCK_VARIABLE, keep_in_use
from .plan import Change, Plan
from .problems import Failure, Problems
from .waiting import PROGRESS_FILE_VARIABLE, Waiter, check_timeout

# Ansible runs a module in its playbook's folder. For our playbooks that is inside the collection, so they set this to
# where the user started, and relative paths mean what the user expects.
_START_DIR_VARIABLE = "CNF_TUNING_START_DIR"
# Parsed JSON has no cycles, yet at Python's usual threshold its growth has the whole heap searched many times.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


Params = Mapping[str, Any]
_Task = TypeVar("_Task", bound="Task")


@dataclass
class Task:
    check_mode: bool = False
    allow_disruption: bool = False
    given_timeout: float | None = None
    plan: Plan = field(default_factory=Plan)
    waiter: Waiter = field(default_factory=Waiter)
    preflight: bool = False  # check mode on behalf of a run that will write
    # In a preflight: what the stages that run before this one will have written by its turn.
    earlier: list[Change] = field(default_factory=list)

    @classmethod
    def of(cls: type[_Task], params: Params, check_mode: bool = False) -> _Task:
        return cls(check_mode, bool(params.get("allow_disruption")), params.get("timeout"))

    @property
    def problems(self) -> Problems:
        return self.plan.problems

    def timeout(self, default: float) -> float:
        """The default serves a module that makes a dry run of another's work, and so has no such option."""
        return default if self.given_timeout is None else self.given_timeout

    def deleted_earlier(self) -> set[str]:
        """The targets, such as `NodePool clusters/edge`, that exist now and will be gone by this stage's turn."""
        return {change.target for change in self.earlier if change.action == "delete"}

    def refuse_at_write(self, variable: str, reason: str, remediation: str) -> None:
        """An error for a run that would write. Check mode only warns, so that it can show the whole plan."""
        report = self.problems.warn if self.check_mode and not self.preflight else self.problems.error
        report(variable, None, reason, remediation)

    def disrupts(self, variable: str, disruption: str) -> None:
        if not self.allow_disruption:
            remediation = "This needs cnf_allow_disruption: true (allow_disruption on a module)"
            self.refuse_at_write(variable, disruption, remediation)

    def plan_later(self, planner: Callable[[], object]) -> None:
        """For what has to be planned once the phases so far have taken effect. Check mode plans it at once."""
        if self.check_mode:
            planner()
        else:
            self.plan.phase(then=planner)

    def may_write(self) -> bool:
        """The gate between planning and writing: refuses if any error was found, and is False in check mode."""
        self.problems.raise_errors()
        return not self.check_mode


def run(module: Any, work: Callable[[Any, Params], Mapping[str, Any]], kind: type[Task] = Task) -> None:
    """Does `work` and exits the module. `changed`, `changes` and the diff come from the task's plan."""
    _end_with_the_action()
    keep_in_use(os.environ.get(LOCK_VARIABLE))
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python searches the whole heap several times as it exits
    if os.path.isdir(start := os.environ.get(_START_DIR_VARIABLE, "")):
        os.chdir(start)
    task, failed = kind.of(module.params, module.check_mode), False
    for option in ("timeout", "retry_timeout"):
        check_timeout(module.params.get(option), option, task.problems)
    try:
        result = work(task, module.params)
        task.problems.raise_errors()
    except Failure as failure:
        result, failed = {**failure.result, "msg": str(failure)}, True
    for warning in dict.fromkeys(map(str, task.problems.warnings)):
        module.warn(warning)
    changes = [change for change in task.plan.changes if change.done or (task.check_mode and not failed)]
    outcome: dict[str, Any] = {"changed": bool(changes), "changes": list(map(str, changes))}
    if module._diff and changes:
        outcome["diff"] = [change.diff() for change in changes]
    (module.fail_json if failed else module.exit_json)(**{**outcome, **result})


def _end_with_the_action() -> None:
    """Nothing may be written once the playbook has gone. The action holds this lock for as long as it lives."""

    def watch(path: str) -> None:
        with suppress(FileNotFoundError), open(path) as progress:
            fcntl.flock(progress, fcntl.LOCK_SH)
        os._exit(1)

    if path := os.environ.get(PROGRESS_FILE_VARIABLE):
        threading.Thread(target=watch, args=(path,), daemon=True).start()
