"""Pruning's part in a preflight: it names the leftovers, and gives each its place among a deploy's stages."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from ..._core.plan import Change
from ..._core.problems import Failure
from ..._core.words import some
from ..._model.workload.ownership import NAMESPACE_LABEL, WORKLOAD_LABEL
from ..._model.workload.templates import dig
from ..._openstack.session import Cloud
from ..._platform.base import Platform
from ..._stages.base import Context, converge
from ..dry_run import DryRun
from ..site import SITE_VARIABLES
from .foresight import foreseen
from .leftovers import KINDS, Leftover, find_leftovers
from .obstacles import in_the_way
from .stage import VARIABLE, Prune, PruneSpec, workload_of


class Pruning:
    """`steps` has what the role is to remove before all stages, just before the workloads, and after them.

    Without cnf_prune it makes the same dry run at the last step, for what that tells of each leftover.
    """

    def __init__(self, run: DryRun) -> None:
        self._run, self._given = run, run.inputs["site"]
        purpose = self._given.params["purpose"]
        self._removes = purpose == "deploy" and self._given.params["prune"]
        self.steps: dict[str, list[str]] = {"first": [], "workloads": [], "last": []}
        self._impacts: list[str] = []
        self._found: list[Leftover] = []
        self._early: dict[str, str] = {}
        named = self._given.params["hosted_cluster"]
        # An entry with an error is left out of the site, and would look like a leftover.
        self._platform = (
            None if run.task.problems.errors or purpose == "teardown" or not named else run.platform("pools")
        )
        if self._platform:
            self._find()

    def _covers(self, stage: str) -> bool:
        """A role that is given a list or a cluster of its own works on something else than the site."""
        names, scope = self._run.inputs[stage].names, self._run.scope
        in_scope = stage in scope.parts and scope.only_pools is None
        elsewhere = self._run.inputs["pools"].names["hosted_cluster"] != SITE_VARIABLES["hosted_cluster"]
        return in_scope and not elsewhere and SITE_VARIABLES.items() <= names.items()

    def _find(self) -> None:
        run, site, params = self._run, self._given.site, self._given.params
        kinds = [kind for kind, (stage, _lists) in KINDS.items() if self._covers(stage)]
        if not kinds:
            return
        self._cloud = run.cloud("site") if params["openstack"] else None
        if params["openstack"] and not (site.flavors or site.networks):  # a bad login is then no reason to stop
            self._cloud = Cloud(params["openstack"], "cnf_openstack", params["retry_timeout"], run.task.waiter)
        self._found = find_leftovers(self._context(), site, kinds, run.scope.given)
        if self._removes:
            self._early = run.attempt(VARIABLE, partial(in_the_way, self._context(), site, self._found)) or {}

    def _context(self) -> Context:
        return self._run.context("site", self._platform, self._cloud)

    def _step_of(self, leftover: Leftover) -> str:
        """An old workload holds the VFs, the quota and the names that a new one needs, and would block a drain."""
        if not self._removes or not leftover.name:
            return "last"
        if str(leftover) in self._early or (leftover.kind == "workload" and self._early):
            return "first"
        return "workloads" if leftover.kind in ("workload", "tier") else "last"

    def plan(self, step: str) -> None:
        run, leftovers = self._run, [one for one in self._found if self._step_of(one) == step]
        if not leftovers or self._platform is None:
            return
        ctx = self._context()
        if step == "last":
            ctx = _after_the_deploy(ctx, self._platform)
        stage = Prune(ctx, PruneSpec(self._given.site, leftovers, self._given.params["rendered"]))
        if not self._removes:
            self._describe(stage)
            return
        done = run.attempt(VARIABLE, partial(converge, stage))
        run.task.problems.extend(ctx.problems)
        run.stages[f"{stage.name} {step}"] = stage
        run.pruned += ctx.plan.changes
        self.steps[step] = [str(one) for one in leftovers if one.due]
        self._impacts += [impact["summary"] for impact in (done or {}).get("impacts", [])]
        for name in filter(self._early.__contains__, self.steps[step]):
            run.task.problems.warn(name, None, f"goes before its successor is there, since {self._early[name]}")

    def _describe(self, stage: Prune) -> None:
        stage.ctx.allow_disruption = True
        try:
            converge(stage)
        except Failure as failure:
            for one in stage.spec.leftovers:
                one.keep(f"its use could not be checked: {failure}")
        problems, removable = self._run.task.problems, [str(one) for one in self._found if one.due]
        if removable and problems.errors:  # a refused run shows no summary, and these may be what is in its way
            problems.warn(VARIABLE, None, f"would remove what the site no longer has: {some(removable, 20)}")
        for one in (one for one in self._found if not one.name):
            problems.warn(f"leftovers of the kind {one.kind}", None, f"{one.kept}")

    def leftovers(self) -> list[dict[str, Any]]:
        return [one.as_dict(self._removes) for one in self._found]

    def summary(self) -> list[str]:
        fate = "is pruned" if self._removes else f"{VARIABLE} would remove it"
        return [
            f"{one}{' (in service)' * one.in_service} is no longer in the site"
            + (f", and stays: {one.kept}" if one.kept else f", and {fate}")
            for one in self._found
            if one.name
        ] + self._impacts


def _after_the_deploy(ctx: Context, platform: Platform) -> Context:
    """By then the workloads that the run changes have new pods, and the pools that it changes new servers."""
    labels = (dig(change.before, "metadata", "labels") or {} for change in ctx.earlier)
    changed = {(one.get(NAMESPACE_LABEL), one[WORKLOAD_LABEL]) for one in labels if WORKLOAD_LABEL in one}
    rolled = [
        Change(change.target, {}, None, list)
        for change in ctx.earlier
        if change.action == "update" and change.target.startswith(("NodePool ", "MachineSet "))
    ]
    view = foreseen(platform, ctx.earlier, lambda pod: workload_of(pod) in changed)
    return replace(ctx, platform=view, earlier=[*ctx.earlier, *rolled])
