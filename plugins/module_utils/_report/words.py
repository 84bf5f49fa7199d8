"""Wording that the findings, the page and the summary share."""

from __future__ import annotations

from typing import Any

from .._core.words import counted
from .._model.objects import Object

LEFTOVERS = "No longer in the site"


def as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, dict):
        return ", ".join(f"{key}: {as_text(item)}" for key, item in value.items())
    return "none" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def pages_text(pool: Object) -> str:
    return ", ".join(
        f"{pages['count']} x {pages['size']}" + ("" if pages["node"] is None else f" on NUMA node {pages['node']}")
        for pages in pool["hugepages"]
    )


def devices_text(pool: Object) -> str:
    return ", ".join(f"{count} x {name}" for name, count in pool["resources"].items())


def segment_text(network: Object) -> str:
    if not network["physical_network"]:
        return "not defined by the site"
    return f"{'flat' if network['vlan'] is None else 'VLAN ' + str(network['vlan'])} on {network['physical_network']}"


def size_text(pool: Object) -> str:
    """How many nodes passed, of how many, and how many are wanted if that is another number."""
    scaling, nodes = pool["autoscaling"], pool["nodes"]
    wanted = f"{scaling['min']} to {scaling['max']}" if scaling else pool["replicas"]
    if not nodes:
        return ("left out of this run" if pool.get("left_out") else "no node checked") + (
            "" if wanted is None else f" ({wanted} wanted)"
        )
    passed = sum(node["status"] == "ok" for node in nodes)
    other = "" if wanted in (None, len(nodes)) else f" ({wanted} wanted)"
    return f"{passed} of {counted(len(nodes), 'node')} passed{other}"


def leftover_title(leftover: Object) -> str:
    return f"{leftover['kind']} {leftover['name'] or '(any)'}"


def leftover_state(leftover: Object) -> str:
    if not leftover["name"]:  # a kind that could not be listed
        return f"unknown: {leftover['kept']}"
    if leftover["removed"]:
        return "removed"
    state = "in service" if leftover["in_service"] else "not in service"
    return f"{state}, and kept: {leftover['kept']}" if leftover["kept"] else f"still there, {state}"


def grouped_findings(document: Object) -> list[Object]:
    """Findings that differ only in their subject become one, with `subjects`."""
    groups: dict[tuple[str, ...], Object] = {}
    for found in document["findings"]:
        key = tuple(found[part] for part in ("severity", "section", "check", "message", "mend"))
        groups.setdefault(key, {**found, "subjects": []})["subjects"].append(found["subject"])
    return list(groups.values())
