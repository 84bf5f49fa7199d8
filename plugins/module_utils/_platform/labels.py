"""Labels and taints of a pool's present nodes. HyperShift copies a pool's to a node only once, when it joins."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from .._core.plan import Change, Plan
from .._kube.client import Client
from .._model.objects import Object, labels_of, merge_patch, name_of
from .._model.resources import NODE


def taint_id(taint: Mapping[str, str]) -> str:
    return f"{taint['key']}:{taint['effect']}"


def put_labels(present: Mapping[str, str], wanted: Mapping[str, str], ours: Collection[str]) -> dict[str, str]:
    """The wanted labels, and the present ones that are not ours."""
    return {**{key: value for key, value in present.items() if key not in ours}, **wanted}


def put_taints(present: list[Object], wanted: list[Object], ours: Collection[str]) -> list[Object]:
    """The wanted taints, and the present ones that are not ours, in their present order."""
    unplaced = {taint_id(taint): taint for taint in wanted}
    taints = []
    for taint in present:
        match = unplaced.pop(taint_id(taint), None)
        if match:
            taints.append(taint if (taint.get("value") or "") == match.get("value", "") else match)
        elif taint_id(taint) not in ours:
            taints.append(taint)
    return taints + list(unplaced.values())


def plan_node_labels(
    plan: Plan,
    guest: Client,
    nodes: list[Object],
    labels: Mapping[str, str],
    our_labels: Collection[str],
    taints: list[Object] | None = None,
    our_taints: Collection[str] = (),
) -> list[Change]:
    def present(node: Object) -> Object:
        return {"metadata": {"labels": labels_of(node)}, "spec": {"taints": node["spec"].get("taints") or []}}

    def wanted(node: Object) -> Object:
        return {
            "metadata": {"labels": put_labels(labels_of(node), labels, our_labels)},
            "spec": {"taints": put_taints(node["spec"].get("taints") or [], taints or [], our_taints)},
        }

    def patch_for(node: Object) -> Object:
        return merge_patch(present(node), wanted(node))

    def plan_for(node: Object) -> Change:
        return plan.add(
            f"Node {name_of(node)}",
            present(node),
            wanted(node),
            lambda: guest.update(NODE, node, patch_for, gone_ok=True),
        )

    return [plan_for(node) for node in nodes if patch_for(node)]
