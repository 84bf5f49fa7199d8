"""Keeps a task quick whose options or result hold thousands of objects."""

from __future__ import annotations

import contextlib
import gc
import io
import json
from typing import Any

from ansible.module_utils.basic import AnsibleModule

_LONGEST_ECHO = 100
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def collect_rarely() -> None:
    """Parsed JSON has no cycles, yet at Python's usual threshold its growth has the whole heap searched many times."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)


class BulkModule(AnsibleModule):
    def __init__(self, *arguments: Any, **settings: Any) -> None:
        collect_rarely()
        super().__init__(*arguments, **settings)

    def echoed(self) -> dict[str, Any]:
        """The options as the log and the result's `invocation` show them."""
        return {
            name: f"({len(value)} entries)" if isinstance(value, list) and len(value) > _LONGEST_ECHO else value
            for name, value in self.params.items()
        }

    def _log_invocation(self) -> None:
        given: dict[str, Any] = self.params
        self.params: dict[str, Any] = self.echoed()
        super()._log_invocation()
        self.params = given

    def _return_formatted(self, kwargs: dict[str, Any]) -> None:
        self.params = self.echoed()
        if self.no_log_values or not kwargs.get("objects"):
            super()._return_formatted(kwargs)
            return
        # Ansible copies a result value by value to blank its secrets, even when it knows of none.
        with contextlib.redirect_stdout(io.StringIO()) as rest:
            super()._return_formatted({**kwargs, "objects": []})
        print("\n" + json.dumps({**json.loads(rest.getvalue()), "objects": kwargs["objects"]}))
