"""Checks what a user asks for, as far as that takes no CIB."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from .._core.options import Spec, check_entries
from .._core.problems import Problems, suggest
from .values import CPU, exact

LARGEST_FACTOR = 1_000_000
RESERVED = {"cpu": 1, "host_memory": 512, "hv_memory": 512}

_ENTRY: Spec = {"name": {"required": True}, "utilization": {"type": "dict", "required": True}}
_HOST: Spec = {"name": {"required": True}, "node": {}, "facts": {"type": "dict"}, "reserved": {"type": "dict"}}
_ATTRIBUTE = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]{0,127}")
_FACT_OF = {"cpu": "processor_vcpus", "host_memory": "memtotal_mb", "hv_memory": "memtotal_mb"}


@dataclass(frozen=True)
class Amount:
    """A value in the user's unit, or None to remove it. `where` and `given` are for messages."""

    value: Fraction | None
    where: str
    given: Any


@dataclass(frozen=True)
class Target:
    """A node or a resource. `names` holds what it may be called, best first."""

    names: list[str]
    where: str
    amounts: dict[str, Amount]


@dataclass(frozen=True)
class Request:
    hosts: list[Target]
    nodes: list[Target]
    resources: list[Target]
    strategy: str | None
    cpu_factor: int | None
    manage_agents: bool


def check_request(params: Mapping[str, Any], problems: Problems) -> Request:
    factor = params.get("cpu_factor")
    if factor is not None and not 1 <= factor <= LARGEST_FACTOR:
        problems.error("cpu_factor", factor, f"must be from 1 to {LARGEST_FACTOR}", "10 counts in tenths of a CPU")
        factor = LARGEST_FACTOR  # under which the other values raise no errors that only follow from this one
    return Request(
        [_host(where, host, problems) for where, host in check_entries(_HOST, params.get("hosts"), "hosts", problems)],
        _targets(params.get("nodes"), "nodes", problems),
        _targets(params.get("resources"), "resources", problems),
        params.get("placement_strategy"),
        factor,
        params.get("manage_agents", True),
    )


def _targets(given: Any, option: str, problems: Problems) -> list[Target]:
    return [
        Target([entry["name"]], f"{where}.name", _amounts(entry["utilization"], f"{where}.utilization", problems))
        for where, entry in check_entries(_ENTRY, given, option, problems)
    ]


def _amounts(given: Mapping[Any, Any], where: str, problems: Problems) -> dict[str, Amount]:
    amounts = {}
    for name, value in given.items():
        path, number = f"{where}.{name}", exact(value)
        if not _ATTRIBUTE.fullmatch(str(name)):
            problems.error(where, name, "is not an attribute name", "Use a letter, then letters, digits, _, - and .")
        elif name != CPU and name.lower() == CPU:
            problems.error(
                where, name, "differs from cpu, which is the name that agents and cpu_factor use", "Write cpu"
            )
        elif value is not None and number is None:
            remediation = "Write CPUs as 2 or 0.5" if name == CPU else "Leave out any unit; agents count memory in MiB"
            problems.error(path, value, "is not a plain number, and Pacemaker would misread it", remediation)
        elif number is not None and number < 0:
            problems.error(path, value, "is negative", "Use 0 or more, or null to remove the attribute")
        else:
            amounts[name] = Amount(number, path, value)
    return amounts


def _host(where: str, host: Mapping[str, Any], problems: Problems) -> Target:
    facts = {str(name).removeprefix("ansible_"): value for name, value in (host["facts"] or {}).items()}
    amounts = {}
    for name, reserved in _amounts({**RESERVED, **(host["reserved"] or {})}, f"{where}.reserved", problems).items():
        if name not in _FACT_OF:
            problems.error(reserved.where, None, "cannot be taken from facts", suggest(name, _FACT_OF))
        elif reserved.value is not None:
            total = exact(facts.get(_FACT_OF[name]))
            if total is None:
                problems.error(
                    f"{where}.facts",
                    None,
                    f"has no {_FACT_OF[name]} for {host['name']}",
                    "Gather the host's hardware facts, or leave the host out if it is down",
                )
            elif reserved.value > total:
                problems.error(reserved.where, reserved.given, f"is more than the {total} of {host['name']}")
            else:
                amounts[name] = Amount(total - reserved.value, reserved.where, reserved.given)
    if host["node"]:
        return Target([host["node"]], f"{where}.node", amounts)
    aliases = [str(facts[fact]) for fact in ("nodename", "hostname", "fqdn") if facts.get(fact)]
    return Target([host["name"], *aliases], f"{where}.name", amounts)
