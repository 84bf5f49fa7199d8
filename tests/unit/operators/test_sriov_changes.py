import pytest
from lab.sim.kinds import CONFIG_MAP, NAMESPACE, NODE, POD
from lab.sim.knobs import FOREVER
from lab.sim.olm import CSV
from lab.sim.sriov import ATTACHMENT, CONFIG, NETWORK, POLICY
from support.operator_world import HOME, IDS, NEW, Guest

GATE = "resourceInjectorMatchCondition"
NETDEVICE = {"n3": {"device_type": "netdevice"}}
ATTACHED = {"n3": {"attachments": [{"namespace": "upf"}]}}
EVERYTHING = {"settings": {"catalog_image": "index:1", "approval": "Manual"}, "networks": ATTACHED}


def deployed(*networks, **options):
    guest = Guest(2, networks or ("n3",), **options)
    guest.sriov()
    return guest


def add_user(guest):
    container = {"name": "upf", "resources": {"limits": {"openshift.io/n3": "1"}}}
    guest.add(POD, "upf-0", "upf", spec={"nodeName": guest.names(NODE)[0], "containers": [container]})
    guest.world.sleep(10)


def add_policy(guest, network="n3", **changes):
    spec = {
        "resourceName": network,
        "deviceType": "vfio-pci",
        "numVfs": 1,
        "nodeSelector": {"node-role.kubernetes.io/worker": ""},
        "nicSelector": {"netFilter": f"openstack/NetworkID:{IDS[network]}"},
    }
    guest.add(POLICY, "theirs", spec={**spec, **changes})
    guest.world.sleep(10)


def installed_by_hand(**config):
    guest = Guest()
    guest.subscribe()
    guest.add(CONFIG, "default", spec=config)
    guest.world.sleep(10)
    return guest


def test_a_new_device_type_needs_allow_disruption_only_while_a_pod_has_the_vf():
    guest = deployed()
    assert guest.sriov(networks=NETDEVICE).result["disruptions"] == []
    add_user(guest)
    effect = "changing deviceType of the policy cnf-n3 takes VFs from 1 pod (upf/upf-0)"
    refused, checked = guest.sriov(fails=True), guest.sriov(check=True)
    assert effect in refused.error
    assert checked.result["disruptions"] == [effect]
    assert refused.writes == checked.writes == []
    assert len(guest.sriov(allow_disruption=True).result["disruptions"]) == 1
    assert guest.api.get(POLICY, "cnf-n3", HOME)["spec"]["deviceType"] == "vfio-pci"


@pytest.mark.parametrize("change", [{"resource_name": "user_plane"}, {"id": IDS["n6"]}])
def test_letting_go_of_a_nic_needs_allow_disruption_even_with_no_pod(change):
    run = deployed().sriov(networks={"n3": change}, fails=True)
    assert "drains 2 nodes" in run.error


def test_replaced_nodes_get_their_vfs():
    guest = deployed()
    old = set(guest.names(NODE))
    guest.edit_pool("cnf", platform={"openstack": {"imageName": "newer"}})
    assert guest.world.run_until(lambda: guest.world.tuned("cnf"), 600)
    assert guest.sriov().writes == []
    assert old.isdisjoint(guest.names(NODE))
    assert guest.allocatable() == ["1", "1"]


def test_an_edit_that_leaves_no_trace_waits_for_the_device_plugin():
    guest = Guest(1)
    guest.sriov(networks=NETDEVICE)
    old = guest.api.list(POD, HOME)
    guest.knobs.set(delays={"sriov.notice": 15})
    run = guest.sriov(networks={"n3": {"device_type": "netdevice", "rdma": True}})
    assert 15 < run.seconds < 30
    assert old[0] not in guest.api.list(POD, HOME)


def test_a_renamed_network_keeps_its_policy():
    guest = deployed()
    renamed = {"user plane": {"id": IDS["n3"], "resource_name": "n3"}}
    assert guest.sriov(networks=renamed, pools={"cnf": (2, ("user plane",))}).writes == []


def test_a_deploy_deletes_nothing_that_it_leaves_out_and_absent_only_what_it_names():
    guest = deployed("n3", "n6")
    only_n3 = {"cnf": (2, ("n3",))}
    assert guest.sriov(pools=only_n3).writes == []
    run = guest.sriov("absent", pools=only_n3)
    assert run.changes == [f"delete SriovNetworkNodePolicy {HOME}/cnf-n3"]
    assert (guest.allocatable("n3"), guest.allocatable("n6")) == (["0", "0"], ["1", "1"])


def test_somebody_elses_equal_policy_is_used():
    guest = installed_by_hand()
    add_policy(guest)
    run = guest.sriov()
    assert (run.writes, run.result["networks"][0]["policy"]) == ([], "theirs")
    assert guest.sriov("absent").writes == []


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"resourceName": "other"}, "offers its NICs as other"),
        ({"resourceName": "other", "nicSelector": {"vendor": "8086"}}, "offers its NICs as other"),
        ({"nicSelector": {"vendor": "15b3"}}, "offers other NICs as n3"),
    ],
)
def test_somebody_elses_clashing_policy_is_refused(changes, said):
    guest = installed_by_hand()
    add_policy(guest, **changes)
    run = guest.sriov(fails=True)
    assert said in run.error
    assert run.writes == []


def test_somebody_elses_config_changes_only_as_asked_and_is_put_back():
    guest = installed_by_hand(logLevel=1)
    before = guest.inventory()
    settings = {"disable_drain": True, "log_level": 2}
    guest.sriov(settings=settings)
    assert guest.api.get(CONFIG, "default", HOME)["spec"] == {"logLevel": 2, "disableDrain": True}
    assert guest.sriov(settings=settings).writes == []
    guest.sriov("absent", settings=settings)
    assert guest.api.get(CONFIG, "default", HOME)["spec"] == {"logLevel": 1}
    assert not guest.api.get(CONFIG, "default", HOME)["metadata"].get("annotations")
    assert guest.inventory() == before


@pytest.mark.parametrize(("state", "text"), [("present", "{"), ("absent", "[]")])
def test_a_damaged_record_of_replaced_values_is_named(state, text):
    guest = installed_by_hand()
    guest.api.patch(CONFIG, "default", HOME, {"metadata": {"annotations": {"cnf.tuning/replaced": text}}})
    run = guest.sriov(state, fails=True)
    assert f"cnf.tuning/replaced of SriovOperatorConfig {HOME}/default is damaged" in run.error
    assert run.writes == []


def test_absent_with_no_network_returns_what_it_always_does():
    assert Guest(0, ()).sriov("absent").result["kept_for"] == []


def test_a_config_from_which_the_operator_dropped_false_values_is_no_change():
    guest = deployed()
    guest.api.patch(CONFIG, "default", HOME, {"spec": {"disableDrain": None}})
    assert guest.sriov().writes == []


def test_absent_goes_in_order_and_leaves_no_node_cordoned():
    guest = Guest(release="4.22", delays={"sriov.drain": 60})
    before = guest.inventory()
    guest.sriov(**EVERYTHING)
    preflight, run = guest.sriov("absent", check=True, **EVERYTHING), guest.sriov("absent", **EVERYTHING)
    assert (preflight.changes, preflight.writes, preflight.result["ready"]) == (run.changes, [], False)
    assert [write.split("/")[-2] for write in run.writes if write.startswith("DELETE")] == [
        "namespaces",
        "sriovnetworknodepolicies",
        "sriovoperatorconfigs",
        "subscriptions",
        "clusterserviceversions",
        "catalogsources",
        "operatorgroups",
        "namespaces",
    ]
    assert guest.inventory() == before
    again = guest.sriov("absent", check=True, **EVERYTHING)
    assert (again.changes, again.result["ready"]) == ([], True)


def test_absent_keeps_the_config_while_a_node_is_stuck_in_its_drain():
    guest = deployed(release="4.22", delays={"sriov.drain": FOREVER})
    for _ in range(2):
        assert "Draining and cordoned" in guest.sriov("absent", fails=True, timeout=30).error
    assert guest.names(CONFIG) == ["default"]


def test_absent_keeps_the_operator_for_somebody_elses_policy():
    guest = Guest(2, ("n3", "n6"))
    pools = {"cnf": (2, ("n3",))}
    guest.sriov(pools=pools)
    add_policy(guest, "n6")
    run = guest.sriov("absent", pools=pools)
    assert f"SriovNetworkNodePolicy {HOME}/theirs" in run.result["kept_for"]
    assert (guest.names(POLICY), guest.names(CONFIG), guest.names(CSV)) == (["theirs"], ["default"], [NEW])
    assert guest.allocatable("n6") == ["1", "1"]


def test_absent_keeps_a_policy_for_another_pool_or_somebody_elses_network():
    guest = deployed()
    guest.add(NETWORK, "theirs", spec={"resourceName": "n3"})
    guest.world.sleep(10)
    assert f"is kept for NetworkAttachmentDefinition {HOME}/theirs" in guest.sriov("absent").warnings
    guest.api.delete(NETWORK, "theirs", HOME)
    guest.add_pool("edge", 1, ("n3",))
    run = guest.sriov("absent", pools={"cnf": (2, ("n3",))})
    assert "is kept for the pool edge" in run.warnings
    assert run.writes == []


def test_attachments_of_others_are_not_overwritten_and_their_namespace_stays():
    guest = Guest(1)
    guest.add(ATTACHMENT, "n3", "upf", spec={"config": "{}"})
    run = guest.sriov(networks=ATTACHED, fails=True)
    assert ("is somebody else's attachment" in run.error, run.writes) == (True, [])
    networks = {"n3": {"attachments": [{"namespace": "upf", "name": "mine"}, {"namespace": "amf"}]}}
    guest.sriov(networks=networks)
    guest.add(CONFIG_MAP, "notes", "amf")
    guest.sriov("absent", networks=networks)
    assert guest.names(ATTACHMENT) == ["n3"]
    assert {"upf", "amf"} <= set(guest.names(NAMESPACE))


def test_absent_removes_an_install_that_never_finished():
    guest = Guest(1)
    before = guest.inventory()
    guest.sriov(settings={"node_selector": {"no": "node"}}, fails=True, timeout=10)
    guest.sriov("absent")
    assert guest.inventory() == before


@pytest.mark.parametrize("pause", [0, 60])
@pytest.mark.parametrize("state", ["present", "absent"])
def test_a_rerun_after_a_kill_at_each_write_gives_the_clean_result(state, pause):
    def start():
        guest = Guest(1, release="4.22")
        if state == "absent":
            guest.sriov(**EVERYTHING)
        return guest

    clean = start()
    writes = len(clean.sriov(state, **EVERYTHING).writes)
    assert writes >= 9
    for count in range(1, writes + 1):
        guest = start()
        guest.sriov(state, kill_after=count, **EVERYTHING)
        guest.world.sleep(pause)
        assert len(guest.sriov(state, **EVERYTHING).writes) == writes - count
        assert (guest.inventory(), guest.allocatable()) == (clean.inventory(), clean.allocatable())


@pytest.mark.parametrize("cluster", [deployed, installed_by_hand])
@pytest.mark.parametrize("before", [None, {"metricsExporter": True}, {GATE: False}, {GATE: True}])
def test_the_gate_is_set_beside_other_peoples_and_given_back(cluster, before):
    def gates():
        return guest.api.get(CONFIG, "default", HOME)["spec"].get("featureGates")

    guest, settings = cluster(), {"injector_match_condition": True}
    guest.api.patch(CONFIG, "default", HOME, {"spec": {"featureGates": before}})
    guest.sriov(settings=settings)
    assert gates() == {**(before or {}), GATE: True}
    assert guest.sriov(settings=settings).writes == []
    guest.sriov()
    assert gates() == before
    assert not guest.api.get(CONFIG, "default", HOME)["metadata"].get("annotations")
