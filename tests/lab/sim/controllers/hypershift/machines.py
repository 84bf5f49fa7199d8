"""One machine's life: a server, a Node that gets the pool's labels once, and the end of both.

Follows openshift/hypershift: propagateLabelsAndTaintsToMachines in hypershift-operator/controllers/nodepool/capi.go,
and control-plane-operator/hostedclusterconfigoperator/controllers/node/node.go, which labels a Node only once.
"""

import json

from ... import names
from ...engine import Controller
from ...kinds import MACHINE, NODE, POD
from ...node import SimNode, free_address
from ...objects import annotations_of, condition, deleting, dig, with_condition
from . import servers
from .drain import drain
from .ignition import note_fetch, user_data_name

_FINALIZER = "machine.cluster.x-k8s.io"


class Machines(Controller):
    delays = {  # noqa: RUF012
        "capi.provision": 0.3,
        "capi.retry": 5,
        "machine.join": 0.5,
        "hypershift.labels": 0.2,
        "capi.drain": 0.3,
    }

    def reconcile(self):
        for deployment in self.cluster.deployments.values():
            for machine in list(deployment.machines):
                if not self._is_settled(deployment, machine):
                    with self.isolated():
                        self._advance(deployment, machine)
            states = [(each.name, each.readiness, each.health) for each in deployment.machines]
            progress = (deployment.upgrade_failure, deployment.upgrade_progress, deployment.complete)
            ignition = (dict(deployment.generated), len(deployment.reached))
            summary = (deployment.payload.hash, deployment.template, deployment.replicas, states, progress, ignition)
            if summary != deployment.summary:
                deployment.summary = summary
                self.cluster.deployments_changed()

    def stop(self):
        for deployment in self.cluster.deployments.values() if self.cluster.retired else ():
            for machine in deployment.machines:
                self.cluster.cloud.delete(machine.name)

    def _inputs(self, deployment, machine):
        live = self.management.get(MACHINE, machine.name, self.cluster.control_plane)
        return live, self.guest.get(NODE, machine.name), deployment.labels, deployment.taints

    def _is_settled(self, deployment, machine):
        return not machine.deleting and machine.settled_with == self._inputs(deployment, machine)

    def _advance(self, deployment, machine):
        live, api_node, *_ = self._inputs(deployment, machine)
        # Taking the knob away stands for the person who makes room and deletes the failed Machine.
        given_up = machine.no_host and not self.engine.knob_for("no_valid_host", deployment.pool)
        if given_up or (machine.published and (not live or deleting(live))):
            machine.deleting = True
        if machine.deleting:
            self.management.remove(MACHINE, live)
            self._retire(deployment, machine)
            return
        live = live or self._create(deployment, machine)
        if not machine.server and not machine.failed:
            self._provision(deployment, machine)
        if machine.server and not machine.node:
            self._join(deployment, machine)
        machine.registered = api_node is not None
        machine.healthy = dig(condition(api_node, "Ready"), "status") == "True"
        self._publish(deployment, machine, live)
        if api_node and names.LABELS_SYNCED in annotations_of(api_node):
            machine.settled_with = self._inputs(deployment, machine)
        elif api_node and self.due("hypershift.labels", machine.name):
            self._label(deployment, api_node)

    def _call(self, request):
        request.add_done_callback(lambda _request: self.cluster.deployments_changed())
        return request

    def _provision(self, deployment, machine):
        step = "capi.retry" if machine.attempts else "capi.provision"
        if machine.request is None and self.due(step, machine.name, machine.attempts):
            machine.attempts += 1
            machine.no_host = bool(self.engine.knob_for("no_valid_host", deployment.pool))
            template = {**machine.template, "no_host": machine.no_host}
            machine.request = self._call(self.cluster.cloud.boot(machine.name, template))
        if machine.request and machine.request.done():
            request, machine.request = machine.request, None
            machine.fault = request.exception()
            if machine.fault:
                self.wake_at = 0  # to start the timer of the next attempt
            else:
                machine.server = request.result()
                self.cluster.counts["boots", deployment.pool] += 1
            servers.publish(self.cluster, machine)

    def _join(self, deployment, machine):
        blocked = self.engine.knob_for("never_joins", machine.name, deployment.pool)
        if not blocked and deployment.serves(machine.payload) and self.due("machine.join", machine.name):
            note_fetch(self.cluster, deployment, machine.payload)
            address = free_address(self.cluster.nodes.values())
            node = SimNode(self.cluster, machine.name, deployment.pool, machine.server, address, machine.payload)
            node.zone = machine.template["zone"] or node.zone
            self.cluster.nodes[machine.name] = machine.node = node

    def _label(self, deployment, api_node):
        metadata = {
            "resourceVersion": api_node["metadata"]["resourceVersion"],
            "labels": {**deployment.labels, names.POOL: deployment.pool},
            "annotations": {names.LABELS_SYNCED: "true"},
        }
        taints = [{key: value for key, value in taint.items() if value} for taint in deployment.taints]
        spec = {"taints": dig(api_node, "spec", "taints", default=[]) + taints or None}
        self.guest.update(NODE, api_node, {"metadata": metadata, "spec": spec})

    def _metadata(self, deployment):
        labels = {f"managed.hypershift.openshift.io.{key}": value for key, value in deployment.labels.items()}
        labels["cluster.x-k8s.io/cluster-name"] = self.cluster.name
        labels["cluster.x-k8s.io/" + ("set-name" if deployment.in_place else "deployment-name")] = deployment.pool
        annotations = {
            names.POOL: f"{self.cluster.namespace}/{deployment.pool}",
            names.HYPERSHIFT + "nodePoolTaints": json.dumps(deployment.taints or None),
        }
        return {"labels": labels, "annotations": annotations}

    def _create(self, deployment, machine):
        spec = {
            "clusterName": self.cluster.name,
            "version": machine.payload.version,
            "bootstrap": {"dataSecretName": user_data_name(deployment.pool, machine.payload.hash)},
            "infrastructureRef": {"kind": "OpenStackMachine", "name": machine.name},
        }
        metadata = self._metadata(deployment)
        manifest = MACHINE.new(machine.name, self.cluster.control_plane, finalizers=[_FINALIZER], spec=spec, **metadata)
        servers.publish(self.cluster, machine)
        return self.management.create(MACHINE, manifest)

    def _publish(self, deployment, machine, live):
        state = (machine.readiness, machine.health, deployment.labels, deployment.taints)
        if state == machine.published or not live:
            return
        conditions = dig(live, "status", "conditions", default=[])
        for kind, fault in (("Ready", state[0]), ("InfrastructureReady", state[0]), ("NodeHealthy", state[1])):
            reason, message = fault or (None, None)
            conditions = with_condition(conditions, self.now(), kind, not fault, reason=reason, message=message or None)
        phase = "Running" if machine.registered else "Provisioned" if machine.server else "Provisioning"
        phase = "Deleting" if machine.deleting else phase
        patch, status = {"metadata": self._metadata(deployment)}, {"phase": phase, "conditions": conditions}
        if machine.server:
            patch["spec"] = {"providerID": f"openstack:///{machine.server.id}"}
        if machine.registered:
            status["nodeRef"] = {"apiVersion": "v1", "kind": "Node", "name": machine.name}
        self.management.set_status(MACHINE, self.management.update(MACHINE, live, patch), status)
        machine.published = state

    def _retire(self, deployment, machine):
        live = self.management.get(MACHINE, machine.name, self.cluster.control_plane)
        self._publish(deployment, machine, live)
        if not machine.drained:
            if machine.request and not machine.request.done():
                return
            if machine.registered and not (drain(self.guest, machine.name) and self.due("capi.drain", machine.name)):
                return
            if machine.request and not machine.request.exception():
                self.cluster.counts["boots", deployment.pool] += 1
            if machine.node:
                machine.node.shut_down()
            machine.drained, machine.request = True, None
        if machine.attempts:
            machine.request = machine.request or self._call(self.cluster.cloud.delete(machine.name))
            if not machine.request.done():
                return
            if machine.request.exception():
                if self.due("capi.retry", machine.name, machine.request):
                    machine.request, self.wake_at = None, 0
                return
        servers.withdraw(self.cluster, machine)
        self.cluster.nodes.pop(machine.name, None)
        self.cluster.nodes_changed()
        self.guest.remove(NODE, self.guest.get(NODE, machine.name))
        for pod in self.guest.list(POD):
            if pod["spec"].get("nodeName") == machine.name:
                self.guest.remove(POD, pod, grace=0)
        if live := self.management.get(MACHINE, machine.name, self.cluster.control_plane):
            self.management.set_finalizer(MACHINE, live, _FINALIZER, present=False)
        deployment.machines.remove(machine)
