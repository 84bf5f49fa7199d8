"""What an installation still lacks, in OLM's and the scheduler's own words."""

from __future__ import annotations

from .._core.grace import stuck
from .._core.waiting import Missing, texts
from .._kube.client import Client
from .._model.objects import Object, condition, is_ready, name_of
from .._model.resources import POD
from .state import Installation, status_of

_FAILED = ("ResolutionFailed", "BundleUnpackFailed", "InstallPlanFailed", "InstallPlanMissing")
_NOTED = ("CatalogSourcesUnhealthy", "BundleUnpacking", "InstallPlanPending")
_CSV_NEEDS_A_PERSON = (
    "UnsupportedOperatorGroup",
    "TooManyOperatorGroups",
    "InterOperatorGroupOwnerConflict",
    "OwnerConflict",
    "InvalidInstallStrategy",
    "InstallComponentFailedNoRetry",
)


def because(status: Object) -> str:
    said = ": ".join(text for text in (status.get("reason"), status.get("message")) if text)
    return f" ({said})" if said else ""


def missing_from(client: Client, found: Installation) -> list[Missing]:
    pin = None if found.foreign else found.operator.pin
    csv = found.csv
    if csv is None or pin not in (None, name_of(csv)):
        wanted = pin or found.operator.package
        return [f"OLM has not installed {wanted}", *catalog_trouble(found), *subscription_trouble(found)]
    if found.running:
        return []
    status = status_of(csv)
    line = f"ClusterServiceVersion {name_of(csv)} is {status.get('phase') or 'new'}{because(status)}"
    # OLM tries again after any other failure.
    fatal = status.get("phase") == "Failed" and status.get("reason") in _CSV_NEEDS_A_PERSON
    return [stuck(line) if fatal else line, *pod_trouble(client, found.operator.namespace)]


def catalog_trouble(found: Installation) -> list[str]:
    state = (status_of(found.catalog).get("connectionState") or {}).get("lastObservedState")
    if found.catalog is None or state == "READY":
        return []
    return [f"CatalogSource {name_of(found.catalog)} is {state or 'not connected'}{because(status_of(found.catalog))}"]


def subscription_trouble(found: Installation, kinds: tuple[str, ...] = _FAILED + _NOTED) -> list[Missing]:
    if found.subscription is None:
        return []
    lines: list[Missing] = []
    for kind in kinds:
        shown = condition(found.subscription, kind)
        if shown.get("status") == "True":
            line = f"Subscription {name_of(found.subscription)} has {kind}{because(shown)}"
            # A catalog that is still starting seems to have no packages.
            may_pass = kind == "ResolutionFailed" and (
                shown.get("reason") != "ConstraintsNotSatisfiable" or bool(catalog_trouble(found))
            )
            lines.append(stuck(line) if kind in _FAILED and not may_pass else line)
    return lines


def upgrade_trouble(found: Installation) -> list[str]:
    return texts(subscription_trouble(found, _FAILED))


def pod_trouble(client: Client, namespace: str, labels: str | None = None) -> list[str]:
    """Why each pod that is not ready is not."""
    lines = []
    for pod in client.find(POD, namespace, labels):
        status = status_of(pod)
        if status.get("phase") == "Succeeded" or is_ready(pod):
            continue
        line = f"pod {name_of(pod)} is {status.get('phase') or 'Pending'}"
        scheduled = condition(pod, "PodScheduled")
        if scheduled.get("status") == "False":
            selector = ",".join(f"{key}={value}" for key, value in pod["spec"].get("nodeSelector", {}).items())
            lines.append(f"{line}{because(scheduled)} and selects {selector or 'any node'}")
            continue
        containers = [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]
        waiting: Object = next(filter(None, (entry.get("state", {}).get("waiting") for entry in containers)), {})
        lines.append(f"{line} and not ready{because(waiting)}")
    return lines
