"""The servers that a NodePool asks for."""

from __future__ import annotations

from collections import Counter

from ..._model.objects import condition
from ..._openstack.quota import cost
from ..._openstack.session import Cloud
from ..demand import Demand
from ..impact import Impact
from ..target import Target
from .spec import surge_of


def demand_of(cloud: Cloud, target: Target, impact: Impact) -> Demand:
    size, replaced = target.pool.fewest_nodes, impact.effect == "replace"
    present, held = 0, Counter[str]()
    if target.live:
        spec = target.live["spec"]
        if target.flavor is None or "openstack" not in spec["platform"]:
            return Demand(target, impact, target.name, 0, held, 0, 0)
        present = spec.get("replicas") or max(len(target.nodes), (spec.get("autoScaling") or {}).get("min", 0))
        if target.pool.autoscaling:
            size = max(size, min(present, target.pool.autoscaling["max"]))
        if not replaced and size > present and condition(target.live, "UpdatingConfig").get("status") == "True":
            present += surge_of(target, present)
        machine = spec["platform"]["openstack"]
        old_flavor = cloud.flavor(machine["flavor"]) or target.flavor
        held = cost(old_flavor, 1 + len(machine.get("additionalPorts") or []), present)
    peak = size
    if replaced:
        peak = max(size, min(present, size) + surge_of(target, min(present, size)))
    elif size and not present and target.computes_arguments:
        # The first node is replaced once it has taught the operator its kernel arguments.
        peak = max(size, 1 + surge_of(target, 1))
    return Demand(target, impact, target.name, present, held, size, peak)
