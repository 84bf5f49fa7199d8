"""The ports that the machine API's OpenStack provider asks for, and a fake cloud that answers it.

Follows openshift/machine-api-provider-openstack: pkg/machine/convert.go, and the networking/port.go that it vendors.
"""

import json
import uuid

from ..cloud import MACHINE_NETWORK, BootError, FakeCloud, PortRefused, finished, neutron_objection, refusal
from ..objects import dig

MACHINE_SUBNET = "00000000-0000-4000-8000-000000000002"


class InvalidConfiguration(BootError):
    """validateMachine in pkg/machine/actuator.go refused the spec, which fails the Machine for good."""


def image_of(spec):
    return dig(spec, "rootVolume", "sourceUUID") if spec.get("rootVolume") else spec.get("image")


def _one(find, plural, given):
    query = {**(given.get("filter") or {}), "id": given.get("uuid") or dig(given, "filter", "id")}
    query = {key: value for key, value in {"name": given.get("name"), **query}.items() if value}
    found = find(plural, query)
    if len(found) != 1:
        raise BootError(f"{len(found)} {plural} match the filter {query}")
    return found[0]


def _ports_of(network, find, vips):
    """A `networks` entry in the form of `ports` entries. Without a network of its own, each subnet gets a port."""
    subnets = [_one(find, "subnets", each) for each in network.get("subnets") or ()]
    common = {key: network.get(key) for key in ("vnicType", "portSecurity", "profile")}
    if not network.get("noAllowedAddressPairs"):
        common["allowedAddressPairs"] = [{"ipAddress": address} for address in vips]
    if network.get("uuid") or network.get("filter") or not subnets:
        groups = [(_one(find, "networks", network)["id"], subnets)]
    else:
        groups = [(subnet["network_id"], [subnet]) for subnet in subnets]
    return [{**common, "networkID": id_, "fixedIPs": [{"subnetID": s["id"]} for s in each]} for id_, each in groups]


def _body(port, machine_groups):
    fixed = [{"subnet_id": e.get("subnetID"), "ip_address": e.get("ipAddress")} for e in port.get("fixedIPs") or ()]
    given = port.get("profile") or {}
    profile = {"trusted": True} if given.get("trusted") == "true" else {}
    if "switchdev" in given.get("capabilities", ""):
        profile["capabilities"] = ["switchdev"]
    body = {
        "network_id": port.get("networkID"),
        "binding:vnic_type": port.get("vnicType"),
        "binding:profile": profile,
        "mac_address": port.get("macAddress"),
        "fixed_ips": [{key: value for key, value in each.items() if value} for each in fixed],
    }
    if port.get("portSecurity") is not False:
        body["security_groups"] = port.get("securityGroups") or machine_groups
        body["allowed_address_pairs"] = [{"ip_address": e["ipAddress"]} for e in port.get("allowedAddressPairs") or ()]
    body = {key: value for key, value in body.items() if value}
    return body if port.get("portSecurity") is None else {**body, "port_security_enabled": port["portSecurity"]}


def port_requests(machine, spec, find, vips):
    """(Neutron's body, whether it gets a trunk) for each port. `find(plural, query)` lists Neutron's resources."""
    groups = [_one(find, "security-groups", each)["id"] for each in spec.get("securityGroups") or ()]
    ports = [port for network in spec.get("networks") or () for port in _ports_of(network, find, vips)]
    return [
        (
            {"name": f"{machine}-{port.get('nameSuffix') or index}", **_body(port, groups)},
            bool(spec.get("trunk") if port.get("trunk") is None else port["trunk"]),
        )
        for index, port in enumerate(ports + (spec.get("ports") or []))
    ]


class FakeProvider(FakeCloud):
    """`missing` holds the names of flavors, images and zones that do not exist. Every security group exists.

    `ports` has what was posted for each machine, with `trunk` added, and `server_groups` the groups' names.
    """

    def __init__(self, engine):
        super().__init__(engine)
        self.missing, self.ports, self.server_groups = set(), {}, set()
        self.add_network("demo-machines", MACHINE_NETWORK)

    def launch(self, name, spec, vips, no_host=False):
        """A Future of a Server."""
        return finished(self._launch, name, spec, vips, no_host)

    def delete(self, name):
        self.ports.pop(name, None)
        return super().delete(name)

    def _find(self, plural, query):
        if plural == "subnets":
            return [{"id": query.get("id", MACHINE_SUBNET), "network_id": MACHINE_NETWORK}]
        name = query.get("name", "")
        known = self._networks.get(name) if plural == "networks" else None
        return [{"id": query.get("id") or known or str(uuid.uuid5(uuid.NAMESPACE_OID, name))}]

    def _launch(self, name, spec, vips, no_host):
        for what, given in (("image", image_of(spec)), ("flavor", spec.get("flavor"))):
            if not given or given in self.missing:
                raise InvalidConfiguration(f"Unable to find {what} with name {given or ''}")
        if spec.get("availabilityZone") in self.missing:
            raise InvalidConfiguration(f"could not find compute availability zone: {spec['availabilityZone']}")
        self.server_groups.update(filter(None, [spec.get("serverGroupName")]))
        self.ports[name] = []
        for body, trunk in port_requests(name, spec, self._find, vips):
            self._judge(body)
            self.ports[name].append({**body, "trunk": trunk})
        wanted = [(port["network_id"], port.get("binding:vnic_type", "normal")) for port in self.ports[name]]
        return self._serve(name, next(self._serial), wanted, spec["flavor"], no_host)

    def _judge(self, body):
        """openstack/neutron, neutron/conf/policies/port.py, has the further rules for a project's member."""
        owned, port_security = self._port_rules.get(body.get("network_id"), (True, True))
        forbidden = ["binding:profile", *(() if owned else ("allowed_address_pairs", "mac_address"))]
        given = [key for key in forbidden if key in body]
        given += ["fixed_ips:ip_address" for each in body.get("fixed_ips", ()) if "ip_address" in each and not owned]
        objection = neutron_objection(body, owned, port_security)
        if key := next(iter(given), None):
            objection = (
                403,
                "PolicyNotAuthorized",
                f"(rule:create_port and rule:create_port:{key}) is disallowed by policy",
            )
        if objection:
            status, kind, message = objection
            answer = json.dumps({"NeutronError": {"type": kind, "message": message, "detail": ""}})
            raise PortRefused(refusal("POST", "https://neutron.invalid/v2.0/ports", status, answer), body["name"])
