"""Decides which InstallPlan is approved. An upgrade is approved only if it leads to the pinned version."""

from __future__ import annotations

from .._core.grace import stuck
from .._core.waiting import Missing
from .._model.objects import Object, name_of
from .state import Installation, status_of


def versions_in(plan: Object) -> list[str]:
    return plan["spec"].get("clusterServiceVersionNames") or []


def wants_a_version(found: Installation) -> bool:
    pin = None if found.foreign else found.operator.pin
    return found.csv is None or pin not in (None, name_of(found.csv))


def objection(found: Installation, plan: Object) -> Missing | None:
    """Why a plan is not approved although a version is wanted; None if it is to be approved."""
    subject = f"InstallPlan {name_of(plan)} for {', '.join(versions_in(plan))} awaits approval"
    if found.foreign:
        return stuck(f"{subject}, and its Subscription is somebody else's. Approve it yourself")
    status = status_of(found.subscription)
    wanted = found.operator.pin or status.get("currentCSV")
    if not wanted:
        return subject
    if wanted not in versions_in(plan):
        remediation = "To reach a later version, pin each one on the way in turn"
        return stuck(f"{subject}, but {wanted} is wanted. {remediation}")
    if not found.operator.pin and status.get("installedCSV") not in (None, "", wanted):
        return stuck(f"{subject}, and is an upgrade. Set starting_csv to approve it")
    # OLM makes one plan for all the Subscriptions of a namespace.
    present = {name_of(csv) for csv in found.csvs}
    for other in found.subscriptions:
        target = status_of(other).get("currentCSV")
        neighbour = other is not found.subscription and other["metadata"]["namespace"] == found.operator.namespace
        if neighbour and target in versions_in(plan) and target not in present:
            return stuck(f"{subject}, and would also change the operator of {name_of(other)}. Approve it yourself")
    return None
