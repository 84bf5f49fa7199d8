"""What keeps a workload from being ready, in the words of its objects, pods and events."""

from __future__ import annotations

from collections.abc import Iterator

from ..._kube.client import Client
from ..._model.objects import Object, condition, is_ready, is_terminating, name_of
from ..._model.resources import EVENT, Resource
from ..._model.workload.custom import is_custom, own_condition, stale, unmet
from ..._model.workload.jobs import is_complete
from ..._model.workload.ownership import WORKLOAD_LABEL
from ..._model.workload.templates import dig, is_core, pod_of, title_of
from .state import Item, WorkloadState

_REPLICA_SET = Resource("apps/v1", "ReplicaSet", "replicasets")
_SCALED = ("Deployment", "DeploymentConfig", "StatefulSet", "ReplicaSet", "ReplicationController")
# The kubelet's refusals that waiting does not cure. A controller would go on making such pods.
_REFUSED = ("SMTAlignmentError", "TopologyAffinityError")
_MOST_EVENTS = 8


def not_ready(found: WorkloadState) -> list[str]:
    missing = [f"{title_of(item.manifest)} {lack}" for item in found.items for lack in lacks(item, found.pods)]
    troubled = (pod for pod in found.pods if missing and pod["metadata"].get("ownerReferences"))
    return missing + [f"pod {name_of(pod)} {trouble}" for pod in troubled for trouble in _pod_trouble(pod)]


def lacks(item: Item, pods: list[Object]) -> list[str]:
    if item.finished:
        return []
    if item.live is None:
        return ["does not exist"]
    if item.hook and is_core(item.live, "Pod") and dig(item.live, "status", "phase") != "Succeeded":
        return list(_pod_trouble(item.live)) or ["has not ended"]
    conditions = list(filter(None, (unmet(one, item.live) for one in item.ready_when)))
    return [*_lacks(item, item.live, pods), *conditions] if has_status(item) else []


def has_status(item: Item) -> bool:
    """Whether it can be unready although it exists."""
    return bool(pod_of(item.manifest) or item.ready_when or is_custom(item.manifest))


def is_hopeless(found: WorkloadState, failed_before: set[str]) -> bool:
    new_pods = [pod for pod in found.pods if pod["metadata"]["uid"] not in failed_before]
    refused = any(dig(pod, "status", "reason") in _REFUSED for pod in new_pods)
    return refused or any(has_failed(item.live) for item in found.items if item.live)


def has_failed(live: Object) -> bool:
    """Whether it is a bare pod or a Job that nothing will start again."""
    if live["kind"] == "Job":
        return condition(live, "Failed").get("status") == "True"
    return is_core(live, "Pod") and dig(live, "status", "phase") == "Failed"


def _lacks(item: Item, live: Object, pods: list[Object]) -> Iterator[str]:
    templated = bool(pod_of(item.manifest))
    status, kind = live.get("status") or {}, live["kind"] if templated else None
    if is_core(live, "Pod"):
        yield from _pod_trouble(live)
    elif kind == "Job":
        if not is_complete(live) and not dig(live, "spec", "suspend"):
            yield f"has failed: {condition(live, 'Failed').get('message')}" if has_failed(live) else "is not complete"
    elif kind in (*_SCALED, "DaemonSet"):
        yield from _rollout(live, status)
    elif kind != "CronJob":
        own = own_condition(live, "Ready") or (own_condition(live, "Available") if templated else {})
        if own or item.ready_when:
            yield from stale(live, own)
        if item.ready_when:
            return
        if own and str(own.get("status")) != "True":
            yield f"is not ready: {own.get('message') or own.get('reason') or own.get('status')}"
        elif (
            templated and not own and dig(live, "spec", "replicas") != 0 and all(any(_pod_trouble(pod)) for pod in pods)
        ):
            yield "has no ready pod"


def _rollout(live: Object, status: Object) -> Iterator[str]:
    if status.get("observedGeneration", 0) < live["metadata"]["generation"]:
        yield "has not been seen by its controller"
        return
    kind, spec = live["kind"], live["spec"]
    if kind == "DaemonSet":
        wanted, ready = max(status.get("desiredNumberScheduled", 0), 1), status.get("numberAvailable", 0)
        old = wanted - status.get("updatedNumberScheduled", 0)
    else:
        wanted, ready = spec.get("replicas", 1), status.get("availableReplicas", 0)
        old = status.get("replicas", 0) - status.get("updatedReplicas", 0)
        old -= dig(spec, "updateStrategy", "rollingUpdate", "partition") or 0
    updates = kind not in ("ReplicaSet", "ReplicationController") and dig(spec, "updateStrategy", "type") != "OnDelete"
    refusal = condition(live, "ReplicaFailure").get("message")
    cause = f": {refusal}" if refusal else ""
    if ready < wanted:
        yield f"has {ready} of {wanted} pods available{cause}"
    elif updates and old > 0:
        yield f"still has {old} of its old pods{cause}"


def _pod_trouble(pod: Object) -> Iterator[str]:
    status = pod.get("status") or {}
    if is_terminating(pod):
        yield "is terminating"
    elif status.get("phase") != "Succeeded" and not is_ready(pod):
        causes = [_cause(status), _cause(condition(pod, "PodScheduled"))]
        for container in (*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])):
            states = (dig(container, "state", "waiting"), dig(container, "state", "terminated"))
            for state in filter(None, (*states, dig(container, "lastState", "terminated"))):
                causes.append(f"{container['name']}: {_cause(state)}" if state.get("exitCode") != 0 else "")
        phase = "not ready" if status.get("phase") == "Running" else status.get("phase")
        yield f"is {phase}" + (f" ({', '.join(filter(None, causes))})" if any(causes) else "")


def _cause(holder: Object) -> str:
    return ": ".join(" ".join(str(holder[key]).split())[-500:] for key in ("reason", "message") if holder.get(key))


def own_events(guest: Client, found: WorkloadState, fields: str) -> list[Object]:
    """The events about the workload's objects and pods."""
    namespace, selector = found.workload.namespace, f"{WORKLOAD_LABEL}={found.workload.name}"
    ours = [
        *found.pods,
        *(item.live for item in found.items if item.live),
        *guest.find(_REPLICA_SET, namespace, selector),
    ]
    uids = {item["metadata"]["uid"] for item in ours}
    return [one for one in guest.find(EVENT, namespace, fields=fields) if dig(one, "involvedObject", "uid") in uids]


def warning_events(guest: Client, found: WorkloadState) -> list[str]:
    """The latest warnings, each text once."""
    events = own_events(guest, found, "type=Warning")
    events.sort(key=lambda event: event.get("lastTimestamp") or event["metadata"]["creationTimestamp"])
    latest = {_cause(event): event["involvedObject"] for event in events}
    return [f"event on {about['kind']} {about['name']}: {text}" for text, about in latest.items()][-_MOST_EVENTS:]


def summary(found: WorkloadState, ready: bool) -> Object:
    return {
        "name": found.workload.name,
        "namespace": found.workload.namespace,
        "pool": found.workload.pool,
        "prediction": found.prediction,
        "ready": ready,
        "missing": found.missing,
        "pods": [
            {"name": name_of(pod), "node": pod["spec"].get("nodeName"), "phase": dig(pod, "status", "phase")}
            for pod in found.pods
        ],
    }
