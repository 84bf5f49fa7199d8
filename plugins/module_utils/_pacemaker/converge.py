"""Reads, plans, simulates and writes, and starts again if somebody else wrote in between."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from .._common.problems import Failure, Problem, Refused
from .._common.task import Task
from .cib import Cib, parse
from .disruption import disruptions, unfinished
from .editor import Edit
from .findings import some
from .planning import Planner
from .report import report, warn_of
from .request import check_request
from .simulation import simulate
from .stores import Cluster, File, apply_to_copy, open_store
from .tools import Tools, open_tools

ATTEMPTS = 5


def converge(task: Task) -> dict[str, Any]:
    request = check_request(task.params, task.problems)
    with open_tools() as tools:
        store = open_store(tools, task.params["cib_file"])
        first: Planner | None = None
        for _attempt in range(ATTEMPTS):
            before = store.read()
            planner = Planner(before, request, task.problems).plan()
            task.problems.raise_errors()
            if not planner.editor.edits:
                return {**warn_of(report(tools, before, store.doubt(before)), task.problems), "disruptions": []}
            first = first or planner
            _keep_concurrent_edits(first, planner)
            result = _attempt_change(task, tools, store, before, planner)
            if result is not None:
                return result
    raise Failure(f"{store.name} changed under each of {ATTEMPTS} attempts, so nothing was written. Run again later.")


def _attempt_change(
    task: Task, tools: Tools, store: Cluster | File, before: Cib, planner: Planner
) -> dict[str, Any] | None:
    """The result, or None if the CIB has changed meanwhile."""
    if store.doubt(before):
        raise Failure(f"The cluster {store.doubt(before)}, so a change cannot be simulated. Nothing was written.")
    if isinstance(store, File):
        store.check_writable()
    so_far = simulate(tools, before)
    content = apply_to_copy(tools, before, planner.editor)
    after = parse(content, "The changed CIB")
    harm = disruptions(tools, before, after)
    result = report(tools, after)
    if harm:
        _require_consent(task, harm, result)
    if task.may_write() and not store.write(before, planner.editor, content):
        return None
    _record(task, planner.editor.edits)
    if store.is_running and not task.check_mode and task.params["timeout"]:
        task.waiter.until(
            "the cluster to act on the change",
            lambda: unfinished(simulate(tools, store.read()), so_far),
            task.params["timeout"],
        )
        settled = store.read()
        _confirm(settled, planner)
        result = report(tools, settled, store.doubt(settled))
    return {**warn_of(result, task.problems), "disruptions": harm}


def _require_consent(task: Task, harm: list[dict[str, str]], result: dict[str, Any]) -> None:
    listed = some(f"{each['action']} {each['resource']} ({each['where']}) {each['reason']}".rstrip() for each in harm)
    if task.params["allow_disruption"]:
        task.problems.warn("allow_disruption", True, f"lets the change {listed}")
        return
    warn_of(result, task.problems)
    attributes = sorted({name for entry in result["unplaced"] for name in entry["attributes"]})
    if attributes:
        mend = f"Give the nodes enough {', '.join(attributes)}, or set"
    elif any(each["action"] in ("move", "migrate") for each in harm):
        mend = "If there is room, resource-stickiness keeps resources where they are. Otherwise set"
    else:
        mend = "A resource restarts when its agent is told to leave a value alone. If that is acceptable, set"
    refusal = Refused([Problem("allow_disruption", False, f"the change would {listed}", f"{mend} allow_disruption")])
    refusal.result.update(disruptions=harm, unplaced=result["unplaced"])
    raise refusal


def _keep_concurrent_edits(first: Planner, now: Planner) -> None:
    """Edits of other values are planned around. One of the very value that was asked for is a conflict."""
    for edit in now.editor.edits:
        key = (edit.subject, edit.name)
        if first.asked.get(key) != now.asked.get(key):
            raise Failure(
                f"Somebody else changed {edit.name} in the {edit.subject} during this run, from "
                f"{first.asked.get(key)} to {now.asked.get(key)}. Nothing was written; run again to set {edit.after}."
            )


def _record(task: Task, edits: list[Edit]) -> None:
    """The write was one; the diff has an entry for each node and resource."""
    by_subject = defaultdict(list)
    for edit in edits:
        by_subject[edit.subject].append(edit)
    for subject, own in by_subject.items():
        before = {edit.name: edit.before for edit in own if edit.before is not None}
        after = {edit.name: edit.after for edit in own if edit.after is not None}
        task.plan.add(subject, before, after, lambda: None).done = not task.check_mode


def _confirm(settled: Cib, planner: Planner) -> None:
    """An agent's monitor can still run between the write and the restart that turns it off."""
    lost = [
        f"{edit.name} in the {edit.subject} is no longer {edit.after}"
        for edit in planner.editor.edits
        if not edit.holds_in(settled)
    ]
    if lost:
        raise Failure(f"The change was written, but then overwritten: {some(lost)}. Give these values and run again.")
