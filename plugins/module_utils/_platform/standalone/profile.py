"""Keeps a PerformanceProfile as a resource of a standalone cluster."""

from __future__ import annotations

import copy

from ..._core.quantity import parse_quantity
from ..._core.task import Task
from ..._core.words import some
from ..._kube.client import Client
from ..._kube.edits import plan_create, plan_delete, plan_edit
from ..._model.objects import Object, annotations_of, is_terminating, label_as_ours, labels_of, name_of
from ..._model.profile.compare import differences, keep_spelling
from ..._model.profile.draft import Draft
from ..._model.profile.feature_gates import missing_gates
from ..._model.profile.fields import affects_nodes, cpus_of, hint, written
from ..._model.profile.rules import check_architecture
from ..._model.resources import NODE, PERFORMANCE_PROFILE, Resource
from ..profiles import Stored, check_owner, check_staying, rolling
from .cluster import INFRASTRUCTURE

_FEATURE_GATE = Resource("config.openshift.io/v1", "FeatureGate", "featuregates", namespaced=False)


def plan_resource(task: Task, client: Client, adopt: bool, profile: Object) -> Stored:
    name = name_of(profile)
    others = {name_of(item): item for item in client.find(PERFORMANCE_PROFILE)}
    live = others.pop(name, None)
    check_staying(task, PERFORMANCE_PROFILE, live)
    found = differences(live, beside_others(live, profile)) if live else differences({}, profile)
    if found:
        nodes = _selected(client, profile)
        _check_cluster(task, client, profile, list(others.values()))
        _check_nodes(task, profile, nodes, tuned=live is not None)
        if rolling(found):
            _check_disruption(task, sorted({*nodes, *(_selected(client, live) if live else ())}), rolling(found))

    def edit(item: Object) -> None:
        item.update(keep_spelling(item, beside_others(item, profile)))
        label_as_ours(item)

    if live is None:
        labelled = copy.deepcopy(profile)
        label_as_ours(labelled)
        plan_create(task.plan, client, PERFORMANCE_PROFILE, labelled)
    elif found or adopt:
        check_owner(task, adopt, PERFORMANCE_PROFILE, live)
        plan_edit(task.plan, client, PERFORMANCE_PROFILE, live, edit)
    return Stored({**profile, "spec": keep_spelling(live, profile)["spec"]} if live else profile, None, found)


def plan_resource_removal(task: Task, client: Client, adopt: bool, name: str) -> None:
    live = client.get(PERFORMANCE_PROFILE, name)
    if live and not is_terminating(live):
        check_owner(task, adopt, PERFORMANCE_PROFILE, live)
        _check_disruption(task, sorted(_selected(client, live)), "the profile is removed")
        plan_delete(task.plan, client, PERFORMANCE_PROFILE, live)


def beside_others(live: Object, profile: Object) -> Object:
    """The profile with the labels and annotations that other tools have put on the resource."""
    foreign = {key: value for key, value in annotations_of(live).items() if not affects_nodes(key)}
    metadata = {
        "name": name_of(profile),
        "labels": {**labels_of(live), **labels_of(profile)},
        "annotations": {**foreign, **annotations_of(profile)},
    }
    return {**profile, "metadata": metadata}


def _selected(client: Client, profile: Object) -> dict[str, Object]:
    selector = ",".join(f"{key}={value}" for key, value in (written(profile, "spec.nodeSelector") or {}).items())
    return {name_of(node): node for node in client.find(NODE, labels=selector or None)}


def _check_disruption(task: Task, nodes: list[str], why: str) -> None:
    if nodes:
        task.disrupts("name", f"this reboots the nodes {some(nodes)} ({why})")


def _check_cluster(task: Task, client: Client, profile: Object, others: list[Object]) -> None:
    selector = profile["spec"]["nodeSelector"]
    for other in others:
        if written(other, "spec.nodeSelector") == selector:
            reason = f"is also the selector of the profile {name_of(other)}"
            task.problems.error("node_selector", selector, reason, "A node can have only one profile")
    if written(client.get(INFRASTRUCTURE, "cluster"), "status.controlPlaneTopology") == "External":
        reason = "this is a hosted cluster, whose nodes take their profile from a ConfigMap on the management cluster"
        task.problems.warn("kubeconfig", None, reason, "Address the management cluster")
    if hint(profile, "mixedCpus"):
        for error in missing_gates(written(client.get(_FEATURE_GATE, "cluster"), "spec"), profile, {}, None):
            task.problems.warn(
                error.subject, error.value, error.message, f"{error.remediation} in the FeatureGate 'cluster'"
            )


def _check_nodes(task: Task, profile: Object, nodes: dict[str, Object], tuned: bool) -> None:
    selector = profile["spec"]["nodeSelector"]
    architectures = {written(node, "status.nodeInfo.architecture") for node in nodes.values()} - {None, ""}
    sizes = {int(parse_quantity(written(node, "status.capacity.cpu") or 0)) for node in nodes.values()} - {0}
    for what, values in (("architecture", architectures), ("CPU count", sizes)):
        if len(values) > 1:
            reason = f"selects nodes that differ in {what} ({', '.join(map(str, sorted(values)))})"
            task.problems.error("node_selector", selector, reason, "Give each kind of node a profile of its own")
    if architectures in ({"amd64"}, {"arm64"}):
        check_architecture(Draft("", task.problems, profile), architectures.pop())
    # A profile in force may have switched CPUs off, and then a node's capacity says too little.
    used = len(cpus_of(profile, "reserved") | cpus_of(profile, "isolated") | cpus_of(profile, "shared"))
    if sizes and used > max(sizes) and not tuned:
        reason = f"selects nodes with {max(sizes)} CPUs, but the profile names {used}"
        task.problems.error("node_selector", selector, reason, "Give the nodes' topology to have the sets checked")
