"""Runs the webhook's Deployment and registers the webhook, once OLM has installed the operator.

As upstream, the status names no generation: after an edit it goes on saying Available while the old ratios apply.
Paths are under pkg/ in openshift/cluster-resource-override-admission-operator.
"""

import base64
import hashlib
import json
from pathlib import Path

from ...admission import serve
from ...engine import Controller
from ...kinds import DEPLOYMENT, Kind
from ...objects import annotations_of, deleting, dig, with_condition
from ...olm import running_in
from .mutation import mutate

OVERRIDE = Kind(
    "operator.autoscaling.openshift.io/v1", "ClusterResourceOverride", "clusterresourceoverrides", namespaced=False
)
CONFIGURATION = Kind(
    "admissionregistration.k8s.io/v1",
    "MutatingWebhookConfiguration",
    "mutatingwebhookconfigurations",
    namespaced=False,
    has_status=False,
)
LIMIT_RANGE = Kind("v1", "LimitRange", "limitranges", has_status=False)

_NAME = "clusterresourceoverride"
_WEBHOOK = "clusterresourceoverrides.admission.autoscaling.openshift.io"
_HASH = f"{_NAME}.operator.autoscaling.openshift.io/configuration.hash"


class OverrideOperator(Controller):
    delays = {"override.notice": 0.5, "override.serve": 0.5}  # noqa: RUF012
    in_memory = False

    def start(self):
        self._server = self._percents = None

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()

    @property
    def serving(self):
        self.engine.refresh_knobs()
        return self._percents is not None and not self.knob("override_down", False)

    def answer(self, request):
        response = {"uid": request["uid"], "allowed": True}
        if request["operation"] != "CREATE":
            return response
        pod = mutate(request["object"], self._percents or {}, self.guest.list(LIMIT_RANGE, request["namespace"]))
        patch = json.dumps([{"op": "replace", "path": f"/{key}", "value": pod[key]} for key in ("metadata", "spec")])
        return {**response, "patchType": "JSONPatch", "patch": base64.b64encode(patch.encode()).decode()}

    def reconcile(self):
        override = self.guest.get(OVERRIDE, "cluster")
        if override is None or deleting(override):
            self._percents = None
            # The garbage collector does this too, but learns of a new kind only twice a minute.
            self.guest.remove(CONFIGURATION, self.guest.get(CONFIGURATION, _WEBHOOK))
            for deployment in self.guest.list(DEPLOYMENT, labels={_NAME: "true"}):
                self.guest.remove(DEPLOYMENT, deployment)
            return
        home = running_in(self.guest, _NAME)
        if not home:
            return
        self.guest.list(LIMIT_RANGE)  # fills the cache before the first review
        # The placement is part of it (apis/operator/v1/override.go, Hash).
        digest = hashlib.sha256(json.dumps(override["spec"], sort_keys=True).encode()).hexdigest()
        wanted = self._deployment(override, home, digest)
        live = self.guest.current(DEPLOYMENT, wanted)
        if not live or annotations_of(live).get(_HASH) != digest:
            if not self.due("override.notice", digest):
                return
            # Until the new pods are ready, no pod is overridden (clusterresourceoverride/internal/handlers/deploy.go).
            self.guest.remove(CONFIGURATION, self.guest.get(CONFIGURATION, _WEBHOOK))
            if live:
                wanted["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"]
                self.guest.request("PUT", DEPLOYMENT.path(_NAME, home), wanted)
            else:
                self.guest.create(DEPLOYMENT, wanted)
            live = None
        self._report(override, digest, self._roll(override, live, digest))

    def _roll(self, override, deployment, digest):
        """Whether the rollout is complete. The API server reaches the new pods only a little later."""
        status = dig(deployment, "status", default={})
        if deployment and not status.get("availableReplicas"):
            self._percents = None
        counts = {status.get(key) for key in ("replicas", "updatedReplicas", "availableReplicas")}
        if counts != {dig(deployment, "spec", "replicas", default=-1)}:
            return False
        if status["observedGeneration"] != deployment["metadata"]["generation"]:
            return False
        self.guest.ensure(CONFIGURATION, self._configuration(override))
        if self.due("override.serve", digest):
            self._percents = dig(override, "spec", "podResourceOverride", "spec", default={})
        return True

    def _report(self, override, digest, complete):
        why = {"reason": "DeploymentNotReady", "message": f"name={_NAME} waiting for deployment to complete"}
        conditions = dig(override, "status", "conditions", default=[])
        for kind, status in (("InstallReadinessFailure", not complete), ("Available", complete)):
            conditions = with_condition(conditions, self.now(), kind, status, **({} if complete else why))
        resources = {"deploymentRef": {"kind": DEPLOYMENT.kind, "name": _NAME}}
        if self.guest.get(CONFIGURATION, _WEBHOOK):
            resources["mutatingWebhookConfigurationRef"] = {"kind": CONFIGURATION.kind, "name": _WEBHOOK}
        status = {"conditions": conditions, "hash": {"configuration": digest}, "resources": resources}
        self.guest.set_status(OVERRIDE, override, status)

    def _deployment(self, override, namespace, digest):
        """asset/deployment.go. The override owns it."""
        placing, labels = dig(override, "spec", "deploymentOverrides", default={}), {_NAME: "true"}
        usual = {"node-role.kubernetes.io/master": ""} if self.cluster.release < (4, 23) else {}
        apart = {"labelSelector": {"matchLabels": labels}, "topologyKey": "kubernetes.io/hostname"}
        pod = {
            "nodeSelector": placing.get("nodeSelector") or usual,
            "tolerations": placing.get("tolerations", []),
            "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}},
            "containers": [{"name": _NAME, "image": "simulated"}],
        }
        spec = {
            "replicas": placing.get("replicas", 2),
            "selector": {"matchLabels": labels},
            "strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}},
            "template": {"metadata": {"labels": labels, "annotations": {_HASH: digest}}, "spec": pod},
        }
        return DEPLOYMENT.new(_NAME, namespace, labels, {_HASH: digest}, owner=override, spec=spec)

    def _configuration(self, override):
        """asset/webhookconfiguration.go."""
        authority = Path(self.cluster.settings["ca_file"])
        self._server = self._server or serve(self, authority.parent)
        rule = {"operations": ["CREATE", "UPDATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}
        webhook = {
            "name": _WEBHOOK,
            "clientConfig": {
                "url": f"https://127.0.0.1:{self._server.server_port}/",
                "caBundle": base64.b64encode(authority.read_bytes()).decode(),
            },
            "namespaceSelector": {
                "matchLabels": {f"{_WEBHOOK}/enabled": "true"},
                "matchExpressions": [{"key": "openshift.io/run-level", "operator": "NotIn", "values": ["0", "1"]}],
            },
            "objectSelector": {},
            "rules": [{**rule, "scope": "*"}],
            "matchPolicy": "Equivalent",
            "failurePolicy": "Fail",
            "timeoutSeconds": 5,
            "sideEffects": "None",
            "reinvocationPolicy": "IfNeeded",
            "admissionReviewVersions": ["v1"],
        }
        return CONFIGURATION.new(_WEBHOOK, owner=override, webhooks=[webhook])
