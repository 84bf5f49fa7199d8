"""Reads a NodePool's conditions and its Nodes' status: what is still going on, and what needs a person."""

from __future__ import annotations

import re

from ..._core.problems import Finding
from ..._core.waiting import blocker
from ..._model.objects import Object, annotations_of, condition, is_ready, is_terminating, name_of
from ..probe import LONG_GRACE, SHORT_GRACE
from .feasibility import paused_by_a_person
from .spec import bounds, size_of

_UPDATING = ("UpdatingConfig", "UpdatingVersion", "UpdatingPlatformMachineTemplate")
_GATES = (
    "ValidTuningConfig",
    "ValidMachineConfig",
    "ValidReleaseImage",
    "ValidPlatformImage",
    "ValidArchPlatform",
    "ValidMachineTemplate",
    "UpdateManagementEnabled",
)
_FAILED_SERVER = re.compile(r"InstanceStateError|InvalidMachineSpec")  # said only of a server that has been ACTIVE
_NAMED_MACHINE = re.compile(r"^Machine (\S+): (?!Delet|Drain)", re.MULTILINE)
_MACHINE_CONFIG = "machineconfiguration.openshift.io/"


def config_hash(pool: Object) -> str | None:
    """The hash of the config that the pool last finished rolling out."""
    return annotations_of(pool).get("hypershift.openshift.io/nodePoolCurrentConfig")


def blockers(pool: Object) -> list[Finding]:
    found = []
    if paused_by_a_person(pool):
        until = pool["spec"]["pausedUntil"]
        found.append(blocker(f"ReconciliationPaused: spec.pausedUntil is {until}. Remove it to go on", 0, "paused"))
    for kind in (*_GATES, *_UPDATING, "ValidGeneratedPayload", "AllMachinesReady"):
        state = _current(pool, kind)
        grace = _grace(kind, state) if state else None
        if grace is not None:
            found.append(blocker(_words(state), grace, kind))
    return found


def _grace(kind: str, state: Object) -> float | None:
    if kind in _UPDATING:
        return SHORT_GRACE if state.get("reason") == "InplaceUpgradeFailed" else None
    if kind == "ValidGeneratedPayload":
        return LONG_GRACE if not state.get("status") else None
    if state.get("status") != "False":
        return None
    if kind == "AllMachinesReady":
        return SHORT_GRACE if _FAILED_SERVER.search(_words(state)) else None
    return SHORT_GRACE if kind == "ValidTuningConfig" else LONG_GRACE


def machines_named(pool: Object, kind: str) -> set[str]:
    """The machines that AllMachinesReady or AllNodesHealthy is waiting for, but for those that are being deleted."""
    return set(_NAMED_MACHINE.findall(_current(pool, kind).get("message", "")))


def is_updating(pool: Object) -> bool:
    return any(condition(pool, kind).get("status") == "True" for kind in _UPDATING)


def config_pending(pool: Object, with_tuning: bool) -> list[str]:
    """What keeps the pool's present spec from being accepted and rolled out, by its own conditions."""
    wanted = {"ValidMachineConfig": "True", **({"ValidTuningConfig": "True"} if with_tuning else {})}
    failed = [_words(state) for kind in _GATES if (state := _current(pool, kind)).get("status") == "False"]
    return failed or _unmet(pool, {**wanted, **dict.fromkeys(_UPDATING, "False")})


def machines_pending(pool: Object) -> list[str]:
    fewest, most = bounds(size_of(pool))
    available = pool.get("status", {}).get("replicas") or 0
    missing = [] if fewest <= available <= most else [f"{available} machines are available, of {_range(fewest, most)}"]
    if most:
        return missing + _unmet(pool, {"AllMachinesReady": "True", "AllNodesHealthy": "True"})
    # With no machine left both conditions are False, and only their reason says that this is as it should be.
    state = _current(pool, "AllMachinesReady")
    emptied = state.get("status") == "False" and state.get("reason") == "AsExpected"
    return missing + ([] if emptied or "replicas" not in pool["spec"] else ["machines are still being removed"])


def nodes_pending(pool: Object, nodes: list[Object]) -> list[str]:
    available = pool.get("status", {}).get("replicas") or 0
    missing = [] if len(nodes) == available else [f"{len(nodes)} nodes have joined, of {available} machines"]
    return missing + node_troubles(pool, nodes)


def node_troubles(pool: Object, nodes: list[Object]) -> list[str]:
    return [f"node {name_of(node)} {trouble}" for node in nodes if (trouble := node_trouble(pool, node))]


def node_trouble(pool: Object, node: Object) -> str | None:
    notes = annotations_of(node)
    if is_terminating(node):
        return "is being removed"
    if not is_ready(node):
        return "is not Ready"
    if pool["spec"]["management"]["upgradeType"] == "InPlace":
        state = notes.get(_MACHINE_CONFIG + "state", "Done")
        current, desired = (notes.get(_MACHINE_CONFIG + key) for key in ("currentConfig", "desiredConfig"))
        return f"is being updated in place ({state})" if state != "Done" or desired not in (None, current) else None
    # A change of zone replaces the machines, but no condition says so.
    wanted = pool["spec"]["platform"]["openstack"].get("availabilityZone", "")
    zone = node["metadata"].get("labels", {}).get("topology.kubernetes.io/zone")
    if zone and re.fullmatch(r"[-\w.]+", wanted) and zone != wanted:
        return f"is in the zone {zone}, not {wanted}"
    return None


def _current(pool: Object, kind: str) -> Object:
    state = condition(pool, kind)
    return state if state.get("observedGeneration") == pool["metadata"]["generation"] else {}


def _unmet(pool: Object, wanted: dict[str, str]) -> list[str]:
    states = {kind: _current(pool, kind) for kind in wanted}
    missing = [
        _words(state)
        for kind, state in states.items()
        if state and (state.get("status") != wanted[kind] or state.get("reason") == "InplaceUpgradeFailed")
    ]
    unseen = ", ".join(kind for kind, state in states.items() if not state)
    if unseen:
        missing.append(f"HyperShift has not reported {unseen} for generation {pool['metadata']['generation']}")
    return missing


def _words(state: Object) -> str:
    details = [state.get("reason", "").replace("AsExpected", ""), " ".join(state.get("message", "").split())]
    said = ": ".join(filter(None, details))
    return f"{state['type']} is {state.get('status') or 'failed'}" + (f" ({said})" if said else "")


def _range(fewest: int, most: int) -> str:
    return str(most) if fewest == most else f"{fewest} to {most}"
