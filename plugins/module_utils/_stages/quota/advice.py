"""Warns of what, in the cluster, works against a project's tier."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._core.problems import Problems
from ..._core.words import some
from ..._kube.client import ApiError, Client
from ..._kube.namespaces import by_namespace
from ..._model.objects import Object, describe, is_ours
from ..._model.pods import COMPUTE, format_amount, has_ended
from ..._model.quota.amounts import POD_SCOPED, amount, compute_keys
from ..._model.quota.manifests import hard_of, limits_for, scopes_of
from ..._model.quota.pods import charge, scopes_matching
from ..._model.quota.projects import BEST_EFFORT_TIERS, ProjectSpec
from ..._model.resources import LIMIT_RANGE, NODE, POD, RESOURCE_QUOTA, Resource
from .changes import ProjectChanges

_OPPOSITES = ({"BestEffort", "NotBestEffort"}, {"Terminating", "NotTerminating"})
_BINDING = Resource("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings", namespaced=False)
_PROJECT_CONFIG = Resource("config.openshift.io/v1", "Project", "projects", namespaced=False)


def advertised_devices(client: Client) -> list[str]:
    """The page sizes and extended resources that some node has, and the two page sizes that any may get."""
    names = {name for node in client.stream(NODE) for name in node.get("status", {}).get("capacity") or {}}
    return sorted({"hugepages-1Gi", "hugepages-2Mi"} | {name for name in names if "/" in name or "hugepages-" in name})


def warn_of_open_doors(projects: Sequence[ProjectSpec], withheld: Sequence[str], problems: Problems) -> None:
    """For a server without ValidatingAdmissionPolicy."""
    mixed = [project for project in projects if project.tier == "mixed"]
    sized = [project for project in projects if project.tier != "free"]
    doors = {
        "a limit or request of 0, such as cpu: 0": mixed,
        "a max, which only the admission policy can hold in the mixed tier": [one for one in mixed if one.max],
        "requests with no limit, in containers and init containers": [one for one in sized if _takes_unlimited(one)],
        "pod-level resources, if the server has them: above the max, with no limit, or empty": projects,
        "a deadline of any length, or one added to a running pod": [one for one in projects if one.short_lived],
        f"VFs, other devices and huge pages that are not among {', '.join(withheld)}, and resource claims": projects,
        "a RuntimeClass's overhead on BestEffort pods": [one for one in projects if one.tier in BEST_EFFORT_TIERS],
    }
    for door, affected in doors.items():
        names = [project.namespace for project in affected]
        if names:
            listed = some(names, 10)
            reason = f"the server has no ValidatingAdmissionPolicy API, so this stays open in {listed}: {door}"
            problems.warn("projects", None, reason, "Kubernetes 1.30 (OpenShift 4.17) and later have it")


def warn_of_self_provisioning(client: Client, problems: Problems) -> None:
    """OpenShift lets every user who logs in request a project, which has only what a request template gives it."""
    where, risk = f"{_BINDING.kind} self-provisioners", "projects that have no tier and no quota, and can take VFs"
    try:
        subjects = (client.get(_BINDING, "self-provisioners") or {}).get("subjects")
        config = client.get(_PROJECT_CONFIG, "cluster") if subjects else None
    except ApiError as error:
        if error.status != 403:
            raise
        problems.warn(where, None, f"it is unknown whether users can create {risk}: {error.message}")
        return
    template = ((config or {}).get("spec") or {}).get("projectRequestTemplate") or {}
    if subjects and not template.get("name"):
        remediation = (
            "Take its subjects out, or name a project request template in projects.config.openshift.io/cluster"
        )
        problems.warn(where, None, f"lets {some(subject['name'] for subject in subjects)} create {risk}", remediation)


def warn_of_neighbours(steps: ProjectChanges, problems: Problems) -> None:
    """Other people's quotas and LimitRanges apply as well, and are never touched."""
    for kind, items, clashes in (
        (RESOURCE_QUOTA, steps.live.quotas, _quota_clashes),
        (LIMIT_RANGE, steps.live.limit_ranges, _limit_clashes),
    ):
        for item in items:
            found = [] if is_ours(item) else list(dict.fromkeys(clashes(steps, item)))
            if found:
                reason = f"{describe(kind, item)} is not ours, and {'; and '.join(found)}"
                problems.warn(f"{steps.project.where}.tier", steps.project.tier, reason, "Change or delete it")


def warn_of_use(client: Client, all_steps: Sequence[ProjectChanges], problems: Problems, counted: bool) -> None:
    """Unless the quotas have been `counted`, the use under a key that is new is worked out from the pods."""
    unknown = [steps.name for steps in all_steps if not counted and steps.changed and steps.live.namespace]
    pods = by_namespace(client, POD, unknown)
    for steps in all_steps:
        statuses = {scopes_of(quota): quota.get("status", {}) for quota in steps.live.quotas if is_ours(quota)}
        for quota in steps.quotas:
            used = statuses.get(scopes_of(quota), {}).get("used") or {}
            for key, cap in hard_of(quota).items():
                use = used.get(key) or _use_by(pods.get(steps.name, []), quota, key)
                if amount(use) > amount(cap):
                    reason = f"{describe(RESOURCE_QUOTA, quota)} allows {key} {cap}, below the present use of {use}"
                    problems.warn(steps.project.where, None, reason, "Nothing is evicted, but no more is admitted")
                elif counted and key not in used:
                    reason = "is not counted by the server, which may not have that kind"
                    problems.warn(f"{steps.project.where}.hard.{key}", cap, reason, "Check its spelling")


def _use_by(pods: Sequence[Object], quota: Object, key: str) -> str:
    if not pods:
        return "0"
    charged = [pod for pod in pods if not has_ended(pod) and scopes_of(quota) <= scopes_matching(pod)]
    return format_amount(key, sum(charge(pod, key) for pod in charged))


def _takes_unlimited(project: ProjectSpec) -> bool:
    defaults = limits_for(project)[0].get("default", {}) if limits_for(project) else {}
    quotas = [
        hard for hard in (project.hard, project.short_lived.hard if project.short_lived else None) if hard is not None
    ]
    return any(name not in defaults and any(f"limits.{name}" not in hard for hard in quotas) for name in COMPUTE)


def _quota_clashes(steps: ProjectChanges, quota: Object) -> Iterator[str]:
    theirs = hard_of(quota)
    selected = (quota["spec"].get("scopeSelector") or {}).get("matchExpressions") or []
    scopes = {*quota["spec"].get("scopes", []), *(expression["scopeName"] for expression in selected)}
    demanded = [key for name in COMPUTE for key in compute_keys(theirs, name)]
    if demanded and steps.project.tier in BEST_EFFORT_TIERS and "NotBestEffort" not in scopes:
        yield f"refuses the BestEffort pods that it applies to, since they do not state {', '.join(demanded)}"
    for ours in steps.quotas:
        if any(pair <= scopes | scopes_of(ours) for pair in _OPPOSITES):
            continue
        caps = {_plain(key): cap for key, cap in hard_of(ours).items()}
        for key, cap in theirs.items():
            if amount(cap) < amount(caps.get(_plain(key), "0")):
                yield f"caps {key} at {cap}, below the project's {caps[_plain(key)]}"


def _plain(key: str) -> str:
    return key.removeprefix("requests.") if key in POD_SCOPED or "hugepages-" in key else key


def _limit_clashes(steps: ProjectChanges, limit_range: Object) -> Iterator[str]:
    ours = steps.limit_range["spec"]["limits"][0] if steps.limit_range else {}
    for limit in limit_range["spec"].get("limits") or []:
        for name in COMPUTE:
            theirs = {field: values[name] for field, values in limit.items() if field != "type" and name in values}
            mine = {field: values[name] for field, values in ours.items() if field != "type" and name in values}
            if theirs and steps.project.tier in BEST_EFFORT_TIERS:
                yield "leaves no BestEffort pods, since it bounds CPU or memory"
                continue
            for field in ("default", "defaultRequest"):
                if field in theirs and field in mine and amount(theirs[field]) != amount(mine[field]):
                    yield f"has a {field} {name} of {theirs[field]}, which may win over the project's {mine[field]}"
            most = mine.get("max") or mine.get("default")
            if "max" in theirs and most and amount(theirs["max"]) < amount(most):
                yield f"has a max {name} of {theirs['max']}, below the project's {most}"
            if "min" in theirs and "default" in mine and amount(theirs["min"]) > amount(mine["defaultRequest"]):
                yield f"has a min {name} of {theirs['min']}, above the project's default of {mine['defaultRequest']}"
