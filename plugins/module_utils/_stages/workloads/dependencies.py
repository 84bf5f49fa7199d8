"""Checks, before any write, that the workloads, an earlier stage or the cluster has each object that a pod names."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cache

from ..._core.plan import in_parallel
from ..._core.problems import closest
from ..._core.task import Task
from ..._kube.client import ApiError, Client
from ..._kube.contents import is_content
from ..._model.objects import Object, annotations_of, describe, is_terminating, name_of
from ..._model.profile.fields import listed
from ..._model.resources import ATTACHMENT
from ..._model.workload.custom import is_custom
from ..._model.workload.references import (
    NETWORKS,
    Reference,
    attachments,
    looked_up_at_admission,
    mounted_and_read,
)
from ..._model.workload.templates import Template, templates_of, title_of
from .admission import admission_is
from .state import Item, WorkloadState
from .status import lacks

# OpenShift runs Multus with namespaceIsolation (cluster-network-operator, bindata/network/multus/multus.yaml).
_SHARED_NAMESPACES = ("default", "openshift-multus", "openshift-sriov-network-operator", "openshift-cnv")
_SERVING_CERTIFICATE = [f"service.{stage}.openshift.io/serving-cert-secret-name" for stage in ("alpha", "beta")]


def check_dependencies(task: Task, guest: Client, all_found: list[WorkloadState]) -> None:
    sources = _Sources(task, guest, all_found)
    users = [(found, item) for found in all_found for item in found.items if not item.finished]
    users += [(found, item) for found in all_found for item in found.due_hooks if item.rolls]
    for (found, item), errors in zip(users, in_parallel(lambda user: list(sources.errors(*user)), users)):
        # Pods that run have what they needed, and a CronJob's are not waited for.
        starts = item.rolls or lacks(item, found.pods)
        for template, reason, remediation, certain in errors:
            where, text = found.workload.where, f"{template.title} {reason}"
            if certain and starts and template.replicas != 0 and item.manifest["kind"] != "CronJob":
                # Alone in check mode, the module cannot know what the tasks before it would have created.
                task.refuse_at_write(where, text, remediation)
            else:
                task.problems.warn(where, None, text, remediation)


class _Sources:
    def __init__(self, task: Task, guest: Client, all_found: list[WorkloadState]) -> None:
        self._read = cache(guest.get)
        items = [item for found in all_found for item in found.items]
        items += [item for found in all_found for item in found.due_hooks if item.rolls]
        self._manifests = [manifest for found in all_found for manifest in found.workload.manifests]
        self._leaving = {describe(*stray) for found in all_found for stray in found.strays}
        # An object without content stands for one whose keys are not known yet.
        self._coming: dict[str, Object] = {change.target: change.after for change in task.earlier if change.after}
        for found in all_found:
            self._coming.update((target, {}) for target in _made_on_the_way(found, task.check_mode))
        for item in items:
            if item.resource:
                self._coming[describe(item.resource, item.manifest)] = item.after or item.live or item.manifest

    def errors(self, found: WorkloadState, item: Item) -> Iterator[tuple[Template, str, str, bool]]:
        """Each with its reason, its remediation, and whether it is certain to keep a new pod from starting."""
        namespace = found.workload.namespace
        for template in templates_of([item.manifest]):
            references = list(mounted_and_read(template, namespace))
            if admission_is(found, "unknown"):
                references += looked_up_at_admission(template, namespace)
            try:
                references += attachments(template, namespace)
            except ValueError as error:
                remediation = "Write names with commas between them, or a JSON list"
                yield template, f"has an annotation {NETWORKS} that Multus cannot read: {error}", remediation, True
            for reference in dict.fromkeys(references):
                if reference.namespace not in (None, namespace, *_SHARED_NAMESPACES):
                    yield template, *_isolated(reference, found)
                elif lacking := self._error(reference):
                    yield template, *lacking

    def _error(self, reference: Reference) -> tuple[str, str, bool] | None:
        resource, target = reference.resource, reference.target
        stub = {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": {"name": reference.name}}
        if not is_content(stub):  # the platform puts it into every namespace
            return None
        source = self._coming.get(target)
        if source is None and target in self._leaving:
            return self._missing(reference, f"names {target}, which this run deletes", "Keep it in the manifests")
        if source is None:
            try:
                source = self._read(resource, reference.name, reference.namespace)
            except ApiError as error:
                if error.status != 403:
                    raise
                return f"names {target}, and whether it exists is unknown: {error.message}", "", False
        if source is None or (target not in self._coming and is_terminating(source)):
            reason = f"names {target}, which neither the workloads nor the cluster has"
            return self._missing(reference, reason, self._remediation(reference))
        # A controller fills an empty one, as with a CA bundle or a token.
        keys = [key for section in ("data", "binaryData") for key in source.get(section) or {}]
        if reference.key and keys and reference.key not in keys:
            remediation = f"Its keys are {', '.join(sorted(keys))}"
            return self._missing(
                reference, f"names the key {reference.key} of {target}, which has no such key", remediation
            )
        return None

    def _missing(self, reference: Reference, reason: str, remediation: str) -> tuple[str, str, bool]:
        maker = next((one for one in self._manifests if _may_create(one, reference)), None)
        if maker:
            return reason, f"{title_of(maker)} may create it. If not, the pod will not start", False
        return reason, remediation, reference.required

    def _remediation(self, reference: Reference) -> str:
        prefix = reference.target.removesuffix(reference.name)
        known = [target.removeprefix(prefix) for target in self._coming if target.startswith(prefix)]
        place = "a network's attachments or the manifests" if reference.resource == ATTACHMENT else "the manifests"
        meant = closest(reference.name, known)
        return f"Add it to {place}, or create it first" + (f". Write '{meant}' if you meant that" if meant else "")


def _made_on_the_way(found: WorkloadState, check_mode: bool) -> Iterator[str]:
    """What the pool's plan promises, and the Secrets that OpenShift's service CA makes for Services."""
    plan, namespace = found.workload.plan, found.workload.namespace
    yield f"RuntimeClass {plan.get('runtime_class')}"
    for network in plan.get("networks") or [] if check_mode else []:
        yield from (f"{ATTACHMENT.kind} {one['namespace']}/{one['name']}" for one in network.get("attachments") or [])
    for item in found.items:
        asked = annotations_of(item.manifest)
        yield from (f"Secret {namespace}/{asked[key]}" for key in _SERVING_CERTIFICATE if key in asked)


def _isolated(reference: Reference, found: WorkloadState) -> tuple[str, str, bool]:
    reason = (
        f"names {reference.target}, but OpenShift gives pods attachments only from their own namespace "
        f"and from {', '.join(_SHARED_NAMESPACES)}"
    )
    # Such a pod shows that this cluster's Multus is set up otherwise.
    runs = any(
        pod["status"].get("phase") == "Running" and f"{reference.namespace}/{reference.name}" in _attached(pod)
        for pod in found.pods
    )
    return reason, f"Give the network an attachment in {found.workload.namespace}", not runs


def _attached(pod: Object) -> str:
    return annotations_of(pod).get("k8s.v1.cni.cncf.io/network-status", "")


def _may_create(manifest: Object, reference: Reference) -> bool:
    """A role that lets a pod create the kind, or an operator's object, such as a Certificate, that shares its name."""
    if manifest["kind"] in ("Role", "ClusterRole"):
        wanted = {"verbs": "create", "resources": reference.resource.plural}
        return any(
            all(re.search(f'"({word}|[*])"', json.dumps(rule.get(key))) for key, word in wanted.items())
            for rule in listed(manifest, "rules")
        )
    if not is_custom(manifest) or templates_of([manifest]):
        return False
    return name_of(manifest) in reference.name or json.dumps(reference.name) in json.dumps(manifest)
