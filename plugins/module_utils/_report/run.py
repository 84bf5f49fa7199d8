"""The work of the site_report module."""

from __future__ import annotations

from datetime import datetime, timezone
from typing import Any

from .._core.task import Params, Task
from .._core.words import some
from .document import build_document, run_title, unproven
from .files import report_paths, write_report
from .live import read_live
from .summary import summary_lines


def make_report(task: Task, params: Params) -> dict[str, Any]:
    """Of the module's options only `dir` and `playbook` have to be there. `platform` may hold a connected Platform."""
    now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    document = build_document(params, read_live(params), now)
    paths = report_paths(params["dir"], document, params.get("prefix"))
    if task.may_write():
        write_report(document, paths)
    printed = isinstance(params.get("failure"), dict) and bool(params["failure"].get("printed"))
    summary = summary_lines(document, None if task.check_mode else paths["html"], printed)
    missed = unproven(document)
    # verify_cnf.yml fails on it, and its summary has the reasons.
    if missed and document["status"] == "unknown" and params.get("purpose") != "verify":
        task.problems.warn(run_title(document), None, f"is not proven. {some(missed, separator='; ')}")
    return {"status": document["status"], "unproven": missed, "paths": paths, "summary": summary}
