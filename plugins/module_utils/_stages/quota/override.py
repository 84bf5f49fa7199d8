"""Installs the ClusterResourceOverride operator, sets the ratios, and opts namespaces in once the webhook serves."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._core.plan import Change
from ..._core.problems import Failure, Problems, ValidationError
from ..._core.task import Params, Task
from ..._core.words import some
from ..._kube.client import Client
from ..._kube.edits import plan_create, plan_edit
from ..._model.objects import Object, describe, is_ours, is_terminating, labels_of, merge_patch, new_object
from ..._model.quota.arithmetic import FIELDS
from ..._model.quota.labels import opt_in
from ..._model.quota.override import OVERRIDE_OPTIONS, OverrideSettings, check_override
from ..._model.quota.projects import ProjectSpec, check_projects
from ..._model.resources import NAMESPACE, NODE
from ..._olm.install import Install
from ..._olm.placement import MASTER, default_selector, repelled_everywhere, repelling
from ..._olm.state import read_installation
from ..._olm.status import pod_trouble
from ..base import Context, Stage
from . import webhook
from .enforcement import timeout_of, wait_for_service_accounts, wait_until_gone
from .opting import Opting
from .webhook import NAME, OVERRIDE, PROBE_NAMESPACE


@dataclass(frozen=True)
class OverrideSpec:
    settings: OverrideSettings
    projects: Sequence[ProjectSpec]  # those whose namespace does not exist yet are opted in by their own stage


class Override(Stage[OverrideSpec]):
    name, ready_means_unchanged = "resource_override", True

    @staticmethod
    def parse(ctx: Context, params: Params) -> OverrideSpec:
        # Advice on the projects themselves is quota_policy's to give.
        projects = check_projects(params["projects"], "projects", Problems(errors=ctx.problems.errors))
        given = {option: params[option] for option in OVERRIDE_OPTIONS}
        settings = check_override(given, projects, "", ctx.problems, params["state"])
        if settings is None or ctx.problems.errors:
            raise ValidationError(ctx.problems.errors)
        return OverrideSpec(settings, projects)

    def read(self) -> None:
        self._live = self.ctx.client.get(OVERRIDE, NAME)
        self._missing: list[str] = []

    def plan(self) -> None:
        ctx, client, settings, live = self.ctx, self.ctx.client, self.spec.settings, self._live
        self._opting = Opting(ctx, client, settings, self.spec.projects)
        if live and not is_ours(live) and not settings.adopt and webhook.ratios_of(live) != settings.percents:
            reason = (
                f"the cluster's ClusterResourceOverride is somebody else's, with the ratios {webhook.ratios_of(live)}"
            )
            ctx.problems.error(f"{settings.prefix}adopt", False, reason, "Give the same ratios, or set adopt: true")
        if webhook.not_available(client, live):
            _check_taints(ctx, client, settings, live)
        ctx.problems.raise_errors()
        self._install = Install(ctx, client, read_installation(client, settings.operator))
        self._install.add_phase()
        ctx.problems.raise_errors()
        ctx.plan_later(self._plan_webhook)

    def _plan_webhook(self) -> None:
        """Only the installed operator's schema says which fields it takes."""
        ctx, client, settings, live, opting = self.ctx, self.ctx.client, self.spec.settings, self._live, self._opting
        leaving = opting.plan_out()
        edit = _plan_override(ctx, client, settings, live)
        if edit and live and opting.staying:
            # The operator deletes the webhook's registration for each edit (internal/handlers/deploy.go, Ensure).
            reason = (
                f"this edit turns the override off until its new pods are ready. A pod that starts meanwhile in "
                f"{some(opting.staying)} keeps its own requests and limits for life"
            )
            ctx.problems.warn(describe(OVERRIDE, live), None, reason, "Restart such pods afterwards")
        probe, joining = _plan_probe(ctx, client), opting.plan_in()
        self._missing = self._install.missing + ([] if edit else webhook.not_serving(client, live))
        if not (ctx.plan.changes or self._missing):
            return
        ctx.plan.phase(*([change] for change in leaving))
        if edit:
            ctx.plan.phase([edit], then=partial(webhook.wait_until_noticed, ctx, client, live))
        if probe:
            ctx.plan.phase(then=partial(_wait, ctx, client, settings, webhook.not_available))
            ctx.plan.phase(then=partial(wait_until_gone, ctx, client, [PROBE_NAMESPACE]))
            ctx.plan.phase([probe], then=partial(wait_for_service_accounts, ctx, client, [PROBE_NAMESPACE]))
        ctx.plan.phase(then=partial(_wait, ctx, client, settings, webhook.not_serving))
        applied = partial(webhook.wait_until_applied, ctx, client, list(joining)[-1:])
        ctx.plan.phase(*([change] for change in joining.values()), then=applied)

    def unready(self) -> list[str]:
        return self._missing

    def result(self) -> Mapping[str, Any]:
        csv = self._install.result()["csv"]
        return {"ratios": self.spec.settings.percents, "opted_in": self._opting.names, "csv": csv}


def _check_taints(task: Context, client: Client, settings: OverrideSettings, live: Object | None) -> None:
    theirs = live["spec"].get("deploymentOverrides", {}) if live and not is_ours(live) else {}
    tolerations = [*settings.operator.tolerations, *(theirs.get("tolerations") or [])]
    tainted = repelled_everywhere(task.platform.coming_nodes(task, client.find(NODE)), tolerations)
    if tainted:
        reason = f"{tainted}, so the override's webhook has no node to run on"
        remediation = "Add a worker with no taint, or tolerate the taint"
        task.problems.error(f"{settings.prefix}tolerations", None, reason, remediation)


def _wait(
    task: Task, client: Client, settings: OverrideSettings, lacking: Callable[[Client, Object | None], list[str]]
) -> None:
    def observe() -> list[str]:
        missing = lacking(client, client.get(OVERRIDE, NAME))
        return missing and [*missing, *pod_trouble(client, settings.operator.namespace)]

    task.waiter.until("the override's webhook", observe, timeout_of(task), 0.5)


def _plan_override(task: Task, client: Client, settings: OverrideSettings, live: Object | None) -> Change | None:
    if live and not is_ours(live) and not settings.adopt:
        return None
    placement = _placement(client, settings, keep=bool(live and not is_ours(live)))

    def edit(item: Object) -> None:
        spec = item.setdefault("spec", {})
        ratios = spec.setdefault("podResourceOverride", {}).setdefault("spec", {})
        for field in webhook.ratios_of(item):
            del ratios[field]
        ratios.update(settings.percents)
        placed = {key: value for key, value in {**spec.get("deploymentOverrides", {}), **placement}.items() if value}
        if placed or spec.get("deploymentOverrides"):
            spec["deploymentOverrides"] = placed

    wanted = new_object(OVERRIDE, NAME)
    edit(wanted)
    change = (
        plan_edit(task.plan, client, OVERRIDE, live, edit) if live else plan_create(task.plan, client, OVERRIDE, wanted)
    )
    # In check mode the operator, and with it the kind, may not be there yet.
    if change and (live or not task.check_mode):
        patch = merge_patch(change.before or {}, change.after or {})
        tried = client.patch(OVERRIDE, NAME, None, patch, True) if live else client.create(OVERRIDE, wanted, True)
        _refuse_dropped_fields(wanted, tried, settings)
    return change


def _refuse_dropped_fields(wanted: Object, tried: Object, settings: OverrideSettings) -> None:
    """The server silently drops what an older operator's schema lacks."""
    kept = webhook.ratios_of(tried)
    dropped = [
        settings.prefix + key for key, field in FIELDS.items() if settings.percents.get(field) != kept.get(field)
    ]
    if "deploymentOverrides" in wanted["spec"] and "deploymentOverrides" not in tried["spec"]:
        dropped.append("the placement of its webhook (deploymentOverrides)")
    if dropped:
        raise Failure(f"The installed operator is too old for {' and '.join(dropped)}. Leave that out, or upgrade it.")


def _placement(client: Client, settings: OverrideSettings, keep: bool) -> Object:
    """Up to 4.22 the webhook selects masters, and its two replicas need a node each. `keep` guesses nothing."""
    given: Object = {
        "nodeSelector": settings.operator.node_selector,
        "tolerations": settings.operator.tolerations,
        "replicas": settings.replicas,
    }
    if keep:
        return {key: value for key, value in given.items() if value}
    nodes = client.find(NODE)
    selector = given["nodeSelector"] or default_selector(nodes)
    suitable = [
        node
        for node in nodes
        if (selector or {MASTER: ""}).items() <= labels_of(node).items()
        and not (selector and repelling(node, settings.operator.tolerations))
    ]
    return {**given, "nodeSelector": selector, "replicas": given["replicas"] or (1 if len(suitable) == 1 else None)}


def _plan_probe(task: Task, client: Client) -> Change | None:
    def edit(item: Object) -> None:
        opt_in(item, "probe")

    live = client.get(NAMESPACE, PROBE_NAMESPACE)
    if live and not is_terminating(live):
        return plan_edit(task.plan, client, NAMESPACE, live, edit)
    namespace = new_object(NAMESPACE, PROBE_NAMESPACE)
    edit(namespace)
    return plan_create(task.plan, client, NAMESPACE, namespace)
