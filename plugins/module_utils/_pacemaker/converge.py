"""Reads, plans, simulates and writes, and starts again if somebody else wrote in between."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from .._core.problems import Failure, ValidationError, invalid
from .._core.task import Params, Task
from .cib import PARAMETERS, Cib, identify, parse
from .disruption import disruptions
from .editor import Edit, Editor
from .findings import some
from .planning import Planner
from .report import report, warn_of
from .request import check_request
from .settling import await_agents, settle, stale_agents
from .simulation import simulate
from .stores import File, Store, apply_to_copy, open_store
from .tools import Tools, open_tools

ATTEMPTS = 5


def converge(task: Task, params: Params) -> dict[str, Any]:
    request = check_request(params, task.problems)
    with open_tools() as tools:
        store = open_store(tools, params["cib_file"])
        live = store.is_running and not task.check_mode
        first: Planner | None = None
        harm_done: list[dict[str, str]] = []
        for _attempt in range(ATTEMPTS):
            before = store.read()
            planner = Planner(before, request, task.problems).plan()
            task.problems.raise_errors()
            if not planner.editor.edits:
                result = report(tools, before, store.doubt(before))
                break
            first = first or planner
            _keep_concurrent_edits(first, planner)
            content, harm, result = _preview(task, tools, store, before, planner.editor)
            # A running agent keeps its parameters until it is restarted, and its last monitor would put whole CPUs
            # among the scaled ones. So it is turned off first, and the rest is planned again after its restart, which
            # may also be left over from a run that ended early.
            switches = _switches(before, planner.editor) if live else None
            if switches:
                content, harm, _result = _preview(task, tools, store, before, switches)
            elif live and stale_agents(tools, before):
                await_agents(task, tools, store)
                continue
            editor = switches or planner.editor
            if task.may_write() and not store.write(before, editor, content):
                continue
            _record(task, editor.edits)
            harm_done += harm
            settled = settle(task, tools, store, before, editor.edits) if live else None
            if not switches:
                result = report(tools, settled, store.doubt(settled)) if settled else result
                break
        else:
            raise Failure(f"{store.name} changed under each of {ATTEMPTS} attempts, so no value was set. Run again.")
    if harm_done:
        task.problems.warn("allow_disruption", True, f"lets the change {_listed(harm_done)}")
    return {**warn_of(result, task.problems), "disruptions": harm_done}


def _preview(
    task: Task, tools: Tools, store: Store, before: Cib, editor: Editor
) -> tuple[bytes, list[dict[str, str]], dict[str, Any]]:
    """The changed CIB, the harm that the change does, and the report on it. Refuses what may not be written."""
    if store.doubt(before):
        raise Failure(f"The cluster {store.doubt(before)}, so a change cannot be simulated. No value was set.")
    if isinstance(store, File):
        store.check_writable()
    simulate(tools, before)  # so that an error of the CIB is not put down to the change
    content = apply_to_copy(tools, before, editor)
    after = parse(content, "The changed CIB")
    harm = disruptions(tools, before, after)
    result = report(tools, after)
    if harm and not task.allow_disruption:
        raise _refusal(task, harm, result)
    return content, harm, result


def _switches(before: Cib, whole: Editor) -> Editor | None:
    """The edits of agents' parameters alone, if a change has both those and others."""
    wanted = [edit for edit in whole.edits if edit.tag == PARAMETERS]
    if len(wanted) in (0, len(whole.edits)):
        return None
    editor = Editor(before)
    for edit in wanted:
        editor.put(editor.cib.resources[identify(edit.owner)], PARAMETERS, edit.name, edit.after)
    return editor


def _listed(harm: list[dict[str, str]]) -> str:
    return some(f"{each['action']} {each['resource']} ({each['where']}) {each['reason']}".rstrip() for each in harm)


def _refusal(task: Task, harm: list[dict[str, str]], result: dict[str, Any]) -> ValidationError:
    warn_of(result, task.problems)
    attributes = sorted({name for entry in result["unplaced"] for name in entry["attributes"]})
    if attributes:
        remediation = f"Give the nodes enough {', '.join(attributes)}, or set"
    elif any(each["action"] in ("move", "migrate") for each in harm):
        remediation = "If there is room, resource-stickiness keeps resources where they are. Otherwise set"
    else:
        remediation = "A resource restarts when its agent is told to leave a value alone. If that is acceptable, set"
    refusal = ValidationError(
        [invalid("allow_disruption", False, f"the change would {_listed(harm)}", f"{remediation} allow_disruption")]
    )
    refusal.result.update(disruptions=harm, unplaced=result["unplaced"])
    return refusal


def _keep_concurrent_edits(first: Planner, now: Planner) -> None:
    """Edits of other values are planned around. One of the very value that was asked for is a conflict."""
    for edit in now.editor.edits:
        key = (edit.subject, edit.name)
        if first.asked.get(key) != now.asked.get(key):
            raise Failure(
                f"Somebody else changed {edit.name} in the {edit.subject} during this run, from "
                f"{first.asked.get(key)} to {now.asked.get(key)}. No value was set; run again to overrule that."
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
