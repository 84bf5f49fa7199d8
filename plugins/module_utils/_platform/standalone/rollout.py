"""Takes pools, side by side, from their first write to tuned nodes.

Each step follows from what is stored, so a run that was killed anywhere is finished by the next. A pool is paused
while its config is rendered piece by piece, so that each node reboots once, into all of it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Optional

from ..._core.plan import Change
from ..._core.problems import Failure, Finding
from ..._core.task import Task
from ..._core.words import counted
from ..._kube.client import ApiError
from ..._kube.edits import plan_edit
from ..._model.objects import Object, annotations_of, is_ready, is_terminating, name_of
from ..._model.profile.fields import written
from ..._openstack.session import Cloud
from ..ownership import NodeConfigAnnotation, PatchAnnotation, PauseAnnotation, RolloutAnnotation
from ..patches import gone_arguments
from ..pools import DEFAULT_TIMEOUT
from ..probe import NodeProbe, Pending
from ..rollout import PoolRollout
from ..rounds import present_nodes_can_compute
from ..target import Target
from ..tuned import check_tuned, has_tuned_work
from .cluster import CONFIG_POOL, MACHINE, MACHINE_SET
from .machine_sets import DELETE_ANNOTATION, differing
from .node_config import overwritten, patch_unrendered, runtime_failures
from .nodes import behind, desired_config, is_updating, machine_failures, pool_failures
from .rendering import unrendered, vendor_doubts
from .state import ClusterState, as_manifest, tuning_differences

POLL_SECONDS = 2.4
Write = Callable[[], Optional[Change]]


def pause(pool: Object) -> None:
    pool["spec"]["paused"] = True
    PauseAnnotation("true").write(pool)


def unpause(pool: Object) -> None:
    if PauseAnnotation.read(pool):
        pool["spec"]["paused"] = False
        PauseAnnotation.erase(pool)


def outdated(machine_set: Object, machines: list[Object]) -> list[Object]:
    return [one for one in machines if not is_terminating(one) and differing(one, machine_set["spec"]["template"])]


class Rollout(PoolRollout):
    """`size` is the number of machines, or None for a pool of existing nodes."""

    def __init__(self, task: Task, target: Target, size: int | None, probe: NodeProbe, cloud: Cloud | None) -> None:
        super().__init__(task, target)
        self.size, self._probe, self._cloud = size, probe, cloud
        self._surge = (target.pool.rollout or {}).get("max_surge", 1)
        self._computable = present_nodes_can_compute(target)
        self._one_node_first = bool(target.tuning or target.computes_arguments)
        self._tolerated: list[str] = []

    def expect_repair(self, state: ClusterState) -> None:
        """Called before a write. A failure that the pool has now may be what the write repairs, and may linger."""
        self._look(state)
        self._grace.inherited = {failure.code for failure in self._failures()}

    def is_finished(self, state: ClusterState) -> bool:
        self._look(state)
        step, pending, _write = self._next_step()
        self._warn_of(self._tolerated)
        return step == "finish" and pending == Pending()

    def advance(self, state: ClusterState) -> list[str]:
        """Takes the next step if the pool is ready for it, and returns what is still missing."""
        self._look(state)
        step, pending, write = self._next_step()
        self.headline = self._progress(step)
        if missing := self._awaited(step, pending, self._failures()):
            return missing
        if write is None:
            self._finish(pending, self._tolerated)
            return []
        if change := write():
            change.apply()
        return [f"the operators have yet to see the next step ({step})"]

    def _look(self, state: ClusterState) -> None:
        name = self.target.name
        sets = state.sets_of(name) if self.size is not None else []
        if name not in state.pools or (self.size is not None and not sets):
            raise Failure(f"The pool {name} was deleted while waiting for it.")
        self._state, self._pool, self._set = state, state.pools[name], next(iter(sets), {})
        self._machines = state.machines_of(name_of(self._set)) if sets else []
        self._nodes = state.nodes.get(name, [])
        self._edit = RolloutAnnotation.read(self._pool) or RolloutAnnotation()
        self._spared = self._nodes_to_spare()

    def _nodes_to_spare(self) -> list[Object]:
        """Those that would reboot into the new config only to be replaced. A pause keeps them as they are.

        New servers boot into the new config only while some node has it, so one node has to take it first.
        """
        if not (self.size and self._computable and RolloutAnnotation.read(self._pool)):
            return []
        config, template = written(self._pool, "spec.configuration.name"), self._set["spec"]["template"]
        lagging = [node for node in self._nodes if desired_config(node) not in (None, config)]
        going = [self._state.node_of(one) for one in self._machines if differing(one, template)]
        led = any(desired_config(node) == config for node in self._nodes)
        return lagging if led and all(node in going for node in lagging) else []

    def _failures(self) -> list[Finding]:
        state, leaving = self._state, self._leaving()
        found = pool_failures(state, self.target.name, self.target.tuning) + machine_failures(
            state, self._machines, self._cloud
        )
        found += runtime_failures(state, self.target.name)
        return found + (pool_failures(state, "worker", None) if leaving else [])

    def _leaving(self) -> list[Object]:
        return [node for node in self._state.joined(self.target.name) if node not in self._nodes]

    def _next_step(self) -> tuple[str, Pending, Write | None]:
        """Its name, what it waits for, and its write."""
        size, replicas = self.size or 0, written(self._set, "spec.replicas") or 0
        old, paused = outdated(self._set, self._machines) if self._set else [], PauseAnnotation.read(self._pool)
        if replicas > size + (self._surge if old and size else 0):
            return "shrink", Pending(), partial(self._shrink, size, old)
        if replicas == 0 < size:
            if self._one_node_first and not paused:
                return "first node", Pending(self._machines_missing()), partial(self._edit_pool, pause)
            return (
                "first node",
                Pending(self._machines_missing() + self._unrendered_for_first() + self._unserved()),
                partial(self._resize, 1 if self._one_node_first else size),
            )
        if self._spared and not paused:
            return "pause", Pending(), partial(self._edit_pool, pause)
        if paused and not self._spared:
            return "unpause", self._to_unpause(), partial(self._edit_pool, unpause)
        if replicas < size:
            return "grow", self._before_boot(self._settled(old, growing=True)), partial(self._resize, size)
        if old and replicas == size and self._surge:
            return "replace", self._before_boot(self._settled(old)), partial(self._resize, size + 1)
        if old:
            return "replace", self._settled(old), partial(self._shrink, replicas - 1, old)
        return "finish", self._settled([]), None

    def _edit_pool(self, edit: Callable[[Object], None]) -> Change | None:
        return plan_edit(self._task.plan, self._state.client, CONFIG_POOL, self._pool, edit)

    def _resize(self, replicas: int) -> Change | None:
        return plan_edit(
            self._task.plan,
            self._state.client,
            MACHINE_SET,
            self._set,
            lambda item: item["spec"].update(replicas=replicas),
        )

    def _shrink(self, replicas: int, old: list[Object]) -> Change | None:
        """The set deletes annotated Machines first. It gets a round to see the annotation, or it would take any."""
        ranked = sorted(
            old,
            key=lambda one: (
                DELETE_ANNOTATION not in annotations_of(one),
                is_ready(self._state.node_of(one) or {}),
                self._state.node_of(one) not in self._spared,
            ),
        )
        for machine in ranked[: self._set["spec"]["replicas"] - replicas if replicas else 0]:
            if DELETE_ANNOTATION not in annotations_of(machine):
                return plan_edit(
                    self._task.plan,
                    self._state.client,
                    MACHINE,
                    machine,
                    lambda item: item["metadata"].update(
                        annotations={**annotations_of(item), DELETE_ANNOTATION: "true"}
                    ),
                )
        return self._resize(replicas)

    def _machines_missing(self, but: Sequence[Object] = ()) -> list[str]:
        """A Machine that is being deleted is not counted by its set, but still holds its server."""
        going = [f"the Machine {name_of(one)} is being deleted" for one in self._machines if is_terminating(one)]
        count, replicas = len(self._machines) - len(going), written(self._set, "spec.replicas") or 0
        unlinked = [one for one in self._machines if one not in but and self._state.node_of(one) not in self._nodes]
        lines = going or [f"the Machine {name_of(one)} is {written(one, 'status.phase') or 'new'}" for one in unlinked]
        return lines + ([] if count == replicas else [f"the MachineSet has {count} of {replicas} machines"])

    def _unserved(self) -> list[str]:
        """A server boots into `status.configuration` until the pool's status counts an updated node."""
        served, wanted = (written(self._pool, f"{part}.configuration.name") for part in ("status", "spec"))
        current = written(self._pool, "status.updatedMachineCount") or (served and served == wanted)
        return [] if current else ["the pool does not serve its config to new machines yet"]

    def _before_boot(self, pending: Pending) -> Pending:
        """Only a doubt, since a pool whose nodes are all broken never counts one."""
        pending.doubts += self._unserved()
        return pending

    def _unrendered(self) -> list[str]:
        state, target, previous = self._state, self.target, self._edit.previous
        of_patch = patch_unrendered(state, target, PatchAnnotation.read(self._pool), previous)
        patched = target.delivery.patch is not None
        return (of_patch if self._computable else []) or unrendered(
            state, target.name, target.tuning, previous, self._computable, patched
        )

    def _unrendered_for_first(self) -> list[str]:
        """The node config needs no node to be rendered, so the first one boots into it."""
        if not NodeConfigAnnotation.read(self._pool):
            return []
        return unrendered(self._state, self.target.name, None, [])

    def _to_unpause(self) -> Pending:
        if not self._nodes:
            return Pending(self._machines_missing())
        old = outdated(self._set, self._machines) if self._set else []
        missing = self._machines_missing(old) + self._members_missing() or self._unrendered()
        unchanged = self._edit.config_hash == written(self._pool, "spec.configuration.name")
        return Pending(
            missing, ["no new config has been rendered since the edit"] if unchanged else self._vendor_doubts()
        )

    def _vendor_doubts(self) -> list[str]:
        tuning = self.target.tuning if self._computable else None
        return vendor_doubts(self._state, self.target.name, tuning, self._edit.previous)

    def _members_missing(self) -> list[str]:
        absent = set(map(name_of, self.target.nodes if self.size is None else ())) - set(map(name_of, self._nodes))
        return [f"the node {name} is not in the pool" for name in sorted(absent)]

    def _settled(self, old: list[Object], growing: bool = False) -> Pending:
        """A broken node holds back neither its own replacement nor the pool's growth."""
        state, target, config = self._state, self.target, written(self._pool, "spec.configuration.name")
        # The node that leads the others into a new config may be not Ready for a moment after its reboot.
        excused = self._spared or [
            node
            for node in (self._nodes if growing else filter(None, map(state.node_of, old)))
            if not is_ready(node) and not is_updating(node)
        ]
        nodes = [node for node in self._nodes if node not in excused]
        missing = (
            self._machines_missing(old)
            + self._members_missing()
            + [line for node in nodes for line in behind(node, config)]
        )
        for node in self._leaving():
            missing += behind(node, written(state.pools["worker"], "spec.configuration.name"))
        if self.size is not None and len(self._nodes) > len(self._machines):
            missing.append(f"{counted(len(self._nodes), 'node')} are left, of {len(self._machines)} machines")
        if missing or not nodes:
            return Pending(missing)
        self._computable = True
        if missing := self._unrendered():
            return Pending(missing)
        # Nodes that are about to go may have the hardware of another flavor.
        pending = self._probe.read(
            target,
            [node for node in nodes if node not in map(state.node_of, old)],
            self._edit.previous,
            gone_arguments(target, PatchAnnotation.read(self._pool)),
        )
        if has_tuned_work(target, self._pool) and not pending.missing:
            tuned = state.tuned(target.tuning.profile) if target.tuning and target.tuning.profile else None
            self._tolerated = check_tuned(pending, target, self._pool, nodes, tuned, state.tuned_states, state.client)
        if not pending.missing or pending.blockers:
            self._stop_if_overwritten()
        if not pending.missing:
            pending.doubts += self._vendor_doubts()
            last = state.client.get(CONFIG_POOL, target.name)
            if written(last, "spec.configuration.name") != config:
                pending.missing.append("the pool changed while its nodes were read")
        return pending

    def _stop_if_overwritten(self) -> None:
        tuning = self.target.tuning
        stored = tuning and (self._state.profiles if tuning.profile else self._state.kubelet_configs).get(
            name_of(tuning.manifest)
        )
        changed = overwritten(self._state, self.target)
        if tuning and (not stored or tuning_differences(as_manifest(stored), tuning)):
            changed.append(tuning.manifest["kind"])
        if changed:
            raise self._cannot_go_on(
                f"its {changed[-1]} has been overwritten, by another run or by hand. "
                "Run again when nothing else is changing the pool."
            )

    def _progress(self, step: str) -> str:
        if step in ("unpause", "first node") and (self.target.tuning or self.target.node_config):
            return "paused until its config is rendered" if self._nodes else "waiting for its first node"
        if step == "replace":
            return f"{counted(len(outdated(self._set, self._machines)), 'machine')} left to replace"
        config = written(self._pool, "spec.configuration.name")
        done = sum(not behind(node, config) for node in self._nodes)
        return f"{done} of {counted(max(len(self._nodes), self.size or 0), 'node')} on the pool's config"


def wait_unpaused(
    task: Task,
    state: ClusterState,
    what: str,
    pools: Collection[str],
    observe: Callable[[ClusterState], list[str]],
    headline: Callable[[], list[str]] | None = None,
) -> None:
    """Outlasts the reboot of a cluster's only API server. A pause never expires, so a failure takes ours back."""

    def look() -> list[str]:
        try:
            return observe(state.again())
        except ApiError as error:
            if not error.transient:
                raise
            return [f"the API server does not answer ({error.message})"]

    try:
        task.waiter.until(what, look, task.timeout(DEFAULT_TIMEOUT), POLL_SECONDS, headline)
    except Failure:
        with suppress(ApiError):  # the next run does it
            for name, pool in state.again().pools.items():
                if name in pools and (change := plan_edit(task.plan, state.client, CONFIG_POOL, pool, unpause)):
                    change.apply()
        raise
