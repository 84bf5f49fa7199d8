"""Which containers the kubelet's static policy gives CPUs of their own, and why the others get none."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..._core.problems import suggest
from ..._core.words import counted
from ..objects import Object
from ..pods import (
    COMPUTE,
    all_containers,
    amounts,
    format_amount,
    has_pod_level_resources,
    long_running_containers,
    qos_class,
)
from .answers import Answers
from .crio import crio_annotations
from .node import NodeShape
from .templates import Template

_OR_UNPINNED = "or set pinned: false on the workload"


def exclusive_cpus(spec: Object, shape: NodeShape) -> dict[str, int]:
    """By container, init containers too."""
    if not shape.pins or qos_class(spec) != "Guaranteed" or has_pod_level_resources(spec):
        return {}
    requests = {container["name"]: amounts(container, "requests")["cpu"] for container in all_containers(spec)}
    return {name: int(cpus) for name, cpus in requests.items() if cpus.denominator == 1}


def expected_containers(templates: list[Template], pinned: bool | list[str]) -> list[set[str]]:
    """For each pod, the containers that have to be pinned.

    `true` means those that ask for whole CPUs; in a pod with CRI-O's annotations, or if none in the workload asks, it
    means the one that asks for the most.
    """
    if isinstance(pinned, list):
        return [{found["name"] for found in all_containers(one.spec)} & set(pinned) for one in templates]
    if not pinned:
        return [set() for _template in templates]
    asking = [{found["name"] for found in long_running_containers(one.spec) if _asks(found)} for one in templates]
    largest = [max(one.spec["containers"], key=_cpus) for one in templates]
    for index, template in enumerate(templates):
        if not asking[index] and crio_annotations(template):
            asking[index] = {largest[index]["name"]}
    if templates and not any(asking):
        index = max(range(len(templates)), key=lambda index: _cpus(largest[index]))
        asking[index] = {largest[index]["name"]}
    return asking


def _cpus(container: Object) -> float:
    return float(amounts(container, "limits").get("cpu") or amounts(container, "requests").get("cpu") or 0)


def _asks(container: Object) -> bool:
    request = amounts(container, "requests").get("cpu")
    return bool(request and request.denominator == 1 and request == amounts(container, "limits").get("cpu"))


def check_pinned_names(templates: list[Template], pinned: bool | list[str], findings: Answers) -> None:
    known = {container["name"] for template in templates for container in all_containers(template.spec)}
    for name in pinned if isinstance(pinned, list) else ():
        if name not in known:
            findings.add("error", "pinned", "container", "pinned", f"names no container: {name}", suggest(name, known))


def check_pinning(template: Template, shape: NodeShape, expected: set[str], findings: Answers) -> None:
    exclusive = exclusive_cpus(template.spec, shape)
    unmet = expected - exclusive.keys()
    if unmet or not exclusive:
        for check, reason, remediation in _obstacles(template.spec, shape, unmet):
            remediation = f"{remediation}, {_OR_UNPINNED}" if unmet else remediation
            findings.add("error" if unmet else "info", "pinned", check, template.title, reason, remediation)
    for name, count in exclusive.items():
        _check_threads(template.title, name, count, shape, findings)


def _obstacles(spec: Object, shape: NodeShape, unmet: set[str]) -> Iterator[tuple[str, str, str]]:
    if not shape.pins:
        yield "cpu_manager", f"the kubelets of pool {shape.pool} pin nothing", "Give the pool a profile"
        return
    if has_pod_level_resources(spec):
        yield "pod_level_resources", "a pod with spec.resources gets no exclusive CPUs", "Move them to the containers"
        return
    for container in all_containers(spec):
        name, flaws = container["name"], list(_flaws(container))
        if flaws:
            role = "container" if container in spec["containers"] else "init container"
            reason = f"{role} {name} {' and '.join(flaws)}, so the pod is {qos_class(spec)} and gets no exclusive CPUs"
            yield "qos", reason, f"Give {name} CPU and memory limits, with equal requests"
        cpus = amounts(container, "requests").get("cpu")
        if cpus and cpus.denominator != 1 and (name in unmet or not unmet):
            reason = f"container {name} asks for {format_amount('cpu', cpus)} CPU, and only whole CPUs are exclusive"
            step = (shape.threads or 1) if shape.whole_cores_only else 1
            yield "whole_cpus", reason, f"Ask for {math.ceil(cpus / step) * step}"


def _flaws(container: Object) -> Iterator[str]:
    requests, limits = amounts(container, "requests"), amounts(container, "limits")
    for name in COMPUTE:
        if not limits.get(name):
            yield f"has no {name} limit"
        elif requests[name] != limits[name]:
            request, limit = (format_amount(name, side[name]) for side in (requests, limits))
            yield f"requests {request} {name} of a limit of {limit}"


def _check_threads(subject: str, name: str, count: int, shape: NodeShape, findings: Answers) -> None:
    threads = shape.threads
    if threads is None and shape.whole_cores_only:
        reason = "the pool takes whole cores only, and its plan does not say how many threads a core has"
        findings.add("unknown", "pinned", "smt_alignment", subject, reason, "Describe the pool's flavor")
    if not threads or not count % threads:
        return
    below = count - count % threads
    remediation = "Ask for " + " or ".join(str(number) for number in (below, below + threads) if number) + " CPUs"
    asked = f"container {name} asks for {counted(count, 'CPU')} on cores of {threads} threads"
    if shape.whole_cores_only:
        reason = f"{asked}, so the kubelet will refuse the pod with SMTAlignmentError"
        findings.add("error", "pinned", "smt_alignment", subject, reason, remediation)
    else:
        findings.add(
            "warning", "pinned", "smt_alignment", subject, f"{asked}, so it shares a core with others", remediation
        )
