"""The resources that utilization keeps from running: those that the scheduler places only when it ignores it."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from .cib import Cib
from .scenarios import ignoring_utilization
from .simulation import Simulation, simulate, without_instance
from .tools import Tools
from .values import shown


def find_unplaced(tools: Tools, cib: Cib, actual: Simulation) -> list[dict[str, Any]]:
    if cib.strategy == "default":
        return []
    free = simulate(tools, ignoring_utilization(cib), scores=True)
    placed, factor = _instances(actual), cib.cpu_factor
    usable = {node for node in actual.capacity if cib.node_state(node) == "online"}
    usable |= {assignment.node for assignment in free.assigned.values()} & set(actual.capacity)
    unplaced = []
    for resource, instances in _instances(free).items():
        missing = len(instances) - len(placed[resource])
        if missing <= 0:
            continue
        demand = free.assigned[instances[0]].demand
        vacant = usable - {actual.assigned[instance].node for instance in placed[resource]}
        allowed = vacant & {node for instance in instances for node in free.allowed.get(instance, ())}
        # Colocation ties the scores to where a partner went, which may be another node in the actual placement.
        short = (
            _shortages(actual, demand, allowed)
            or _shortages(actual, demand, vacant)
            or _shortages(actual, demand, usable)
        )
        everywhere = set.intersection(*short.values()) if short else set()
        unplaced.append(
            {
                "resource": resource,
                "attributes": sorted(everywhere or set().union(*short.values())),
                "instances": missing,
                "placed_instances": len(placed[resource]),
                "shortfalls": [
                    {
                        "node": node,
                        "attribute": name,
                        "needed": shown(demand[name], name, factor),
                        "remaining": shown(actual.remaining[node][name], name, factor)
                        if name in actual.capacity[node]
                        else None,
                    }
                    for node, names in short.items()
                    for name in sorted(names)
                ],
            }
        )
    return unplaced


def explain(entry: dict[str, Any]) -> str:
    subject = entry["resource"]
    if entry["placed_instances"]:
        subject = f"{subject} ({entry['instances']} of {entry['instances'] + entry['placed_instances']} instances)"
    if not entry["attributes"]:
        return f"{subject} stays stopped, since it depends on a resource that does not fit."
    reasons = []
    for name in entry["attributes"]:
        rows = [row for row in entry["shortfalls"] if row["attribute"] == name]
        defined = [row for row in rows if row["remaining"] is not None]
        best = max(defined, key=lambda row: row["remaining"], default=None)
        room = f"{best['remaining']} left on {best['node']}" if best else "not defined"
        reasons.append(f"{name} (needs {rows[0]['needed']}, {room})")
    return f"{subject} fits on no node: {', '.join(reasons)}."


def _instances(simulation: Simulation) -> defaultdict[str, list[str]]:
    instances = defaultdict(list)
    for instance in simulation.assigned:
        instances[without_instance(instance)].append(instance)
    return instances


def _shortages(actual: Simulation, demand: dict[str, int], nodes: set[str]) -> dict[str, set[str]]:
    """The attributes that each node has too little of. Nodes with room are left out."""
    short = {
        node: {name for name, needed in demand.items() if needed > max(0, actual.remaining[node].get(name, 0))}
        for node in sorted(nodes)
    }
    return {node: names for node, names in short.items() if names}
