import base64
import gzip

import pytest
import yaml
from lab.sim import names
from lab.sim.kinds import CONFIG_MAP, HOSTED_CLUSTER, MACHINE, NODE, NODE_POOL, RUNTIME_CLASS, SECRET, TUNED
from lab.sim.knobs import FOREVER
from lab.sim.objects import annotations_of, labels_of, name_of
from lab.sim.samples import config_map

WIDER = {"reserved": "0-3", "isolated": "4-7"}
RELEASES = pytest.mark.parametrize("release", ["4.21", "4.22"])


@RELEASES
def test_scaling_at_once_boots_twice_as_many_servers_as_one_node_first(site, release):
    at_once = site(replicas=0, release=release)
    at_once.edit(replicas=4)
    at_once.settle()
    staged = site(replicas=4, release=release)
    assert (at_once.boots("cnf"), staged.boots("cnf")) == (8, 5)
    assert at_once.tuned("cnf") and staged.tuned("cnf")


@pytest.mark.parametrize(
    ("release", "early"), [("4.21", {"machineconfig", "kubeletconfig", "status", "tuned"}), ("4.22", {"tuned"})]
)
def test_what_the_operator_writes_before_a_node_runs(site, release, early):
    world = site(replicas=0, release=release)
    assert set(world.outputs()) == {"cnf-cnf", *(f"{prefix}-cnf-cnf" for prefix in early)}
    assert bool(world.guest.get(RUNTIME_CLASS, "performance-cnf")) == (release == "4.21")
    assert world.state("UpdatingConfig") == world.state("AllMachinesReady") == ("False", "AsExpected")


@RELEASES
def test_the_first_node_looks_healthy_without_its_kernel_arguments(site, release):
    world = site(replicas=0, release=release)
    world.knobs.set(delays={"nto.kernel_args": FOREVER})
    world.edit(replicas=1)
    world.settle()
    assert [world.state(kind)[0] for kind in ("UpdatingConfig", "AllNodesHealthy", "Ready")] == [
        "False",
        "True",
        "True",
    ]
    assert "isolcpus" in annotations_of(world.nodes()[0])[names.BOOT_CMDLINE]
    assert "isolcpus" not in world.read("/proc/cmdline")[0]["/proc/cmdline"]
    assert not world.tuned("cnf")


def test_conditions_are_old_and_then_false_before_the_rollout_starts(site):
    world = site(spec={"tuningConfig": None})
    world.edit(tuningConfig=[{"name": "cnf"}])
    generation = world.pool["metadata"]["generation"]
    world.sleep(0.2)
    assert world.condition("UpdatingConfig")["observedGeneration"] == generation - 1
    world.run_until(lambda: world.condition("UpdatingConfig")["observedGeneration"] == generation)
    assert world.state("UpdatingConfig") == ("False", "AsExpected")
    assert world.run_until(lambda: world.state("UpdatingConfig")[0] == "True")


def test_an_edit_of_the_config_map_alone_can_roll_twice_at_one_generation(site):
    world = site()
    generation, boots = world.pool["metadata"]["generation"], world.boots("cnf")
    with world.knobs.using(delays={"nto.kernel_args": FOREVER}):
        world.set_profile(cpu=WIDER)
        world.settle()
        assert (world.boots("cnf") - boots, world.state("UpdatingConfig")[0], world.tuned("cnf")) == (2, "False", False)
    world.settle()
    assert (world.boots("cnf") - boots, world.pool["metadata"]["generation"]) == (4, generation)
    assert world.tuned("cnf")


@pytest.mark.parametrize(
    ("change", "rolls"),
    [
        ({"globallyDisableIrqLoadBalancing": True}, False),
        ({"net": {"userLevelNetworking": True}}, False),
        ({"cpu": {"isolated": "2,3-7"}}, False),
        ({"cpu": {"reserved": "0,1"}}, True),
        ({"numa": {"topologyPolicy": "restricted"}}, True),
        ({"additionalKernelArgs": ["audit=0"]}, True),
    ],
)
@RELEASES
def test_which_profile_changes_replace_nodes(site, release, change, rolls):
    world = site(replicas=1, release=release)
    before = name_of(world.nodes()[0])
    world.set_profile(**change)
    assert world.tuned("cnf") != rolls
    world.settle()
    assert (name_of(world.nodes()[0]) != before, world.tuned("cnf", live=True)) == (rolls, True)


def test_a_rolling_update_surges_by_one_and_keeps_every_node_available(site):
    world, sizes = site(replicas=3), set()

    def record():
        sizes.add((len(world.cloud.servers), world.pool["status"]["replicas"] >= 3))
        return world.tuned("cnf")

    world.edit(platform={"openstack": {"flavor": "other"}})
    assert world.run_until(record)
    assert sizes == {(3, True), (4, True)}


@pytest.mark.parametrize(
    ("rolling", "servers"),
    [
        ({"maxSurge": 0, "maxUnavailable": 1}, {2, 3}),
        ({"maxSurge": "0%", "maxUnavailable": "10%"}, {2, 3}),
        ({"maxSurge": "50%", "maxUnavailable": 0}, {3, 4, 5}),
    ],
)
def test_a_rolling_update_keeps_within_its_limits(site, rolling, servers):
    world, sizes = site(replicas=3), set()
    world.edit(management={"replace": {"rollingUpdate": rolling}})
    world.settle()
    assert world.rollouts("cnf") == site(replicas=3).rollouts("cnf")
    world.edit(platform={"openstack": {"flavor": "other"}})
    assert world.run_until(lambda: sizes.add(len(world.cloud.servers)) or world.tuned("cnf"))
    assert (min(sizes), max(sizes)) == (min(servers), max(servers))


def test_with_neither_surge_nor_unavailability_nothing_moves(site):
    world = site(replicas=1)
    world.edit(replicas=2, management={"replace": {"rollingUpdate": {"maxSurge": 0}}})
    world.settle()
    assert len(world.cloud.servers) == 1


def test_on_delete_waits_for_a_person(site):
    world = site(replicas=1)
    world.edit(management={"replace": {"strategy": "OnDelete", "rollingUpdate": None}})
    world.set_profile(cpu=WIDER)
    world.settle()
    assert (world.state("UpdatingConfig")[0], world.boots("cnf")) == ("True", 2)
    world.management.remove(MACHINE, world.management.list(MACHINE)[0])
    world.settle()
    assert world.tuned("cnf")


def test_in_place_reboots_the_same_servers_and_ignores_a_new_flavor(site):
    world = site(upgrade="InPlace")
    before = {name_of(node): node["status"]["nodeInfo"]["bootID"] for node in world.nodes()}
    world.set_profile(cpu=WIDER)
    world.edit(platform={"openstack": {"flavor": "other"}})
    world.settle()
    assert world.tuned("cnf") and world.state("UpdatingPlatformMachineTemplate")[0] == "False"
    assert {server.flavor.name for server in world.cloud.servers.values()} == {"nfv"}
    for node in world.nodes():
        assert before[name_of(node)] != node["status"]["nodeInfo"]["bootID"] and not node["spec"].get("unschedulable")
        assert (
            annotations_of(node)[names.MCO + "currentConfig"]
            == annotations_of(world.pool)[names.CURRENT_CONFIG_VERSION]
        )


def test_the_token_secret_holds_the_manifests_that_were_rolled_out(site):
    world = site(replicas=1)
    finished = annotations_of(world.pool)[names.CURRENT_CONFIG_VERSION]
    packed = world.management.get(SECRET, f"token-cnf-{finished}", "clusters-demo")["data"]["config"]
    manifests = yaml.safe_load_all(gzip.decompress(base64.b64decode(base64.b64decode(packed))))
    assert {"50-nto-cnf", "50-performance-cnf", "performance-cnf"} <= set(map(name_of, manifests))
    assert world.management.list(MACHINE)[0]["spec"]["bootstrap"]["dataSecretName"] == f"user-data-cnf-{finished}"


def test_labels_and_taints_reach_a_node_once(site):
    taint = {"key": "cnf", "effect": "NoSchedule"}
    world = site(replicas=1, spec={"nodeLabels": {"tier": "old"}, "taints": [taint]})
    world.edit(nodeLabels={"tier": "new"}, replicas=2)
    world.settle()
    assert [(labels_of(node)["tier"], node["spec"]["taints"]) for node in world.nodes()] == [
        ("old", [taint]),
        ("new", [taint]),
    ]


@pytest.mark.parametrize(("subnets", "kinds"), [(None, ["normal", "direct"]), ([{"id": "x"}], ["normal"])])
def test_additional_ports_are_dropped_when_the_cluster_names_subnets(site, subnets, kinds):
    ports = {"openstack": {"additionalPorts": [{"network": {"id": "n3"}, "vnicType": "direct"}]}}
    world = site(1, spec={"platform": ports}, hosted_cluster={"platform": {"openstack": {"subnets": subnets}}})
    assert [nic.vnic_type for node in world.cluster.nodes.values() for nic in node.nics] == kinds


def test_autoscaling_keeps_the_size_within_its_limits(site):
    world, sizes = site(replicas=3), []
    for limits, demand in (((1, 5), None), ((1, 2), None), ((1, 4), {"cnf": 9}), ((2, 4), {"cnf": 0})):
        world.edit(replicas=None, autoScaling=dict(zip(("min", "max"), limits)))
        world.knobs.set(autoscale=demand)
        world.settle()
        sizes.append((world.pool["status"]["replicas"], world.tuned("cnf")))
    assert sizes == [(3, True), (2, True), (4, True), (2, True)]


def test_a_pool_does_not_follow_the_clusters_upgrade(site):
    world = site(replicas=1)
    world.management.patch(HOSTED_CLUSTER, "demo", "clusters", {"spec": {"release": {"image": "r.invalid/o:4.22.1"}}})
    world.settle()
    assert (world.boots("cnf"), world.pool["status"]["version"]) == (2, "4.21.0")
    world.edit(release={"image": "r.invalid/o:4.22.1"})
    world.settle()
    assert (world.boots("cnf"), world.pool["status"]["version"]) == (3, "4.22.1")


def test_a_users_tuned_that_outranks_the_profile_adds_its_arguments(site):
    data = "[main]\ninclude=openshift-node-performance-cnf\n[bootloader]\ncmdline_own=+audit=0\n"
    spec = {"profile": [{"name": "own", "data": data}], "recommend": [{"profile": "own", "priority": 10}]}
    world = site(replicas=1)
    world.management.create(CONFIG_MAP, config_map("own", TUNED.new("own", spec=spec)))
    world.edit(tuningConfig=[{"name": "cnf"}, {"name": "own"}])
    world.settle()
    assert {"audit=0", "nohz=on"} <= set(world.read("/proc/cmdline")[0]["/proc/cmdline"].split())


def test_taking_the_profile_away_untunes_the_nodes(site):
    world = site(replicas=1)
    world.edit(tuningConfig=None)
    world.settle()
    assert world.outputs() == {} and not world.condition("performance.operator.openshift.io/Available")
    assert world.tuned("cnf") and world.nodes()[0]["status"]["allocatable"]["cpu"] == "7500m"


def test_deletion_leaves_only_the_users_config_map_and_the_runtime_class(site):
    world = site()
    world.management.delete(NODE_POOL, "cnf", "clusters")
    assert world.run_until(lambda: not world.pool)
    assert not world.cloud.servers and not world.guest.list(NODE) and not world.management.list(MACHINE)
    world.settle()
    assert not world.management.list(SECRET, "clusters-demo") and not world.guest.list(TUNED)
    assert list(map(name_of, world.management.list(CONFIG_MAP) + world.guest.list(RUNTIME_CLASS))) == [
        "cnf",
        "performance-cnf",
    ]


@pytest.mark.parametrize("seed", range(24))
def test_once_a_seeded_pool_is_tuned_it_stays_so(site, seed):
    world = site(seed=seed, release=("4.21", "4.22")[seed % 2], upgrade=("Replace", "Replace", "InPlace")[seed % 3])
    world.set_profile(cpu=WIDER)
    if seed % 4 == 0:  # an edit that is taken back while it is on its way
        world.sleep(seed)
        world.set_profile()
    assert world.run_until(lambda: world.tuned("cnf")), world.shortfall("cnf")
    disruptions = world.boots("cnf") + world.reboots("cnf")
    assert not world.run_until(lambda: not world.tuned("cnf"), 3600), world.shortfall("cnf")
    assert world.boots("cnf") + world.reboots("cnf") == disruptions


def test_a_seed_gives_the_same_run(site):
    assert site(seed=5).now() == site(seed=5).now() != site(seed=6).now()
