import pytest
import yaml
from lab.sim import names
from lab.sim.kinds import CONFIG_MAP, EVENT, MACHINE, NODE_POOL, OPENSTACK_SERVER
from lab.sim.objects import timestamp
from lab.sim.samples import config_map, node_pool, profile

WIDER = {"reserved": "0-3", "isolated": "4-7"}
DEGRADED = "performance.operator.openshift.io/Degraded"
KUBELET_CONFIG = {
    "apiVersion": names.MCO + "v1",
    "kind": "KubeletConfig",
    "metadata": {"name": "own"},
    "spec": {"kubeletConfig": {"cpuManagerPolicy": "static", "reservedSystemCPUs": "0,4"}},
}


def test_invalid_tuning_stops_scaling_too(site):
    world = site(replicas=1)
    world.set_profile(cpu={"isolated": "1-7"})
    world.edit(replicas=3)
    world.settle()
    assert world.state("ValidTuningConfig") == ("False", "ValidationFailed")
    assert "overlap" in world.condition("ValidTuningConfig")["message"]
    assert world.condition("Ready")["observedGeneration"] < world.pool["metadata"]["generation"]
    assert len(world.nodes()) == 1


def test_a_missing_config_map_freezes_the_pool_without_untuning_it(site):
    world = site(replicas=1)
    world.management.delete(CONFIG_MAP, "cnf", "clusters")
    world.settle()
    assert world.condition("ValidTuningConfig")["message"] == 'ConfigMap "cnf" not found'
    assert "nto-mc-cnf" in world.outputs()


def test_a_second_kubelet_config_blocks_until_it_is_the_one_that_goes(site):
    world = site(replicas=1)
    world.management.create(CONFIG_MAP, config_map("own", KUBELET_CONFIG, "config"))
    states = []
    for change in ({"config": [{"name": "own"}]}, {"tuningConfig": None}, {"config": None}):
        world.edit(**change)
        world.settle()
        states.append(world.state("ValidMachineConfig")[0])
    assert states == ["False", "False", "True"]


def test_a_kubelet_config_reserves_cpus_without_a_profile(site):
    world = site(replicas=0, spec={"tuningConfig": None})
    world.management.create(CONFIG_MAP, config_map("own", KUBELET_CONFIG, "config"))
    world.edit(config=[{"name": "own"}], replicas=1)
    world.settle()
    assert b'"reservedSystemCPUs": "0,4"' in world.kubelet("configz")[1]
    assert (world.nodes()[0]["status"]["allocatable"]["cpu"], world.boots("cnf")) == ("6", 1)


def test_a_pause_freezes_machines_but_not_mirrors(site):
    world = site(replicas=1)
    world.edit(pausedUntil=timestamp(world.now() + 600))
    world.set_profile(cpu=WIDER)
    world.sleep(500)
    assert world.state("ReconciliationActive") == ("False", "ReconciliationPaused")
    assert "0-3" in world.outputs()["cnf-cnf"]["data"]["tuning"] and world.boots("cnf") == 2
    world.settle()
    assert world.tuned("cnf")


def test_a_failed_update_in_place_reads_as_not_updating(site):
    world = site(upgrade="InPlace")
    with world.knobs.using(inplace_failure={"cnf": "disk full"}):
        world.set_profile(cpu=WIDER)
        world.settle()
        assert world.state("UpdatingConfig") == ("False", "InplaceUpgradeFailed")
        assert world.condition("UpdatingConfig")["message"].endswith("in nodepool degraded: disk full")
    world.settle()
    assert world.tuned("cnf")


def test_a_degraded_profile_reaches_the_pool_only_with_its_next_generation(site):
    world = site(replicas=1)
    world.knobs.set(degraded_profile={"cnf": "no such sysctl"})
    world.settle()
    degraded = yaml.safe_load(world.outputs()["status-cnf-cnf"]["data"]["status"])["conditions"][-1]
    assert degraded["reason"] == "TunedProfileDegraded" and "no such sysctl" in degraded["message"]
    assert world.state(DEGRADED) == ("False", None)
    world.edit(nodeDrainTimeout="1m")
    world.settle()
    assert world.state(DEGRADED) == ("True", "TunedProfileDegraded")


@pytest.mark.parametrize("release", ["4.21", "4.22"])
def test_a_move_to_a_larger_flavor_ends_tuned_although_old_nodes_cannot_apply_the_profile(site, release):
    world = site(release=release)
    world.cloud.add_flavor("large", vcpus=16)
    world.set_profile(cpu={"isolated": "2-15"})
    world.edit(platform={"openstack": {"flavor": "large"}})
    assert world.run_until(
        lambda: b"TunedError" in world.transport("guest").send("GET", "/apis/tuned.openshift.io/v1/profiles")[1]
    )
    world.settle()
    assert world.tuned("cnf", live=True)


@pytest.mark.parametrize(
    ("knob", "kind", "state", "words"),
    [
        ({"no_valid_host": ["cnf"]}, "AllMachinesReady", ("False", "WaitingForInfrastructure"), "1 of 1 machines"),
        ({"never_joins": ["cnf"]}, "AllNodesHealthy", ("False", "NodeProvisioning"), "1 of 1 machines are not healthy"),
        ({"invalid_payload": {"cnf": "bad unit"}}, "ValidGeneratedPayload", ("", "InvalidConfig"), "bad unit"),
    ],
)
def test_a_machine_that_gives_no_node(site, knob, kind, state, words):
    world = site(replicas=0)
    with world.knobs.using(**knob):
        world.set_profile(cpu=WIDER)
        world.settle()
        world.edit(replicas=1)
        world.settle()
        assert world.state(kind) == state and words in world.condition(kind)["message"] and not world.nodes()
    world.settle()
    assert world.tuned("cnf")


def test_reserved_cpus_that_do_not_exist_keep_the_kubelet_from_starting(site):
    world = site(replicas=1, tuning={"cpu": {"reserved": "10-11", "isolated": "0-7"}})
    assert (world.state("AllMachinesReady")[0], world.state("AllNodesHealthy")[0], world.nodes()) == (
        "True",
        "False",
        [],
    )


def test_a_release_above_the_control_planes_is_invalid(site):
    world = site(replicas=0, spec={"release": {"image": "registry.invalid/ocp:4.30.0"}})
    assert world.state("ValidReleaseImage") == ("False", "ValidationFailed") and not world.outputs()


def test_a_second_pool_with_the_same_profile_name_is_taken_as_done(site):
    world = site(replicas=1)
    for name, profile_name in (("twin", "cnf"), ("other", "other")):
        world.management.create(CONFIG_MAP, config_map(name, profile(profile_name)))
        world.management.create(
            NODE_POOL, node_pool(name, world.release_image, "nfv", replicas=1, tuningConfig=[{"name": name}])
        )
    world.settle()
    assert [world.tuned(name) for name in ("cnf", "twin", "other")] == [True, False, True]


def test_a_refused_port_shows_only_in_an_event_and_is_tried_again(site):
    world = site(replicas=0)
    world.cloud.add_network("n3", port_security=False)
    world.edit(replicas=1, platform={"openstack": {"additionalPorts": [{"network": {"filter": {"name": "n3"}}}]}})
    world.sleep(60)
    assert world.state("AllMachinesReady") == ("False", "WaitingForInfrastructure")
    (event,), (server,) = world.management.list(EVENT), world.management.list(OPENSTACK_SERVER)
    assert (event["reason"], event["count"] > 1, "status" in server) == ("Failedcreateport", True, False)
    world.cloud.add_network("n3")
    world.settle()
    assert world.tuned("cnf")


def test_a_refused_server_shows_only_on_its_openstackserver_and_is_never_tried_again(site):
    world = site(replicas=0)
    world.cloud.most_servers = 0
    world.edit(replicas=1)
    world.sleep(60)
    world.cloud.most_servers = None
    world.settle()
    assert world.state("AllMachinesReady") == ("False", "WaitingForInfrastructure")
    (server,) = world.management.list(OPENSTACK_SERVER)
    assert "Quota exceeded" in server["status"]["conditions"][0]["message"]
    world.management.delete(MACHINE, server["metadata"]["name"], "clusters-demo")
    world.settle()
    assert world.tuned("cnf")
