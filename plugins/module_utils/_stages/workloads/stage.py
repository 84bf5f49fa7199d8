"""Checks workloads against the cluster, applies them, and waits until they run."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Optional

from ..._core.plan import Change
from ..._core.problems import Problems
from ..._core.task import Params, Task
from ..._kube.client import ApiError, Client
from ..._kube.edits import plan_create, plan_edit
from ..._model.objects import Object, is_terminating, labels_of
from ..._model.quota.projects import check_projects
from ..._model.resources import NAMESPACE, NODE
from ..._model.workload.custom import CRD, defined_by
from ..._model.workload.entries import check_workloads
from ..._model.workload.generated import hiding
from ..._model.workload.namespaces import enter, read_record
from ..._model.workload.spec import WorkloadSpec
from ..._model.workload.templates import account_of, pod_of, templates_of
from ..._model.workload.unmanaged import unmanaged_plan
from ..._platform.base import Platform
from ..base import Context, Stage
from .admission import admission_is, needed_first, predict_live, report_predictions
from .dependencies import check_dependencies
from .objects import DEFAULT_TIMEOUT, ObjectPlanner
from .registry import needs_pull_secret, pull_secret
from .release import ReleasePlanner
from .state import Item, WorkloadState, read_workloads
from .status import not_ready, summary
from .waiting import wait_for_crds, wait_for_workloads

# Admission reads accounts, rights and labels from caches, which trail a write.
_CACHE_SECONDS = 10
_PULL_SECRET_SECONDS = 30
# As in Helm, these follow the pods that answer for them, whose own creation they could otherwise block.
_SERVED_BY_PODS = ("APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")

_Phase = tuple[Sequence[Optional[Change]], Optional[Callable[[], object]]]


@dataclass(frozen=True)
class WorkloadsSpec:
    workloads: list[WorkloadSpec]
    record_jobs: bool = True  # off in a verification: the cluster does not differ from the site for want of a record


class Workloads(Stage[WorkloadsSpec]):
    name, needs, ready_means_unchanged = "workloads", ("pools", "sriov", "projects"), True

    @staticmethod
    def parse(ctx: Context, params: Params) -> WorkloadsSpec:
        """The projects' own warnings are left to quota_policy."""
        projects = check_projects(params["projects"], "projects", Problems(ctx.problems.errors))
        if not all("name" in plan and "kubelet" in plan for plan in params["pools"]):
            remediation = "Pass the pools that cnf.tuning.pool_info returns"
            ctx.problems.error("pools", None, "are not all pool plans", remediation)
            ctx.problems.raise_errors()
        plans, state = with_selectors(ctx.platform, params["pools"]), params.get("state", "present")
        given, rendered = params["workloads"], params.get("rendered")
        others = partial(other_pool, ctx.platform, params.get("admission", True))
        return WorkloadsSpec(
            check_workloads(
                given, plans, projects, "workloads", ctx.problems, state, rendered=rendered, other_pool=others
            )
        )

    def read(self) -> None:
        self.found = read_workloads(self.ctx.client, self.spec.workloads) if self.spec.workloads else []
        self._missing: list[str] = []

    def plan(self) -> None:
        if not self.found:
            return
        ctx, all_found = self.ctx, self.found
        # By workload, one of the writes before its pods that bears on their admission.
        self._pending: dict[str, str] = {}
        for found in all_found:
            found.missing = ["it could not be compared with its manifests"]
        namespaces = [self._plan_namespace(name) for name in dict.fromkeys(one.workload.namespace for one in all_found)]
        phases = self._plan_phases(namespaces)
        for found in all_found:
            for item in found.items if self.spec.record_jobs else ():
                ObjectPlanner(ctx, ctx.client, found).plan_record(item)
            found.missing = not_ready(found)
        predict_live(ctx, all_found, self._pending)
        check_dependencies(ctx, ctx.client, all_found)
        report_predictions(all_found, ctx.problems)
        self._missing = [line for found in all_found for line in found.missing]
        if secrets := [secret for found in all_found for secret in found.secrets]:
            for change in ctx.plan.changes:
                change.before, change.after = hiding([change.before, change.after], secrets)
        for changes, then in phases if ctx.plan.changes or self._missing else ():
            ctx.plan.phase(changes, then=then)

    def unready(self) -> list[str]:
        return self._missing

    def result(self) -> Mapping[str, Any]:
        for found in self.found:
            found.missing = found.missing or (["it differs from its manifests"] if found.changing else [])
        return {"workloads": [summary(found, not found.missing) for found in self.found]}

    def result_of_failure(self) -> Mapping[str, Any]:
        return {"ready": False, **self.result()}

    def _plan_phases(self, namespaces: list[Change | None]) -> list[_Phase]:
        """Each with the wait that follows it."""
        ctx, all_found = self.ctx, self.found
        releases = [ReleasePlanner(ctx, found) for found in all_found]
        first = [*namespaces, *(change for release in releases for change in release.begin()), *self._plan_crds()]
        phases: list[_Phase] = [(first, partial(wait_for_crds, ctx, ctx.client, all_found))]
        # A hook may need a workload that is listed before its own, so those are applied before it runs.
        starts = [at for at, found in enumerate(all_found) if not at or found.hooks.get(f"pre-{found.release.pending}")]
        for start, end in zip(starts, [*starts[1:], len(all_found)]):
            hooks = releases[start].hooks("pre")
            for item in all_found[start].due_hooks:
                self._note_pending(all_found[start], item, item.rolls)
            before_pods, with_pods = (
                [change for found in all_found[start:end] for change in self._plan_objects(found, pods)]
                for pods in (False, True)
            )
            phases += [([*hooks, *before_pods], partial(self._wait_for_admission, end)), (with_pods, None)]
        waits = [not found.workload.chart or found.workload.chart.wait for found in all_found]
        early, late = (
            [change for release, own in zip(releases, waits) if own == wait for change in release.hooks("post")]
            for wait in (False, True)
        )
        ends = [change for release in releases for change in release.finish()]
        return [*phases, (early, partial(wait_for_workloads, ctx, ctx.client, all_found)), ([*late, *ends], None)]

    def _plan_crds(self) -> list[Change]:
        changes, written = [], set()
        for found in self.found:
            for item in (item for item in found.items if item.manifest["kind"] == CRD):
                if planned := ObjectPlanner(self.ctx, self.ctx.client, found).plan(item):
                    changes += planned
                    written.update(defined_by(item.manifest))
                    found.changing = True
        for item in (item for found in self.found for item in (*found.items, *found.due_hooks)):
            item.awaits_crd = item.resource in written
        return changes

    def _note_pending(self, found: WorkloadState, item: Item, planned: bool) -> None:
        if planned and (awaited := needed_first(item.manifest)):
            self._pending.setdefault(found.workload.name, awaited)

    def _plan_namespace(self, name: str) -> Change | None:
        ctx, tenants = self.ctx, [found for found in self.found if found.workload.namespace == name]
        live, workloads = tenants[0].namespace, [found.workload for found in tenants]
        if live and is_terminating(live):
            ctx.problems.error(f"{workloads[0].where}.namespace", name, "is being deleted", "Wait until it has gone")
        earlier = [change.after for change in ctx.earlier if change.target == f"Namespace {name}" and change.after]
        if live or earlier:
            lost = any(found.pods for found in tenants) and not read_record(live)["workloads"]
            edit = partial(enter, workloads=workloads, lost=lost)
            change = plan_edit(ctx.plan, ctx.client, NAMESPACE, live or earlier[-1], edit)
        else:
            manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}
            enter(manifest, workloads, created=True)
            change = plan_create(ctx.plan, ctx.client, NAMESPACE, manifest)
        for found in tenants if change else ():
            found.changing = True
            if not live or labels_of(live) != labels_of((change and change.after) or live):
                self._pending[found.workload.name] = f"namespace {name} {'has its labels' if live else 'exists'}"
        return change

    def _plan_objects(self, found: WorkloadState, with_pods: bool) -> list[Change]:
        planner = ObjectPlanner(self.ctx, self.ctx.client, found)
        # What has left the manifests goes first, to make room.
        strays = [stray for stray in found.strays if with_pods and not is_terminating(stray[1])]
        changes = [planner.remove(*stray, why="is no longer in the manifests") for stray in strays]
        last = _SERVED_BY_PODS if found.workload.rendered else ()
        # The server lets only those bind a role that does not exist yet who may bind any.
        for item in sorted(found.items, key=lambda item: item.manifest["kind"].endswith(("Binding", *last))):
            late = bool(pod_of(item.manifest)) or item.manifest["kind"] in last
            planned = planner.plan(item) if late == with_pods and item.manifest["kind"] != CRD else []
            self._note_pending(found, item, bool(planned))
            changes += planned
        found.changing |= bool(changes)
        return changes

    def _wait_for_admission(self, applied: int) -> None:
        """Only the first `applied` workloads have what their pods need by now."""
        ctx, all_found = self.ctx, self.found
        later = {found.workload.name: "the workloads before it are applied" for found in all_found[applied:]}
        if self._pending:
            for found in all_found:
                found.namespace = found.namespace or ctx.client.get(NAMESPACE, found.workload.namespace)
            deadline = ctx.waiter.now() + min(_CACHE_SECONDS, ctx.timeout(DEFAULT_TIMEOUT))
            predict_live(ctx, all_found, later)
            while any(admission_is(found, "no") for found in all_found) and ctx.waiter.now() < deadline:
                ctx.waiter.sleep(0.3)
                predict_live(ctx, all_found, later)
            report_predictions(all_found, ctx.problems)
            ctx.problems.raise_errors()
        _wait_for_pull_secrets(ctx, ctx.client, all_found[:applied])


def with_selectors(platform: Platform, plans: Sequence[Mapping[str, Any]]) -> list[Object]:
    """A plan that 1.0.0 returned has no `node_selector`."""
    return [{"node_selector": platform.node_selector(plan["name"]), **plan} for plan in plans]


def other_pool(platform: Platform, live: bool, name: str) -> Object:
    """The plan of a pool that the site does not manage. Only with `live` is the cluster asked for its nodes."""
    selector = platform.node_selector(name)
    labels = ",".join(f"{key}={value}" for key, value in selector.items())
    try:
        return unmanaged_plan(name, selector, platform.client.find(NODE, labels=labels) if live else None)
    except ApiError as error:
        if error.status != 403:
            raise
        return unmanaged_plan(name, selector, None)


def _wait_for_pull_secrets(task: Task, guest: Client, all_found: list[WorkloadState]) -> None:
    """Only briefly: a cluster whose registry is turned off gives none."""
    deadline = task.waiter.now() + min(_PULL_SECRET_SECONDS, task.timeout(DEFAULT_TIMEOUT))
    for found in all_found:
        workload, templates = found.workload, templates_of([item.manifest for item in found.items if item.rolls])
        for account in sorted({account_of(one.spec) for one in templates if needs_pull_secret(one.spec)}):
            while not pull_secret(guest, workload.namespace, account):
                if task.waiter.now() >= deadline:
                    reason = f"ServiceAccount {account} has no pull secret for the internal registry"
                    task.problems.warn(workload.where, workload.name, reason, "Check that the registry runs")
                    break
                task.waiter.sleep(0.3)
