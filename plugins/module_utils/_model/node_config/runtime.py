"""CRI-O's settings, by the rules of validateUserContainerRuntimeConfig in openshift/machine-config-operator."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._core.options import check_options
from ..._core.problems import Problems
from ..._core.quantity import parse_quantity
from ..objects import Object
from ..profile.fields import written

RUNTIME_CONFIG = "ContainerRuntimeConfig"
_STORES: dict[str, Any] = {"type": "list", "elements": "dict", "options": {"path": {"required": True}}}
RUNTIME_OPTIONS: dict[str, dict[str, Any]] = {
    "defaultRuntime": {"choices": ["crun", "runc"]},
    "pidsLimit": {"type": "int"},
    "logLevel": {"choices": ["fatal", "panic", "error", "warn", "info", "debug", "trace"]},
    "logSizeMax": {},
    "overlaySize": {},
    **dict.fromkeys(("additionalLayerStores", "additionalImageStores", "additionalArtifactStores"), _STORES),
}
_SIZES = ("logSizeMax", "overlaySize")
_FEWEST_PIDS = 20
_SMALLEST_LOG = 8192


def check_runtime(given: Any, where: str, problems: Problems) -> Object:
    settings = check_options(RUNTIME_OPTIONS, given, where, problems) or {}
    if settings.get("pidsLimit") and settings["pidsLimit"] < _FEWEST_PIDS:
        reason = f"must be 0 or at least {_FEWEST_PIDS}, or the Machine Config Operator refuses it"
        problems.error(f"{where}.pidsLimit", settings["pidsLimit"], reason)
    for key in (key for key in _SIZES if settings.get(key) is not None):
        try:
            size = parse_quantity(settings[key])
        except ValueError as error:
            problems.error(f"{where}.{key}", settings[key], str(error))
            continue
        if key == "logSizeMax" and 0 < size <= _SMALLEST_LOG:
            reason = f"must be more than {_SMALLEST_LOG} bytes, or the Machine Config Operator refuses it"
            problems.error(f"{where}.{key}", settings[key], reason, "A negative size means no limit")
        elif key == "overlaySize" and size < 0:
            problems.error(f"{where}.{key}", settings[key], "cannot be negative")
    return {key: value for key, value in settings.items() if value is not None}


def runtime_settings(item: Object) -> Object:
    settings = written(item, "spec.containerRuntimeConfig")
    return dict(settings) if isinstance(settings, Mapping) else {}


def runtime_meaning(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Equal for two spellings. Earlier releases store a size that was not set as "0", which has no effect."""
    meaning = {key: _size(value) if key in _SIZES else value for key, value in settings.items()}
    return {key: value for key, value in meaning.items() if value or (key == "pidsLimit" and value == 0)}


def _size(value: Any) -> Any:
    try:
        return parse_quantity(value)
    except ValueError:
        return value
