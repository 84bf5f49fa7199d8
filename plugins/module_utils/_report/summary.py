"""The few lines that close a playbook."""

from __future__ import annotations

import textwrap

from .._common.words import counted
from .._kube.client import Object
from .document import SECTION_TITLES, run_title
from .words import devices_text, grouped_findings, pages_text, size_text

_VERDICTS = {"ok": "passed", "failed": "FAILED", "unknown": "is NOT PROVEN"}
_MOST_LINES = 8


def summary_lines(document: Object, page: str | None) -> list[str]:
    """`page` is None in check mode."""
    findings = grouped_findings(document)
    unseen = [SECTION_TITLES[name] for name, part in document["sections"].items() if part["status"] == "not_checked"]
    return [
        f"{run_title(document)} {_VERDICTS[document['status']]}",
        *_some([_pool_line(pool) for pool in document["pools"]], "pool"),
        *_some([_workload_line(workload) for workload in document["workloads"]], "workload"),
        f"Findings: {len(document['findings']) or 'none'}",
        *_some([_finding_line(found) for found in findings], "finding"),
        *([f"Not looked at: {', '.join(unseen)}"] if unseen else []),
        f"Report: {page or 'not written in check mode'}",
    ]


def _some(lines: list[str], noun: str) -> list[str]:
    more = len(lines) - _MOST_LINES
    return lines[:_MOST_LINES] + ([f"and {counted(more, f'more {noun}')}"] if more > 0 else [])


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


def _finding_line(found: Object) -> str:
    first, *others = found["subjects"]
    subject = first + (f" and {len(others)} more" if others else "")
    return textwrap.shorten(f"{found['severity']}: {subject}: {found['check']}: {found['message']}", 200)
