"""Sets labels on any pool: on its present nodes, and in its spec for the nodes to come."""

from __future__ import annotations

from typing import Any

from ..._core.plan import Change, in_parallel
from ..._core.problems import suggest
from ..._core.task import Task
from ..._kube.edits import plan_edit
from ..._model.objects import Object
from ..._model.pools import check_pool_labels
from ..._model.resources import NODE_POOL
from ..._platform.hosted.spec import set_or_drop
from ..._platform.hosted.state import Cluster
from ..._platform.labels import plan_node_labels, put_labels


def converge_labels(task: Task, cluster: Cluster, names: list[str], given: Any, state: str) -> dict[str, Any]:
    """Only the keys that are given are touched."""
    labels = check_pool_labels(given, [], "labels", task.problems)
    wanted = labels if state == "present" else {}
    pools = {name: pool for name, pool in cluster.read_pools().items() if pool["spec"]["clusterName"] == cluster.name}
    for name in names:
        if name not in pools and state == "present":
            reason = f"is not a pool of the cluster {cluster.name}"
            # In check mode an earlier task may be about to make it.
            report = task.problems.warn if task.check_mode else task.problems.error
            report("pools", name, reason, suggest(name, pools))

    def edit(item: Object) -> None:
        set_or_drop(item["spec"], "nodeLabels", put_labels(item["spec"].get("nodeLabels") or {}, wanted, labels))

    found = [name for name in dict.fromkeys(names) if name in pools]
    for name in found:
        plan_edit(task.plan, cluster.management, NODE_POOL, pools[name], edit)
    if task.may_write():
        task.plan.apply()
    # Read after the spec is written, so that a node which joins meanwhile gets the labels one way or the other.
    by_pool = cluster.read_nodes()
    nodes = [node for name in found for node in by_pool.get(name, [])]
    changes = plan_node_labels(task.plan, cluster.guest, nodes, wanted, labels)
    if task.may_write():
        in_parallel(Change.apply, changes)
    return {"nodes": [node["metadata"]["name"] for node in nodes]}
