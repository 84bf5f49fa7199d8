"""What both modules return: capacity, use and remainder, what does not fit, and what is amiss."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from .._core.problems import Problems
from .._core.table import table
from .._core.task import Params, Task
from .cib import Cib, identify
from .findings import find, finding
from .scenarios import with_nodes_online
from .simulation import Simulation, simulate
from .stores import open_store
from .tools import Tools, open_tools
from .unplaced import explain, find_unplaced
from .values import shown


def inspect(task: Task, params: Params) -> dict[str, Any]:
    with open_tools() as tools:
        store = open_store(tools, params["cib_file"])
        cib = store.read()
        return warn_of(report(tools, cib, store.doubt(cib)), task.problems)


def report(tools: Tools, cib: Cib, doubt: str = "") -> dict[str, Any]:
    simulated = cib if cib.states else with_nodes_online(cib)
    simulation = simulate(tools, simulated)
    capacity = _without_containers(cib, simulation)
    unplaced = find_unplaced(tools, simulated, simulation)
    findings = find(cib, capacity)
    if doubt:
        findings.insert(0, finding("unsettled", [], None, f"The cluster {doubt}, so what runs where is unknown."))
    nodes = [_node(cib, simulation, name) for name in sorted(capacity)]
    return {
        "placement_strategy": cib.strategy,
        "cpu_factor": cib.cpu_factor,
        "nodes": nodes,
        "unplaced": unplaced,
        "findings": [{"kind": each.code, **each.details, "message": each.message} for each in findings],
        "table": [
            f"placement-strategy {cib.strategy}, CPU factor {cib.cpu_factor}",
            *table(("NODE", "STATE", "ATTRIBUTE", "CAPACITY", "USED", "REMAINING"), _rows(nodes)),
            *map(explain, unplaced),
        ],
    }


def warn_of(result: dict[str, Any], problems: Problems) -> dict[str, Any]:
    for entry in result["unplaced"]:
        problems.warn("unplaced", None, explain(entry))
    for each in result["findings"]:
        problems.warn(each["kind"], None, each["message"])
    return result


def _without_containers(cib: Cib, simulation: Simulation) -> dict[str, dict[str, int]]:
    """A bundle's replicas and guests are nodes to the scheduler, but seldom meant to have a capacity."""
    bundles = {identify(each) for each in cib.resources.values() if each.tag == "bundle"}
    guests = cib.guest_nodes()
    busy = {assignment.node for assignment in simulation.assigned.values() if any(assignment.demand.values())}
    return {
        node: amounts
        for node, amounts in simulation.capacity.items()
        if amounts
        or node in busy
        or not (node in guests or (node not in cib.nodes and re.sub(r"-\d+$", "", node) in bundles))
    }


def _node(cib: Cib, simulation: Simulation, name: str) -> dict[str, Any]:
    here = {resource: each.demand for resource, each in simulation.assigned.items() if each.node == name}
    capacity = simulation.capacity[name]
    remaining = {attribute: simulation.remaining[name][attribute] for attribute in capacity}
    used: Counter[str] = Counter()
    for demand in here.values():
        used.update(demand)
    factor = cib.cpu_factor

    def in_units(amounts: dict[str, int]) -> dict[str, int | float]:
        return {attribute: shown(amounts[attribute], attribute, factor) for attribute in sorted(amounts)}

    return {
        "name": name,
        "state": cib.node_state(name) if cib.states else "unknown",
        "capacity": in_units(capacity),
        "used": in_units({**used, **{attribute: capacity[attribute] - remaining[attribute] for attribute in capacity}}),
        "remaining": in_units(remaining),
        "resources": sorted(here),
    }


def _rows(nodes: list[dict[str, Any]]) -> list[tuple[Any, ...]]:
    attributes = sorted({attribute for node in nodes for attribute in node["used"]})
    if not attributes:
        return [(node["name"], node["state"], None, None, None, None) for node in nodes]
    return [
        (
            node["name"],
            node["state"],
            attribute,
            node["capacity"].get(attribute, "undefined"),
            node["used"].get(attribute, 0),
            node["remaining"].get(attribute),
        )
        for node in nodes
        for attribute in attributes
    ]
