"""Plans one SriovNetworkNodePolicy for each network."""

from __future__ import annotations

import hashlib
import itertools
import re

from ..._core.plan import Change
from ..._core.task import Task
from ..._core.words import counted, some
from ..._kube.client import Client
from ..._kube.edits import plan_create, plan_edit
from ..._model.objects import Object, is_ours, name_of, new_object
from ..._model.pods import all_containers, amounts
from ..._model.resources import POD
from ..._model.sriov import AttachedNetwork
from .state import POLICY, Node, meaning, net_filter, policies_on, wanted_meaning

_RUNNING = "status.phase!=Succeeded,status.phase!=Failed"


def policy_name(network: str) -> str:
    """Stored format. The prefix also keeps a network called `default` from giving the one name that is ignored."""
    slug = re.sub(r"[^a-z0-9]+", "-", network.lower())[:48].strip("-")
    digest = "" if slug == network else hashlib.sha256(network.encode()).hexdigest()[:8]
    return "-".join(filter(None, ("cnf", slug, digest)))


def filter_of(policy: Object) -> str | None:
    return (policy["spec"].get("nicSelector") or {}).get("netFilter")


def own_policies(networks: list[AttachedNetwork], policies: list[Object]) -> dict[str, Object]:
    """Our policy for each network's name. That of a renamed network is known by its filter or its resource."""
    free = {name_of(policy): policy for policy in policies if is_ours(policy)}
    found = {
        network.name: free.pop(policy_name(network.name)) for network in networks if policy_name(network.name) in free
    }
    for by_filter in (True, False):
        for network, name in itertools.product(networks, list(free)):
            if network.name not in found and name in free:
                same_nics = filter_of(free[name]) == net_filter(network)
                if same_nics if by_filter else meaning(free[name]["spec"])[0] == network.resource_name:
                    found[network.name] = free.pop(name)
    return found


class Policies:
    """Making one reports problems and plans. `names` has the policy that serves each network."""

    def __init__(
        self, task: Task, client: Client, namespace: str, networks: list[AttachedNetwork], nodes: list[Node]
    ) -> None:
        self._task, self._client, self._namespace, self._nodes = task, client, namespace, nodes
        policies = client.find(POLICY, namespace)
        self._foreign = [policy for policy in policies if not is_ours(policy) and name_of(policy) != "default"]
        self.names: dict[str, str] = {}
        self.changes: list[Change] = []
        self.disruptions: list[str] = []
        own = own_policies(networks, policies)
        served = {name_of(own[network.name]): network for network in networks if network.name in own}
        for network in networks:
            for policy in filter(is_ours, policies):
                self._check_resource_is_free(network, policy, served.get(name_of(policy)))
            self._plan(network, own.get(network.name))

    def _check_resource_is_free(self, network: AttachedNetwork, policy: Object, served: AttachedNetwork | None) -> None:
        """`served` is the network for which this run keeps or edits the policy, if any.

        The operator merges policies of one resource name. The node label is named after the resource too, and on a node
        without its port a policy offers every spare NIC (renderDevicePluginConfigData). The pools get their labels
        before a policy can be edited, so two networks can swap names only on nodes that have both.
        """
        selects = network.node_label in (policy["spec"].get("nodeSelector") or {})
        if served:
            clashes = selects and not network.pools.keys() <= served.pools.keys()
            remediation = f"Give {served.name} its new resource_name in a run of its own first"
        else:
            clashes = selects or meaning(policy["spec"])[0] == network.resource_name
            remediation = f"Choose another, or delete that policy in '{self._namespace}' and its attachments first"
        if clashes:
            reason = f"is still offered by our policy {name_of(policy)}, so pods could get the VFs of another network"
            self._task.problems.error(f"{network.where}.resource_name", network.resource_name, reason, remediation)

    def _plan(self, network: AttachedNetwork, live: Object | None) -> None:
        serving = [node for node in self._nodes if node.serves(network)]
        equals = self._foreign_equals(network, serving)
        spec = {
            "resourceName": network.resource_name,
            "nodeSelector": {network.node_label: "true"},
            "nicSelector": {"netFilter": net_filter(network)},
            "numVfs": 1,
            "deviceType": network.device_type,
            "isRdma": network.rdma,
        }
        name = policy_name(network.name)
        if live:
            name = name_of(live)
            self._plan_edit(network, live, spec)
        elif serving and equals and all(_selected(node, equals) for node in serving):
            name = name_of(equals[0])
        elif name in map(name_of, self._foreign):
            reason = f"needs the policy name {name}, which somebody else's policy has"
            self._task.problems.error(f"{network.where}.name", network.name, reason, "Rename one of the two")
        else:
            manifest = new_object(POLICY, name, self._namespace, spec=spec)
            self.changes.append(plan_create(self._task.plan, self._client, POLICY, manifest))
        self.names[network.name] = name

    def _foreign_equals(self, network: AttachedNetwork, serving: list[Node]) -> list[Object]:
        """Other people's policies that do the same on these nodes. One that does something else is a problem."""
        equals, selector = [], net_filter(network)
        holders = policies_on(serving, selector)
        for policy in self._foreign:
            if not any(_selected(node, [policy]) for node in serving):
                continue
            same_nics = filter_of(policy) == selector or name_of(policy) in holders
            if same_nics and meaning(policy["spec"]) == wanted_meaning(network):
                equals.append(policy)
            elif same_nics or meaning(policy["spec"])[0] == network.resource_name:
                resource, device, rdma = meaning(policy["spec"])
                reason = (
                    f"somebody else's policy {name_of(policy)} already offers {'its' if same_nics else 'other'} NICs "
                    f"as {resource} ({device}{', RDMA' if rdma else ''})"
                )
                remediation = (
                    "Set resource_name, device_type and rdma to match" if same_nics else "Set another resource_name"
                )
                self._task.problems.error(network.where, network.name, reason, f"{remediation}, or remove that policy")
        return equals

    def _plan_edit(self, network: AttachedNetwork, live: Object, spec: Object) -> None:
        def differing(policy: Object) -> list[str]:
            held = {"deviceType": "netdevice", "isRdma": False, **policy["spec"]}
            return [field for field, value in spec.items() if held.get(field) != value]

        def edit(policy: Object) -> None:
            policy["spec"].update({field: spec[field] for field in differing(policy)})

        change = plan_edit(self._task.plan, self._client, POLICY, live, edit)
        if change is None:
            return
        self.changes.append(change)
        self._warn_of_new_nodes(network, live)
        effects = self._effects(network, live)
        if effects:
            reason = f"changing {', '.join(differing(live))} of the policy {name_of(live)} {' and '.join(effects)}"
            self.disruptions.append(reason)
            self._task.disrupts(network.where, reason)

    def _warn_of_new_nodes(self, network: AttachedNetwork, live: Object) -> None:
        """The policy can follow a resource to another network only once the nodes have that network's port."""
        lacking = any(node.serves(network) and not node.nics_on(net_filter(network)) for node in self._nodes)
        selects = network.node_label in (live["spec"].get("nodeSelector") or {})
        if lacking and selects and filter_of(live) != net_filter(network):
            reason = (
                f"until the pools have rolled, the policy {name_of(live)} still names the old network, and a new node "
                f"without a port there offers all its spare NICs as {network.resource}"
            )
            self._task.problems.warn(network.where, None, reason, "Delete that policy first to avoid it")

    def _effects(self, network: AttachedNetwork, live: Object) -> list[str]:
        """A NIC that a policy lets go of is reset, and the node is drained for that. Any other edit applies live."""
        moved = filter_of(live) != net_filter(network)
        held = [node for node in self._nodes if name_of(live) in (group.get("policyName") for group in node.groups())]
        # A new label has reached no node yet, and the old one leaves them before the policy can follow.
        relabelled = meaning(live["spec"])[0] != network.resource_name
        drained = [node.name for node in held if moved or relabelled or not node.serves(network)]
        effects = [f"drains {_listed(drained, 'node')}"] if drained else []
        if drained or meaning(live["spec"]) != wanted_meaning(network):
            pods = self._users(f"openshift.io/{live['spec']['resourceName']}", {node.name for node in held})
            effects += [f"takes VFs from {_listed(pods, 'pod')}"] if pods else []
        return effects

    def _users(self, resource: str, nodes: set[str]) -> list[str]:
        return [
            f"{pod['metadata']['namespace']}/{name_of(pod)}"
            for node in sorted(nodes)
            for pod in self._client.find(POD, fields=f"spec.nodeName={node},{_RUNNING}")
            if any(resource in amounts(container, "limits") for container in all_containers(pod["spec"]))
        ]


def _selected(node: Node, policies: list[Object]) -> bool:
    return any(node.has(policy["spec"].get("nodeSelector")) for policy in policies)


def _listed(names: list[str], noun: str) -> str:
    return f"{counted(len(names), noun)} ({some(names, 3)})"
