"""Plans the writes that bring a workload's objects to its manifests."""

from __future__ import annotations

import copy
import json
from collections.abc import Callable
from functools import partial
from typing import Any

from ..._core.plan import Change
from ..._core.problems import suggest
from ..._core.task import Task
from ..._core.words import some
from ..._kube.client import ApiError, Client
from ..._kube.dry_run import dry_run, is_refusal, refusal_text
from ..._kube.edits import plan_edit
from ..._model.objects import (
    FIELD_MANAGER,
    Object,
    annotations_of,
    describe,
    is_terminating,
    labels_of,
    merge_patch,
    name_of,
)
from ..._model.pods import all_containers, has_ended
from ..._model.resources import NAMESPACE, POD, Resource
from ..._model.workload.custom import CRD
from ..._model.workload.digest import by_meaning, digest_of, stamped
from ..._model.workload.jobs import expires, is_complete
from ..._model.workload.manifests import masked
from ..._model.workload.namespaces import completed_jobs, record_job
from ..._model.workload.ownership import DIGEST, managers_of, owner_labels
from ..._model.workload.policy import OVER_QUOTA
from ..._model.workload.templates import dig, is_core, pod_of, title_of
from .registry import keeping_pull_secret, missed_pull_secret
from .state import Item, WorkloadState
from .status import has_failed

DEFAULT_TIMEOUT = 600
_IMMUTABLE = ("immutable", "updates to statefulset spec", "cannot change roleRef", "may not change once set")


class ObjectPlanner:
    def __init__(self, task: Task, guest: Client, found: WorkloadState) -> None:
        self.task, self.guest, self.found = task, guest, found
        self.workload = found.workload

    def plan(self, item: Item) -> list[Change]:
        if item.resource is None:
            return self._plan_unknown_kind(item.manifest)
        digest = digest_of(item.manifest)
        resource, live, manifest = item.resource, item.live, stamped(item.manifest, digest)
        same = bool(live) and annotations_of(live or {}).get(DIGEST) == digest
        if expires(manifest) and (live is None or is_terminating(live)):
            recorded = digest in completed_jobs(self.found.namespace, self.workload)
            item.finished = recorded or (same and is_complete(live))
        if item.finished:
            return []
        if live is None:
            return [self._create(resource, item, manifest)]
        if self.workload.chart and resource.kind == CRD and not self._is_labelled(live):
            # Helm too leaves a CRD alone that the cluster has already.
            if not _holds({"spec": live["spec"]}, {"spec": manifest.get("spec")}):
                reason = (
                    f"{title_of(live)} differs from the chart's, and is left as it is, since it is not this workload's"
                )
                self.task.problems.warn(self.workload.where, self.workload.name, reason)
            return []
        if not self.owns(live):
            return []
        if is_terminating(live) or has_failed(live):
            return self._replace(resource, item, manifest, "it has failed")
        if is_core(manifest, "Pod"):
            if not same or missed_pull_secret(self.guest, manifest["spec"], live):
                return self._replace(resource, item, manifest)
            return self._restore_pod(live, manifest)
        if is_core(manifest, "ServiceAccount"):
            manifest = keeping_pull_secret(manifest, live)
        if pod_of(manifest) and dig(live, "spec", "replicas") == 0 and "replicas" not in manifest["spec"]:
            reason = f"{title_of(manifest)} has been scaled to 0, and stays so since its manifest has no replicas"
            self.task.problems.warn(self.workload.where, self.workload.name, reason, "Give replicas")
        changes = [] if same and _holds(live, manifest) else self._update(resource, item, manifest)
        return changes + [self._unblock(item, pod) for pod in _blocking_pods(item, self.found.pods)]

    def owns(self, live: Object) -> bool:
        """Refuses the run if not."""
        if not self._is_labelled(live):
            self._refuse(live, "exists, and is not this workload's", "Delete it, or take it out of the manifests")
        return self._is_labelled(live)

    def _is_labelled(self, live: Object) -> bool:
        return owner_labels(self.workload).items() <= labels_of(live).items()

    def put(self, item: Item, manifest: Object, recreated: bool, why: str | None) -> list[Change]:
        """Writes a hook, whatever the object holds now."""
        resource, live = item.resource, item.live
        if resource is None:
            return self._plan_unknown_kind(item.manifest)
        if live is None or is_terminating(live):
            return [self._create(resource, item, manifest)]
        if recreated:
            return [self.remove(resource, live, why), self._create(resource, item, manifest)]
        return [self._apply(resource, item, manifest, masked(manifest, unlike=live))]

    def plan_record(self, item: Item) -> None:
        """Only a Job that was seen complete is recorded, so one that failed, or was deleted early, runs again."""
        if not expires(item.manifest):
            return
        digest, name = digest_of(item.manifest), self.workload.namespace
        if digest in completed_jobs(self.found.namespace, self.workload) or dig(item.manifest, "spec", "suspend"):
            return

        def patch_for(namespace: Object) -> Object:
            edited = copy.deepcopy(namespace)
            record_job(edited, self.workload, digest)
            return merge_patch(namespace, edited)

        item.record = self.task.plan.add(
            f"Namespace {name}, to record {title_of(item.manifest)} as complete",
            {"recorded": False},
            {"recorded": True},
            lambda: self.guest.update(
                NAMESPACE, self.guest.get(NAMESPACE, name) or self.found.namespace or {}, patch_for
            ),
        )

    def remove(self, resource: Resource, live: Object, why: str | None = None) -> Change:
        """`why` is given where stopping its pods, or losing its data, needs `allow_disruption`."""
        running = _running_pods(live, self.found.pods)
        if why and running:
            self.task.disrupts(self.workload.where, f"{title_of(live)} {why}, which stops {', '.join(running)}")
        if why and resource.kind in ("PersistentVolumeClaim", "PersistentVolume", CRD):
            self.task.disrupts(self.workload.where, f"{title_of(live)} {why}, and its data would go with it")
        name, namespace = name_of(live), live["metadata"].get("namespace")
        return self.task.plan.add(
            describe(resource, live), masked(live), None, lambda: self.guest.delete(resource, name, namespace)
        )

    def _write(self, resource: Resource, item: Item, manifest: Object) -> None:
        # A repeated apply would be refused for what admission has added to the pod.
        if is_core(manifest, "Pod"):
            self._wait("room in the quota", lambda: self._try_to_create(resource, item, manifest))
        else:
            item.live = self.guest.apply(resource, manifest)

    def _try_to_create(self, resource: Resource, item: Item, pod: Object) -> list[str]:
        """The pods that it replaces are charged until they have gone, and no controller tries again for a bare pod."""
        try:
            item.live = self.guest.create(resource, pod)
        except ApiError as error:
            # A hook can come before a new namespace has its default account.
            if OVER_QUOTA not in error.message and not (item.hook and 'serviceaccount "default"' in error.message):
                raise
            return [f"{title_of(pod)}: {refusal_text(error)}"]
        return []

    def _wait(self, what: str, observe: Callable[[], list[str]]) -> None:
        self.task.waiter.until(what, observe, self.task.timeout(DEFAULT_TIMEOUT), 0.5)

    def _refuse(self, manifest: Object, reason: str, remediation: str) -> None:
        self.found.changing = True
        self.task.problems.error(
            self.workload.where, self.workload.name, f"{title_of(manifest)}: {reason}", remediation
        )

    def _plan_unknown_kind(self, manifest: Object) -> list[Change]:
        reason = f"{title_of(manifest)}: the cluster has no such kind in {manifest['apiVersion']}"
        served = [resource.kind for resource in self.guest.resources(manifest["apiVersion"])]
        remediation = (
            suggest(manifest["kind"], served) if served else "Check its apiVersion, or install its operator first"
        )
        # In check mode, the stage that installs the API may not have run.
        tell = self.task.problems.warn if self.task.check_mode and not served else self.task.problems.error
        tell(self.workload.where, self.workload.name, reason, remediation)
        return [self.task.plan.add(title_of(manifest), None, masked(manifest), lambda: None)]

    def _validate(self, resource: Resource, manifest: Object) -> None:
        """Has the server check a new object. Pods are checked as their account, and quotas may be about to change."""
        if self.found.namespace and not is_core(manifest, "Pod"):
            try:
                dry_run(self.guest, resource, manifest)
            except ApiError as error:
                if error.reason != "AlreadyExists" and not is_refusal(error):
                    raise
                if error.reason != "AlreadyExists" and not (self.task.check_mode and error.status == 403):
                    self._refuse(manifest, f"the server refuses it: {refusal_text(error)}", "Correct the manifest")

    def _awaits_another(self, item: Item) -> bool:
        """Whether the server can judge a new object only after another write of this run: of its CRD, or of its role.

        Unless the user may `bind` it, the server reads a binding's role, and answers 404 for a missing one.
        """
        role = (dig(item.manifest, "roleRef", "kind"), dig(item.manifest, "roleRef", "name"))
        new = ((one.manifest["kind"], name_of(one.manifest)) for one in self.found.items if one.live is None)
        return item.awaits_crd or (all(role) and role in new)

    def _create(self, resource: Resource, item: Item, manifest: Object) -> Change:
        """After the object of that name has gone, if there is one."""
        if not self._awaits_another(item):
            self._validate(resource, manifest)
        replaces, item.rolls, item.after = bool(item.live), True, manifest

        def write() -> None:
            if replaces:
                self._wait(
                    "its place", lambda: [f"{title_of(manifest)} is terminating"] if item.read(self.guest) else []
                )
            self._write(resource, item, manifest)

        return self.task.plan.add(describe(resource, manifest), None, masked(manifest), write)

    def _replace(self, resource: Resource, item: Item, manifest: Object, why: str = "it has changed") -> list[Change]:
        live = item.live or {}
        if not is_terminating(live):
            return [
                self.remove(resource, live, f"has to be replaced since {why}"),
                self._create(resource, item, manifest),
            ]
        if is_core(live, "PersistentVolumeClaim") and (holders := self._holders(name_of(live))):
            remediation = "Save its data, and delete the pod: the claim then goes, and the next run makes an empty one"
            self._refuse(manifest, f"is being deleted, and pod {some(holders)} holds it", remediation)
        return [self._create(resource, item, manifest)]

    def _holders(self, claim: str) -> list[str]:
        """The pods for which Kubernetes keeps a deleted claim."""
        return [
            name_of(pod)
            for pod in self.guest.find(POD, self.workload.namespace)
            if pod["spec"].get("nodeName") and not is_terminating(pod)
            if any(dig(one, "persistentVolumeClaim", "claimName") == claim for one in pod["spec"].get("volumes", []))
        ]

    def _update(self, resource: Resource, item: Item, manifest: Object) -> list[Change]:
        live = item.live or {}
        if item.awaits_crd and annotations_of(live).get(DIGEST) != annotations_of(manifest)[DIGEST]:
            return [self._apply(resource, item, manifest, masked(manifest))]
        try:
            after = dry_run(self.guest, resource, manifest, exists=True)
        except ApiError as error:
            if not is_refusal(error):
                raise
            if resource.kind == "Job" and "field is immutable" in error.message:
                return self._replace(resource, item, manifest)
            fixed = any(text in error.message for text in _IMMUTABLE)
            remediation = (
                "Delete the object first, or the whole workload with state: absent" if fixed else "Correct the manifest"
            )
            self._refuse(manifest, f"the server refuses the change: {refusal_text(error)}", remediation)
            return []
        before, shown = masked(live), masked(after, unlike=live)
        if stamped(before, None) == stamped(shown, None):
            return []
        item.after, item.rolls = after, pod_of(after) != pod_of(live)
        if item.rolls and dig(after, "spec", "paused") and not dig(manifest, "spec", "paused"):
            self._refuse(manifest, "is paused, so it would not roll out", "Resume it, or give it paused: false")
        return [self._apply(resource, item, manifest, shown)]

    def _apply(self, resource: Resource, item: Item, manifest: Object, shown: Object) -> Change:
        write = partial(self._write, resource, item, manifest)
        return self.task.plan.add(describe(resource, manifest), masked(item.live or {}), shown, write)

    def _unblock(self, item: Item, pod: Object) -> Change:
        def unseen() -> list[str]:
            now = item.read(self.guest)
            behind = now and dig(now, "status", "observedGeneration") != now["metadata"]["generation"]
            return [f"{title_of(item.manifest)} has not been seen by its controller"] if behind else []

        def write() -> None:
            self._wait("the new revision", unseen)
            now = self.guest.get(POD, name_of(pod), self.workload.namespace)
            if now and now["metadata"]["uid"] == pod["metadata"]["uid"]:
                self.guest.delete(POD, name_of(pod), self.workload.namespace)

        return self.task.plan.add(describe(POD, pod), masked(pod), None, write)

    def _restore_pod(self, live: Object, manifest: Object) -> list[Change]:
        """Labels, annotations and images are what can be edited. One that only admission changed is still ours."""

        def edited(*path: str) -> bool:
            return FIELD_MANAGER not in managers_of(live, *path)

        annotations = annotations_of(manifest).items()
        lost = {key: text for key, text in annotations if edited("f:metadata", "f:annotations", f"f:{key}")}
        images = {
            one["name"]: one.get("image")
            for section in ("initContainers", "containers")
            for one in manifest["spec"].get(section, [])
            if edited("f:spec", f"f:{section}", f'k:{{"name":{json.dumps(one["name"])}}}', "f:image")
        }

        def restore(pod: Object) -> None:
            pod["metadata"]["labels"].update(labels_of(manifest))
            pod["metadata"]["annotations"].update(lost)
            for container in all_containers(pod["spec"]):
                container["image"] = images.get(container["name"], container["image"])

        change = plan_edit(self.task.plan, self.guest, POD, live, restore)
        if change and dig(change.after, "spec") != live["spec"] and _running_pods(live, []):
            reason = f"{title_of(live)} was given another image by hand, and restoring it restarts the container"
            self.task.disrupts(self.workload.where, reason)
        return [change] if change else []


def pods_of(owner: Object, pods: list[Object]) -> list[Object]:
    labels = dig(pod_of(owner), "metadata", "labels")
    return [pod for pod in pods if labels and labels.items() <= labels_of(pod).items()]


def _running_pods(owner: Object, pods: list[Object]) -> list[str]:
    """A pod with no started container serves nobody, so replacing one that cannot start is no disruption."""
    own = [owner] if is_core(owner, "Pod") else pods_of(owner, pods)
    return [f"pod {name_of(pod)}" for pod in own if not has_ended(pod) and _has_started(pod)]


def _blocking_pods(item: Item, pods: list[Object]) -> list[Object]:
    """A StatefulSet updates nothing until each pod is ready, so one that cannot start is never corrected."""
    live = item.after or item.live or {}
    strategy = dig(live, "spec", "updateStrategy") or {}
    ordered = live["kind"] == "StatefulSet" and dig(live, "spec", "podManagementPolicy") == "OrderedReady"
    if not ordered or strategy.get("type") == "OnDelete" or dig(strategy, "rollingUpdate", "partition"):
        return []
    return [
        pod
        for pod in pods
        if live["metadata"]["uid"] in (owner["uid"] for owner in pod["metadata"].get("ownerReferences") or [])
        if not _has_started(pod) and not is_terminating(pod)
        if item.rolls or labels_of(pod).get("controller-revision-hash") != dig(live, "status", "updateRevision")
    ]


def _has_started(pod: Object) -> bool:
    statuses = dig(pod, "status", "containerStatuses") or [{}]
    return dig(pod, "status", "phase") != "Pending" and any(status.get("started", True) for status in statuses)


def _holds(live: Object, manifest: Object) -> bool:
    """Whether the object plainly has all that the manifest says. If not, the server is asked."""

    def within(wanted: Any, found: Any) -> bool:
        if isinstance(wanted, dict) and isinstance(found, dict):
            return all(key in found and within(item, found[key]) for key, item in wanted.items())
        if isinstance(wanted, list) and isinstance(found, list):
            return len(wanted) == len(found) and all(map(within, wanted, found))
        return bool(wanted == found)

    return within(by_meaning(manifest), by_meaning(live))
