"""On a standalone cluster the operator pauses a node's MachineConfigPool for the length of a drain.

Follows openshift/sriov-network-operator, pkg/orchestrator/openshift.
"""

from ...kinds import MACHINE_CONFIG_POOL
from ...objects import annotations_of, dig, labels_of, name_of
from ...sriov import DRAIN_STATE, NODE_STATE
from ..machine_config.pools import members, pools_of

_STATE = "sriovnetwork.openshift.io/state"


def _pool_of(cluster, node):
    pools = cluster.guest.list(MACHINE_CONFIG_POOL) if cluster.platform == "standalone" else ()
    return next(iter(pools_of(pools, labels_of(node))), None)


def _set(cluster, pool, state):
    patch = {"metadata": {"annotations": {_STATE: state}}, "spec": {"paused": state == "Paused"}}
    cluster.guest.update(MACHINE_CONFIG_POOL, pool, patch)


def pause(cluster, node):
    """False while the pool has an update to finish first."""
    pool = _pool_of(cluster, node)
    if pool and annotations_of(pool).get(_STATE) != "Paused":
        if dig(pool, "spec", "configuration", "name") != dig(pool, "status", "configuration", "name"):
            return False
        _set(cluster, pool, "Paused")
    return True


def resume(cluster, node):
    """After the pool's last drain, whoever had paused it."""
    if pool := _pool_of(cluster, node):
        names = set(map(name_of, members(cluster.guest)[name_of(pool)]))
        states = [each for each in cluster.guest.list(NODE_STATE) if name_of(each) in names]
        draining = any(annotations_of(each).get(DRAIN_STATE) == "Draining" for each in states)
        if annotations_of(pool).get(_STATE) == "Paused" and not draining:
            _set(cluster, pool, "Idle")
