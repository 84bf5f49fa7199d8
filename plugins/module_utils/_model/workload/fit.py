"""Whether a workload's pods fit its pool: one on a node, and all of them on all nodes."""

from __future__ import annotations

import math
from fractions import Fraction

from ..._core.words import counted
from ..objects import Object
from ..pods import PAGES_PREFIX, Amounts, format_amount, pod_total
from .answers import Answers
from .node import NodeShape
from .numa import Request, aligned_pods, can_refuse, is_aligning, to_align
from .packing import Group, in_thousandths
from .peers import HOSTNAME, Peer
from .pinning import exclusive_cpus
from .placement import check_placement, readable_rules
from .sharing import Tenant, check_sharing
from .templates import Template


class PoolRoom:
    """Judges each template alone as it comes, and all of them together at the end."""

    def __init__(self, plan: Object) -> None:
        self.plan, self.shape = plan, NodeShape.of(plan)
        self._tenants: list[Tenant] = []

    def check(self, template: Template, namespace: str, findings: Answers) -> int | None:
        """Returns how many such pods an empty node takes, if that is known."""
        shape, rules = self.shape, readable_rules(template, findings)
        need = {name: amount for name, amount in pod_total(template.spec, "requests").items() if amount}
        check_placement(template, rules, self.plan, shape, findings)
        if not _fits_a_node(template, need, shape, findings):
            return 0
        need = {name: amount for name, amount in need.items() if name in shape.whole}
        peer, aligned = Peer.of(template, namespace, rules), to_align(template.spec, shape)
        limits = {**{name: int(shape.whole[name] // amount) for name, amount in need.items()}, "pods": shape.most_pods}
        limits.update({"host port": 1} if peer.ports else {"anti-affinity": 1} if peer.shuns(peer, {HOSTNAME}) else {})
        if is_aligning(shape):
            limits["NUMA alignment"], refused = aligned_pods(aligned, shape, min(limits.values()))
            if refused and not limits["NUMA alignment"]:
                findings.add("error", "scheduled", "numa", template.title, *_numa_refusal(refused, shape))
                return 0
        elif aligned and can_refuse(shape):
            reason = f"the plan of pool {shape.pool} does not tell enough of its NUMA nodes"
            findings.add("unknown", "scheduled", "numa", template.title, reason, "Describe the pool's flavor")
        scarcest, count = min(limits, key=lambda name: limits[name]), template.count(shape.nodes)
        if self._has_nodes_for(template, limits[scarcest], scarcest, findings) and count:
            group = Group(template, peer, count, limits[scarcest], {**in_thousandths(need), "pods": 1}, aligned)
            self._tenants.append(Tenant(group, rules, findings))
        return limits[scarcest] if shape.numa else None

    def finish(self) -> None:
        check_sharing(self._tenants, self.shape, self.shape.nodes or 0)

    def _has_nodes_for(self, template: Template, per_node: int, scarcest: str, findings: Answers) -> bool:
        nodes, pool = self.shape.nodes, self.shape.pool
        if nodes is None:
            findings.add("unknown", "scheduled", "replicas", template.title, f"the size of pool {pool} is not known")
            return False
        count = template.count(nodes)
        if count > per_node * nodes:
            reason = f"wants {count} at once, but a node takes {per_node} (for its {scarcest}) and {pool} has {nodes}"
            remediation = f"Give the pool {counted(math.ceil(count / per_node), 'node')}, or run fewer or smaller pods"
            findings.add("error", "scheduled", "replicas", template.title, reason, remediation)
        return count <= per_node * nodes


def _fits_a_node(template: Template, need: Amounts, shape: NodeShape, findings: Answers) -> bool:
    fits = True
    for name, amount in need.items():
        planned = name.startswith((PAGES_PREFIX, "openshift.io/"))
        check = "hugepages" if name.startswith(PAGES_PREFIX) else name if "/" not in name else "devices"
        offered = shape.whole.get(name, Fraction(0) if planned else None)
        if offered is None:
            reason = f"the plan of pool {shape.pool} does not say how much {name} a node has"
            findings.add("unknown", "scheduled", check, template.title, reason)
        elif amount > offered:
            has = format_amount(name, offered)
            reason = f"a pod needs {format_amount(name, amount)} of {name}, and a node of {shape.pool} offers {has}"
            findings.add("error", "scheduled", check, template.title, reason, _normalize(check, name, offered, shape))
            fits = False
    exclusive = exclusive_cpus(template.spec, shape)
    usable = sum(part["cpu"] for part in shape.numa.values())
    if fits and shape.numa and sum(exclusive.get(found["name"], 0) for found in template.spec["containers"]) > usable:
        reason = f"only {usable} CPUs of a node are in cores that hold no reserved CPU (SMTAlignmentError)"
        findings.add("error", "scheduled", "cpu", template.title, reason, "Reserve whole cores, or ask for fewer CPUs")
        return False
    return fits


def _normalize(check: str, name: str, offered: Fraction, shape: NodeShape) -> str:
    growth = {"hugepages": "add pages to the pool's profile", "devices": "add a port to the pool's networks"}
    more = growth.get(check, "use a larger flavor")
    if offered:
        return f"Ask for at most {format_amount(name, offered)}, or {more}"
    alike = [other for other in shape.whole if other[:9] == name[:9] and other != name]
    return f"Ask for {' or '.join(alike)}, or {more}" if alike else more.capitalize()


def _numa_refusal(refused: Request, shape: NodeShape) -> tuple[str, str]:
    who, need = refused.who, refused.need

    def listed(amounts: Amounts) -> str:
        return ", ".join(f"{name} {format_amount(name, amounts.get(name, 0))}" for name in need)

    rule = "one NUMA node" if shape.topology_policy == "single-numa-node" else "the same, fewest NUMA nodes"
    offers = "; ".join(f"node {node} offers {listed(part)}" for node, part in shape.numa.items())
    reason = (
        f"{who} needs {listed(need)} from {rule} under the policy {shape.topology_policy}, so the kubelet will refuse "
        f"the pod with TopologyAffinityError. Before any container is placed, {offers}"
    )
    if refused.held:
        reason += ". An init container with whole CPUs takes the first NUMA node with room, and holds this one there"
        return reason, "Give the init container a fraction of a CPU, or as many CPUs as this one"
    return reason, "Ask for what one NUMA node has, put the pages where the CPUs are, or use the policy best-effort"
