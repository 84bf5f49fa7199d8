"""Answers for a list of workloads: will each be admitted, scheduled and pinned?"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ..objects import Object
from ..pods import format_amount, long_running_containers, pod_total, qos_class
from .answers import QUESTIONS, Answers, Prediction
from .crio import check_annotations
from .fit import PoolRoom
from .injection import Attachments, inject, known_attachments
from .pinning import check_pinned_names, check_pinning, exclusive_cpus, expected_containers
from .policy import Policy
from .spec import WorkloadSpec
from .templates import Template, templates_of

# Adds what it finds about admission, and may replace the template's pod with the one that the server made of it.
Admit = Callable[[WorkloadSpec, Template, Answers], None]


def _without_a_cluster(_workload: WorkloadSpec, template: Template, findings: Answers) -> None:
    findings.add("unknown", "admitted", "dry_run", template.title, "only the cluster can say whether it is admitted")


def predict(
    workloads: Sequence[WorkloadSpec],
    policies: Mapping[str, Policy],
    admit: Admit = _without_a_cluster,
    runtimes: Mapping[str, Sequence[str]] | None = None,
) -> list[Prediction]:
    """Workloads of one pool or namespace share its room and quota, first come first. `runtimes` are by pool."""
    rooms = {workload.pool: workload.plan for workload in workloads}
    pools = {name: PoolRoom(plan) for name, plan in rooms.items()}
    attachments, all_findings = known_attachments(workloads), [Answers() for _workload in workloads]
    pods = [
        _pods(
            one,
            pools[one.pool],
            policies[one.namespace],
            admit,
            attachments,
            (runtimes or {}).get(one.pool, ()),
            findings,
        )
        for one, findings in zip(workloads, all_findings)
    ]
    for room in pools.values():
        room.finish()
    for policy in policies.values():
        policy.finish()
    return [findings.prediction(*own) for findings, own in zip(all_findings, pods)]


def _pods(
    workload: WorkloadSpec,
    room: PoolRoom,
    policy: Policy,
    admit: Admit,
    attachments: Attachments,
    runtimes: Sequence[str],
    findings: Answers,
) -> tuple[list[Object], bool]:
    """Each pod template's figures, and whether any gets exclusive CPUs."""
    templates = templates_of(workload.manifests)
    pinned = room.shape.pins if workload.pinned is None else workload.pinned
    check_pinned_names(templates, pinned, findings)
    pods, any_pinned = [], False
    for template, expected in zip(templates, expected_containers(templates, pinned)):
        policy.set_defaults(template.spec)
        admit(workload, template, findings)
        inject(workload, template, attachments, findings)
        policy.check(template, template.count(room.shape.nodes), findings)
        if expected and workload.project and workload.project.overcommit:
            reason = f"project {workload.namespace} is overcommitted, which makes its pods Burstable"
            findings.add("error", "pinned", "overcommit", template.title, reason, "Use a project of the cnf tier")
        exclusive = exclusive_cpus(template.spec, room.shape)
        check_pinning(template, room.shape, expected, findings)
        check_annotations(template, room.plan, exclusive, bool(expected), findings, runtimes)
        any_pinned |= any(container["name"] in exclusive for container in long_running_containers(template.spec))
        requests = pod_total(template.spec, "requests")
        pods.append(
            {
                "owner": template.title,
                "replicas": template.count(room.shape.nodes),
                "qos_class": qos_class(template.spec),
                "exclusive_cpus": exclusive,
                "requests": {name: format_amount(name, amount) for name, amount in requests.items()},
                "per_node": room.check(template, workload.namespace, findings),
            }
        )
    return pods, any_pinned


def prediction_lines(entry: WorkloadSpec, prediction: Prediction) -> list[str]:
    answers = ", ".join(f"{question} {prediction.get(question)}" for question in QUESTIONS)
    lines = [f"workload {entry.namespace}/{entry.name} on {entry.pool}: {answers}"]
    for pod in prediction["pods"]:
        exclusive = ", ".join(f"{count} for {name}" for name, count in pod["exclusive_cpus"].items()) or "none"
        requests = ", ".join(f"{name} {amount}" for name, amount in pod["requests"].items()) or "nothing"
        room = "" if pod["per_node"] is None else f"; a node takes {pod['per_node']}"
        lines.append(f"  {pod['replicas']} x {pod['owner']}: {pod['qos_class']}; exclusive CPUs: {exclusive}{room}")
        lines.append(f"    each requests {requests}")
    for found in prediction["findings"]:
        remediation = f" {found['mend']}." if found["mend"] else ""
        lines.append(f"  {found['severity']}: {found['subject']}: {found['reason']}.{remediation}")
    return lines
