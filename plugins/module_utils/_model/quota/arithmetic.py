"""What the ClusterResourceOverride webhook makes of a container's resources, rounding and all."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

from ..._core.quantity import format_quantity, millis, parse_quantity
from ..pods import COMPUTE

MEMORY_REQUEST = "memoryRequestToLimitPercent"
CPU_LIMIT = "limitCPUToMemoryPercent"
CPU_REQUEST = "cpuRequestToLimitPercent"
CPU_REQUEST_FROM_REQUEST = "cpuRequestToRequestPercent"
# Each option's field in the ClusterResourceOverride.
FIELDS = {
    "memory_request_to_limit_percent": MEMORY_REQUEST,
    "limit_cpu_to_memory_percent": CPU_LIMIT,
    "cpu_request_to_limit_percent": CPU_REQUEST,
    "cpu_request_to_request_percent": CPU_REQUEST_FROM_REQUEST,
}
USUAL_FLOOR = {"cpu": "1m", "memory": "1Mi"}

_MILLICORES_PER_BYTE = 1000.0 / 2**30


def bounds(limits: Iterable[Mapping[str, Any]]) -> tuple[dict[str, str], dict[str, str]]:
    """The floor and ceiling in a namespace with these LimitRange entries: the lowest min and the highest max."""
    entries = [limit for limit in limits if limit.get("type") == "Container"]
    floor, ceiling = dict(USUAL_FLOOR), {}
    for name in COMPUTE:
        least, most = (
            [one[field][name] for one in entries if name in (one.get(field) or {})] for field in ("min", "max")
        )
        if least:
            floor[name] = min(least, key=parse_quantity)
        if most:
            ceiling[name] = max(most, key=parse_quantity)
    return floor, ceiling


def memory_percent(percent: int) -> int:
    """The webhook goes through a float, so 29, 57 and 58 act as one less."""
    return int(percent / 100 * 100)


def overridden(
    resources: Mapping[str, Any],
    percents: Mapping[str, int],
    floor: Mapping[str, Any] = USUAL_FLOOR,
    ceiling: Mapping[str, Any] | None = None,
    original_cpu_request: Any = None,
) -> dict[str, Any]:
    """New resources. `original_cpu_request` is the pod's annotation from an earlier pass, if it has one."""
    result = dict(resources)

    def put(section: str, name: str, text: str) -> None:
        if name in floor and parse_quantity(text) < parse_quantity(floor[name]):
            text = str(floor[name])
        if ceiling and name in ceiling and parse_quantity(text) > parse_quantity(ceiling[name]):
            text = str(ceiling[name])
        result[section] = {**(result.get(section) or {}), name: text}

    def put_cpu(section: str, millicores: float) -> None:
        whole = int(millicores)
        put(section, "cpu", f"{whole}m" if whole % 1000 else _decimal(whole // 1000))

    def ratio(field: str) -> float:
        return (percents.get(field) or 0) / 100

    memory = (result.get("limits") or {}).get("memory")
    if original_cpu_request is None:
        original_cpu_request = (result.get("requests") or {}).get("cpu") or 0
    if memory is not None:
        exact = parse_quantity(memory)
        size = math.ceil(exact)
        if ratio(MEMORY_REQUEST):
            share = size * memory_percent(percents[MEMORY_REQUEST]) // 100
            # The API server drops a binary suffix that cannot spell the value, as with 0.1Gi.
            if str(memory).strip().endswith("i") and exact % 1024 == 0:
                put("requests", "memory", format_quantity(share - share % 2**20, binary=True))
            else:
                put("requests", "memory", _decimal(share - share % 10**6))
        if ratio(CPU_LIMIT):
            put_cpu("limits", size * ratio(CPU_LIMIT) * _MILLICORES_PER_BYTE)
    cpu = (result.get("limits") or {}).get("cpu")
    if cpu is not None and ratio(CPU_REQUEST):
        put_cpu("requests", millis(cpu) * ratio(CPU_REQUEST))
    if ratio(CPU_REQUEST_FROM_REQUEST) and millis(original_cpu_request):
        put_cpu("requests", millis(original_cpu_request) * ratio(CPU_REQUEST_FROM_REQUEST))
    return result


def _decimal(number: int) -> str:
    for power, suffix in reversed(list(enumerate("kMGTPE", 1))):
        if number and number % 1000**power == 0:
            return f"{number // 1000**power}{suffix}"
    return str(number)
