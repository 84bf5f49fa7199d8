"""Where an operator's pods run. Their own selector wants a master, and a hosted cluster has none."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._core.words import some
from .._model.objects import Object, labels_of
from .._model.resources import WORKER_LABEL

MASTER = "node-role.kubernetes.io/master"


def default_selector(nodes: Iterable[Object]) -> dict[str, str]:
    """The workers where there is no master; otherwise empty, which leaves the pods' own selector."""
    return {} if any(MASTER in labels_of(node) for node in nodes) else {WORKER_LABEL: ""}


def repelling(node: Object, tolerations: Sequence[Object] = ()) -> list[str]:
    """The permanent taints that keep a new pod off the node. Those under kubernetes.io come and go with its state."""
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
