"""Which machines a pool should have, and updates in place.

Follows openshift/hypershift: hypershift-operator/controllers/nodepool/capi.go for the MachineDeployment's strategy,
and control-plane-operator/hostedclusterconfigoperator/controllers/inplaceupgrader/inplaceupgrader.go.
"""

from ... import names
from ...engine import Controller
from ...formats import fnv
from ...kinds import NODE
from ...objects import annotations_of, dig
from .drain import drain
from .model import Machine

_CURRENT, _DESIRED = names.MCO + "currentConfig", names.MCO + "desiredConfig"
_STATE, _REASON = names.MCO + "state", names.MCO + "reason"


def _least_useful(machines):
    return sorted(machines, key=lambda machine: (not machine.healthy, machine.server is None))[::-1]


class Scaler(Controller):
    """MachineDeployments, MachineSets and the cluster autoscaler."""

    delays = {"capi.scale": 0.1}  # noqa: RUF012

    def start(self):
        self._made = 0

    def reconcile(self):
        for pool, deployment in self.cluster.deployments.items():
            if deployment.paused:
                continue
            demand = self.engine.knob_for("autoscale", pool)
            if deployment.limits and demand is not None:
                deployment.replicas = min(max(demand, deployment.limits[0]), deployment.limits[1])
            surplus, lacking = self._plan(deployment)
            if (surplus or lacking > 0) and self.due("capi.scale", pool):
                for machine in surplus:
                    machine.deleting = True
                deployment.machines += [self._machine(deployment) for _ in range(lacking)]
                self.cluster.deployments_changed()

    def _machine(self, deployment):
        self._made += 1
        machine_set = (
            "" if deployment.in_place else fnv(deployment.payload.hash + deployment.template["name"])[:5] + "-"
        )
        suffix = f"{(self._made * 40503 + int(fnv(deployment.uid), 16)) % 16**5:05x}"
        return Machine(f"{deployment.pool[:50]}-{machine_set}{suffix}", deployment.template, deployment.payload)

    def _plan(self, deployment):
        """The machines to delete, and how many to add."""
        replicas = deployment.replicas
        live = [machine for machine in deployment.machines if not machine.deleting]
        new = [machine for machine in live if deployment.is_current(machine)]
        old = _least_useful([machine for machine in live if not deployment.is_current(machine)])
        surplus = _least_useful(new)[: max(len(new) - replicas, 0)]
        if deployment.in_place or dig(deployment.management, "replace", "strategy") == "OnDelete":
            return surplus + old[: max(len(live) - replicas, 0)], replicas - len(deployment.machines)
        surge = deployment.allowance("replace", "rollingUpdate", "maxSurge", default=1, round_up=True)
        # Cluster API lets one machine go when both percentages round to nothing (mdutil.ResolveFenceposts).
        floor = replicas - (deployment.allowance("replace", "rollingUpdate", "maxUnavailable", default=0) or not surge)
        budget = len(live) - len(surplus) - max(floor, 0) - sum(not each.healthy for each in new if each not in surplus)
        spare = deployment.available - floor
        for machine in old[: max(budget, 0)]:
            if not machine.healthy or spare > 0:
                surplus.append(machine)
                spare -= machine.healthy
        return surplus, min(replicas - len(new), replicas + surge - len(deployment.machines))


class InPlaceUpgrader(Controller):
    delays = {"inplace.start": 0.3, "inplace.drain": 0.4, "inplace.reboot": 0.8, "inplace.finish": 0.2}  # noqa: RUF012

    def start(self):
        self._updating = {}  # SimNode: the payload that it was told to take

    def reconcile(self):
        for deployment in self.cluster.deployments.values():
            if deployment.in_place and not deployment.paused:
                with self.isolated():
                    self._pool(deployment)

    def _annotate(self, node, annotations, **more):
        self.guest.update(NODE, self.guest.get(NODE, node.name), {"metadata": {"annotations": annotations}, **more})

    def _pool(self, deployment):
        target, known = deployment.payload, self.cluster.nodes
        live = [machine for machine in deployment.machines if not machine.deleting]
        nodes = [known[machine.name] for machine in live if machine.registered and self.guest.get(NODE, machine.name)]
        failures = [self._update(node) for node in nodes if node in self._updating]
        failure = next(filter(None, failures), "")
        room = max(deployment.allowance("inPlace", "maxUnavailable", default=1), 1)
        room -= sum(node in self._updating for node in nodes)
        waiting = [node for node in nodes if node.payload != target and node not in self._updating]
        for node in waiting[: max(room, 0)] if deployment.serves(target) and not failure else ():
            if self.due("inplace.start", node.name):
                self._annotate(node, {_DESIRED: target.hash})
                self._updating[node] = target
        behind = sum((each.node or each).payload != target or each.node in self._updating for each in live)
        progress = (
            f"Nodepool update in progress. Target Config version: {target.hash}. "
            f"Total Nodes: {len(live)}. Upgraded: {len(live) - behind}"
        )
        state = (deployment.upgraded_to, failure, progress) if behind else (target, "", "")
        if state != (deployment.upgraded_to, deployment.upgrade_failure, deployment.upgrade_progress):
            deployment.upgraded_to, deployment.upgrade_failure, deployment.upgrade_progress = state
            self.cluster.deployments_changed()

    def _update(self, node):
        """The machine config daemon's next step. Returns why the node is degraded, if it is."""
        payload = self._updating[node]
        if node.payload == payload:
            if node.ready and self.due("inplace.finish", node.name):
                self._annotate(
                    node, {_CURRENT: payload.hash, _STATE: "Done", _REASON: ""}, spec={"unschedulable": None}
                )
                del self._updating[node]
        elif reason := node.knob("inplace_failure"):
            self._annotate(node, {_STATE: "Degraded", _REASON: str(reason)})
            return f"Node {node.name} in nodepool degraded: {reason}"
        elif node.running:
            if annotations_of(self.guest.get(NODE, node.name)).get(_STATE) != "Working":
                self._annotate(node, {_STATE: "Working", _REASON: ""})
            if drain(self.guest, node.name) and self.due("inplace.drain", node.name):
                node.shut_down()
        elif self.due("inplace.reboot", node.name):
            self.cluster.counts["reboots", node.pool] += 1
            node.boot(payload)
        return None
