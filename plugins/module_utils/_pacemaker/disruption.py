"""What a change would do to running resources, beyond what the cluster is about to do anyway."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice

from .cib import Cib
from .scenarios import is_held, released
from .simulation import Action, advance, simulate
from .tools import Tools

_HARMLESS = ("Start", "Promote", "Reload")
_TRANSITIONS = 3


def disruptions(tools: Tools, before: Cib, after: Cib) -> list[dict[str, str]]:
    """Maintenance only puts off what a change causes, so its end is simulated too."""
    if before.root.find("status//lrm_rsc_op") is None:
        return []
    found = dict.fromkeys(_caused(tools, before, after), "")
    if is_held(before):
        for action in _caused(tools, released(before), released(after)):
            found.setdefault(action, "once it is managed again")
    return [
        {
            "action": action.verb.lower(),
            "resource": action.resource,
            "where": action.where,
            "reason": ", ".join(filter(None, (action.reason, when))),
        }
        for action, when in found.items()
    ]


def _caused(tools: Tools, before: Cib, after: Cib) -> list[Action]:
    """The harm of the first transition that does any. Carrying one out is slow, so no more are tried than needed."""
    for count, harmful in enumerate(_transitions(tools, after), 1):
        anyway = set(chain.from_iterable(islice(_transitions(tools, before), count))) if harmful else set()
        caused = [action for action in harmful if action not in anyway]
        if caused:
            return caused
    return []


def _transitions(tools: Tools, cib: Cib) -> Iterator[list[Action]]:
    """The harmful actions of each transition, since one can lead to another, until the cluster rests."""
    new: set[tuple[str, str]] = set()
    for remaining in reversed(range(_TRANSITIONS)):
        actions = simulate(tools, cib).actions
        yield [each for each in actions if each.verb not in _HARMLESS and not _concerns(each, new)]
        if not remaining or all(action.is_blocked for action in actions):
            return
        new |= {(each.resource, each.where.split()[-1]) for each in actions if each.verb == "Start"}
        cib = advance(tools, cib)


def _concerns(action: Action, instances: set[tuple[str, str]]) -> bool:
    return any((action.resource, word) in instances for word in action.where.split())
