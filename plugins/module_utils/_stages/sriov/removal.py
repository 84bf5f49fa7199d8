"""Takes down attachments, policies, the config and the operator, in the order that their finalizers need."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from ..._core.grace import wait
from ..._core.plan import Change
from ..._core.task import Task
from ..._core.words import some
from ..._kube.client import Client
from ..._kube.edits import plan_delete
from ..._model.networks import NODE_LABEL_PREFIX
from ..._model.objects import Object, annotations_of, describe, is_ours, is_terminating, labels_of, name_of
from ..._model.operators import check_operator
from ..._model.resources import ATTACHMENT, NAMESPACE, RESOURCE_ANNOTATION
from ..._model.workload.ownership import WORKLOAD_LABEL, goes_with
from ..._olm.namespaces import plan_namespace_removal
from ..._olm.removal import Removal, users_of
from ..._olm.state import read_installation
from ..._olm.status import missing_from
from .operator_config import plan_restore
from .policies import own_policies
from .state import CONFIG_NAME, OPERATOR_CONFIG, POLICY, Network, read_nodes
from .status import is_ready, unsettled
from .writes import write


class _Offer(NamedTuple):
    """A resource that is to go, our policy for it, the label of its nodes, and the pools that may lose it."""

    resource: str
    policy: Object | None
    label: str
    pools: set[str]


def _offers(
    networks: list[Network], policies: list[Object], attachments: list[Object], purged: Collection[str] | None
) -> list[_Offer]:
    """Those of the given networks. With `purged`, the site's pools, also each other that we made an object for."""
    own, offers = own_policies(networks, policies), []
    for network in networks:
        policy = own.get(network["name"])
        resource = _offered_by(policy) if policy else network["resource"]
        offers.append(_Offer(resource, policy, network["node_label"], {*network["pools"], *(purged or ())}))
    if purged is None:
        return offers
    others: list[tuple[str, Object | None]] = [
        (_offered_by(policy), policy) for policy in policies if is_ours(policy) and policy not in own.values()
    ]
    known = {offer.resource for offer in offers} | {resource for resource, _policy in others}
    others += [(resource, None) for resource in sorted(set(map(_resource_of, attachments)) - known)]
    return offers + [
        _Offer(resource, policy, NODE_LABEL_PREFIX + resource.partition("/")[2], set(purged))
        for resource, policy in others
    ]


def _offered_by(policy: Object) -> str:
    return f"openshift.io/{policy['spec']['resourceName']}"


def _resource_of(attachment: Object) -> str:
    return annotations_of(attachment).get(RESOURCE_ANNOTATION, "")


def _is_our_attachment(attachment: Object) -> bool:
    """One among a workload's manifests goes with that workload."""
    return is_ours(attachment) and WORKLOAD_LABEL not in labels_of(attachment)


class SriovRemoval:
    """Making one plans; `finish` writes and waits."""

    def __init__(
        self, task: Task, client: Client, settings: Mapping[str, Any], networks: list[Network], pools: Collection[str]
    ) -> None:
        self._task, self._client, self._namespace = task, client, settings["namespace"]
        self._found = read_installation(client, check_operator(settings, task.problems))
        self._policies: list[Change] = []
        self._released: set[str] = set()
        attachments = self._plan_networks(networks, pools)
        self._attachments = [plan_delete(task.plan, client, ATTACHMENT, item) for item in attachments]
        named = {item["namespace"] for network in networks for item in network["attachments"]}
        homes = sorted(named | {item["metadata"]["namespace"] for item in attachments})
        removals = (
            plan_namespace_removal(task, client, client.get(NAMESPACE, name))
            for name in homes
            if name != self._namespace
        )
        self._namespaces = [change for change in removals if change]
        self._config = self._plan_config()
        self._operator = Removal(task, client, self._found)
        # OLM takes the operator's node selector from the Subscription, and only the operator can release the nodes.
        if self._config and self._found.csv and not (self._found.subscription or self._found.running):
            mend = "Deploy once, which puts the Subscription back, and then remove it"
            task.problems.error(settings["package"], None, "has lost its Subscription, and does not run", mend)

    def _changes(self) -> list[Change]:
        return [*self._attachments, *self._policies, *self._namespaces, *filter(None, [self._config])]

    def finish(self) -> None:
        # Only its attachment leads a rerun to the namespace of a network that has left the site.
        write(self._task, self._client, self._namespace, [*self._namespaces, *self._attachments, *self._policies])
        # Without its config the operator would leave a node that it is draining cordoned.
        wait(self._task, "the nodes to give up their VFs", self._held)
        write(self._task, self._client, self._namespace, [self._config])
        wait(self._task, "the operator to clean up", self._left)
        self._operator.finish()

    def result(self) -> dict[str, Any]:
        result = self._operator.result()
        pending = not all(change.done for change in self._changes()) or (self._task.check_mode and bool(self._held()))
        return {**result, "ready": result["ready"] and not pending}

    def _plan_networks(self, networks: list[Network], pools: Collection[str]) -> list[Object]:
        """Plans the deletion of the policies, and returns the attachments that go."""
        task, client = self._task, self._client
        policies = client.find(POLICY, self._namespace)
        attachments = [item for item in client.find(ATTACHMENT) if not goes_with(item, task.earlier)]
        ours = list(filter(_is_our_attachment, attachments))
        offers = _offers(networks, policies, ours, pools if task.params.get("purge") else None)
        nodes = read_nodes(client, self._namespace) if offers else []
        unused, deleted = set(), []
        for offer in offers:
            sharing = {node.pool for node in nodes if node.pool and node.has({offer.label: "true"})} - offer.pools
            related = (item for item in attachments if _resource_of(item) == offer.resource)
            users = [describe(ATTACHMENT, item) for item in related if not _is_our_attachment(item)]
            users += [f"the pool {pool}" for pool in sorted(sharing)]
            if not sharing:
                unused.add(offer.resource)
            if offer.policy and users:
                task.problems.warn(describe(POLICY, offer.policy), None, f"is kept for {some(users)}")
            elif offer.policy:
                deleted.append(offer.policy)
        self._policies = [plan_delete(task.plan, client, POLICY, policy) for policy in deleted]
        staying = {_offered_by(policy) for policy in policies if policy not in deleted}
        self._released = {offer.resource for offer in offers} - staying
        named = {(item["namespace"], item["name"]) for network in networks for item in network["attachments"]}
        return [it for it in ours if (it["metadata"]["namespace"], name_of(it)) in named or _resource_of(it) in unused]

    def _plan_config(self) -> Change | None:
        config = self._client.get(OPERATOR_CONFIG, CONFIG_NAME, self._namespace)
        if config is None:
            return None
        users = set(users_of(self._task, self._client, self._found)) - {describe(OPERATOR_CONFIG, config)}
        if is_ours(config):
            return None if users else plan_delete(self._task.plan, self._client, OPERATOR_CONFIG, config)
        doomed = {change.target for change in self._policies}
        ours = {describe(POLICY, policy) for policy in filter(is_ours, self._client.find(POLICY, self._namespace))}
        return None if ours - doomed else plan_restore(self._task.plan, self._client, config)

    def _held(self) -> list[str]:
        config = self._client.get(OPERATOR_CONFIG, CONFIG_NAME, self._namespace)
        if self._found.csv is None or config is None or is_terminating(config):
            return []
        policies = set(map(name_of, self._client.find(POLICY, self._namespace)))
        leaving = bool(self._policies) or bool(self._config and self._config.action == "delete")
        missing = []
        for node in read_nodes(self._client, self._namespace):
            if not node.nics or not is_ready(node):
                continue
            stale = sorted({group.get("policyName", "") for group in node.groups()} - policies)
            offered = [resource for resource in sorted(self._released) if node.allocatable(resource) != "0"]
            busy = unsettled(node) if leaving or offered else None
            if stale or busy or offered:
                missing.append(busy or f"node {node.name} still has {', '.join(stale or offered)}")
        return missing and missing + self._operator_trouble()

    def _left(self) -> list[str]:
        going: list[tuple[Any, Object | None]] = [
            (OPERATOR_CONFIG, self._client.get(OPERATOR_CONFIG, CONFIG_NAME, self._namespace)),
            *((NAMESPACE, self._client.get(NAMESPACE, name_of(it.before or {}))) for it in self._namespaces),
        ]
        left = [
            f"{describe(kind, item)} waits for its finalizers" for kind, item in going if item and is_terminating(item)
        ]
        return left and left + self._operator_trouble()

    def _operator_trouble(self) -> list[str]:
        found = read_installation(self._client, self._found.operator)
        return [] if found.running else missing_from(self._client, found)
