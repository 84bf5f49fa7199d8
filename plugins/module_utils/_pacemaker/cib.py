"""Reads a CIB, Pacemaker's XML document of configuration and status."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from .._core.problems import Failure
from .values import LARGEST, STRATEGIES, as_read, is_true

UTILIZATION = "utilization"
PARAMETERS = "instance_attributes"
PROPERTIES = "cluster_property_set"
FIRST_PROPERTIES = "cib-bootstrap-options"
STRATEGY = "placement-strategy"
FACTOR = "cnf-tuning-cpu-factor"

_RESOURCE_TAGS = ("primitive", "template", "group", "clone", "master", "bundle")


@dataclass(frozen=True)
class Pair:
    """A name and its value. `element` holds the value; `obstacle` says why that is not this owner's to edit."""

    name: str
    value: str
    element: Element
    score: int
    obstacle: str


class _Builder(ElementTree.TreeBuilder):
    def doctype(self, *_declaration: object) -> None:
        raise ValueError("it has a DOCTYPE")


def parse(content: bytes, source: str) -> Cib:
    try:
        # Comments are kept, since they count in the positions of a patch.
        root = ElementTree.fromstring(content, ElementTree.XMLParser(target=_Builder(insert_comments=True)))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise Failure(
            f"{source} is not the XML of a CIB ({error}). It must start with <cib or <?xml, as the output of "
            "'cibadmin --query' does."
        ) from error
    if root.tag != "cib":
        raise Failure(f"{source} starts with <{root.tag}>, not <cib>. Save the whole CIB, with 'cibadmin --query'.")
    for section in ("crm_config", "nodes", "resources"):
        if root.find(f"configuration/{section}") is None:
            raise Failure(f"{source} is not a whole CIB: it has no <{section}> in <configuration>.")
    return Cib(root)


def identify(element: Element) -> str:
    return element.get("id", "")


class Cib:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.properties = root.findall("configuration/crm_config")[0]
        configured = list(root.findall("configuration")[0].iter())
        self.parents = {child: parent for parent in (root, *configured) for child in parent}
        self.by_id = {(each.tag, identify(each)): each for each in configured if each.get("id")}
        self.shared = {(each.tag, each.get("id-ref")) for each in configured if each.get("id-ref")}
        self.nodes = {node.get("uname", ""): node for node in root.iterfind("configuration/nodes/node")}
        self.states = {state.get("uname", ""): state for state in root.iterfind("status/node_state")}
        self.resources = {
            identify(each): each for each in root.iterfind("configuration/resources//*") if each.tag in _RESOURCE_TAGS
        }

    def copy(self) -> Cib:
        return Cib(copy.deepcopy(self.root))

    def serialize(self) -> bytes:
        return ElementTree.tostring(self.root, encoding="utf-8")

    @property
    def version(self) -> tuple[int, ...]:
        """The first two numbers count changes of the configuration, the third those of the status."""
        return tuple(as_read(self.root.get(field, "0")) for field in ("admin_epoch", "epoch", "num_updates"))

    def pairs(self, owner: Element, tag: str) -> list[Pair]:
        """The pairs in the owner's own sets of one kind, in rising precedence: by score, then the later one."""
        found: list[Pair] = []
        for listed in owner.findall(tag):
            block = self._resolve(listed)
            score = as_read(block.get("score", "0").replace("INFINITY", "1000000"))
            rank = LARGEST if identify(block) == FIRST_PROPERTIES else score
            # Within one set it is the first pair that counts.
            for entry in reversed(block.findall("nvpair")):
                element = self._resolve(entry)
                name = entry.get("name") or element.get("name", "")
                obstacle = self.obstacle(block) or self.obstacle(element)
                found.append(Pair(name, element.get("value", ""), element, rank, obstacle))
        return sorted(found, key=lambda pair: pair.score)

    def obstacle(self, element: Element) -> str:
        """Why editing a set or a pair would do more, or less, than set one owner's value."""
        if element.find("rule") is not None:
            return f"the set '{identify(element)}' has a rule"
        if (element.tag, element.get("id")) in self.shared or element.get("id-ref"):
            return f"'{element.get('id-ref') or identify(element)}' is shared through id-ref"
        return ""

    def values(self, owner: Element, tag: str) -> dict[str, str]:
        """What applies to the owner, with what it inherits. Rules are taken as met; the scheduler evaluates them."""
        template = self.template(owner)
        pairs = ([] if template is None else self.pairs(template, tag)) + self.pairs(owner, tag)
        parent = self.parents.get(owner)
        inherits = tag == PARAMETERS and parent is not None and parent.tag in _RESOURCE_TAGS
        inherited = self.values(parent, tag) if inherits and parent is not None else {}
        return {**inherited, **{pair.name: pair.value for pair in sorted(pairs, key=lambda pair: pair.score)}}

    def template(self, resource: Element) -> Element | None:
        return self.by_id.get(("template", resource.get("template", "")))

    def agent(self, resource: Element) -> str:
        template = self.template(resource)
        return (resource if template is None else template).get("type", "")

    def primitives(self) -> Iterator[Element]:
        return (resource for resource in self.resources.values() if resource.tag == "primitive")

    def remote_nodes(self) -> set[str]:
        """The remote and guest nodes that resources bring, which need not be listed under <nodes>."""
        remotes = {identify(each) for each in self.primitives() if self.agent(each) == "remote"}
        return remotes | self.guest_nodes()

    def guest_nodes(self) -> set[str]:
        return {self.values(each, "meta_attributes").get("remote-node", "") for each in self.primitives()} - {""}

    def transient(self, node: str, tag: str) -> dict[str, str]:
        """What the status section holds for a node."""
        pairs = self.states[node].findall(f"transient_attributes/{tag}/nvpair") if node in self.states else []
        return {pair.get("name", ""): pair.get("value", "") for pair in pairs}

    def node_state(self, node: str) -> str:
        state = self.states.get(node, Element("node_state"))
        # Since 2.1.7 these two hold the time of joining, or 0, instead of a word.
        presence = state.get("in_ccm" if is_true(state.get("remote_node")) else "crmd", "")
        if presence not in ("online", "true") and as_read(presence) <= 0:
            return "offline"
        attributes = self.values(self.nodes[node], PARAMETERS) if node in self.nodes else {}
        attributes = {**self.transient(node, PARAMETERS), **attributes}
        return next((mode for mode in ("standby", "maintenance") if is_true(attributes.get(mode))), "online")

    def setting(self, name: str) -> str | None:
        return self.values(self.properties, PROPERTIES).get(name)

    @property
    def strategy(self) -> str:
        """The strategy in effect. Pacemaker takes one that it does not know for `default`."""
        stored = (self.setting(STRATEGY) or "").lower()
        return stored if stored in STRATEGIES else "default"

    @property
    def cpu_factor(self) -> int:
        stored = self.setting(FACTOR) or "1"
        if str(as_read(stored)) != stored or as_read(stored) < 1:
            raise Failure(
                f"The cluster property {FACTOR} is '{stored}', not a positive whole number, so the unit of cpu is "
                "unknown. Set it to the number that stands for one CPU."
            )
        return int(stored)

    def _resolve(self, element: Element) -> Element:
        return self.by_id.get((element.tag, element.get("id-ref", "")), element)
