"""Chooses a test's nodes, and says beforehand which of them have no room for its pods."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from .._core.problems import Problems, suggest
from .._core.quantity import parse_quantity
from .._model.objects import Object, is_ready, labels_of, name_of
from .._model.pods import format_amount, pod_total
from .spec import AcceptanceSpec


@dataclass(frozen=True)
class Place:
    """One node, or those of a generator and its forwarder. With an `obstacle` nothing is run there."""

    nodes: tuple[str, ...]
    obstacle: str = ""


def choose_places(test: AcceptanceSpec, nodes: list[Object], pods: list[Object], problems: Problems) -> list[Place]:
    """`pods` are those that hold something on a node. Every chosen node is in a place."""
    selector = test.plan["node_selector"].items()
    own = {name_of(node): node for node in sorted(nodes, key=name_of) if selector <= labels_of(node).items()}
    for name in set(test.nodes or ()) - own.keys():
        problems.error(f"{test.where}.nodes", name, f"is not a node of pool {test.plan['name']}", suggest(name, own))
    names = [name for name in test.nodes or own if name in own]
    obstacles = {name: _obstacle(test, own[name], pods, 1) for name in names}
    names = sorted(names, key=lambda name: bool(obstacles[name]))[: test.sample]
    free = [name for name in names if not obstacles[name]]
    blocked = [Place((name,), obstacles[name]) for name in names if obstacles[name]]
    if not names:
        return [Place((), f"Pool {test.plan['name']} has no node")]
    if test.kind == "latency":
        return [*(Place((name,)) for name in free), *blocked]
    if len(free) == 1:
        return [Place((free[0], free[0]), _obstacle(test, own[free[0]], pods, 2)), *blocked]
    return [*(Place((free[at], free[(at + 1) % len(free)])) for at in range(0, len(free), 2)), *blocked]


def _obstacle(test: AcceptanceSpec, node: Object, pods: list[Object], count: int) -> str:
    name = name_of(node)
    if not is_ready(node):
        return f"{name} is not Ready"
    if node["spec"].get("unschedulable"):
        return f"{name} is cordoned"
    free: Counter[str] = Counter()
    free.update({key: parse_quantity(amount) for key, amount in node["status"].get("allocatable", {}).items()})
    for pod in pods:
        if pod["spec"]["nodeName"] == name:
            free.subtract(pod_total(pod["spec"], "requests"))
    lacks = [
        f"{format_amount(key, max(free[key], 0))} of {key} free, and it takes {format_amount(key, count * amount)}"
        for key, amount in test.requests.items()
        if free[key] < count * amount
    ]
    return f"{name} has {'; it has '.join(lacks)}{' for both of its pods' if count > 1 else ''}" if lacks else ""
