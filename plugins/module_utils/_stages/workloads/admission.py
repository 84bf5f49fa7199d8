"""Asks the server whether it admits a workload's pods, with a dry run as the workload's own account."""

from __future__ import annotations

import copy

from ..._core.problems import Problems
from ..._kube.client import ApiError, Client
from ..._kube.dry_run import dry_run, is_refusal, refusal_text
from ..._model.objects import Object, is_terminating, labels_of, name_of
from ..._model.pods import has_ended
from ..._model.quota.manifests import is_in_force
from ..._model.quota.projects import ProjectSpec
from ..._model.resources import LIMIT_RANGE, POD, RESOURCE_QUOTA, RUNTIME_CLASS, SERVICE_ACCOUNT, Resource
from ..._model.workload.answers import Answers, report_findings
from ..._model.workload.ownership import WORKLOAD_LABEL
from ..._model.workload.policy import OVER_QUOTA, Policy
from ..._model.workload.predict import predict
from ..._model.workload.spec import WorkloadSpec
from ..._model.workload.templates import Template, account_of, dig, is_core, title_of
from ..base import Context
from .state import WorkloadState, read_runtimes

# It creates most pods, and has no security context constraint of its own, so OpenShift goes by the pod's account.
_CONTROLLER = "system:serviceaccount:kube-system:replicaset-controller"
_CLUSTER_QUOTA = Resource("quota.openshift.io/v1", "AppliedClusterResourceQuota", "appliedclusterresourcequotas")
_GRANTING = ("ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "SecurityContextConstraints")
_NEEDED_FIRST = (*_GRANTING, "PriorityClass", "RuntimeClass", "LimitRange", "ResourceQuota")
_NOT_ALLOWED = ("cannot impersonate", "cannot create resource")
_REMEDIATIONS = {
    "violates PodSecurity": "Tighten the pod's securityContext, or give the namespace's labels in a Namespace manifest",
    "security context constraint": "Add a Role and RoleBinding that let the pod's ServiceAccount use a fitting SCC",
    "serviceaccount": "Add the ServiceAccount to the manifests",
    "RuntimeClass": "Deploy the pool first, or correct runtimeClassName",
    "unknown field": "Correct the field's spelling or indentation",
    "failed calling webhook": "Repair that webhook",
}


def predict_live(task: Context, all_found: list[WorkloadState], pending: dict[str, str]) -> None:
    """`pending` says, by workload, what has yet to be written before the server's answer would mean anything."""
    guest = task.client
    by_name = {found.workload.name: found for found in all_found}
    policies: dict[str, Policy] = {}
    pending = dict(pending)
    for name in dict.fromkeys(found.workload.namespace for found in all_found):
        tenants = [found for found in all_found if found.workload.namespace == name]
        project = tenants[0].workload.project
        settled = not any(found.changing or found.missing for found in tenants)
        if task.check_mode and project and not settled and not _is_in_force(guest, project, tenants[0].namespace):
            policies[name] = Policy.of_project(project)
            pending.update({found.workload.name: f"the policy of project {name} is applied" for found in tenants})
        elif tenants[0].namespace:
            # A quota that was lowered under running pods refuses nothing until they change.
            quotas = [] if settled else _quotas(guest, name)
            own = [pod for found in tenants for pod in found.pods] + (_pruned_pods(task, name) if quotas else [])
            policies[name] = Policy.of_namespace(guest.find(LIMIT_RANGE, name), quotas, own)
        else:
            policies[name] = Policy()

    def admit(workload: WorkloadSpec, template: Template, findings: Answers) -> None:
        found = by_name[workload.name]
        running = None if found.changing or found.missing else _running_pod(template, found.pods)
        if running:
            # These tie one pod to its node and its revision, and say nothing about the template.
            own = {key: template.spec.get(key) for key in ("nodeName", "affinity", "topologySpreadConstraints")}
            template.pod["spec"], template.admitted = {**copy.deepcopy(running["spec"]), **own}, True
            return
        if any(item.live and item.rolls and title_of(item.manifest) == template.title for item in found.items):
            template.replaces = _running_spec(template, found.pods)
        # A hook's account is often a hook too, which exists only while the hooks run.
        hooks = (needed_first(item.manifest) for item in found.due_hooks if template.hook)
        awaited = (
            next(filter(None, hooks), None)
            or pending.get(workload.name)
            or (task.check_mode and _awaited(guest, found, template))
        )
        if awaited:
            findings.add("unknown", "admitted", "dry_run", template.title, f"admission is unknown until {awaited}")
        else:
            _ask(guest, workload.namespace, template, findings)

    workloads = [found.workload for found in all_found]
    for found, prediction in zip(
        all_found, predict(workloads, policies, admit, read_runtimes(task.platform, workloads))
    ):
        found.prediction = prediction


def _pruned_pods(task: Context, namespace: str) -> list[Object]:
    """In a preflight, those of workloads that have left the site: by this stage's turn they are gone or taken over."""
    names = {dig(change.before, "metadata", "labels", WORKLOAD_LABEL) for change in task.earlier} - {None}
    return task.client.find(POD, namespace, f"{WORKLOAD_LABEL} in ({','.join(sorted(names))})") if names else []


def report_predictions(all_found: list[WorkloadState], problems: Problems) -> None:
    for found in all_found:
        if found.prediction:
            report_findings(found.workload, found.prediction, problems)


def admission_is(found: WorkloadState, answer: str) -> bool:
    return bool(found.prediction and found.prediction["admitted"] == answer)


def _is_in_force(guest: Client, project: ProjectSpec, namespace: Object | None) -> bool:
    quotas, limit_ranges = (guest.find(kind, project.namespace) for kind in (RESOURCE_QUOTA, LIMIT_RANGE))
    return is_in_force(project, namespace, quotas, limit_ranges)


def _quotas(guest: Client, namespace: str) -> list[Object]:
    """With those of OpenShift's ClusterResourceQuotas that select the namespace."""
    shared = guest.find(_CLUSTER_QUOTA, namespace)
    return guest.find(RESOURCE_QUOTA, namespace) + [
        {"metadata": one["metadata"], "spec": one["spec"]["quota"], "status": dig(one, "status", "total")}
        for one in shared
    ]


def _running_spec(template: Template, pods: list[Object]) -> Object | None:
    """That of the pods of a Deployment, whose ReplicaSets are named after it and their template's hash."""
    for pod in (pod for pod in pods if not (has_ended(pod) or is_terminating(pod))):
        owners = [owner["name"] for owner in pod["metadata"].get("ownerReferences") or []]
        if owners == [f"{name_of(template.owner)}-{labels_of(pod).get('pod-template-hash')}"]:
            return pod["spec"]
    return None


def needed_first(manifest: Object) -> str | None:
    return f"{title_of(manifest)} is applied" if manifest["kind"] in _NEEDED_FIRST else None


def _running_pod(template: Template, pods: list[Object]) -> Object | None:
    """A pod that runs from this template has been admitted, and shows what admission made of it."""
    labels, owner = template.pod["metadata"]["labels"], name_of(template.owner)
    bare = is_core(template.owner, "Pod")
    containers = {container["name"] for container in template.spec["containers"]}
    fitting = (
        pod
        for pod in pods
        if (name_of(pod) == owner if bare else name_of(pod).startswith(f"{owner[:40]}"))
        and labels.items() <= labels_of(pod).items()
        and containers <= {container["name"] for container in pod["spec"]["containers"]}
        and not (has_ended(pod) or is_terminating(pod))
    )
    return next(fitting, None)


def _awaited(guest: Client, found: WorkloadState, template: Template) -> str | None:
    """What an earlier stage of a deploy brings, in a check that runs before that stage."""
    runtime_class = template.spec.get("runtimeClassName")
    planned = runtime_class and runtime_class == found.workload.plan.get("runtime_class")
    if planned and not guest.get(RUNTIME_CLASS, str(runtime_class)):
        return f"RuntimeClass {runtime_class} exists"
    if account_of(template.spec) == "default" and not guest.get(SERVICE_ACCOUNT, "default", found.workload.namespace):
        return "the namespace has its default account"
    return None


def persistent_refusal(guest: Client, namespace: str, template: Template) -> str | None:
    """Why the server refuses one more pod of the template now, unless that is likely to pass by itself."""
    try:
        _as_account(guest, namespace, template)
    except ApiError as error:
        if not is_refusal(error):
            raise
        transient = ("failed calling webhook", "status unknown for quota")
        if not any(text in error.message for text in (*_NOT_ALLOWED, *transient)):
            return refusal_text(error)
    return None


def _ask(guest: Client, namespace: str, template: Template, findings: Answers) -> None:
    account = account_of(template.spec)
    try:
        pod = _as_account(guest, namespace, template)
    except ApiError as error:
        if not is_refusal(error):
            raise
        if any(text in error.message for text in _NOT_ALLOWED):
            reason = f"no dry run could be made as {account}: {error.message}"
            findings.add("unknown", "admitted", "dry_run", template.title, reason, "Allow the user to impersonate it")
        # Quota comes last, so the rest has passed. It is judged apart: for all replicas, and without the old pods.
        elif OVER_QUOTA not in error.message:
            remediation = next(
                (remediation for text, remediation in _REMEDIATIONS.items() if text in error.message),
                "Correct the manifest",
            )
            reason = f"the server refuses its pod, as {account}: {refusal_text(error)}"
            findings.add("error", "admitted", "dry_run", template.title, reason, remediation)
        return
    template.pod["spec"], template.admitted = pod["spec"], True


def _as_account(guest: Client, namespace: str, template: Template) -> Object:
    """Few accounts may create pods themselves. Then the controller that would create the pod asks for it."""
    pod = _trial_pod(namespace, template)
    try:
        return dry_run(guest, POD, pod, user=f"system:serviceaccount:{namespace}:{account_of(template.spec)}")
    except ApiError as error:
        if "cannot create resource" not in error.message:
            raise
    return dry_run(guest, POD, pod, user=_CONTROLLER)


def _trial_pod(namespace: str, template: Template) -> Object:
    spec = copy.deepcopy(template.spec)
    claims = dig(template.owner, "spec", "volumeClaimTemplates")
    for name in (dig(claim, "metadata", "name") for claim in (claims if isinstance(claims, list) else ())):
        others = [volume for volume in spec.get("volumes", []) if volume.get("name") != name]
        spec["volumes"] = [*others, {"name": name, "persistentVolumeClaim": {"claimName": name}}]
    metadata = {key: value for key, value in template.pod["metadata"].items() if key != "name"}
    metadata.update(generateName=f"{name_of(template.owner)[:50].rstrip('.-')}-", namespace=namespace)
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
