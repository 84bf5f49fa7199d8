"""Custom kinds: the CRDs that define them, and when their objects are ready."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..._core.libraries import library
from ..._core.problems import Problems, suggest
from ..objects import Object, name_of
from ..profile.fields import listed
from ..resources import ATTACHMENT, Resource
from .spec import ReadyWhen, WorkloadSpec
from .templates import dig, pod_of, title_of

CRD = "CustomResourceDefinition"
READY_WHEN_OPTIONS: dict[str, dict[str, Any]] = {"kind": {"required": True}, "name": {}, "query": {"required": True}}


def is_custom(manifest: Object) -> bool:
    """Whether its kind is an operator's. Kubernetes' own groups have no dot, or end in k8s.io."""
    group = manifest["apiVersion"].rpartition("/")[0]
    return "." in group and not group.endswith(".k8s.io") and manifest["kind"] != ATTACHMENT.kind


def defined_by(manifest: Object) -> list[Resource]:
    """A CRD's kind in each version that it serves. Any other object defines none."""
    spec = manifest.get("spec") if manifest["kind"] == CRD else None
    kind, plural = (str(dig(spec, "names", key)) for key in ("kind", "plural"))
    return [
        Resource(f"{dig(spec, 'group')}/{version.get('name')}", kind, plural, dig(spec, "scope") != "Cluster")
        for version in listed(spec, "versions")
        if version.get("served")
    ]


def kinds_of(workloads: Sequence[WorkloadSpec]) -> list[Resource]:
    """Those that the workloads' own CRDs define."""
    return [kind for workload in workloads for manifest in workload.manifests for kind in defined_by(manifest)]


def left_to_operators(workload: WorkloadSpec, site_kinds: list[Resource]) -> list[Object]:
    """The custom objects for which an operator may make pods that no manifest shows."""
    custom = [one for one in workload.manifests if is_custom(one) and not pod_of(one)]
    if not any(map(pod_of, workload.manifests)):
        return custom or workload.manifests
    own = {resource.kind for resource in site_kinds}
    return [one for one in custom if one["kind"] in own or conditions_for(workload, one)]


def conditions_for(workload: WorkloadSpec, manifest: Object) -> list[ReadyWhen]:
    return [
        one for one in workload.ready_when if one.kind == manifest["kind"] and one.name in (None, name_of(manifest))
    ]


def check_ready_when(entries: list[Object], objects: list[Object], where: str, problems: Problems) -> list[ReadyWhen]:
    """`objects` is empty if the manifests have errors of their own."""
    conditions = []
    for index, entry in enumerate(entries):
        place, kind, name, query = f"{where}[{index}]", entry["kind"], entry["name"], entry["query"]
        names = [name_of(one) for one in objects if one["kind"] == kind]
        if objects and not names:
            kinds = {one["kind"] for one in objects}
            problems.error(f"{place}.kind", kind, "is not the kind of any object of the workload", suggest(kind, kinds))
        elif objects and name not in (None, *names):
            problems.error(f"{place}.name", name, f"is not the name of a {kind} of the workload", suggest(name, names))
        try:
            conditions.append(ReadyWhen(kind, name, compiled_query(query)))
        except ValueError as error:
            reason = f"is not a JMESPath expression: {str(error).splitlines()[0].rstrip(':')}"
            problems.error(f"{place}.query", query, reason, "Write it as in status.phase == 'Serving'")
            continue
        if "status" in query and not unmet(conditions[-1], {"metadata": {"generation": 1}}):
            reason = "holds for an object that has no status yet, so the deploy may not wait"
            problems.warn(f"{place}.query", query, reason, "Put text in single quotes, and numbers in backticks")
    return conditions


def compiled_query(query: str) -> Any:
    """jmespath itself looks a function up only when a search reaches it."""
    expression, functions = library("jmespath").compile(query), library("jmespath.functions").Functions.FUNCTION_TABLE
    nodes = [expression.parsed]
    for node in nodes:
        if node["type"] == "function_expression" and node["value"] not in functions:
            raise ValueError(f"there is no function {node['value']}()")
        nodes += [child for child in node["children"] if isinstance(child, dict)]
    return expression


def unmet(condition: ReadyWhen, live: Object) -> str | None:
    """No value of the object is quoted, since it may be a Secret."""
    lack = f"does not meet {condition.expression.expression}"
    try:
        answer = condition.expression.search(live)
    except (ValueError, TypeError) as error:  # as from length() of a field that is not there yet
        return f"{lack} ({type(error).__name__})"
    # In JMESPath, unlike Python, 0 is true.
    return lack if answer is False or answer in (None, "", [], {}) else None


def own_condition(live: Object, kind: str) -> Object:
    """An operator's status can have any shape."""
    return next((one for one in listed(live.get("status"), "conditions") if one.get("type") == kind), {})


def stale(live: Object, condition: Object) -> Iterator[str]:
    seen = str(condition.get("observedGeneration") or dig(live, "status", "observedGeneration"))
    if seen.isdigit() and int(seen) < live["metadata"].get("generation", 0):
        yield f"has a status of generation {seen}, and its operator has not seen {live['metadata']['generation']}"


def without_repeated_crds(manifests: list[Object], seen: set[str]) -> list[Object]:
    """Subcharts, and several releases of a chart, bring the same CRD. Helm installs the first."""
    kept = []
    for manifest in manifests:
        if manifest["kind"] != CRD or title_of(manifest) not in seen:
            kept.append(manifest)
        seen.add(title_of(manifest))
    return kept
