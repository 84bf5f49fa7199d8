"""Plans the writes that bring a workload's objects to its manifests."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from typing import Any

from .._common.plan import Change
from .._common.problems import suggest
from .._common.quantity import parse_quantity
from .._common.task import Task
from .._kube.client import ApiError, Client, Object
from .._kube.dry_run import dry_run, is_refusal, refusal_text
from .._kube.objects import annotations_of, describe, is_terminating, labels_of, name_of
from .._kube.pods import has_ended
from .._kube.resources import Resource
from .manifests import masked
from .marks import DIGEST, owner_labels
from .policy import OVER_QUOTA
from .status import has_failed
from .survey import Found, Item
from .templates import dig, is_core, pod_of, title_of

DEFAULT_TIMEOUT = 600


class ObjectPlanner:
    def __init__(self, task: Task, guest: Client, found: Found) -> None:
        self.task, self.guest, self.found = task, guest, found
        self.workload = found.workload

    def plan(self, item: Item) -> list[Change]:
        if item.resource is None:
            return self._plan_unknown_kind(item.manifest)
        resource, live, manifest = item.resource, item.live, _stamped(item.manifest)
        if live is None:
            return [self._create(resource, manifest, self._valid(resource, manifest))]
        if not owner_labels(self.workload).items() <= labels_of(live).items():
            self._refuse(manifest, "exists, and is not this workload's", "Delete it, or take it out of the manifests")
            return []
        if is_terminating(live) or has_failed(live):
            return self._replace(resource, live, manifest, "it has failed")
        same = annotations_of(live).get(DIGEST) == annotations_of(manifest)[DIGEST]
        if is_core(manifest, "Pod"):
            return self._mend_pod(resource, live, manifest) if same else self._replace(resource, live, manifest)
        return [] if same and _holds(live, manifest) else self._update(resource, live, manifest)

    def remove(self, resource: Resource, live: Object, why: str | None = None) -> Change:
        """`why` is given where stopping its pods, or losing its data, needs consent."""
        running = _running_pods(live, self.found.pods)
        if why and running:
            self.task.needs_consent(self.workload["where"], f"{title_of(live)} {why}, which stops {', '.join(running)}")
        if why and resource.kind in ("PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition"):
            self.task.needs_consent(self.workload["where"], f"{title_of(live)} {why}, and its data would go with it")
        name, namespace = name_of(live), live["metadata"].get("namespace")
        return self.task.plan.add(
            describe(resource, live), masked(live), None, lambda: self.guest.delete(resource, name, namespace)
        )

    def _write(self, resource: Resource, manifest: Object) -> None:
        # A repeated apply would be refused for what admission has added to the pod.
        if is_core(manifest, "Pod"):
            self._wait("room in the quota", lambda: self._try_to_create(resource, manifest))
        else:
            self.guest.apply(resource, manifest)

    def _try_to_create(self, resource: Resource, pod: Object) -> list[str]:
        """The pods that it replaces are charged until they have gone, and no controller tries again for a bare pod."""
        try:
            self.guest.create(resource, pod)
        except ApiError as error:
            if OVER_QUOTA not in error.message:
                raise
            return [f"{title_of(pod)}: {refusal_text(error)}"]
        return []

    def _wait(self, what: str, observe: Callable[[], list[str]]) -> None:
        self.task.waiter.until(what, observe, self.task.timeout(DEFAULT_TIMEOUT), 0.5)

    def _refuse(self, manifest: Object, reason: str, mend: str) -> None:
        self.found.changing = True
        self.task.problems.error(self.workload["where"], self.workload["name"], f"{title_of(manifest)}: {reason}", mend)

    def _plan_unknown_kind(self, manifest: Object) -> list[Change]:
        reason = f"{title_of(manifest)}: the cluster has no such kind in {manifest['apiVersion']}"
        served = [resource.kind for resource in self.guest.resources(manifest["apiVersion"])]
        mend = suggest(manifest["kind"], served) if served else "Check its apiVersion, or install its operator first"
        # In check mode, the stage that installs the API may not have run.
        tell = self.task.problems.warn if self.task.check_mode and not served else self.task.problems.error
        tell(self.workload["where"], self.workload["name"], reason, mend)
        return [self.task.plan.add(title_of(manifest), None, masked(manifest), lambda: None)]

    def _valid(self, resource: Resource, manifest: Object) -> Object:
        """Has the server check a new object. Pods are checked as their account, and quotas may be about to change."""
        if self.found.namespace and not is_core(manifest, "Pod"):
            try:
                dry_run(self.guest, resource, manifest)
            except ApiError as error:
                if error.reason != "AlreadyExists" and not is_refusal(error):
                    raise
                if error.reason != "AlreadyExists" and not (self.task.check_mode and error.status == 403):
                    self._refuse(manifest, f"the server refuses it: {refusal_text(error)}", "Mend the manifest")
        return masked(manifest)

    def _create(self, resource: Resource, manifest: Object, shown: Object) -> Change:
        return self.task.plan.add(describe(resource, manifest), None, shown, lambda: self._write(resource, manifest))

    def _update(self, resource: Resource, live: Object, manifest: Object) -> list[Change]:
        try:
            after = dry_run(self.guest, resource, manifest, exists=True)
        except ApiError as error:
            if not is_refusal(error):
                raise
            if resource.kind == "Job" and "field is immutable" in error.message:
                return self._replace(resource, live, manifest)
            fixed = "immutable" in error.message or "updates to statefulset spec" in error.message
            mend = "Remove the workload first, with state: absent" if fixed else "Mend the manifest"
            self._refuse(manifest, f"the server refuses the change: {refusal_text(error)}", mend)
            return []
        before, shown = masked(live), masked(after, unlike=live)
        if _unstamped(before) == _unstamped(shown):
            return []
        return [self.task.plan.add(describe(resource, live), before, shown, lambda: self._write(resource, manifest))]

    def _mend_pod(self, resource: Resource, live: Object, manifest: Object) -> list[Change]:
        """Admission changes a pod's spec, and little else can, so only its labels are looked after."""
        if labels_of(manifest).items() <= labels_of(live).items():
            return []
        patch = {"metadata": {"labels": {**labels_of(live), **labels_of(manifest)}}}
        return [
            self.task.plan.add(
                describe(resource, live),
                {"metadata": {"labels": labels_of(live)}},
                patch,
                lambda: self.guest.patch(resource, name_of(live), self.workload["namespace"], patch),
            )
        ]

    def _replace(self, resource: Resource, live: Object, manifest: Object, why: str = "it has changed") -> list[Change]:
        def still_there() -> list[str]:
            now = self.guest.get(resource, name_of(live), live["metadata"].get("namespace"))
            return [f"{title_of(live)} is terminating"] if now else []

        def create() -> None:
            self._wait("its place", still_there)
            self._write(resource, manifest)

        leaving = is_terminating(live)
        removal = [] if leaving else [self.remove(resource, live, f"has to be replaced since {why}")]
        self._valid(resource, manifest)
        return [*removal, self.task.plan.add(describe(resource, manifest), None, masked(manifest), create)]


def _running_pods(owner: Object, pods: list[Object]) -> list[str]:
    """A Pending pod serves nobody yet, so one that cannot start may be mended without consent."""
    if is_core(owner, "Pod"):
        own = [owner]
    else:
        labels = dig(pod_of(owner), "metadata", "labels")
        own = [pod for pod in pods if labels and labels.items() <= labels_of(pod).items()]
    return [f"pod {name_of(pod)}" for pod in own if not has_ended(pod) and dig(pod, "status", "phase") != "Pending"]


def _by_meaning(value: Any, amounts: bool = False) -> Any:
    if isinstance(value, dict):
        return {key: _by_meaning(item, amounts or key in ("requests", "limits")) for key, item in value.items()}
    if isinstance(value, list):
        return [_by_meaning(item) for item in value]
    try:
        return str(parse_quantity(value)) if amounts else value
    except ValueError:
        return value


def _stamped(manifest: Object) -> Object:
    """The digest shows that a field has left the manifest. It is not taken over a Secret's values."""
    digest = hashlib.sha256(json.dumps(_by_meaning(masked(manifest)), sort_keys=True).encode()).hexdigest()[:32]
    return {
        **manifest,
        "metadata": {**manifest["metadata"], "annotations": {**annotations_of(manifest), DIGEST: digest}},
    }


def _unstamped(item: Object) -> Object:
    return {**item, "metadata": {**item["metadata"], "annotations": {**annotations_of(item), DIGEST: None}}}


def _holds(live: Object, manifest: Object) -> bool:
    """Whether the object plainly has all that the manifest says. If not, the server is asked."""

    def within(wanted: Any, found: Any) -> bool:
        if isinstance(wanted, dict) and isinstance(found, dict):
            return all(key in found and within(item, found[key]) for key, item in wanted.items())
        if isinstance(wanted, list) and isinstance(found, list):
            return len(wanted) == len(found) and all(map(within, wanted, found))
        return bool(wanted == found)

    return within(_by_meaning(manifest), _by_meaning(live))
