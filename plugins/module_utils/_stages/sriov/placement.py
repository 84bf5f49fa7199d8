"""Whether the pods of the SR-IOV operator will find nodes.

On a hosted cluster its two webhooks tolerate no taint, whatever the Subscription says, and the one for policies fails
closed (bindata/manifests/operator-webhook/ and webhook/ in openshift/sriov-network-operator).
"""

from __future__ import annotations

from ..._core.words import some
from ..._kube.client import ApiError, Client
from ..._model.objects import Object
from ..._model.sriov import AttachedNetwork, SriovSettings
from ..._olm.placement import repelled_everywhere
from ..._olm.state import Installation
from ..base import Context
from .operator_config import INJECTOR_GATE
from .state import CONFIG_NAME, OPERATOR_CONFIG, Node

NO_WEBHOOK = "so the operator's webhook has no node to run on"
ADD_A_WORKER = "Add a worker with no taint"


class Placement:
    """`config` is the SriovOperatorConfig's spec as it will be."""

    def __init__(self, ctx: Context, settings: SriovSettings, nodes: list[Node], config: Object) -> None:
        self._problems, self._settings, self._config = ctx.problems, settings, config
        self._nodes = ctx.platform.coming_nodes(ctx, (node.node for node in nodes))
        self._pool_of = ctx.platform.pool_of

    def check_operator(self, found: Installation) -> None:
        tainted = repelled_everywhere(self._nodes, found.operator.tolerations)
        if tainted and not (found.foreign or found.running):
            reason = f"{tainted}, so the operator has no node to run on"
            self._problems.error(self._path("tolerations"), None, reason, f"{ADD_A_WORKER}, or tolerate the taint")

    def check_webhooks(self, client: Client, live: Object | None, writes: bool) -> None:
        """`writes` says that the config or a policy is to be written. A pod that is older than its taint still runs."""
        tainted = repelled_everywhere(self._nodes)
        if not tainted:
            return
        registered = ((live or {}).get("spec") or {}).get("enableOperatorWebhook")
        where, reason = self._path("enable_webhook"), f"{tainted}, {NO_WEBHOOK}, and it has to admit each policy"
        remediation = f"{ADD_A_WORKER}, or set enable_webhook and enable_injector to false"
        if registered and not self._answers(client):
            report = self._problems.error if writes else self._problems.warn
            report(where, None, f"{reason}. It also refuses the edit that would turn it off", ADD_A_WORKER)
        elif self._config.get("enableOperatorWebhook"):
            (self._problems.warn if registered else self._problems.error)(where, None, reason, remediation)
        elif self._config.get("enableInjector"):
            closed = (self._config.get("featureGates") or {}).get(INJECTOR_GATE)
            fate = "that name a network are refused" if closed else "get only the VFs that they request"
            reason = f"{tainted}, so the injector has no node to run on, and pods {fate}"
            self._problems.warn(self._path("enable_injector"), None, reason, f"{ADD_A_WORKER}, or set it to false")

    def check_daemon(self, networks: list[AttachedNetwork]) -> None:
        selector = self._config.get("configDaemonNodeSelector") or {}
        nodes = (Node(node, None, self._pool_of(node)) for node in self._nodes)
        missed = [node.name for node in nodes if any(map(node.serves, networks)) and not node.has(selector)]
        if missed:
            labels = ",".join(f"{key}={value}" for key, value in selector.items())
            reason = f"runs the daemon only on nodes with {labels}, which leaves out {some(missed, 3)}"
            remediation = "Give their pool those labels, or take configDaemonNodeSelector out"
            self._problems.error(f"{OPERATOR_CONFIG.kind} {CONFIG_NAME}", None, reason, remediation)

    def _path(self, key: str) -> str:
        return f"{self._settings.where}.{key}"

    def _answers(self, client: Client) -> bool:
        """An empty edit of the config goes through the webhook too."""
        path, kind = (
            OPERATOR_CONFIG.path(CONFIG_NAME, self._settings.operator.namespace),
            "application/merge-patch+json",
        )
        try:
            client.request("PATCH", path, {}, {"dryRun": "All"}, content_type=kind, retry_timeout=0)
        except ApiError as error:
            return "failed calling webhook" not in error.message
        return True
