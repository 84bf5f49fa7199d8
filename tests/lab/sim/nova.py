"""Servers and ports on the lab's real Nova and Neutron, made as the tenant in the way Cluster API's provider does.

Paths in comments are those of openshift/cluster-api-provider-openstack.
"""

import contextlib
import functools
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from .cloud import BootError, Flavor, Port, PortRefused, Server, ServerFault, ServerRefused, port_request, refusal

_WORKERS = 6
_POLL_SECONDS = 1  # a look costs Nova and Neutron time that the boot itself needs
_PATIENCE_SECONDS = 300
_COMPUTE_VERSION = "2.61"
# pkg/cloud/services/networking/securitygroups.go makes one for each cluster. The lab's clusters share an empty one.
_WORKER_GROUP = "k8s-cluster-lab-secgroup-worker"
_FILTERS = {"projectID": "project_id", "tagsAny": "tags-any", "notTags": "not-tags", "notTagsAny": "not-tags-any"}


class NovaCloud:
    def __init__(self, engine, clouds_file, cloud, fake):
        self._engine, self._clouds_file, self._cloud, self._fake = engine, clouds_file, cloud, fake
        self._workers = ThreadPoolExecutor(_WORKERS, "nova")
        self._lock = threading.RLock()
        self._servers, self._ports = {}, {}  # by machine name
        self._looked_up, self._group = {}, None
        self._workers.submit(self._config)

    def boot(self, name, template):
        return self._workers.submit(self._pretend if self._engine.knob("fake_cloud") else self._boot, name, template)

    def delete(self, name):
        return self._fake.delete(name) if name in self._fake.servers else self._workers.submit(self._delete, name)

    @functools.cache  # noqa: B019  one cloud lives as long as the process
    def _config(self):
        from openstack.config import OpenStackConfig

        return OpenStackConfig(config_files=[self._clouds_file], load_envvars=False).get_one(self._cloud)

    def _call(self, service, method, path, refused=BootError, **options):
        from keystoneauth1.exceptions import ClientException

        try:
            with self._lock:
                session = self._config().get_session()
                root = session.get_endpoint(service_type=service, interface="public").rstrip("/")
            version = {"network": "/v2.0", "image": "/v2"}.get(service, "")
            headers = {"OpenStack-API-Version": f"compute {_COMPUTE_VERSION}"} if service == "compute" else {}
            url = root.removesuffix(version) + version + path
            response = session.request(url, method, headers=headers, raise_exc=False, **options)
        except ClientException as error:
            raise BootError(str(error)) from None
        if response.status_code == 404 and (method == "DELETE" or path.startswith("/servers/")):
            return None
        if not response.ok:
            raise refused(refusal(method, url, response.status_code, response.text.strip()))
        return response.json() if response.content else {}

    def _flavor(self, name, lacking="no flavors were found: name="):
        """pkg/cloud/services/compute/instance.go: the first of that name, looked up anew for each machine."""
        for flavor in self._call("compute", "GET", "/flavors/detail")["flavors"]:
            if flavor["name"] == name:
                return flavor["id"], Flavor(name, flavor["vcpus"], flavor["ram"], flavor["disk"], flavor["extra_specs"])
        raise BootError(f"{lacking}{name}")

    def _image(self, name):
        """Without a name HyperShift uploads the release's image; here any image stands in for that one."""
        images = self._call("image", "GET", "/images", params={"name": name})["images"]
        if not images:
            raise BootError(f"no images were found with the given image filter: name={name}")
        return images[0]["id"]

    def _network(self, given):
        if given.get("id"):
            return given["id"]
        query = {_FILTERS.get(key, key): value for key, value in given["filter"].items()}
        query = {key: ",".join(value) if isinstance(value, list) else value for key, value in query.items()}
        networks = self._call("network", "GET", "/networks", params=query)["networks"]
        if len(networks) != 1:
            raise BootError(f"{len(networks)} networks match the filter {given['filter']}")
        return networks[0]["id"]

    @functools.cache  # noqa: B019
    def _machine_network(self):
        """The project's oldest network of its own."""
        project = self._config().get_session().get_project_id()
        networks = self._call("network", "GET", "/networks")["networks"]
        if not networks:
            raise BootError("the project has no network")
        return min(networks, key=lambda each: (each["project_id"] != project, each.get("created_at", "")))["id"]

    def _worker_group(self):
        with self._lock:
            if self._group is None:
                named = {"name": _WORKER_GROUP}
                found = self._call("network", "GET", "/security-groups", params=named)["security_groups"]
                made = (
                    found or self._call("network", "POST", "/security-groups", json={"security_group": named}).values()
                )
                self._group = next(iter(made))["id"]
            return self._group

    def _port(self, name, index, network_id, options):
        """pkg/cloud/services/networking/port.go: the ports of an earlier attempt are used again."""
        if index < len(self._ports.setdefault(name, [])):
            return self._ports[name][index]
        body = port_request(f"{name}-{index}", network_id, options, self._worker_group())
        refused = functools.partial(PortRefused, port=body["name"])
        port = self._call("network", "POST", "/ports", refused, json={"port": body})["port"]
        self._ports[name].append(port)
        return port

    def _boot(self, name, template):
        flavor_id, flavor = self._flavor(template["flavor"])
        body = {"name": name, "flavorRef": flavor_id, "imageRef": self._image(template["image"])}
        networks = [self._machine_network(), *(self._network(port.get("network", {})) for port in template["ports"])]
        ports = [self._port(name, index, *each) for index, each in enumerate(zip(networks, [{}, *template["ports"]]))]
        if template["zone"]:
            body["availability_zone"] = template["zone"]
        return self._create(body, flavor, ports, {})

    def _create(self, body, flavor, ports, hints):
        name, body = body["name"], {**body, "networks": [{"port": port["id"]} for port in ports]}
        made = self._call("compute", "POST", "/servers", ServerRefused, json={"server": body, **hints})
        server_id = self._servers[name] = made["server"]["id"]
        server = self._await(server_id, lambda server: not server or server["status"] != "BUILD")
        if not server or server["status"] != "ACTIVE":
            raise ServerFault((server or {}).get("fault", {}).get("message", "the server was deleted"), server_id)
        logging.info("booted %s as %s", name, flavor.name)
        attached = (Port(port["network_id"], port["binding:vnic_type"], port["mac_address"]) for port in ports)
        return Server(server_id, flavor, tuple(attached))

    def _await(self, server_id, reached):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            server = (self._call("compute", "GET", f"/servers/{server_id}") or {}).get("server")
            if reached(server):
                return server
        raise BootError(f"server {server_id} did not change its state in {_PATIENCE_SECONDS} s")

    def _delete(self, name):
        if name in self._servers:
            self._call("compute", "DELETE", f"/servers/{self._servers[name]}")
            self._await(self._servers[name], lambda server: server is None)
            del self._servers[name]
        for port in self._ports.get(name, ()):
            self._delete_port(port)
        self._ports.pop(name, None)

    def _delete_port(self, port):
        self._call("network", "DELETE", f"/ports/{port['id']}")

    def _pretend(self, name, template):
        """No server, but the real flavor and networks where the cloud has them."""
        with self._lock:
            if time.monotonic() > self._looked_up.get(template["name"], 0):
                self._looked_up[template["name"]] = time.monotonic() + _PATIENCE_SECONDS
                with contextlib.suppress(BootError):
                    self._fake.add_flavor(**vars(self._flavor(template["flavor"])[1]))
                    project = self._config().get_session().get_project_id()
                    for port in template["ports"]:
                        found = self._call("network", "GET", f"/networks/{self._network(port['network'])}")["network"]
                        owned = found["project_id"] == project
                        self._fake.add_network(found["name"], found["id"], owned, found["port_security_enabled"])
            return self._fake.boot(name, template).result()
