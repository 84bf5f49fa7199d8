"""Chooses nodes and their pods in the API."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._core.problems import Problems, ValidationError, invalid, suggest
from .._kube.client import Client
from .._model.names import check_name
from .._model.objects import Object, name_of
from .._model.resources import NODE, POD
from .pods import brief_pod, only

PARALLEL_NODES = 16


def check_namespaces(namespaces: Sequence[str] | None, problems: Problems) -> None:
    for namespace in namespaces or ():
        check_name(namespace, "namespaces", problems)


def find_nodes(client: Client, selector: str) -> list[Object]:
    return sorted(map(brief_node, client.stream(NODE, labels=selector or None)), key=name_of)


def no_node(selector: str) -> str:
    return f"no node matches '{selector}'" if selector else "the cluster has no nodes"


def pods_on(client: Client, node_name: str | None, namespaces: Sequence[str] | None = None) -> list[Object]:
    """Without a name, those on any node."""
    fields = f"spec.nodeName{f'={node_name}' if node_name else '!='},status.phase!=Succeeded,status.phase!=Failed"
    scopes: Sequence[str | None] = namespaces or [None]
    return [brief_pod(pod) for scope in dict.fromkeys(scopes) for pod in client.stream(POD, scope, fields=fields)]


def describe_node(client: Client, host: str, namespaces: Sequence[str] | None) -> dict[str, Any]:
    """The node that an inventory calls `host`, and its pods."""
    node = client.get(NODE, host) if host else None
    if node is None:
        nodes = client.find(NODE)
        matching = [node for node in nodes if _answers_to(node, host.lower())]
        if len(matching) != 1:
            reason = "fits several nodes" if matching else "is neither the name nor an address of a node"
            raise ValidationError([invalid("name", host, reason, suggest(host, map(name_of, matching or nodes)))])
        node = matching[0]
    pods = pods_on(client, name_of(node), namespaces)
    return {"node": brief_node(node), "pods": pods, "kubelet_version": kubelet_version(node)}


def kubelet_version(node: Object) -> str:
    return (node.get("status") or {}).get("nodeInfo", {}).get("kubeletVersion", "")


def _answers_to(node: Object, host: str) -> bool:
    name, addresses = name_of(node), (node.get("status") or {}).get("addresses") or []
    same_but_for_domain = host.startswith(f"{name}.") or name.startswith(f"{host}.")
    return host == name or same_but_for_domain or any(entry["address"] == host for entry in addresses)


def brief_node(node: Object) -> Object:
    return {
        "metadata": only(node["metadata"], "name", "labels"),
        "spec": only(node.get("spec") or {}, "unschedulable"),
        "status": only(node.get("status") or {}, "allocatable", "capacity", "conditions", "nodeInfo"),
    }
