"""Answers for a list of workloads: will each be admitted, scheduled and pinned?"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ..objects import Object
from ..pods import format_amount, long_running_containers, pod_total, qos_class
from .answers import QUESTIONS, Findings
from .crio import check_annotations
from .fit import PoolRoom
from .injection import Attachments, inject, known_attachments
from .pinning import check_pinned_names, check_pinning, exclusive_cpus, expected_containers
from .policy import Policy
from .templates import Template, templates_of

# Adds what it finds about admission, and may replace the template's pod with the one that the server made of it.
Admit = Callable[[Object, Template, Findings], None]


def _without_a_cluster(_workload: Object, template: Template, findings: Findings) -> None:
    findings.add("unknown", "admitted", "dry_run", template.title, "only the cluster can say whether it is admitted")


def predict(workloads: Sequence[Object], policies: Mapping[str, Policy], admit: Admit = _without_a_cluster) -> None:
    """Sets each workload's `prediction`. Those of one pool or namespace share its room and quota, first come first."""
    rooms = {workload["pool"]: workload["plan"] for workload in workloads}
    pools = {name: PoolRoom(plan) for name, plan in rooms.items()}
    attachments, all_findings = known_attachments(workloads), [Findings() for _workload in workloads]
    alone = [
        _alone(workload, pools[workload["pool"]], policies[workload["namespace"]], admit, attachments, findings)
        for workload, findings in zip(workloads, all_findings)
    ]
    for room in pools.values():
        room.finish()
    for policy in policies.values():
        policy.finish()
    for workload, findings, result in zip(workloads, all_findings, alone):
        answers = {question: findings.answer(question) for question in QUESTIONS}
        workload["prediction"] = {**answers, **result, "findings": findings.items}


def _alone(
    workload: Object, room: PoolRoom, policy: Policy, admit: Admit, attachments: Attachments, findings: Findings
) -> Object:
    templates = templates_of(workload["manifests"])
    pinned = room.shape.pins if workload["pinned"] is None else workload["pinned"]
    check_pinned_names(templates, pinned, findings)
    pods, any_pinned = [], False
    for template, expected in zip(templates, expected_containers(templates, pinned)):
        policy.set_defaults(template.spec)
        admit(workload, template, findings)
        inject(workload, template, attachments, findings)
        policy.check(template, template.count(room.shape.nodes), findings)
        if expected and workload["project"] and workload["project"]["overcommit"]:
            reason = f"project {workload['namespace']} is overcommitted, which makes its pods Burstable"
            findings.add("error", "pinned", "overcommit", template.title, reason, "Use a project of the cnf tier")
        exclusive = exclusive_cpus(template.spec, room.shape)
        check_pinning(template, room.shape, expected, findings)
        check_annotations(template, room.plan, exclusive, bool(expected), findings, workload.get("runtimes", ()))
        any_pinned |= any(container["name"] in exclusive for container in long_running_containers(template.spec))
        requests = pod_total(template.spec, "requests")
        pods.append(
            {
                "owner": template.title,
                "replicas": template.count(room.shape.nodes),
                "qos_class": qos_class(template.spec),
                "exclusive_cpus": exclusive,
                "requests": {name: format_amount(name, amount) for name, amount in requests.items()},
                "per_node": room.check(template, workload["namespace"], findings),
            }
        )
    return {**({} if any_pinned else {"pinned": "no"}), "pods": pods}


def prediction_lines(entry: Object) -> list[str]:
    prediction = entry["prediction"]
    answers = ", ".join(f"{question} {prediction[question]}" for question in QUESTIONS)
    lines = [f"workload {entry['namespace']}/{entry['name']} on {entry['pool']}: {answers}"]
    for pod in prediction["pods"]:
        exclusive = ", ".join(f"{count} for {name}" for name, count in pod["exclusive_cpus"].items()) or "none"
        requests = ", ".join(f"{name} {amount}" for name, amount in pod["requests"].items()) or "nothing"
        room = "" if pod["per_node"] is None else f"; a node takes {pod['per_node']}"
        lines.append(f"  {pod['replicas']} x {pod['owner']}: {pod['qos_class']}; exclusive CPUs: {exclusive}{room}")
        lines.append(f"    each requests {requests}")
    for found in prediction["findings"]:
        mend = f" {found['mend']}." if found["mend"] else ""
        lines.append(f"  {found['severity']}: {found['subject']}: {found['reason']}.{mend}")
    return lines
