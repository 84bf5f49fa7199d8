# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ansible.constants import DEFAULT_LOCAL_TMP

from ..module_utils._core.handover import with_evidence_in_files
from ..plugin_utils._progress import ProgressAction


class ActionModule(ProgressAction):
    """Sees to it that the evidence is in files. A module that runs as another user cannot write them itself."""

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        if self.is_local():
            self._task.args["report"] = {**self._task.args["report"], "evidence_dir": DEFAULT_LOCAL_TMP}
        return with_evidence_in_files(super().run(tmp, task_vars), DEFAULT_LOCAL_TMP)
