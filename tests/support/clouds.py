"""Inputs for the tests of flavors and networks, and what an administrator or a tenant does by hand."""

import time

from lab import cloud_state

LOGINS = {"cloud": "tenant", "admin_cloud": "admin", "cluster": {"name": "demo"}}
FLAVOR = {"name": "t.nfv", "vcpus": 8, "ram": 16384, "disk": 20, "threads_per_core": 2}
SPECS = {"hw:cpu_policy": "dedicated", "hw:cpu_threads": "2", "hw:mem_page_size": "1GB"}
NETWORK = {"name": "t3", "physical_network": "sriov0", "vlan": 703, "cidr": "198.51.100.0/24"}
AGGREGATE = {"name": "t-nfv", "hosts": ["nfv-1"]}


def flavors(changes=None, **options):
    return {**LOGINS, "flavors": [{**FLAVOR, **(changes or {})}], **options}


def networks(changes=None, **options):
    return {**LOGINS, "networks": [{**NETWORK, **(changes or {})}], **options}


def unmarked(values):
    return {key: value for key, value in values.items() if not key.startswith("cnf_tuning:")}


class ByHand:
    def __init__(self, lab):
        self.admin, self.tenant = lab.cloud("admin"), lab.cloud("tenant")
        self.projects = {name: lab.cloud(name).current_project_id for name in ("tenant", "other")}
        self.start = cloud_state.read(self.admin)

    def state(self):
        return cloud_state.normalised(cloud_state.read(self.admin))

    def is_as_at_start(self):
        assert self.state() == cloud_state.normalised(self.start)
        return True

    def flavor(self, name=FLAVOR["name"]):
        return next((each for each in self.admin.compute.flavors(is_public="None") if each.name == name), None)

    def access(self):
        entries = self.admin.compute.get_flavor_access(self.flavor())
        return {name for name, id in self.projects.items() if id in {entry["tenant_id"] for entry in entries}}

    def aggregate(self, name=AGGREGATE["name"]):
        return next((each for each in self.admin.compute.aggregates() if each.name == name), None)

    def network(self, name=NETWORK["name"]):
        return self.admin.network.find_network(name)

    def subnet(self):
        (subnet,) = self.admin.network.subnets(network_id=self.network().id)
        return subnet

    def shared_with(self):
        """The projects that can use the network: its owner, and those that a policy names."""
        network = self.network()
        targets = {each.target_project_id for each in self.admin.network.rbac_policies(object_id=network.id)}
        return {name for name, id in self.projects.items() if id in {network.project_id, *targets}}

    def make_flavor(self, specs, name=FLAVOR["name"], **settings):
        sizes = {key: FLAVOR[key] for key in ("vcpus", "ram", "disk")}
        flavor = self.admin.compute.create_flavor(name=name, **{"is_public": False, **sizes, **settings})
        self.admin.compute.create_flavor_extra_specs(flavor, specs)
        return flavor

    def make_network(self, subnet=True, **subnet_settings):
        segment = {"provider_physical_network": "sriov0", "provider_segmentation_id": NETWORK["vlan"]}
        network = self.admin.network.create_network(
            name=NETWORK["name"], provider_network_type="vlan", is_port_security_enabled=False, **segment
        )
        if subnet:
            settings = {"cidr": NETWORK["cidr"], "is_dhcp_enabled": False, "gateway_ip": None, **subnet_settings}
            self.admin.network.create_subnet(network_id=network.id, ip_version=4, **settings)
        return network

    def share(self, network, project):
        return self.admin.network.create_rbac_policy(
            object_type="network",
            object_id=network.id,
            action="access_as_shared",
            target_project_id=self.projects[project],
        )

    def make_port(self, name=NETWORK["name"], vnic_type="direct", **settings):
        return self.tenant.network.create_port(
            name="t-port", network_id=self.network(name).id, binding_vnic_type=vnic_type, **settings
        )

    def boot(self, *ports):
        """The server as the administrator sees it, once it has left BUILD."""
        (image,) = self.tenant.image.images(name="rhcos")
        attached = [{"port": port.id} for port in ports] or "none"
        server = self.tenant.compute.create_server(
            name="t-server", flavor_id=self.flavor().id, image_id=image.id, networks=attached
        )
        while (server := self.admin.compute.get_server(server.id)).status == "BUILD":
            time.sleep(0.2)
        return server

    def delete(self, server):
        self.admin.compute.delete_server(server)
        self.admin.compute.wait_for_delete(server, interval=0.2, wait=300)
