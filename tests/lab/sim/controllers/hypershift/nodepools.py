"""HyperShift's NodePool controller. A pass comes a while after its cause, and stops at the first blocker.

Follows openshift/hypershift, hypershift-operator/controllers/nodepool/: nodepool_controller.go for the order of a
pass and for a pause, which ends by itself and lets tuning through; capi.go for what is recorded when a rollout
completes; openstack.go for ValidPlatformImage, which is True while the release's image is still being uploaded.
"""

from ... import names
from ...cluster import minor_of
from ...engine import Controller
from ...formats import Invalid
from ...kinds import CONFIG_MAP, NODE_POOL, SECRET, owner_reference
from ...objects import annotations_of, deleting, dig, labels_of, name_of
from .conditions import Conditions
from .ignition import token_name, write_secrets
from .inputs import Inputs, paused_until
from .mirrors import Mirrors
from .model import Deployment

FINALIZER = names.HYPERSHIFT + "finalizer"


def generated_configs(config_maps):
    return [
        (name_of(each), each["data"]["config"]) for each in config_maps if names.GENERATED_CONFIG in labels_of(each)
    ]


def _versions(objects):
    return [obj and obj["metadata"]["resourceVersion"] for obj in objects]


class NodePools(Controller):
    delays = {"hypershift.notice": 0.5, "hypershift.pass": 0.1}  # noqa: RUF012

    def start(self):
        self._seen = {}

    def pools(self):
        found = self.management.list(NODE_POOL, self.cluster.namespace)
        return [pool for pool in found if pool["spec"]["clusterName"] == self.cluster.name]

    def reconcile(self):
        outputs = {}
        for config_map in self.management.list(CONFIG_MAP, self.cluster.control_plane):
            outputs.setdefault(labels_of(config_map).get(names.POOL), []).append(config_map)
        pools = {name_of(pool): pool for pool in self.pools()}
        for name, deployment in list(self.cluster.deployments.items()):
            if dig(pools.get(name), "metadata", "uid") != deployment.uid:  # somebody took its finalizer off
                pools.pop(name, None)
                self._clean_up(name, outputs.get(name, ()))
        for name, pool in pools.items():
            with self.isolated():
                if not deleting(pool):
                    self._consider(pool, outputs.get(name, ()))
                elif self.due("hypershift.notice", name) and self._clean_up(name, outputs.get(name, ())):
                    self.management.set_finalizer(NODE_POOL, pool, FINALIZER, present=False)

    def stop(self):
        for pool in self.pools() if self.cluster.retired else ():
            self.management.remove(NODE_POOL, self.management.set_finalizer(NODE_POOL, pool, FINALIZER, present=False))

    def _consider(self, pool, outputs):
        hosted, name = self.cluster.hosted_cluster, name_of(pool)
        if not hosted:
            return
        inputs, deployment = Inputs(self.cluster, pool), self.cluster.deployments.get(name)
        paused = paused_until(pool) > self.now()
        if paused:
            self.wake_at = min(self.wake_at, paused_until(pool))
        named = [config_map for _name, config_map in inputs.referenced("config") + inputs.referenced("tuningConfig")]
        asked = (pool["metadata"]["uid"], pool["metadata"]["generation"], paused, _versions([hosted, *named]))
        heard = (
            annotations_of(pool),
            dig(pool, "status", "version"),
            _versions(outputs),
            deployment and deployment.summary,
        )
        seen = self._seen.get(name, (None, None))
        if seen != (asked, heard) and self.due("hypershift.pass" if seen[0] == asked else "hypershift.notice", name):
            Pass(self, inputs, outputs, paused).run()
            self._seen[name] = (asked, heard)
            self.wake_at = 0

    def _clean_up(self, name, outputs):
        """True once nothing of the pool is left."""
        for config_map in outputs:
            self.management.remove(CONFIG_MAP, config_map)
        deployment = self.cluster.deployments.get(name)
        if deployment and (deployment.replicas or deployment.paused):
            deployment.replicas, deployment.limits, deployment.paused = 0, None, False
            self.cluster.deployments_changed()
        if deployment and deployment.machines:
            return False
        self.cluster.deployments.pop(name, None)
        self._seen.pop(name, None)
        for secret in self.management.list(SECRET, self.cluster.control_plane):
            if annotations_of(secret).get(names.POOL) == f"{self.cluster.namespace}/{name}":
                self.management.remove(SECRET, secret)
        return True


class Pass:
    def __init__(self, controller, inputs, outputs, paused):
        self.cluster, self.store = controller.cluster, controller.management
        self.inputs, self.outputs, self.paused = inputs, outputs, paused
        self.deployment = self.cluster.deployments.get(inputs.name)
        self.conditions = Conditions(inputs.pool, controller.now())
        self.annotations = dict(annotations_of(inputs.pool))
        self.status = {"replicas": 0, **inputs.pool.get("status", {})}

    def run(self):
        pool = self.store.set_finalizer(NODE_POOL, self.inputs.pool, FINALIZER)
        payload = self._signals()
        if payload and self._tuning():
            self._machines(payload)
        known = annotations_of(self.inputs.pool)
        metadata = {"ownerReferences": pool["metadata"].get("ownerReferences")}
        metadata["ownerReferences"] = metadata["ownerReferences"] or [owner_reference(self.cluster.hosted_cluster)]
        if changed := {key: value for key, value in self.annotations.items() if known.get(key) != value}:
            metadata["annotations"] = changed
        pool = self.store.update(NODE_POOL, pool, {"metadata": metadata})
        self.store.set_status(NODE_POOL, pool, {**self.status, "conditions": self.conditions.all()})

    def _signals(self):
        """Sets the conditions that come before any work. Returns the target payload, or None at a blocker."""
        inputs, conditions, deployment = self.inputs, self.conditions, self.deployment
        scaling = inputs.spec.get("autoScaling")
        limits = scaling and f"Maximum nodes: {scaling['max']}, Minimum nodes: {scaling['min']}"
        conditions.set("AutoscalingEnabled", bool(scaling), limits)
        conditions.set("UpdateManagementEnabled", True)
        try:
            inputs.check_release()
        except Invalid as error:
            return conditions.invalid("ValidReleaseImage", f"Failed to get release image: {error}")
        conditions.set("ValidReleaseImage", True, f"Using release image: {inputs.spec['release']['image']}")
        if inputs.spec.get("arch", "amd64") != "amd64":
            message = f"CPU arch {inputs.spec['arch']} is not supported for platform: OpenStack, use 'amd64' instead"
            return conditions.set("ValidArchPlatform", False, message, "InvalidArchPlatform")
        conditions.set("ValidArchPlatform", True)
        self._activity()
        try:
            payload = inputs.payload(generated_configs(self.outputs))
        except Invalid as error:
            return conditions.invalid("ValidMachineConfig", error)
        conditions.set("ValidMachineConfig", True)
        message = f"Updating config in progress. Target config: {payload.config_hash}"
        outdated = self.annotations.get(names.CURRENT_CONFIG) != payload.config_hash
        conditions.updating("UpdatingConfig", outdated, message, deployment)
        message = f"Updating version in progress. Target version: {payload.version}"
        conditions.updating("UpdatingVersion", self.status.get("version") != payload.version, message, deployment)
        conditions.ignition(deployment, payload, token_name(inputs.name, payload.hash))
        conditions.machines(deployment.machines if deployment else [])
        conditions.set("ValidPlatformConfig", True, "All is well")
        conditions.set("ValidPlatformImage", True)
        return payload

    def _activity(self):
        until = self.inputs.spec.get("pausedUntil")
        if self.paused:
            message = "Reconciliation paused until" + (" field removed" if until == "true" else f": {until}")
            self.conditions.set("ReconciliationActive", False, message, "ReconciliationPaused")
        else:
            self.conditions.set(
                "ReconciliationActive", True, "Reconciliation active on resource", "ReconciliationActive"
            )
        if self.cluster.release[1] - minor_of(self.inputs.version)[1] > 3:
            message = f"NodePool version {self.inputs.version} is over 3 minor versions behind the control plane"
            self.conditions.set("SupportedVersionSkew", False, message, "UnsupportedSkew")
        else:
            self.conditions.set("SupportedVersionSkew", True, "Release image version is valid")

    def _tuning(self):
        if not self.inputs.tunes:
            return True
        mirrors = Mirrors(self.inputs, self.outputs)
        try:
            mirrors.kubelet_configs()
        except Invalid as error:
            return self.conditions.invalid("ValidMachineConfig", error)
        try:
            tuneds, profile = self.inputs.tuning()
        except Invalid as error:
            return self.conditions.invalid("ValidTuningConfig", error)
        self.conditions.set("ValidTuningConfig", True)
        mirrors.tuning(tuneds, profile)
        if profile:
            self.conditions.copy_profile_status(mirrors.labelled(names.PROFILE_STATUS))
        else:
            self.conditions.drop_profile_status()
        return True

    def _machines(self, payload):
        inputs, spec = self.inputs, self.inputs.spec
        rolling = dig(spec, "management", "replace", "rollingUpdate", default={})
        if not inputs.in_place and (rolling.get("maxSurge"), rolling.get("maxUnavailable", 0)) == (0, 0):
            return  # Cluster API's webhook refuses the MachineDeployment, and no condition says so
        deployment = self.deployment or Deployment(inputs.name, inputs.pool["metadata"]["uid"], inputs.in_place)
        before = dict(vars(deployment))
        deployment.paused = self.paused
        if not self.paused:
            write_secrets(inputs, deployment, payload)
            template = inputs.template()
            outdated = self.annotations.get(names.MACHINE_TEMPLATE) != template["name"]
            message = f"platform machine template update in progress. Target template: {template['name']}"
            self.conditions.set("UpdatingPlatformMachineTemplate", outdated, outdated and message)
            self.conditions.set("AutorepairEnabled", bool(spec["management"].get("autoRepair")))
            self._size(deployment)
            deployment.management = spec["management"]
            deployment.labels, deployment.taints = spec.get("nodeLabels") or {}, spec.get("taints") or []
            if (deployment.payload, deployment.template) == (payload, template):
                self._report(deployment)
            else:
                rolls = deployment.machines and (deployment.payload != payload or not deployment.in_place)
                self.cluster.counts["rollouts", inputs.name] += bool(rolls)
                deployment.payload, deployment.template = payload, template
                deployment.upgraded_to = deployment.upgraded_to or payload
            self.cluster.deployments[inputs.name] = deployment
        if vars(deployment) != before:
            self.cluster.deployments_changed()

    def _size(self, deployment):
        scaling = self.inputs.spec.get("autoScaling")
        deployment.limits = scaling and (scaling["min"], scaling["max"])
        if scaling:
            deployment.replicas = min(max(deployment.replicas, scaling["min"]), scaling["max"])
        else:
            deployment.replicas = self.inputs.spec.get("replicas") or 0

    def _report(self, deployment):
        if deployment.complete:
            self.status["version"] = deployment.payload.version
            self.annotations[names.CURRENT_CONFIG] = deployment.payload.config_hash
            self.annotations[names.CURRENT_CONFIG_VERSION] = deployment.payload.hash
            self.annotations[names.MACHINE_TEMPLATE] = deployment.template["name"]
        available = self.status["replicas"] = deployment.available
        needed = deployment.replicas - deployment.allowance("replace", "rollingUpdate", "maxUnavailable", default=0)
        if available >= needed:
            self.conditions.set("Ready", True)
        else:
            message = f"Minimum availability requires {needed} replicas, current {available} available"
            self.conditions.set("Ready", False, message, "WaitingForAvailableMachines")
