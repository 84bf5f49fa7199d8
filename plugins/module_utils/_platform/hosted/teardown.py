"""Deletes the pools that we made and releases those that we adopted, without starting a rollout."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial

from ..._core.plan import Plan
from ..._core.task import Task
from ..._kube.edits import plan_delete, plan_edit
from ..._model.objects import MANAGED_LABEL, Object, is_terminating, name_of, set_or_drop
from ..._model.profile.build import runtime_class
from ..._model.resources import CONFIG_MAP, NODE_POOL, RUNTIME_CLASS
from ..evictions import Evictions, assess_deletion
from ..impact import Impact
from ..labels import plan_node_labels, put_labels, put_taints
from ..ownership import PoolAnnotation, TuningAnnotation, release
from ..pools import DEFAULT_TIMEOUT, CloudScope
from .cluster import Cluster
from .disruption import nodes_asked_for
from .ports import port_network
from .rollout import POLL_SECONDS, unpause
from .state import PoolsState, drain_timeout, stored_tuning
from .storage import config_maps_of, plan_let_go


def own_pools(cluster: Cluster) -> set[str]:
    """With those that have gone while a killed run had yet to remove their tuning.

    Clusters share the namespace, so only the RuntimeClass in the guest shows whose such a ConfigMap is.
    """
    pools = cluster.read_pools()
    own = {name for name, pool in pools.items() if _is_of(cluster, pool) and PoolAnnotation.read(pool)}
    for config_map in cluster.management.stream(CONFIG_MAP, cluster.namespace, f"{MANAGED_LABEL}=true"):
        tuning = TuningAnnotation.read(config_map)
        stored = stored_tuning(config_map, "tuning") if tuning and tuning.pool not in pools else None
        if tuning and stored and cluster.guest.get(RUNTIME_CLASS, runtime_class(stored.manifest)):
            in_use = PoolsState.read(cluster).profile_names().values()
            own.update([] if name_of(stored.manifest) in in_use else [tuning.pool])
    return own


def named_by_neighbours(cluster: Cluster) -> set[str]:
    """The flavors and networks of the other clusters' pools in the namespace."""
    named = _named_by([pool for pool in cluster.read_pools().values() if not _is_of(cluster, pool)])
    return {*named[0], *named[1]}


def _is_of(cluster: Cluster, pool: Object) -> bool:
    return bool(pool["spec"]["clusterName"] == cluster.name)


def _named_by(pools: Iterable[Object]) -> tuple[list[str], list[str]]:
    """Their flavors, and their networks."""
    machines = [machine for pool in pools if (machine := pool["spec"]["platform"].get("openstack"))]
    networks = {port_network(port) for machine in machines for port in machine.get("additionalPorts") or []}
    return sorted({machine["flavor"] for machine in machines}), sorted(networks)


def plan_removal(
    task: Task, observed: PoolsState, pools: Mapping[str, str]
) -> tuple[list[Impact], CloudScope, set[str]]:
    """Also returns the pools that have yet to go, which the wait empties.

    A ConfigMap goes after its pool: detaching it first would roll the pool, and deleting it would freeze it.
    """
    cluster = observed.cluster
    leaving, ours, impacts, evictions = set(), [], [], Evictions(task, cluster.guest)
    for name, where in pools.items():
        live = observed.pools.get(name)
        annotation = PoolAnnotation.read(live)
        if live and live["spec"]["clusterName"] != cluster.name:
            continue
        ours.append(name)
        if live is None or (annotation and annotation.created):
            leaving.add(name)
        if live and annotation is None:
            task.problems.warn(f"{where}.name", name, "is not managed by cnf.tuning, so it stays")
        elif live and annotation and not annotation.created:
            _plan_release(task.plan, observed, live, annotation)
            size = nodes_asked_for(live, observed.nodes.get(name, []))
            impacts.append(Impact(name, "release", nodes_before=size, nodes_after=size))
        elif live:
            impacts.append(assess_deletion(evictions, where, name, observed.nodes.get(name, []), drain_timeout(live)))
            if not is_terminating(live):
                plan_delete(task.plan, cluster.management, NODE_POOL, live)
    going = leaving & observed.pools.keys()

    def wait() -> None:
        task.waiter.until(
            "pools to go", lambda: _remains(cluster, going), task.timeout(DEFAULT_TIMEOUT), POLL_SECONDS / 2
        )
        going.clear()

    task.plan.phase(task.plan.changes, then=wait)
    task.plan_later(partial(_plan_leftovers, task, observed, ours, leaving))
    return impacts, _cloud_scope(observed, leaving, set(ours)), going


def _plan_leftovers(task: Task, observed: PoolsState, ours: list[str], leaving: set[str]) -> None:
    for name in ours:
        if name in observed.lost and name in leaving:
            plan_runtime_class(task.plan, observed.cluster, observed.lost[name].manifest)
        for config_map in config_maps_of(observed, name):
            stored = stored_tuning(config_map, "tuning")
            if stored and observed.users_of(stored.name) <= leaving:
                plan_runtime_class(task.plan, observed.cluster, stored.manifest)
            plan_let_go(task.plan, observed, config_map, leaving)
    task.plan.phase(task.plan.changes)


def _cloud_scope(observed: PoolsState, leaving: set[str], listed: set[str]) -> CloudScope:
    """A pool that stays keeps its flavor and networks, servers or not. With our last pool go those of earlier names."""
    staying = {
        name: pool
        for name, pool in observed.pools.items()
        if name not in leaving and pool["spec"]["clusterName"] == observed.cluster.name
    }
    flavors, networks = _named_by(staying.values())
    purge = not any(PoolAnnotation.read(pool) for name, pool in staying.items() if name not in listed)
    return {"purge": purge, "flavors": flavors, "networks": networks}


def plan_runtime_class(plan: Plan, cluster: Cluster, gone: Object, keep: Object | None = None) -> None:
    """Upstream looks for a removed profile's RuntimeClass under the wrong name, and leaves it in the guest."""
    name = (gone.get("metadata") or {}).get("name")
    if gone["kind"] != "PerformanceProfile" or not name or (keep and name_of(keep) == name):
        return
    left = cluster.guest.get(RUNTIME_CLASS, runtime_class(gone))
    if left and left.get("handler") == "high-performance":
        plan_delete(plan, cluster.guest, RUNTIME_CLASS, left)


def _plan_release(plan: Plan, observed: PoolsState, live: Object, annotation: PoolAnnotation) -> None:
    """Our labels and taints go. Ports and tuning stay, since taking them away would replace the nodes."""
    nodes = observed.nodes.get(name_of(live), [])
    plan_node_labels(plan, observed.cluster.guest, nodes, {}, annotation.labels, [], annotation.taints)

    def edit(item: Object) -> None:
        spec = item["spec"]
        set_or_drop(spec, "nodeLabels", put_labels(spec.get("nodeLabels") or {}, {}, annotation.labels))
        set_or_drop(spec, "taints", put_taints(spec.get("taints") or [], [], annotation.taints))
        unpause(item)
        release(item)

    plan_edit(plan, observed.cluster.management, NODE_POOL, live, edit)


def _remains(cluster: Cluster, names: set[str]) -> list[str]:
    left = sorted(names & cluster.read_pools().keys()) if names else []
    nodes = cluster.read_nodes() if left else {}
    return [
        f"{name} is being deleted"
        + "".join(f", node {name_of(node)} is still there" for node in nodes.get(name, [])[:3])
        for name in left
    ]
