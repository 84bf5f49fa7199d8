"""What a pod asks for: each running container's CPU limit, and the limit of the pod's own cgroup."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._core.problems import Problems
from ..._core.quantity import millis
from ..._model.objects import Object, annotations_of, is_terminating
from ..._model.pods import all_containers, has_pod_level_resources, qos_class
from ..._node.pods import container_statuses, pod_uid


@dataclass(frozen=True)
class Container:
    """Limits are in millicores, and None means that there is none."""

    node: str | None
    namespace: str
    pod: str
    name: str
    uid: str
    id: str
    limit: int | None
    pod_limit: int | None
    guaranteed: bool
    may_pin: bool  # the static policy would give it CPUs of its own
    pod_may_pin: bool
    resizing: bool
    terminating: bool
    lifts_quota: bool  # it carries cpu-quota.crio.io
    shares_cpus: bool  # it has CRI-O's shared CPUs on top of its own
    has_runtime_class: bool


def check_pods(given: Sequence[Object], problems: Problems) -> list[Container]:
    """The running containers of the `pods` option, whose entries may also be whole lists of pods."""
    containers: list[Container] = []
    for index, entry in enumerate(given):
        try:
            for pod in entry.get("items", [entry]) or []:
                containers += running_containers(pod)
        except ValueError as error:
            problems.error(f"pods[{index}]", None, f"has a CPU or memory value that {error}")
        except (KeyError, TypeError, AttributeError):
            problems.error(f"pods[{index}]", None, "is not a Pod", "Give it as the API does, with its status")
    return list(dict.fromkeys(containers))


def count_running(pods: Sequence[Object]) -> int:
    """An audit may leave out the containers of a pod that is being deleted, so they do not count."""
    return sum(not container.terminating for pod in pods for container in running_containers(pod))


def running_containers(pod: Object) -> Iterator[Container]:
    metadata, spec, status = pod["metadata"], pod["spec"], pod.get("status") or {}
    annotations, statuses = annotations_of(pod), container_statuses(pod)
    members = all_containers(spec)
    conditions = {entry["type"] for entry in status.get("conditions") or [] if entry.get("status") != "False"}
    # A resize that the kubelet has put off or refused can stay so for ever, and leaves the cgroups as they were.
    pending = "PodResizePending" in conditions or status.get("resize") in ("Deferred", "Infeasible")
    under_way = "PodResizeInProgress" in conditions or status.get("resize") in ("Proposed", "InProgress")
    # The status has what the kubelet granted, which can lag the spec.
    granted = {name: _cpu_limit(state) for name, state in statuses.items() if "resources" in state}
    limits = {member["name"]: granted.get(member["name"]) or _cpu_limit(member) for member in members}
    if pending:
        limits.update(granted)
    guaranteed = (status.get("qosClass") or qos_class(spec)) == "Guaranteed"
    pod_level = has_pod_level_resources(spec)
    pinnable = {name for name, limit in limits.items() if guaranteed and not pod_level and limit and not limit % 1000}
    pod_limit = _pod_limit(spec, limits)
    for name, limit in limits.items():
        state = statuses.get(name, {})
        if not state.get("containerID") or "running" not in state.get("state", {"running": {}}):
            continue
        lift = annotations.get(f"cpu-quota.crio.io/{name}") or annotations.get("cpu-quota.crio.io")
        yield Container(
            node=spec.get("nodeName"),
            namespace=metadata.get("namespace") or "default",
            pod=metadata["name"],
            name=name,
            uid=pod_uid(pod),
            id=state["containerID"].rpartition("://")[2],
            limit=limit or _cpu_limit(spec) or _partitioned_limit(annotations, name),
            pod_limit=pod_limit,
            guaranteed=guaranteed,
            may_pin=name in pinnable,
            pod_may_pin=bool(pinnable),
            resizing=under_way or (pending and (pod_level or name not in granted)),
            terminating=is_terminating(pod),
            lifts_quota=lift in ("disable", "true"),
            shares_cpus=annotations.get(f"cpu-shared.crio.io/{name}") == "enable",
            has_runtime_class=bool(spec.get("runtimeClassName")),
        )


def _cpu_limit(holder: Mapping[str, Any]) -> int | None:
    return millis(((holder.get("resources") or {}).get("limits") or {}).get("cpu") or 0) or None


def _partitioned_limit(annotations: Mapping[str, str], name: str) -> int | None:
    """OpenShift's workload partitioning moves a platform container's limit into an annotation, for CRI-O."""
    try:
        return int(json.loads(annotations[f"resources.workload.openshift.io/{name}"])["cpulimit"]) or None
    except (KeyError, ValueError, TypeError):
        return None


def _pod_limit(spec: Mapping[str, Any], limits: Mapping[str, int | None]) -> int | None:
    total = _cpu_limit(spec)
    if total is None:
        sidecars = peak = 0
        for member in spec.get("initContainers") or []:
            need = sidecars + (limits[member["name"]] or 0)
            if not need:  # as in the kubelet, an earlier sidecar's limit stands in for a missing one
                return None
            peak = max(peak, need)
            if member.get("restartPolicy") == "Always":
                sidecars = need
        own = [limits[member["name"]] or 0 for member in spec["containers"]]
        if not all(own):
            return None
        total = max(peak, sidecars + sum(own))
    return total + millis((spec.get("overhead") or {}).get("cpu") or 0)
