"""Plans a chart's install or upgrade: its hooks, and the records from which the next run finishes a killed one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..._core.plan import Change
from ..._core.problems import Failure
from ..._model.objects import Object, annotations_of, describe, is_terminating
from ..._model.resources import SECRET
from ..._model.workload.hooks import delete_policies, runs_to_its_end
from ..._model.workload.release import HOOK_RUN, Release, release_secret
from ..._model.workload.templates import title_of
from ..base import Context
from .objects import ObjectPlanner
from .state import Item, WorkloadState
from .status import has_failed
from .waiting import wait_for_workloads


class ReleasePlanner:
    """Call its methods in the order of the writes. They plan nothing unless an install or upgrade is due."""

    def __init__(self, ctx: Context, found: WorkloadState) -> None:
        self._ctx, self._found, self._release = ctx, found, found.release
        self._objects = ObjectPlanner(ctx, ctx.client, found)
        # By title, each hook's object as the changes so far leave it.
        self._objects_by_now = {title_of(item.manifest): item.live for item in found.due_hooks}

    def begin(self) -> list[Change]:
        found = self._found
        for warning in found.warnings:
            self._ctx.problems.warn(found.workload.where, found.workload.name, warning)
        found.changing |= bool(self._release.pending)
        if self._release == found.stored:
            return []
        return [self._record(self._release, f"the start of the {self._release.pending}", new=not found.stored.revision)]

    def hooks(self, when: str) -> list[Change]:
        """`when` is `pre` or `post`."""
        event = f"{when}-{self._release.pending}"
        items, run = self._found.hooks.get(event, []), f"{self._release.revision}/{event}"
        changes = []
        if items and event not in self._release.done:
            for position, item in enumerate(items):
                key = f"{event} {title_of(item.manifest)}"
                if item.resource is None:
                    changes += self._objects.plan(item)
                elif key not in self._release.done:
                    changes += self._start(item, run)
                    if runs_to_its_end(item.manifest):
                        what = f"{event} hook {title_of(item.manifest)}"
                        wait = self._waiter(what, item, items[:position])
                        changes.append(self._record(self._with_done(key), f"{what} as complete", wait))
            changes.append(self._record(self._with_done(event), f"the end of the {event} hooks"))
        # Helm deletes them only now, since one hook may need another.
        for item in reversed(items):
            live = self._objects_by_now[title_of(item.manifest)]
            if item.resource and live and _is_of(live, run) and "hook-succeeded" in delete_policies(item.manifest):
                changes.append(self._objects.remove(item.resource, live))
                self._objects_by_now[title_of(live)] = _annotated(live, run, deletionTimestamp="planned")
        return changes

    def finish(self) -> list[Change]:
        pending = self._release.pending
        return (
            [self._record(replace(self._release, pending="", done=[]), f"the end of the {pending}")] if pending else []
        )

    def _start(self, item: Item, run: str) -> list[Change]:
        title, manifest = title_of(item.manifest), _annotated(item.manifest, run)
        live, read = self._objects_by_now[title], item.live
        if live and not self._objects.owns(live):
            return []
        if live and _is_of(live, run) and not has_failed(live):
            return []  # a run that was killed has started it
        item.live, self._objects_by_now[title] = live, manifest
        # Without this policy Helm fails on what is there already. A Job can only run again as a new one.
        recreated = runs_to_its_end(manifest) or "before-hook-creation" in delete_policies(manifest)
        why = "is a hook that has to be made again" if live is read else None
        return self._objects.put(item, manifest, recreated, why)

    def _waiter(self, what: str, item: Item, earlier: list[Item]) -> Callable[[], None]:
        ctx, found = self._ctx, self._found

        def wait() -> None:
            alone = WorkloadState(found.workload, found.namespace, [item], [], found.pods)
            try:
                wait_for_workloads(ctx, ctx.client, [alone], f"the {what}", f"The {what} has failed")
            except Failure:
                found.missing = alone.missing
                # One that is only slow is left running, for the next run to wait for.
                if item.live and has_failed(item.live):
                    self._delete(item, "hook-failed")
                    for succeeded in earlier:
                        self._delete(succeeded, "hook-succeeded")
                raise

        return wait

    def _delete(self, item: Item, policy: str) -> None:
        if item.resource and item.live and policy in delete_policies(item.manifest):
            self._objects.remove(item.resource, item.live).apply()

    def _with_done(self, key: str) -> Release:
        return replace(self._release, done=[*self._release.done, key])

    def _record(self, release: Release, what: str, wait: Callable[[], None] | None = None, new: bool = False) -> Change:
        self._release, secret = release, release_secret(self._found.workload, release)

        def write() -> None:
            if wait:
                wait()
            self._ctx.client.apply(SECRET, secret)

        target = f"{describe(SECRET, secret)} (to record {what})"
        return self._ctx.plan.add(target, None if new else {"recorded": False}, {"recorded": True}, write)


def _annotated(manifest: Object, run: str, **metadata: str) -> Object:
    annotations = {**annotations_of(manifest), HOOK_RUN: run}
    return {**manifest, "metadata": {**manifest["metadata"], "annotations": annotations, **metadata}}


def _is_of(live: Object, run: str) -> bool:
    return annotations_of(live).get(HOOK_RUN) == run and not is_terminating(live)
