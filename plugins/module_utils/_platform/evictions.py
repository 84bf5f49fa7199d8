"""Names the pods that a change takes off their nodes, those with no node to return to, and what blocks the drain."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from .._core.quantity import parse_quantity
from .._core.task import Task
from .._core.words import some
from .._kube.client import Client
from .._model.objects import Object, describe, is_terminating, labels_of, name_of
from .._model.pods import PAGES_PREFIX, Amounts, has_ended, pod_total
from .._model.resources import NODE, POD, Resource
from .._model.selectors import selects, tolerates
from .._model.workload.node import NodeShape
from .._model.workload.ownership import goes_with
from .impact import Impact
from .labels import put_labels, put_taints
from .ownership import PoolAnnotation
from .target import Target

DISRUPTION_BUDGET = Resource("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets")


@dataclass
class _Room:
    """One node, or all the nodes that a pool of the site will have."""

    pool: str | None
    labels: Mapping[str, str]
    taints: list[Object]
    offers: Amounts
    nodes: int = 1
    unknown_labels: frozenset[str] = frozenset()
    unknown_offers: bool = False  # it may have resources that `offers` lacks, but for those in `lacks`
    lacks: tuple[str, ...] = ()

    def takes(self, spec: Object) -> bool:
        """False only if it surely does not. Affinity and the pods that are there already are not looked at."""
        selector = (spec.get("nodeSelector") or {}).items()
        repelling = [taint for taint in self.taints if taint["effect"] != "PreferNoSchedule"]
        return (
            self.nodes > 0
            and all(key in self.unknown_labels or self.labels.get(key) == value for key, value in selector)
            and all(tolerates(spec, taint) for taint in repelling)
            and not self.short_of(pod_total(spec, "requests"), 1)
        )

    def short_of(self, requests: Amounts, nodes: int) -> list[str]:
        def is_known(name: str) -> bool:
            return name in self.offers or not self.unknown_offers or name.startswith(self.lacks)

        return [name for name in requests if is_known(name) and requests[name] > self.offers.get(name, 0) * nodes]


@dataclass
class Evictions:
    """Reads the guest only if some pool loses pods, and then once for all pools."""

    task: Task
    guest: Client
    changed: list[tuple[Target, Impact]] = field(default_factory=list)

    def fill_in(self) -> None:
        """Completes the impacts of a deploy."""
        for target, impact in self.changed:
            if target.nodes and (impact.disruptive or impact.nodes_after < impact.nodes_before):
                pods = self._pods_on(target.nodes)
                if impact.effect == "evict" and impact.nodes_after >= impact.nodes_before:
                    taints = [taint for taint in target.pool.taints if taint["effect"] == "NoExecute"]
                    pods = [pod for pod in pods if not all(tolerates(pod["spec"], taint) for taint in taints)]
                else:
                    self.warn_of_budgets(target.where, target.name, pods, target.drain_timeout)
                impact.evicted, impact.stranded = workloads_of(pods), self._stranded(target, pods)

    def staying_on(self, nodes: list[Object]) -> list[Object]:
        """The pods that the earlier stages of a teardown leave on these nodes."""
        return [pod for pod in self._pods_on(nodes) if not goes_with(pod, self.task.earlier)]

    def warn_of_budgets(self, where: str, pool: str, pods: list[Object], limit: str | None) -> None:
        """A drain evicts through the Eviction API, and tries for ever unless the pool has a time `limit`."""
        for budget, covered in blocking_budgets(self._budgets if pods else [], pods):
            nodes = some(sorted({pod["spec"]["nodeName"] for pod in covered}))
            reason = (
                f"the {describe(DISRUPTION_BUDGET, budget)} allows no disruption, so the drain of {nodes} will "
                f"block {f'for {limit} a node' if limit else 'until it does'}"
            )
            remediation = "Add a replica or relax the budget first, or delete the pod when its node is cordoned"
            self.task.problems.warn(where, pool, reason, remediation)

    def _pods_on(self, nodes: list[Object]) -> list[Object]:
        return [pod for node in nodes for pod in self._pods.get(name_of(node), [])]

    @cached_property
    def _pods(self) -> dict[str, list[Object]]:
        """By node, those that a drain evicts. A static pod's owner is its Node."""
        by_node = defaultdict(list)
        for pod in self.guest.stream(POD):
            stays = _controller(pod).get("kind") in ("DaemonSet", "Node")
            if not (stays or has_ended(pod) or is_terminating(pod)):
                by_node[pod["spec"].get("nodeName", "")].append(pod)
        return by_node

    @cached_property
    def _budgets(self) -> list[Object]:
        return [each for each in self.guest.find(DISRUPTION_BUDGET) if not goes_with(each, self.task.earlier)]

    @cached_property
    def _rooms(self) -> list[_Room]:
        """Where pods can run once the deploy is over."""
        nodes, selectors = self.guest.find(NODE), [target.node_selector.items() for target, _impact in self.changed]
        others = [node for node in nodes if not any(selector <= labels_of(node).items() for selector in selectors)]
        on_nodes = {key for node in nodes for key in labels_of(node)}
        return [*map(_room_of_node, others), *(_room_of_pool(*each, on_nodes) for each in self.changed)]

    def _stranded(self, target: Target, pods: list[Object]) -> list[str]:
        stranded, confined = [], []
        for pod in filter(_is_a_tenants, pods):
            rooms = [room for room in self._rooms if room.takes(pod["spec"])]
            if not rooms or not _controller(pod):  # nothing makes a bare pod again
                stranded.append(pod)
            elif [room.pool for room in rooms] == [target.name]:
                confined.append(pod)
        needs = [pod_total(pod["spec"], "requests") for pod in confined]
        total = {
            name: sum((need.get(name, Fraction(0)) for need in needs), Fraction(0)) for name in set().union(*needs)
        }
        for room in self._rooms if confined else ():
            if room.pool == target.name:
                short = room.short_of(total, room.nodes)
                stranded += [pod for pod, need in zip(confined, needs) if any(map(need.get, short))]
        return workloads_of(stranded)


def blocking_budgets(budgets: list[Object], pods: list[Object]) -> Iterator[tuple[Object, list[Object]]]:
    """Each budget that allows no disruption, with those of the running pods that it covers."""
    running = [pod for pod in pods if pod.get("status", {}).get("phase") == "Running"]
    for budget in budgets:
        namespace, selector = budget["metadata"]["namespace"], budget["spec"].get("selector")
        own = [pod for pod in running if pod["metadata"]["namespace"] == namespace]
        covered = [pod for pod in own if selector is not None and selects(selector, labels_of(pod))]
        if covered and not budget.get("status", {}).get("disruptionsAllowed"):
            yield budget, covered


def assess_deletion(
    evictions: Evictions, where: str, pool: str, nodes: list[Object], limit: str | None = None
) -> Impact:
    pods = evictions.staying_on(nodes)
    evictions.warn_of_budgets(where, pool, pods, limit)
    impact = Impact(pool, "delete", len(nodes), nodes_before=len(nodes), evicted=workloads_of(pods))
    if impact.evicted:
        names = some(impact.evicted, 20)
        reason = f"still runs workloads that this run does not delete, and they lose their nodes: {names}"
        evictions.task.problems.warn(where, pool, reason, "Move or remove them first")
    return impact


def workloads_of(pods: list[Object]) -> list[str]:
    """Such as `Deployment core/upf`. OpenShift's own are left out."""
    names = set()
    for pod in filter(_is_a_tenants, pods):
        owner = _controller(pod) or {"kind": "Pod", "name": name_of(pod)}
        kind, name, suffix = owner["kind"], owner["name"], f"-{labels_of(pod).get('pod-template-hash')}"
        if kind == "ReplicaSet" and name.endswith(suffix):
            kind, name = "Deployment", name.removesuffix(suffix)
        names.add(f"{kind} {pod['metadata']['namespace']}/{name}")
    return sorted(names)


def _is_a_tenants(pod: Object) -> bool:
    return not pod["metadata"]["namespace"].startswith(("openshift-", "kube-"))


def _controller(pod: Object) -> Object:
    return next((owner for owner in pod["metadata"].get("ownerReferences") or [] if owner.get("controller")), {})


def _allocatable(node: Object) -> Amounts:
    return {name: parse_quantity(value) for name, value in node.get("status", {}).get("allocatable", {}).items()}


def _room_of_node(node: Object) -> _Room:
    return _Room(None, labels_of(node), node["spec"].get("taints") or [], _allocatable(node))


def _room_of_pool(target: Target, impact: Impact, on_nodes: set[str]) -> _Room:
    """The site tells the labels that it sets or has set. Any other that some node has, these nodes may have too."""
    ours = PoolAnnotation.read(target.live) or PoolAnnotation()
    labels = {**put_labels(target.labels, target.pool.labels, ours.labels), **target.node_selector}
    room = _Room(
        target.name,
        labels,
        put_taints(target.taints, target.pool.taints, ours.taints),
        NodeShape.of(dict(target.plan())).whole,
        target.most_nodes,
        unknown_labels=frozenset(on_nodes - {*labels, *ours.labels}),
        unknown_offers=True,
    )
    # The SR-IOV operator puts `openshift.io/` before the name of a network's resource.
    room.lacks = (PAGES_PREFIX, "openshift.io/") if "networks" in impact.causes else (PAGES_PREFIX,)
    return room
