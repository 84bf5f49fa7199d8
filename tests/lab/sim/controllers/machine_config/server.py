"""What a new node boots with: the pools' user-data Secrets, and the machine config server that they point to.

Follows openshift/machine-config-operator: pkg/operator/sync.go for the Secrets, and pkg/server/cluster_server.go.
"""

import base64
import json
import re
from dataclasses import dataclass, field

from ...engine import Controller
from ...formats import b64, cached
from ...kinds import MACHINE_CONFIG, MACHINE_CONFIG_POOL, SECRET
from ...names import MAPI_NAMESPACE
from ...objects import dig, name_of
from ...payload import Settings
from .generators import kubelet_in


@dataclass(frozen=True)
class Config:
    """A rendered config on a node's disk, in the place of a hosted node's Payload. Equal contents are equal."""

    name: str = field(compare=False)
    text: str
    version: str

    @classmethod
    def of(cls, config, version):
        return cls(name_of(config), json.dumps(config["spec"], sort_keys=True), version)

    @property
    def settings(self):
        return _settings(self.text)


@cached
def _settings(text):
    spec = json.loads(text)
    return Settings(spec, kubelet_in(spec))


def user_data(pool):
    source = {"source": f"https://api-int.demo.invalid:22623/config/{pool}"}
    pointer = {"ignition": {"version": "3.4.0", "config": {"merge": [source]}}}
    return {"userData": b64(json.dumps(pointer)), "disableTemplating": b64("true")}


def pool_named_in(secret):
    match = re.search(rb":22623/config/([\w.-]+)", base64.b64decode(dig(secret, "data", "userData", default="")))
    return match and match[1].decode()


def served(cluster, name):
    """The answer to /config/NAME, or None while there is none. A new config is served once one node runs it."""
    pool = cluster.guest.get(MACHINE_CONFIG_POOL, name)
    side = "spec" if dig(pool, "status", "updatedMachineCount") else "status"
    config = cluster.guest.get(MACHINE_CONFIG, dig(pool, side, "configuration", "name"))
    return config and Config.of(config, cluster.version)


class UserDataSecrets(Controller):
    delays = {"mco.user_data": 0.3}  # noqa: RUF012

    def reconcile(self):
        for pool in self.guest.list(MACHINE_CONFIG_POOL):
            name = name_of(pool)
            secret = SECRET.new(f"{name}-user-data-managed", MAPI_NAMESPACE, owner=pool, data=user_data(name))
            if self.guest.differs(SECRET, secret) and self.due("mco.user_data", name):
                with self.isolated():
                    self.guest.ensure(SECRET, secret)


class Hosts(Controller):
    """Boots the computers that no Machine stands for."""

    def reconcile(self):
        nodes = self.cluster.nodes
        for name, host in self.cluster.hosts.items():
            pool = "master" if "master" in host.roles else "worker"
            if name not in nodes and (config := served(self.cluster, pool)):
                self.cluster.join(name, pool, host.server(), config, host.hardware(self.knob("cpu_vendor", "intel")))
