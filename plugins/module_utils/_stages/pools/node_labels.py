"""Sets labels on any pool: on its present nodes, and in its spec for the nodes to come."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._core.problems import suggest
from ..._core.task import Params
from ..._model.objects import Object, name_of
from ..._model.pools import check_pool_labels
from ..._platform.labels import plan_node_labels
from ..base import Context
from .stage import manager_of


def converge_labels(ctx: Context, params: Params) -> Mapping[str, Any]:
    """Only the keys that are given are touched."""
    manager, names, present = manager_of(ctx), params["pools"], params["state"] == "present"
    labels = check_pool_labels(params["labels"], [], "labels", ctx.problems)
    wanted = labels if present else {}
    manager.read_pools()
    existing = manager.plan_labels(names, wanted, labels)
    for name in (name for name in names if name not in existing and present):
        # In check mode an earlier task may be about to make it.
        report = ctx.problems.warn if ctx.check_mode else ctx.problems.error
        report(
            "pools", name, f"is not a pool of the cluster {params['hosted_cluster']['name']}", suggest(name, existing)
        )
    nodes: list[Object] = []

    def plan_nodes() -> None:
        by_pool = manager.read_pools().nodes
        nodes.extend(node for name in dict.fromkeys(names) if name in existing for node in by_pool.get(name, []))
        ctx.plan.phase(*([change] for change in plan_node_labels(ctx.plan, ctx.client, nodes, wanted, labels)))

    # After the pools are written, so that a node which joins meanwhile gets the labels one way or the other.
    ctx.plan_later(plan_nodes)
    if ctx.may_write():
        ctx.plan.apply()
    return {"nodes": list(map(name_of, nodes))}
