"""Whether a workload's pods fit its pool: one on a node, and all of them on all nodes."""

from __future__ import annotations

import math
from fractions import Fraction

from ..._core.words import counted
from ..objects import Object
from ..pods import PAGES_PREFIX, Amounts, all_containers, amounts, format_amount, pod_total
from .answers import Answers
from .node import NodeShape
from .numa import Request, aligned_pods, can_refuse, free_cpus_needed, is_aligning, to_align, unaligned_pages
from .packing import Group, in_thousandths
from .peers import HOSTNAME, Peer
from .pinning import exclusive_cpus
from .placement import check_placement, readable_rules
from .sharing import Tenant, check_sharing
from .templates import Template

_OF_ROOM = ("memory", "numa", "replicas", "pool_total", "packing", "surge")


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
        if can_refuse(shape) and (pages := unaligned_pages(template.spec, shape)):
            reason = f"only an init container asks for {pages[0]}, so the kubelet aligns the pod without it"
            findings.add("unknown", "scheduled", "numa", template.title, reason, "Have a container ask for it too")
            aligned = []
        elif is_aligning(shape):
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
        self._check_at_worst([one for one in self._tenants if not _doubts(one.findings, one.group.template)])

    def _check_at_worst(self, tenants: list[Tenant]) -> None:
        """The plan's memory is an upper bound, so what fits has to fit a node at its worst too."""
        room = PoolRoom(self.plan)
        room.shape = self.shape.at_worst((self.plan.get("topology") or {}).get("memory_mib") or {})
        if _has_ample_memory(self._tenants, room.shape):
            return
        trials = {id(tenant): Answers() for tenant in self._tenants}
        for tenant in self._tenants:
            room.check(tenant.group.template, tenant.group.peer.namespace, trials[id(tenant)])
        check_sharing(room._tenants, room.shape, room.shape.nodes or 0)
        reason = (
            "fits only if the kernel leaves pods nearly all of a node's memory, or if init containers give back their "
            "memory and pages before the next pod comes"
        )
        # A pod that is in doubt may run all the same, and take the room of those after it.
        in_doubt = False
        for tenant in self._tenants:
            in_doubt |= _doubts(trials[id(tenant)], tenant.group.template)
            if in_doubt and tenant in tenants:
                tenant.add("unknown", "memory", reason, "Ask for less, or use a larger flavor")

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


def _doubts(findings: Answers, template: Template) -> bool:
    return any(
        found.severity in ("error", "unknown") and found.subject == template.title and found.code in _OF_ROOM
        for found in findings.findings
    )


def _has_ample_memory(tenants: list[Tenant], shape: NodeShape) -> bool:
    """Whether any NUMA node has the memory for all that a node could get, with no init container taking pages."""
    asked = Fraction(0)
    for group in (tenant.group for tenant in tenants):
        needs = [amounts(one, "requests") for one in all_containers(group.template.spec)]
        total = max(Fraction(group.need.get("memory", 0), 1000), sum(need.get("memory", 0) for need in needs))
        asked += total * min(group.count + 1, group.per_node)  # an update adds a pod
        if any(not one.long_running and set(one.need) - {"cpu", "memory"} for one in group.aligned):
            return False
    parts = shape.numa.values() if is_aligning(shape) else [shape.whole]
    return all(asked <= part.get("memory", asked) for part in parts)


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
    needed = free_cpus_needed(template.spec, shape)
    if fits and shape.numa and needed > usable:
        reason = (
            f"needs {needed} free CPUs, since the kubelet does not count on using an init container's again. "
            f"A node has {usable}, so the kubelet will refuse the pod with SMTAlignmentError"
        )
        findings.add("error", "scheduled", "cpu", template.title, reason, "Give the init container a fraction of a CPU")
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

    def listed(part: Amounts) -> str:
        return ", ".join(f"{name} {format_amount(name, part.get(name, 0))}" for name in need)

    rule = "one NUMA node" if shape.topology_policy == "single-numa-node" else "the same, fewest NUMA nodes"
    offers = "; ".join(f"node {node} offers {listed(part)}" for node, part in shape.numa.items())
    reason = (
        f"{who} needs {listed(need)} from {rule} under the policy {shape.topology_policy}, so the kubelet will refuse "
        f"the pod with {refused.error}. Before any container is placed, {offers}"
    )
    if refused.held:
        reason += ". An init container with whole CPUs takes the first NUMA node with room, and holds this one there"
        return reason, "Give the init container a fraction of a CPU"
    if refused.error == "UnexpectedAdmissionError":
        reason += ". The containers before it keep their memory's NUMA nodes from being joined with others"
    return reason, "Ask for what one NUMA node has, put the pages where the CPUs are, or use the policy best-effort"
