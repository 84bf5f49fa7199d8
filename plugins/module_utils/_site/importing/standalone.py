"""A standalone cluster's MachineConfigPools, with their MachineSets, as pools of a site."""

from __future__ import annotations

import re

from ..._model.names import LAST_APPLIED
from ..._model.objects import Object, annotations_of, is_ours, is_terminating, labels_of, name_of
from ..._model.profile.fields import written
from ..._openstack.session import Cloud
from ..._platform.labels import taint_id
from ..._platform.ownership import PoolAnnotation
from ..._platform.standalone.cluster import ROLE_PREFIX, Standalone
from ..._platform.standalone.machine_sets import BOUND_ANNOTATIONS, node_labels, provider_of, worker_model
from ..._platform.standalone.state import ClusterState, as_manifest
from .found import FoundPool, LeftOut, Port, taints_of, unless_default

# Labels and taints under these domains are the platform's word about one node.
_OF_THE_PLATFORM = re.compile(r"([\w.-]+\.)?(kubernetes\.io|k8s\.io|openshift\.io|openstack\.org|ovn\.org)/")
# The MachineConfigs that every cluster is installed with.
_INSTALLED = re.compile(r"0[01]-(master|worker)(-kubelet|-container-runtime)?|99-(master|worker)-ssh")
_UNUSED = {
    "MachineSet": "it is not the one set of a custom pool",
    "KubeletConfig": "a site has one profile or KubeletConfig for each pool, and none for the pool worker",
}
_POOL_FIELDS = ("configuration", "machineConfigSelector", "nodeSelector", "maxUnavailable", "paused")
_PORT_FIELDS = ("networkID", "uuid", "filter", "nameSuffix", "vnicType", "portSecurity")
# What a set of ours has from the site or by rule. All else it copies from the workers' set.
_OWN_FIELDS = (
    *("flavor", "image", "availabilityZone", "networks", "ports", "apiVersion", "metadata"),
    *("userDataSecret", "serverGroupName", "configDrive"),
)


def standalone_pools(platform: Standalone, cloud: Cloud | None, left: LeftOut) -> list[FoundPool]:
    state = ClusterState(platform.client, platform.release)
    held = {
        name: [one for one in state.held(name) if not _INSTALLED.fullmatch(name_of(one.item))] for name in state.pools
    }
    found = []
    used: list[Object | None] = []
    for name, pool in sorted(state.pools.items()):
        ours, profile = PoolAnnotation.read(pool), state.profile_of(name)
        if name == "worker" or (name == "master" and not (ours or profile)):
            continue
        subject, nodes = f"MachineConfigPool {name}", state.nodes.get(name, [])
        tuning, machine_set = (
            profile or next(iter(state.kubelet_configs_of(name)), None),
            _machine_set(state, name, left),
        )
        if is_terminating(pool) or not (machine_set or nodes):
            left.add(
                subject, "it is being deleted" if is_terminating(pool) else "it has no nodes, and not one MachineSet"
            )
            continue
        left.fields(subject, pool["spec"], _POOL_FIELDS, "spec.")
        one = FoundPool({"name": name}, ours, nodes, platform.node_selector(name), held=held[name])
        size = _machines(state, machine_set, one, cloud, left) if machine_set else _nodes(state, one)
        made = ours and ours.created and all(is_ours(part) for part in (tuning, machine_set) if part)
        one.entry = unless_default({"name": name, **size, "rollout": _rollout(pool, left), "adopt": not made or None})
        if tuning:
            one.tuning = as_manifest(tuning)
            annotations_of(one.tuning).pop(LAST_APPLIED, None)
        found.append(one)
        used += [tuning, machine_set, *(each.item for each in one.held)]
    configs = [*state.profiles.values(), *state.kubelet_configs.values(), *state.machine_sets.values()]
    for item in configs + [each.item for own in held.values() for each in own]:
        if item not in used and not item["metadata"].get("ownerReferences"):
            left.add(
                f"{item['kind']} {name_of(item)}", _UNUSED.get(item["kind"], "it is of no pool that a site can have")
            )
    return found


def _rollout(pool: Object, left: LeftOut) -> Object:
    limit = pool["spec"].get("maxUnavailable")
    if isinstance(limit, str):
        left.add(f"MachineConfigPool {name_of(pool)}", "a site has no percentage for spec.maxUnavailable")
    return {"max_unavailable": limit} if isinstance(limit, int) and limit > 1 else {}


def _autoscaling(machine_set: Object) -> dict[str, str]:
    return unless_default({end: annotations_of(machine_set).get(key) for end, key in BOUND_ANNOTATIONS.items()})


def _machine_set(state: ClusterState, pool: str, left: LeftOut) -> Object | None:
    """The set that a pool with a flavor stands for. Any other pool is one of nodes that exist."""
    sets = state.sets_of(pool)
    if len(sets) != 1 or provider_of(sets[0]["spec"]["template"]).get("kind") != "OpenstackProviderSpec":
        return None
    machines, bounds = state.machines_of(name_of(sets[0])), _autoscaling(sets[0])
    own = {*map(name_of, machines), *(written(machine, "status.nodeRef.name") for machine in machines)}
    if bounds and not (len(bounds) == 2 and all(re.fullmatch("[1-9][0-9]*", text) for text in bounds.values())):
        left.add(f"MachineSet {name_of(sets[0])}", "a site's autoscaling needs a min and a max of 1 or more")
        return None
    return sets[0] if is_ours(sets[0]) or own.issuperset(map(name_of, state.nodes.get(pool, []))) else None


def _image(provider: Object) -> str | None:
    return written(provider, "rootVolume.sourceUUID") or provider.get("image")


def _machines(state: ClusterState, machine_set: Object, pool: FoundPool, cloud: Cloud | None, left: LeftOut) -> Object:
    template, subject = machine_set["spec"]["template"], f"MachineSet {name_of(machine_set)}"
    provider, bounds = provider_of(template), _autoscaling(machine_set)
    others = [one for one in state.machine_sets.values() if one is not machine_set]
    model = worker_model(others, provider.get("availabilityZone"))
    usual = provider_of(model["spec"]["template"]) if model else {}
    # The first entry of `networks` is the machine network.
    attached = [(f"networks[{index}].", one) for index, one in enumerate(provider.get("networks") or []) if index]
    for path, port in attached + [(f"ports[{index}].", one) for index, one in enumerate(provider.get("ports") or [])]:
        network = port.get("networkID") or port.get("uuid") or written(port, "filter.name")
        pool.ports.append(Port(network, port.get("vnicType") or "normal", port.get("portSecurity") is False))
        left.fields(subject, port, _PORT_FIELDS, path)
    differing = {key: value for key, value in provider.items() if value != usual.get(key)}
    left.fields(subject, {} if is_ours(machine_set) and pool.ours and pool.ours.created else differing, _OWN_FIELDS)
    return {
        "replicas": None if bounds else machine_set["spec"].get("replicas", 1),
        "autoscaling": {end: int(text) for end, text in bounds.items()},
        "flavor": provider["flavor"],
        "labels": {key: value for key, value in node_labels(template).items() if key != ROLE_PREFIX + pool.name},
        "taints": taints_of(template["spec"].get("taints")),
        "image": None if _image(provider) == _image(usual) else _image(provider),
        "availability_zone": provider.get("availabilityZone"),
        "server_group_policy": _group_policy(cloud, machine_set) if cloud else None,
    }


def _group_policy(cloud: Cloud, machine_set: Object) -> str | None:
    """Of a group that is the set's own, unless it is the one that the provider would make."""
    name = name_of(machine_set)
    own = provider_of(machine_set["spec"]["template"]).get("serverGroupName") == name
    groups = cloud.project.find("compute", "/os-server-groups", "server_groups") if own else []
    policies = [group["policies"][0] for group in groups if group["name"] == name]
    return policies[0] if len(policies) == 1 and policies != ["soft-anti-affinity"] else None


def _nodes(state: ClusterState, pool: FoundPool) -> Object:
    """Labels and taints are the pool's if we put them there, or if all its nodes have them from a person."""
    ours, (first, *rest) = pool.ours or PoolAnnotation(), pool.nodes

    def is_the_pools(key: str, recorded: bool, shared: bool) -> bool:
        return recorded or (shared and not ours.created and not _OF_THE_PLATFORM.match(key))

    labels = {
        key: value
        for key, value in labels_of(first).items()
        if is_the_pools(key, key in ours.labels, all(labels_of(node).get(key) == value for node in rest))
    }
    taints = [
        taint
        for taint in first["spec"].get("taints") or []
        if is_the_pools(
            taint["key"],
            taint_id(taint) in ours.taints,
            all(taint in (one["spec"].get("taints") or []) for one in rest),
        )
    ]
    # The names of nodes that their sets put into the pool change with each new machine.
    nodes = pool.selector if state.sets_of(pool.name) else sorted(map(name_of, pool.nodes))
    return {"nodes": nodes, "labels": labels, "taints": taints_of(taints)}
