"""What a pool of the site should be, once the cloud and what is stored in the cluster are taken into account."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

from .._model.flavors import FlavorSpec
from .._model.node_config.build import NodeConfig
from .._model.node_config.stored import Delivery, Held
from .._model.objects import Object
from .._model.pools import PoolPlan, PoolSpec
from .._model.profile.build import Tuning, runtime_class
from .._model.profile.topology import Topology, topology_from_flavor
from .._openstack.network_rules import PortRules
from .profiles import StoredTuning


@dataclass
class Target:
    """`flavor` is None if its size is unknown, and `live` if it is not made yet."""

    pool: PoolSpec
    node_selector: dict[str, str]
    flavor: dict[str, Any] | None
    tuning: Tuning | None
    live: Object | None = None
    nodes: list[Object] = field(default_factory=list)
    stored: dict[str, StoredTuning] = field(default_factory=dict)
    port_rules: dict[str, PortRules] = field(default_factory=dict)  # by network name, if the cloud was asked
    needs_servers: bool = False
    in_place: bool = False  # the servers stay as they were made, whatever the flavor says
    measured: Topology | None = None  # of nodes that exist
    # What the pool gives its nodes now, and for how long it tries to drain one.
    labels: dict[str, str] = field(default_factory=dict)
    taints: list[Object] = field(default_factory=list)
    drain_timeout: str | None = None
    other_profile: Object | None = None  # a stored one that is not ours to remove
    held: list[Held] = field(default_factory=list)  # the pool's Tuneds, MachineConfigs and ContainerRuntimeConfigs
    node_config: NodeConfig | None = None
    delivery: Delivery = field(default_factory=Delivery)

    @property
    def name(self) -> str:
        return self.pool.name

    @property
    def where(self) -> str:
        return self.pool.where

    @property
    def flavor_spec(self) -> FlavorSpec:
        if self.pool.flavor is None:
            raise ValueError(f"The pool {self.name} has no flavor.")
        return self.pool.flavor

    @property
    def most_nodes(self) -> int:
        return self.pool.autoscaling["max"] if self.pool.autoscaling else self.pool.replicas or 0

    @property
    def profile(self) -> Object | None:
        """The PerformanceProfile that the pool will have, whoever manages it."""
        return self.tuning.profile if self.tuning else self.other_profile

    @property
    def tuning_where(self) -> str:
        """The variable that `tuning` comes from."""
        alone = self.tuning and self.pool.profile is None
        return f"{self.where}.{'node_config.allowed_unsafe_sysctls' if alone else 'profile'}"

    @property
    def computes_arguments(self) -> bool:
        """Whether TuneD has to run on a node before the pool's kernel arguments are known."""
        patch = self.delivery.patch
        return bool((self.tuning and self.tuning.profile) or (patch and patch.boot_settings))

    @property
    def node_config_args(self) -> list[str]:
        return self.node_config.kernel_args if self.node_config else []

    def plan(self) -> PoolPlan:
        pool, tuning = self.pool, self.tuning
        topology = tuning.topology if tuning else topology_from_flavor(self.flavor) if self.flavor else self.measured
        profile = tuning.profile if tuning else None
        resources = [network.resource for network in pool.networks]
        return {
            "name": pool.name,
            "replicas": pool.replicas,
            "autoscaling": pool.autoscaling,
            "node_selector": self.node_selector,
            "labels": pool.labels,
            "taints": pool.taints,
            "flavor": self.flavor,
            "topology": topology.as_dict() if topology else None,
            "profile": profile,
            "kubelet": tuning.kubelet if tuning else {},
            "kernel_args": (tuning.kernel_args if tuning else []) + self.node_config_args,
            "runtime_class": runtime_class(profile) if profile else None,
            "resources": {resource: resources.count(resource) for resource in resources},
            "networks": list({network.name: asdict(network) for network in pool.networks}.values()),
            "node_config": self.node_config.plan(self.delivery.tuned_profile) if self.node_config else None,
        }
