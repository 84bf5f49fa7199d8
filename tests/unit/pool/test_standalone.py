"""What is particular to a standalone cluster: reboots, machines, nodes that exist, refusals and early ends."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure, ValidationError
from lab.sim import kinds, samples
from lab.sim.cloud import NFV_SPECS
from lab.sim.standalone.install import WORKER_SET, machine_config_pool, machine_set
from support.pools import FLAVOR, N3, Killed, finished_after_kills, pool
from support.standalone import MACHINE_NAMESPACE, ROLE, StandaloneSite, existing
from support.standalone_schedules import reboots_of_a_new_pool

RELEASES = ["4.20", "4.22"]
METAL = ["worker-0", "worker-1"]
OTHER_FLAVOR = {**FLAVOR, "name": "nfv-2"}
MANY_EDITS = {
    "reserved_count": 4,
    "hugepages": [{"size": "1G", "count": 2, "node": 0}],
    "additional_kernel_args": ["audit=0"],
    "kubelet_config": {"maxPods": 99},
}


def deployed(entry=None, **settings):
    site = StandaloneSite(**settings)
    site.deploy(entry or pool(), allow=True)
    site.world.settle()
    return site


def on_metal(**settings):
    return StandaloneSite(machine_api=False, **settings)


def provider(site):
    return site.machine_set()["spec"]["template"]["spec"]["providerSpec"]["value"]


def machines(site):
    return [one for one in site.api.list(kinds.MAPI_MACHINE) if one["metadata"]["name"].startswith("demo-x7k2p-a-")]


def refusal(site, *pools):
    with pytest.raises(ValidationError) as refused:
        site.deploy(*pools, allow=True)
    assert site.writes == []
    return str(refused.value)


def selector(name="a"):
    return {ROLE + "worker": None, ROLE + name: ""}


@pytest.mark.parametrize("seed", [1, 2, 12])
def test_a_pool_grows_only_when_new_machines_are_served_its_config(seed):
    assert reboots_of_a_new_pool(seed, ours=True) == 1


@pytest.mark.parametrize("release", RELEASES)
def test_new_nodes_cost_one_boot_each_and_one_reboot_and_any_edit_one_reboot_each(release):
    site = deployed(pool(replicas=4), release=release)
    assert (site.world.boots("demo-x7k2p-a"), site.world.reboots("a"), site.world.reboots("worker")) == (4, 1, 0)
    site.deploy(pool(replicas=4, profile=MANY_EDITS), allow=True)
    site.world.settle()
    assert (site.world.boots("demo-x7k2p-a"), site.world.reboots("a"), site.world.shortfall("a")) == (4, 5, None)


def test_the_machine_set_is_modelled_on_the_workers_with_ports_that_have_no_trunk():
    site = StandaloneSite()
    site.networks = [{"name": "n3", "id": N3, "port_security": False}]
    site.deploy(pool(networks=["n3", "n3"], replicas=1))
    worker = site.api.get(kinds.MACHINE_SET, WORKER_SET, MACHINE_NAMESPACE)["spec"]["template"]["spec"]["providerSpec"][
        "value"
    ]
    assert {key for key, value in provider(site).items() if worker.get(key) != value} == {
        "flavor",
        "ports",
        "configDrive",
        "serverGroupName",
        "userDataSecret",
    }
    ((_primary, *ports),) = (site.world.cloud.ports[one["metadata"]["name"]] for one in machines(site))
    assert len({port["name"] for port in ports}) == 2
    assert [
        (port["binding:vnic_type"], port["port_security_enabled"], port["trunk"], "security_groups" in port)
        for port in ports
    ] == [("direct", False, False, False)] * 2


@pytest.mark.parametrize(("surge", "fewest", "most"), [(1, 3, 4), (0, 2, 3)])
def test_machines_are_replaced_one_at_a_time_and_boot_into_the_tuned_config(surge, fewest, most):
    site, ready, servers = deployed(pool(replicas=3)), [], []
    sleep = site.world.sleep

    def watching(seconds):
        sleep(seconds)
        ready.append(sum(not node["spec"].get("unschedulable") for node in site.nodes()))
        servers.append(len(machines(site)))

    site.world.sleep = watching
    site.deploy(pool(replicas=3, flavor=OTHER_FLAVOR, rollout={"max_surge": surge}), allow=True)
    assert (min(ready), max(servers), site.world.shortfall("a")) == (fewest, most, None)
    assert (site.world.boots("demo-x7k2p-a"), site.world.reboots("a")) == (6, 1)


def test_autoscaling_sets_the_bounds_and_leaves_the_autoscalers_size():
    scaling = pool(replicas=None, autoscaling={"min": 1, "max": 3})
    site = deployed(scaling)
    notes = site.machine_set()["metadata"]["annotations"]
    assert [text for key, text in sorted(notes.items()) if "autoscaler" in key] == ["3", "1"]
    site.api.update(kinds.MACHINE_SET, site.machine_set(), {"spec": {"replicas": 2}})
    assert (site.deploy(scaling)["changes"], len(site.nodes())) == ([], 2)


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("nodes", [METAL, {"rack": "7"}])
def test_nodes_that_exist_are_tuned_with_one_reboot_each_and_given_back(release, nodes):
    site = on_metal(release=release)
    for name in METAL:
        site.api.patch(kinds.NODE, name, None, {"metadata": {"labels": {"rack": "7"}}})
    before, entry = site.state(), existing(nodes, labels={"zone": "edge"})
    with pytest.raises(ValidationError, match="reboots 2 nodes"):
        site.deploy(entry)
    (plan,) = site.deploy(entry, allow=True)["pools"]
    assert (plan["profile"]["spec"]["cpu"]["reserved"], plan["replicas"], site.world.shortfall("a")) == ("0,4", 2, None)
    assert [site.world.node_reboots(name) for name in METAL] == [1, 1]
    assert site.deploy(entry)["changes"] == []
    assert "reboots 2 nodes" in site.teardown(entry, check=True)["impacts"][0]["summary"]
    site.teardown(entry)
    assert site.world.shortfall("worker") is None
    site.world.settle()
    assert ([site.world.node_reboots(name) for name in METAL], site.state()) == ([2, 2], before)


def test_a_node_that_joins_or_leaves_the_list_is_the_only_one_to_reboot():
    site = on_metal()
    site.world.add_node("worker-2")
    site.deploy(existing(METAL), allow=True)
    (impact,) = site.deploy(existing(["worker-1", "worker-2"]), allow=True)["impacts"]
    assert (impact["summary"], site.world.shortfall("a"), site.world.shortfall("worker")) == (
        "a: reboots 2 nodes because of nodes",
        None,
        None,
    )
    assert [site.world.node_reboots(f"worker-{number}") for number in range(3)] == [2, 1, 1]
    assert site.deploy(existing(["worker-1", "worker-2"]))["changes"] == []


@pytest.mark.parametrize("edit", [{"disable_smt": True}, {"offlined_count": 2}], ids=str)
def test_the_topology_outlasts_a_profile_that_switches_cpus_off(edit):
    site, entry = on_metal(), existing(METAL, profile=edit)
    assert site.deploy(entry, allow=True)["impacts"][0]["rounds"] == 2
    assert (site.world.shortfall("a"), site.deploy(entry)["changes"]) == (None, [])


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(("topology", "count"), [("single", 1), ("compact", 3)])
def test_the_pool_master_is_tuned_and_untuned_though_the_api_goes_away(release, topology, count):
    site = StandaloneSite(release=release, topology=topology, machine_api=False)
    site.world.knobs.set(delays={"mcd.reboot": 600})
    before, entry = site.state(), existing({ROLE + "master": ""}, "master")
    site.deploy(entry, allow=True)
    assert (site.world.reboots("master"), site.world.shortfall("master", live=False)) == (count, None)
    assert any("does not answer" in line for line in site.said) == (count == 1)
    site.teardown(entry)
    site.world.settle()
    assert (site.world.reboots("master"), site.state()) == (2 * count, before)


@pytest.mark.parametrize("profile", [None, {"kubelet_only": True, "hugepages": None}], ids=str)
def test_a_pool_needs_no_profile(profile):
    site = StandaloneSite()
    before = site.state()
    site.deploy(pool(profile=profile))
    assert (site.world.shortfall("a"), site.world.reboots("a"), site.deploy(pool(profile=profile))["changes"]) == (
        None,
        0,
        [],
    )
    site.teardown(pool())
    site.world.settle()
    assert site.state() == before


@pytest.mark.parametrize("release", RELEASES)
def test_a_hand_made_pool_is_adopted_and_released_with_no_reboot(release):
    site = StandaloneSite(release=release)
    site.api.create(kinds.MACHINE_CONFIG_POOL, machine_config_pool("a"))
    made = site.api.create(kinds.PERFORMANCE_PROFILE, samples.profile(nodeSelector=selector()))
    site.api.create(kinds.MACHINE_SET, machine_set("theirs", 2, role="a", flavor="nfv"))
    site.world.settle()
    before, reboots = site.state(), site.world.reboots("a")
    entry = {**pool(), "profile": {"definition": samples.profile(nodeSelector=selector())}}
    assert "Set adopt: true" in refusal(site, entry)
    site.deploy({**entry, "adopt": True})
    assert site.deploy({**entry, "adopt": True})["changes"] == []
    site.teardown(entry)
    site.world.settle()
    assert (site.world.reboots("a"), site.state()) == (reboots, before)
    assert site.api.get(kinds.PERFORMANCE_PROFILE, made["metadata"]["name"])["metadata"]["generation"] == 1


def _topology(value):
    return lambda site: site.api.set_status(
        kinds.INFRASTRUCTURE, site.api.get(kinds.INFRASTRUCTURE, "cluster"), {"controlPlaneTopology": value}
    )


def _create(kind, manifest):
    return lambda site: site.api.create(kind, manifest)


@pytest.mark.parametrize(
    ("settings", "prepare", "entry", "words"),
    [
        ({}, _topology("External"), pool(), "is the guest of a hosted cluster"),
        ({"machine_api": False}, None, pool(), "needs the machine API"),
        ({}, _create(kinds.PERFORMANCE_PROFILE, samples.profile()), pool(), "selects the role worker"),
        ({}, None, pool("worker"), "Choose another name"),
        ({}, None, pool("master"), "Give nodes in place of flavor"),
        ({}, None, pool(networks=["n3"], profile={"node_selector": {ROLE + "b": ""}}), "which is not this pool"),
        ({}, _create(kinds.MACHINE_CONFIG_POOL, machine_config_pool("a", paused=True)), pool(adopt=True), "is paused"),
        ({}, None, existing(["master-0"]), "Name the pool master"),
        ({}, None, existing(["master-0"], "master"), "leaves out master-1, master-2"),
        ({"machine_api": False}, None, existing(["worker-o"]), "is not a node of this cluster"),
        ({"machine_api": False}, None, existing({"rack": "7"}), "selects no node"),
        ({"machine_api": False}, None, {**existing(METAL), "replicas": 2}, "Leave out either it or nodes"),
        (
            {"machine_api": False},
            lambda site: site.world.add_node("big", sockets=2),
            existing([*METAL, "big"]),
            "differ in their CPUs",
        ),
    ],
)
def test_a_cluster_that_is_not_what_the_site_says_is_refused_before_any_write(settings, prepare, entry, words):
    site = StandaloneSite(**settings)
    if prepare:
        prepare(site)
    site.world.sleep(30)
    assert words in refusal(site, entry)


def test_a_node_cannot_be_in_two_pools():
    assert "a node can be in only one" in refusal(on_metal(), existing(METAL), existing(METAL[:1], "b"))


def test_another_number_of_cpus_needs_an_empty_pool():
    site, larger = deployed(), {**OTHER_FLAVOR, "vcpus": 16}
    site.world.cloud.add_flavor("nfv-2", 16, extra_specs=NFV_SPECS)
    assert "scale this one to 0 first" in refusal(site, pool(flavor=larger))
    site.deploy(pool(replicas=0))
    site.deploy(pool(flavor=larger))
    assert site.world.shortfall("a") is None


def _block_drains(site):
    for node in site.nodes():
        name = node["metadata"]["name"]
        spec = {"nodeName": name, "containers": [{"name": "a", "image": "a"}]}
        site.api.create(kinds.POD, kinds.POD.new(f"upf-{name}", "default", {"app": "upf"}, spec=spec))
    budget = kinds.DISRUPTION_BUDGET.new(
        "upf", "default", spec={"maxUnavailable": 0, "selector": {"matchLabels": {"app": "upf"}}}
    )
    site.api.create(kinds.DISRUPTION_BUDGET, budget)


def _cordon(site):
    site.api.patch(kinds.NODE, site.nodes()[0]["metadata"]["name"], None, {"spec": {"unschedulable": True}})


@pytest.mark.parametrize(
    ("spoil", "edit", "words"),
    [
        (
            lambda site: site.world.degrade_node("a", "unexpected on-disk state"),
            {"profile": MANY_EDITS},
            "unexpected on-disk state",
        ),
        (lambda site: site.world.cloud.missing.add("nfv-2"), {"flavor": OTHER_FLAVOR}, "has failed: .*nfv-2"),
        (lambda site: site.world.knobs.set(no_valid_host=["demo-x7k2p-a"]), {"replicas": 3}, "its server is in ERROR"),
        (_cordon, {"profile": MANY_EDITS}, "the cordoned node .* uses up its maxUnavailable"),
        (_block_drains, {"profile": MANY_EDITS}, "PodDisruptionBudget default/upf allows no disruption"),
        (_block_drains, {"flavor": OTHER_FLAVOR}, "PodDisruptionBudget default/upf allows no disruption"),
    ],
)
def test_what_needs_a_person_ends_the_wait_early_with_its_cause(spoil, edit, words):
    site = deployed()
    spoil(site)
    site.world.sleep(10)
    with pytest.raises(Failure, match=words):
        site.deploy(pool(**edit), allow=True)
    assert (site.took < 420, site.node_pool()["spec"]["paused"]) == (True, False)


def test_a_rerun_replaces_a_failed_machine():
    site = deployed()
    site.world.fail_machine(machines(site)[0]["metadata"]["name"])
    site.world.sleep(60)
    site.deploy(pool())
    assert (site.world.shortfall("a"), len(site.nodes())) == (None, 2)


def test_no_pool_stays_paused_after_a_time_out_or_a_kill():
    site, edited = deployed(), pool(profile=MANY_EDITS)
    with pytest.raises(Failure, match="Timed out"):
        site.deploy(edited, allow=True, timeout=0)
    assert site.node_pool()["spec"]["paused"] is False
    site.world.settle()
    site.kill_after = 1
    with pytest.raises(Killed):
        site.deploy(pool(), allow=True)
    site.kill_after = None
    assert site.node_pool()["spec"]["paused"] is True
    site.deploy(edited)
    assert (site.node_pool()["spec"]["paused"], site.world.shortfall("a")) == (False, None)


@pytest.mark.parametrize(
    "entry",
    [pool(replicas=1), existing(["worker-0"]), existing({ROLE + "master": ""}, "master")],
    ids=["machines", "nodes", "master"],
)
def test_a_teardown_that_is_killed_after_any_write_is_finished_by_the_next(entry):
    settings = {"machine_api": bool(entry["flavor"]), "topology": "single" if entry["name"] == "master" else "ha"}
    for site, whole, write in finished_after_kills(lambda: deployed(entry, **settings), "teardown", entry):
        whole.world.settle()
        site.world.settle()
        assert site.state() == whole.state(), write


def test_the_gitops_manifests_give_a_tuned_pool_that_a_deploy_adopts_with_no_reboot():
    site = StandaloneSite()
    site.write_at_once(pool(networks=["n3"]))
    site.world.settle()
    reboots = site.world.reboots("a")
    assert site.world.shortfall("a") is None
    site.deploy(pool(networks=["n3"], adopt=True))
    assert site.world.reboots("a") == reboots


@pytest.mark.parametrize("saving", [True, False])
def test_an_edit_of_only_the_vendors_arguments_costs_one_reboot_a_node_however_slow_tuned_is(saving):
    site = deployed(pool(profile={"per_pod_power_management": not saving}), release="4.20")
    site.world.knobs.set(delays={"tuned.apply": 60})
    site.deploy(pool(profile={"per_pod_power_management": saving, "topology_policy": "restricted"}), allow=True)
    assert site.took < 400
    site.world.settle()
    assert site.world.reboots("a") == 1 + 2
