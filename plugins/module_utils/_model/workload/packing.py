"""Places the pods of different templates on a pool's nodes.

The scheduler takes one pod at a time, prefers the emptiest node and never moves a pod. So it can fail where an
arrangement exists, and the two questions have an answer each: `as_scheduled` and `can_be_arranged`.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from ..pods import COMPUTE, Amounts
from .node import NodeShape
from .numa import NumaNodes, Request, is_aligning
from .peers import HOSTNAME, Peer
from .templates import Template

_MOST_TRIES = 300_000  # of one pod on one node, for each pool


class TooManyPods(Exception):
    """The pool's share of work is used up."""


@dataclass(eq=False)
class Group:
    """The pods of one template. `per_node` is how many of them an empty node takes."""

    template: Template
    peer: Peer
    count: int
    per_node: int
    need: dict[str, int]
    aligned: list[Request]

    @property
    def on_each_node(self) -> bool:
        return self.template.replicas is None


def in_thousandths(amounts: Amounts) -> dict[str, int]:
    return {name: math.ceil(amount * 1000) for name, amount in amounts.items()}


@dataclass
class Node:
    free: dict[str, int]
    numa: NumaNodes | None = None
    pods: Counter[Group] = field(default_factory=Counter)

    def add(self, group: Group, count: int = 1) -> None:
        self.pods += Counter({group: count})
        for name, amount in group.need.items():
            self.free[name] -= amount * count


class Packer:
    def __init__(self, shape: NodeShape, nodes: int) -> None:
        self._shape, self._nodes, self._tries = shape, nodes, 0
        self._whole = {**in_thousandths(shape.whole), "pods": shape.most_pods}
        self._clash = cache(_clash)

    def _takes(self, node: Node, group: Group) -> bool:
        self._tries += 1
        if self._tries > _MOST_TRIES:
            raise TooManyPods
        return (
            node.pods[group] < (1 if group.on_each_node else group.per_node)
            and all(amount <= node.free[name] for name, amount in group.need.items())
            and not any(self._clash(group.peer, other.peer) for other in node.pods)
        )

    def _empty_nodes(self, groups: list[Group]) -> list[Node]:
        if self._nodes * sum(group.count for group in groups) > _MOST_TRIES:
            raise TooManyPods
        numa = is_aligning(self._shape)
        return [Node(dict(self._whole), NumaNodes(self._shape) if numa else None) for _node in range(self._nodes)]

    def as_scheduled(self, groups: list[Group]) -> list[Node] | None:
        """The nodes with all the pods on them, or None if a pod may find no place.

        Controllers create their pods at about the same time, so the least lucky order is tried too: small pods first.
        """
        orders = [
            sorted(order, key=lambda group: (not group.on_each_node, bool(group.peer.attracted)))
            for order in (sorted(groups, key=self._share), groups)
        ]
        nodes: list[Node] = []
        for order in orders[orders[0] == orders[1] :]:
            nodes = self._empty_nodes(groups)
            for group in [each for each in order for _pod in range(each.count)]:
                node = self.chosen(nodes, group)
                # The scheduler does not see NUMA nodes, so it can choose a node whose kubelet then refuses.
                if node is None or (node.numa and node.numa.admit(group.aligned)):
                    return None
                node.add(group)
        return nodes

    def chosen(self, nodes: list[Node], group: Group) -> Node | None:
        fitting = [node for node in _by_peers(nodes, group) if self._takes(node, group)]
        return max(fitting, key=self._emptiness, default=None)

    def _emptiness(self, node: Node) -> tuple[float, int]:
        left = sum(node.free[name] / self._whole[name] for name in COMPUTE if self._whole.get(name))
        return left, node.free["pods"]

    def _share(self, group: Group) -> float:
        return max(amount / self._whole[name] for name, amount in group.need.items())

    def can_be_arranged(self, groups: list[Group]) -> bool:
        """False only if no arrangement has room for all. NUMA nodes, affinity and spread are left out of it."""
        order = sorted(groups, key=lambda group: (not group.on_each_node, -self._share(group)))
        pods, nodes = [group for group in order for _pod in range(group.count)], self._empty_nodes(groups)
        path: list[tuple[int, Iterator[int]]] = []
        choices = self._choices(nodes, pods[0], 0) if pods else iter(())
        while len(path) < len(pods):
            at = next(choices, None)
            if at is not None:
                group = pods[len(path)]
                nodes[at].add(group)
                path.append((at, choices))
                if len(path) < len(pods):  # the pods of one template are alike, so their order does not matter
                    choices = self._choices(nodes, pods[len(path)], at if pods[len(path)] is group else 0)
            elif path:
                at, choices = path.pop()
                nodes[at].add(pods[len(path)], -1)
            else:
                return False
        return True

    def _choices(self, nodes: list[Node], group: Group, first: int) -> Iterator[int]:
        """Of nodes that hold the same pods, only one."""
        seen = set()
        for at in range(first, len(nodes)):
            if self._takes(nodes[at], group) and (held := frozenset(nodes[at].pods.items())) not in seen:
                seen.add(held)
                yield at


def _clash(one: Peer, other: Peer) -> bool:
    return one.shares_a_port(other) or one.shuns(other, {HOSTNAME})


def _by_peers(nodes: list[Node], group: Group) -> list[Node]:
    """The nodes that the pod's affinity and spread by host name leave."""
    peer, allowed = group.peer, list(range(len(nodes)))
    terms = [term for term in peer.attracted if term["topologyKey"] == HOSTNAME]
    if terms:
        beside = [at for at in allowed if any(attracts(peer, other.peer) for other in nodes[at].pods)]
        # The first pod of a set that seeks its own kind may go anywhere.
        allowed = beside if beside or not attracts(peer, peer) else allowed
    for term in (term for term in peer.spread if term["topologyKey"] == HOSTNAME):
        counts = [sum(n for other, n in node.pods.items() if peer.means(term, other.peer)) for node in nodes]
        least = min(counts, default=0) if len(nodes) >= term.get("minDomains", 1) else 0
        allowed = [at for at in allowed if counts[at] + peer.means(term, peer) - least <= term["maxSkew"]]
    return [nodes[at] for at in allowed]


def attracts(seeker: Peer, other: Peer) -> bool:
    """The scheduler counts only a pod that matches all of the affinity terms."""
    return all(seeker.means(term, other) for term in seeker.attracted)
