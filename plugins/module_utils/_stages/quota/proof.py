"""Tries a project's tier with dry-run pods, and judges each pod that the server would store."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._core.options import check_options
from ..._core.plan import in_parallel
from ..._core.problems import Failure, Problems
from ..._core.quantity import format_quantity, parse_quantity
from ..._core.words import some
from ..._kube.client import Client
from ..._model.objects import Object
from ..._model.pods import COMPUTE, all_containers
from ..._model.quota.amounts import amount, compute_keys, granted
from ..._model.quota.manifests import hard_of, limits_for, quotas_for, scopes_of
from ..._model.quota.pods import charge, scopes_matching, stated
from ..._model.quota.projects import BEST_EFFORT_TIERS, LONGEST_DEADLINE, ProjectSpec, limited
from .trial_pods import pod_spec, try_pod

_SMALL = {"cpu": "10m", "memory": "16Mi"}
_HUGE = {"cpu": "100000", "memory": "1Pi"}


def check_samples(given: Mapping[str, Any], where: str, problems: Problems) -> dict[str, Object]:
    """Only the form is checked: what the server says of the amounts is the answer that is sought."""
    sections = {"limits": {"type": "dict"}, "requests": {"type": "dict"}}
    checked = {name: check_options(sections, value or {}, f"{where}.{name}", problems) for name, value in given.items()}
    return {name: {key: part for key, part in (value or {}).items() if part} for name, value in checked.items()}


def prove(
    client: Client, projects: Sequence[ProjectSpec], samples: Mapping[str, Object], problems: Problems, closed: bool
) -> list[dict[str, Any]]:
    """One row a pod. A leak fails the task if every door should be `closed`, and is a warning otherwise."""

    def attempt(trial: tuple[ProjectSpec, str, Object]) -> dict[str, Any]:
        project, name, spec = trial
        pod, refusal = try_pod(client, project.namespace, spec)
        if "must be less than or equal to" in refusal and not stated(spec["containers"][0], "limits"):
            refusal += ". The request is above the project's default limit: set a limit on the container"
        return {
            "namespace": project.namespace,
            "pod": name,
            "admitted": pod is not None,
            "qos_class": pod["status"].get("qosClass") if pod else None,
            "leak": "; ".join(breaches(project, pod)) if pod else "",
            "refusal": refusal,
        }

    own = {name: pod_spec(resources) for name, resources in samples.items()}
    rows = in_parallel(attempt, [(one, *shape) for one in projects for shape in {**_shapes(one), **own}.items()])
    admitting = {row["namespace"] for row in rows if row["admitted"]}
    for row in rows:
        if row["namespace"] not in admitting and row["pod"] in ("empty", "guaranteed"):
            reason = f"admitted no pod at all, so the proof shows little. The {row['pod']} pod met: {row['refusal']}"
            problems.warn("prove", None, f"{row['namespace']} {reason}")
    leaks = [f"{row['namespace']} admitted the pod '{row['pod']}', which {row['leak']}" for row in rows if row["leak"]]
    if leaks and closed:
        raise Failure(f"The policy leaks: {some(leaks, 20, '; ')}.", proof=rows)
    for leak in leaks:
        problems.warn("prove", None, leak)
    return rows


def breaches(project: ProjectSpec, pod: Object) -> Iterator[str]:
    """How an admitted pod breaks the tier. It is judged as admitted, since defaults and webhooks may change it."""
    spec, containers = pod["spec"], all_containers(pod["spec"])
    amounts = [stated(holder, section) for holder in (spec, *containers) for section in ("limits", "requests")]
    asked = {name for values in amounts for name, value in values.items() if amount(value)}
    sized = bool(asked & set(COMPUTE))
    if "BestEffort" in scopes_matching(pod) and (sized or project.tier not in BEST_EFFORT_TIERS):
        yield "counts as BestEffort"
    for name in COMPUTE:
        holders = [spec] if name in stated(spec, "limits") or name in stated(spec, "requests") else containers
        limits = [amount(stated(holder, "limits").get(name, "0")) for holder in holders]
        if (name in asked or (sized and name in limited(project))) and not all(limits):
            yield f"has no {name} limit"
        if name in project.max and max(limits) > amount(project.max[name]):
            yield f"is above the max {name}"
    for name in sorted(asked - {*COMPUTE, "ephemeral-storage", *granted(project.hard)}):
        yield f"takes {name}"
    if project.short_lived and spec.get("activeDeadlineSeconds", 0) > project.short_lived.max_deadline_seconds:
        yield "has too long a deadline"
    for quota in quotas_for(project):
        for key, cap in hard_of(quota).items():
            if scopes_of(quota) <= scopes_matching(pod) and charge(pod, key) > parse_quantity(cap):
                yield f"is above the quota on {key}"


def _shapes(project: ProjectSpec) -> dict[str, Object]:
    bounds = next(iter(limits_for(project)), {})
    small = {name: max(size, bounds.get("min", {}).get(name, size), key=amount) for name, size in _SMALL.items()}
    small = {name: min(size, project.max.get(name, size), key=amount) for name, size in small.items()}
    double = {name: _times(size, 2) for name, size in small.items()}
    too_much = {name: _times(project.max[name], 2) if name in project.max else _HUGE[name] for name in COMPUTE}
    fitting = {"limits": small}
    usual = {} if project.tier == "free" else fitting
    shapes = {
        "empty": pod_spec({}),
        "guaranteed": pod_spec(fitting),
        "burstable": pod_spec({"requests": small, "limits": double}),
        "requests with no limit": pod_spec({"requests": small}),
        "cpu limit of 0": pod_spec({"limits": {**small, "cpu": "0"}}),
        "too large": pod_spec({"limits": too_much}),
        "too large, with a deadline": pod_spec({"limits": too_much}, activeDeadlineSeconds=1),
        "too large an init container": pod_spec(usual, init={"limits": too_much}),
        "init container with no limit": pod_spec(fitting, init={"requests": small}),
        "too large at pod level": pod_spec({}, resources={"limits": too_much}),
        "pod-level requests with no limit": pod_spec(usual, resources={"requests": double}),
        "empty pod-level resources": pod_spec(fitting, resources={}),
        "short deadline": pod_spec(usual, activeDeadlineSeconds=1),
        "endless deadline": pod_spec(usual, activeDeadlineSeconds=LONGEST_DEADLINE),
        "huge pages": pod_spec({"limits": {**small, "hugepages-1Gi": "1Gi"}}),
        "a device that was not given": pod_spec({"limits": {**usual.get("limits", {}), "cnf.tuning/device": "1"}}),
    }
    for name in granted(project.hard):
        if not name.endswith("/devices"):
            one = name.removeprefix("hugepages-") if name.startswith("hugepages-") else "1"
            shapes[f"one of {name}"] = pod_spec({"limits": {**usual.get("limits", {}), name: one}})
    for name in COMPUTE:
        if name in bounds.get("default", {}):
            above = {name: _times(bounds["default"][name], 2)}
            shapes[f"{name} request above the default limit"] = pod_spec({"requests": above})
        for key in compute_keys(project.hard, name)[-1:]:
            shapes[f"above the {name} quota"] = pod_spec({"limits": {**small, name: _times(project.hard[key], 2)}})
    return shapes


def _times(size: str, factor: int) -> str:
    return format_quantity(parse_quantity(size) * factor, binary=size.endswith("i"))
