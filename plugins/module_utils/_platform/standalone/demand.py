"""The servers that a pool's MachineSet asks for."""

from __future__ import annotations

from collections import Counter

from ..._model.objects import name_of
from ..._openstack.quota import cost
from ..._openstack.session import Cloud
from ..demand import Demand
from ..impact import Impact
from ..target import Target
from .machine_sets import port_count, provider_of, worker_model
from .state import ClusterState


def demand_of(cloud: Cloud, state: ClusterState, target: Target, size: int | None, impact: Impact) -> Demand:
    own = next(iter(state.sets_of(target.name)), None)
    model = own or worker_model(state.machine_sets.values(), target.pool.availability_zone)
    if target.flavor is None or size is None or model is None:
        return Demand(target, impact, target.name, 0, Counter(), 0, 0)
    machines, held = state.machines_of(name_of(own)) if own else [], Counter[str]()
    for machine in machines:
        held += cost(cloud.flavor(provider_of(machine)["flavor"]) or target.flavor, port_count(machine), 1)
    surge = (target.pool.rollout or {}).get("max_surge", 1) if impact.effect == "replace" else 0
    provider = provider_of(model["spec"]["template"])
    return Demand(
        target,
        impact,
        name_of(own) if own else target.name,
        len(machines),
        held,
        size,
        size + surge,
        from_volume=bool(provider.get("rootVolume")),
        grouped=not own or bool(provider.get("serverGroupName") or provider.get("serverGroupID")),
        apart=target.pool.server_group_policy == "anti-affinity",
    )
