"""Asks the cloud, before any write, whether it has room for the pools' servers. No API can promise that it has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._core.problems import Failure
from .._core.task import Task
from .._core.words import counted
from .._model.flavor_layout import SELECTOR
from .._model.objects import Object
from .._openstack.placement import Placement, request_of
from .._openstack.pool_servers import is_of_pool, server_id
from .._openstack.quota import GROUP_MEMBERS
from .._openstack.session import Cloud
from .demand import Demand, Shortage, host_shortage, most_servers, quota_shortages

NO_ROOM = "no_room"  # the code of the finding
_NO_SURGE = "rollout: {max_surge: 0, max_unavailable: 1}"


def check_room(task: Task, cloud: Cloud, demands: Sequence[Demand]) -> None:
    """Refuses what cannot fit, and gives each pool that needs a server its `impact.room`."""
    booting = [one for one in demands if one.boots]
    if not booting:
        return
    free, unknown = cloud.headroom(), "Placement answers only an administrator"
    if cloud.has_admin:
        try:
            _read_hosts(task, cloud, demands)
            unknown = "Placement does not count dedicated CPUs on its hosts"
        except Failure as failure:
            unknown = "Placement could not be read"
            for one in demands:
                one.hosts = None
            task.problems.warn(cloud.admin_variable, None, f"the compute hosts' room is unknown: {failure}")
    shortages = _shortages(demands, free)
    left = {one.resource for one in _shortages([replace(one, peak=one.size) for one in demands], free)}
    for shortage in shortages:
        surging = [one.target.name for one in shortage.pools if one.peak > one.size] if not left else []
        allowed = all(one.target.pool.allow_over_quota for one in shortage.pools)
        flavor, report = shortage.pools[0].target.flavor_spec, task.problems.warn if allowed else task.problems.error
        report(flavor.where, flavor.name, shortage.reason, _remediation(shortage, surging), NO_ROOM)
    if not shortages and (early := host_shortage(demands, after_shrinking=False)):
        flavor, reason = early.pools[0].target.flavor_spec, f"until the pools that shrink have done so, {early.reason}"
        task.problems.warn(flavor.where, flavor.name, reason, "Shrink them in a run of their own first", NO_ROOM)
    for one in booting:
        lacking = next((each.resource for each in shortages if any(one is pool for pool in each.pools)), None)
        one.impact.room = _answer(one, free, lacking, unknown)


def _shortages(demands: Sequence[Demand], free: Mapping[str, int | None]) -> list[Shortage]:
    return [*quota_shortages(demands, free), *filter(None, [host_shortage(demands)])]


def _remediation(shortage: Shortage, surging: list[str]) -> str:
    more = f"the quota on {shortage.resource}" if shortage.of_quota else "the number of hosts or their free room"
    without = f"Give {', '.join(surging)} `{_NO_SURGE}`, which fits but runs one node short meanwhile. Or raise"
    return (
        f"{without if surging else 'Raise'} {more}, or ask for fewer or smaller nodes. If Nova counts otherwise, "
        "allow_over_quota: true on these pools makes this a warning"
    )


def _read_hosts(task: Task, cloud: Cloud, demands: Sequence[Demand]) -> None:
    aggregates = (one.target.pool.flavor.aggregate for one in demands if one.target.pool.flavor)
    placement = Placement(cloud.admin, filter(None, aggregates), task.earlier)
    for one in demands:
        target = one.target
        if one.present and (one.boots or one.size < one.present):
            named = {server["id"] for server in cloud.servers() if is_of_pool(server, one.named)}
            one.allocations = placement.held_by(named | set(filter(None, map(server_id, target.nodes))))
        if not (one.boots and target.flavor):
            continue
        if one.replaced:  # an earlier rollout's surge server counts towards this one's
            one.present = max(one.present, len(one.allocations))
        specs, stored = target.flavor["extra_specs"], cloud.flavor(target.flavor["name"]) or target.flavor_spec.sizes
        one.request = request_of({**target.flavor, "disk": stored["disk"]}, one.from_volume)
        hosts = placement.hosts_for(specs, target.pool.availability_zone)
        cpus = one.request.keys() & {"PCPU", "VCPU"}
        one.hosts = {provider: host for provider, host in hosts.items() if cpus <= host.free.keys()}
        # Nova also pins servers on a host that has neither cpu_dedicated_set nor cpu_shared_set, and books them as VCPU
        # (nova/scheduler/manager.py). No API tells it from a host for shared CPUs, so this goes by signs of that use.
        others = hosts.keys() - one.hosts.keys() if "PCPU" in cpus else set()
        pinned_there = any(at in others and held["VCPU"] == target.flavor["vcpus"] for at, held in one.allocations)
        selected = any(key.startswith(SELECTOR) for key in specs)
        if not cpus or "MEMORY_MB" not in one.request or (others and (pinned_there or selected or not one.hosts)):
            one.hosts = None


def _answer(one: Demand, free: Mapping[str, int | None], lacking: str | None, unknown: str) -> Object:
    """`most` is how many more of this pool's servers could boot now, if no other pool asked for any."""
    each: Counter[str] = +one.quota(1)
    bounds = {f"the quota on {unit}": room // each[unit] for unit in each if (room := free.get(unit)) is not None}
    if one.grouped and (members := free.get(GROUP_MEMBERS)) is not None:
        bounds[f"the quota on {GROUP_MEMBERS}"] = max(0, members - one.present)
    if one.hosts is not None:
        most, resource = most_servers(one, {})
        bounds[resource] = most
    scarcest, needed = min(bounds, key=bounds.__getitem__, default=None), max(0, one.peak - one.present)
    limit = f"at most {bounds[scarcest]} (limited by {scarcest})" if scarcest else ""
    if lacking:
        answer, words = "no", f"no room, for lack of {lacking}"
    elif one.hosts is None:
        answer, words = "unknown", f"room is unknown, since {unknown}" + (f", and is {limit}" if limit else "")
    else:
        answer, words = "at_most", f"room for {limit}, with NUMA cells, huge pages and VFs unchecked"
    return {
        "answer": answer,
        "needed": needed,
        "most": bounds[scarcest] if scarcest else None,
        "resource": lacking or scarcest,
        "summary": f"needs {counted(needed, 'more server')} at its peak: {words}",
    }
