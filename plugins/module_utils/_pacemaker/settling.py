"""Waits for a running cluster: for its agents before values are written, and for its answer to a write."""

from __future__ import annotations

from .._core.problems import Failure
from .._core.task import Task
from . import agents
from .cib import Cib, identify
from .editor import Edit
from .findings import some
from .simulation import Action, simulate
from .stores import Store
from .tools import Tools

DEFAULT_TIMEOUT = 600


def stale_agents(tools: Tools, cib: Cib) -> list[str]:
    """The restarts that are due to agents which write utilization and still run with their earlier parameters."""
    writers = {identify(each) for agent in (agents.NODE_AGENT, agents.VM_AGENT) for each in agents.using(cib, agent)}
    return [
        str(action)
        for action in (_planned(tools, cib) if writers else ())
        if action.resource in writers and "definition change" in action.reason
    ]


def await_agents(task: Task, tools: Tools, store: Store) -> None:
    task.waiter.until("agents to restart", lambda: stale_agents(tools, store.read()), task.timeout(DEFAULT_TIMEOUT))


def settle(task: Task, tools: Tools, store: Store, before: Cib, edits: list[Edit]) -> Cib:
    """The CIB once the cluster has done what the edits called for."""
    anyway = _unfinished(tools, before)
    task.waiter.until(
        "the cluster to act on the change",
        lambda: [action for action in _unfinished(tools, store.read()) if action not in anyway],
        task.timeout(DEFAULT_TIMEOUT),
    )
    settled = store.read()
    lost = [
        f"{edit.name} in the {edit.subject} " + ("is back" if edit.after is None else f"is no longer {edit.after}")
        for edit in edits
        if not edit.holds_in(settled)
    ]
    if lost:
        raise Failure(f"The change was written, but then overwritten: {some(lost)}. Give these values and run again.")
    return settled


def _planned(tools: Tools, cib: Cib) -> list[Action]:
    return [action for action in simulate(tools, cib).actions if not action.is_blocked]


def _unfinished(tools: Tools, cib: Cib) -> list[str]:
    """What the cluster has yet to begin, and what it has begun and not finished."""
    running = cib.root.iterfind("status//lrm_rsc_op[@op-status='-1'][@interval='0']")
    return [
        *map(str, _planned(tools, cib)),
        *(f"{operation.get('operation_key')} on {operation.get('on_node')}" for operation in running),
    ]
