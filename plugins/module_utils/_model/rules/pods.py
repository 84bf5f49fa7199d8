"""The rules on pods. They follow certsuite's code: it looks at no init container, and has its own idea of pinned."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..._core.words import counted, some
from ..objects import Object
from ..pods import COMPUTE, amounts, format_amount
from ..profile.fields import listed, value_of
from ..workload.node import NodeShape
from ..workload.pinning import exclusive_cpus
from ..workload.spec import WorkloadSpec
from ..workload.templates import Template, dig, title_of
from .pools import Pool, known_hardware, pinned_to_host, sees_threads, unplanned
from .verdicts import Edit, Verdict, broken, joined, not_applicable, unknown

_PROBES = ("startupProbe", "livenessProbe", "readinessProbe")
_ISOLATING = ("cpu-load-balancing.crio.io", "irq-load-balancing.crio.io")
_MOST_EXEC_PROBES = 9
_SHORTEST_PERIOD = 10  # which is also the API's default
_NONE_EXCLUSIVE = "It has no container that gets CPUs of its own"
_SMALL = {"cpu": "100m", "memory": "128Mi"}


@dataclass(frozen=True)
class Workload:
    """`templates` have their project's defaults. `unseen` are the objects for which an operator may make pods."""

    spec: WorkloadSpec
    pool: Pool | None  # None if the site does not manage it
    templates: list[Template]
    unseen: list[Object]
    testpmd: Object | None  # the options, if the pod is generated from them
    neighbours: list[Workload]  # all of its namespace, itself included
    zones: int

    @property
    def threads(self) -> int:
        """In a core. Where that is not known, two is right with and without SMT."""
        return self.pool.topology.threads_per_core if self.pool and self.pool.plan["topology"] else 2

    def edit(self, template: Template, pod: Object, **testpmd: Any) -> Edit:
        """`pod` is a patch on the pod, and `testpmd` has the options that do the same to a generated one."""
        if self.testpmd is not None:
            return Edit(self.spec.where, {"testpmd": testpmd})
        if dig(template.owner, "spec", "template"):
            pod = {"spec": {"template": pod}}
        elif dig(template.owner, "spec", "jobTemplate"):
            pod = {"spec": {"jobTemplate": {"spec": {"template": pod}}}}
        return Edit(self.spec.where, pod, template.title)

    def edit_container(self, template: Template, container: Object, fields: Object, **testpmd: Any) -> Edit:
        return self.edit(template, {"spec": {"containers": [{"name": container["name"], **fields}]}}, **testpmd)

    def exclusive(self, container: Object) -> bool:
        """By its resources alone. The override of an overcommitted project lowers every request."""
        requests, limits = amounts(container, "requests"), amounts(container, "limits")
        equal = all(limits.get(name) and limits[name] == requests[name] for name in COMPUTE)
        return equal and limits["cpu"].denominator == 1 and not (self.spec.project and self.spec.project.overcommit)

    def pinned(self, template: Template) -> bool:
        return all(map(self.exclusive, template.spec["containers"]))


def each_pod(check: Callable[[Workload, Template], Iterator[Verdict]]) -> Callable[[Workload], Verdict | None]:
    def judge(workload: Workload) -> Verdict | None:
        return joined([one for template in workload.templates for one in check(workload, template)]) or seen(workload)

    return judge


def seen(workload: Workload) -> Verdict | None:
    if not workload.unseen:
        return None
    message = f"An operator may make pods for {some(map(title_of, workload.unseen))}, which no manifest shows"
    return unknown(message, "Run certsuite on those pods, and say so in a waiver")


def has_pinned_pod(workload: Workload) -> Verdict | None:
    if workload.unseen or any(map(workload.pinned, workload.templates)):
        return None
    return not_applicable("It has no pod whose containers all ask for whole CPUs of their own")


def _unmanaged(workload: Workload) -> Verdict:
    message = f"The site does not manage pool {workload.spec.pool}, so its CPUs and kernel are not known"
    return unknown(message, "Look at its nodes, and say so in a waiver")


def has_exclusive_threads(workload: Workload) -> Verdict | None:
    shape, pool = NodeShape.of(workload.spec.plan), workload.pool
    if pool is None:
        asking = (
            one for template in workload.templates for one in template.spec["containers"] if workload.exclusive(one)
        )
        return _unmanaged(workload) if workload.unseen or any(asking) else not_applicable(_NONE_EXCLUSIVE)
    if not workload.unseen and not any(exclusive_cpus(one.spec, shape) for one in workload.templates):
        return unplanned(pool) or not_applicable(_NONE_EXCLUSIVE)
    return known_hardware(pool) or pinned_to_host(pool) or sees_threads(pool)


def on_realtime_kernel(workload: Workload) -> Verdict | None:
    pool = workload.pool
    if pool is None:
        return _unmanaged(workload)
    if value_of(pool.profile, "spec.realTimeKernel.enabled"):
        return None
    return unplanned(pool) or not_applicable("Its pool has the ordinary kernel")


def _name(template: Template, container: Object) -> str:
    return f"Container {container['name']} of {template.title}"


def _guaranteed(cpus: int, container: Object) -> Object:
    memory = amounts(container, "limits").get("memory") or amounts(container, "requests").get("memory")
    sizes = {"cpu": cpus, "memory": format_amount("memory", memory) if memory else _SMALL["memory"]}
    return {"resources": {"requests": sizes, "limits": sizes}}


def whole_cores(workload: Workload, template: Template) -> Iterator[Verdict]:
    threads = workload.threads
    exclusive = exclusive_cpus(template.spec, NodeShape.of(workload.spec.plan))
    for container in template.spec["containers"]:
        if (count := exclusive.get(container["name"], 0)) % threads:
            cpus = math.ceil(count / threads) * threads
            fields = {"resources": {side: {"cpu": cpus} for side in ("requests", "limits")}}
            message = f"{_name(template, container)} asks for {counted(count, 'CPU')}, and a core has {threads}"
            yield broken(message, workload.edit_container(template, container, fields, cpus=cpus))


def cpu_isolation(workload: Workload, template: Template) -> Iterator[Verdict]:
    if not workload.pinned(template):
        return
    lacking = [key for key in _ISOLATING if template.annotations.get(key) != "disable"]
    classless, runtime_class = not template.spec.get("runtimeClassName"), workload.spec.plan.get("runtime_class")
    flaws = [*(f"{key}: disable" for key in lacking), *(["a runtime class"] if classless else [])]
    message = f"{template.title} asks for whole CPUs, and lacks {' and '.join(flaws)}"
    if classless and not runtime_class:
        first = "Give pool {} a profile first" if workload.pool else "Ask the owner of pool {}"
        yield broken(message, advice=f"{first.format(workload.spec.pool)}, for its runtime class")
    elif flaws:
        patch: Object = {"metadata": {"annotations": dict.fromkeys(lacking, "disable")}} if lacking else {}
        patch.update({"spec": {"runtimeClassName": runtime_class}} if classless else {})
        yield broken(message, workload.edit(template, patch))


def one_cpu_pool(workload: Workload, template: Template) -> Iterator[Verdict]:
    shared = [one for one in template.spec["containers"] if not workload.exclusive(one)]
    threads = workload.threads
    for container in shared if len(shared) < len(template.spec["containers"]) else ():
        cpus = max(1, math.ceil(amounts(container, "requests").get("cpu", 0) / threads)) * threads
        yield broken(
            f"{_name(template, container)} shares CPUs, beside a container that asks for its own",
            workload.edit_container(template, container, _guaranteed(cpus, container)),
            advice="Or move what shares CPUs to a pod of its own",
        )


def _exec_probes(template: Template) -> list[tuple[Object, str]]:
    containers = template.spec["containers"]
    return [(one, probe) for one in containers for probe in _PROBES if dig(one, probe, "exec") is not None]


def _without_exec(workload: Workload, template: Template, container: Object, probe: str) -> Edit:
    ports = [one.get("containerPort") for one in listed(container, "ports") if one.get("protocol", "TCP") == "TCP"]
    other = {"exec": None, "tcpSocket": {"port": ports[0]}} if ports else None
    return workload.edit_container(template, container, {probe: other}, startup_probe=False)


def no_exec_probes(workload: Workload, template: Template) -> Iterator[Verdict]:
    for container, probe in _exec_probes(template) if workload.pinned(template) else ():
        yield broken(
            f"{_name(template, container)} has CPUs of its own, on which its {probe} runs a command",
            _without_exec(workload, template, container, probe),
            advice="" if workload.testpmd else "Any httpGet, tcpSocket or grpc probe will do",
        )


def exec_probe_period(workload: Workload, template: Template) -> Iterator[Verdict]:
    for container, probe in _exec_probes(template):
        period = container[probe].get("periodSeconds")
        if isinstance(period, int) and 0 < period < _SHORTEST_PERIOD:
            fields = {probe: {"periodSeconds": _SHORTEST_PERIOD}}
            edit = workload.edit_container(template, container, fields, startup_probe=False)
            yield broken(f"{_name(template, container)} runs the command of its {probe} every {period} s", edit)


def exec_probe_count(workloads: list[Workload]) -> Verdict | None:
    probes = [
        (template.count(NodeShape.of(workload.spec.plan).nodes), _without_exec(workload, template, *probe))
        for workload in workloads
        for template in workload.templates
        for probe in _exec_probes(template)
    ]
    total = left = sum(pods for pods, _edit in probes)
    edits = []
    for pods, edit in sorted(probes, key=lambda probe: -probe[0]):
        if left > _MOST_EXEC_PROBES:
            left -= pods
            edits.append(edit)
    if edits:
        return broken(f"The site's pods have {total} exec probes", *edits)
    return next(filter(None, map(seen, workloads)), None)


def requests(workload: Workload, template: Template) -> Iterator[Verdict]:
    project = workload.spec.project
    for container in template.spec["containers"]:
        asked, limits = amounts(container, "requests"), amounts(container, "limits")
        sizes = {**_SMALL, **{name: format_amount(name, limits[name]) for name in COMPUTE if limits.get(name)}}
        lacking = {name: size for name, size in sizes.items() if not asked.get(name)}
        message = f"{_name(template, container)} requests no {' and no '.join(lacking)}"
        if lacking and project and project.tier == "free":
            yield broken(message, advice="A free project allows no requests. Use another tier, or waive the rule")
        elif lacking:
            edit = workload.edit_container(template, container, {"resources": {"requests": lacking}})
            yield broken(message, edit, advice="Any amount above 0 will do")


def sys_nice(workload: Workload, template: Template) -> Iterator[Verdict]:
    for container in template.spec["containers"]:
        given = dig(container, "securityContext", "capabilities", "add")
        added = given if isinstance(given, list) else []
        if not any(str(name).removeprefix("CAP_") in ("SYS_NICE", "ALL") for name in added):
            fields = {"securityContext": {"capabilities": {"add": [*added, "SYS_NICE"]}}}
            own = [*((workload.testpmd or {}).get("capabilities") or []), "SYS_NICE"]
            edit = workload.edit_container(template, container, fields, capabilities=own)
            yield broken(f"{_name(template, container)} cannot raise its priority", edit)
