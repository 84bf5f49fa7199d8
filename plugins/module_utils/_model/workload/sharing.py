"""Whether the pods of all workloads of a pool fit on its nodes together, with room for their updates."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

from ..._core.problems import Severity
from ..objects import Object
from ..pods import format_amount, pod_total
from .answers import Answers
from .node import NodeShape
from .packing import Group, Node, Packer, TooManyPods, attracts
from .peers import HOSTNAME, Peer, host_ports, is_decidable
from .surge import REMEDIATION, needs_a_spare_place
from .templates import dig

_PLATFORM_MILLICORES = 500


@dataclass
class Tenant:
    """A template whose own replicas fit the pool."""

    group: Group
    rules: Object
    findings: Answers

    def add(self, severity: Severity, check: str, reason: str, remediation: str = "") -> None:
        self.findings.add(severity, "scheduled", check, self.group.template.title, reason, remediation)

    @property
    def ends(self) -> bool:
        """Pods that end give their room to the next."""
        return self.group.template.owner["kind"] in ("Job", "CronJob") or bool(self.group.template.hook)


def check_sharing(tenants: list[Tenant], shape: NodeShape, nodes: int) -> None:
    """An error goes to the first template that does not fit beside those before it."""
    tenants = [tenant for tenant in tenants if _check_peers(tenant, tenants, shape)]
    long_running = sorted(
        (one for one in tenants if not one.ends), key=lambda tenant: bool(tenant.group.peer.attracted)
    )
    packer, judged, groups = Packer(shape, nodes), [], [tenant.group for tenant in long_running]
    try:
        placed = packer.as_scheduled(groups)
        if placed is None:
            groups, placed = [], packer.as_scheduled([])
            for tenant in long_running:
                together = [*groups, tenant.group]
                if _within_totals(tenant, together, shape, nodes):
                    trial = packer.as_scheduled(together)
                    if trial or _may_find_a_place(tenant, packer.can_be_arranged(together), shape):
                        groups, placed = together, trial
                judged.append(tenant)
        judged = [*long_running]
        _warn_of_full_nodes(long_running, placed or [])
        for tenant in tenants:
            if placed and tenant.group in groups:
                _check_surge(tenant, shape, packer, groups, placed)
            elif tenant.group.template.hook == {"pre-install"}:
                pass  # it has ended before the workload's pods are made
            elif tenant.ends and not _has_place(packer, placed or [], tenant.group):
                reason = f"the other pods of pool {shape.pool} can leave no node with room for it"
                tenant.add("unknown", "packing", reason, "Give the pool one more node")
            judged.append(tenant)
    except TooManyPods:
        # One template's replicas have been counted already, and only its peers could keep them from their places.
        alone = len(tenants) == 1 and not (tenants[0].group.peer.attracted or tenants[0].group.peer.spread)
        for tenant in (tenant for tenant in tenants if tenant not in judged and not alone):
            tenant.add("unknown", "packing", f"pool {shape.pool} has too many pods to try their arrangements")


def _warn_of_full_nodes(tenants: list[Tenant], nodes: list[Node]) -> None:
    for node in (node for node in nodes if node.free.get("cpu", _PLATFORM_MILLICORES) < _PLATFORM_MILLICORES):
        last = [tenant for tenant in tenants if tenant.group in node.pods][-1]
        reason = "leaves under 500m CPU of a node, and OpenShift's own pods on each node request some"
        last.add("warning", "cpu", reason, "Ask for fewer CPUs if it stays Pending")


def _has_place(packer: Packer, nodes: list[Node], group: Group) -> bool:
    node = packer.chosen(nodes, group)
    return node is not None and not (node.numa and node.numa.copy().admit(group.aligned))


def _check_peers(tenant: Tenant, tenants: list[Tenant], shape: NodeShape) -> bool:
    """Judges the terms that the packing does not. Returns whether the template can take part in that."""
    peer, pool = tenant.group.peer, shape.pool
    pool_wide = {key for key, value in shape.labels.items() if value is not None}
    for what, terms in (("affinity", peer.attracted), ("anti-affinity", peer.repelled), ("spread", peer.spread)):
        for term in terms:
            key = term["topologyKey"]
            if not is_decidable(term):
                tenant.add("unknown", "peers", f"its {what} selects by labels that the manifests do not tell")
            # Beyond one node, anti-affinity also meets the pods of other pools.
            elif key != HOSTNAME and (key not in pool_wide or terms is peer.repelled or "minDomains" in term):
                tenant.add("unknown", "peers", f"its {what} by {key} depends on more than the plan of {pool} tells")
    if peer.attracted and not any(attracts(peer, other.group.peer) for other in tenants if not other.ends):
        tenant.add("unknown", "peers", f"its affinity needs a pod that no workload of pool {pool} has")
        peer.attracted = []
    for other in tenants[: tenants.index(tenant) + 1]:
        several = other is not tenant or tenant.group.count > 1
        if several and not (tenant.ends or other.ends) and peer.shuns(other.group.peer, pool_wide):
            reason = (
                f"anti-affinity keeps it from the pods of {other.group.template.title} by a label that is the same "
                f"on all nodes of {pool}"
            )
            tenant.add("error", "peers", reason, f"Use the topologyKey {HOSTNAME}, or another pool")
            return False
    return True


def _within_totals(tenant: Tenant, groups: list[Group], shape: NodeShape, nodes: int) -> bool:
    totals = {name: Fraction(sum(one.need.get(name, 0) * one.count for one in groups), 1000) for name in shape.whole}
    short = [name for name, amount in shape.whole.items() if totals[name] > amount * nodes]
    for name in short:
        asked, has = (format_amount(name, one) for one in (totals[name], shape.whole[name] * nodes))
        reason = f"with the pods before it, the pool would need {asked} of {name}, and has {has}"
        tenant.add("error", "pool_total", reason, f"Give {shape.pool} more nodes")
    return not short


def _may_find_a_place(tenant: Tenant, can_be_arranged: bool, shape: NodeShape) -> bool:
    remediation = f"Give {shape.pool} more nodes, or run fewer or smaller pods"
    if can_be_arranged:
        reason = "whether it finds a node depends on where the scheduler and the kubelet put the pods before it"
        tenant.add("unknown", "packing", reason, remediation)
    else:
        reason = (
            f"does not fit beside the pods before it, however they are shared out over the nodes of {shape.pool}, "
            "with their requests, host ports and anti-affinity"
        )
        tenant.add("error", "packing", reason, remediation)
    return can_be_arranged


def _check_surge(tenant: Tenant, shape: NodeShape, packer: Packer, groups: list[Group], nodes: list[Node]) -> None:
    group, template = tenant.group, tenant.group.template
    if not needs_a_spare_place(template.owner, group.count):
        return
    extra = replace(group, count=1, peer=Peer.of(template, group.peer.namespace, tenant.rules, revision=", updated"))
    if _has_place(packer, nodes, extra):
        return
    reason = "fills the pool, so a rolling update will wait for ever for room for one more pod"
    certain = template.replaces and _same_size(template.replaces, template.spec, shape)
    if certain and not packer.can_be_arranged([*groups, extra]):
        tenant.add("error", "surge", f"this update would never start: it {reason}", REMEDIATION)
    else:
        tenant.add("warning", "surge", reason, REMEDIATION)


def _same_size(old: Object, new: Object, shape: NodeShape) -> bool:
    sizes = [
        (pod_total(spec, "requests"), host_ports(spec), [dig(spec, "nodeSelector", key) for key in shape.selector])
        for spec in (old, new)
    ]
    return sizes[0] == sizes[1]
