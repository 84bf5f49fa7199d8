"""The prediction for a pool that the site does not manage, from its real nodes.

Its kubelets' settings and other people's pods are not read, so an answer is "no" or "unknown", and never "yes".
"""

from __future__ import annotations

from dataclasses import replace

from ..._core.quantity import parse_quantity
from ..._core.words import counted
from ..objects import Object, labels_of
from ..pods import COMPUTE, PAGES_PREFIX, format_amount, pod_total
from ..selectors import selects, tolerates
from .answers import Answers
from .crio import crio_annotations
from .fit import PoolRoom
from .pinning import check_pinning, exclusive_cpus
from .placement import readable_rules
from .templates import Template

FOUND_NODES = "found_nodes"  # in the plan of such a pool. None if they could not be read


def unmanaged_plan(name: str, selector: dict[str, str], nodes: list[Object] | None) -> Object:
    """It has no taints, so pods get no toleration for what the pool's owner has fenced off."""
    return {"name": name, "node_selector": selector, "kubelet": {}, FOUND_NODES: nodes}


def room_of(plan: Object) -> PoolRoom:
    return UnmanagedRoom(plan) if FOUND_NODES in plan else PoolRoom(plan)


class UnmanagedRoom(PoolRoom):
    def check(self, template: Template, namespace: str, findings: Answers) -> None:
        pool, nodes = self.shape.pool, self.plan[FOUND_NODES]
        if nodes is None:
            reason = f"the site does not manage pool {pool}, and its nodes were not read"
            findings.add("unknown", "scheduled", "unmanaged", template.title, reason)
            return
        selector = readable_rules(template, findings).get("nodeSelector", {})
        obstacles = [_obstacle(template, selector, node) for node in nodes]
        if all(obstacles):
            reason = f"no node of pool {pool} takes its pod: {'; '.join(sorted(set(obstacles))[:3])}"
            findings.add("error", "scheduled", "unmanaged", template.title, reason, "Change the pod, or its pool")
        else:
            fitting = f"{obstacles.count('')} of the {counted(len(nodes), 'node')} of pool {pool}"
            reason = f"its pod fits {fitting}, but the site does not manage it, and other pods there are not counted"
            findings.add("unknown", "scheduled", "unmanaged", template.title, reason)

    def may_pin(self, template: Template, expected: set[str], findings: Answers) -> bool:
        """What no kubelet would pin is known all the same."""
        at_best = replace(self.shape, kubelet={"cpuManagerPolicy": "static"})
        check_pinning(template, at_best, expected, findings)
        eligible = bool(exclusive_cpus(template.spec, at_best))
        if eligible or crio_annotations(template):
            reason = f"the site does not manage pool {self.shape.pool}, so its CPU manager and runtime are not known"
            findings.add("unknown", "pinned", "unmanaged", template.title, reason)
        return eligible


def _obstacle(template: Template, selector: dict[str, str], node: Object) -> str:
    for key, value in selector.items():
        if not selects({"matchLabels": {key: value}}, labels_of(node)):
            return f"a node lacks the label {key}={value}"
    # Admission adds a runtime class's tolerations. Taints under kubernetes.io come and go with a node's state.
    for taint in (
        node["spec"].get("taints") or () if template.admitted or "runtimeClassName" not in template.spec else ()
    ):
        lasting = taint["effect"] != "PreferNoSchedule" and "kubernetes.io/" not in taint["key"]
        if lasting and not tolerates(template.spec, taint):
            return f"it has no toleration for the taint {taint['key']}:{taint['effect']}"
    offered = node.get("status", {}).get("allocatable") or {}
    for name, amount in pod_total(template.spec, "requests").items():
        # A device that a node lacks may come with a plugin that this run deploys.
        if name in offered or name in COMPUTE or name.startswith((PAGES_PREFIX, "openshift.io/")):
            has = parse_quantity(offered.get(name, 0))
            if offered and amount > has:
                return f"it needs {format_amount(name, amount)} of {name}, and a node offers {format_amount(name, has)}"
    return ""
