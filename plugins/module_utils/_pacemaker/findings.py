"""Settings that Pacemaker accepts in silence, though they do not do what they seem to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from .._core import words
from .._core.problems import Finding
from . import agents
from .cib import STRATEGY, UTILIZATION, Cib, identify
from .editor import describe
from .scenarios import is_held
from .values import CPU, STRATEGIES, as_read, is_misread

_NAMES_SHOWN = 8


def finding(code: str, subjects: list[str], attribute: str | None, message: str) -> Finding:
    return Finding("warning", code, message, code=code, details={"subjects": subjects, "attribute": attribute})


def some(names: Iterable[str]) -> str:
    return words.some(names, _NAMES_SHOWN)


def find(cib: Cib, capacity: Mapping[str, Mapping[str, int]]) -> list[Finding]:
    """`capacity` is the scheduler's, for the nodes that are meant to have one."""
    return [*_unknowns(cib), *_lacking(cib, capacity), *_misread(cib), *_ignored(cib), *_overwritten(cib)]


def _unknowns(cib: Cib) -> Iterator[Finding]:
    if not cib.states:
        yield finding(
            "no_status",
            [],
            None,
            "The CIB has no status, so it is simulated with every node online and nothing running. "
            "What a change does to running resources is unknown.",
        )
    elif all(cib.node_state(node) in ("offline", "standby") for node in cib.states):
        yield finding("no_node", [], None, "No node can run resources, so whether they fit is unknown.")
    if is_held(cib):
        message = "Maintenance or is-managed=false is set. Whether the resources that it covers fit is unknown."
        yield finding("unmanaged", [], None, message)


def _demands(cib: Cib) -> dict[str, list[str]]:
    """The resources that need each attribute."""
    needing = defaultdict(list)
    for resource in cib.primitives():
        for name, value in cib.values(resource, UTILIZATION).items():
            if as_read(value) > 0:
                needing[name].append(identify(resource))
    return needing


def _lacking(cib: Cib, capacity: Mapping[str, Mapping[str, int]]) -> Iterator[Finding]:
    needing = _demands(cib)
    users = {name: f"needed by {some(resources)}" for name, resources in needing.items()}
    machines = [each for each in cib.primitives() if cib.agent(each) == agents.VM_AGENT]
    for name in agents.ATTRIBUTES:
        future = [identify(each) for each in machines if name in agents.writes(cib, each)]
        if future:
            users.setdefault(name, f"VirtualDomain will add it to {some(future)}")
    for name, who in sorted(users.items()):
        nodes = [node for node in capacity if name not in capacity[node]]
        if nodes:
            message = f"{name} is not defined on {some(nodes)} ({who}). That counts as 0: give the nodes a capacity."
            yield finding("undefined", nodes, name, message)
    nodes = [node for node in capacity if capacity[node].get("hv_memory") == 0]
    if nodes and "hv_memory" in users:
        yield finding(
            "hv_memory_zero",
            nodes,
            "hv_memory",
            f"hv_memory is 0 on {some(nodes)} ({users['hv_memory']}). NodeUtilization writes 0 without Xen, and so "
            "on KVM: give the nodes a hv_memory, or remove it from the resources.",
        )


def _misread(cib: Cib) -> Iterator[Finding]:
    stored = [
        (owner.get("uname") or identify(owner), describe(owner, UTILIZATION), pair.name, pair.value)
        for owner in (*cib.nodes.values(), *cib.resources.values())
        for pair in cib.pairs(owner, UTILIZATION)
    ]
    for node in cib.states:
        stored += [(node, f"status of node {node}", *pair) for pair in cib.transient(node, UTILIZATION).items()]
    for subject, place, name, value in stored:
        if is_misread(value):
            remediation = "use cpu_factor for fractions" if name == CPU else "write a whole number without a unit"
            effect = ", and a negative demand adds capacity" if as_read(value) < 0 else f": {remediation}"
            message = f"Pacemaker reads {name}='{value}' in the {place} as {as_read(value)}{effect}."
            yield finding("misread", [subject], name, message)


def _ignored(cib: Cib) -> Iterator[Finding]:
    stored = cib.setting(STRATEGY)
    if stored is not None and stored.lower() not in STRATEGIES:
        message = f"{STRATEGY} is '{stored}', which Pacemaker takes for default. It knows {', '.join(STRATEGIES)}."
        yield finding("unknown_strategy", [], None, message)
    resources = sorted({resource for needing in _demands(cib).values() for resource in needing})
    if resources and cib.strategy == "default":
        message = f"The default {STRATEGY} ignores the demands of {some(resources)}, so nodes can be overloaded."
        yield finding("ignored", resources, None, message)


def _overwritten(cib: Cib) -> Iterator[Finding]:
    alike = defaultdict(list)
    for resource in cib.primitives():
        written = agents.writes(cib, resource)
        removed = [name for name in agents.deletes(cib, resource) if name not in written]
        if cib.agent(resource) == agents.NODE_AGENT and written and agents.is_idle(cib, resource):
            message = f"{identify(resource)} has no recurring monitor, so NodeUtilization sets no capacity."
            yield finding("agent_idle", [identify(resource)], None, message)
            continue
        for name in removed:
            if name in cib.values(resource, UTILIZATION):
                message = f"VirtualDomain will delete {name} from {identify(resource)}: unset_utilization_{name} is on."
                yield finding("agent_overwrites", [identify(resource)], name, message)
        if written:
            alike[cib.agent(resource), tuple(written)].append(identify(resource))
    for (agent, names), resources in alike.items():
        whose = "each node that runs " if agent == agents.NODE_AGENT else ""
        message = f"{agent} will overwrite {', '.join(names)} of {whose}{some(resources)}."
        if CPU in names and cib.cpu_factor != 1:
            message += (
                f" It writes whole CPUs, but the CPU factor is {cib.cpu_factor}: run pacemaker_utilization again."
            )
        yield finding("agent_overwrites", resources, names[0] if len(names) == 1 else None, message)
