"""Chooses the nodes of a pool that tunes what exists, and reads their topology."""

from __future__ import annotations

from collections.abc import Mapping

from ..._core.cpuset import format_cpus
from ..._core.plan import in_parallel
from ..._core.problems import Problems, suggest
from ..._core.words import counted
from ..._kube.client import Client
from ..._model.objects import Object, labels_of, name_of
from ..._model.pools import PoolSpec
from ..._model.profile.topology import Cpu, Topology
from ..._node.cpus import read_topology
from ..._node.evidence import from_api
from ..._node.remote import tuned_pods
from ..._node.selection import PARALLEL_NODES
from ..ownership import TopologyAnnotation
from ..target import Target


def choose_nodes(nodes: Mapping[str, Object], pool: PoolSpec, problems: Problems) -> list[Object]:
    where = f"{pool.where}.nodes"
    if isinstance(pool.nodes, dict):
        chosen = [node for node in nodes.values() if pool.nodes.items() <= labels_of(node).items()]
        if not chosen:
            problems.error(where, pool.nodes, "selects no node", "Check the labels, or name the nodes in a list")
        return chosen
    for name in (name for name in pool.nodes or () if name not in nodes):
        problems.error(where, name, "is not a node of this cluster", suggest(name, nodes))
    return [nodes[name] for name in pool.nodes or () if name in nodes]


def measure(client: Client, target: Target, problems: Problems) -> Topology | None:
    """The kernel tells nothing of a CPU that a profile has switched off, so the first reading is kept on the pool."""
    where, kept = f"{target.where}.nodes", TopologyAnnotation.read(target.live)
    members = [node for node in target.nodes if target.node_selector.items() <= labels_of(node).items()]
    found: dict[str, Topology] = {}
    if kept and members:
        found[name_of(members[0])] = Topology(
            tuple(Cpu(cpu, core, socket, node, bool(online)) for cpu, core, socket, node, online in kept.cpus),
            {int(node): mib for node, mib in kept.memory_mib.items()},
        )
    unread = [node for node in target.nodes if not (kept and node in members)]
    pods = tuned_pods(client) if unread else {}
    for evidence in in_parallel(lambda node: from_api(client, node, pods.get(name_of(node))), unread, PARALLEL_NODES):
        if topology := read_topology(evidence.files):
            found[evidence.name] = topology
        else:
            why = evidence.lacking("its topology")
            remediation = f"{why.remediation}. Or give the profile the nodes' topology, as `lscpu -e` prints it"
            problems.error(where, evidence.name, f"cannot be read: {why.reason}", remediation)
    kinds = {topology.cpus: name for name, topology in reversed(found.items())}
    if len(kinds) > 1:
        shapes = "; ".join(f"{name} has {_shape(found[name])}" for name in sorted(kinds.values()))
        reason = f"differ in their CPUs, and one profile cannot fit them all ({shapes})"
        problems.error(where, None, reason, "Give each kind of node a pool of its own")
    if len(kinds) != 1:
        return None
    first = next(iter(found.values()))
    least = {
        node: min(one.memory_mib.get(node, mib) for one in found.values()) for node, mib in first.memory_mib.items()
    }
    return Topology(first.cpus, least)


def annotation_of(topology: Topology) -> TopologyAnnotation:
    return TopologyAnnotation([list(map(int, cpu)) for cpu in topology.cpus], topology.as_dict()["memory_mib"])


def _shape(topology: Topology) -> str:
    first = format_cpus(cpu.cpu for cpu in topology.cores[0])
    return f"{len(topology.online)} CPUs on {counted(len(topology.nodes), 'NUMA node')}, with {first} on the first core"
