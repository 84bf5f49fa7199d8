"""Where an operator's pods run. Their own selector wants a master, and a hosted cluster has none."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._core.task import Task
from .._core.words import some
from .._model.earlier import Earlier
from .._model.objects import Object, labels_of, name_of
from .._model.resources import NODE, NODE_POOL, POOL_LABEL, WORKER_LABEL

MASTER = "node-role.kubernetes.io/master"


def default_selector(nodes: Iterable[Object]) -> dict[str, str]:
    """The workers where there is no master; otherwise empty, which leaves the pods' own selector."""
    return {} if any(MASTER in labels_of(node) for node in nodes) else {WORKER_LABEL: ""}


def repelling(node: Object, tolerations: Sequence[Object] = ()) -> list[str]:
    """The lasting taints that keep a new pod off the node. Those under kubernetes.io come and go with its state."""
    return [
        f"{taint['key']}:{taint['effect']}"
        for taint in node.get("spec", {}).get("taints") or []
        if taint["effect"] != "PreferNoSchedule"
        and "kubernetes.io/" not in taint["key"]
        and not any(toleration.get("key") in (None, taint["key"]) for toleration in tolerations)
    ]


def repelled_everywhere(nodes: Sequence[Object], tolerations: Sequence[Object] = ()) -> str | None:
    """Why a cluster with no masters has no node for a pod."""
    taints = [repelling(node, tolerations) for node in nodes]
    if not nodes or not all(taints) or not default_selector(nodes):
        return None
    return f"every node is tainted ({some(sorted({taint for found in taints for taint in found}))})"


def coming_nodes(task: Task, nodes: Iterable[Object]) -> list[Object]:
    """The nodes as the pools' stage leaves them, with one nameless node for each NodePool that it makes or edits."""
    earlier, planned, emptied = Earlier(task), [], set()
    for change in task.earlier:
        if change.target.startswith(f"{NODE_POOL.kind} "):
            spec = (change.after or {}).get("spec", {})
            if spec.get("replicas") or spec.get("autoScaling"):
                planned.append({"metadata": {}, "spec": {"taints": spec.get("taints")}})
            elif spec.get("replicas") == 0:
                emptied.add(change.target.rpartition("/")[2])
    staying = (node for node in nodes if labels_of(node).get(POOL_LABEL) not in emptied)
    return [*filter(None, (earlier.leaves(NODE, name_of(node), node) for node in staying)), *planned]
