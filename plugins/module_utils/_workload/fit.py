"""Whether a workload's pods fit its pool: one on a node, and all of them on all nodes."""

from __future__ import annotations

import math
from collections import defaultdict
from fractions import Fraction
from typing import Any

from .._common.words import counted
from .._kube.client import Object
from .._kube.pods import PAGES_PREFIX, Amounts, format_amount, pod_total
from .._kube.resources import POOL_LABEL
from .answers import Findings
from .node import NodeShape
from .numa import aligned_pods, is_aligning
from .pinning import exclusive_cpus
from .templates import Template, dig

_MOST_PODS = 250  # OpenShift's maxPods
_PLATFORM_CPUS = Fraction(1, 2)
_PLATFORM_DOMAINS = ("kubernetes.io", "k8s.io", "openshift.io")


class PoolRoom:
    """Adds up the workloads that share a pool."""

    def __init__(self, plan: Object) -> None:
        self.plan, self.shape = plan, NodeShape.of(plan)
        self._taken: Amounts = defaultdict(Fraction)

    def check(self, template: Template, findings: Findings) -> int | None:
        """Returns how many such pods an empty node takes, if that is known."""
        shape = self.shape
        need = {name: amount for name, amount in pod_total(template.spec, "requests").items() if amount}
        self._check_placement(template, findings)
        if not _fits_a_node(template, need, shape, findings):
            return 0
        limits = {name: int(shape.whole[name] // amount) for name, amount in need.items() if name in shape.whole}
        limits.update({"pods": _MOST_PODS, **_one_a_node(template)})
        if is_aligning(shape):
            limits["NUMA alignment"], who, refused = aligned_pods(template.spec, shape, min(limits.values()))
            if not limits["NUMA alignment"]:
                findings.add("error", "scheduled", "numa", template.title, *_numa_refusal(who, refused, shape))
                return 0
        scarcest = min(limits, key=lambda name: limits[name])
        self._check_count(template, need, limits[scarcest], scarcest, findings)
        return limits[scarcest] if shape.numa else None

    def _check_placement(self, template: Template, findings: Findings) -> None:
        labels = {**(self.plan.get("labels") or {}), POOL_LABEL: self.shape.pool}
        for key, value in template.spec.get("nodeSelector", {}).items():
            if key in labels and labels[key] != value:
                reason = f"its nodeSelector wants {key}={value}, and pool {self.shape.pool} has {labels[key]}"
                findings.add("error", "scheduled", "placement", template.title, reason, "Take that out of the selector")
            elif key not in labels and not key.partition("/")[0].endswith(_PLATFORM_DOMAINS):
                reason = f"its nodeSelector wants {key}, which the site does not give to pool {self.shape.pool}"
                findings.add("unknown", "scheduled", "placement", template.title, reason, "Add it to the pool's labels")
        if dig(template.spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"):
            findings.add("unknown", "scheduled", "placement", template.title, "its node affinity is not predicted")
        runtime_class, wanted = template.spec.get("runtimeClassName"), self.plan.get("runtime_class")
        if str(runtime_class).startswith("performance-") and runtime_class != wanted:
            reason = f"its runtime class, {runtime_class}, is not that of pool {self.shape.pool}"
            mend = f"Set runtimeClassName: {wanted}" if wanted else "Give the pool a profile"
            findings.add("error", "scheduled", "runtime_class", template.title, reason, mend)

    def _check_count(self, template: Template, need: Amounts, per_node: int, scarcest: str, findings: Findings) -> None:
        nodes, pool = self.shape.nodes, self.shape.pool
        if nodes is None:
            findings.add("unknown", "scheduled", "replicas", template.title, f"the size of pool {pool} is not known")
            return
        count = template.count(nodes)
        if count > per_node * nodes:
            reason = f"wants {count} at once, but a node takes {per_node} (for its {scarcest}) and {pool} has {nodes}"
            mend = f"Give the pool {counted(math.ceil(count / per_node), 'node')}, or run fewer or smaller pods"
            findings.add("error", "scheduled", "replicas", template.title, reason, mend)
            return
        if count and count == per_node * nodes and _needs_a_spare_place(template.owner, count):
            reason = "fills the pool, so a rolling update will wait for ever for room for one more pod"
            findings.add("warning", "scheduled", "surge", template.title, reason, "Set maxUnavailable: 1, or Recreate")
        # Pods that end give their room to the next.
        for name in need.keys() & self.shape.whole.keys() if template.owner["kind"] not in ("Job", "CronJob") else ():
            self._taken[name] += need[name] * count
            if self._taken[name] > self.shape.whole[name] * nodes:
                asked, has = (format_amount(name, one) for one in (self._taken[name], self.shape.whole[name] * nodes))
                reason = f"with the pods before it, the pool would need {asked} of {name}, and has {has}"
                findings.add("error", "scheduled", "pool_total", template.title, reason, f"Give {pool} more nodes")


def _fits_a_node(template: Template, need: Amounts, shape: NodeShape, findings: Findings) -> bool:
    fits = True
    for name, amount in need.items():
        planned = name.startswith((PAGES_PREFIX, "openshift.io/"))
        check = "hugepages" if name.startswith(PAGES_PREFIX) else name if "/" not in name else "devices"
        offered = shape.whole.get(name, Fraction(0) if planned else None)
        if offered is None and name != "ephemeral-storage":
            reason = f"the plan of pool {shape.pool} does not say how much {name} a node has"
            findings.add("unknown", "scheduled", check, template.title, reason)
        elif offered is not None and amount > offered:
            has = format_amount(name, offered)
            reason = f"a pod needs {format_amount(name, amount)} of {name}, and a node of {shape.pool} offers {has}"
            findings.add("error", "scheduled", check, template.title, reason, _mend(check, name, offered, shape))
            fits = False
    exclusive = exclusive_cpus(template.spec, shape)
    usable = sum(part["cpu"] for part in shape.numa.values())
    if fits and shape.numa and sum(exclusive.get(found["name"], 0) for found in template.spec["containers"]) > usable:
        reason = f"only {usable} CPUs of a node are in cores that hold no reserved CPU (SMTAlignmentError)"
        findings.add("error", "scheduled", "cpu", template.title, reason, "Reserve whole cores, or ask for fewer CPUs")
        return False
    if fits and "cpu" in shape.whole and shape.whole["cpu"] - need.get("cpu", 0) < _PLATFORM_CPUS:
        reason = "leaves under 500m CPU of a node, and OpenShift's own pods on each node request some"
        findings.add("warning", "scheduled", "cpu", template.title, reason, "Ask for fewer CPUs if it stays Pending")
    return fits


def _mend(check: str, name: str, offered: Fraction, shape: NodeShape) -> str:
    growth = {"hugepages": "add pages to the pool's profile", "devices": "add a port to the pool's networks"}
    more = growth.get(check, "use a larger flavor")
    if offered:
        return f"Ask for at most {format_amount(name, offered)}, or {more}"
    alike = [other for other in shape.whole if other[:9] == name[:9] and other != name]
    return f"Ask for {' or '.join(alike)}, or {more}" if alike else more.capitalize()


def _numa_refusal(who: str, need: Amounts, shape: NodeShape) -> tuple[str, str]:
    def listed(amounts: Amounts) -> str:
        return ", ".join(f"{name} {format_amount(name, amounts.get(name, 0))}" for name in need)

    rule = "one NUMA node" if shape.topology_policy == "single-numa-node" else "the same, fewest NUMA nodes"
    offers = "; ".join(f"node {node} offers {listed(part)}" for node, part in shape.numa.items())
    reason = (
        f"{who} needs {listed(need)} from {rule} under the policy {shape.topology_policy}, so the kubelet will refuse "
        f"the pod with TopologyAffinityError. Before any container is placed, {offers}"
    )
    return reason, "Ask for what one NUMA node has, put the pages where the CPUs are, or use the policy best-effort"


def _one_a_node(template: Template) -> dict[str, int]:
    ports = [port for container in template.spec["containers"] for port in container.get("ports", [])]
    if any(port.get("hostPort") or template.spec.get("hostNetwork") for port in ports):
        return {"host port": 1}
    terms = dig(template.spec, "affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    for term in terms if isinstance(terms, list) else ():
        wanted = dig(term, "labelSelector", "matchLabels")
        own = isinstance(wanted, dict) and wanted.items() <= template.pod["metadata"]["labels"].items()
        if own and term.get("topologyKey") == "kubernetes.io/hostname":
            return {"anti-affinity": 1}
    return {}


def _needs_a_spare_place(owner: Object, replicas: int) -> bool:
    if owner["kind"] != "Deployment" or dig(owner, "spec", "strategy", "type") == "Recreate":
        return False
    if dig(owner, "spec", "strategy", "rollingUpdate", "maxSurge") in (0, "0%"):
        return False
    allowed: Any = dig(owner, "spec", "strategy", "rollingUpdate", "maxUnavailable")
    percent = str("25%" if allowed is None else allowed).removesuffix("%")
    return allowed == 0 or (not isinstance(allowed, int) and percent.isdigit() and replicas * int(percent) < 100)
