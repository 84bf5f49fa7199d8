"""Takes down attachments, policies, the config and the operator, in the order that their finalizers need."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._common.plan import Change
from .._common.task import Task
from .._common.words import some
from .._kube.client import Client, Object
from .._kube.objects import annotations_of, describe, is_ours, is_terminating, name_of, plan_delete
from .._kube.resources import NAMESPACE
from .attachments import ATTACHMENT, RESOURCE_ANNOTATION
from .lasting import wait
from .namespaces import plan_namespace_removal
from .olm_options import check_operator
from .olm_removal import Removal, users_of
from .olm_status import missing_from
from .olm_survey import survey
from .sriov_operator_config import plan_restore
from .sriov_policies import own_policies
from .sriov_status import is_ready, unsettled
from .sriov_survey import CONFIG_NAME, OPERATOR_CONFIG, POLICY, Network, read_nodes
from .sriov_writes import write


class SriovRemoval:
    """Making one plans; `finish` writes and waits."""

    def __init__(self, task: Task, client: Client, settings: Mapping[str, Any], networks: list[Network]) -> None:
        self._task, self._client, self._namespace = task, client, settings["namespace"]
        self._found = survey(client, check_operator(settings, task.problems))
        self._attachments: list[Change] = []
        self._policies: list[Change] = []
        self._released: list[str] = []
        self._plan_networks(networks)
        homes = sorted({item["namespace"] for network in networks for item in network["attachments"]})
        removals = (
            plan_namespace_removal(task, client, client.get(NAMESPACE, name))
            for name in homes
            if name != self._namespace
        )
        self._namespaces = [change for change in removals if change]
        self._config = self._plan_config()
        self._operator = Removal(task, client, self._found)

    def _changes(self) -> list[Change]:
        return [*self._attachments, *self._policies, *self._namespaces, *filter(None, [self._config])]

    def finish(self) -> None:
        write(self._task, self._client, self._namespace, [*self._attachments, *self._policies, *self._namespaces])
        # Without its config the operator would leave a node that it is draining cordoned.
        wait(self._task, "the nodes to give up their VFs", self._held)
        write(self._task, self._client, self._namespace, [self._config])
        wait(self._task, "the operator to clean up", self._left)
        self._operator.finish()

    def result(self) -> dict[str, Any]:
        result = self._operator.result()
        pending = not all(change.done for change in self._changes()) or (self._task.check_mode and bool(self._held()))
        return {**result, "ready": result["ready"] and not pending}

    def _plan_networks(self, networks: list[Network]) -> None:
        plan, client = self._task.plan, self._client
        policies, nodes = client.find(POLICY, self._namespace), read_nodes(client, self._namespace)
        own, attachments = own_policies(networks, policies), client.find(ATTACHMENT)
        for network in networks:
            policy = own.get(network["name"])
            named = {(item["namespace"], item["name"]) for item in network["attachments"]}
            resource = f"openshift.io/{policy['spec']['resourceName']}" if policy else network["resource"]
            related = [item for item in attachments if annotations_of(item).get(RESOURCE_ANNOTATION) == resource]
            users = [describe(ATTACHMENT, item) for item in related if not is_ours(item)]
            sharing = {node.pool for node in nodes if node.pool and node.serves(network)} - set(network["pools"])
            users += [f"the pool {pool}" for pool in sorted(sharing)]
            for item in filter(is_ours, attachments):
                if (item["metadata"]["namespace"], name_of(item)) in named or (item in related and not sharing):
                    self._attachments.append(plan_delete(plan, client, ATTACHMENT, item))
            if policy and users:
                self._task.problems.warn(describe(POLICY, policy), None, f"is kept for {some(users)}")
            elif policy:
                self._policies.append(plan_delete(plan, client, POLICY, policy))
            if not any(
                other["spec"]["resourceName"] == resource.partition("/")[2]
                for other in policies
                if users or other is not policy
            ):
                self._released.append(resource)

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
            offered = [resource for resource in self._released if node.allocatable(resource) != "0"]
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
        found = survey(self._client, self._found.operator)
        return [] if found.running else missing_from(self._client, found)
