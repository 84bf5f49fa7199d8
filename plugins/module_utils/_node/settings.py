"""Compares a kubelet's settings with the expected ones, by meaning."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from .._core.cpuset import parse_cpus
from .._core.durations import duration_seconds
from .._core.quantity import parse_quantity
from .._model.profile.kubelet_delivery import POLICY_OPTIONS, plain_switch
from .check import ROLL_OUT, Check, Unreadable, outcome
from .kubelet import DEFAULTS

_QUANTITY_FIELDS = ("kubeReserved", "systemReserved", "reservedMemory", "evictionHard", "evictionSoft")
# A file may leave these out, and they are then on. Any other switch is then off.
_ON_UNLESS_SET = (
    *("cgroupsPerQOS", "enableControllerAttachDetach", "enableDebugFlagsHandler", "enableDebuggingHandlers"),
    *("enableProfilingHandler", "enableServer", "enableSystemLogHandler", "failSwapOn"),
    *("localStorageCapacityIsolation", "makeIPTablesUtilChains", "registerNode", "serializeImagePulls"),
)
_DEFAULTS = {**DEFAULTS, **dict.fromkeys(_ON_UNLESS_SET, True)}


def check_settings(expected: Mapping[str, Any], config: Mapping[str, Any] | Unreadable) -> Iterator[Check]:
    if isinstance(config, Unreadable):
        if expected:
            yield config.check("kubelet", ", ".join(expected))
        return
    for field, wanted in expected.items():
        found = _DEFAULTS.get(field) if config.get(field) in (None, "") else config[field]
        yield outcome(f"kubelet.{field}", _satisfies(field, wanted, found), _shown(wanted), _shown(found), ROLL_OUT)


def _satisfies(field: str, wanted: Any, found: Any) -> bool:
    """A mapping may have more keys than expected, as the platform adds its own. Order in a list does not count."""
    if isinstance(wanted, Mapping):
        return isinstance(found or {}, Mapping) and all(
            _satisfies(field, value, (found or {}).get(key)) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        items = found if isinstance(found, list) else []
        return len(items) == len(wanted) and all(any(_satisfies(field, one, item) for item in items) for one in wanted)
    if found is None:
        # configz leaves out what is false, zero or empty. A gate that is left out has its release's default instead.
        return field != "featureGates" and _meaning(field, wanted) in (None, "", "false", 0)
    return _meaning(field, wanted) == _meaning(field, found)


def _meaning(field: str, value: Any) -> Any:
    if value is None:
        return None
    return _meaning_of_text(field, str(value).lower() if isinstance(value, bool) else str(value))


@lru_cache(1024)  # the nodes of a pool have the same settings
def _meaning_of_text(field: str, text: str) -> Any:
    if field in POLICY_OPTIONS:
        return plain_switch(text)
    try:
        if field == "reservedSystemCPUs":
            return parse_cpus(text)
        if field not in _QUANTITY_FIELDS and (seconds := duration_seconds(text)) is not None:
            return seconds
        return parse_quantity(text)
    except ValueError:
        return text


def _shown(value: Any) -> str:
    if value in (None, ""):
        return "not set"
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
