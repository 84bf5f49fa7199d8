"""Finds, before any write, why a standalone cluster could not give a site its pools."""

from __future__ import annotations

from ..._core.problems import Problems
from ..._core.quantity import parse_quantity
from ..._core.words import some
from ..._model.objects import Object, annotations_of, describe, is_ours, is_terminating, name_of
from ..._model.profile.cmdline import disables_smt
from ..._model.profile.fields import cpus_of, written
from ..._model.selectors import selects
from ..ownership import PauseAnnotation, PoolAnnotation
from ..rounds import online_now
from ..target import Target
from .cluster import CLUSTER_VERSION, MACHINE_SET, ROLE_PREFIX, roles_of
from .machine_sets import provider_of, worker_model
from .node_config import check_node_config
from .state import ClusterState

_SRIOV_STATE = "sriovnetwork.openshift.io/state"
_LONGEST_SET_NAME = 57  # a Machine's name adds six characters, and becomes a host name


def check_pools_fit(state: ClusterState, targets: list[Target], problems: Problems) -> None:
    if not targets:
        return
    enabled = written(state.client.get(CLUSTER_VERSION, "version"), "status.capabilities.enabledCapabilities")
    for target in targets:
        _check_config_pool(state, target, problems)
        if target.pool.nodes is None:
            _check_machines(state, target, enabled is None or "MachineAPI" in enabled, problems)
        else:
            _check_nodes(state, target, targets, problems)
        if target.tuning and target.tuning.profile and enabled is not None and "NodeTuning" not in enabled:
            reason = "the cluster lacks the NodeTuning capability, so a profile would be ignored"
            problems.error(f"{target.where}.profile", None, reason, "Use a KubeletConfig in its place")
        elif target.delivery.patch and enabled is not None and "NodeTuning" not in enabled:
            reason = "the cluster lacks the NodeTuning capability, so a Tuned patch would be ignored"
            problems.error(f"{target.where}.node_config", None, reason, "Have a MachineConfig write to /etc/sysctl.d")
        _check_tuning(state, target, problems)
        check_node_config(state, target, targets, problems)


def is_paused_by_a_person(pool: Object) -> bool:
    """The SR-IOV operator pauses a pool while it drains one of its nodes, and says so."""
    by_operator = annotations_of(pool).get(_SRIOV_STATE) == "Paused"
    return bool(pool["spec"].get("paused")) and not by_operator and PauseAnnotation.read(pool) is None


def _check_config_pool(state: ClusterState, target: Target, problems: Problems) -> None:
    where, live = f"{target.where}.name", target.live
    on_worker = state.profile_of("worker")
    if on_worker and target.name != "master":
        reason = (
            f"the PerformanceProfile {name_of(on_worker)} selects the role worker, so it would match this pool too. "
            "The Node Tuning Operator would then stop writing the workers' kernel arguments, or remove them"
        )
        problems.error(where, target.name, reason, "Move that profile's nodes to a pool of their own first")
    if live is None:
        if target.nodes and target.pool.nodes is None:
            reason = f"is a role that {some(map(name_of, target.nodes))} has already, so the new pool would take it in"
            problems.error(where, target.name, reason, "Choose another name, or take that label off")
    elif is_terminating(live):
        problems.error(where, target.name, "is being deleted", "Run again when it is gone")
    elif PoolAnnotation.read(live) is None and not target.pool.adopt and target.name != "master":
        problems.error(where, target.name, "exists, and was not made by cnf.tuning", "Set adopt: true to take it over")
    elif is_paused_by_a_person(live):
        problems.error(
            where, target.name, "is paused, so no node would change", "Set its spec.paused to false, then run again"
        )
    elif not selects(live["spec"].get("nodeSelector") or {}, target.node_selector):
        reason = f"does not select its nodes by the label {ROLE_PREFIX}{target.name} alone"
        problems.error(where, target.name, reason, "Correct its spec.nodeSelector, or make a new pool")


def _check_machines(state: ClusterState, target: Target, has_api: bool, problems: Problems) -> None:
    where, sets = f"{target.where}.flavor", state.sets_of(target.name)
    instead, name = (
        "List nodes that exist under nodes instead",
        f"{state.infrastructure.get('infrastructureName')}-{target.name}",
    )
    platform = written(state.infrastructure, "platformStatus.type")
    if not has_api or not state.client.discover(MACHINE_SET.api_version, MACHINE_SET.kind):
        problems.error(where, None, "needs the machine API, which this cluster does not have", instead)
    elif platform != "OpenStack":
        problems.error(where, None, f"is for OpenStack, and this cluster's platform is {platform}", instead)
    elif len(sets) > 1:
        reason = f"has the MachineSets {some(map(name_of, sets))}, and a pool of the site has one"
        problems.error(f"{target.where}.name", target.name, reason, instead)
    elif sets:
        _check_set(target, sets[0], problems)
    elif worker_model(state.machine_sets.values(), None) is None:
        problems.error(where, None, "needs a worker MachineSet to copy, and this cluster has none", instead)
    elif name in state.machine_sets or len(name) > _LONGEST_SET_NAME:
        reason = f"gives the MachineSet {name}, which exists or is longer than {_LONGEST_SET_NAME} characters"
        problems.error(f"{target.where}.name", target.name, reason, "Choose another name")
    machines = state.machines_of(name_of(sets[0])) if sets else []
    strays = {name_of(node) for node in target.nodes} - {written(one, "status.nodeRef.name") for one in machines}
    strays -= set(map(name_of, machines))  # a node is linked to its Machine a moment after it registers
    if strays and target.live:
        reason = f"has the nodes {some(sorted(strays))}, which are not from its MachineSet"
        problems.error(f"{target.where}.name", target.name, reason, "Tear the pool down first, or make a new one")
    sizes = {int(parse_quantity(written(node, "status.capacity.cpu") or 0)) for node in target.nodes} - {0}
    other_flavor = any(provider_of(one).get("flavor") != target.flavor_spec.name for one in machines)
    online = online_now(target)
    if other_flavor and sizes and target.flavor and target.tuning and target.tuning.profile and target.most_nodes:
        stored = target.stored["tuning"].manifest if "tuning" in target.stored else None
        if _present_cpus(stored, online) != target.flavor["vcpus"]:
            reason = (
                "has another number of CPUs than the pool's nodes, and upstream cannot tune a pool whose nodes differ"
            )
            problems.error(where, target.flavor["name"], reason, "Make a new pool, or scale this one to 0 first")


def _present_cpus(profile: Object | None, online: frozenset[int]) -> int:
    """With those that the profile in force switches off. Servers have at most two threads for a core."""
    named = len(online | cpus_of(profile, "offlined"))
    return 2 * named if disables_smt(written(profile, "spec.additionalKernelArgs") or []) else named


def _check_set(target: Target, machine_set: Object, problems: Problems) -> None:
    where, title = f"{target.where}.name", describe(MACHINE_SET, machine_set)
    if is_terminating(machine_set):
        problems.error(where, target.name, f"has the {title}, which is being deleted", "Run again when it is gone")
    elif not is_ours(machine_set) and not target.pool.adopt:
        problems.error(where, target.name, f"has the {title}, which is not ours", "Set adopt: true to take it over")
    elif written(machine_set, "status.authoritativeAPI") not in (None, "MachineAPI"):
        reason = f"has the {title}, which the machine API ignores since Cluster API manages it"
        problems.error(where, target.name, reason, "Set its spec.authoritativeAPI to MachineAPI")


def _check_nodes(state: ClusterState, target: Target, targets: list[Target], problems: Problems) -> None:
    where, chosen = f"{target.where}.nodes", set(map(name_of, target.nodes))
    pools = {*state.pools, *(each.name for each in targets)} - {"worker", target.name}
    for node in target.nodes:
        name, roles = name_of(node), roles_of(node)
        rivals = [one.name for one in targets if one is not target and one.pool.nodes and node in one.nodes]
        if target.name == "master":
            if "master" not in roles:
                problems.error(where, name, "is not a master", "Put it into a pool of another name")
        elif others := sorted({*pools.intersection(roles), *rivals}):
            remediation = (
                "Name the pool master, and list all masters"
                if "master" in others
                else "Take it out of that pool in a run of its own first"
            )
            problems.error(where, name, f"is in the pool {others[0]}, and a node can be in only one", remediation)
        elif "worker" not in roles:
            problems.error(where, name, "lacks the role worker, to which it could not return", "Give it that label")
    unlisted = (
        set(map(name_of, state.nodes.get(target.name, []))) - chosen - set(map(name_of, state.joined(target.name)))
    )
    if unlisted:
        reason = f"leaves out {some(sorted(unlisted))}, which the pool has and its profile would reach"
        problems.error(
            where, None, reason, "List them too" + ("" if target.name == "master" else ", or take their role label off")
        )
    if any(map(is_ours, state.sets_of(target.name))):
        problems.error(
            where,
            None,
            "is given for a pool that has a MachineSet of ours",
            "Tear the pool down first, or make a new one",
        )


def _check_tuning(state: ClusterState, target: Target, problems: Problems) -> None:
    where, tuning = target.tuning_where, target.tuning
    if tuning is None:
        return
    for key, stored in target.stored.items():
        title = f"{stored.manifest['kind']} {stored.name}"
        if is_terminating(stored.config_map):
            problems.error(where, None, f"the {title} is being deleted", "Run again when it is gone")
        elif key != tuning.key and target.pool.node_config and is_ours(stored.config_map):
            continue  # it goes while the pool is paused
        elif key != tuning.key:
            problems.error(
                where, None, f"cannot be combined with the {title}", "Deploy once with no profile, or delete that first"
            )
        elif not is_ours(stored.config_map) and not target.pool.adopt:
            problems.error(
                where, None, f"the pool has the {title}, which is not ours", "Set adopt: true to take it over"
            )
        elif stored.name != name_of(tuning.manifest):
            reason = f"differs from that of the {title}, and a pool cannot have two"
            problems.error(f"{where}.name", name_of(tuning.manifest), reason, "Leave the name out")
    if tuning.profile and tuning.profile["spec"]["nodeSelector"] != target.node_selector:
        remediation = f"Set node_selector to {target.node_selector}"
        problems.error(
            where, None, f"selects {tuning.profile['spec']['nodeSelector']}, which is not this pool", remediation
        )
    if tuning.key == "config" and "config" not in target.stored and name_of(tuning.manifest) in state.kubelet_configs:
        problems.error(
            f"{where}.name", name_of(tuning.manifest), "is the name of another KubeletConfig", "Choose another"
        )
    in_force = target.stored.get("config")
    for other in state.kubelet_configs_of(target.name):
        if not in_force or name_of(other) != in_force.name:
            reason = (
                f"the KubeletConfig {name_of(other)} selects this pool too, and the later of the two replaces the other"
            )
            problems.error(where, None, reason, "Move its settings to the profile's kubelet_config, and delete it")
