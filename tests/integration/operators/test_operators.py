"""The modules on real API servers, scheduler and OpenStack, with simulated operators."""

import time

import pytest
import yaml
from lab.faults import DROP_AFTER, first_try
from lab.sim.knobs import FOREVER, Knobs
from support.manual import example
from support.operator_world import HOME, NEW, OLD, pool_manifest
from support.running import fail, succeed

PACKAGE = "sriov-network-operator"
CLUSTER = {"hosted_cluster": {"name": "demo"}, "timeout": 240}
EXAMPLE = yaml.safe_load(example("how-to/attach-sriov-networks.md", "site", "Attach SR-IOV networks").text)
SITE = {
    **CLUSTER,
    "openstack": {"cloud": "tenant"},
    "networks": EXAMPLE["cnf_networks"],
    "pools": EXAMPLE["cnf_pools"],
    "settings": EXAMPLE["cnf_sriov"],
}


def test_check_mode_on_an_empty_lab_shows_everything_and_writes_nothing(lab):
    mark = lab.requests.mark()
    result = succeed("sriov_config", SITE, check=True, diff=True)
    assert [entry["after_header"] for entry in result["diff"]] == [
        f"Namespace {HOME}",
        f"OperatorGroup {HOME}/{PACKAGE}",
        f"Subscription {HOME}/{PACKAGE}",
        f"InstallPlan {HOME}/(the first install)",
        f"SriovOperatorConfig {HOME}/default",
        f"SriovNetworkNodePolicy {HOME}/cnf-n3",
        f"SriovNetworkNodePolicy {HOME}/cnf-n6",
        "Namespace upf",
        "NetworkAttachmentDefinition upf/n6",
    ]
    assert "is no network of this cloud" in fail("sriov_config", SITE)["msg"]
    assert "networks[0].id: is not known" in fail("sriov_config", {**SITE, "openstack": None})["msg"]
    assert "no Operator Lifecycle Manager" in fail("olm_operator", {"package": PACKAGE, "namespace": HOME})["msg"]
    operator = {**CLUSTER, "package": PACKAGE, "namespace": HOME}
    for module, arguments in (("olm_operator", operator), ("sriov_config", SITE)):
        assert "timeout = -1: is negative" in fail(module, {**arguments, "timeout": -1})["msg"]
    assert lab.requests.writes_since(mark) == []


@pytest.fixture(scope="module")
def ids(lab):
    """The example's pool, made by hand. Gives its networks' IDs."""
    cloud, ids = lab.cloud("admin"), {}
    flavor = cloud.create_flavor("m1.xlarge.nfv", 16384, 8, 100)
    cloud.set_flavor_specs(flavor.id, {"hw:cpu_policy": "dedicated", "hw:mem_page_size": "1GB"})
    for network in EXAMPLE["cnf_networks"]:
        segment = {"physical_network": network["physical_network"], "segmentation_id": network["vlan"]}
        made = cloud.create_network(network["name"], shared=True, provider={"network_type": "vlan", **segment})
        cloud.create_subnet(made.id, network["cidr"], disable_gateway_ip=True)
        ids[network["name"]] = made.id
    image = lab.management.get("HostedCluster", "demo", "clusters")["spec"]["release"]["image"]
    lab.management.create(pool_manifest("demo-cnf", 2, ("n3", "n6"), image, ids))
    deadline = time.monotonic() + 240
    while len(lab.guest.list("Node", labels="network.cnf.tuning/n3")) < 2:
        assert time.monotonic() < deadline, "the pool got no nodes"
        time.sleep(0.2)
    yield ids
    lab.reset()


def test_the_scheduler_says_why_the_pod_is_pending_and_a_pin_holds(lab, ids):
    operator = {**CLUSTER, "package": PACKAGE, "namespace": HOME, "starting_csv": OLD}
    masters = {**operator, "node_selector": {"node-role.kubernetes.io/master": ""}, "timeout": 2}
    deadline = time.monotonic() + 240
    while "is Pending (Unschedulable: 0/" not in (said := fail("olm_operator", masters)["msg"]):
        assert time.monotonic() < deadline, said
    assert "selects node-role.kubernetes.io/master=" in said
    assert succeed("olm_operator", operator)["csv"] == OLD
    again = succeed("olm_operator", operator)
    assert (again["changed"], again["upgrade"]) == (False, NEW)
    assert [csv["metadata"]["name"] for csv in lab.guest.list("ClusterServiceVersion")] == [OLD]


def test_deploy_outlasts_the_webhook_and_lost_answers_and_absent_leaves_nothing(lab, ids):
    with Knobs(lab.dir).using(delays={"sriov.webhook": FOREVER, "sriov.discover": 1}):
        deadline = time.monotonic() + 240
        impatient = {**SITE, "timeout": 4, "retry_timeout": 0}
        while "failed calling webhook" not in (said := fail("sriov_config", impatient)["msg"]):
            assert time.monotonic() < deadline, said
    management = {"K8S_AUTH_HOST": lab.management.server, "K8S_AUTH_API_KEY": lab.management.token}
    with lab.faults(first_try(DROP_AFTER, when=lambda call: call.is_write)) as proxy:
        succeed("sriov_config", SITE, env=proxy.env)
    assert proxy.injected

    nodes = lab.guest.list("Node", labels="hypershift.openshift.io/nodePool=demo-cnf")
    assert [node["status"]["allocatable"][f"openshift.io/{name}"] for node in nodes for name in ids] == ["1"] * 4
    policy = lab.guest.get("SriovNetworkNodePolicy", "cnf-n3", HOME)["spec"]
    assert (policy["nicSelector"], policy["numVfs"]) == ({"netFilter": f"openstack/NetworkID:{ids['n3']}"}, 1)
    ports = [port for port in lab.cloud("admin").network.ports(network_id=ids["n3"]) if port.device_id]
    assert [port.binding_vnic_type for port in ports] == ["direct", "direct"]

    mark = lab.requests.mark()
    again = succeed("sriov_config", SITE, env={**management, "K8S_AUTH_SSL_CA_CERT": lab.management.ca_file})
    assert (again["changed"], again["ready"], lab.requests.writes_since(mark)) == (False, True, [])

    assert succeed("sriov_config", {**SITE, "state": "absent"})["warnings"] == []
    assert lab.guest.get("Namespace", HOME) is lab.guest.get("Namespace", "upf") is None
    assert lab.guest.list("MutatingWebhookConfiguration") == []
    assert not succeed("sriov_config", {**SITE, "state": "absent"})["changed"]
