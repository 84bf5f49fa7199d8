"""Does a module's work in the task's worker process, where the module would run on this very Python anyway.

That spares packing the module, compiling it and carrying its result as text: most of a run with nothing to change.
Every other task goes to the module as usual. So does one whose options are invalid or hold a secret, since how
Ansible words the one and masks the other changes between releases.
"""

from __future__ import annotations

import io
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, ClassVar

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..module_utils._core.secrets import secrets_in
from ..module_utils._core.task import Task, perform
from ..module_utils._core.waiting import Waiter
from ..module_utils._kube.connection import CONNECTION_OPTIONS
from ._progress import ProgressAction


class InProcessAction(ProgressAction):
    """For a module whose `main` is `run(kube_module(OPTIONS), work)`."""

    options: ClassVar[Mapping[str, Any]]
    work: ClassVar[Callable[[Task], dict[str, Any]]]

    def run_followed(self, tmp: Any, task_vars: dict[str, Any] | None) -> dict[str, Any]:
        result = self._run_here(task_vars or {}) if self._is_this_python(task_vars or {}) else None
        return super().run_followed(tmp, task_vars) if result is None else result

    def _is_this_python(self, task_vars: Mapping[str, Any]) -> bool:
        # On macOS, a forked process that uses the network can crash.
        if sys.platform != "linux":
            return False
        if self._task.delegate_to:
            delegated = task_vars.get("ansible_delegated_vars", {}).get(self._task.delegate_to, {})
            return delegated.get("ansible_python_interpreter") == sys.executable
        return self._templar.template(task_vars.get("ansible_python_interpreter", "")) == sys.executable

    def _run_here(self, task_vars: Mapping[str, Any]) -> dict[str, Any] | None:
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        if any(name.startswith(("PYTHON", "LD_")) for name in environment):  # only a new process heeds these
            return None
        try:
            given = _plain(self._task.args)
        except TypeError:  # a date, or a value that is still encrypted
            return None
        spec = {**CONNECTION_OPTIONS, **self.options}
        if any(secrets_in(given)) or any(_is_secret(spec.get(name, {})) for name in given):
            return None
        with _surroundings(environment, self._loader.get_basedir()):
            checked = ArgumentSpecValidator(spec).validate(given)
            if checked.error_messages:
                return None
            waiter = Waiter(say=self.printer(task_vars))
            task = Task(checked.validated_parameters, bool(self._task.check_mode), waiter=waiter)
            return _plain(perform(task, type(self).work, bool(self._task.diff)))


def _is_secret(rule: Mapping[str, Any]) -> bool:
    return bool(rule.get("no_log")) or any(map(_is_secret, rule.get("options", {}).values()))


def _plain(value: Any) -> Any:
    """As it would cross between processes: without Ansible's marks, so that no text is trusted as a template."""
    return json.loads(json.dumps(value))


@contextmanager
def _surroundings(environment: Mapping[str, Any], folder: str) -> Iterator[None]:
    """The variables and the folder that a module gets. They are put back, since a loop's items share a worker."""
    variables_before, folder_before = dict(os.environ), os.getcwd()
    try:
        os.environ.update({name: str(value) for name, value in environment.items()})
        os.chdir(folder)
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # what libraries print is not shown
            yield
    finally:
        os.chdir(folder_before)
        os.environ.clear()
        os.environ.update(variables_before)
