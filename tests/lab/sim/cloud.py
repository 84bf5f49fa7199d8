"""The servers behind simulated nodes, and a fake cloud for when there is no Nova."""

import itertools
import uuid
from concurrent.futures import Future
from dataclasses import dataclass, field


class BootError(Exception):
    """The cloud's own words for why there is no server."""


class ServerFault(BootError):
    """The server exists, in state ERROR, so trying again is no use."""


@dataclass(frozen=True)
class Flavor:
    name: str
    vcpus: int = 8
    ram: int = 16384
    disk: int = 100
    extra_specs: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Port:
    network_id: str
    vnic_type: str
    mac: str


@dataclass(frozen=True)
class Server:
    id: str
    flavor: Flavor
    ports: tuple  # the first is on the machine network


def finished(work, *arguments):
    future = Future()
    try:
        future.set_result(work(*arguments))
    except BootError as error:
        future.set_exception(error)
    return future


NFV_SPECS = {"hw:cpu_policy": "dedicated", "hw:cpu_threads": "2", "hw:cpu_sockets": "1", "hw:mem_page_size": "1GB"}
MACHINE_NETWORK = "00000000-0000-4000-8000-000000000001"


class FakeCloud:
    """A flavor that was not declared has 8 vCPUs in 4 cores and 16 GiB; a network that was not declared exists."""

    def __init__(self, engine):
        self._engine = engine
        self._flavors, self._networks = {}, {}
        self._serial = itertools.count(1)
        self.servers = {}

    def add_flavor(self, name, vcpus=8, ram=16384, disk=100, extra_specs=None):
        self._flavors[name] = Flavor(name, vcpus, ram, disk, extra_specs or {})

    def add_network(self, name, network_id=None):
        self._networks[name] = network_id or self._networks.get(name) or str(uuid.uuid5(uuid.NAMESPACE_OID, name))
        return self._networks[name]

    def flavor(self, name):
        given = self._engine.knob("flavors", {}).get(name)
        return Flavor(name, **given) if given else self._flavors.get(name) or Flavor(name, extra_specs=NFV_SPECS)

    def boot(self, name, template):
        """A Future of a Server. `template` has a name, flavor, image, zone and the additional ports."""
        return finished(self._boot, name, template)

    def delete(self, name):
        return finished(self.servers.pop, name, None)

    def _boot(self, name, template):
        serial = next(self._serial)
        wanted = [(MACHINE_NETWORK, "normal")]
        for port in template["ports"]:
            network = port.get("network", {})
            network_id = network.get("id") or self.add_network(network.get("filter", {}).get("name", ""))
            wanted.append((network_id, port.get("vnicType") or "normal"))
        macs = (f"fa:16:3e:{serial >> 8 & 255:02x}:{serial & 255:02x}:{index:02x}" for index in itertools.count())
        ports = tuple(Port(*port, mac) for port, mac in zip(wanted, macs))
        self.servers[name] = Server(str(uuid.UUID(int=serial, version=4)), self.flavor(template["flavor"]), ports)
        return self.servers[name]


def cloud_for(engine, lab):
    fake = FakeCloud(engine)
    if not lab.get("clouds_file"):
        return fake
    from .nova import NovaCloud

    return NovaCloud(engine, lab["clouds_file"], lab["cloud"], fake)
