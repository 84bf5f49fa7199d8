"""What the Machine Config Operator and the machine API say of a pool's nodes: what goes on, and what needs a person."""

from __future__ import annotations

from ..._core.problems import Finding
from ..._core.waiting import blocker
from ..._core.words import some
from ..._model.objects import Object, annotations_of, condition, describe, is_ready, is_terminating, name_of
from ..._model.profile.build import Tuning
from ..._model.profile.fields import written
from ..._model.resources import EVENT, POD
from ..._openstack.session import Cloud
from ..evictions import DISRUPTION_BUDGET, blocking_budgets
from ..probe import DOUBT_SECONDS, LONG_GRACE, SHORT_GRACE
from ..tuned import degradation
from .cluster import MACHINE_NAMESPACE, MAPI, MCO
from .feasibility import is_paused_by_a_person
from .rendering import kubelet_config_of
from .state import ClusterState

_STALL_SECONDS = 60
_PORT_SECONDS = 90  # the provider tries a port again, so a busy Neutron gets time


def _note(node: Object, key: str) -> str | None:
    return annotations_of(node).get(MCO + key)


def is_updating(node: Object) -> bool:
    """The daemon asks the controller for the drain, and for the uncordoning, through annotations."""
    pairs = (("currentConfig", "desiredConfig"), ("lastAppliedDrain", "desiredDrain"))
    return _note(node, "state") != "Done" or any(_note(node, now) != _note(node, asked) for now, asked in pairs)


def desired_config(node: Object) -> str | None:
    return _note(node, "desiredConfig")


def behind(node: Object, config: str | None) -> list[str]:
    """Why a node is not in service on that config. One that a person has cordoned can be."""
    name = name_of(node)
    if not is_ready(node):
        return [f"node {name} is not Ready"]
    if is_updating(node):
        return [f"node {name} is being updated ({_note(node, 'state') or 'new'})"]
    return [] if _note(node, "currentConfig") == config else [f"node {name} has yet to take {config}"]


def pool_failures(state: ClusterState, name: str, tuning: Tuning | None) -> list[Finding]:
    pool, nodes, found = state.pools[name], state.nodes.get(name, []), []
    if is_paused_by_a_person(pool):
        found.append(
            blocker("somebody has paused its MachineConfigPool. Set spec.paused to false to go on", 0, "paused")
        )
    for kind in ("RenderDegraded", "NodeDegraded"):
        if (said := condition(pool, kind)).get("status") == "True":
            found.append(blocker(f"its MachineConfigPool is {kind} ({_words(said)})", _STALL_SECONDS, kind))
    said = condition(state.profiles.get(name_of(tuning.manifest), {}), "Degraded") if tuning and tuning.profile else {}
    if said.get("status") == "True" and said.get("reason") not in ("MCPDegraded", "TunedProfileDegraded"):
        found.append(blocker(f"the profile is Degraded ({_words(said)})", _STALL_SECONDS, "profile"))
    last = (written(tuning and kubelet_config_of(state, tuning), "status.conditions") or [{}])[-1]
    if last.get("type") == "Failure":
        found.append(blocker(f"its KubeletConfig has failed ({_words(last)})", _STALL_SECONDS, "kubelet"))
    for node in nodes:
        report = (
            state.tuned_states.get(name_of(node), {})
            if tuning and tuning.profile and pool["spec"].get("paused")
            else {}
        )
        if (words := degradation(report)) and condition(report, "Applied").get("status") != "True":
            found.append(blocker(words, _STALL_SECONDS, "degraded"))
    return found + stalls(pool, nodes) + blocked_drains(state, [node for node in nodes if _is_draining(node)])


def stalls(pool: Object, nodes: list[Object]) -> list[Finding]:
    """Cordoned and NotReady nodes use up maxUnavailable, and the pool then waits with no error."""
    config, limit = written(pool, "spec.configuration.name"), str(pool["spec"].get("maxUnavailable", 1))
    allowed = max(1, len(nodes) * int(limit[:-1]) // 100 if limit.endswith("%") else int(limit))
    idle = [node for node in nodes if not is_updating(node)]
    out = [node for node in idle if node["spec"].get("unschedulable") or not is_ready(node)]
    waiting = [node for node in idle if _note(node, "currentConfig") != config]
    found = []
    if waiting and len(idle) == len(nodes) and (len(out) >= allowed or all(node in out for node in waiting)):
        cordoned = [name_of(node) for node in out if is_ready(node)]
        if cordoned and not pool["spec"].get("paused"):
            reason = f"the cordoned node {some(cordoned)} uses up its maxUnavailable, so no node is updated"
            found.append(
                blocker(f"{reason}. Uncordon it, or raise rollout.max_unavailable", _STALL_SECONDS, "cordoned")
            )
    # From 4.22 one such node also holds back every edit of the profile.
    for name in (name_of(node) for node in idle if not is_ready(node)):
        found.append(
            blocker(f"the node {name} is not Ready, and is not being updated. Repair or remove it", DOUBT_SECONDS, name)
        )
    return found


def _is_draining(node: Object) -> bool:
    asked = _note(node, "desiredDrain") or ""
    return asked.startswith("drain") and asked != _note(node, "lastAppliedDrain")


def blocked_drains(state: ClusterState, nodes: list[Object]) -> list[Finding]:
    """The machine API tries for ever, and the Machine Config Operator for an hour, and neither says why."""
    pods = [pod for node in nodes for pod in state.client.find(POD, fields=f"spec.nodeName={name_of(node)}")]
    return [
        blocker(
            f"the {describe(DISRUPTION_BUDGET, budget)} allows no disruption, and blocks the drain of "
            f"{covered[0]['spec']['nodeName']}. Add a replica, relax it, or delete the pod {name_of(covered[0])}",
            LONG_GRACE,
            f"drain of {name_of(covered[0])}",
        )
        for budget, covered in blocking_budgets(
            state.budgets if pods else [], [pod for pod in pods if not is_terminating(pod)]
        )
    ]


def has_failed(machine: Object) -> bool:
    """Neither is tried again. A server that Nova could not place leaves its Machine `Provisioned`."""
    in_error = annotations_of(machine).get(MAPI + "instance-state") == "ERROR" and not written(
        machine, "status.nodeRef"
    )
    return not is_terminating(machine) and (written(machine, "status.phase") == "Failed" or in_error)


def machine_failures(state: ClusterState, machines: list[Object], cloud: Cloud | None) -> list[Finding]:
    found = []
    unmade = [one for one in machines if not written(one, "spec.providerID") and not is_terminating(one)]
    events = (
        state.client.find(EVENT, MACHINE_NAMESPACE, fields="involvedObject.kind=Machine,type=Warning") if unmade else []
    )
    for machine in machines:
        name = name_of(machine)
        own = sorted(
            (one for one in events if one["involvedObject"].get("name") == name),
            key=lambda one: one.get("lastTimestamp") or "",
        )
        refusals = [one for one in own if one.get("reason", "").lower() == "failedcreateport"]
        if has_failed(machine):
            words = written(machine, "status.errorMessage") or _fault(machine, cloud)
            found.append(
                blocker(
                    f"the Machine {name} has failed: {words.rstrip('.')}. Once the cause is gone, a rerun replaces it",
                    SHORT_GRACE,
                    name,
                )
            )
        elif machine in unmade and sum(one.get("count") or 1 for one in refusals) > 1:
            found.append(
                blocker(
                    f"Neutron refuses a port of the Machine {name}: {_words(refusals[-1])}",
                    _PORT_SECONDS,
                    f"port of {name}",
                )
            )
    # The provider makes one server at a time, so the time counts only while no Machine gets a server.
    if unmade and not found:
        said = (
            condition(unmade[0], "MachineCreation").get("message")
            or "The cause, such as a quota, is in the log of machine-api-controllers"
        )
        found.append(
            blocker(
                f"the Machine {name_of(unmade[0])} gets no server. {said}",
                DOUBT_SECONDS,
                f"{len(unmade)} without a server",
            )
        )
    return found + blocked_drains(
        state, [node for one in machines if is_terminating(one) and (node := state.node_of(one))]
    )


def _fault(machine: Object, cloud: Cloud | None) -> str:
    server = str(written(machine, "spec.providerID")).rpartition("/")[2]
    found = cloud.project.get("compute", f"/servers/{server}", "server", absent=(403, 404)) if cloud else {}
    return (
        written(found, "fault.message") or f"its server is in ERROR, and `openstack server show {server}` has the fault"
    )


def _words(said: Object) -> str:
    return ": ".join(" ".join(said[key].split()) for key in ("reason", "message") if said.get(key))
