"""Each pool's plan and nodes, in the report's format."""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction
from typing import Any

from .._core.cpuset import format_cpus, parse_cpus
from .._core.quantity import parse_quantity
from .._model.objects import Object
from .._model.pods import PAGES_PREFIX, format_amount, pod_total

CPU_SETS = ("reserved", "isolated", "shared", "offlined")
# Not the manifests, whose files may hold secrets.
_NODE_CONFIG = ("sysctls", "kernel_modules", "allowed_unsafe_sysctls", "kdump", "container_runtime")


def describe_pools(
    plans: list[Object], nodes: list[Object], pods: list[Object] | None, hypervisors: Any
) -> list[Object]:
    by_name = {plan["name"]: plan for plan in plans}
    members = defaultdict(list)
    for node in nodes:
        members[node["pool"] or "no pool"].append(node)
    hosts = hypervisors if isinstance(hypervisors, dict) else {}
    used = None if pods is None else _requested(pods)
    pools = [_pool(by_name.get(name, {"name": name})) for name in dict.fromkeys([*by_name, *members])]
    for pool in pools:
        pool["nodes"] = [
            {**_node(node, pool, used), "hypervisor": hosts.get(node["name"])} for node in members[pool["name"]]
        ]
    return pools


def describe_networks(plans: list[Object]) -> list[Object]:
    """As the site defines them. Of a network that it only refers to, the segment and the subnet are None."""
    networks: dict[str, Object] = {}
    for plan in plans:
        for found in _picked(
            plan.get("networks"), "name", "kind", "physical_network", "vlan", "cidr", "ipv6", "resource"
        ):
            found["ipv6_cidr"] = (found.pop("ipv6") or {}).get("cidr")
            networks.setdefault(found["name"], {**found, "pools": []})["pools"].append(plan["name"])
    return list(networks.values())


def _pool(plan: Object) -> Object:
    spec = (plan.get("profile") or {}).get("spec") or {}
    flavor, kubelet = plan.get("flavor"), plan.get("kubelet") or {}
    flavor = {"name": flavor} if isinstance(flavor, str) else flavor
    config = plan.get("node_config")
    cpus = spec.get("cpu") or {"reserved": kubelet.get("reservedSystemCPUs")}
    return {
        "name": plan["name"],
        "replicas": plan.get("replicas"),
        "autoscaling": plan.get("autoscaling"),
        "flavor": {key: flavor.get(key) for key in ("name", "vcpus", "ram")} if flavor else None,
        "runtime_class": plan.get("runtime_class"),
        "topology_policy": kubelet.get("topologyManagerPolicy"),
        "cpus": {name: _cpu_list(cpus.get(name)) for name in CPU_SETS},
        "numa_nodes": _layout(plan.get("topology")),
        "hugepages": [
            {key: pages.get(key) for key in ("size", "count", "node")}
            for pages in (spec.get("hugepages") or {}).get("pages") or []
        ],
        "resources": plan.get("resources") or {},
        "node_config": config and {key: config.get(key) for key in _NODE_CONFIG},
    }


def _node(node: Object, pool: Object, used: dict[str, dict[str, Fraction]] | None) -> Object:
    offered = {**dict.fromkeys(pool["resources"], "0"), **(node["allocatable"] or {})}
    resources = {
        name: {
            "allocatable": format_amount(name, parse_quantity(amount)),
            "used": None if used is None else format_amount(name, used[node["name"]][name]),
        }
        for name, amount in sorted(offered.items())
        if name in pool["resources"] or (name.startswith((PAGES_PREFIX, "openshift.io/")) and parse_quantity(amount))
    }
    return {
        "name": node["name"],
        "status": node["status"],
        "checks": _picked(node["checks"], "check", "status", "expected", "found", "mend"),
        "numa_nodes": _layout(node["topology"]),
        "hugepages": _picked(node["hugepages"], "node", "size", "total", "free"),
        "resources": resources if node["allocatable"] else {},
        "assignments": [
            {**held, "cpus": _cpu_list(held["cpus"])}
            for held in _picked(node["assignments"], "namespace", "pod", "container", "cpus")
        ],
        "assignments_known": node["assignments_known"] is not False,
    }


def _picked(items: list[Object] | None, *keys: str) -> list[Object]:
    return [{key: item.get(key) for key in keys} for item in items or []]


def _cpu_list(cpus: Any) -> str:
    return format_cpus(cpus if isinstance(cpus, list) else parse_cpus("" if cpus is None else cpus))


def _layout(topology: Object | None) -> list[Object] | None:
    """NUMA nodes, each with its cores as CPU lists. The kernel tells nothing of an offline CPU's place."""
    if not topology:
        return None
    cores: dict[int | None, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
    for cpu in sorted(topology["cpus"], key=lambda cpu: cpu["cpu"]):
        core, node = (None if cpu.get(key) in (None, -1) else cpu[key] for key in ("core", "node"))
        cores[node][("alone", cpu["cpu"]) if core is None else core].append(cpu["cpu"])
    offline = {cpu["cpu"] for cpu in topology["cpus"] if cpu.get("online") is False}
    return [
        {
            "node": node,
            "cores": [format_cpus(threads) for threads in cores[node].values()],
            "offline": format_cpus(cpu for threads in cores[node].values() for cpu in threads if cpu in offline),
        }
        for node in sorted(cores, key=lambda node: (node is None, node))
    ]


def _requested(pods: list[Object]) -> dict[str, dict[str, Fraction]]:
    used: dict[str, dict[str, Fraction]] = defaultdict(lambda: defaultdict(Fraction))
    for pod in pods:
        for name, amount in pod_total(pod["spec"], "requests").items():
            used[pod["spec"]["nodeName"]][name] += amount
    return used
