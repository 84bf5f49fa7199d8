"""What a task prints for the person who watches.

Two private variables steer it. `_cnf_show` names the lists of lines to print from the result. Our playbooks set
`_cnf_print_errors`, since Ansible prints a failed task's message up to three times, as JSON on one line.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible import constants
from ansible.utils.display import Display

from ..module_utils._core.handover import hand_over
from ..module_utils._core.waiting import DETAIL

_ANSIBLES_OWN = ("warnings", "deprecations", "exception", "invocation")
_LONGEST_LINE = 200


class Console:
    def __init__(self, task: Any, variables: Mapping[str, Any]) -> None:
        self._task, self._variables = task, variables

    def say(self, line: str, color: str | None = None) -> None:
        if not self._task.no_log and (Display().verbosity or not line.startswith(DETAIL)):
            Display().display(f"[{self._variables.get('inventory_hostname', '')}] {line.removeprefix(DETAIL)}", color)

    def conclude(self, result: dict[str, Any]) -> dict[str, Any]:
        """Prints what the result has to show, and returns what Ansible is to see of it."""
        for key in self._variables.get("_cnf_show", ()):
            for line in result.get(key, ()):
                self.say(line)
        if not (result.get("failed") and self._variables.get("_cnf_print_errors")):
            return result
        # The traceback of a module that crashed is in `module_stderr`.
        reason = "\n".join(str(result[key]) for key in ("msg", "module_stderr") if result.get(key))
        for line in reason.splitlines():
            # A timeout lists all that is missing, with semicolons.
            for part in (line.replace("; ", ";\n  ") if len(line) > _LONGEST_LINE else line).splitlines():
                self.say(part, constants.COLOR_ERROR)
        if self._task.failed_when:  # the playbook goes on, and Ansible prints nothing
            return result
        own = {key: value for key, value in result.items() if key not in _ANSIBLES_OWN and not key.startswith("_")}
        kept = {"role": self._variables.get("role_name"), "result": {**own, "msg": reason}}
        return {
            **{key: result[key] for key in ("failed", "changed", "warnings", "deprecations") if key in result},
            "msg": "The reason is above. Put that right, and run the playbook again.",
            "reason_file": hand_over(kept, constants.DEFAULT_LOCAL_TMP),  # for tasks/rescue.yml
        }
