"""The SR-IOV operator's controllers: its config and webhook, NodeStates, and networks.

Paths are in openshift/sriov-network-operator.
"""

import functools
import json

from ...admission import Webhook
from ...engine import Controller
from ...kinds import NAMESPACE, NODE, POD
from ...objects import deleting, dig, name_of
from ...olm import master_tolerations, repels, running_in
from ...sriov import (
    ATTACHMENT,
    CONFIG,
    DRAIN_STATE,
    NETWORK,
    NODE_STATE,
    PACKAGE,
    POLICY,
    policies_for,
    render,
    review,
    selects,
)

_CONFIG_FINALIZER = "operatorconfig.finalizers.sriovnetwork.openshift.io"
_NETWORK_FINALIZER = "netattdef.finalizers.sriovnetwork.openshift.io"
_WORKERS = {"node-role.kubernetes.io/worker": ""}


class Operator(Controller):
    """Does nothing at all without the config `default` (controllers/sriovoperatorconfig_controller.go)."""

    delays = {"sriov.webhook": 0.8, "sriov.state": 0.1, "sriov.render": 0.3, "sriov.linger": 1800}  # noqa: RUF012

    def start(self):
        hook = "operator-webhook.sriovnetwork.openshift.io"
        reviewer = functools.partial(review, self.cluster)
        self.webhook = Webhook(self.cluster, "sriov-operator-webhook-config", hook, (POLICY, CONFIG), reviewer)
        self._webhook_nodes = set()

    def stop(self):
        self.webhook.stop()

    def reconcile(self):
        namespace = running_in(self.guest, PACKAGE)
        config = namespace and self.guest.get(CONFIG, "default", namespace)
        if not config:
            return
        if deleting(config):
            self._clean_up(config, namespace)
            return
        self.guest.set_finalizer(CONFIG, config, _CONFIG_FINALIZER)
        if dig(config, "spec", "enableOperatorWebhook"):
            self.webhook.register()
            self.webhook.serving = self._place_webhook() and self.due("sriov.webhook", config["metadata"]["uid"])
        else:
            self._stop_webhook()
        if dig(config, "spec", "configurationMode") != "systemd":
            self._keep_states(config, namespace)

    def _place_webhook(self):
        """Whether it has a pod. On a hosted cluster its DaemonSet tolerates no taint, and it fails closed.

        bindata/manifests/operator-webhook/server.yaml and 003-webhook.yaml.
        """
        self._webhook_nodes = {
            name_of(node)
            for node in self.guest.list(NODE)
            if not repels(node, master_tolerations(self.cluster), running=name_of(node) in self._webhook_nodes)
        }
        return bool(self._webhook_nodes)

    def _stop_webhook(self):
        self.webhook.unregister()
        self._webhook_nodes = set()

    def _clean_up(self, config, namespace):
        """The finalizer removes the webhook (handleSriovOperatorConfigDeletion), and the config owns the rest.

        The garbage collector learns of a new kind only every half minute, so this does its part as well.
        """
        self._stop_webhook()
        for state in self.guest.list(NODE_STATE, namespace):
            self.guest.remove(NODE_STATE, state)
        for pod in self.guest.list(POD, namespace, {"app": "sriov-device-plugin"}):
            self.guest.remove(POD, pod, grace=0)
        self.guest.set_finalizer(CONFIG, config, _CONFIG_FINALIZER, present=False)

    def _keep_states(self, config, namespace):
        """controllers/sriovnetworknodepolicy_controller.go, syncAllSriovNetworkNodeStates and handleStaleNodeState."""
        selector = dig(config, "spec", "configDaemonNodeSelector") or _WORKERS
        nodes = {name_of(node): node for node in self.guest.list(NODE) if selects(selector, node)}
        for name, node in nodes.items():
            state = self.guest.get(NODE_STATE, name, namespace)
            with self.isolated():
                if state is None and self.due("sriov.state", name):
                    fresh = NODE_STATE.new(name, namespace, annotations={DRAIN_STATE: "Idle"}, owner=config, spec={})
                    self.guest.create(NODE_STATE, fresh)
                elif state:
                    wanted = render(policies_for(self.guest, namespace, node), state)
                    if wanted != dig(state, "spec", "interfaces", default=[]) and self.due("sriov.render", name):
                        self.guest.update(NODE_STATE, state, {"spec": {"interfaces": wanted or None}})
        for state in self.guest.list(NODE_STATE, namespace):
            if name_of(state) not in nodes and self.due("sriov.linger", name_of(state)):
                self.guest.remove(NODE_STATE, state)


class Networks(Controller):
    """A SriovNetwork gives an attachment once its namespace exists, and takes it along when it goes."""

    def reconcile(self):
        namespace = running_in(self.guest, PACKAGE)
        for network in self.guest.list(NETWORK, namespace) if namespace else ():
            with self.isolated():
                self._keep(network, network["spec"].get("networkNamespace") or namespace)

    def _keep(self, network, home):
        name = name_of(network)
        if deleting(network):
            self.guest.remove(ATTACHMENT, self.guest.get(ATTACHMENT, name, home))
        self.guest.set_finalizer(NETWORK, network, _NETWORK_FINALIZER, present=not deleting(network))
        if not deleting(network) and self.guest.get(NAMESPACE, home):
            config = {"name": name, "type": "sriov", "ipam": json.loads(network["spec"].get("ipam") or "{}")}
            marks = {"k8s.v1.cni.cncf.io/resourceName": f"openshift.io/{network['spec']['resourceName']}"}
            self.guest.ensure(ATTACHMENT, ATTACHMENT.new(name, home, None, marks, spec={"config": json.dumps(config)}))
