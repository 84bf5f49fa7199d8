"""The results of the design rules, as the report and the offline plan show them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from .._core.words import some
from .._model.objects import Object
from .sections import Section

# The worst first.
STATES = {
    "failed": "failed",
    "unknown": "unknown",
    "warning": "not followed",
    "waived": "waived",
    "not_applicable": "not applicable",
    "ok": "passed",
}
_RESULT_FIELDS = ("rule", "set", "level", "source", "subject", "status", "message", "mend", "edits", "waiver")
_WAIVER_FIELDS = ("rule", "subject", "reason", "message", "mend")


def describe_rules(given: Any) -> Object | None:
    """None if no rules were chosen."""
    if not isinstance(given, Mapping) or not isinstance(given.get("results"), list):
        return None
    return {
        "sets": given.get("sets") or [],
        "results": [{key: one.get(key) for key in _RESULT_FIELDS} for one in given["results"]],
        "unused_waivers": [{key: one.get(key) for key in _WAIVER_FIELDS} for one in given.get("unused_waivers") or []],
        "not_judged": given.get("not_judged") or [],
    }


def rules_section(rules: Object) -> Section:
    section = Section(rules_note(rules), looked=any(one["status"] != "not_applicable" for one in rules["results"]))
    for one in rules["results"]:
        if one["status"] in ("failed", "unknown", "warning"):
            severity = one["status"] if one["level"] == "required" else "warning"
            section.add(severity, one["rule"], one["subject"], with_source(one), one["mend"])
    for one in rules["unused_waivers"]:
        section.add("warning", "waiver", waiver_title(one), one["message"], one["mend"])
    return section


def rules_note(rules: Object) -> str:
    counts = Counter(one["status"] for one in rules["results"])
    note = ", ".join(f"{counts[status]} {words}" for status, words in STATES.items() if counts[status])
    rest = f"; not judged: {some(rules['not_judged'])}" if rules["not_judged"] else ""
    return (note or "There was nothing to judge") + rest


def with_source(result: Object) -> str:
    return f"{result['message']} ({result['level']}; source: {result['source']})"


def waiver_title(waiver: Object) -> str:
    return waiver["rule"] + (f" for {waiver['subject']}" if waiver["subject"] else "")


def why_skipped(result: Object) -> str | None:
    if result["status"] == "waived":
        return f"Waived: {result['waiver'].rstrip('.')}. {with_source(result)}"
    return f"Not applicable: {result['message']}" if result["status"] == "not_applicable" else None


def rules_lines(rules: Object, states: Collection[str]) -> list[str]:
    """A count of all results, and a line for those in `states` that differ only in their subject."""
    subjects = defaultdict(list)
    for one in sorted(rules["results"], key=lambda one: list(STATES).index(one["status"])):
        if one["status"] in states:
            skipped = one["waiver"] or (one["status"] == "not_applicable" and one["message"])
            text = " ".join((skipped or f"{with_source(one)}. {one['mend']}").split())
            subjects[STATES[one["status"]], one["rule"], text].append(one["subject"])
    return [
        f"Design rules ({', '.join(rules['sets']) or 'no set'}): {rules_note(rules)}",
        *(f"  {state}: {rule} for {some(names)}: {text}" for (state, rule, text), names in subjects.items()),
    ]
