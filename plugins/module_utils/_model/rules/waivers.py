"""The site's `cnf_rules`: which sets of rules it follows, and what it waives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..._core.options import check_options
from ..._core.problems import Problems
from .table import SETS

RULES_OPTIONS: dict[str, dict[str, Any]] = {
    "sets": {"type": "list", "elements": "str", "choices": list(SETS), "required": True},
    "waivers": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {"rule": {"type": "list", "elements": "str", "required": True}, "subject": {}, "reason": {}},
    },
}


@dataclass(frozen=True)
class Waiver:
    """Of one rule. Without a `subject` it covers all."""

    where: str
    rule: str
    subject: str | None
    reason: str


@dataclass(frozen=True)
class RulesSpec:
    sets: list[str]
    waivers: list[Waiver]


def check_choice(given: Any, where: str, problems: Problems) -> RulesSpec | None:
    """None after an error."""
    options = check_options(RULES_OPTIONS, given, where, problems)
    if options is None:
        return None
    waivers, errors_before = [], len(problems.errors)
    for index, entry in enumerate(options["waivers"]):
        path, reason = f"{where}.waivers[{index}]", (entry["reason"] or "").strip()
        if not reason:
            problems.error(f"{path}.reason", None, "is required", "Say why the rule does not hold, for the report")
        if not entry["rule"]:
            problems.error(f"{path}.rule", None, "is required")
        waivers += [Waiver(path, rule, entry["subject"], reason) for rule in dict.fromkeys(entry["rule"])]
    return RulesSpec(list(dict.fromkeys(options["sets"])), waivers) if len(problems.errors) == errors_before else None
