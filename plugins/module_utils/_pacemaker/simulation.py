"""Asks crm_simulate where resources go.

Its text is read, not its XML: 2.0 has no XML output, and later versions make element names of attribute names, which
are free text. Headings and bullets differ between versions, so each line is recognised on its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from .._core.problems import Failure
from .cib import UTILIZATION, Cib, parse
from .tools import ToolFailure, Tools
from .values import as_read

_CAPACITY = re.compile(r"(Original|Remaining): (\S+) capacity:(.*)")
_ASSIGNMENT = re.compile(r"\w+: (\S+) utilization on (\S+):((?: .*)?)")
_SCORE = re.compile(r"\w+: (\S+) allocation score on (\S+): (\S+)")
_ACTION = re.compile(
    r"(Start|Stop|Restart|Move|Migrate|Recover|Reload|Promote|Demote|Re-promote)\s+([^\s(]+)\s+\((.*?)\)(.*)"
)


def without_instance(resource: str) -> str:
    """`web` for the clone instance `web:1`. The scheduler numbers instances anew in each run."""
    return resource.partition(":")[0]


@dataclass(frozen=True)
class Action:
    verb: str
    resource: str
    where: str
    reason: str = field(default="", compare=False)

    def __str__(self) -> str:
        return f"{self.verb} {self.resource} ({self.where})"

    @property
    def is_blocked(self) -> bool:
        return self.reason.endswith(("blocked", "(blocked)")) or self.where.endswith(" - blocked")


@dataclass(frozen=True)
class Assignment:
    node: str
    demand: dict[str, int]


@dataclass
class Simulation:
    capacity: dict[str, dict[str, int]] = field(default_factory=dict)
    remaining: dict[str, dict[str, int]] = field(default_factory=dict)
    assigned: dict[str, Assignment] = field(default_factory=dict)
    allowed: dict[str, set[str]] = field(default_factory=dict)
    actions: list[Action] = field(default_factory=list)


def read_output(output: str, attributes: Iterable[str]) -> Simulation:
    """`attributes` are the names that may occur. They tell where a value ends, as both may hold spaces."""
    names = "|".join(map(re.escape, sorted(attributes, key=len, reverse=True)))
    separator = re.compile(f" ({names})=")

    def amounts(text: str) -> dict[str, int]:
        parts = separator.split(text)
        return dict(zip(parts[1::2], map(as_read, parts[2::2])))

    found = Simulation()
    for line in (line.lstrip(" *") for line in output.splitlines()):
        if match := _CAPACITY.fullmatch(line):
            (found.capacity if match[1] == "Original" else found.remaining)[match[2]] = amounts(match[3])
        elif match := _ASSIGNMENT.fullmatch(line):
            found.assigned[match[1]] = Assignment(match[2], amounts(match[3]))
        elif match := _SCORE.fullmatch(line):
            # Scores are shown at several steps, and the last is the one that counts.
            nodes = found.allowed.setdefault(match[1], set())
            (nodes.discard if match[3].startswith("-") else nodes.add)(match[2])
        elif match := _ACTION.fullmatch(line):
            action = Action(match[1], without_instance(match[2]), " ".join(match[3].split()), match[4].strip())
            found.actions.append(action)
            if action.verb == "Stop" and "node availability" in action.reason:
                # An assignment that the scheduler takes back is not announced.
                found.assigned.pop(match[2], None)
    return found


def simulate(tools: Tools, cib: Cib, scores: bool = False) -> Simulation:
    output = _run(tools, cib, "--run", "--show-utilization", *(["--show-scores"] if scores else []))
    attributes = {
        pair.name for owner in cib.root.iterfind(f".//{UTILIZATION}/..") for pair in cib.pairs(owner, UTILIZATION)
    }
    found = read_output(output, attributes)
    if cib.nodes and not found.capacity:
        raise Failure(
            f"crm_simulate reported no nodes, so placement is unknown. The CIB has feature set "
            f"{cib.root.get('crm_feature_set')}; the tools must be at least as new."
        )
    return found


def advance(tools: Tools, cib: Cib) -> Cib:
    """The CIB after the cluster has carried out its next transition."""
    result = tools.folder / "next.xml"
    _run(tools, cib, "--simulate", "--save-output", str(result))
    return parse(result.read_bytes(), "The output of crm_simulate")


def _run(tools: Tools, cib: Cib, *arguments: str) -> str:
    try:
        return tools.on_copy("crm_simulate", cib.serialize(), *arguments)[0]
    except ToolFailure as failure:
        raise Failure(
            f"crm_simulate cannot use the CIB: {failure.detail}. Look at it with 'crm_verify -V', using tools that "
            "are at least as new as the cluster."
        ) from failure
