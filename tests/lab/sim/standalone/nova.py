"""The machine API's servers and ports on the lab's real Nova and Neutron, made as the cluster's project.

Follows openshift/machine-api-provider-openstack: validateMachine and createInstance in pkg/machine/actuator.go.
"""

import functools

from ..cloud import BootError, PortRefused
from ..nova import NovaCloud
from .provider import FakeProvider, InvalidConfiguration, image_of, port_requests


class NovaProvider(NovaCloud):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._trunks = {}  # a port's id: its trunk's

    def launch(self, name, spec, vips, no_host=False):
        if no_host:
            return self._fake.launch(name, spec, vips, no_host)
        return self._workers.submit(self._launch, name, spec, vips)

    def _find(self, plural, query):
        return self._call("network", "GET", f"/{plural}", params=query)[plural.replace("-", "_")]

    def _validated(self, spec):
        """The ids of the image and the flavor, and the flavor. Any failed look-up is final, even a passing outage."""
        zone, group = spec.get("availabilityZone"), spec.get("serverGroupID")
        try:
            images = self._call("image", "GET", "/images", params={"name": image_of(spec) or ""})["images"]
            if not images:
                raise BootError(f"Unable to find image with name {image_of(spec)}")
            flavor = self._flavor(spec.get("flavor"), "Unable to find flavor with name ")
            zones = self._call("compute", "GET", "/os-availability-zone")["availabilityZoneInfo"] if zone else ()
            if zone and zone not in [each["zoneName"] for each in zones]:
                raise BootError(f"could not find compute availability zone: {zone}")
            if group:
                self._call("compute", "GET", f"/os-server-groups/{group}")
        except BootError as error:
            raise InvalidConfiguration(str(error)) from None
        return images[0]["id"], *flavor

    def _server_group(self, name):
        groups = [g for g in self._call("compute", "GET", "/os-server-groups")["server_groups"] if g["name"] == name]
        if len(groups) > 1:
            raise InvalidConfiguration(f"{len(groups)} server groups named {name} exist")
        body = {"server_group": {"name": name, "policies": ["soft-anti-affinity"]}}
        return (groups[0] if groups else self._call("compute", "POST", "/os-server-groups", json=body)["server_group"])[
            "id"
        ]

    def _ensure_port(self, name, body, trunk, tags):
        """A port of the same name on the same network is used again."""
        made = self._ports.setdefault(name, [])
        port = next((p for p in made if (p["name"], p["network_id"]) == (body["name"], body.get("network_id"))), None)
        if not port:
            refused = functools.partial(PortRefused, port=body["name"])
            port = self._call("network", "POST", "/ports", refused, json={"port": body})["port"]
            made.append(port)
            if tags:
                self._call("network", "PUT", f"/ports/{port['id']}/tags", json={"tags": tags})
        if trunk and port["id"] not in self._trunks:
            wanted = {"trunk": {"name": body["name"], "port_id": port["id"]}}
            self._trunks[port["id"]] = self._call("network", "POST", "/trunks", json=wanted)["trunk"]["id"]
        return port

    def _launch(self, name, spec, vips):
        image_id, flavor_id, flavor = self._validated(spec)
        group = spec.get("serverGroupID") or (
            spec.get("serverGroupName") and self._server_group(spec["serverGroupName"])
        )
        ports = [
            self._ensure_port(name, *each, spec.get("tags")) for each in port_requests(name, spec, self._find, vips)
        ]
        body = {
            "name": name,
            "flavorRef": flavor_id,
            "imageRef": image_id,
            "availability_zone": spec.get("availabilityZone"),
            "config_drive": spec.get("configDrive"),
            "metadata": spec.get("serverMetadata"),
            "tags": spec.get("tags"),
        }
        hints = {"os:scheduler_hints": {"group": group}} if group else {}
        return self._create({key: value for key, value in body.items() if value}, flavor, ports, hints)

    def _delete_port(self, port):
        if port["id"] in self._trunks:
            self._call("network", "DELETE", f"/trunks/{self._trunks[port['id']]}")
        super()._delete_port(port)


def provider_for(engine, lab):
    fake = FakeProvider(engine)
    return NovaProvider(engine, lab["clouds_file"], lab["cloud"], fake) if lab.get("clouds_file") else fake
