"""Copies of a CIB that put a "what if" to the scheduler. None of them is ever written."""

from __future__ import annotations

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from .cib import STRATEGY, Cib, identify
from .values import is_true

_ONLINE = {"in_ccm": "true", "crmd": "online", "join": "member", "expected": "member"}
_MANAGED = {
    ("cluster_property_set", "maintenance-mode"): "false",
    ("meta_attributes", "maintenance"): "false",
    ("meta_attributes", "is-managed"): "true",
}


def with_nodes_online(cib: Cib) -> Cib:
    """For a CIB without a status, in which nothing could be placed."""
    root = cib.copy().root
    root.set("have-quorum", "1")
    status = root.find("status")
    if status is None:
        status = SubElement(root, "status")
    for name, node in cib.nodes.items():
        if node.get("type") != "remote":
            SubElement(status, "node_state", _ONLINE, id=identify(node), uname=name)
    return Cib(root)


def ignoring_utilization(cib: Cib) -> Cib:
    changed = cib.copy()
    for pair in changed.properties.iterfind(f"*/nvpair[@name='{STRATEGY}']"):
        pair.set("value", "default")
    return changed


def is_held(cib: Cib) -> bool:
    """Whether maintenance, or is-managed=false, keeps the scheduler from acting on anything."""
    return next(_holds(cib), None) is not None


def released(cib: Cib) -> Cib:
    changed = cib.copy()
    for pair, value in list(_holds(changed)):
        pair.set("value", value)
    return changed


def _holds(cib: Cib) -> Iterator[tuple[Element, str]]:
    """Each pair that suspends management, with the value that resumes it."""
    places = [(f"configuration//{tag}", name, value) for (tag, name), value in _MANAGED.items()]
    places += [
        (f"{path}/instance_attributes", "maintenance", "false") for path in (".//node", ".//transient_attributes")
    ]
    for path, name, value in places:
        for pair in cib.root.iterfind(f"{path}/nvpair[@name='{name}']"):
            if is_true(pair.get("value")) != is_true(value):
                yield pair, value
