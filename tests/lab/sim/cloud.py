"""The servers behind simulated nodes, and a fake cloud for when there is no Nova."""

import itertools
import json
import uuid
from concurrent.futures import Future
from dataclasses import dataclass, field


class BootError(Exception):
    """The cloud's own words for why there is no server."""


class PortRefused(BootError):
    """Neutron refused the port of this name."""

    def __init__(self, message, port):
        super().__init__(message)
        self.port = port


class ServerRefused(BootError):
    """Nova refused the request, so there is no server."""


class ServerFault(BootError):
    """The server exists, in state ERROR, so trying again is no use."""

    def __init__(self, message, server_id=None):
        super().__init__(message)
        self.server_id = server_id


def refusal(method, url, status, body):
    """Worded as in gophercloud/gophercloud, errors.go, which is how the cloud's answer reaches an event."""
    boots = method == "POST" and url.endswith("/servers")
    expected = "200 202" if boots else {"POST": "201 202", "DELETE": "202 204"}.get(method, "200")
    answer = f"but got {status} instead: {body}"
    start = "error creating Openstack instance: " if boots else ""
    return f"{start}Expected HTTP response code [{expected}] when accessing [{method} {url}], {answer}"


def port_request(name, network_id, options, worker_group):
    """What Cluster API's provider posts for one of a NodePool's additionalPorts, or for the machine network's port.

    openshift/hypershift, hypershift-operator/controllers/nodepool/openstack/openstack.go: only an explicit policy is
    passed on, and only the last address pair. hostedcluster/internal/platform/openstack/openstack.go, beside it:
    managed security groups are always on.
    openshift/cluster-api-provider-openstack, pkg/cloud/services/networking/port.go: a port gets the worker group and
    its address pairs unless its port security is disabled.
    """
    description = options.get("description", "Created by cluster-api-provider-openstack cluster")
    body = {"name": name, "network_id": network_id, "description": description}
    policy = options.get("portSecurityPolicy")
    if options.get("vnicType"):
        body["binding:vnic_type"] = options["vnicType"]
    if policy:
        body["port_security_enabled"] = policy == "Enabled"
    if policy != "Disabled":
        body["security_groups"] = [worker_group]
        if options.get("allowedAddressPairs"):
            body["allowed_address_pairs"] = [{"ip_address": options["allowedAddressPairs"][-1]["ipAddress"]}]
    return body


def neutron_objection(request, owned, port_security):
    """Neutron's status, type and message for a project member's port, or None if it makes the port.

    openstack/neutron, neutron/conf/policies/port.py: only the network's owner may give port_security_enabled.
    neutron/plugins/ml2/plugin.py: a port without port security takes no security group.
    """
    if "port_security_enabled" in request and not owned:
        message = "(rule:create_port and rule:create_port:port_security_enabled) is disallowed by policy"
        return 403, "PolicyNotAuthorized", message
    if request.get("security_groups") and not request.get("port_security_enabled", port_security):
        message = "Port security must be enabled and port must have an IP address in order to use security groups."
        return 400, "PortSecurityAndIPRequiredForSecurityGroups", message
    return None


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
    """A flavor that was not declared has 8 vCPUs in 4 cores and 16 GiB.

    A network that was not declared is the project's own and has port security, so it takes any port.
    """

    def __init__(self, engine):
        self._engine = engine
        self._flavors, self._networks = {}, {}
        self._serial = itertools.count(1)
        self._port_rules = {}  # by network id: whether the project owns it, and its port security
        self.servers, self.most_servers = {}, None

    def add_flavor(self, name, vcpus=8, ram=16384, disk=100, extra_specs=None):
        self._flavors[name] = Flavor(name, vcpus, ram, disk, extra_specs or {})

    def add_network(self, name, network_id=None, owned=True, port_security=True):
        self._networks[name] = network_id or self._networks.get(name) or str(uuid.uuid5(uuid.NAMESPACE_OID, name))
        self._port_rules[self._networks[name]] = (owned, port_security)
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
        wanted += [self._port(f"{name}-{index}", port) for index, port in enumerate(template["ports"], 1)]
        return self._serve(name, serial, wanted, template["flavor"], template.get("no_host"))

    def _serve(self, name, serial, wanted, flavor, no_host):
        if self.most_servers is not None and len(self.servers) >= self.most_servers:
            used = f"already used {len(self.servers)} of {self.most_servers} instances"
            body = {"forbidden": {"code": 403, "message": f"Quota exceeded for instances: Requested 1, but {used}"}}
            raise ServerRefused(refusal("POST", "https://nova.invalid/v2.1/servers", 403, json.dumps(body)))
        if no_host:
            raise ServerFault("No valid host was found. There are not enough hosts available.", str(serial))
        macs = (f"fa:16:3e:{serial >> 8 & 255:02x}:{serial & 255:02x}:{index:02x}" for index in itertools.count())
        ports = tuple(Port(*port, mac) for port, mac in zip(wanted, macs))
        self.servers[name] = Server(str(uuid.UUID(int=serial, version=4)), self.flavor(flavor), ports)
        return self.servers[name]

    def _port(self, name, options):
        network = options.get("network", {})
        network_name = network.get("filter", {}).get("name", "")
        network_id = network.get("id") or self._networks.get(network_name) or self.add_network(network_name)
        request = port_request(name, network_id, options, "worker")
        if objection := neutron_objection(request, *self._port_rules.get(network_id, (True, True))):
            status, kind, message = objection
            body = json.dumps({"NeutronError": {"type": kind, "message": message, "detail": ""}})
            raise PortRefused(refusal("POST", "https://neutron.invalid/v2.0/ports", status, body), name)
        return network_id, options.get("vnicType") or "normal"


def cloud_for(engine, lab):
    fake = FakeCloud(engine)
    if not lab.get("clouds_file"):
        return fake
    from .nova import NovaCloud

    return NovaCloud(engine, lab["clouds_file"], lab["cloud"], fake)
