"""What the compute hosts have free, as Placement counts it, and which of them Nova may choose for a flavor.

Whatever is not known is taken to fit, so every count is an upper bound. Allocation candidates are not used: they leave
out a full host on which a rollout frees room, and the cloud may cut their list short.
"""

from __future__ import annotations

import copy
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._core.plan import Change, in_parallel
from .._model.flavor_layout import selected_metadata
from .._model.flavors import AggregateSpec
from .._model.objects import Object
from .login import Login
from .quota import cost

CLASSES = {"PCPU": "dedicated vCPUs", "VCPU": "shared vCPUs", "MEMORY_MB": "MiB of RAM", "DISK_GB": "GiB of disk"}
_PATIENCE = 5  # seconds. Many clouds keep Placement from users' networks, and a run goes on without it
_THREAD_TRAITS = {"require": "required", "isolate": "forbidden"}
_HOST_CHANGE = re.compile(r"host (\S+) in aggregate (.+)")
# nova/scheduler/filters/extra_specs_ops.py. A value that starts with one of these is not compared as it is.
_OPERATOR = re.compile(r"\s*(<in>|<all-in>|<or>|s?[=!<>]=|=|s[<>])\s")


@dataclass(frozen=True)
class Host:
    """By resource class. One that is missing may come from another provider, as a shared disk does."""

    free: Mapping[str, int]
    largest: Mapping[str, int]  # the most that one server may take


def request_of(flavor: Mapping[str, Any], from_volume: bool) -> dict[str, int]:
    """What Nova asks Placement for (nova/scheduler/utils.py), without swap, ephemeral disks and devices."""
    cpus, specs = cost(flavor, 0, 1), flavor["extra_specs"]
    amounts = {"PCPU": cpus["class:PCPU"], "VCPU": cpus["class:VCPU"], "MEMORY_MB": flavor["ram"]}
    amounts["DISK_GB"] = 0 if from_volume else flavor["disk"]
    for name in CLASSES:
        given = [value for key, value in specs.items() if re.fullmatch(rf"resources[\w-]*:{name}", key)]
        if given:
            amounts[name] = sum(int(value) for value in given if value.isdecimal())
    return {name: amount for name, amount in amounts.items() if amount}


class Placement:
    """`coming` and `earlier` tell what a deploy will have done to the aggregates before it asks for a server."""

    def __init__(self, admin: Login, coming: Iterable[AggregateSpec], earlier: Sequence[Change]) -> None:
        self._admin = copy.copy(admin)
        self._admin.retry_timeout = min(admin.retry_timeout, _PATIENCE)
        self._providers = self._having(None)
        # A compute node's id is that of its resource provider.
        self._nodes = {one["id"]: one for one in admin.find("compute", "/os-hypervisors/detail", "hypervisors")}
        self._metadata = _metadata_by_host(admin.find("compute", "/os-aggregates", "aggregates"), coming, earlier)
        self._hosts: dict[str, Host] = {}

    def _having(self, trait: str | None) -> set[str]:
        query, unknown_trait = ({"required": trait}, (400,)) if trait else (None, ())
        found = self._admin.find("placement", "/resource_providers", "resource_providers", query, unknown_trait)
        return {provider["uuid"] for provider in found}

    def hosts_for(self, specs: Mapping[str, str], zone: str | None) -> dict[str, Host]:
        """By provider: those in service that the zone, the flavor's aggregate and its traits allow."""
        zones = {name for values in self._metadata.values() for name in values["availability_zone"]}
        # Hosts outside all zones are in the default one, whose name only Nova's configuration has.
        maybe_default = zone == "nova" or zone not in zones
        chosen = set()
        for provider in self._providers & self._nodes.keys():
            node = self._nodes[provider]
            values = self._metadata[node["service"]["host"]]
            in_zone = zone in values["availability_zone"] or (maybe_default and not values["availability_zone"])
            if (
                (node["state"], node["status"]) == ("up", "enabled")
                and (in_zone or not zone)
                and _selects(specs, values)
            ):
                chosen.add(provider)
        traits = {key.removeprefix("trait:"): value for key, value in specs.items() if key.startswith("trait:")}
        if policy := _THREAD_TRAITS.get(specs.get("hw:cpu_thread_policy", "")):
            traits["HW_CPU_HYPERTHREADING"] = policy
        for trait, wish in traits.items():
            having = self._having(trait)
            if wish == "forbidden":
                chosen -= having
            elif having <= self._nodes.keys():  # else a device or a storage pool may bring it
                chosen &= having
        unread = sorted(chosen - self._hosts.keys())
        self._hosts.update(zip(unread, in_parallel(self._read_host, unread)))
        return {provider: self._hosts[provider] for provider in chosen}

    def _read_host(self, provider: str) -> Host:
        path = f"/resource_providers/{provider}"
        stock, used = (self._admin.get("placement", f"{path}/{part}") for part in ("inventories", "usages"))
        capacity = {
            name: int((one["total"] - one["reserved"]) * one["allocation_ratio"]) for name, one in stock.items()
        }
        free = {name: amount - used.get(name, 0) for name, amount in capacity.items()}
        return Host(free, {name: one["max_unit"] for name, one in stock.items()})

    def held_by(self, servers: Iterable[str]) -> list[tuple[str, Counter[str]]]:
        """Each allocation of these servers, with its provider. A server in ERROR that never ran has none."""
        answers = in_parallel(lambda id: self._admin.get("placement", f"/allocations/{id}", "allocations"), servers)
        held = ((provider, one) for answer in answers for provider, one in answer.items())
        return [(provider, Counter(one["resources"])) for provider, one in held if provider in self._nodes]


def _metadata_by_host(
    stored: list[Object], coming: Iterable[AggregateSpec], earlier: Sequence[Change]
) -> dict[str, dict[str, set[str]]]:
    hosts: dict[str, set[str]] = defaultdict(set, {one["name"]: set(one["hosts"]) for one in stored})
    pairs: dict[str, list[Any]] = defaultdict(list, {one["name"]: list(one["metadata"].items()) for one in stored})
    for aggregate in coming:
        hosts[aggregate.name].update(aggregate.hosts)
        pairs[aggregate.name] += aggregate.metadata.items()
    for change in earlier:
        if named := _HOST_CHANGE.fullmatch(change.target):
            (hosts[named[2]].discard if change.action == "delete" else hosts[named[2]].add)(named[1])
    metadata: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for name, members in hosts.items():
        for host, (key, value) in ((host, pair) for host in members for pair in pairs[name]):
            metadata[host][key].update([value, *(part.strip() for part in value.split(","))])
    return metadata


def _selects(specs: Mapping[str, str], metadata: Mapping[str, set[str]]) -> bool:
    """As AggregateInstanceExtraSpecsFilter does, for the keys with its scope."""
    wanted = selected_metadata(specs)
    return all(metadata[key] and (value in metadata[key] or _OPERATOR.match(value)) for key, value in wanted.items())
