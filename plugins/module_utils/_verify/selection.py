"""The nodes that a verification or an audit covers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._core.problems import Problems
from .._model.names import check_labels, is_label_value
from .._model.objects import Object
from .._platform.base import Platform


def node_selector(platform: Platform, selector: Any, pools: Sequence[str] | None, problems: Problems) -> str:
    """One label selector for the `node_selector` option, which is a mapping or a selector's text, and some pools."""
    terms = []
    if isinstance(selector, Mapping):
        terms += [f"{key}={value}" for key, value in check_labels(selector, "node_selector", problems).items()]
    elif isinstance(selector, str):
        terms.append(selector.strip())
    elif selector is not None:
        problems.error("node_selector", selector, "must be a mapping of labels, or a selector such as 'a=b,c'")
    for pool in pools or ():
        if not pool or not is_label_value(pool):
            problems.error("pools", pool, "is not the name of a NodePool")
    if pools:
        terms.append(platform.select_pools(pools))
    return ",".join(filter(None, terms))


def of_pools(platform: Platform, nodes: list[Object], pools: Sequence[str] | None) -> list[Object]:
    return [node for node in nodes if not pools or platform.pool_of(node) in pools]
