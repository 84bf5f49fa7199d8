"""Removes single attachments and policies from a cluster that goes on, and tells who uses them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._core.grace import wait
from ..._kube.edits import plan_delete
from ..._model.networks import NODE_LABEL_PREFIX
from ..._model.objects import Object, describe, is_ours, name_of
from ..._model.pods import all_containers, amounts
from ..._model.resources import ATTACHMENT, POD
from ..._model.sriov import AttachedNetwork, SriovSettings
from ..._model.workload.ownership import goes_with
from ..._model.workload.references import attachments
from ..._model.workload.templates import Template
from ..base import Context
from .input import SriovSpec
from .removal import SriovRemoval, is_our_attachment, offered_by, resource_of
from .state import CONFIG_NAME, OPERATOR_CONFIG, POLICY, read_nodes
from .writes import write


class SriovUse:
    """Each answer says whether the object is in service, and names the users for which it has to stay.

    `free` are the pools that may lose a network, and `pods` those that stay.
    """

    def __init__(
        self,
        ctx: Context,
        settings: SriovSettings,
        networks: list[AttachedNetwork],
        free: Collection[str],
        pods: list[Object],
    ) -> None:
        self._wanted, self._free, self._pods = {network.resource for network in networks}, free, pods
        self._nodes = read_nodes(ctx.platform, settings.operator.namespace)
        self._attachments = [item for item in ctx.client.find(ATTACHMENT) if not goes_with(item, ctx.earlier)]

    def of_attachment(self, item: Object) -> tuple[bool, list[str]]:
        users = [describe(POD, pod) for pod in self._pods if describe(ATTACHMENT, item) in _attached(pod)]
        return bool(users), users + ([] if resource_of(item) in self._wanted else self._pools_with(resource_of(item)))

    def of_policy(self, policy: Object) -> tuple[bool, list[str]]:
        """The operator drains a node to reset a NIC that a policy lets go of."""
        resource = offered_by(policy)
        users = [
            describe(POD, pod)
            for pod in self._pods
            if any(resource in amounts(container, "limits") for container in all_containers(pod["spec"]))
        ]
        related = (item for item in self._attachments if resource_of(item) == resource)
        users += [describe(ATTACHMENT, item) for item in related if not is_our_attachment(item)]
        in_service = any(node.has(policy["spec"].get("nodeSelector")) for node in self._nodes)
        return in_service, users + self._pools_with(resource)

    def _pools_with(self, resource: str) -> list[str]:
        label = {NODE_LABEL_PREFIX + resource.partition("/")[2]: "true"}
        pools = {node.pool for node in self._nodes if node.pool and node.has(label)}
        return [f"the pool {pool}" for pool in sorted(pools.difference(self._free))]


def _attached(pod: Object) -> list[str]:
    with suppress(ValueError):  # Multus cannot read the annotation either
        return [one.target for one in attachments(Template(pod, pod, 1), pod["metadata"]["namespace"])]
    return []


@dataclass(frozen=True)
class SriovPruningSpec(SriovSpec):
    attachments: Sequence[Object] = ()
    policies: Sequence[Object] = ()
    operator: bool = False


class SriovPruning(SriovRemoval):
    """It deletes no namespace but the operator's own."""

    spec: SriovPruningSpec

    def plan(self) -> None:
        task, client, spec = self.ctx, self.ctx.client, self.spec
        deletions = [plan_delete(task.plan, client, ATTACHMENT, item) for item in spec.attachments]
        self._policies = [plan_delete(task.plan, client, POLICY, policy) for policy in spec.policies]
        staying = (
            one for one in client.find(POLICY, self._namespace) if name_of(one) not in map(name_of, spec.policies)
        )
        self._released = set(map(offered_by, spec.policies)).difference(map(offered_by, staying))
        self._namespaces = []
        if spec.operator:
            self._plan_rest(deletions)
            return
        # Somebody else's config gets its own settings back with the last of our policies.
        config = None if spec.networks else client.get(OPERATOR_CONFIG, CONFIG_NAME, self._namespace)
        self._config = self._plan_config() if config and not is_ours(config) else None
        through_webhook = partial(write, task, client, self._namespace)
        released = partial(wait, task, "the nodes to give up their VFs", self._held)
        task.plan.phase([*deletions, *self._policies], write=through_webhook, then=released)
        task.plan.phase([self._config], write=through_webhook)

    def unready(self) -> list[str]:
        return []

    def result(self) -> Mapping[str, Any]:
        return {"kept_for": self._operator.kept_for if self.spec.operator else []}
