"""Finds out why a pool's machine has no server.

Until a server has been ACTIVE, Cluster API's OpenStack provider says nothing of it on the Machine, and so HyperShift
nothing on the NodePool. Nova has the fault of a server in ERROR. A refused server shows only on the OpenStackServer in
the control-plane namespace, and a refused port only in an event there.
"""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.problems import Failure, Finding
from ..._core.waiting import blocker
from ..._model.objects import Object, condition, name_of
from ..._model.resources import EVENT, Resource
from ..._openstack.session import Cloud
from ..probe import SHORT_GRACE
from .cluster import Cluster
from .conditions import is_updating, machines_named

OPENSTACK_SERVER = Resource("infrastructure.cluster.x-k8s.io/v1alpha1", "OpenStackServer", "openstackservers")

_PORT_SECONDS = 90  # the provider tries a port again, so a busy Neutron gets time
_ABSENT_SECONDS = 240
_ROLLOUT_SECONDS = 60  # for Cluster API to delete a failed machine once its successor is healthy


@dataclass(frozen=True)
class Servers:
    """What the cloud and the provider say, by the machine's name. None is what could not be read."""

    namespace: str
    in_nova: dict[str, Object] | None
    in_provider: dict[str, Object] | None
    events: list[Object] | None
    image_pending: bool

    @classmethod
    def read(cls, cluster: Cluster, cloud: Cloud | None) -> Servers:
        listed = cluster.find_in_control_plane(OPENSTACK_SERVER)
        events = cluster.find_in_control_plane(EVENT, fields="involvedObject.kind=OpenStackServer,type=Warning")
        in_provider = None if listed is None else {name_of(server): server for server in listed}
        in_nova, image_pending = None, False
        if cloud:
            try:
                uploads = {"status": "in:queued,saving,uploading,importing"}
                images = cloud.project.find("image", "/images", "images", uploads)
                # HyperShift reports the release's image as valid while it is still being uploaded.
                image_pending = any("rhcos" in (image["name"] or "") for image in images)
                in_nova = {each["name"]: each for each in cloud.project.find("compute", "/servers/detail", "servers")}
            except Failure:
                pass  # a rollout that is going well must not end because its diagnosis is unavailable
        return cls(cluster.control_plane_namespace, in_nova, in_provider, events, image_pending)

    def blockers(self, pool: Object) -> list[Finding]:
        found = {name: each for name in machines_named(pool, "AllMachinesReady") if (each := self._failure(name))}
        if not is_updating(pool):
            return list(found.values())
        # A rollout keeps a failed machine of the old template until the new one is healthy, which may be the repair.
        if machines_named(pool, "AllNodesHealthy") - found.keys():
            return []
        return [
            blocker(each.message, max(each.details["grace"], _ROLLOUT_SECONDS), each.code) for each in found.values()
        ]

    def have_failed(self, pool: Object) -> bool:
        """Whether the cloud has refused or lost every machine that the pool is waiting for."""
        found = [self._failure(name) for name in machines_named(pool, "AllNodesHealthy")]
        return bool(found) and all(each and each.details["grace"] < _ABSENT_SECONDS for each in found)

    def _failure(self, name: str) -> Finding | None:
        server = (self.in_nova or {}).get(name)
        if server and server["status"] != "ERROR":
            return None
        state = condition((self.in_provider or {}).get(name, {}), "InstanceReady")
        if server or state.get("reason") in ("InstanceStateError", "InstanceCreateFailed"):
            words = ((server or {}).get("fault") or {}).get("message") or state.get("message")
            words = _one_line(words or f"it is in ERROR, and `openstack server show {name}` has the fault")
            remediation = f"delete the Machine {self.namespace}/{name}; in a pool with no node, a rerun does that"
            message = f"Nova did not start the server {name}: {words}. Once the cause is gone, {remediation}"
            return blocker(message, SHORT_GRACE, f"server {name}")
        refusals = [
            event
            for event in self.events or []
            if event["involvedObject"].get("name") == name and event.get("reason", "").lower() == "failedcreateport"
        ]
        # One refusal may be long past while the server is being built.
        if not state and sum(event.get("count") or 1 for event in refusals) > 1:
            words = _one_line(max(refusals, key=lambda event: event.get("lastTimestamp") or "")["message"])
            return blocker(f"Neutron refuses a port of the machine {name}: {words}", _PORT_SECONDS, f"port {name}")
        if self.in_nova is None or self.image_pending:
            return None
        unread = ", which this login may not read" if self.events is None or self.in_provider is None else ""
        message = (
            f"Nova has no server for the machine {name}. The cause is in the events, the OpenStackServers or the log "
            f"of capi-provider in the namespace {self.namespace}{unread}"
        )
        return blocker(message, _ABSENT_SECONDS, f"no server {name}")


def _one_line(text: str) -> str:
    return " ".join(text.split()).rstrip(".")
