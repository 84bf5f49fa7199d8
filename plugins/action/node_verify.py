# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._node.yaml_files import PARSED_OPTION, UNPARSED_KEY, parse_yaml
from ..plugin_utils._progress import ProgressAction


class ActionModule(ProgressAction):
    """Parses YAML for a node that has only Python's standard library. cfs_quota_check is routed here too."""

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        given = self._task.args
        if self._task.async_val:
            # A job's result goes to async_status and not here, so the texts are fetched first, without a sample.
            at_once = {name: value for name, value in given.items() if name != "sample_seconds"}
            result = self._execute_module(module_args=at_once, task_vars=task_vars)
        else:
            result = super().run(tmp, task_vars)
            if UNPARSED_KEY not in result:
                return result
        parsed = {path: parse_yaml(str(text)) for path, text in result.get(UNPARSED_KEY, {}).items()}
        self._task.args = {**given, PARSED_OPTION: parsed}
        try:
            return super().run(tmp, task_vars)
        finally:
            self._task.args = given  # each attempt of `until` reads the files afresh
