"""The site's workloads, checked offline."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from ansible.module_utils.common.validation import check_type_bool

from ..._core.options import check_entries
from ..._core.problems import Problems, suggest
from ..names import check_name
from ..objects import Object, labels_of
from ..quota.projects import check_projects, check_tenant_namespace
from .answers import report_findings
from .manifests import load_manifests, masked, prepare_manifests
from .policy import Policy
from .predict import predict
from .templates import is_core, pod_of, title_of
from .testpmd import TESTPMD_OPTIONS, testpmd_manifests

WORKLOAD_OPTIONS: dict[str, dict[str, Any]] = {
    "name": {"required": True},
    "namespace": {"required": True},
    "pool": {"required": True},
    "src": {"type": "list", "elements": "path"},
    "definition": {"type": "raw"},
    "testpmd": {"type": "dict", "options": TESTPMD_OPTIONS},
    "pinned": {"type": "raw"},
}
MODULE_OPTIONS: dict[str, dict[str, Any]] = {
    "workloads": {"type": "list", "elements": "raw", "required": True},
    "pools": {"type": "list", "elements": "dict", "default": []},
    "projects": {"type": "list", "elements": "dict", "default": []},
}
_SOURCES = ("src", "definition", "testpmd")


class Workload(dict[str, Any]):
    """A checked entry. Secrets' values are only in the attribute `unmasked`, which no result or report can hold."""

    unmasked: list[Object]


def check_workloads(
    value: Any,
    plans: list[Object],
    projects: list[Object] | None,
    where: str,
    problems: Problems,
    state: str = "present",
    refused_pools: Collection[str] = (),
    injector: bool = True,
) -> list[Workload]:
    """Each entry with its `manifests` and `prediction`. What is to be removed needs neither its files nor its pool.

    The workloads of `refused_pools`, whose errors have been reported already, are left out with no further error.
    """
    workloads = load_workloads(value, plans, projects, where, problems, state, refused_pools)
    for workload in workloads:
        workload["injector"] = injector
    if state == "present":
        predict_offline(workloads, problems)
    return workloads


def predict_offline(workloads: list[Workload], problems: Problems) -> None:
    predict(workloads, {one["namespace"]: Policy.of_project(one["project"]) for one in workloads})
    for workload in workloads:
        report_findings(workload, problems)


def workloads_of_module(params: Mapping[str, Any], problems: Problems) -> list[Workload]:
    """Not yet predicted. The projects' own warnings are left to quota_policy."""
    projects = check_projects(params["projects"], "projects", Problems(problems.errors))
    plans = [plan for plan in params["pools"] if "name" in plan and "kubelet" in plan]
    if len(plans) < len(params["pools"]):
        problems.error("pools", None, "are not all pool plans", "Pass the pools that cnf.tuning.pool_info returns")
        problems.raise_errors()
    return load_workloads(params["workloads"], plans, projects, "workloads", problems, params.get("state", "present"))


def load_workloads(
    value: Any,
    plans: list[Object],
    projects: list[Object] | None,
    where: str,
    problems: Problems,
    state: str,
    refused_pools: Collection[str] = (),
) -> list[Workload]:
    by_pool = {plan["name"]: plan for plan in plans}
    by_namespace = {project["namespace"]: project for project in projects or []}
    workloads = []
    for path, options in check_entries(WORKLOAD_OPTIONS, value, where, problems):
        errors_before = len(problems.errors)
        entry = {**options, "where": path, "plan": by_pool.get(options["pool"])}
        check_name(entry["name"], f"{path}.name", problems)
        check_tenant_namespace(entry["namespace"], f"{path}.namespace", problems)
        pinned = _pinned(entry, problems)
        if entry["plan"] is None and state == "present":
            if entry["pool"] not in refused_pools:
                mend = suggest(entry["pool"], {*by_pool, *refused_pools})
                problems.error(f"{path}.pool", entry["pool"], "is not among the valid pools", mend)
            continue
        manifests = _manifests(entry, problems) if state == "present" else []
        if len(problems.errors) == errors_before:
            workload = Workload({key: entry[key] for key in ("name", "namespace", "pool", "where", "plan")})
            workload.update(pinned=pinned, project=by_namespace.get(entry["namespace"]), prediction=None)
            workload["manifests"], workload.unmasked = [masked(manifest) for manifest in manifests], manifests
            workloads.append(workload)
    _check_clashes(workloads, where, problems)
    return workloads


def _pinned(entry: Object, problems: Problems) -> bool | list[str] | None:
    given = entry["pinned"]
    if given is None or (isinstance(given, list) and all(isinstance(name, str) for name in given)):
        return given
    try:
        return check_type_bool(given)
    except TypeError:
        problems.error(f"{entry['where']}.pinned", given, "must be true, false or a list of container names")
        return None


def _manifests(entry: Object, problems: Problems) -> list[Object]:
    if sum(bool(entry[source]) for source in _SOURCES) != 1:
        problems.error(entry["where"], entry["name"], f"needs exactly one of {', '.join(_SOURCES)}")
        return []
    errors_before = len(problems.errors)
    documents = testpmd_manifests(entry, problems) if entry["testpmd"] else load_manifests(entry, problems)
    manifests = prepare_manifests(documents, entry, problems)
    if len(problems.errors) == errors_before and not any(map(pod_of, manifests)):
        problems.error(entry["where"], entry["name"], "has no manifest with a pod or a pod template")
    return manifests


def _check_clashes(workloads: list[Workload], where: str, problems: Problems) -> None:
    objects: Counter[str] = Counter()
    labels = defaultdict(set)
    for manifest in (manifest for workload in workloads for manifest in workload["manifests"]):
        if is_core(manifest, "Namespace"):
            for key, value in labels_of(manifest).items():
                labels[f"the label {key} of {title_of(manifest)}"].add(value)
        else:
            objects[f"{title_of(manifest)} in {manifest['metadata'].get('namespace', 'the cluster')}"] += 1
    for title, count in objects.items():
        if count > 1:
            problems.error(where, None, f"{title} is given {count} times", "Keep it in one workload")
    for title, values in labels.items():
        if len(values) > 1:
            problems.error(where, None, f"{title} is given {len(values)} values", "Keep one")
