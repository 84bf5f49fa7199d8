"""The few lines that close a playbook."""

from __future__ import annotations

from .._core.words import counted, some
from .._model.objects import Object
from .document import SECTION_TITLES, run_title
from .words import devices_text, grouped_findings, pages_text, segment_text, size_text

_VERDICTS = {"ok": "passed", "failed": "FAILED", "unknown": "is NOT PROVEN"}
_MOST_LINES = 8
_MOST_FINDINGS = 12


def summary_lines(document: Object, page: str | None, failure_printed: bool = False) -> list[str]:
    """`page` is None in check mode."""
    findings = grouped_findings(document)
    for found in findings:
        if failure_printed and found["section"] == "run":
            found["message"] = "The reasons are above"
    unseen = [SECTION_TITLES[name] for name, part in document["sections"].items() if part["status"] == "not_checked"]
    networks = [f"{one['name']} ({segment_text(one)})" for one in document.get("networks") or []]
    return [
        f"{run_title(document)} {_VERDICTS[document['status']]}",
        *([f"OpenShift {version}"] if (version := document.get("openshift_version")) else []),
        *([f"Networks: {some(networks, _MOST_LINES)}"] if networks else []),
        *_some([_pool_line(pool) for pool in document["pools"]], "pool"),
        *_some([_workload_line(workload) for workload in document["workloads"]], "workload"),
        f"Findings: {len(document['findings']) or 'none'}",
        *(line for found in findings[:_MOST_FINDINGS] for line in _finding_lines(found)),
        *([f"and {counted(more, 'more finding')}"] if (more := len(findings) - _MOST_FINDINGS) > 0 else []),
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


def _finding_lines(found: Object) -> list[str]:
    """Whole, since a message's end is its remediation. A list of errors keeps its lines."""
    first, *others = found["message"].splitlines() or [""]
    lines = [f"{found['severity']}: {some(found['subjects'], _MOST_LINES)}: {found['check']}: {first}", *others]
    if found["mend"] and found["section"] != "drift":
        lines[-1] = f"{lines[-1].rstrip('.')}. {found['mend']}"
    return lines
