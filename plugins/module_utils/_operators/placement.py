"""Where an operator's pods run. Their own selector wants a master, and a hosted cluster has none."""

from __future__ import annotations

from collections.abc import Iterable

from .._kube.client import Object
from .._kube.objects import labels_of
from .._kube.resources import WORKER_LABEL

MASTER = "node-role.kubernetes.io/master"


def default_selector(nodes: Iterable[Object]) -> dict[str, str]:
    """The workers where there is no master; otherwise empty, which leaves the pods' own selector."""
    return {} if any(MASTER in labels_of(node) for node in nodes) else {WORKER_LABEL: ""}
