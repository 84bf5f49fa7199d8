"""Hides the secrets inside a kubeconfig or a cloud that is given in place.

Marking such an option `no_log` would blank each value in it, "admin" too, wherever it recurs in a result.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from .bulk import BulkModule

_HOLDERS = ("kubeconfig", "cloud", "admin_cloud")
_SECRET_KEY = re.compile(r"token$|password$|passcode$|secret$|-data$|^value$")


def secrets_in(value: Any, inside: bool = False) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from secrets_in(item, inside)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            if isinstance(item, (list, Mapping)):
                yield from secrets_in(item, inside or key in _HOLDERS)
            elif item and ((inside and _SECRET_KEY.search(str(key))) or (key == "kubeconfig" and "\n" in str(item))):
                yield str(item)


class SecretiveModule(BulkModule):
    def _load_params(self) -> None:
        # Before validation, since a message about a bad option is sent with all the options.
        super()._load_params()
        self.no_log_values.update(secrets_in(self.params))

    def echoed(self) -> dict[str, Any]:
        """Workloads may hold Secrets, whose values are too often plain words to be blanked wherever they recur."""
        return {**super().echoed(), **({"workloads": "(hidden)"} if self.params.get("workloads") else {})}
