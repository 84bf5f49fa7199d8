# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ansible import context

from ..plugin_utils._tags import choose_tags
from ._site_finish import ActionModule as FinishAction


class ActionModule(FinishAction):
    """Tells the module which parts the command line's tags choose. The module may also finish the run."""

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        run, skip = (set((task_vars or {})[f"ansible_{kind}_tags"]) for kind in ("run", "skip"))
        chosen = choose_tags(context.CLIARGS.get("args", ()), run, skip, set(self._task.tags))
        if chosen.get("tags") == []:
            return {"changed": False, "skipped": True, "msg": "The tags are all for other plays."}
        self._task.args = {**self._task.args, **chosen}
        return super().run(tmp, task_vars)
