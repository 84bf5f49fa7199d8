"""A network's subnets, and the addresses that its attachments hand out, checked offline."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .._core.problems import Problems

SUBNET_OPTIONS: dict[str, dict[str, Any]] = {
    "cidr": {},
    "gateway": {},
    "dhcp": {"type": "bool"},
    "allocation_pools": {
        "type": "list",
        "elements": "dict",
        "options": {"start": {"required": True}, "end": {"required": True}},
    },
}
# Where the plugins whereabouts, host-local and static take the addresses that they hand out.
_BLOCK, _FIRST, _LAST = ("range", "subnet", "address"), ("range_start", "rangeStart"), ("range_end", "rangeEnd")


@dataclass(frozen=True)
class SubnetSpec:
    name: str  # the network's
    where: str
    cidr: str
    gateway: str | None
    dhcp: bool
    allocation_pools: list[dict[str, str]] | None  # None leaves them to Neutron

    @property
    def version(self) -> int:
        return ipaddress.ip_network(self.cidr).version


def blocks_of(pools: Iterable[Mapping[str, str]]) -> list[Any]:
    """The pools' addresses as the fewest CIDR blocks, which is the same for every way to write them."""
    ends = ((ipaddress.ip_address(pool["start"]), ipaddress.ip_address(pool["end"])) for pool in pools)
    blocks: list[Any] = [block for pair in ends for block in ipaddress.summarize_address_range(*pair)]
    return list(ipaddress.collapse_addresses(blocks))


def check_subnet(given: Mapping[str, Any], name: str, where: str, problems: Problems) -> SubnetSpec | None:
    """Neutron would refuse a faulty subnet only after it has made the network."""
    try:
        block = ipaddress.ip_network(given["cidr"].strip())
    except ValueError as error:
        problems.error(f"{where}.cidr", given["cidr"], str(error), "Write it like 198.51.100.0/24 or 2001:db8::/64")
        return None
    dhcp, at_zero = bool(given["dhcp"]), block.network_address.is_unspecified
    if block.prefixlen == 0 or (at_zero and block.version == 6):
        problems.error(f"{where}.cidr", str(block), "is no subnet that Neutron takes")
    elif dhcp and (block.num_addresses < 4 or at_zero or block.is_multicast or block.is_loopback):
        problems.error(f"{where}.dhcp", True, f"Neutron serves no DHCP on {block}", "Leave it out, or change the cidr")
    gateway, pools = given["gateway"], given["allocation_pools"]
    if gateway is not None:
        gateway = _address(gateway, block, f"{where}.gateway", problems, "Leave it out for no gateway")
    if gateway is not None and dhcp and block.version == 4:  # DHCPv6 carries no route
        reason = "with DHCP gives the VF a default route, and the device plugin skips such a VF"
        problems.warn(f"{where}.gateway", given["gateway"], reason, "Leave out the gateway or DHCP")
    if pools is not None:
        pools = _check_pools(pools, block, gateway, f"{where}.allocation_pools", problems)
    return SubnetSpec(name, where, str(block), None if gateway is None else str(gateway), dhcp, pools)


def _address(given: str, block: Any, where: str, problems: Problems, remediation: str = "") -> Any:
    """None after an error."""
    try:
        address = ipaddress.ip_address(given.strip())
    except ValueError:
        problems.error(where, given, "is not an IP address", remediation)
        return None
    if address not in block or "%" in given:
        problems.error(where, given, f"is outside {block}")
    elif block.version == 4 and address in (block.network_address, block.broadcast_address):
        problems.error(where, given, "is the subnet's own or its broadcast address", "Give an address between them")
    else:
        return address
    return None


def _check_pools(given: list[Any], block: Any, gateway: Any, where: str, problems: Problems) -> list[dict[str, str]]:
    if not given:
        problems.error(where, given, "is empty, so no node's port would get an address", "Leave it out for the cidr")
    ranges = []
    for index, pool in enumerate(given):
        start, end = (_address(pool[key], block, f"{where}[{index}].{key}", problems) for key in ("start", "end"))
        if start is None or end is None:
            continue
        if start == block.network_address:
            problems.error(f"{where}[{index}].start", pool["start"], "is the subnet's own address", "Start after it")
        elif start > end:
            problems.error(f"{where}[{index}]", pool, "ends before it starts", "Swap the two")
        elif gateway is not None and start <= gateway <= end:
            problems.error(f"{where}[{index}]", pool, f"holds the gateway, {gateway}", "Leave that address out of it")
        else:
            ranges.append((start, end))
    ranges.sort()
    for (_start, end), (start, _end) in zip(ranges, ranges[1:]):
        if start <= end:
            problems.error(where, str(start), "is in two pools", "Make one pool of them")
    return [{"start": str(start), "end": str(end)} for start, end in ranges]


def check_ipam(ipam: Any, subnets: list[SubnetSpec], where: str, problems: Problems) -> None:
    """Only warnings: without port security, a VLAN carries addresses that Neutron does not know."""
    for path, entry in _entries(ipam, where):
        blocks = {}
        for key in (key for key in (*_BLOCK, *_FIRST, *_LAST) if key in entry):
            try:  # whereabouts also takes a range as first-last/prefix
                blocks[key] = ipaddress.ip_network(str(entry[key]).rpartition("-")[2].strip(), strict=False)
            except ValueError:
                reason = "is not an address or a range, so pods would get no address"
                problems.warn(f"{path}.{key}", str(entry[key]), reason)
        for subnet, key in ((one, key) for one in subnets for key in blocks if blocks[key].version == one.version):
            block: Any = ipaddress.ip_network(subnet.cidr)
            if not blocks[key].subnet_of(block):
                reason = f"is outside {block}, the cidr of the network {subnet.name}"
                remediation = "Pods cannot reach that subnet's addresses, so correct one of the two"
                problems.warn(f"{path}.{key}", str(entry[key]), reason, remediation)
            elif key in _BLOCK and (shared := _also_neutrons(entry, key, subnet)):
                reason = (
                    f"has {shared}, which is in {subnet.where}.allocation_pools, so a pod and a port could both get it"
                )
                problems.warn(f"{path}.{key}", str(entry[key]), reason, "Give each its own part of the cidr")


def _entries(ipam: Any, path: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if isinstance(ipam, list):
        yield from (found for index, item in enumerate(ipam) for found in _entries(item, f"{path}[{index}]"))
    elif isinstance(ipam, Mapping):
        yield path, ipam
        for key in ("ipRanges", "ranges", "addresses"):
            yield from _entries(ipam.get(key), f"{path}.{key}")


def _also_neutrons(entry: Mapping[str, Any], key: str, subnet: SubnetSpec) -> str | None:
    """An address that the entry hands out, and that the site also lets Neutron give to a port."""
    with suppress(ValueError, TypeError):  # what cannot be read has its own warning
        start, _dash, text = str(entry[key]).rpartition("-")
        named = ipaddress.ip_interface(text.strip())
        lowest = start or (named.ip if key == "address" else named.network[0])
        highest = named.ip if start or key == "address" else named.network[-1]
        first, last = (
            str(next((entry[one] for one in keys if one in entry), end)).strip()
            for keys, end in ((_FIRST, lowest), (_LAST, highest))
        )
        excluded: Any = [ipaddress.ip_network(one, strict=False) for one in entry.get("exclude") or ()]
        for own in blocks_of([{"start": first, "end": last}]):
            for pool in filter(own.overlaps, blocks_of(subnet.allocation_pools or ())):
                both = max(own, pool, key=lambda block: block.prefixlen)
                if not any(map(both.subnet_of, ipaddress.collapse_addresses(excluded))):
                    return str(both[0])
    return None
