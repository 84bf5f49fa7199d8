"""From a guest with ports on its nodes to allocatable VFs, and back."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

from ..._core.grace import plain, wait
from ..._core.task import Task
from ..._kube.client import Client
from ..._model.objects import is_terminating, name_of
from ..._model.operators import check_operator
from ..._model.resources import POD
from ..._olm.install import Install
from ..._olm.status import pod_trouble
from .attachments import plan_attachments
from .operator_config import daemon_trouble, plan_config
from .placement import Placement
from .policies import Policies
from .removal import SriovRemoval
from .state import CONFIG_NAME, OPERATOR_CONFIG, Network, Node, has_nodes, net_filter, read_nodes
from .status import check_nics, port_is_nowhere, unapplied, undiscovered
from .writes import write

# How long an edit that leaves no trace must look applied, where no restart of the device plugin confirms it.
_QUIET_SECONDS = 30


def converge_sriov(
    task: Task,
    guest: Client,
    settings: Mapping[str, Any],
    networks: list[Network],
    state: str = "present",
    pools: Collection[str] = (),
) -> dict[str, Any]:
    """`networks` are checked networks with `id` and `pools`, as attached_networks gives them.

    With the task's `purge`, absent also removes what is ours of other networks, unless a pool that is not among `pools`
    has them. Returns `ready`, `missing`, `postponed`, `disruptions`, `networks` and `operator`; absent adds `kept_for`.
    """
    nothing = {"ready": True, "missing": [], "postponed": [], "disruptions": [], "networks": [], "operator": None}
    work: _Deployment | SriovRemoval
    if state == "absent":
        work = SriovRemoval(task, guest, settings, networks, pools)
    elif networks:
        work = _Deployment(task, guest, settings, networks)
    else:
        return nothing
    if task.may_write():
        work.finish()
    return {**nothing, **work.result()}


class _Deployment:
    """Making one reports problems and plans; `finish` writes and waits."""

    def __init__(self, task: Task, client: Client, settings: Mapping[str, Any], networks: list[Network]) -> None:
        self._task, self._client, self._settings, self._namespace = task, client, settings, settings["namespace"]
        self._nodes = read_nodes(client, self._namespace)
        self._networks = [network for network in networks if has_nodes(network, self._nodes)]
        self._postponed = [f"the policy for {it['name']}" for it in networks if it not in self._networks]
        self._install = self._config = None
        start = len(task.plan.changes)
        self._live_config = client.get(OPERATOR_CONFIG, CONFIG_NAME, self._namespace)
        if self._nodes or self._networks:
            self._install = Install(task, client, check_operator(settings, task.problems))
            self._config = plan_config(task.plan, client, settings, self._live_config)
        else:
            self._postponed.insert(0, "the operator")
        self._check()
        self._policies = Policies(task, client, self._namespace, self._networks, self._nodes)
        self._check_placement()
        self._attachments = plan_attachments(task, client, networks)
        self._changes = task.plan.changes[start:]

    def _check(self) -> None:
        problems, where = self._task.problems, self._settings["where"]
        if self._postponed:
            reason = f"postponed until there are nodes: {', '.join(self._postponed)}"
            problems.warn("SR-IOV", None, reason, "Run again after scaling up")
        if self._live_config and is_terminating(self._live_config):
            reason = "holds a SriovOperatorConfig that is being deleted"
            problems.error(f"{where}.namespace", self._namespace, reason, "Run again once it is gone")
        check_nics(self._networks, self._nodes, problems)
        # In check mode the network and the nodes that have its port may be yet to come.
        for network in [] if self._task.check_mode else self._networks:
            if network["id"] is None:
                problems.error(f"{network['where']}.name", network["name"], "has no ID", "Create the network first")
            elif nowhere := port_is_nowhere(network, self._nodes):
                problems.error(network["where"], network["name"], nowhere)

    def _check_placement(self) -> None:
        if self._install:
            config = (self._config.after if self._config else self._live_config) or {}
            placement = Placement(self._task, self._settings, self._nodes, config.get("spec") or {})
            placement.check_operator(self._install.found)
            placement.check_webhooks(self._client, self._live_config, bool(self._config or self._policies.changes))
            placement.check_daemon(self._networks)

    def finish(self) -> None:
        task, client = self._task, self._client
        if self._install:
            self._install.finish()
        write(task, client, self._namespace, [self._config])
        plugins = None
        if self._policies.changes:
            wait(task, "the nodes to report their NICs", self._undiscovered)
            # The nodes have only now said what other policies hold.
            Policies(Task(task.params, problems=task.problems), client, self._namespace, self._networks, self._nodes)
            task.problems.raise_errors()
            if any(change.action == "update" for change in self._policies.changes):
                plugins = self._device_plugins()
            write(task, client, self._namespace, self._policies.changes)
        for change in self._attachments:
            change.apply()
        if plugins is not None:
            self._wait_for_restart(plugins)
        wait(task, "allocatable VFs", self._unapplied)

    def result(self) -> dict[str, Any]:
        operator: dict[str, Any] = self._install.result() if self._install else {"ready": True, "missing": []}
        lacking = [line for network in self._networks for line in unapplied(network, self._nodes)]
        missing = plain(list(dict.fromkeys(operator["missing"] + lacking)))
        return {
            "ready": operator["ready"] and not missing and all(change.done for change in self._changes),
            "missing": missing,
            "postponed": self._postponed,
            "disruptions": self._policies.disruptions,
            "operator": {key: operator.get(key) for key in ("csv", "version", "upgrade")},
            "networks": [self._describe(network) for network in self._networks],
        }

    def _describe(self, network: Network) -> dict[str, Any]:
        serving = (node for node in self._nodes if node.serves(network))
        return {
            **{key: network[key] for key in ("name", "id", "resource")},
            "policy": self._policies.names[network["name"]],
            "nodes": {
                node.name: {
                    "allocatable": int(node.allocatable(network["resource"])),
                    "pci_addresses": [nic["pciAddress"] for nic in node.nics_on(net_filter(network))],
                }
                for node in serving
            },
        }

    def _observe(self, lacks: Callable[[Network, list[Node]], list[str]]) -> list[str]:
        self._nodes = read_nodes(self._client, self._namespace)
        check_nics(self._networks, self._nodes, self._task.problems)
        self._task.problems.raise_errors()
        missing = list(dict.fromkeys(line for network in self._networks for line in lacks(network, self._nodes)))
        if missing and not all(node.nics for node in self._nodes):
            missing += daemon_trouble(self._live_config)
        return missing and missing + pod_trouble(self._client, self._namespace)

    def _undiscovered(self) -> list[str]:
        return self._observe(undiscovered)

    def _unapplied(self) -> list[str]:
        return self._observe(unapplied)

    def _device_plugins(self) -> dict[str, str]:
        """The UID of the device plugin's pod on each node whose VFs an edit changes."""
        edited = {name_of(change.before) for change in self._policies.changes if change.before}
        nodes = {
            node.name
            for network in self._networks
            for node in self._nodes
            if self._policies.names[network["name"]] in edited and node.serves(network)
        }
        pods = self._client.find(POD, self._namespace, "app=sriov-device-plugin")
        running = {pod["spec"].get("nodeName"): pod["metadata"]["uid"] for pod in pods}
        return {node: running.get(node, "") for node in nodes}

    def _wait_for_restart(self, before: dict[str, str]) -> None:
        """An edit of `isRdma` changes neither driver nor count, but each apply restarts the device plugin."""
        quiet_since = self._task.waiter.now()

        def observe() -> list[str]:
            nonlocal quiet_since
            plugins = self._device_plugins()
            missing, now = self._unapplied(), self._task.waiter.now()
            if missing:
                quiet_since = now
            elif now - quiet_since < _QUIET_SECONDS:
                old = [node for node, uid in plugins.items() if uid in ("", before.get(node))]
                return [f"node {node} has not restarted its device plugin" for node in sorted(old)]
            return missing

        wait(self._task, "the changed policies", observe)
