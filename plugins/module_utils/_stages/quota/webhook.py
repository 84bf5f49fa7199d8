"""Says whether the override's webhook serves. It fails closed, so an opted-in namespace depends on that."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..._core.task import Task
from ..._kube.client import Client
from ..._model.objects import Object, condition, is_terminating
from ..._model.quota.amounts import amount
from ..._model.quota.arithmetic import FIELDS, MEMORY_REQUEST, bounds, memory_percent, overridden
from ..._model.quota.labels import is_opted_in
from ..._model.resources import LIMIT_RANGE, NAMESPACE, Resource
from .enforcement import POLL_SECONDS, timeout_of
from .state import limits_of
from .trial_pods import pod_spec, try_pod

OVERRIDE = Resource(
    "operator.autoscaling.openshift.io/v1", "ClusterResourceOverride", "clusterresourceoverrides", namespaced=False
)
NAME = "cluster"
# Empty and opted in, so that the webhook can be tried before any tenant depends on it.
PROBE_NAMESPACE = "cnf-tuning-override-probe"
CONFIGURATION = Resource(
    "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", namespaced=False
)

_NOTICE_SECONDS = 30
# Large enough for a difference of one percent to show after rounding.
_PROBE = {"limits": {"cpu": "8", "memory": "8Gi"}, "requests": {"cpu": "3", "memory": "3000Mi"}}


def ratios_of(override: Object | None) -> dict[str, int]:
    spec = (override or {}).get("spec", {}).get("podResourceOverride", {}).get("spec", {})
    return {field: spec[field] for field in FIELDS.values() if spec.get(field)}


def configuration_name(override: Object) -> str | None:
    return (override.get("status") or {}).get("resources", {}).get("mutatingWebhookConfigurationRef", {}).get("name")


def wait_until_noticed(task: Task, client: Client, before: Object | None) -> None:
    """After an edit of the placement the old webhook shows the right ratios, until the operator takes it away.

    The hash in the status then changes, unless the edit undid one that the operator never saw.
    """
    old, deadline = _hash_of(before), task.waiter.now() + min(_NOTICE_SECONDS, timeout_of(task))
    while old and _hash_of(client.get(OVERRIDE, NAME)) == old and task.waiter.now() < deadline:
        task.waiter.sleep(POLL_SECONDS)


def _hash_of(override: Object | None) -> str | None:
    return ((override or {}).get("status") or {}).get("hash", {}).get("configuration")


def not_available(client: Client, override: Object | None) -> list[str]:
    """What the operator's own word lacks."""
    if override is None or is_terminating(override):
        return ["the cluster has no ClusterResourceOverride"]
    trouble, available = condition(override, "InstallReadinessFailure"), condition(override, "Available")
    if trouble.get("status") == "True" or available.get("status") != "True":
        said = trouble if trouble.get("status") == "True" else available
        why = said.get("message") or said.get("reason") or "the operator has reported nothing"
        return [f"the ClusterResourceOverride is not Available ({why})"]
    name = configuration_name(override)
    if not name or not client.get(CONFIGURATION, name):
        return ["the operator has not registered its webhook"]
    return []


def not_serving(client: Client, override: Object | None) -> list[str]:
    """The operator's word and, where there is a namespace for it, a dry run that shows the present ratios."""
    missing = not_available(client, override)
    probe = None if missing else client.get(NAMESPACE, PROBE_NAMESPACE)
    if not probe or not is_opted_in(probe) or is_terminating(probe):
        return missing
    pod, refusal = try_pod(client, PROBE_NAMESPACE, pod_spec(_PROBE))
    if pod is None:
        return [f"a dry-run pod in {PROBE_NAMESPACE} was refused ({refusal})"]
    return _not_overridden(client, PROBE_NAMESPACE, pod, _PROBE, ratios_of(override))


def wait_until_applied(task: Task, client: Client, namespaces: Sequence[str]) -> None:
    """Waits for an opt-in to show. A namespace that refuses the pod for its own reasons cannot show it."""
    resources = {"limits": {"cpu": "100m", "memory": "100Mi"}, "requests": {"cpu": "100m", "memory": "100Mi"}}

    def observe() -> list[str]:
        missing = []
        for name in namespaces:
            pod, refusal = try_pod(client, name, pod_spec(resources))
            if pod:
                missing += _not_overridden(client, name, pod, resources, ratios_of(client.get(OVERRIDE, NAME)))
            elif "failed calling webhook" in refusal:
                missing.append(f"{name} can start no pods ({refusal})")
        return missing

    task.waiter.until("the override to apply", observe, timeout_of(task), POLL_SECONDS)


def _not_overridden(client: Client, namespace: str, pod: Object, sent: Object, ratios: Mapping[str, int]) -> list[str]:
    expected = overridden(sent, ratios, *bounds(limits_of(client.find(LIMIT_RANGE, namespace))))
    found = next(one for one in pod["spec"]["containers"] if one["name"] == "main")["resources"]
    # A webhook that counts in whole percents, without the float's error, has applied the ratios too.
    percent = ratios.get(MEMORY_REQUEST, 0)
    slack = {"cpu": 1, "memory": amount(sent["limits"]["memory"]) * 2 * (percent - memory_percent(percent)) // 100}
    return [
        f"a dry-run pod in {namespace} got {section}.{name} {found[section][name]}, not {value}"
        for section, values in expected.items()
        for name, value in values.items()
        if abs(amount(found[section][name]) - amount(value)) > slack[name]
    ]
