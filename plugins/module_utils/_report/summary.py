"""The few lines that close a playbook."""

from __future__ import annotations

from .._core.words import counted, some
from .._model.objects import Object
from .acceptance import acceptance_lines
from .document import LEFT_OUT, SECTION_TITLES, run_title
from .rules import rules_lines
from .words import (
    LEFTOVERS,
    devices_text,
    grouped_findings,
    leftover_state,
    leftover_title,
    pages_text,
    segment_text,
    size_text,
)

_VERDICTS = {"ok": "passed", "failed": "FAILED", "unknown": "is NOT PROVEN"}
_MOST_LINES = 8
_MOST_FINDINGS = 12
_MOST_LEFTOVERS = 30


def summary_lines(document: Object, page: str | None, failure_printed: bool = False) -> list[str]:
    """`page` is None in check mode."""
    findings = grouped_findings(document)
    unseen = [
        SECTION_TITLES[name]
        for name, part in document["sections"].items()
        if part["status"] == "not_checked" and part["note"] != LEFT_OUT
    ]
    left_out = document.get("left_out") or []
    leftovers = [
        f"{LEFTOVERS}: {leftover_title(one)} ({leftover_state(one)})" for one in document.get("leftovers") or []
    ]
    networks = [f"{one['name']} ({segment_text(one)})" for one in document.get("networks") or []]
    return [
        f"{run_title(document)} {_VERDICTS[document['status']]}" + (", with parts left out" if left_out else ""),
        *([f"{LEFT_OUT}: {', '.join(left_out)}"] if left_out else []),
        *([f"OpenShift {version}"] if (version := document.get("openshift_version")) else []),
        *([f"Networks: {some(networks, _MOST_LINES)}"] if networks else []),
        *_some([_pool_line(pool) for pool in document["pools"]], "pool"),
        *_some([_workload_line(workload) for workload in document["workloads"]], "workload"),
        *acceptance_lines(document, _MOST_LINES),
        *_some(leftovers, "leftover", _MOST_LEFTOVERS),
        *(rules_lines(document["rules"], ["waived"]) if document.get("rules") else []),
        f"Findings: {len(document['findings']) or 'none'}",
        *(line for found in findings[:_MOST_FINDINGS] for line in _finding_lines(found, failure_printed)),
        *([f"and {counted(more, 'more finding')}"] if (more := len(findings) - _MOST_FINDINGS) > 0 else []),
        *([f"Not looked at: {', '.join(unseen)}"] if unseen else []),
        f"Report: {page or 'not written in check mode'}",
    ]


def _some(lines: list[str], noun: str, most: int = _MOST_LINES) -> list[str]:
    more = len(lines) - most
    return lines[:most] + ([f"and {counted(more, f'more {noun}')}"] if more > 0 else [])


def _pool_line(pool: Object) -> str:
    parts = {"reserved CPUs": pool["cpus"]["reserved"], "pages": pages_text(pool), "VFs": devices_text(pool)}
    return "; ".join(
        [f"Pool {pool['name']}: {size_text(pool)}", *(f"{name} {text}" for name, text in parts.items() if text)]
    )


def _workload_line(workload: Object) -> str:
    pods = workload["pods"] or []
    where = ", ".join(f"{pod['name']} {pod['phase']} on {pod['node'] or 'no node'}" for pod in pods)
    state = "ready" if workload["ready"] else "NOT READY"
    shown = where if 0 < len(pods) <= 2 else counted(len(pods), "pod")
    return f"Workload {workload['namespace']}/{workload['name']}: {state}; {shown}"


def _finding_lines(found: Object, failure_printed: bool) -> list[str]:
    """Whole, since a message's end is its remediation. A list of errors keeps its lines."""
    if failure_printed and found["section"] == "run":
        return [f"The step '{found['subjects'][0]}' failed, for the reasons above"]
    first, *others = found["message"].splitlines() or [""]
    lines = [f"{found['severity']}: {some(found['subjects'], _MOST_LINES)}: {found['check']}: {first}", *others]
    if found["mend"] and found["section"] != "drift":
        lines[-1] = f"{lines[-1].rstrip('.')}. {found['mend']}"
    return lines
