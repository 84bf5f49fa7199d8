"""The Namespace, ResourceQuotas and LimitRange that make up a project's tier."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence

from ..objects import Object, describe, is_ours, new_object
from ..resources import LIMIT_RANGE, NAMESPACE, RESOURCE_QUOTA
from .amounts import POD_SCOPED, same_amounts
from .arithmetic import USUAL_FLOOR
from .labels import label_project
from .projects import BEST_EFFORT_TIERS, ProjectSpec, ShortLived, limited

_NO_PODS = {"pods": "0"}


def namespace_for(project: ProjectSpec) -> Object:
    namespace = new_object(NAMESPACE, project.namespace)
    label_project(namespace, project)
    return namespace


def quotas_for(project: ProjectSpec, withheld: Iterable[str] = ()) -> list[Object]:
    """Every pod falls under one quota of its QoS class. `withheld` resources get a cap of 0 unless they have one."""
    short_lived = project.short_lived or ShortLived(0, None, {})
    short_count = short_lived.best_effort_pods if project.tier in BEST_EFFORT_TIERS else None
    compute = {key: value for key, value in project.hard.items() if key in POD_SCOPED}
    classes = [
        (
            "best-effort",
            "BestEffort",
            {"pods": str(project.best_effort_pods)},
            {} if short_count is None else {"pods": str(short_count)},
        ),
        ("compute", "NotBestEffort", _NO_PODS if project.tier == "free" else compute, short_lived.hard),
    ]
    parts: list[tuple[str, list[str], dict[str, str]]] = []
    for name, scope, hard, short_hard in classes:
        if short_hard:
            parts.append((f"{name}-long-running", [scope, "NotTerminating"], hard))
            parts.append((f"{name}-short-lived", [scope, "Terminating"], short_hard))
        else:
            parts.append((name, [scope], hard))
    others = {key: value for key, value in project.hard.items() if key not in POD_SCOPED}
    parts.append(("objects", [], {**{f"requests.{name}": "0" for name in withheld}, **others}))
    return [
        new_object(
            RESOURCE_QUOTA,
            f"tier-{name}",
            project.namespace,
            spec={"hard": dict(hard), **({"scopes": scopes} if scopes else {})},
        )
        for name, scopes, hard in parts
        if hard
    ]


def limits_for(project: ProjectSpec) -> list[Object]:
    """A LimitRange's `spec.limits`, with what the server would fill in. Empty if the project needs none."""
    if project.tier in BEST_EFFORT_TIERS or not limited(project):
        return []
    # Above zero, which would mean no limit, and no lower than the override would go.
    least = {name: project.min.get(name, USUAL_FLOOR[name]) for name in limited(project)}
    default = {**project.max, **project.defaults}
    fields = {
        "min": least,
        "max": dict(project.max),
        "default": default,
        "defaultRequest": {**least, **default, **project.default_requests},
        "maxLimitRequestRatio": dict(project.max_ratio),
    }
    return [{"type": "Container", **{field: values for field, values in fields.items() if values}}]


def limit_range_for(project: ProjectSpec) -> Object | None:
    limits = limits_for(project)
    return new_object(LIMIT_RANGE, "tier-limits", project.namespace, spec={"limits": limits}) if limits else None


def hard_of(quota: Object) -> dict[str, str]:
    return quota["spec"].get("hard") or {}


def scopes_of(quota: Object) -> frozenset[str]:
    """What a quota applies to. Ours have no scopeSelector, so one that has is never taken for one that we want."""
    return frozenset(
        [*quota["spec"].get("scopes", []), *(["scopeSelector"] if "scopeSelector" in quota["spec"] else [])]
    )


def uncounted(quotas: Sequence[Object]) -> list[str]:
    """A quota holds only what its status says, and the controller manager writes that some time later."""
    return [
        f"the controller manager has not yet counted {describe(RESOURCE_QUOTA, quota)}"
        for quota in quotas
        if is_ours(quota) and not same_amounts(hard_of(quota), quota.get("status", {}).get("hard") or {})
    ]


def same_limits(live: list[Object], wanted: list[Object]) -> bool:
    return len(live) == len(wanted) and all(
        one.keys() == other.keys()
        and one["type"] == other["type"]
        and all(same_amounts(one[key], other[key]) for key in one if key != "type")
        for one, other in zip(live, wanted)
    )


def is_in_force(
    project: ProjectSpec, namespace: Object | None, quotas: list[Object], limit_ranges: list[Object]
) -> bool:
    """Whether a namespace has the project's tier as it is now defined, and the server has counted its quotas."""
    if namespace is None or uncounted(quotas):
        return False
    labelled = copy.deepcopy(namespace)
    label_project(labelled, project)
    stored = {scopes_of(quota): hard_of(quota) for quota in quotas if is_ours(quota)}
    wanted = {scopes_of(quota): hard_of(quota) for quota in quotas_for(project)}
    limits = [limit for item in limit_ranges if is_ours(item) for limit in item["spec"].get("limits") or []]
    same_quotas = stored.keys() == wanted.keys() and all(same_amounts(stored[key], wanted[key]) for key in wanted)
    return labelled == namespace and same_quotas and same_limits(limits, limits_for(project))
