"""Says in a few words how far a pool's rollout has come."""

from __future__ import annotations

from ..._core.words import counted
from ..._model.objects import Object
from ..impact import Impact
from ..probe import boot_of
from ..target import Target
from .conditions import node_trouble
from .spec import bounds, wanted_size

_STEPS = {
    "unpause": "paused until its config is rendered",
    "first node": "waiting for its config before the first node",
}


class Progress:
    """A round is over when no node is left that has been running since it began."""

    def __init__(self, target: Target, impact: Impact) -> None:
        self._target, self._impact = target, impact
        self._round, self._left = 1, set(map(boot_of, target.nodes))

    def describe(self, step: str, pool: Object, nodes: list[Object]) -> str:
        if step in _STEPS:
            return _STEPS[step]
        total, rounds = self._impact.nodes, self._impact.rounds
        running = set(map(boot_of, nodes))
        self._left &= running
        if not self._left and running and self._round < rounds:
            self._round, self._left = self._round + 1, running
        if self._left and rounds:
            return f"node {total - min(len(self._left), total) + 1} of {total}, round {self._round} of {rounds}"
        fewest, most = bounds(wanted_size(self._target))
        if len(nodes) > most:
            return f"{counted(len(nodes), 'node')}, going down to {most}"
        ready = sum(not node_trouble(pool, node) for node in nodes)
        tuning = ", waiting for the tuning" if ready >= (1 if step == "grow" else fewest) > 0 else ""
        return f"{ready} of {counted(max(fewest, ready), 'node')} ready{tuning if self._target.tuning else ''}"
