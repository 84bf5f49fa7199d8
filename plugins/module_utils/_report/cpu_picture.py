"""Draws a node's CPUs: a frame for each NUMA node, a column for each core, and a cell for each thread."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from .._core.cpuset import parse_cpus
from .._core.words import counted
from .._model.objects import Object
from .markup import tag

# The style's class, the cell's letter and the legend's words.
_ROLES = {
    "reserved": ("r", "R", "reserved"),
    "isolated": ("i", "I", "isolated"),
    "shared": ("s", "S", "shared"),
    "offlined": ("x", "X", "offline"),
    "other": ("s", "\u2013", "in no set"),
}
_LARGE_UP_TO = 32


@dataclass(frozen=True)
class Mark:
    style: str
    letter: str
    words: str
    pod: str = ""

    def label(self, large: bool) -> str:
        return self.letter if not large else f"{self.letter} {self.pod}" if self.pod else self.words


def cpu_picture(pool: Object, numa_nodes: list[Object], assignments: list[Object]) -> Element:
    marks = _marks(pool, numa_nodes, assignments)
    frames = [_frame(numa, marks) for numa in numa_nodes]
    legend = [
        tag("li", tag(f"span.key.{mark.style}", mark.letter), f"{mark.words} ({counted(count, 'CPU')})")
        for mark, count in sorted(Counter(marks.values()).items(), key=lambda pair: pair[0].style == "p")
    ]
    size = "large" if len(marks) <= _LARGE_UP_TO else "small"
    return tag(f"figure.{size}", tag("div.frames", frames), tag("figcaption", tag("ul.legend", legend)))


def _marks(pool: Object, numa_nodes: list[Object], assignments: list[Object]) -> dict[int, Mark]:
    present = sorted(cpu for numa in numa_nodes for core in numa["cores"] for cpu in parse_cpus(core))
    marks = dict.fromkeys(present, Mark(*_ROLES["other"]))
    layers = [(Mark(*_ROLES[role]), pool["cpus"][role]) for role in _ROLES if role in pool["cpus"]]
    layers += [(Mark(*_ROLES["offlined"]), numa["offline"]) for numa in numa_nodes]
    for number, held in enumerate(assignments, 1):
        holder = "/".join(filter(None, (held["namespace"], held["pod"])))
        words = f"held by {holder}, container {held['container']}: {held['cpus']}"
        layers.append((Mark("p", f"P{number}", words, held["pod"]), held["cpus"]))
    for mark, cpus in layers:
        marks.update({cpu: mark for cpu in parse_cpus(cpus) if cpu in marks})
    return marks


def _frame(numa: Object, marks: dict[int, Mark]) -> Element:
    def cell(cpu: int) -> Element:
        return tag(f"p.{marks[cpu].style}", cpu, tag("b", marks[cpu].label(len(marks) <= _LARGE_UP_TO)))

    cores = [tag("div", [cell(cpu) for cpu in sorted(parse_cpus(core))]) for core in numa["cores"]]
    title = "No NUMA node" if numa["node"] is None else f"NUMA node {numa['node']}"
    return tag("div.numa", tag("div.label", f"{title} \u00b7 {counted(len(cores), 'core')}"), tag("div.cores", cores))
