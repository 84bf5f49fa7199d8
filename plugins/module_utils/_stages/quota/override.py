"""Installs the ClusterResourceOverride operator, sets the ratios, and opts namespaces in once the webhook serves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..._core.plan import Change, in_parallel
from ..._core.problems import Failure
from ..._core.task import Task
from ..._core.words import some
from ..._kube.client import Client
from ..._kube.contents import reasons_to_keep
from ..._kube.edits import plan_create, plan_delete, plan_edit
from ..._model.objects import Object, describe, is_ours, is_terminating, labels_of, merge_patch, new_object
from ..._model.quota.arithmetic import FIELDS
from ..._model.quota.labels import opt_in, opt_out
from ..._model.quota.override import Settings
from ..._model.quota.projects import Project
from ..._model.resources import NAMESPACE, NODE
from ..._olm.operator import converge_operator
from ..._olm.placement import MASTER, coming_nodes, default_selector, repelled_everywhere, repelling
from ..._olm.status import pod_trouble
from . import webhook
from .enforcement import POLL_SECONDS, timeout_of, wait_for_service_accounts, wait_until_gone
from .opting import Opting, plan_release
from .webhook import CONFIGURATION, NAME, OVERRIDE, PROBE_NAMESPACE


def converge_override(
    task: Task, client: Client, settings: Settings | None, projects: Sequence[Project], state: str = "present"
) -> dict[str, Any]:
    """Projects whose namespace does not exist yet are opted in by converge_projects."""
    if settings is None:
        return {"ready": True}
    live = client.get(OVERRIDE, NAME)
    if state == "absent":
        return _remove(task, client, settings, projects, live)

    opting = Opting(task, client, settings, projects)
    if live and not is_ours(live) and not settings["adopt"] and webhook.ratios_of(live) != settings["percents"]:
        reason = f"the cluster's ClusterResourceOverride is somebody else's, with the ratios {webhook.ratios_of(live)}"
        task.problems.error(f"{settings['prefix']}adopt", False, reason, "Give the same ratios, or set adopt: true")
    if webhook.not_available(client, live):
        _check_taints(task, client, settings, live)
    task.problems.raise_errors()
    operator = converge_operator(task, client, settings["operator"])
    leaving = opting.plan_out()
    edit = _plan_override(task, client, settings, live)
    if edit and live and opting.staying:
        # The operator deletes the webhook's registration for each edit (internal/handlers/deploy.go, Ensure).
        reason = (
            f"this edit turns the override off until its new pods are ready. A pod that starts meanwhile in "
            f"{some(opting.staying)} keeps its own requests and limits for life"
        )
        task.problems.warn(describe(OVERRIDE, live), None, reason, "Restart such pods afterwards")
    probe = _plan_probe(task, client)
    joining = opting.plan_in()
    missing = [] if edit else webhook.not_serving(client, live)
    ready = operator["ready"] and not (leaving or edit or probe or joining or missing)

    if task.may_write() and not ready:
        in_parallel(Change.apply, leaving)
        if edit:
            edit.apply()
            webhook.wait_until_noticed(task, client, live)
        if probe:
            _wait(task, client, settings, webhook.not_available)
            wait_until_gone(task, client, [PROBE_NAMESPACE])
            probe.apply()
            wait_for_service_accounts(task, client, [PROBE_NAMESPACE])
        _wait(task, client, settings, webhook.not_serving)
        in_parallel(Change.apply, joining.values())
        webhook.wait_until_applied(task, client, list(joining)[-1:])
    return {"ready": ready, "ratios": settings["percents"], "opted_in": opting.names, "csv": operator["csv"]}


def _check_taints(task: Task, client: Client, settings: Settings, live: Object | None) -> None:
    theirs = live["spec"].get("deploymentOverrides", {}) if live and not is_ours(live) else {}
    tolerations = [*settings["tolerations"], *(theirs.get("tolerations") or [])]
    tainted = repelled_everywhere(coming_nodes(task, client.find(NODE)), tolerations)
    if tainted:
        reason = f"{tainted}, so the override's webhook has no node to run on"
        mend = "Add a worker with no taint, or tolerate the taint"
        task.problems.error(f"{settings['prefix']}tolerations", None, reason, mend)


def _wait(
    task: Task, client: Client, settings: Settings, lacking: Callable[[Client, Object | None], list[str]]
) -> None:
    def observe() -> list[str]:
        missing = lacking(client, client.get(OVERRIDE, NAME))
        return missing and [*missing, *pod_trouble(client, settings["namespace"])]

    task.waiter.until("the override's webhook", observe, timeout_of(task), 0.5)


def _plan_override(task: Task, client: Client, settings: Settings, live: Object | None) -> Change | None:
    if live and not is_ours(live) and not settings["adopt"]:
        return None
    placement = _placement(client, settings, keep=bool(live and not is_ours(live)))

    def edit(item: Object) -> None:
        spec = item.setdefault("spec", {})
        ratios = spec.setdefault("podResourceOverride", {}).setdefault("spec", {})
        for field in webhook.ratios_of(item):
            del ratios[field]
        ratios.update(settings["percents"])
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


def _refuse_dropped_fields(wanted: Object, tried: Object, settings: Settings) -> None:
    """The server silently drops what an older operator's schema lacks."""
    kept = webhook.ratios_of(tried)
    dropped = [
        settings["prefix"] + key for key, field in FIELDS.items() if settings["percents"].get(field) != kept.get(field)
    ]
    if "deploymentOverrides" in wanted["spec"] and "deploymentOverrides" not in tried["spec"]:
        dropped.append("the placement of its webhook (deploymentOverrides)")
    if dropped:
        raise Failure(f"The installed operator is too old for {' and '.join(dropped)}. Leave that out, or upgrade it.")


def _placement(client: Client, settings: Settings, keep: bool) -> Object:
    """Up to 4.22 the webhook selects masters, and its two replicas need a node each. `keep` guesses nothing."""
    given = {
        "nodeSelector": settings["node_selector"],
        "tolerations": settings["tolerations"],
        "replicas": settings["replicas"],
    }
    if keep:
        return {key: value for key, value in given.items() if value}
    nodes = client.find(NODE)
    selector = given["nodeSelector"] or default_selector(nodes)
    suitable = [
        node
        for node in nodes
        if (selector or {MASTER: ""}).items() <= labels_of(node).items()
        and not (selector and repelling(node, settings["tolerations"]))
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


def _remove(task: Task, client: Client, settings: Settings, projects: Sequence[Project], live: Object | None) -> Object:
    changes, staying = plan_release(task, client, projects, settings)
    kept = bool(live and (staying or not is_ours(live)))
    probe = client.get(NAMESPACE, PROBE_NAMESPACE)
    if live and is_ours(live) and staying:
        reason = f"is kept, since others opted in {some(staying, 10)}"
        task.problems.warn(describe(OVERRIDE, live), None, reason, "Put them in opt_out to remove it all the same")
    elif probe and is_ours(probe) and not is_terminating(probe):
        changes += filter(None, [plan_edit(task.plan, client, NAMESPACE, probe, opt_out)])
        if not reasons_to_keep(client, [PROBE_NAMESPACE])[PROBE_NAMESPACE]:
            changes.append(plan_delete(task.plan, client, NAMESPACE, probe))
    if live and not kept:
        changes.append(plan_delete(task.plan, client, OVERRIDE, live))

    def observe() -> list[str]:
        left = [
            (OVERRIDE, client.get(OVERRIDE, NAME)),
            (CONFIGURATION, registered and client.get(CONFIGURATION, registered)),
        ]
        return [f"{describe(kind, item)} is still there" for kind, item in left if item]

    registered = webhook.configuration_name(live or {})
    if task.may_write():
        for change in changes:
            change.apply()
        if not kept:
            task.waiter.until("the override to go", observe, timeout_of(task), POLL_SECONDS)
    ready = kept or converge_operator(task, client, settings["operator"], "absent")["ready"]
    if not task.check_mode:
        wait_until_gone(task, client, [PROBE_NAMESPACE])
    return {"ready": ready and not changes, "opted_in": staying}
