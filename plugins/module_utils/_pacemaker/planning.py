"""Works out the edits that bring a CIB to what was asked for."""

from __future__ import annotations

from fractions import Fraction
from xml.etree.ElementTree import Element

from .._core.problems import Problems, suggest
from . import agents
from .cib import FACTOR, PARAMETERS, PROPERTIES, STRATEGY, UTILIZATION, Cib, identify
from .editor import Editor, Obstructed, describe
from .request import Amount, Request, Target
from .values import CPU, exact, to_stored

FACTOR_SET = "cnf-tuning"
_BY_HAND = "Change it there, or leave it out here"


class Planner:
    """After plan(), `editor` holds the edits, and `asked` the stored value that each named attribute had."""

    def __init__(self, original: Cib, request: Request, problems: Problems) -> None:
        self.editor = Editor(original)
        self.cib = self.editor.cib
        self.request = request
        self.problems = problems
        self.old_factor = original.cpu_factor
        self.factor = request.cpu_factor or self.old_factor
        self.asked: dict[tuple[str, str], str | None] = {}

    def plan(self) -> Planner:
        wanted = {**self._nodes(), **self._resources()}
        if self.request.strategy:
            self.asked["cluster properties", STRATEGY] = self.cib.setting(STRATEGY)
            if self.request.strategy != "default" or self.cib.setting(STRATEGY) is not None:
                self._put("placement_strategy", self.cib.properties, PROPERTIES, STRATEGY, self.request.strategy)
        if self.factor != self.old_factor:
            self._rescale({owner for owner, amounts in wanted.items() if CPU in amounts})
            self._put("cpu_factor", self.cib.properties, PROPERTIES, FACTOR, str(self.factor), FACTOR_SET)
        if self.factor != 1:
            for resource in agents.using(self.cib, agents.NODE_AGENT) + agents.using(self.cib, agents.VM_AGENT):
                if CPU in agents.writes(self.cib, resource):
                    self._restrain("cpu_factor", resource, CPU, keep_value=True)
        # Templates come first, since what a resource needs of its own depends on what it inherits.
        for owner in sorted(wanted, key=lambda owner: owner.tag != "template"):
            for name, amount in wanted[owner].items():
                self._set_amount(owner, name, amount)
        return self

    def _nodes(self) -> dict[Element, dict[str, Amount]]:
        known = {*self.cib.nodes, *self.cib.remote_nodes()}
        by_folded = {name.lower(): name for name in known}
        amounts: dict[str, dict[str, Amount]] = {}
        for targets in (self.request.hosts, self.request.nodes):
            taken: dict[str, Target] = {}
            for target in targets:
                name = next((by_folded[each.lower()] for each in target.names if each.lower() in by_folded), None)
                if name is None:
                    remediation = suggest(target.names[0], known)
                    self.problems.error(target.where, target.names[0], "is not a node of the cluster", remediation)
                elif taken.setdefault(name, target) is not target:
                    reason = f"is node {name}, as {taken[name].where} is"
                    self.problems.error(target.where, target.names[0], reason, "Give each node once")
                else:
                    amounts.setdefault(name, {}).update(target.amounts)
        for name in amounts:
            if name not in self.cib.nodes and any(amount.value is not None for amount in amounts[name].values()):
                self.editor.add_remote_node(name)
        return {self.cib.nodes[name]: amounts[name] for name in amounts if name in self.cib.nodes}

    def _resources(self) -> dict[Element, dict[str, Amount]]:
        amounts: dict[Element, dict[str, Amount]] = {}
        for target in self.request.resources:
            name = target.names[0]
            resource = self.cib.resources.get(name)
            if resource is None:
                remediation = suggest(name, self.cib.resources)
                self.problems.error(target.where, name, "is not a resource of the cluster", remediation)
                continue
            holders = [resource] if resource.tag == "template" else list(resource.iter("primitive"))
            if len(holders) != 1 or next(resource.iter("group"), None) is not None:
                reason = f"is a {resource.tag}, and only primitives and templates have utilization"
                members = ", ".join(map(identify, holders))
                self.problems.error(target.where, name, reason, members and f"Name its members: {members}")
            elif amounts.setdefault(holders[0], target.amounts) is not target.amounts:
                self.problems.error(target.where, name, f"names {identify(holders[0])} again", "Keep one entry")
        return amounts

    def _set_amount(self, owner: Element, name: str, amount: Amount) -> None:
        try:
            value = None if amount.value is None else str(to_stored(amount.value, name, self.factor))
        except ValueError as error:
            self.problems.error(amount.where, amount.given, *error.args)
            return
        if owner.tag == "node" and name in self.cib.transient(owner.get("uname", ""), UTILIZATION):
            reason = "cannot be set, since the node has a transient value for it in the status section"
            self.problems.error(amount.where, amount.given, reason, "Remove that, or leave it out here")
            return
        own = {pair.name: pair.value for pair in self.cib.pairs(owner, UTILIZATION)}
        self.asked[describe(owner, UTILIZATION), name] = own.get(name)
        changed = self._put(amount.where, owner, UTILIZATION, name, value)
        # An agent that has left the wanted value in place agrees with it, and is not worth a restart.
        if changed or value is None:
            for resource in self._writers(owner):
                self._restrain(amount.where, resource, name, keep_value=value is not None)

    def _writers(self, owner: Element) -> list[Element]:
        if owner.tag == "node":
            return agents.using(self.cib, agents.NODE_AGENT)
        heirs = (
            [each for each in self.cib.primitives() if self.cib.template(each) is owner]
            if owner.tag == "template"
            else []
        )
        return [each for each in (owner, *heirs) if self.cib.agent(each) == agents.VM_AGENT]

    def _restrain(self, where: str, resource: Element, attribute: str, keep_value: bool) -> None:
        if self.request.manage_agents:
            for parameter in agents.to_turn_off(self.cib, resource, attribute, keep_value):
                self._put(where, resource, PARAMETERS, parameter, "false")
        elif attribute == CPU and self.factor != 1 and CPU in agents.writes(self.cib, resource):
            self.problems.error(
                "manage_agents",
                False,
                f"lets {identify(resource)} write whole CPUs, which cpu_factor {self.factor} would misread",
                f"Set its {agents.switch(self.cib, resource, CPU)} to false, or turn manage_agents on",
            )

    def _rescale(self, replaced: set[Element]) -> None:
        """Every stored cpu keeps its meaning in the new unit."""
        for node in self.cib.states:
            if CPU in self.cib.transient(node, UTILIZATION):
                reason = f"cannot be changed while node {node} has a transient cpu in the status section"
                self.problems.error("cpu_factor", self.factor, reason, "Remove that value, and whatever sets it")
        stored = {
            pair.element: (owner, pair)
            for owner in (*self.cib.nodes.values(), *self.cib.resources.values())
            for pair in self.cib.pairs(owner, UTILIZATION)
            if pair.name == CPU and (owner not in replaced or pair.obstacle)
        }
        for element, (owner, pair) in stored.items():
            where, number = f"cpu in the {describe(owner, UTILIZATION)}", exact(pair.value)
            if number is None or number < 0:
                self.problems.error(where, pair.value, "cannot be rescaled", "Give it a value in the same run")
            elif element.get("name") != CPU or self.cib.parents[element].tag != UTILIZATION:
                reason = f"cannot be rescaled, since '{identify(element)}' also serves as another value"
                self.problems.error(where, pair.value, reason, "Replace the id-ref by a value")
            else:
                self._rescale_pair(where, element, number / self.old_factor)

    def _rescale_pair(self, where: str, pair: Element, cpus: Fraction) -> None:
        try:
            value = str(to_stored(cpus, CPU, self.factor))
        except ValueError as error:
            self.problems.error(where, float(cpus), *error.args)
        else:
            if value != pair.get("value"):
                self.editor.change(pair, value)

    def _put(self, where: str, owner: Element, tag: str, name: str, value: str | None, set_id: str = "") -> bool:
        try:
            return self.editor.put(owner, tag, name, value, set_id)
        except Obstructed as obstacle:
            reason = f"needs a change of {name} in the {describe(owner, tag)}, but {obstacle}"
            self.problems.error(where, None, reason, _BY_HAND)
            return False
