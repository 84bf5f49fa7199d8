"""Finds, before any write, why HyperShift or the cloud could not make the pools."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace
from datetime import datetime, timezone

from ..._core.problems import Problems, ValidationError, invalid
from ..._model.networks import NetworkSpec
from ..._model.objects import Object, condition, is_terminating
from ..._model.resources import WORKER_LABEL
from ..._openstack.network_choice import foreseen
from ..._openstack.network_rules import PORT_SECURITY, PortRules, visible
from ..._openstack.pool_servers import PORT_DESCRIPTION
from ..._openstack.quota import UNITS, cost
from ..._openstack.session import NOT_IN_CLOUD, Cloud
from ..addresses import check_cluster_subnets
from ..target import Target
from .cluster import POOL_LABEL, Cluster
from .ownership import PauseAnnotation, PoolAnnotation
from .ports import POLICY, is_on, ports_of
from .state import PoolsState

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


def check_cloud(
    cloud: Cloud, observed: PoolsState, targets: list[Target], problems: Problems, made_later: bool
) -> None:
    """Looks up the networks' ids and port rules too. With `made_later`, what the site defines need not exist yet."""
    if targets:
        check_project(cloud, observed)
    owner = f"{observed.cluster.namespace}/{observed.cluster.name}"
    networks = {network.name: network for target in targets for network in target.pool.networks}
    found = {name: _look_up(cloud, network, owner, made_later, problems) for name, network in networks.items()}
    with_ids = {name: replace(networks[name], id=stored["id"]) for name, stored in found.items() if stored}
    for target in targets:
        target.pool = replace(target.pool, networks=[with_ids.get(one.name, one) for one in target.pool.networks])
        flavor, image = target.pool.flavor, target.pool.image
        if cloud.flavor(flavor.name) is None and not (made_later and flavor.defined):
            reason = "is not a flavor that the cluster's project can use"
            problems.error(
                flavor.where,
                flavor.name,
                reason,
                "Define it, and run the role openstack_flavor first",
                NOT_IN_CLOUD,
            )
        if image and not cloud.has_image(image):
            remediation = "Upload it, or leave out image so that HyperShift uploads the release's own"
            problems.error(
                f"{target.where}.image", image, "is not an image that the cluster's project can use", remediation
            )
        attached = {network.name: found[network.name] for network in target.pool.networks}
        for name, stored in attached.items():
            if stored:
                target.port_rules[name] = _port_rules(cloud, target, with_ids[name], stored)


def check_project(cloud: Cloud, observed: PoolsState) -> None:
    """With another project's login every network would look new, and the plan would replace every node."""
    nodes = [node for nodes in observed.nodes.values() for node in nodes]
    ready = [node["spec"].get("providerID", "") for node in nodes if condition(node, "Ready").get("status") == "True"]
    servers = {provider.rpartition("/")[2] for provider in ready if provider.startswith("openstack://")}
    if servers and servers.isdisjoint(cloud.server_ids()):
        reason = (
            f"logs in to the project {cloud.project.project_id}, which has none of the servers of the cluster "
            f"{observed.cluster.namespace}/{observed.cluster.name}"
        )
        remediation = "Log in to the project of the HostedCluster's spec.platform.openstack.identityRef"
        raise ValidationError([invalid(cloud.project.where, None, reason, remediation)])


def _look_up(cloud: Cloud, network: NetworkSpec, owner: str, made_later: bool, problems: Problems) -> Object | None:
    coming = made_later and network.defined
    found = foreseen(cloud, network, owner) if coming and cloud.has_admin else visible(cloud, network)
    if not found and not coming:
        key, reason = "id" if network.id else "name", "is not a network that the cluster's project can use"
        remediation = "Define it, and run the role openstack_network first"
        problems.error(f"{network.where}.{key}", getattr(network, key), reason, remediation)
    return found


def _port_rules(cloud: Cloud, target: Target, network: NetworkSpec, found: Object) -> PortRules:
    owned, filtered = found["project_id"] == cloud.project.project_id, False
    lacking = any(is_on(port, network) and not port.get(POLICY) for port in ports_of(target.live))
    if owned and lacking and network.port_security is False and found["id"]:
        query = {"network_id": found["id"], "description": PORT_DESCRIPTION + target.name}
        filtered = any(port.get(PORT_SECURITY) for port in cloud.project.find("network", "/ports", "ports", query))
    return PortRules(owned, found.get(PORT_SECURITY), filtered)


def check_ports_without_cloud(targets: list[Target], problems: Problems) -> None:
    """A port that has its network's id cannot be told from a network's name, and rewriting it rolls the pool."""
    for target in targets:
        ids = {(port.get("network") or {}).get("id") for port in ports_of(target.live)}
        unclaimed = ids - {None, *(network.id for network in target.pool.networks)}
        for network in target.pool.networks if unclaimed else ():
            if not network.id:
                reason = f"cannot be matched with the ports of the pool {target.name}, which name networks by id"
                problems.error(f"{network.where}.name", network.name, reason, "Give openstack, or the network's id")


def check_quota(cloud: Cloud, targets: list[Target], replaced: set[str], problems: Problems) -> None:
    """All pools roll side by side, so the project needs room for all their new and surge servers at once."""
    needs = {target.name: _need(cloud, target, target.name in replaced) for target in targets}
    total: Counter[str] = sum(needs.values(), Counter())
    free = cloud.headroom() if total else {}
    for unit, needed in total.items():
        if (room := free.get(unit)) is not None and needed > room:
            growing = [target for target in targets if needs[target.name][unit] > 0]
            shares = ", ".join(f"{needs[target.name][unit]} for {target.name}" for target in growing)
            largest = max(growing, key=lambda target: needs[target.name][unit])
            reason = (
                f"the project's quota has {room} {UNITS[unit]} free, and {needed} more are needed "
                f"({shares}; a rollout's surge included)"
            )
            remediation = (
                f"Raise the quota on {unit}, or ask for fewer or smaller nodes. If Nova counts otherwise, "
                "allow_over_quota: true on these pools makes this a warning"
            )
            report = problems.warn if all(target.pool.allow_over_quota for target in growing) else problems.error
            report(largest.pool.flavor.where, largest.pool.flavor.name, reason, remediation)


def _need(cloud: Cloud, target: Target, replaced: bool) -> Counter[str]:
    """What the pool holds at its peak, less what it has asked for already."""
    if target.flavor is None or (target.live and "openstack" not in target.live["spec"]["platform"]):
        return Counter()
    wanted, ports = target.pool.fewest_nodes, 1 + len(target.pool.networks)
    present, held = 0, Counter[str]()
    if target.live:
        spec = target.live["spec"]
        present = spec.get("replicas") or max(len(target.nodes), (spec.get("autoScaling") or {}).get("min", 0))
        machine = spec["platform"]["openstack"]
        old_flavor = cloud.flavor(machine["flavor"]) or target.flavor
        surging = not replaced and condition(target.live, "UpdatingConfig").get("status") == "True"
        held = cost(old_flavor, 1 + len(machine.get("additionalPorts") or []), present + surging)
        if target.pool.autoscaling:
            wanted = max(wanted, min(present, target.pool.autoscaling["max"]))
        if not replaced and wanted <= present:
            return Counter()
    peak = wanted
    if replaced:
        peak = max(wanted, min(present, wanted) + _surge(target.live, wanted))
    elif wanted and not present and target.tuning and target.tuning.profile and not target.in_place:
        peak = max(wanted, 2)  # the first node is replaced once it has taught the operator its kernel arguments
    return cost(target.flavor, ports, peak) - held


def _surge(pool: Object | None, nodes: int) -> int:
    strategy = pool["spec"]["management"].get("replace", {}) if pool else {}
    if strategy.get("strategy") == "OnDelete":
        return 0
    surge = str((strategy.get("rollingUpdate") or {}).get("maxSurge", 1))
    return math.ceil(nodes * int(surge[:-1]) / 100) if surge.endswith("%") else int(surge)
