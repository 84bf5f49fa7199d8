"""What pools ask of the cloud in one run, and whether that can fit the quota and the compute hosts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from .._core.words import counted
from .._openstack.placement import CLASSES, Host
from .._openstack.quota import GROUP_MEMBERS, UNITS, cost
from .impact import Impact
from .target import Target


@dataclass
class Demand:
    """One pool's servers. The platform gives the first fields, and the cloud the last three."""

    target: Target
    impact: Impact
    named: str  # what the names of its servers start with
    present: int  # the servers that it has asked for already
    held: Counter[str]  # their quota
    size: int
    peak: int  # with a rollout's surge
    from_volume: bool = False
    grouped: bool = False  # in a server group
    apart: bool = False  # which has the policy anti-affinity
    request: Mapping[str, int] = field(default_factory=dict)  # of one server, by resource class
    hosts: Mapping[str, Host] | None = None  # None if they are not known
    allocations: Sequence[tuple[str, Counter[str]]] = ()  # of the present servers, each with its host

    @property
    def replaced(self) -> bool:
        return self.impact.effect == "replace"

    @property
    def boots(self) -> bool:
        return bool(self.target.flavor and self.size and (self.replaced or self.peak > self.present))

    def quota(self, servers: int) -> Counter[str]:
        return (
            cost(self.target.flavor, 1 + len(self.target.pool.networks), servers) if self.target.flavor else Counter()
        )

    @property
    def at_first(self) -> int:
        """The servers that boot beside all present ones. A pool that is replaced may grow only afterwards."""
        return max(0, self.peak - max(self.present, self.size if self.replaced else 0))

    @property
    def in_all(self) -> int:
        """The new servers that it ends with."""
        return self.size if self.replaced else max(0, self.size - self.present)


class Shortage(NamedTuple):
    pools: list[Demand]  # the one that needs most comes first
    resource: str
    reason: str
    of_quota: bool


def quota_shortages(demands: Sequence[Demand], free: Mapping[str, int | None]) -> Iterator[Shortage]:
    """All pools roll side by side, so the project needs room for all their new and surge servers at once."""
    needs = [(one, one.quota(one.peak) - one.held) for one in demands if one.boots]
    for unit, needed in sum((need for _one, need in needs), Counter[str]()).items():
        if (room := free.get(unit)) is not None and needed > room:
            growing = sorted(((one, need[unit]) for one, need in needs if need[unit]), key=lambda pair: -pair[1])
            reason = (
                f"the project's quota has {room} {UNITS[unit]} free, and {needed} more are needed ({_shares(growing)})"
            )
            yield Shortage([one for one, _need in growing], unit, reason, True)
    for one, _need in needs:
        if one.grouped and (most := free.get(GROUP_MEMBERS)) is not None and one.peak > most:
            reason = (
                f"the project's quota allows {most} servers in a server group, and {one.target.name} has {one.peak}"
            )
            yield Shortage([one], GROUP_MEMBERS, f"{reason} at its peak", True)


def _shares(needs: Sequence[tuple[Demand, int]]) -> str:
    surging = any(one.peak > one.size for one, _need in needs)
    shares = ", ".join(f"{need} for {one.target.name}" for one, need in needs)
    return f"{shares}; a rollout's surge included" if surging else shares


def host_shortage(demands: Sequence[Demand], after_shrinking: bool = True) -> Shortage | None:
    """Looks at a run's first and last moment. What does not fit at either cannot fit, in whatever order Nova works."""
    for at_end in (False, True):
        freed = _freed(demands, at_end, after_shrinking)
        needs = [
            (one, one.in_all if at_end else one.at_first) for one in demands if one.boots and one.hosts is not None
        ]
        needs = sorted(((one, need) for one, need in needs if need), key=lambda pair: -pair[1])
        when = " once the replaced servers have gone" if at_end and any(one.replaced for one in demands) else ""
        for pools, resource, room, unit, needed in _bounds(needs, freed, at_end):
            if needed > room:
                reason = (
                    f"the compute hosts lack {resource}: they have room for at most {unit}{when}, "
                    f"and the need is {needed} ({_shares(pools)})"
                )
                return Shortage([one for one, _need in pools], resource, reason, False)
    return None


_Needs = list[tuple[Demand, int]]


def _bounds(
    needs: _Needs, freed: Mapping[str, Counter[str]], at_end: bool
) -> Iterator[tuple[_Needs, str, int, str, int]]:
    """Each pool alone, then the pools that are confined to the same hosts: by servers, and by each resource's sum."""
    for one, need in needs:
        most, resource = most_servers(one, freed, at_end)
        yield [(one, need)], resource, most, counted(most, "server"), need
    everywhere = {provider: host for one, _need in needs for provider, host in (one.hosts or {}).items()}
    for hosts in (*(one.hosts or {} for one, _need in needs), everywhere):
        confined = [(one, need) for one, need in needs if (one.hosts or {}).keys() <= hosts.keys()]
        for request in (one.request for one, _need in confined):
            larger = [pair for pair in confined if not Counter(request) - Counter(pair[0].request)]
            most, resource = _fitting(request, hosts, freed)
            yield larger, resource, most, counted(most, "server"), sum(need for _one, need in larger)
        for name in (name for name in CLASSES if all(name in host.free for host in hosts.values())):
            room = sum(max(0, host.free[name] + freed.get(at, Counter())[name]) for at, host in hosts.items())
            shares = [(one, need * one.request[name]) for one, need in confined if name in one.request]
            yield shares, name, room, f"{room} {CLASSES[name]}", sum(amount for _one, amount in shares)


def most_servers(one: Demand, freed: Mapping[str, Counter[str]], at_end: bool = False) -> tuple[int, str]:
    """How many more of the pool's servers the hosts can take, and the resource that most of them run out of."""
    hosts = one.hosts or {}
    most, resource = _fitting(one.request, hosts, freed)
    if one.apart:
        leaves_group = one.replaced and (at_end or one.present > one.size)
        taken = () if leaves_group else {provider for provider, _held in one.allocations}
        apart = sum(bool(_fitting(one.request, {at: hosts[at]}, freed)[0]) for at in hosts if at not in taken)
        most, resource = (apart, "a host for each server (anti-affinity)") if apart < most else (most, resource)
    return most, resource


def _fitting(
    request: Mapping[str, int], hosts: Mapping[str, Host], freed: Mapping[str, Counter[str]]
) -> tuple[int, str]:
    total, scarce = 0, Counter[str]()
    for provider, host in hosts.items():
        back = freed.get(provider, Counter())
        counts = {
            name: max(0, host.free[name] + back[name]) // amount if amount <= host.largest[name] else 0
            for name, amount in request.items()
            if name in host.free
        }
        name = min(counts, key=counts.__getitem__)
        total += counts[name]
        scarce[name] += 1
    return total, min(scarce, key=lambda name: (-scarce[name], name), default="a host that the flavor and zone select")


def _freed(demands: Sequence[Demand], at_end: bool, after_shrinking: bool) -> dict[str, Counter[str]]:
    """By host. Which servers leave a pool that shrinks is not known, so each host gets back as many as it could."""
    freed: dict[str, Counter[str]] = defaultdict(Counter)
    for one in demands:
        leaving = max(0, one.present - one.size) if after_shrinking else 0
        for provider, name in product({provider for provider, _held in one.allocations}, CLASSES):
            amounts = sorted((held[name] for at, held in one.allocations if at == provider), reverse=True)
            freed[provider][name] += sum(amounts if at_end and one.replaced else amounts[:leaving])
    return freed
