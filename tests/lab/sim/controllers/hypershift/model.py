"""Cluster API's state. Machines are published as API objects; a pool's MachineDeployment or MachineSet is not."""

from dataclasses import dataclass, field
from typing import Any

from ...cloud import ServerFault, ServerRefused


@dataclass(eq=False)
class Machine:
    name: str
    template: dict
    payload: Any
    request: Any = None  # the Future of the cloud call that is under way
    attempts: int = 0  # to boot it; after any, the cloud may hold something for it
    server: Any = None
    fault: Any = None  # the BootError of the last attempt
    no_host: bool = False  # the knob no_valid_host was set when it was booted
    node: Any = None
    registered: bool = False
    healthy: bool = False
    deleting: bool = False
    drained: bool = False
    published: Any = None
    settled_with: Any = None

    @property
    def failed(self):
        """For good: the provider never looks at a server again once its state is ERROR, which a refusal sets too."""
        return isinstance(self.fault, (ServerFault, ServerRefused))

    @property
    def readiness(self):
        """(reason, message), or None if the Machine is Ready. That needs a server, but no Node."""
        if self.drained:
            return "Deleting", ""
        return None if self.server else ("WaitingForInfrastructure", "")

    @property
    def health(self):
        if self.deleting:
            return "Deleting", ""
        if not self.registered:
            return (
                ("NodeProvisioning", "Waiting for a node with matching ProviderID to exist")
                if self.server
                else ("WaitingForNodeRef", "")
            )
        return None if self.healthy else ("NodeConditionsFailed", "Node condition Ready is False.")


@dataclass(eq=False)
class Deployment:
    pool: str
    uid: str
    in_place: bool
    payload: Any = None
    template: Any = None
    replicas: int = 0
    limits: Any = None  # the autoscaler's (min, max)
    management: dict = field(default_factory=dict)
    labels: dict = field(default_factory=dict)
    taints: list = field(default_factory=list)
    paused: bool = False
    machines: list = field(default_factory=list)
    generated: dict = field(default_factory=dict)  # hash: None while it is generated, then (reason, message)
    reached: set = field(default_factory=set)  # hashes that a machine has fetched
    upgraded_to: Any = None  # InPlace: the payload that the last finished update brought
    upgrade_failure: str = ""
    upgrade_progress: str = ""
    summary: Any = None  # changes whenever HyperShift would hear of a change

    def is_current(self, machine):
        return self.in_place or (machine.payload.hash == self.payload.hash and machine.template == self.template)

    def serves(self, payload):
        return (self.generated.get(payload.hash) or ("",))[0] == "AsExpected"

    @property
    def available(self):
        return sum(machine.healthy and not machine.deleting for machine in self.machines)

    @property
    def complete(self):
        if self.in_place:
            return self.upgraded_to == self.payload
        return self.available == len(self.machines) == self.replicas and all(map(self.is_current, self.machines))

    def allowance(self, *path, default, round_up=False):
        """A number or a percentage under spec.management."""
        value = self.management
        for key in path:
            value = (value or {}).get(key)
        if isinstance(value, str) and value.endswith("%"):
            return (int(value[:-1]) * self.replicas + (99 if round_up else 0)) // 100
        return default if value is None else int(value)
