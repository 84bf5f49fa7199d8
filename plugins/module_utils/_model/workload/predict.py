"""Answers for a list of workloads: will each be admitted, scheduled and pinned?"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ..._core.words import some
from ..objects import Object
from ..pods import format_amount, long_running_containers, pod_total, qos_class
from .answers import QUESTIONS, Answers, Prediction
from .crio import check_annotations
from .custom import kinds_of, left_to_operators
from .fit import PoolRoom
from .hooks import events_of, runs_to_its_end
from .injection import Attachments, inject, known_attachments
from .kernel import check_sctp, check_sysctls
from .pinning import check_pinned_names, check_pinning, exclusive_cpus, expected_containers
from .policy import Policy
from .spec import WorkloadSpec
from .templates import Template, templates_of, title_of
from .unmanaged import UnmanagedRoom, room_of

# Adds what it finds about admission, and may replace the template's pod with the one that the server made of it.
Admit = Callable[[WorkloadSpec, Template, Answers], None]


def _without_a_cluster(_workload: WorkloadSpec, template: Template, findings: Answers) -> None:
    findings.add("unknown", "admitted", "dry_run", template.title, "only the cluster can say whether it is admitted")


def predict(
    workloads: Sequence[WorkloadSpec],
    policies: Mapping[str, Policy],
    admit: Admit = _without_a_cluster,
    runtimes: Mapping[str, Sequence[Object]] | None = None,
) -> list[Prediction]:
    """Workloads of one pool or namespace share its room and quota, first come first.

    `runtimes` has, by pool, each node's status.nodeInfo, with the versions of its kubelet and its CRI-O.
    """
    rooms = {workload.pool: workload.plan for workload in workloads}
    pools = {name: room_of(plan) for name, plan in rooms.items()}
    attachments, all_findings = known_attachments(workloads), [Answers() for _workload in workloads]
    kinds = kinds_of(workloads)
    pods = [
        _pods(
            one,
            pools[one.pool],
            policies[one.namespace],
            admit,
            attachments,
            (runtimes or {}).get(one.pool, ()),
            left_to_operators(one, kinds),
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
    runtimes: Sequence[Object],
    unseen: list[Object],
    findings: Answers,
) -> tuple[list[Object], bool]:
    """Each pod template's figures, and whether any may get exclusive CPUs."""
    templates, hooks = _templates(workload)
    for question in QUESTIONS if unseen else ():
        reason = f"an operator may make pods for it, and whether those are {question} is unknown"
        findings.add("unknown", question, "operator", some([title_of(one) for one in unseen]), reason)
    pinned = room.shape.pins if workload.pinned is None else workload.pinned
    if not unseen:
        check_pinned_names([*templates, *hooks], pinned, findings)
    # A hook has to be pinned only if `pinned` names its container.
    expectations = expected_containers(templates, pinned) + expected_containers(hooks, pinned is not True and pinned)
    judged = [
        (template, expected)
        for template, expected in zip([*templates, *hooks], expectations)
        if not template.hook or workload.due is None or template.hook & workload.due
    ]
    pods, any_pinned = [], bool(unseen)
    kubelets, crios = ([one.get(key, "") for one in runtimes] for key in ("kubeletVersion", "containerRuntimeVersion"))
    check_sctp(workload, findings)
    for template, expected in judged:
        policy.set_defaults(template.spec)
        admit(workload, template, findings)
        check_sysctls(template, room.shape, kubelets, findings)
        inject(workload, template, attachments, findings)
        if template.hook:
            template.hook &= workload.due or template.hook
            certain = workload.due is not None or "post-install" in template.hook
            policy.check_hook(template, template.count(room.shape.nodes), findings, certain)
        else:
            policy.check(template, template.count(room.shape.nodes), findings)
        if expected and workload.project and workload.project.overcommit:
            reason = f"project {workload.namespace} is overcommitted, which makes its pods Burstable"
            findings.add("error", "pinned", "overcommit", template.title, reason, "Use a project of the cnf tier")
        exclusive = exclusive_cpus(template.spec, room.shape)
        if isinstance(room, UnmanagedRoom):
            any_pinned |= room.may_pin(template, expected, findings)
        else:
            check_pinning(template, room.shape, expected, findings)
            check_annotations(template, room.plan, exclusive, bool(expected), findings, crios)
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
                **({"hook": sorted(template.hook)} if template.hook else {}),
            }
        )
    return pods, any_pinned


def _templates(workload: WorkloadSpec) -> tuple[list[Template], list[Template]]:
    """Those of the workload itself, and those of its hooks."""
    templates = templates_of(workload.manifests)
    for template in (one for one in templates if runs_to_its_end(one.owner)):
        template.hook = events_of(workload, template.owner)
    return [one for one in templates if not one.hook], [one for one in templates if one.hook]


def prediction_lines(entry: WorkloadSpec, prediction: Prediction) -> list[str]:
    answers = ", ".join(f"{question} {prediction.get(question)}" for question in QUESTIONS)
    lines = [f"workload {entry.namespace}/{entry.name} on {entry.pool}: {answers}"]
    for pod in prediction["pods"]:
        exclusive = ", ".join(f"{count} for {name}" for name, count in pod["exclusive_cpus"].items()) or "none"
        requests = ", ".join(f"{name} {amount}" for name, amount in pod["requests"].items()) or "nothing"
        room = "" if pod["per_node"] is None else f"; a node takes {pod['per_node']}"
        owner = pod["owner"] + (f" (hook at {', '.join(pod['hook'])})" if "hook" in pod else "")
        lines.append(f"  {pod['replicas']} x {owner}: {pod['qos_class']}; exclusive CPUs: {exclusive}{room}")
        lines.append(f"    each requests {requests}")
    for found in prediction["findings"]:
        remediation = f" {found['mend']}." if found["mend"] else ""
        lines.append(f"  {found['severity']}: {found['subject']}: {found['reason']}.{remediation}")
    return lines
