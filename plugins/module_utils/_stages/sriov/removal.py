"""Takes down attachments, policies, the config and the operator, in the order that their finalizers need."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any, NamedTuple

from ..._core.grace import wait
from ..._core.plan import Change
from ..._core.waiting import Missing, texts
from ..._core.words import some
from ..._kube.edits import plan_delete
from ..._model.networks import NODE_LABEL_PREFIX
from ..._model.objects import Object, annotations_of, describe, is_ours, is_ready, is_terminating, labels_of, name_of
from ..._model.resources import ATTACHMENT, NAMESPACE, RESOURCE_ANNOTATION
from ..._model.sriov import AttachedNetwork
from ..._model.workload.ownership import WORKLOAD_LABEL, goes_with
from ..._olm.namespaces import plan_namespace_removal
from ..._olm.removal import Removal, users_of
from ..._olm.state import read_installation
from ..._olm.status import missing_from
from ..base import Stage
from .input import SriovSpec, parse_sriov
from .operator_config import plan_restore
from .policies import own_policies
from .stage import NOTHING
from .state import CONFIG_NAME, OPERATOR_CONFIG, POLICY, read_nodes
from .status import busy_reason
from .writes import write


class _Offer(NamedTuple):
    """A resource that is to go, our policy for it, the label of its nodes, and the pools that may lose it."""

    resource: str
    policy: Object | None
    label: str
    pools: set[str]


def _offers(
    networks: list[AttachedNetwork], policies: list[Object], attachments: list[Object], purged: Collection[str] | None
) -> list[_Offer]:
    """Those of the given networks. With `purged`, the site's pools, also each other that we made an object for."""
    own, offers = own_policies(networks, policies), []
    for network in networks:
        policy = own.get(network.name)
        resource = offered_by(policy) if policy else network.resource
        offers.append(_Offer(resource, policy, network.node_label, {*network.pools, *(purged or ())}))
    if purged is None:
        return offers
    others: list[tuple[str, Object | None]] = [
        (offered_by(policy), policy) for policy in policies if is_ours(policy) and policy not in own.values()
    ]
    known = {offer.resource for offer in offers} | {resource for resource, _policy in others}
    others += [(resource, None) for resource in sorted(set(map(resource_of, attachments)) - known)]
    return offers + [
        _Offer(resource, policy, NODE_LABEL_PREFIX + resource.partition("/")[2], set(purged))
        for resource, policy in others
    ]


def offered_by(policy: Object) -> str:
    return f"openshift.io/{policy['spec']['resourceName']}"


def resource_of(attachment: Object) -> str:
    return annotations_of(attachment).get(RESOURCE_ANNOTATION, "")


def is_our_attachment(attachment: Object) -> bool:
    """One among a workload's manifests goes with that workload."""
    return is_ours(attachment) and WORKLOAD_LABEL not in labels_of(attachment)


class SriovRemoval(Stage[SriovSpec]):
    name = "sriov"
    parse = staticmethod(parse_sriov)

    def read(self) -> None:
        self._namespace = self.spec.settings.operator.namespace
        self._found = read_installation(self.ctx.client, self.spec.settings.operator)

    def plan(self) -> None:
        task, client, networks = self.ctx, self.ctx.client, self.spec.networks
        self._policies: list[Change] = []
        self._released: set[str] = set()
        attachments = self._plan_networks(networks, self.spec.pools)
        deletions = [plan_delete(task.plan, client, ATTACHMENT, item) for item in attachments]
        named = {item.namespace for network in networks for item in network.attachments}
        homes = sorted(named | {item["metadata"]["namespace"] for item in attachments})
        removals = (
            plan_namespace_removal(task, client, client.get(NAMESPACE, name))
            for name in homes
            if name != self._namespace
        )
        self._namespaces = [change for change in removals if change]
        self._plan_rest(deletions)

    def _plan_rest(self, deletions: list[Change]) -> None:
        """The config and the operator, and the phases of all that goes."""
        task, client, settings = self.ctx, self.ctx.client, self.spec.settings
        self._config = self._plan_config()
        self._operator = Removal(task, client, self._found)
        # OLM takes the operator's node selector from the Subscription, and only the operator can release the nodes.
        if self._config and self._found.csv and not (self._found.subscription or self._found.running):
            remediation = "Deploy once, which puts the Subscription back, and then remove it"
            task.problems.error(
                settings.operator.package, None, "has lost its Subscription, and does not run", remediation
            )
        through_webhook = partial(write, task, client, self._namespace)
        # Only its attachment leads a rerun to the namespace of a network that has left the site. And without its config
        # the operator would leave a node that it is draining cordoned.
        released = partial(wait, task, "the nodes to give up their VFs", self._held)
        task.plan.phase([*self._namespaces, *deletions, *self._policies], write=through_webhook, then=released)
        cleaned = partial(wait, task, "the operator to clean up", self._left)
        task.plan.phase([self._config], write=through_webhook, then=cleaned)
        self._operator.add_phase()

    def unready(self) -> list[str]:
        return self._operator.missing + (texts(self._held()) if self.ctx.check_mode else [])

    def result(self) -> Mapping[str, Any]:
        return {**NOTHING, "kept_for": self._operator.kept_for}

    def _plan_networks(self, networks: list[AttachedNetwork], pools: Collection[str]) -> list[Object]:
        """Plans the deletion of the policies, and returns the attachments that go."""
        task, client = self.ctx, self.ctx.client
        policies = client.find(POLICY, self._namespace)
        attachments = [item for item in client.find(ATTACHMENT) if not goes_with(item, task.earlier)]
        ours = list(filter(is_our_attachment, attachments))
        offers = _offers(networks, policies, ours, pools if self.spec.purge else None)
        nodes = read_nodes(self.ctx.platform, self._namespace) if offers else []
        unused, deleted = set(), []
        for offer in offers:
            sharing = {node.pool for node in nodes if node.pool and node.has({offer.label: "true"})} - offer.pools
            related = (item for item in attachments if resource_of(item) == offer.resource)
            users = [describe(ATTACHMENT, item) for item in related if not is_our_attachment(item)]
            users += [f"the pool {pool}" for pool in sorted(sharing)]
            if not sharing:
                unused.add(offer.resource)
            if offer.policy and users:
                task.problems.warn(describe(POLICY, offer.policy), None, f"is kept for {some(users)}")
            elif offer.policy:
                deleted.append(offer.policy)
        self._policies = [plan_delete(task.plan, client, POLICY, policy) for policy in deleted]
        staying = {offered_by(policy) for policy in policies if policy not in deleted}
        self._released = {offer.resource for offer in offers} - staying
        named = {(item.namespace, item.name) for network in networks for item in network.attachments}
        return [it for it in ours if (it["metadata"]["namespace"], name_of(it)) in named or resource_of(it) in unused]

    def _plan_config(self) -> Change | None:
        config = self.ctx.client.get(OPERATOR_CONFIG, CONFIG_NAME, self._namespace)
        if config is None:
            return None
        users = set(users_of(self.ctx, self.ctx.client, self._found)) - {describe(OPERATOR_CONFIG, config)}
        if is_ours(config):
            return None if users else plan_delete(self.ctx.plan, self.ctx.client, OPERATOR_CONFIG, config)
        deleted = {change.target for change in self._policies}
        ours = {describe(POLICY, policy) for policy in filter(is_ours, self.ctx.client.find(POLICY, self._namespace))}
        return None if ours - deleted else plan_restore(self.ctx.plan, self.ctx.client, config)

    def _held(self) -> list[Missing]:
        config = self.ctx.client.get(OPERATOR_CONFIG, CONFIG_NAME, self._namespace)
        if self._found.csv is None or config is None or is_terminating(config):
            return []
        policies = set(map(name_of, self.ctx.client.find(POLICY, self._namespace)))
        leaving = bool(self._policies) or bool(self._config and self._config.action == "delete")
        missing: list[Missing] = []
        for node in read_nodes(self.ctx.platform, self._namespace):
            if not node.nics or not is_ready(node.node):
                continue
            stale = sorted({group.get("policyName", "") for group in node.groups()} - policies)
            offered = [resource for resource in sorted(self._released) if node.allocatable(resource) != "0"]
            busy = busy_reason(node) if leaving or offered else None
            if stale or busy or offered:
                missing.append(busy or f"node {node.name} still has {', '.join(stale or offered)}")
        return missing and missing + self._operator_trouble()

    def _left(self) -> list[Missing]:
        going: list[tuple[Any, Object | None]] = [
            (OPERATOR_CONFIG, self.ctx.client.get(OPERATOR_CONFIG, CONFIG_NAME, self._namespace)),
            *((NAMESPACE, self.ctx.client.get(NAMESPACE, name_of(it.before or {}))) for it in self._namespaces),
        ]
        left: list[Missing] = [
            f"{describe(kind, item)} waits for its finalizers" for kind, item in going if item and is_terminating(item)
        ]
        return left and left + self._operator_trouble()

    def _operator_trouble(self) -> list[Missing]:
        found = read_installation(self.ctx.client, self._found.operator)
        return [] if found.running else missing_from(self.ctx.client, found)
