"""Edits a copy of a CIB, and turns the edits into one Pacemaker patch that names nothing else."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from .cib import FIRST_PROPERTIES, PROPERTIES, Cib, identify


@dataclass(frozen=True)
class Edit:
    """One value that changes. None stands for a value that is not there."""

    owner: Element
    tag: str
    name: str
    before: str | None
    after: str | None

    @property
    def subject(self) -> str:
        return describe(self.owner, self.tag)

    def holds_in(self, cib: Cib) -> bool:
        owner = cib.properties if self.tag == PROPERTIES else cib.by_id.get((self.owner.tag, identify(self.owner)))
        stored = [] if owner is None else [pair.value for pair in cib.pairs(owner, self.tag) if pair.name == self.name]
        return not stored if self.after is None else any(_same(value, self.after) for value in stored)


class Obstructed(Exception):
    """The value is defined in a way that only a person should change."""


class Editor:
    def __init__(self, original: Cib) -> None:
        self.cib = original.copy()
        self.edits: list[Edit] = []
        self._ids = {element.get("id") for element in self.cib.root.iter()}
        self._created: list[Element] = []
        self._modified: list[Element] = []
        self._deleted: list[Element] = []

    def put(self, owner: Element, tag: str, name: str, value: str | None, set_id: str = "") -> bool:
        """Sets a value, or with None removes it, in each of the owner's sets that has it. True if that is a change."""
        pairs = [pair for pair in self.cib.pairs(owner, tag) if pair.name == name]
        applying = self.cib.values(owner, tag).get(name)
        if _same(applying, value) and all(_same(pair.value, value) for pair in pairs):
            return False
        for pair in pairs:
            if pair.obstacle:
                raise Obstructed(pair.obstacle)
        for pair in pairs:
            if value is None:
                self.cib.parents[pair.element].remove(pair.element)
                self._deleted.append(pair.element)
            elif not _same(pair.value, value):
                self.change(pair.element, value, record=False)
        if not pairs and value is not None:
            block = self._set(owner, tag, set_id)
            self._create(block, "nvpair", self._new_id(f"{identify(block)}-{name}"), name=name, value=value)
        if not _same(self.cib.values(owner, tag).get(name), value):
            raise Obstructed(f"it is inherited from the template '{owner.get('template')}'")
        self.edits.append(Edit(owner, tag, name, applying, value))
        return True

    def change(self, pair: Element, value: str, record: bool = True) -> None:
        """Gives one <nvpair> another value, for all who share it."""
        if record:
            block = self.cib.parents[pair]
            self.edits.append(Edit(self.cib.parents[block], block.tag, pair.get("name", ""), pair.get("value"), value))
        pair.set("value", value)
        self._modified.append(pair)

    def add_remote_node(self, name: str) -> Element:
        section = self.cib.root.findall("configuration/nodes")[0]
        self.cib.nodes[name] = self._create(section, "node", name, uname=name, type="remote")
        return self.cib.nodes[name]

    def patch(self, version: Sequence[int]) -> bytes:
        """The patch, which Pacemaker applies only to a CIB of exactly this version."""
        diff = Element("diff", format="2")
        versions = SubElement(diff, "version")
        for tag, numbers in (("source", version), ("target", (version[0], version[1] + 1, 0))):
            SubElement(versions, tag, dict(zip(("admin_epoch", "epoch", "num_updates"), map(str, numbers))))
        for element in self._deleted:
            SubElement(diff, "change", operation="delete", path=self._path(element))
        for element in self._modified:
            change = SubElement(diff, "change", operation="modify", path=self._path(element))
            listed = SubElement(change, "change-list")
            SubElement(listed, "change-attr", name="value", operation="set", value=element.get("value", ""))
            SubElement(change, "change-result").append(element)
        created = set(self._created)
        for element in self._created:
            parent = self.cib.parents[element]
            if parent not in created:
                position = str(list(parent).index(element))
                change = SubElement(diff, "change", operation="create", path=self._path(parent), position=position)
                change.append(element)
        return tostring(diff, encoding="utf-8")

    def _set(self, owner: Element, tag: str, set_id: str) -> Element:
        """The set that takes a new pair: the named one, or else one that always applies, and to this owner only."""
        usable = [block for block in owner.findall(tag) if not self.cib.obstacle(block)]
        if tag == PROPERTIES:
            set_id = set_id or FIRST_PROPERTIES
            usable = [block for block in usable if identify(block) == set_id]
        if usable:
            return usable[0]
        stem = f"nodes-{identify(owner)}" if owner.tag == "node" else identify(owner)
        block = self._create(owner, tag, self._new_id(set_id or f"{stem}-{tag}"))
        if not set_id:
            # Pacemaker 2.0 gives whoever refers to a shared set the sets that follow it, too.
            position = list(owner).index(owner.findall(tag)[0])
            owner.remove(block)
            owner.insert(position, block)
        return block

    def _create(self, parent: Element, tag: str, element_id: str, **attributes: str) -> Element:
        element = SubElement(parent, tag, {"id": element_id, **attributes})
        self.cib.parents[element] = parent
        self._created.append(element)
        return element

    def _new_id(self, wanted: str) -> str:
        stem = candidate = re.sub(r"[^A-Za-z0-9_.-]", ".", wanted)
        number = 0
        while candidate in self._ids:
            number += 1
            candidate = f"{stem}-{number}"
        self._ids.add(candidate)
        return candidate

    def _path(self, element: Element) -> str:
        if element is self.cib.root:
            return "/cib"
        selector = f"[@id='{identify(element)}']" if element.get("id") else ""
        return f"{self._path(self.cib.parents[element])}/{element.tag}{selector}"


def describe(owner: Element, tag: str) -> str:
    if tag == PROPERTIES:
        return "cluster properties"
    kind = "utilization" if tag == "utilization" else "parameters"
    if owner.tag == "node":
        return f"{kind} of node {owner.get('uname')}"
    return f"{kind} of {'template' if owner.tag == 'template' else 'resource'} {identify(owner)}"


def _same(stored: str | None, wanted: str | None) -> bool:
    """`+08` means 8, and `Balanced` means balanced."""
    if stored is None or wanted is None:
        return stored is wanted
    return re.sub(r"^\+?0*(?=[0-9])", "", stored.strip().lower()) == wanted
