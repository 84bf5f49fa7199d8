"""Checks a mapping from the site file against an argument spec, and reports every error under its full path."""

from __future__ import annotations

import copy
import math
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ansible.module_utils.common.validation import check_type_bool, check_type_float, check_type_int

from .problems import Problems, suggest

Spec = Mapping[str, Mapping[str, Any]]
SHAPE = "shape"  # the code of what follows from a spec alone, which docs/site.schema.json refuses too


def check_options(spec: Spec, given: Any, where: str, problems: Problems) -> dict[str, Any] | None:
    """`given` with types converted and every option present (None if unset), or None if it has an error.

    Understands an argument spec's type, elements, options, required, default and choices, and a size's `unit`.
    """
    if not isinstance(given, Mapping):
        problems.error(where, given, "must be a mapping", f"Its keys are {', '.join(spec)}", SHAPE)
        return None
    errors_before = len(problems.errors)
    for key in given:
        if key not in spec:
            problems.error(f"{where}.{key}", None, "is not a known key", suggest(key, spec), SHAPE)
    checked = {}
    for name, rule in spec.items():
        value = given.get(name)
        if value is None:
            value = copy.deepcopy(rule.get("default"))
        if value is None and rule.get("required"):
            problems.error(f"{where}.{name}", None, "is required", code=SHAPE)
        checked[name] = None if value is None else _check_value(rule, value, f"{where}.{name}", problems)
    return checked if len(problems.errors) == errors_before else None


def check_entries(
    spec: Spec, given: Any, where: str, problems: Problems, key: str = "name"
) -> list[tuple[str, dict[str, Any]]]:
    """The path and checked options of each valid entry in a list whose entries are told apart by `key`."""
    if given is None:
        return []
    if not isinstance(given, list):
        problems.error(where, given, "must be a list", "Start each entry with '- '", SHAPE)
        return []
    entries = []
    for index, entry in enumerate(given):
        checked = check_options(spec, entry, f"{where}[{index}]", problems)
        if checked is not None:
            entries.append((f"{where}[{index}]", checked))
    for name, count in Counter(entry[key] for _path, entry in entries).items():
        if count > 1 and name is not None:
            problems.error(f"{where}[].{key}", name, f"is given {count} times", "Keep one entry")
    return entries


def _check_value(rule: Mapping[str, Any], value: Any, where: str, problems: Problems) -> Any:
    kind = rule.get("type", "str")
    if kind == "list":
        element = {**rule, "type": rule.get("elements", "raw")}
        items = value if isinstance(value, list) else [value]
        return [_check_value(element, item, f"{where}[{index}]", problems) for index, item in enumerate(items)]
    if kind == "dict" and "options" in rule:
        return check_options(rule["options"], value, where, problems)
    try:
        value = _convert(kind, value)
    except TypeError:
        reason, remediation = _EXPECTED[kind]
        remediation = _in_unit(value, rule["unit"], where) if "unit" in rule else remediation
        problems.error(where, value, reason, remediation, SHAPE)
        return None
    if "choices" in rule and value not in rule["choices"]:
        problems.error(where, value, "is not one of the choices", suggest(value, map(str, rule["choices"])), SHAPE)
    return value


def _in_unit(value: Any, unit: str, where: str) -> str:
    """People who write 16G or 16 GB for a server's size mean GiB, as OpenStack does."""
    given = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) *([MGT])I?B?", str(value).strip().upper())
    number = given and math.ceil(float(given[1]) * 1024 ** ("MGT".index(given[2]) - "MGT".index(unit[0])))
    return f"{where.rpartition('.')[2]} is in {unit}: write {number or 'only the number'}"


_TEXT = ("must be text", "Put it in quotes: YAML reads words such as no, and numbers such as 4.20, as other types")
_EXPECTED = {
    "str": _TEXT,
    "path": _TEXT,
    "int": ("must be a whole number", "Leave out any unit"),
    "float": ("must be a number", "Leave out any unit"),
    "bool": ("must be true or false", ""),
    "dict": ("must be a mapping", ""),
}


def _convert(kind: str, value: Any) -> Any:
    if kind == "raw" or (kind == "dict" and isinstance(value, Mapping)):
        return value
    if kind == "bool":
        return check_type_bool(value)
    if not isinstance(value, bool):
        if kind in ("str", "path") and isinstance(value, (str, int)):
            return str(value)
        if kind == "int" and isinstance(value, (str, int)):
            return check_type_int(value)
        if kind == "float":
            return check_type_float(value)
    raise TypeError(kind)
