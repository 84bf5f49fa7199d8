"""Finds, before any write, why HyperShift could not make the pools."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime, timezone

from ..._core.problems import Problems
from ..._model.objects import Object, is_terminating
from ..._model.resources import WORKER_LABEL
from ..._openstack.network_rules import PORT_SECURITY
from ..._openstack.pool_servers import PORT_DESCRIPTION
from ..._openstack.session import Cloud
from ..addresses import check_cluster_subnets
from ..ownership import PauseAnnotation, PoolAnnotation
from ..target import Target
from .cluster import POOL_LABEL, Cluster
from .ports import POLICY, is_on, ports_of

_PAUSED = "is paused (ReconciliationPaused; spec.pausedUntil is {}), so no machine would change"
_UNPAUSE = "Remove pausedUntil, then run again"


def check_cluster(cluster: Cluster, targets: list[Target], problems: Problems) -> None:
    spec, subject = cluster.hosted["spec"], f"HostedCluster {cluster.namespace}/{cluster.name}"
    if targets and spec["platform"]["type"] != "OpenStack":
        problems.error(subject, spec["platform"]["type"], "is not on the OpenStack platform")
    if targets and paused_by_a_person(cluster.hosted):
        problems.error(subject, None, _PAUSED.format(spec["pausedUntil"]), _UNPAUSE)
    for target in targets:
        if target.pool.networks and spec["platform"].get("openstack", {}).get("subnets"):
            reason = f"{subject} sets spec.platform.openstack.subnets, so HyperShift would drop every additional port"
            remediation = "Use a cluster whose machine network HyperShift manages, or leave out the networks"
            problems.error(f"{target.where}.networks", None, reason, remediation)
        if target.tuning and target.tuning.profile and "NodeTuning" in spec.get("capabilities", {}).get("disabled", []):
            reason = f"{subject} has the NodeTuning capability disabled, so a profile would be ignored"
            problems.error(f"{target.where}.profile", None, reason, "Use a KubeletConfig in its place")
        elif target.delivery.patch and "NodeTuning" in spec.get("capabilities", {}).get("disabled", []):
            reason = f"{subject} has the NodeTuning capability disabled, so a Tuned patch would be ignored"
            problems.error(f"{target.where}.node_config", None, reason, "Have a MachineConfig write to /etc/sysctl.d")
        if target.live:
            _check_existing(cluster, target, target.live, problems)
        _check_selector(target, problems)
        check_cluster_subnets(cluster.hosted, target.pool, bool(target.nodes), problems)


def _check_selector(target: Target, problems: Problems) -> None:
    """HyperShift tunes the whole pool whatever the profile selects, but the selector is copied to the RuntimeClass."""
    profile = target.tuning.profile if target.tuning else None
    known = {WORKER_LABEL: "", POOL_LABEL: target.name}
    known.update((target.live["spec"].get("nodeLabels") or {}) if target.live else {}, **target.pool.labels)
    for key, value in (profile["spec"]["nodeSelector"] if profile else {}).items():
        if known.get(key) != value:
            reason = (
                f"selects {key}={value}, which the pool's nodes lack, so pods of its RuntimeClass would stay Pending"
            )
            remediation = "Add that label to the pool, or set the profile's node_selector"
            problems.warn(f"{target.where}.profile", None, reason, remediation)


def _check_existing(cluster: Cluster, target: Target, live: Object, problems: Problems) -> None:
    where, spec = f"{target.where}.name", live["spec"]
    if spec["clusterName"] != cluster.name:
        problems.error(where, target.name, f"is a pool of the cluster {spec['clusterName']}", "Choose another name")
    elif is_terminating(live):
        problems.error(where, target.name, "is being deleted", "Run again when it is gone")
    elif PoolAnnotation.read(live) is None and not target.pool.adopt:
        problems.error(where, target.name, "exists, and was not made by cnf.tuning", "Set adopt: true to take it over")
    elif paused_by_a_person(live):
        problems.error(where, target.name, _PAUSED.format(spec["pausedUntil"]), _UNPAUSE)
    if target.pool.upgrade_type not in (None, spec["management"]["upgradeType"]):
        reason = f"cannot change: the pool is {spec['management']['upgradeType']}"
        problems.error(f"{target.where}.upgrade_type", target.pool.upgrade_type, reason, "Make a new pool")


def paused_by_a_person(pool: Object) -> bool:
    until, ours = str(pool["spec"].get("pausedUntil") or "false"), PauseAnnotation.read(pool)
    if ours and ours.until == until:
        return False
    try:
        return datetime.fromisoformat(until.replace("Z", "+00:00")) > datetime.now(timezone.utc)
    except (ValueError, TypeError):
        return until.lower() == "true"


def note_filtered_ports(cloud: Cloud, target: Target) -> None:
    for network in target.pool.networks:
        rules = target.port_rules.get(network.name)
        lacking = any(is_on(port, network) and not port.get(POLICY) for port in ports_of(target.live))
        if rules and rules.owned and lacking and network.port_security is False and network.id:
            query = {"network_id": network.id, "description": PORT_DESCRIPTION + target.name}
            filtered = any(port.get(PORT_SECURITY) for port in cloud.project.find("network", "/ports", "ports", query))
            target.port_rules[network.name] = replace(rules, has_filtered_ports=filtered)


def check_ports_without_cloud(targets: list[Target], problems: Problems) -> None:
    """A port that has its network's id cannot be told from a network's name, and rewriting it rolls the pool."""
    for target in targets:
        ids = {(port.get("network") or {}).get("id") for port in ports_of(target.live)}
        unclaimed = ids - {None, *(network.id for network in target.pool.networks)}
        for network in target.pool.networks if unclaimed else ():
            if not network.id:
                reason = f"cannot be matched with the ports of the pool {target.name}, which name networks by id"
                problems.error(f"{network.where}.name", network.name, reason, "Give openstack, or the network's id")
