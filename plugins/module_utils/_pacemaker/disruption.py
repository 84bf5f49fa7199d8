"""What a change would do to running resources, beyond what the cluster is about to do anyway."""

from __future__ import annotations

from .cib import Cib
from .scenarios import is_held, released
from .simulation import Action, Simulation, advance, simulate
from .tools import Tools

_HARMLESS = ("Start", "Promote", "Reload")
_TRANSITIONS = 3


def disruptions(tools: Tools, before: Cib, after: Cib) -> list[dict[str, str]]:
    """Maintenance only puts off what a change causes, so its end is simulated too."""
    if not before.states:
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
    harmful = _harmful(tools, after)
    anyway = set(_harmful(tools, before)) if harmful else set()
    return [action for action in harmful if action not in anyway]


def _harmful(tools: Tools, cib: Cib) -> list[Action]:
    """One transition can lead to another, so they are followed until the cluster rests."""
    harmful: list[Action] = []
    new: set[tuple[str, str]] = set()
    for remaining in reversed(range(_TRANSITIONS)):
        actions = simulate(tools, cib).actions
        harmful += [each for each in actions if each.verb not in _HARMLESS and not _concerns(each, new)]
        new |= {(each.resource, each.where.split()[-1]) for each in actions if each.verb == "Start"}
        if not remaining or all(action.is_blocked for action in actions):
            break
        cib = advance(tools, cib)
    return harmful


def _concerns(action: Action, instances: set[tuple[str, str]]) -> bool:
    return any((action.resource, word) in instances for word in action.where.split())


def unfinished(now: Simulation, before: Simulation) -> list[str]:
    """The actions that the cluster still has to carry out because of a change."""
    return [str(action) for action in now.actions if not action.is_blocked and action not in before.actions]
