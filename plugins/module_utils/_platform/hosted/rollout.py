"""Takes pools, side by side, from their first write to tuned nodes.

Each step follows from what is stored, so a run that was killed anywhere is finished by the next.
"""

from __future__ import annotations

import copy
import time
from collections.abc import Callable

from ..._core.documents import dump_document
from ..._core.problems import Failure
from ..._core.task import Task
from ..._core.words import some
from ..._kube.edits import plan_edit
from ..._model.objects import Object, is_terminating, merge_patch
from ..._model.profile.compare import differences
from ..._model.profile.fields import written
from ..._model.resources import NODE_POOL
from ..impact import Impact
from ..ownership import PauseAnnotation
from ..pools import DEFAULT_TIMEOUT
from ..probe import DOUBT_SECONDS, NodeProbe, Pending
from ..rollout import PoolRollout
from ..target import Target
from .node_config import reference_of
from .progress import Progress
from .readiness import Readiness
from .spec import bounds, edit_pool, edit_references, set_size, size_of, wanted_size
from .state import stored_tuning
from .storage import Storage
from .view import View

# A round usually costs one request, and reading the nodes at the end takes part of the 3 s in which a wait returns.
POLL_SECONDS = 2.4
PAUSE_SECONDS = 120  # the pause expires by itself, so an interrupted run does not leave a pool frozen
# How long doubts may hold back each step. Those before the last can cost at most one needless rollout.
_DOUBT_SECONDS = {"unpause": PAUSE_SECONDS, "first node": 300, "grow": DOUBT_SECONDS, "finish": DOUBT_SECONDS}
_CONFIG_MAP_AGE = 12
_NODES_AGE = 60
_ONE_NODE = {"replicas": 1}


class Rollout(PoolRollout):
    def __init__(
        self, task: Task, target: Target, storage: Storage, impact: Impact, view: View, probe: NodeProbe
    ) -> None:
        super().__init__(task, target)
        self.storage, self.impact, self._view = storage, impact, view
        self.size: Object = {"replicas": 0}  # as this run has left it
        self._readiness, self._progress = Readiness(target, view, probe), Progress(target, impact)
        self._seen_version = ""

    def expect_repair(self) -> None:
        """Called before a write. A failure that the pool has now may be what the write repairs, and may linger."""
        if self.target.live:
            self._grace.inherited = {error.code for error in self._readiness.failures(self.target.live)}

    def is_finished(self) -> bool:
        pool = self._readiness.read_pool()
        finished = pool is not None and self._readiness.to_finish(pool) == Pending()
        self._warn_of(self._readiness.tolerated)
        return finished

    def advance(self) -> list[str]:
        """Takes the next step if the pool is ready for it, and returns what is still missing."""
        pool = self._readiness.read_pool()
        if pool is None or is_terminating(pool):
            raise Failure(f"The pool {self.target.name} was deleted while waiting for it.")
        self._stop_if_overwritten(pool, _CONFIG_MAP_AGE)
        step, check, edit = self._next_step(pool)
        pending = Pending() if self._pause_is_over(pool) else check(pool)
        failures = self._readiness.failures(pool)
        try:
            missing = self._awaited(step, pending, failures, _DOUBT_SECONDS[step])
        except Failure:
            self._stop_if_overwritten(pool, 0)  # which would be the failure's cause
            raise
        if missing:
            self._note_progress(step, pool)
            return missing
        self._stop_if_overwritten(pool, 0)
        if edit is None:
            self._finish(pending, self._readiness.tolerated)
            return []
        change = plan_edit(self._task.plan, self._view.cluster.management, NODE_POOL, pool, edit)
        if change and change.after:
            change.apply()
            self.size = size_of(change.after)
        self._note_progress(step, pool)
        return [f"HyperShift has yet to see the next step ({step})"]

    def _next_step(self, pool: Object) -> tuple[str, Callable[[Object], Pending], Callable[[Object], None] | None]:
        wanted, present = wanted_size(self.target), size_of(pool)
        if PauseAnnotation.read(pool):
            return "unpause", self._readiness.to_unpause, unpause
        if present == wanted:
            return "finish", self._readiness.to_finish, None
        if bounds(present)[1] == 0:
            return "first node", self._readiness.for_first_node, lambda item: set_size(item, _ONE_NODE)
        return "grow", self._readiness.to_grow, lambda item: set_size(item, wanted)

    def _pause_is_over(self, pool: Object) -> bool:
        annotation = PauseAnnotation.read(pool)
        return annotation is not None and annotation.until <= timestamp(self._task.waiter.date())

    def _stop_if_overwritten(self, pool: Object, age: float) -> None:
        """What a second run or a person has written over ours would never arrive, and is not ours to undo."""
        ours, tuning, reference = copy.deepcopy(pool), self.target.tuning, self.storage.reference
        edit_pool(ours, self.target)
        edit_references(ours, self.storage.references, self.storage.detached)
        # A second run of the same site may have taken the next step first.
        next_sizes = [wanted_size(self.target), *([_ONE_NODE] if self.size == {"replicas": 0} else [])]
        if size_of(pool) not in next_sizes:
            set_size(ours, self.size)
        changed = [f"spec.{key} of the NodePool" for key in merge_patch(pool["spec"], ours["spec"])]
        if tuning and reference:
            stored = stored_tuning(self._view.config_map(reference[1], age), tuning.key)
            fields = [each.field for each in differences(stored.manifest, tuning.manifest)] if stored else ["all"]
            changed += [f"{some(fields)} of the ConfigMap {reference[1]}"] if fields else []
        for placed in (one for one in self.target.delivery.placed if one.changes):
            key, name = reference_of(self.target, placed)
            if written(self._view.config_map(name, age), f"data.{key}") != dump_document(placed.item):
                changed.append(f"the ConfigMap {name}")
        if changed:
            raise self._cannot_go_on(
                f"what this run wrote has been overwritten, by another run or by hand ({'; '.join(changed)}). "
                "Run again when nothing else is changing the pool."
            )

    def _note_progress(self, step: str, pool: Object) -> None:
        """No node comes or goes without a change in the pool's status."""
        version = pool["metadata"]["resourceVersion"]
        nodes = self._view.nodes(self.target.name, _NODES_AGE if version == self._seen_version else 0)
        self._seen_version, self.headline = version, self._progress.describe(step, pool, nodes)


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def unpause(item: Object) -> None:
    annotation = PauseAnnotation.read(item)
    if annotation and item["spec"].get("pausedUntil") == annotation.until:
        del item["spec"]["pausedUntil"]
    PauseAnnotation.erase(item)


def wait_for(task: Task, view: View, rollouts: list[Rollout]) -> None:
    def observe() -> list[str]:
        view.next_round()
        return [f"{each.target.name}: {missing}" for each in rollouts if not each.done for missing in each.advance()]

    def headline() -> list[str]:
        return [f"{each.target.name}: {each.headline}" for each in rollouts if not each.done]

    task.waiter.until("tuned nodes", observe, task.timeout(DEFAULT_TIMEOUT), POLL_SECONDS, headline)
