"""One Machine's life: its phases, its server, the node that boots on it, and the end of all three.

Follows openshift/machine-api-operator, pkg/controller/machine (controller.go and drain_controller.go), and
openshift/machine-api-provider-openstack, pkg/machine/actuator.go.
"""

from dataclasses import dataclass

from ...cloud import PortRefused, ServerFault
from ...engine import Controller
from ...kinds import EVENT, MAPI_MACHINE, SECRET, owner_reference
from ...names import MAPI, MAPI_NAMESPACE
from ...objects import annotations_of, deleting, dig, name_of, owner_of, timestamp, with_condition
from ...standalone.provider import InvalidConfiguration
from ..hypershift.drain import drain
from ..machine_config.server import pool_named_in, served

_FINALIZER = "machine.machine.openshift.io"


@dataclass
class Instance:
    """What lies behind a Machine. `spec` and `pool` are as they were when its server was made."""

    spec: dict = None
    pool: str = None
    attempts: int = 0
    request: object = None  # a Future of the cloud's
    removal: object = None
    fault: Exception = None
    server: object = None
    config: object = None
    vanished: bool = False

    @property
    def server_id(self):
        return self.server.id if self.server else getattr(self.fault, "server_id", None)


class Machines(Controller):
    delays = {  # noqa: RUF012
        "mapi.provision": 0.2,
        "mapi.retry": 5,
        "machine.ignition": 0.2,
        "machine.join": 0.4,
        "mapi.drain": 0.3,
    }

    def reconcile(self):
        self.nodes = self.cluster.nodes
        for live in self.guest.list(MAPI_MACHINE, MAPI_NAMESPACE):
            instance = self.cluster.instances.setdefault(name_of(live), Instance())
            with self.isolated():
                self._collect(live, instance)
                if deleting(live):
                    self._retire(live, instance)
                elif dig(live, "status", "phase") != "Failed":
                    self._advance(self.guest.set_finalizer(MAPI_MACHINE, live, _FINALIZER), instance)

    def _knob(self, name, live):
        return self.engine.knob_for(name, name_of(live), owner_of(live, "MachineSet"))

    def _call(self, request):
        request.add_done_callback(lambda _request: self.cluster.nodes_changed())
        return request

    def _status(self, live, **status):
        return self.guest.update(MAPI_MACHINE, live, {"status": status}, "status")

    def _event(self, live, kind, reason, message):
        name = f"{name_of(live)}.{reason.lower()}"
        if dig(self.guest.get(EVENT, name, MAPI_NAMESPACE), "message") != message:
            about = {**owner_reference(live), "namespace": MAPI_NAMESPACE}
            said = {"type": kind, "reason": reason, "message": message, "lastTimestamp": timestamp(self.now())}
            self.guest.ensure(EVENT, EVENT.new(name, MAPI_NAMESPACE, involvedObject=about, count=1, **said))

    def _advance(self, live, instance):
        if isinstance(instance.fault, InvalidConfiguration):
            message = f"Machine validation failed: {instance.fault}"
            self._status(live, phase="Failed", errorReason="InvalidConfiguration", errorMessage=message)
        elif instance.vanished:
            live = self.guest.update(
                MAPI_MACHINE, live, {"metadata": {"annotations": {MAPI + "instance-state": "Unknown"}}}
            )
            self._status(live, phase="Failed", errorMessage="can't find created instance")
        elif instance.server_id:
            self._publish(live, instance)
            if instance.server and name_of(live) not in self.nodes and not self._knob("never_joins", live):
                self._boot(name_of(live), instance)
        else:
            missing = {
                "reason": "InstanceNotCreated",
                "severity": "Warning",
                "message": "Instance has not been created",
            }
            self._provision(
                self._status(live, phase="Provisioning", conditions=self._exists(live, False, **missing)), instance
            )

    def _exists(self, live, exists, **said):
        return with_condition(
            dig(live, "status", "conditions", default=[]), self.now(), "InstanceExists", exists, **said
        )

    def _provision(self, live, instance):
        """The controller has one worker, so it makes one server at a time. Without user data it says nothing."""
        spec = dig(live, "spec", "providerSpec", "value", default={})
        secret = self.guest.get(SECRET, dig(spec, "userDataSecret", "name"), MAPI_NAMESPACE)
        if instance.request or not secret:
            return
        step = "mapi.retry" if instance.attempts else "mapi.provision"
        if self.due(step, name_of(live), instance.attempts) and not any(
            e.request for e in self.cluster.instances.values()
        ):
            platform = dig(self.cluster.infrastructure, "platformStatus", "openstack", default={})
            vips = [each for key in ("apiServerInternalIPs", "ingressIPs") for each in platform.get(key, ())]
            instance.spec, instance.pool, instance.attempts = spec, pool_named_in(secret), instance.attempts + 1
            no_host = self._knob("no_valid_host", live)
            instance.request = self._call(self.cluster.cloud.launch(name_of(live), spec, vips, no_host))

    def _collect(self, live, instance):
        if not (instance.request and instance.request.done()):
            return
        request, instance.request, self.wake_at = instance.request, None, 0
        instance.fault = request.exception()
        if isinstance(instance.fault, PortRefused):
            self._event(
                live, "Warning", "Failedcreateport", f"Failed to create port {instance.fault.port}: {instance.fault}"
            )
        elif not instance.fault:
            instance.server = request.result()
            self.cluster.counts["boots", owner_of(live, "MachineSet")] += 1

    def _publish(self, live, instance):
        """A server in ERROR exists too, so its Machine is Provisioned and has no message."""
        zone = instance.spec.get("availabilityZone") or "nova"
        metadata = {
            "annotations": {MAPI + "instance-state": "ERROR" if isinstance(instance.fault, ServerFault) else "ACTIVE"},
            "labels": {MAPI + "instance-type": instance.spec["flavor"], MAPI + "zone": zone},
        }
        spec = {"providerID": f"openstack:///{instance.server_id}"}
        live = self.guest.update(MAPI_MACHINE, live, {"metadata": metadata, "spec": spec})
        phase = "Running" if dig(live, "status", "nodeRef") else "Provisioned"
        self._status(live, phase=phase, conditions=self._exists(live, True))

    def _boot(self, name, instance):
        """Ignition asks until it is answered. The reboot for kernel arguments comes before the node joins."""
        if (
            not instance.config
            and (config := served(self.cluster, instance.pool))
            and self.due("machine.ignition", name)
        ):
            instance.config = config
        if instance.config and self.due("machine.join", name):
            node = self.cluster.join(name, instance.pool, instance.server, instance.config)
            node.zone = instance.spec.get("availabilityZone") or node.zone

    def _drained(self, live):
        """A disruption budget blocks the drain for ever, and only an event says so."""
        if dig(live, "spec", "lifecycleHooks", "preDrain"):
            return False
        node = dig(live, "status", "nodeRef", "name")
        if node and MAPI + "exclude-node-draining" not in annotations_of(live) and not drain(self.guest, node):
            self._event(live, "Normal", "DrainRequeued", "Node drain requeued: requeue in: 20s")
            return False
        return self.due("mapi.drain", name_of(live))

    def _retire(self, live, instance):
        name, live = name_of(live), self._status(live, phase="Deleting")
        if not instance.removal:
            if instance.request or not self._drained(live) or dig(live, "spec", "lifecycleHooks", "preTerminate"):
                return
            self.cluster.power_off(name)
            instance.removal = self._call(self.cluster.cloud.delete(name))
        if not instance.removal.done():
            return
        if not instance.removal.exception():
            self.cluster.forget(name)
            self.guest.set_finalizer(MAPI_MACHINE, live, _FINALIZER, present=False)
            del self.cluster.instances[name]
        elif self.due("mapi.retry", name, instance.removal):
            instance.removal, self.wake_at = None, 0
