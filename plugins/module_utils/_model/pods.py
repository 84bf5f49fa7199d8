"""What Kubernetes derives from a pod's spec: its QoS class, and what it asks of a node and of a quota."""

from __future__ import annotations

from fractions import Fraction

from .._core.quantity import format_quantity, parse_quantity
from .objects import Object

Amounts = dict[str, Fraction]

COMPUTE = ("cpu", "memory")
PAGES_PREFIX = "hugepages-"


def all_containers(spec: Object) -> list[Object]:
    """In the order in which they start."""
    return [*(spec.get("initContainers") or []), *(spec.get("containers") or [])]


def long_running_containers(spec: Object) -> list[Object]:
    """Those that run side by side once the pod has started: sidecars and app containers."""
    sidecars = [found for found in spec.get("initContainers") or [] if found.get("restartPolicy") == "Always"]
    return [*sidecars, *(spec.get("containers") or [])]


def amounts(holder: Object, side: str) -> Amounts:
    """A container's (or a pod's own) `requests` or `limits`. A missing request is the limit, as the server has it."""
    resources = holder.get("resources") or {}
    given = {**(resources.get("limits") or {}), **(resources.get(side) or {})}
    return {name: parse_quantity(value) for name, value in given.items()}


def has_pod_level_resources(spec: Object) -> bool:
    return any(name in COMPUTE for name in amounts(spec, "requests"))


def qos_class(spec: Object) -> str:
    holders = [spec] if has_pod_level_resources(spec) else all_containers(spec)
    pairs = [
        (amounts(holder, "requests").get(name), amounts(holder, "limits").get(name))
        for holder in holders
        for name in COMPUTE
    ]
    if not any(request or limit for request, limit in pairs):
        return "BestEffort"
    return "Guaranteed" if all(limit and request == limit for request, limit in pairs) else "Burstable"


def pod_total(spec: Object, side: str) -> Amounts:
    """The most that the pod needs at one time, with its overhead."""
    running: Amounts = {}
    peak: Amounts = {}
    long_running = long_running_containers(spec)
    for container in all_containers(spec):
        for name, amount in amounts(container, side).items():
            now = running.get(name, Fraction(0)) + amount
            peak[name] = max(peak.get(name, Fraction(0)), now)
            if container in long_running:
                running[name] = now
    stated = (spec.get("resources") or {}).get(side) or {}
    peak.update({name: amount for name, amount in amounts(spec, side).items() if name in stated or name not in peak})
    for name, amount in (spec.get("overhead") or {}).items():
        if side == "requests" or peak.get(name):
            peak[name] = peak.get(name, Fraction(0)) + parse_quantity(amount)
    return peak


def has_ended(pod: Object) -> bool:
    """An ended pod holds nothing on its node, and no compute quota."""
    return (pod.get("status") or {}).get("phase") in ("Succeeded", "Failed")


def format_amount(resource: str, amount: Fraction | int) -> str:
    """A quantity as people write it for that resource or quota key."""
    return format_quantity(amount, binary=any(word in resource for word in ("memory", "storage", PAGES_PREFIX)))
