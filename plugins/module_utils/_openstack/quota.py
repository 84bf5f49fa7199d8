"""What a project's quota has free, and what servers take of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from .._core.problems import Problems
from .._model.flavor_layout import Specs
from .login import Login

UNITS = {
    "cores": "vCPUs",
    "class:VCPU": "shared vCPUs",
    "class:PCPU": "dedicated vCPUs",
    "ram": "MiB of RAM",
    "instances": "servers",
    "ports": "ports",
}
GROUP_MEMBERS = "server_group_members"  # of each group, so nothing is taken off it
_COMPUTE_LIMITS = {
    "cores": ("maxTotalCores", "totalCoresUsed"),
    "ram": ("maxTotalRAMSize", "totalRAMUsed"),
    "instances": ("maxTotalInstances", "totalInstancesUsed"),
}
# With unified limits, Nova shows these of Keystone's as the above, and 0 for one that is not registered. Dedicated CPUs
# have a limit of their own, which it does not show (openstack/nova, nova/limit/placement.py).
_UNIFIED = {"cores": "class:VCPU", "ram": "class:MEMORY_MB", "instances": "servers"}
_UNREADABLE = (401, 403, 404)


def cost(flavor: Mapping[str, Any], ports: int, servers: int) -> Counter[str]:
    specs, vcpus = Specs.of(flavor, "", Problems()), flavor["vcpus"]
    masks = ("hw:cpu_dedicated_mask", "hw:cpu_realtime_mask") if specs.policy == "mixed" else ()
    masked = specs.requested("PCPU") or len(next(filter(None, (specs.cpus(key, from_all=True) for key in masks)), ()))
    dedicated = vcpus if specs.policy == "dedicated" and not specs.requested("VCPU") else masked
    emulator = specs.values.get("hw:emulator_threads_policy") == "isolate" and "hw:cpu_policy" in specs.values
    one = {"cores": vcpus, "class:VCPU": vcpus - dedicated, "class:PCPU": dedicated + emulator}
    one.update(ram=flavor["ram"], instances=1, ports=ports)
    return Counter({unit: amount * servers for unit, amount in one.items()})


def headroom(project: Login, admin: Login | None) -> dict[str, int | None]:
    """By unit. One that is None or left out has no known limit."""
    compute = project.get("compute", "/limits")["absolute"]
    amounts = {unit: (compute[limit], compute[used]) for unit, (limit, used) in _COMPUTE_LIMITS.items()}
    limits = _keystones_limits(project)
    # No API names Nova's quota driver. Limits that were registered for a later change of it differ from Nova's.
    if "servers" in limits and all(amounts[unit][0] == limits.get(name, 0) for unit, name in _UNIFIED.items()):
        query = {"project_id": project.project_id}
        used = (admin or project).get("placement", "/usages", query=query, absent=_UNREADABLE)
        amounts = {unit: pair for unit, pair in amounts.items() if unit != "cores" and _UNIFIED[unit] in limits}
        for name in limits.keys() & {"class:VCPU", "class:PCPU"}:
            amounts[name] = (limits[name], used.get(name.removeprefix("class:"), 0))
    amounts[GROUP_MEMBERS] = (compute.get("maxServerGroupMembers", -1), 0)
    details = project.get("network", f"/quotas/{project.project_id}/details", "quota", absent=(403, 404))
    ports = details.get("port", {})
    amounts["ports"] = (ports.get("limit", -1), ports.get("used", 0) + ports.get("reserved", 0))
    return {unit: None if limit < 0 else max(0, limit - used) for unit, (limit, used) in amounts.items()}


def _keystones_limits(project: Login) -> dict[str, int]:
    defaults = project.find("identity", "/registered_limits", "registered_limits", absent=_UNREADABLE)
    limits = {each["resource_name"]: each["default_limit"] for each in defaults}
    query = {"project_id": project.project_id}
    own = project.find("identity", "/limits", "limits", query, absent=_UNREADABLE) if limits else []
    return {**limits, **{each["resource_name"]: each["resource_limit"] for each in own}}
