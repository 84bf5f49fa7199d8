"""The namespace that holds a run's pods and rights, and the ways in which it goes.

The module deletes it. If the module is killed, a process that it has forked does so. If that is killed too, the cluster
deletes all that is in it: a Job with no pods owns everything, and expires unless the module keeps moving its deadline.
The next run then deletes the empty namespace.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .._core.problems import Problems
from .._core.waiting import PROGRESS_FILE_VARIABLE, Waiter
from .._kube.client import Client
from .._model.objects import Object, condition, is_terminating, labels_of
from .._model.resources import ATTACHMENT, NAMESPACE, POD, RESOURCE_ANNOTATION, SERVICE_ACCOUNT, Resource
from .._model.workload.testpmd import PRIVILEGED_LABELS, privileged_rights
from .pods import ACCOUNT

NAME = "cnf-acceptance"
EXPIRY_SECONDS = 120
_LABEL = "cnf.tuning/acceptance"
_RENEW_SECONDS = 15
_REMOVAL_SECONDS = 180
_RUN = "run"
_JOB = Resource("batch/v1", "Job", "jobs")
_RBAC = [Resource("rbac.authorization.k8s.io/v1", kind, f"{kind.lower()}s") for kind in ("Role", "RoleBinding")]
_KINDS = {one.kind: one for one in (POD, SERVICE_ACCOUNT, ATTACHMENT, _JOB, *_RBAC)}


class RunNamespace:
    def __init__(self, client: Client, waiter: Waiter) -> None:
        self.client, self.waiter = client, waiter
        self._owners: list[Object] = []
        self._opened = self._renewed = 0.0

    def leftover(self, problems: Problems) -> Object | None:
        """The namespace of a run that has ended."""
        live = self.client.get(NAMESPACE, NAME)
        if live and _LABEL not in labels_of(live):
            problems.error(f"Namespace {NAME}", None, "exists, and no acceptance run made it", "Delete it if you can")
        elif live and not is_terminating(live) and _is_running(self.client.get(_JOB, _RUN, NAME)):
            remediation = f"Run again when it has ended. A run that was killed expires within {EXPIRY_SECONDS} s"
            problems.error(f"Namespace {NAME}", None, "is in use by another acceptance run", remediation)
        return live

    @contextmanager
    def opened(self, reconnect: Callable[[], Client]) -> Iterator[None]:
        # The cluster's default node selector, which is added to every pod, may not match the pool.
        metadata = {"labels": {**PRIVILEGED_LABELS, _LABEL: "true"}, "annotations": {"openshift.io/node-selector": ""}}
        live = self.client.create(
            NAMESPACE, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAME, **metadata}}
        )
        with _deleted_if_killed(live, reconnect):
            try:
                self._opened = self._renewed = self.waiter.now()
                job = self.create(_owning_job())
                self._owners = [{"apiVersion": "batch/v1", "kind": "Job", "name": _RUN, "uid": job["metadata"]["uid"]}]
                for manifest in privileged_rights(ACCOUNT, NAME)[1:]:
                    self.create(manifest)
                yield
            finally:
                self.remove(live)

    def create(self, manifest: Object) -> Object:
        metadata = {**manifest["metadata"], "namespace": NAME, "ownerReferences": self._owners}
        return self.client.create(_KINDS[manifest["kind"]], {**manifest, "metadata": metadata})

    def attach(self, name: str, resource: str) -> None:
        config = json.dumps({"cniVersion": "0.3.1", "name": name, "type": "host-device"})
        metadata = {"name": name, "annotations": {RESOURCE_ANNOTATION: resource}}
        kind = {"apiVersion": ATTACHMENT.api_version, "kind": ATTACHMENT.kind}
        self.create({**kind, "metadata": metadata, "spec": {"config": config}})

    def pods(self) -> list[Object]:
        """Every wait asks for them, so this also moves the deadline."""
        if (now := self.waiter.now()) - self._renewed >= _RENEW_SECONDS:
            deadline = round(now - self._opened) + EXPIRY_SECONDS
            self.client.patch(_JOB, _RUN, NAME, {"spec": {"activeDeadlineSeconds": deadline}})
            self._renewed = now
        return self.client.find(POD, NAME)

    def remove(self, live: Object) -> None:
        def remains() -> list[str]:
            now = self.client.get(NAMESPACE, NAME)
            if not now or now["metadata"]["uid"] != live["metadata"]["uid"]:
                return []
            return [condition(now, "NamespaceContentRemaining").get("message") or "it is being deleted"]

        if remains():
            _delete(self.client, live)
        self.waiter.until(f"the removal of namespace {NAME}", remains, _REMOVAL_SECONDS)


def _is_running(job: Object | None) -> bool:
    return bool(job and not is_terminating(job) and condition(job, "Failed").get("status") != "True")


def _owning_job() -> Object:
    """A Job's deadline runs even if it has no pod, and its TTL then deletes it with all that it owns."""
    template = {"spec": {"restartPolicy": "Never", "containers": [{"name": "none", "image": "none"}]}}
    spec = {"parallelism": 0, "activeDeadlineSeconds": EXPIRY_SECONDS, "ttlSecondsAfterFinished": 0}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": _RUN}, "spec": {**spec, "template": template}}


def _delete(client: Client, live: Object) -> None:
    """By its UID, so that a later run's namespace is safe."""
    now = client.get(NAMESPACE, NAME)
    if now and not is_terminating(now):
        client.request("DELETE", NAMESPACE.path(NAME), {"preconditions": {"uid": live["metadata"]["uid"]}})


@contextmanager
def _deleted_if_killed(live: Object, reconnect: Callable[[], Client]) -> Iterator[None]:
    """The module ends at once when its playbook does. The pipe then closes with nothing written to it."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.setsid()  # or Ctrl-C would reach this process too
            os.close(writing)
            os.environ.pop(PROGRESS_FILE_VARIABLE, None)
            for stream in (0, 1, 2):
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            if not os.read(reading, 1):
                _delete(reconnect(), live)  # the module may have died in the middle of a request
        finally:
            os._exit(0)
    try:
        yield
    finally:
        os.write(writing, b".")
        os.waitpid(child, 0)
        os.close(reading)
        os.close(writing)
