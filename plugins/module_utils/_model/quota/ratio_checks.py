"""Finds the override ratios that a namespace's LimitRanges would turn into rejections."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..._core.problems import Problems
from ..._core.quantity import parse_quantity
from ..objects import Object
from ..pods import COMPUTE
from .amounts import amount
from .arithmetic import CPU_REQUEST, CPU_REQUEST_FROM_REQUEST, MEMORY_REQUEST, bounds, memory_percent, overridden
from .manifests import limits_for
from .projects import ProjectSpec

Report = Callable[[str, Any, str, str], None]

_REMEDIATION = "Change the percents or the LimitRange, or opt the namespace out"
_TYPICAL = {"cpu": "1", "memory": "1Gi"}


def check_project(
    percents: Mapping[str, int], project: ProjectSpec, foreign: Sequence[Object], refuse: Report, problems: Problems
) -> None:
    """Checks the LimitRange that the project will have, together with other people's entries."""
    limits, where = [*limits_for(project), *foreign], f"{project.where}.overcommit"
    check_limits(percents, limits, project.namespace, where, refuse, problems)
    default, cap = _default_container(limits), project.hard.get("limits.cpu")
    cpu = overridden(default, percents, *bounds(limits))["limits"].get("cpu")
    if cap and cpu and amount(cpu) > amount(cap):
        reason = f"gives a default container a CPU limit of {cpu}, above hard.limits.cpu, {cap}"
        problems.warn(where, None, reason, "Lower limit_cpu_to_memory_percent, or raise the quota")


def check_limits(
    percents: Mapping[str, int],
    limits: Sequence[Object],
    namespace: str,
    where: str,
    refuse: Report,
    problems: Problems,
) -> None:
    found = rejections(percents, limits)
    if found:
        refuse(
            where, None, f"with these ratios a LimitRange in {namespace} would reject pods: {found[0]}", _REMEDIATION
        )
        return
    for name, field, percent, ratio in _ratio_bounds(percents, limits):
        if percent < 100 and parse_quantity(ratio) * percent == 100:
            reason = (
                f"{field} {percents[field]} just meets the {name} maxLimitRequestRatio of {ratio} in {namespace}, "
                "so a pod whose request is rounded down is rejected"
            )
            problems.warn(where, None, reason, "Raise one of the two a little")


def rejections(percents: Mapping[str, int], limits: Sequence[Object]) -> list[str]:
    """Why containers that the LimitRange entries admit as written are rejected once overridden."""
    found = [
        f"{field} {percents[field]} puts the {name} limit at {100 / percent:.3g} times the request, "
        f"above the maxLimitRequestRatio of {ratio}"
        for name, field, percent, ratio in _ratio_bounds(percents, limits)
        if parse_quantity(ratio) * percent < 100
    ]
    samples = {"a container that takes the defaults": _default_container(limits)}
    for label, size in (("an ordinary container", _TYPICAL), ("the largest container", _tightest(limits, "max", min))):
        fitted = _clamped(size, limits)
        samples[label] = {"limits": fitted, "requests": fitted}
    for index, (label, sample) in enumerate(samples.items()):
        if sample["limits"] and not any(_errors(sample, limits, True)):
            # A tenant's own request may end up above a new limit anywhere; only a default is the range's doing.
            after = overridden(sample, percents, *bounds(limits))
            found += [f"{label} gets {error}" for error in _errors(after, limits, index == 0)]
    return found


def _ratio_bounds(percents: Mapping[str, int], limits: Sequence[Object]) -> Iterator[tuple[str, str, int, str]]:
    cpu_field = CPU_REQUEST_FROM_REQUEST if percents.get(CPU_REQUEST_FROM_REQUEST) else CPU_REQUEST
    ratios = _tightest(limits, "maxLimitRequestRatio", min)
    for name, field in (("cpu", cpu_field), ("memory", MEMORY_REQUEST)):
        if percents.get(field) and name in ratios:
            yield name, field, memory_percent(percents[field]) if name == "memory" else percents[field], ratios[name]


def _tightest(limits: Sequence[Object], field: str, pick: Callable[..., str]) -> dict[str, str]:
    """Entries of type Pod count too: they bound a pod of one container in the same way."""
    values = {name: [limit[field][name] for limit in limits if name in limit.get(field, {})] for name in COMPUTE}
    return {name: pick(found, key=amount) for name, found in values.items() if found}


def _clamped(size: Mapping[str, str], limits: Sequence[Object]) -> dict[str, str]:
    least, most = _tightest(limits, "min", max), _tightest(limits, "max", min)
    raised = {name: max(value, least.get(name, value), key=amount) for name, value in {**_TYPICAL, **size}.items()}
    return {name: min(value, most.get(name, value), key=amount) for name, value in raised.items()}


def _default_container(limits: Sequence[Object]) -> Object:
    return {"limits": _tightest(limits, "default", min), "requests": _tightest(limits, "defaultRequest", min)}


def _errors(resources: Object, limits: Sequence[Object], whole: bool) -> Iterator[str]:
    least, most = _tightest(limits, "min", max), _tightest(limits, "max", min)
    ratios = _tightest(limits, "maxLimitRequestRatio", min)
    for name in COMPUTE:
        request, limit = resources["requests"].get(name), resources["limits"].get(name)
        if request and name in least and amount(request) < amount(least[name]):
            yield f"a {name} request of {request}, below the min of {least[name]}"
        if limit and name in most and amount(limit) > amount(most[name]):
            yield f"a {name} limit of {limit}, above the max of {most[name]}"
        if request and limit and whole and amount(request) > amount(limit):
            yield f"a {name} limit of {limit}, below its request of {request}"
        if request and limit and name in ratios and amount(limit) > parse_quantity(ratios[name]) * amount(request):
            yield f"a {name} limit of {limit} on a request of {request}, past maxLimitRequestRatio {ratios[name]}"
