"""The standalone simulators on a real API server and the real Nova and Neutron, driven by hand."""

from lab.sim.knobs import Knobs
from lab.sim.names import MCO, NODE_ROLE
from lab.sim.objects import annotations_of, dig, name_of
from lab.sim.samples import profile
from lab.sim.standalone.install import machine_config_pool, machine_set
from support.needs import slow
from support.waiting import eventually

SPECS = {"hw:cpu_policy": "dedicated", "hw:cpu_threads": "2", "hw:mem_page_size": "1GB"}


def test_the_lab_has_one_cluster_with_two_workers(lab):
    assert lab.env["KUBECONFIG"] == lab.env["LAB_GUEST_KUBECONFIG"]
    workers = lab.guest.list("Node", labels=NODE_ROLE + "worker")
    assert [each["status"]["capacity"]["cpu"] for each in workers] == ["8", "8"]


@slow  # the deploy of the hosted example on this lab goes through the same steps
def test_a_pool_a_profile_and_a_machine_set_give_a_tuned_node_with_a_vf(scratch_lab):
    api, admin, tenant = scratch_lab.guest, scratch_lab.cloud(), scratch_lab.cloud("tenant")
    flavor = admin.compute.create_flavor(name="nfv", vcpus=8, ram=16384, disk=10)
    admin.compute.create_flavor_extra_specs(flavor, SPECS)
    physical = {"provider_network_type": "vlan", "provider_physical_network": "sriov0", "provider_segmentation_id": 103}
    network = admin.network.create_network(name="n3", project_id=tenant.current_project_id, **physical)
    tenant.network.create_subnet(network_id=network.id, ip_version=4, cidr="198.51.100.0/24")
    port = {"networkID": network.id, "nameSuffix": "n3", "vnicType": "direct", "portSecurity": False, "trunk": False}

    def tuned():
        for node in api.list("Node", labels=NODE_ROLE + "cnf"):
            config = annotations_of(node).get(MCO + "currentConfig")
            pool = api.get("MachineConfigPool", "cnf")
            arguments = dig(config and api.get("MachineConfig", config), "spec", "kernelArguments", default=())
            if "isolcpus=managed_irq,2-7" in arguments and dig(pool, "status", "configuration", "name") == config:
                return node
        return None

    with Knobs(scratch_lab.dir).using(speed=4):
        api.create(machine_config_pool("cnf"))
        api.create(profile(nodeSelector={NODE_ROLE + "worker": None, NODE_ROLE + "cnf": ""}))
        api.create(machine_set("cnf", 1, "cnf", flavor="nfv", ports=[port], serverGroupName="cnf"))
        node = eventually(tuned, 120)

    kubelet = api.request("GET", f"/api/v1/nodes/{name_of(node)}/proxy/configz")["kubeletconfig"]
    assert (kubelet["reservedSystemCPUs"], node["status"]["allocatable"]["hugepages-1Gi"]) == ("0-1", "4Gi")
    vf = tenant.network.find_port(f"{name_of(node)}-n3")
    assert (vf.binding_vnic_type, vf.is_port_security_enabled) == ("direct", False)
    assert node["spec"]["providerID"] == f"openstack:///{vf.device_id}"
