"""The override's arithmetic on input that a user wrote."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._core.options import check_options
from ..._core.problems import Problems
from ..._core.quantity import parse_quantity
from ..pods import COMPUTE
from .arithmetic import FIELDS, USUAL_FLOOR, overridden
from .override import OVERRIDE_OPTIONS, check_percents

_RESOURCES = {"limits": {"type": "dict"}, "requests": {"type": "dict"}, "claims": {"type": "raw"}}
_PAIR = {name: {"type": "raw"} for name in COMPUTE}
_PERCENTS = {
    **{name: {"type": "raw"} for name in (*OVERRIDE_OPTIONS, "forceSelinuxRelabel")},
    **{name: {"type": "int"} for pair in FIELDS.items() for name in pair},
}


def preview(resources: Any, percents: Any, floor: Any, ceiling: Any, original_cpu_request: Any) -> dict[str, Any]:
    problems = Problems()
    sections = check_options(_RESOURCES, {} if resources is None else resources, "resources", problems) or {}
    given = check_options(_PERCENTS, percents, "percents", problems) or {}
    merged = {option: given.get(field) or given.get(option) or None for option, field in FIELDS.items()}
    checked = check_percents(merged, "percents.", problems)
    for section in ("limits", "requests"):
        if sections.get(section) is not None:
            _quantities(sections[section], f"resources.{section}", problems)
            sections[section] = dict(sections[section])
    least, most = (
        _quantities(check_options(_PAIR, bound or {}, name, problems) or {}, name, problems)
        for name, bound in (("floor", floor), ("ceiling", ceiling))
    )
    original = _quantities({"cpu": original_cpu_request}, "original_cpu_request", problems).get("cpu")
    problems.raise_errors()
    present = {key: value for key, value in sections.items() if value is not None}
    return overridden(present, checked, {**USUAL_FLOOR, **least}, most, original)


def _quantities(values: Mapping[str, Any], where: str, problems: Problems) -> dict[str, str]:
    found = {name: str(values[name]) for name in COMPUTE if values.get(name) is not None}
    for name, text in found.items():
        try:
            if parse_quantity(text) < 0:
                raise ValueError("is negative")
        except ValueError as error:
            problems.error(f"{where}.{name}", values[name], str(error))
    return found
