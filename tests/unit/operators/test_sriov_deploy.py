import json

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.sriov import check_sriov
from ansible_collections.cnf.tuning.plugins.module_utils._stages.sriov.policies import policy_name
from hypothesis import given
from hypothesis import strategies as st
from lab.sim.cloud import MACHINE_NETWORK
from lab.sim.kinds import NODE
from lab.sim.knobs import FOREVER
from lab.sim.olm import CSV
from lab.sim.sriov import ATTACHMENT, CONFIG, NODE_STATE, POLICY
from support.operator_world import HOME, IDS, NEW, Guest

WRONG_ID = "99999999-0000-4000-8000-000000000000"


def policy(guest, name="cnf-n3"):
    return guest.api.get(POLICY, name, HOME)["spec"]


def test_the_policy_selects_the_network_by_uuid_and_a_second_run_sends_nothing():
    guest = Guest()
    run = guest.sriov()
    assert policy(guest) == {
        "resourceName": "n3",
        "nodeSelector": {"network.cnf.tuning/n3": "true"},
        "nicSelector": {"netFilter": f"openstack/NetworkID:{IDS['n3']}"},
        "numVfs": 1,
        "deviceType": "vfio-pci",
        "isRdma": False,
        "priority": 99,
    }
    assert guest.allocatable() == ["1", "1"]
    device = {"allocatable": 1, "pci_addresses": ["0000:04:00.0"]}
    assert run.result["networks"][0]["nodes"] == dict.fromkeys(guest.names(NODE), device)
    for again in (guest.sriov(), guest.sriov(check=True)):
        assert (again.changes, again.writes, again.seconds, again.result["ready"]) == ([], [], 0, True)


def test_a_succeeded_csv_with_no_config_gets_the_default_one():
    guest = Guest()
    guest.subscribe()
    assert (guest.names(CSV), guest.names(NODE_STATE)) == ([NEW], [])
    assert guest.sriov().changes[0] == f"create SriovOperatorConfig {HOME}/default"
    spec = guest.api.get(CONFIG, "default", HOME)["spec"]
    assert (spec["enableInjector"], spec["enableOperatorWebhook"]) == (True, True)
    assert guest.names(NODE_STATE) == guest.names(NODE)


def test_pools_differ_in_their_ports_and_other_nodes_are_not_waited_for():
    guest = Guest(1, ("n3", "n3", "n6"))
    guest.add_pool("edge", 1, ("n3",))
    guest.add_pool("plain", 1, ())
    guest.sriov()
    assert (guest.allocatable("n3"), guest.allocatable("n6")) == (["2", "1", None], ["1", None, None])


def test_check_mode_on_an_empty_cluster_plans_everything():
    guest = Guest(0)
    networks = {"n3": {"id": None, "attachments": [{"namespace": "upf"}]}}
    run = guest.sriov(pools={"cnf": (2, ("n3",))}, networks=networks, check=True)
    kinds = "Namespace OperatorGroup Subscription SriovOperatorConfig SriovNetworkNodePolicy Namespace"
    assert [change.split()[1] for change in run.changes] == [*kinds.split(), "NetworkAttachmentDefinition"]
    assert (run.writes, run.result["ready"]) == ([], False)
    assert "pool cnf has 0 of 2 nodes" in run.result["missing"]


def test_zero_nodes_postpone_what_cannot_be_made():
    guest = Guest(0)
    run = guest.sriov()
    assert (run.writes, run.result["postponed"]) == ([], ["the operator", "the policy for n3"])
    assert "Run again after scaling up" in run.warnings
    guest.add_pool("plain", 1, ())
    assert guest.sriov().result["postponed"] == ["the policy for n3"]
    assert (guest.names(CSV), guest.names(POLICY)) == ([NEW], [])


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("sriov.state", "has no SriovNetworkNodeState"),
        ("sriov.discover", "has not reported its NICs"),
        ("sriov.webhook", "failed calling webhook"),
        ("sriov.render", "the policy for n3 has not reached 0000:04:00.0"),
        ("sriov.notice", "0000:04:00.0 still has the driver iavf"),
        ("sriov.apply", "is InProgress"),
        ("sriov.plugin", "has 0 of 1 openshift.io/n3 allocatable"),
    ],
)
def test_no_phase_passes_for_done_and_a_time_out_names_it(step, said):
    guest = Guest(1, delays={step: 120})
    guest.sriov()
    assert guest.allocatable() == ["1"]
    guest = Guest(1, delays={step: FOREVER})
    error = guest.sriov(fails=True, timeout=30).error
    assert error.startswith("Timed out")
    assert said in error
    assert step == "sriov.webhook" or guest.names(NODE)[0] in error


@pytest.mark.parametrize("seed", range(25))
def test_on_random_schedules_each_run_ends_in_its_state(seed):
    guest = Guest(2, seed=seed, release="4.22")
    before = guest.inventory()
    guest.sriov()
    assert guest.allocatable() == ["1", "1"]
    guest.sriov(networks={"n3": {"device_type": "netdevice"}})
    drivers = {state["status"]["interfaces"][1]["driver"] for state in guest.api.list(NODE_STATE)}
    assert (drivers, guest.allocatable()) == ({"iavf"}, ["1", "1"])
    guest.sriov("absent")
    assert guest.inventory() == before


def test_a_node_that_stays_cordoned_is_named_and_disable_drain_avoids_it():
    knobs = {"sriov_drains": ["cnf"], "delays": {"sriov.drain": FOREVER}}
    guest = Guest(1, **knobs)
    error = guest.sriov(fails=True, timeout=30).error
    assert f"node {guest.names(NODE)[0]} is InProgress, Draining and cordoned" in error
    assert "disable_drain" in error
    assert "while node" in guest.sriov(settings={"disable_drain": True}, fails=True).error
    guest = Guest(1, **knobs)
    guest.sriov(settings={"disable_drain": True})
    assert guest.allocatable() == ["1"]


def test_a_vf_that_the_device_plugin_skips_is_not_done():
    guest = Guest(1, sriov_skipped=["cnf"])
    error = guest.sriov(networks={"n3": {"device_type": "netdevice"}}, fails=True, timeout=30).error
    assert "has 0 of 1 openshift.io/n3 allocatable (the device plugin skips a VF with a default route" in error


@pytest.mark.parametrize(("release", "said"), [("4.18", "is Failed: no IOMMU"), ("4.19", "see the log of its")])
def test_an_error_on_a_node_is_shown_where_the_release_has_one(release, said):
    guest = Guest(1, release=release, sriov_error={"cnf": "no IOMMU"})
    assert said in guest.sriov(fails=True, timeout=30).error


def test_a_wrong_uuid_never_becomes_a_policy():
    guest = Guest()
    first, second = (guest.sriov(networks={"n3": {"id": WRONG_ID}}, fails=True) for _ in range(2))
    for run in (first, second):
        assert f"no node has a port on the network n3 ({WRONG_ID}); they have ports on" in run.error
        assert IDS["n3"] in run.error
    assert first.seconds < 30
    assert (second.writes, second.seconds, guest.names(POLICY)) == ([], 0, [])


def test_the_machine_network_is_refused():
    guest = Guest(1)
    guest.sriov()
    pools = {"cnf": (1, ("n3", "machines"))}
    run = guest.sriov(pools=pools, networks={"n3": {}, "machines": {"id": MACHINE_NETWORK}}, fails=True)
    assert "cnf_networks[1].name = 'machines': is the machine network" in run.error
    assert run.writes == []


def test_the_machine_network_is_refused_beside_a_port_that_the_input_leaves_out():
    guest = Guest(1)
    guest.sriov()
    guest.api.patch(NODE, guest.names(NODE)[0], None, {"metadata": {"labels": {"network.cnf.tuning/machines": "true"}}})
    run = guest.sriov(pools={"cnf": (1, ("machines",))}, networks={"machines": {"id": MACHINE_NETWORK}}, fails=True)
    assert "is the machine network" in run.error
    assert run.writes == []


def test_a_timeout_of_zero_looks_once():
    run = Guest(1).sriov(timeout=0, fails=True)
    assert (run.error.startswith("Timed out after 0 s"), run.seconds) == (True, 0)


def test_mellanox_is_refused_for_vfio_and_gets_rdma_and_an_attachment():
    guest = Guest(1, mellanox=["cnf"])
    assert "Set nic: mellanox" in guest.sriov(fails=True).error
    assert guest.names(POLICY) == []
    ipam = {"type": "static", "note": 'a "quoted" text'}
    networks = {"n3": {"nic": "mellanox", "attachments": [{"namespace": "upf", "ipam": ipam}]}}
    guest.sriov(networks=networks)
    assert (policy(guest)["deviceType"], policy(guest)["isRdma"]) == ("netdevice", True)
    attachment = guest.api.get(ATTACHMENT, "n3", "upf")
    config = json.loads(attachment["spec"]["config"])
    assert attachment["metadata"]["annotations"] == {"k8s.v1.cni.cncf.io/resourceName": "openshift.io/n3"}
    assert (config["type"], config["ipam"]) == ("host-device", ipam)
    guest.api.patch(ATTACHMENT, "n3", "upf", {"spec": {"config": json.dumps(config, indent=2, sort_keys=True)}})
    assert guest.sriov(networks=networks).writes == []


def test_replaced_nodes_are_waited_for_and_their_lingering_states_are_not():
    guest = Guest()
    guest.sriov()
    old = guest.names(NODE)
    guest.knobs.set(delays={"sriov.plugin": 200})
    guest.edit_pool("cnf", platform={"openstack": {"flavor": "larger"}})
    assert guest.world.run_until(lambda: not set(old) & set(guest.names(NODE)) and guest.world.tuned("cnf"))
    assert not guest.sriov(check=True).result["ready"]
    run = guest.sriov()
    assert (run.writes, guest.allocatable()) == ([], ["1", "1"])
    assert sorted(run.result["networks"][0]["nodes"]) == guest.names(NODE)
    assert set(old) < set(guest.names(NODE_STATE))


def test_check_mode_reports_drift_node_by_node():
    guest = Guest()
    guest.sriov()
    name = guest.names(NODE)[0]
    guest.knobs.set(sriov_skipped=[name])
    guest.world.sleep(10)
    result = guest.sriov(check=True).result
    assert (result["ready"], result["missing"]) == (False, [f"node {name} has 0 of 1 openshift.io/n3 allocatable"])
    guest.api.patch(NODE, name, None, {"metadata": {"labels": {"network.cnf.tuning/n3": None}}})
    assert guest.sriov(check=True).result["missing"] == [f"node {name} lacks the label network.cnf.tuning/n3=true"]


def test_all_faults_of_the_settings_are_reported():
    problems = Problems()
    check_sriov({"chanel": "stable", "channel": 4.20, "log_level": 9, "approval": "manual"}, "cnf_sriov", problems)
    assert [error.subject.partition(".")[2] for error in problems.errors] == [
        "chanel",
        "channel",
        "approval",
        "log_level",
    ]


@given(st.text(min_size=1, max_size=200), st.text(min_size=1, max_size=200))
def test_each_network_gets_a_valid_policy_name_of_its_own(one, other):
    name = policy_name(one)
    assert len(name) <= 63
    assert name.startswith("cnf-")
    assert name[-1].isalnum()
    assert set(name) <= set("abcdefghijklmnopqrstuvwxyz0123456789-")
    assert (name == policy_name(other)) == (one == other)
