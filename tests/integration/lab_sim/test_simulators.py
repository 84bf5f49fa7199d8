"""The simulators on the lab's real API servers and real Nova, driven by hand."""

import contextlib
import functools
import json
import ssl
from urllib.parse import urlencode

import pytest
import websocket
from lab.api import ApiError
from lab.sim import names
from lab.sim.knobs import Knobs
from lab.sim.objects import condition, dig, name_of
from lab.sim.samples import config_map, node_pool, profile
from support import waiting
from support.needs import slow

SPECS = {"hw:cpu_policy": "dedicated", "hw:cpu_threads": "2", "hw:numa_nodes": "2", "hw:mem_page_size": "1GB"}
eventually = functools.partial(waiting.eventually, seconds=180, interval=0.2)


@contextlib.contextmanager
def pool(lab, name, specs, **spec):
    flavor = lab.cloud().compute.create_flavor(name=name, vcpus=8, ram=16384, disk=10)
    lab.cloud().compute.create_flavor_extra_specs(flavor, specs)
    image = lab.management.get("HostedCluster", "demo", "clusters")["spec"]["release"]["image"]
    lab.management.create(node_pool(name, image, name, **spec))
    try:
        yield lambda: lab.management.get("NodePool", name, "clusters")
    finally:
        lab.management.delete("NodePool", name, "clusters")
        eventually(lambda: not lab.management.get("NodePool", name, "clusters"))
        lab.cloud().compute.delete_flavor(flavor)
    assert not [port for port in lab.cloud("tenant").network.ports() if port.name.startswith(name)]


def execute(lab, pod, command):
    entry = lab.layout.read()["guests"]["clusters/demo"]
    query = urlencode({"command": ["sh", "-c", command], "container": "tuned", "stdout": "true"}, doseq=True)
    path = f"/api/v1/namespaces/{names.TUNING_NAMESPACE}/pods/{name_of(pod)}/exec?{query}"
    connection = websocket.create_connection(
        entry["server"].replace("https", "wss") + path,
        subprotocols=["v4.channel.k8s.io"],
        header=[f"Authorization: Bearer {entry['token']}"],
        sslopt={"context": ssl.create_default_context(cafile=entry["ca_file"])},
        timeout=30,
    )
    with contextlib.closing(connection):
        messages = list(iter(connection.recv, ""))
    return b"".join(each[1:] for each in messages if each[0] == 1).decode(), json.loads(messages[-1][1:])


@pytest.fixture
def ports(lab):
    network = lab.cloud().network.create_network(
        name="sim-n3",
        is_shared=True,
        provider_network_type="vlan",
        provider_physical_network="sriov0",
        provider_segmentation_id=901,
    )
    lab.cloud().network.create_subnet(
        network_id=network.id, cidr="198.51.100.0/24", ip_version=4, is_dhcp_enabled=False
    )
    lab.management.create(config_map("sim", profile("sim")))
    yield [{"network": {"id": network.id}, "vnicType": "direct"}]
    lab.management.delete("ConfigMap", "sim", "clusters")
    lab.guest.delete("RuntimeClass", "performance-sim")
    lab.cloud().network.delete_network(network)


@slow  # every deploy on the lab goes through the same steps
def test_a_pool_ends_on_tuned_nodes_whose_kubelets_answer(lab, ports):
    platform = {"openstack": {"imageName": "rhcos", "additionalPorts": ports}}
    mark = lab.requests.mark()
    with pool(lab, "sim-nfv", SPECS, replicas=0, tuningConfig=[{"name": "sim"}], platform=platform) as read:

        def rolled_out(output):
            made = lab.management.get("ConfigMap", output, "clusters-demo")
            finished = dig(read(), "metadata", "annotations", names.CURRENT_CONFIG_VERSION)
            token = made and lab.management.get("Secret", f"token-sim-nfv-{finished}", "clusters-demo")
            return (
                token
                and int(token["metadata"]["resourceVersion"]) > int(made["metadata"]["resourceVersion"])
                and (names.HYPERSHIFT + "ignition-token-expiration-timestamp" not in token["metadata"]["annotations"])
            )

        eventually(lambda: rolled_out("kubeletconfig-sim-sim-nfv"))
        lab.management.patch("NodePool", "sim-nfv", {"spec": {"replicas": 2}}, "clusters")
        eventually(lambda: rolled_out("nto-mc-sim-nfv"))
        assert [len(boot.ports) for boot in lab.requests.boots_since(mark)] == [2] * 4

        node = name_of(lab.guest.list("Node", labels=f"{names.POOL}=sim-nfv")[0])
        configz = f"/api/v1/nodes/{node}/proxy/configz"
        assert lab.guest.request("GET", configz)["kubeletconfig"]["reservedSystemCPUs"] == "0-1"
        pod = eventually(
            lambda: [
                pod
                for pod in lab.guest.list("Pod", names.TUNING_NAMESPACE)
                if pod["spec"]["nodeName"] == node and pod["status"]["phase"] == "Running"
            ]
        )[0]
        output, status = execute(lab, pod, "grep -Hs ^ /proc/cmdline /sys/devices/system/node/*/cpulist /none")
        assert " isolcpus=managed_irq,2-7 " in output and "node1/cpulist:4-7\n" in output
        assert status["details"]["causes"] == [{"reason": "ExitCode", "message": "2"}]
        with Knobs(lab.dir).using(unreachable=[node]), pytest.raises(ApiError):
            lab.guest.request("GET", configz)


def test_a_server_in_error_shows_on_its_openstackserver_and_its_fault_only_in_nova(lab):
    with pool(lab, "sim-unfit", {**SPECS, "hw:mem_page_size": "1024"}, replicas=1) as read:
        eventually(lambda: "InstanceStateError" in str(lab.management.list("OpenStackServer", "clusters-demo")))
        (server,) = lab.cloud("tenant").compute.servers(name="sim-unfit")
        assert "No valid host was found" in server.fault["message"]
        assert dig(condition(read(), "AllMachinesReady"), "reason") == "WaitingForInfrastructure"
