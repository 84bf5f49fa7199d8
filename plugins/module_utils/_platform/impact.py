"""What a change does to one pool's nodes, for the preview."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from .._core.task import Task
from .._core.words import counted, some
from .._model.objects import Object
from .._model.profile.compare import Difference
from .labels import taint_id
from .probe import described
from .target import Target

_VERBS = {"replace": "replaces", "reboot": "reboots", "evict": "evicts pods from"}
_WHOLE_POOL = {
    "create": "is created with {}",
    "delete": "is deleted with its {}",
    "release": "is released, and keeps its {}",
}
_MOST_NAMED = 10


@dataclass
class Impact:
    pool: str
    effect: str = "none"  # or create, live, replace, reboot, evict; in a teardown delete or release
    nodes: int = 0
    causes: list[str] = field(default_factory=list)
    live: list[str] = field(default_factory=list)
    ineffective: list[str] = field(default_factory=list)
    rounds: int = 0  # how often each of `nodes` is replaced or rebooted
    nodes_before: int = 0
    nodes_after: int = 0
    evicted: list[str] = field(default_factory=list)
    stranded: list[str] = field(default_factory=list)
    room: Object | None = None  # whether the cloud has room, if the pool needs a server
    new_machines: bool = False
    ports_in_vain: bool = False

    @property
    def disruptive(self) -> bool:
        return self.effect in ("replace", "reboot", "evict")

    def __str__(self) -> str:
        nodes, resized = counted(self.nodes, "node"), self.nodes_before != self.nodes_after
        parts, live = [], self.live
        if self.effect in _WHOLE_POOL:
            parts.append(_WHOLE_POOL[self.effect].format(counted(max(self.nodes_before, self.nodes_after), "node")))
        elif resized:
            parts.append(f"{self.nodes_before} -> {self.nodes_after} nodes")
            live = [name for name in live if name != "replicas"]
        if self.disruptive:
            twice = " twice" if self.rounds == 2 else ""
            parts.append(f"{_VERBS[self.effect]} {nodes}{twice} because of {', '.join(self.causes)}")
        # Cluster API chooses the machines that go when a pool shrinks.
        evicts = "evicts" if self.disruptive or not self.nodes_after else "may evict"
        for words, names, most in (
            ("applies live:", live, len(live)),
            ("would not take effect on the present nodes of an InPlace pool:", self.ineffective, len(self.ineffective)),
            (evicts, self.evicted, _MOST_NAMED),
            ("no node to return to:", self.stranded, _MOST_NAMED),
        ):
            if names:
                parts.append(f"{words} {some(names, most)}")
        parts += [self.room["summary"]] if self.room else []
        return f"{self.pool}: {'; '.join(parts) or 'no change'}"

    def as_dict(self) -> dict[str, Any]:
        public = {name: value for name, value in vars(self).items() if name not in ("new_machines", "ports_in_vain")}
        return {**public, "summary": str(self)}


def named_differences(target: Target, of_tuning: list[Difference]) -> list[Difference]:
    """All that changes in a pool's config. A change of the allowed sysctls alone goes by the site's name for it."""
    if not of_tuning:
        return target.delivery.differences
    stored = next((described(one.manifest) for one in target.stored.values()), None)
    before, after = (dict(one.kubelet) if one else {} for one in (stored, target.tuning))
    if before.pop("allowedUnsafeSysctls", None) != after.pop("allowedUnsafeSysctls", None) and before == after:
        by_kubelet_config = "allowedUnsafeSysctls" in ((target.pool.profile or {}).get("kubelet_config") or {})
        of_tuning = [
            replace(one, field="node_config.allowed_unsafe_sysctls")
            if not by_kubelet_config and "kubelet" in one.field.lower()
            else one
            for one in of_tuning
        ]
    return of_tuning + target.delivery.differences


def evicting_taints(target: Target) -> list[str]:
    def has(node: Object, wanted: Object) -> bool:
        present = node["spec"].get("taints") or []
        return any(
            taint_id(taint) == taint_id(wanted) and taint.get("value") == wanted.get("value") for taint in present
        )

    return [
        f"the taint {taint_id(taint)}"
        for taint in target.pool.taints
        if taint["effect"] == "NoExecute" and not all(has(node, taint) for node in target.nodes)
    ]


def check_rounds(task: Task, target: Target, impact: Impact) -> None:
    """Warns of a second round, and asks for `allow_disruption`."""
    if impact.rounds == 2:
        reason = (
            "changes which CPUs are online, and upstream can compute the final kernel arguments only on nodes that "
            "have those. So every node goes through two rounds, and is not fully tuned after the first"
        )
        task.problems.warn(target.where, target.name, reason, "A new pool beside this one needs one round")
    if impact.disruptive:
        task.disrupts(target.where, str(impact))
