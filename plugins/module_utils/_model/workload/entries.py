"""The site's workloads, checked offline."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ansible.module_utils.common.validation import check_type_bool

from ..._core.options import check_entries
from ..._core.problems import Problems, suggest
from ..names import check_name, is_label_value
from ..objects import Object, labels_of
from ..quota.projects import ProjectSpec, check_tenant_namespace
from .answers import Prediction, report_findings
from .charts import HELM_OPTIONS, with_rendered
from .custom import CRD, READY_WHEN_OPTIONS, check_ready_when, is_custom
from .hooks import events_of
from .manifests import load_manifests, prepare_manifests
from .policy import Policy
from .predict import predict
from .spec import WorkloadSpec
from .templates import is_core, pod_of, title_of
from .testpmd import TESTPMD_OPTIONS, testpmd_manifests
from .unmanaged import FOUND_NODES

WORKLOAD_OPTIONS: dict[str, dict[str, Any]] = {
    "name": {"required": True},
    "namespace": {"required": True},
    "pool": {"required": True},
    "src": {"type": "list", "elements": "path"},
    "definition": {"type": "raw"},
    "testpmd": {"type": "dict", "options": TESTPMD_OPTIONS},
    "helm": {"type": "dict", "options": HELM_OPTIONS},
    "kustomize": {"type": "path"},
    "pinned": {"type": "raw"},
    "ready_when": {"type": "list", "elements": "dict", "options": READY_WHEN_OPTIONS, "default": []},
}
MODULE_OPTIONS: dict[str, dict[str, Any]] = {
    "workloads": {"type": "list", "elements": "raw", "required": True},
    "pools": {"type": "list", "elements": "dict", "default": []},
    "projects": {"type": "list", "elements": "dict", "default": []},
    "rendered": {"type": "dict"},
}
SOURCES = ("src", "definition", "testpmd", "helm", "kustomize")


def check_workloads(
    value: Any,
    plans: Sequence[Mapping[str, Any]],
    projects: list[ProjectSpec],
    where: str,
    problems: Problems,
    state: str = "present",
    refused_pools: Collection[str] = (),
    injector: bool = True,
    rendered: Object | None = None,
    other_pool: Callable[[str], Object] | None = None,
) -> list[WorkloadSpec]:
    """What is to be removed needs neither its files nor its pool.

    The workloads of `refused_pools`, whose errors have been reported already, are left out with no further error.
    `other_pool` gives the plan of a pool that the site does not manage. Without it, such a pool is an error.
    """
    by_pool = {plan["name"]: dict(plan) for plan in plans}
    known = {*by_pool, *refused_pools}
    by_namespace = {project.namespace: project for project in projects}
    workloads: list[WorkloadSpec] = []
    crds: set[str] = set()
    for path, options in check_entries(WORKLOAD_OPTIONS, value, where, problems):
        errors_before = len(problems.errors)
        name, namespace, pool = (options[key] for key in ("name", "namespace", "pool"))
        check_name(name, f"{path}.name", problems)
        check_tenant_namespace(namespace, f"{path}.namespace", problems)
        pinned = _pinned(options["pinned"], f"{path}.pinned", problems)
        if pool not in by_pool and state == "present":
            if pool in refused_pools:
                continue
            if not (other := _other_pool(pool, known, other_pool, f"{path}.pool", problems)):
                continue
            by_pool[pool] = other
        plan, project = by_pool.get(pool, {}), by_namespace.get(namespace)
        workload = WorkloadSpec(name, namespace, pool, path, plan, pinned, project, injector)
        if state == "present":
            workload = _with_manifests(workload, options, rendered, crds, problems)
            valid = workload.manifests if len(problems.errors) == errors_before else []
            objects = [one for one in valid if not events_of(workload, one) and not is_core(one, "Namespace")]
            conditions = check_ready_when(options["ready_when"], objects, f"{path}.ready_when", problems)
            workload = replace(workload, ready_when=conditions)
        if len(problems.errors) == errors_before:
            workloads.append(workload)
    _check_clashes(workloads, where, problems)
    return workloads


def _other_pool(
    pool: str, known: Collection[str], find: Callable[[str], Object] | None, where: str, problems: Problems
) -> Object | None:
    plan = find(pool) if find and pool and is_label_value(pool) else None
    nodes, remediation = plan and plan[FOUND_NODES], suggest(pool, known) if known else ""
    if plan and nodes:
        return plan
    # Where the cluster cannot be asked, only the letters of a site's pool in another order show a slip.
    if plan and nodes is None and sorted(pool.lower()) not in map(sorted, known):
        reason = "is not a pool of the site, and whether the cluster has it is not known here"
        problems.warn(where, pool, reason, remediation)
        return plan
    in_cluster = ", and the cluster has no node in a pool of that name" if nodes == [] else ""
    problems.error(where, pool, f"is not among the valid pools of the site{in_cluster}", remediation)
    return None


def predict_offline(workloads: list[WorkloadSpec], problems: Problems) -> list[Prediction]:
    predictions = predict(workloads, {one.namespace: Policy.of_project(one.project) for one in workloads})
    for workload, prediction in zip(workloads, predictions):
        report_findings(workload, prediction, problems)
    return predictions


def _pinned(given: Any, where: str, problems: Problems) -> bool | list[str] | None:
    if given is None or (isinstance(given, list) and all(isinstance(name, str) for name in given)):
        return given
    try:
        return check_type_bool(given)
    except TypeError:
        problems.error(where, given, "must be true, false or a list of container names")
        return None


def _with_manifests(
    workload: WorkloadSpec, options: Object, rendered: Object | None, crds: set[str], problems: Problems
) -> WorkloadSpec:
    if sum(bool(options[source]) for source in SOURCES) != 1:
        problems.error(workload.where, workload.name, f"needs exactly one of {', '.join(SOURCES)}")
        return workload
    errors_before = len(problems.errors)
    if options["helm"] or options["kustomize"]:
        workload = with_rendered(workload, options["helm"], rendered, crds, problems)
    else:
        if options["testpmd"]:
            documents = testpmd_manifests(workload, options["testpmd"], problems)
        else:
            documents = load_manifests(workload, options["src"], options["definition"], problems)
        workload = replace(workload, manifests=prepare_manifests(documents, workload, problems))
    runs = any(pod_of(one) or is_custom(one) or one["kind"] == CRD for one in workload.manifests)
    if len(problems.errors) == errors_before and not runs and not options["ready_when"]:
        reason = "has no manifest with a pod or a pod template, and no custom object"
        problems.error(workload.where, workload.name, reason)
    return workload


def _distinct(workload: WorkloadSpec) -> list[Object]:
    """A chart may give one name to several hooks, or to a pre-install hook and the object that succeeds it."""
    events = [(one, events_of(workload, one)) for one in workload.manifests]
    hooks = {title_of(one): one for one, own in events if own - {"pre-install"}}
    return [*(one for one, own in events if not own), *hooks.values()]


def _check_clashes(workloads: list[WorkloadSpec], where: str, problems: Problems) -> None:
    objects: Counter[str] = Counter()
    labels = defaultdict(set)
    for manifest in (manifest for workload in workloads for manifest in _distinct(workload)):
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
