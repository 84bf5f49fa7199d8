"""The tiers of the projects, and the override of their requests."""

from __future__ import annotations

from collections import defaultdict

from ..._core.problems import Problems
from ..._core.words import some
from ..._kube.client import Client
from ..._model.objects import Object, annotations_of, describe, is_ours, is_terminating, labels_of, name_of
from ..._model.pods import COMPUTE
from ..._model.quota.amounts import amount, compute_keys
from ..._model.quota.arithmetic import FIELDS, USUAL_FLOOR
from ..._model.quota.labels import MAX_DEADLINE, MAX_PREFIX, OPTED_IN_BY, TIER, is_opted_in
from ..._model.quota.manifests import hard_of, scopes_of
from ..._model.quota.override import _PACKAGE, OVERRIDE_OPTIONS
from ..._model.quota.projects import BEST_EFFORT_TIERS, DEFAULT_BEST_EFFORT_PODS, check_tenant_namespace
from ..._model.resources import LIMIT_RANGE, RESOURCE_QUOTA
from ..._model.workload.namespaces import read_record
from ..._stages.quota.state import limits_of
from ..._stages.quota.webhook import NAME, OVERRIDE, PROBE_NAMESPACE, ratios_of
from .found import LeftOut, unless_default, with_numbers
from .operators import operator_settings


def tenants(namespaces: list[Object]) -> list[Object]:
    def is_a_tenants(name: str) -> bool:
        check_tenant_namespace(name, "", problems := Problems())
        return not problems.errors and name != PROBE_NAMESPACE

    return [one for one in namespaces if is_a_tenants(name_of(one)) and not is_terminating(one)]


def list_workloads(namespaces: list[Object], left: LeftOut) -> None:
    for namespace in namespaces:
        if names := sorted(read_record(namespace)["workloads"]):
            reason = "a cluster does not keep the manifests, charts and values that they came from"
            left.add(f"The workloads in {name_of(namespace)} ({some(names)})", reason)


def import_projects(client: Client, namespaces: list[Object], left: LeftOut) -> list[Object]:
    names = set(map(name_of, namespaces))
    ours: dict[tuple[str, str], list[Object]] = defaultdict(list)
    for resource in (RESOURCE_QUOTA, LIMIT_RANGE):
        for item in (one for one in client.stream(resource) if one["metadata"]["namespace"] in names):
            if is_ours(item):
                ours[resource.kind, item["metadata"]["namespace"]].append(item)
            else:
                left.add(describe(resource, item), "it is not of a tier, and a tier would refuse pods that it admits")
    return [
        _project(one, ours[RESOURCE_QUOTA.kind, name_of(one)], limits_of(ours[LIMIT_RANGE.kind, name_of(one)]))
        for one in namespaces
        if TIER in labels_of(one)
    ]


def _allowance(quotas: list[Object], tier: str) -> Object:
    hard: dict[str, str] = {}
    pods = None
    for quota in quotas:
        if "BestEffort" in scopes_of(quota):
            pods = amount(hard_of(quota).get("pods", "0")) // 1000 if tier in BEST_EFFORT_TIERS else None
        elif tier != "free" or not scopes_of(quota):
            hard.update(hard_of(quota))
    return {"best_effort_pods": pods, "hard": with_numbers(hard)}


def _project(namespace: Object, quotas: list[Object], limits: list[Object]) -> Object:
    tier, notes = labels_of(namespace)[TIER], annotations_of(namespace)
    short = [quota for quota in quotas if "Terminating" in scopes_of(quota)]
    lasting, brief = _allowance([one for one in quotas if one not in short], tier), _allowance(short, tier)
    limit = limits[0] if limits else {}
    default, least = limit.get("default", {}), limit.get("min", {})
    requests = unless_default(limit.get("defaultRequest", {}), **{**least, **default})
    sizes = {
        "default_requests": requests,
        "defaults": default,
        "max": unless_default({name: notes.get(MAX_PREFIX + name) for name in COMPUTE}),
        "max_ratio": limit.get("maxLimitRequestRatio", {}),
    }
    # The usual floor comes with any other bound on a resource.
    bounded = [name for name in COMPUTE if compute_keys({**lasting["hard"], **brief["hard"]}, name)]
    bounded += [name for values in sizes.values() for name in values]
    sizes = {"min": unless_default(least, **{name: USUAL_FLOOR[name] for name in bounded}), **sizes}
    deadline = notes.get(MAX_DEADLINE, "")
    entry = {
        "namespace": name_of(namespace),
        "tier": tier,
        **lasting,
        **{option: with_numbers(values) for option, values in sizes.items()},
        "short_lived": deadline and unless_default({**with_numbers({"max_deadline_seconds": deadline}), **brief}),
        "overcommit": notes.get(OPTED_IN_BY) == "project" or None,
    }
    return unless_default(entry, best_effort_pods=DEFAULT_BEST_EFFORT_PODS)


def import_override(client: Client, namespaces: list[Object], left: LeftOut) -> Object:
    live = client.get(OVERRIDE, NAME)
    if live is None:
        return {}
    ratios, subject = ratios_of(live), describe(OVERRIDE, live)
    if not ratios:
        left.add(subject, "it sets no ratio")
        return {}
    placement = live["spec"].get("deploymentOverrides") or {}
    left.fields(subject, live["spec"]["podResourceOverride"]["spec"], tuple(FIELDS.values()))
    return unless_default(
        {
            **{option: ratios.get(field) for option, field in FIELDS.items()},
            "opt_in": [name_of(one) for one in namespaces if is_opted_in(one) and TIER not in labels_of(one)],
            "replicas": placement.get("replicas"),
            **operator_settings(client, _PACKAGE, OVERRIDE_OPTIONS["namespace"]["default"], left),
            "adopt": not is_ours(live) or None,
        }
    )
