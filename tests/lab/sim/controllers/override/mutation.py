"""The webhook's changes to a pod. It works in the types that upstream does: int64 amounts and float64 ratios.

It follows pkg/clusterresourceoverride/mutator.go in openshift/cluster-resource-override-admission.
"""

import copy
import math

from kubernetes.utils import parse_quantity

_ORIGINAL = "clusterresourceoverrides.admission.autoscaling.openshift.io/original-cpu-request-"
_UNITS = {"cpu": 1000, "memory": 1}
_FLOORS = {"cpu": 1, "memory": 1 << 20}


def _units(name, text):
    return math.ceil(parse_quantity(text) * _UNITS[name])


def mutate(pod, percents, limit_ranges):
    pod = copy.deepcopy(pod)
    entries = [entry for item in limit_ranges for entry in item["spec"]["limits"] if entry["type"] == "Container"]

    def bounded(name, value):
        lows, highs = (
            [_units(name, e[key][name]) for e in entries if name in e.get(key, {})] for key in ("min", "max")
        )
        value = max(int(value), min(lows, default=_FLOORS[name]))
        value = min(value, max(highs, default=value))
        if name == "cpu":
            return f"{value}m"
        return f"{value >> 20}Mi" if value % (1 << 20) == 0 else str(value)

    ratio = {field: value / 100 for field, value in percents.items() if value and field.endswith("Percent")}
    for container in [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]:
        resources = container.setdefault("resources", {})
        limits, requests = resources.get("limits", {}), resources.get("requests", {})
        note = _ORIGINAL + container["name"]
        if "cpuRequestToRequestPercent" in ratio and "cpu" in requests:
            pod["metadata"].setdefault("annotations", {}).setdefault(note, requests["cpu"])
        memory = _units("memory", limits["memory"]) if "memory" in limits else None
        if memory is not None and "memoryRequestToLimitPercent" in ratio:
            step = 1 << 20 if limits["memory"].endswith("i") else 10**6
            share = memory * int(ratio["memoryRequestToLimitPercent"] * 100) // 100
            requests["memory"] = bounded("memory", share // step * step)
        if memory is not None and "limitCPUToMemoryPercent" in ratio:
            limits["cpu"] = bounded("cpu", memory * ratio["limitCPUToMemoryPercent"] * (1000 / (1 << 30)))
        if "cpu" in limits and "cpuRequestToLimitPercent" in ratio:
            requests["cpu"] = bounded("cpu", _units("cpu", limits["cpu"]) * ratio["cpuRequestToLimitPercent"])
        original = _units("cpu", pod["metadata"].get("annotations", {}).get(note, "0"))
        if original and "cpuRequestToRequestPercent" in ratio:
            requests["cpu"] = bounded("cpu", original * ratio["cpuRequestToRequestPercent"])
        resources.update({key: value for key, value in (("limits", limits), ("requests", requests)) if value})
    return pod
