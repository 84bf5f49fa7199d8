"""What Cluster API's OpenStack provider says of a machine's server. None of it reaches the Machine.

Follows openshift/cluster-api-provider-openstack: controllers/openstackserver_controller.go for the conditions,
controllers/openstackmachine_controller.go for the silence on the Machine until the server has been ACTIVE, and
pkg/cloud/services/networking/port.go with pkg/record/recorder.go for the event, whose reason is put in title case.
"""

from ...cloud import PortRefused, ServerFault
from ...kinds import EVENT, OPENSTACK_SERVER, owner_reference
from ...objects import dig, timestamp, with_condition


def publish(cluster, machine):
    """A refused port gives no condition, a server in ERROR one without Nova's words, and a missing flavor nothing."""
    store, fault = cluster.management, machine.fault
    live = store.ensure(OPENSTACK_SERVER, OPENSTACK_SERVER.new(machine.name, cluster.control_plane))
    if isinstance(fault, PortRefused):
        _record(cluster, live, machine)
    elif machine.failed or machine.server:
        said = {}
        if isinstance(fault, ServerFault):
            said = {"reason": "InstanceStateError", "severity": "Error"}
        elif fault:
            said = {"reason": "InstanceCreateFailed", "severity": "Error", "message": str(fault)}
        conditions = with_condition(
            dig(live, "status", "conditions", default=[]), store.engine.now(), "InstanceReady", not fault, **said
        )
        status = {"ready": not fault, "instanceState": "ERROR" if fault else "ACTIVE", "conditions": conditions}
        store.set_status(OPENSTACK_SERVER, live, status)


def _record(cluster, server, machine):
    event = EVENT.new(
        f"{machine.name}.port",
        cluster.control_plane,
        involvedObject={**owner_reference(server), "namespace": cluster.control_plane},
        type="Warning",
        reason="Failedcreateport",
        message=f"Failed to create port {machine.fault.port}: {machine.fault}",
        count=machine.attempts,
        lastTimestamp=timestamp(cluster.engine.now()),
    )
    cluster.management.ensure(EVENT, event)


def withdraw(cluster, machine):
    """Events outlive what they are about."""
    cluster.management.delete(OPENSTACK_SERVER, machine.name, cluster.control_plane)
