"""From a guest with ports on its nodes to allocatable VFs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ..._core.grace import wait
from ..._core.plan import Plan
from ..._core.waiting import Missing, texts
from ..._model.objects import Object, is_terminating, name_of
from ..._model.resources import POD
from ..._model.sriov import AttachedNetwork
from ..._olm.install import Install
from ..._olm.state import read_installation
from ..._olm.status import pod_trouble
from ..base import Stage
from .attachments import plan_attachments
from .input import SriovSpec, parse_sriov
from .operator_config import daemon_trouble, plan_config
from .placement import Placement
from .policies import Policies
from .state import CONFIG_NAME, OPERATOR_CONFIG, Node, has_nodes, net_filter, read_nodes
from .status import check_nics, port_is_nowhere, unapplied, undiscovered
from .writes import write

# How long an edit that leaves no trace must look applied, where no restart of the device plugin confirms it.
_QUIET_SECONDS = 30
NOTHING: Object = {"missing": [], "postponed": [], "disruptions": [], "networks": [], "operator": None}


class Sriov(Stage[SriovSpec]):
    name, needs = "sriov", ("pools",)
    parse = staticmethod(parse_sriov)

    def read(self) -> None:
        self._namespace, networks = self.spec.settings.operator.namespace, self.spec.networks
        self._nodes = read_nodes(self.ctx.platform, self._namespace) if networks else []
        self._networks = [network for network in networks if has_nodes(network, self._nodes)]
        self._postponed = [f"the policy for {it.name}" for it in networks if it not in self._networks]
        self._live_config = self.ctx.client.get(OPERATOR_CONFIG, CONFIG_NAME, self._namespace) if networks else None
        self._install: Install | None = None

    def plan(self) -> None:
        if not self.spec.networks:
            return
        ctx, client, settings = self.ctx, self.ctx.client, self.spec.settings
        self._config = None
        if self._nodes or self._networks:
            self._install = Install(ctx, client, read_installation(client, settings.operator))
            self._install.add_phase()
            self._config = plan_config(ctx.plan, client, settings, self._live_config)
        else:
            self._postponed.insert(0, "the operator")
        self._check()
        self._policies = Policies(ctx, client, self._namespace, self._networks, self._nodes)
        self._check_placement()
        self._plugins: dict[str, str] | None = None
        through_webhook = partial(write, ctx, client, self._namespace)
        ctx.plan.phase([self._config], write=through_webhook, then=self._wait_for_nics)
        ctx.plan.phase(self._policies.changes, write=through_webhook)
        ctx.plan.phase(plan_attachments(ctx, client, self.spec.networks), then=self._wait_for_vfs)

    def _check(self) -> None:
        problems, where = self.ctx.problems, self.spec.settings.where
        if self._postponed:
            reason = f"postponed until there are nodes: {', '.join(self._postponed)}"
            problems.warn("SR-IOV", None, reason, "Run again after scaling up")
        if self._live_config and is_terminating(self._live_config):
            reason = "holds a SriovOperatorConfig that is being deleted"
            problems.error(f"{where}.namespace", self._namespace, reason, "Run again once it is gone")
        check_nics(self._networks, self._nodes, problems)
        # In check mode the network and the nodes that have its port may be yet to come.
        for network in [] if self.ctx.check_mode else self._networks:
            if network.id is None:
                problems.error(f"{network.where}.name", network.name, "has no ID", "Create the network first")
            elif nowhere := port_is_nowhere(network, self._nodes):
                problems.error(network.where, network.name, nowhere)

    def _check_placement(self) -> None:
        if self._install:
            config = (self._config.after if self._config else self._live_config) or {}
            placement = Placement(self.ctx, self.spec.settings, self._nodes, config.get("spec") or {})
            placement.check_operator(self._install.found)
            placement.check_webhooks(self.ctx.client, self._live_config, bool(self._config or self._policies.changes))
            placement.check_daemon(self._networks)

    def _wait_for_nics(self) -> None:
        if self._policies.changes:
            wait(self.ctx, "the nodes to report their NICs", self._undiscovered)
            # The nodes have only now said what other policies hold.
            recheck = replace(self.ctx, plan=Plan(problems=self.ctx.problems))
            Policies(recheck, self.ctx.client, self._namespace, self._networks, self._nodes)
            self.ctx.problems.raise_errors()
            if any(change.action == "update" for change in self._policies.changes):
                self._plugins = self._device_plugins()

    def _wait_for_vfs(self) -> None:
        if self._plugins is not None:
            self._wait_for_restart(self._plugins)
        wait(self.ctx, "allocatable VFs", self._unapplied)

    def unready(self) -> list[str]:
        lacking = texts([line for network in self._networks for line in unapplied(network, self._nodes)])
        return list(dict.fromkeys((self._install.missing if self._install else []) + lacking))

    def result(self) -> Mapping[str, Any]:
        if not self.spec.networks:
            return NOTHING
        return {
            "missing": self.unready(),
            "postponed": self._postponed,
            "disruptions": self._policies.disruptions,
            "operator": self._install.result() if self._install else dict.fromkeys(("csv", "version", "upgrade")),
            "networks": [self._describe(network) for network in self._networks],
        }

    def _describe(self, network: AttachedNetwork) -> dict[str, Any]:
        serving = (node for node in self._nodes if node.serves(network))
        return {
            "name": network.name,
            "id": network.id,
            "resource": network.resource,
            "policy": self._policies.names[network.name],
            "nodes": {
                node.name: {
                    "allocatable": int(node.allocatable(network.resource)),
                    "pci_addresses": [nic["pciAddress"] for nic in node.nics_on(net_filter(network))],
                }
                for node in serving
            },
        }

    def _observe(self, lacks: Callable[[AttachedNetwork, list[Node]], list[Missing]]) -> list[Missing]:
        self._nodes = read_nodes(self.ctx.platform, self._namespace)
        check_nics(self._networks, self._nodes, self.ctx.problems)
        self.ctx.problems.raise_errors()
        missing = list({str(line): line for one in self._networks for line in lacks(one, self._nodes)}.values())
        if missing and not all(node.nics for node in self._nodes):
            missing += daemon_trouble(self._live_config)
        return missing and [*missing, *pod_trouble(self.ctx.client, self._namespace)]

    def _undiscovered(self) -> list[Missing]:
        return self._observe(undiscovered)

    def _unapplied(self) -> list[Missing]:
        return self._observe(unapplied)

    def _device_plugins(self) -> dict[str, str]:
        """The UID of the device plugin's pod on each node whose VFs an edit changes."""
        edited = {name_of(change.before) for change in self._policies.changes if change.before}
        nodes = {
            node.name
            for network in self._networks
            for node in self._nodes
            if self._policies.names[network.name] in edited and node.serves(network)
        }
        pods = self.ctx.client.find(POD, self._namespace, "app=sriov-device-plugin")
        running = {pod["spec"].get("nodeName"): pod["metadata"]["uid"] for pod in pods}
        return {node: running.get(node, "") for node in nodes}

    def _wait_for_restart(self, before: dict[str, str]) -> None:
        """An edit of `isRdma` changes neither driver nor count, but each apply restarts the device plugin."""
        quiet_since = self.ctx.waiter.now()

        def observe() -> list[Missing]:
            nonlocal quiet_since
            plugins = self._device_plugins()
            missing, now = self._unapplied(), self.ctx.waiter.now()
            if missing:
                quiet_since = now
            elif now - quiet_since < _QUIET_SECONDS:
                old = [node for node, uid in plugins.items() if uid in ("", before.get(node))]
                return [f"node {node} has not restarted its device plugin" for node in sorted(old)]
            return missing

        wait(self.ctx, "the changed policies", observe)
