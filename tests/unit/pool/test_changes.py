import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from lab.sim import samples
from lab.sim.kinds import CONFIG_MAP, HOSTED_CLUSTER, NODE, NODE_POOL, RUNTIME_CLASS
from support.pools import FLAVOR, N3, Site, deployed, finished_after_kills, pool

MORE_RESERVED = {"reserved_count": 4}
OTHER_FLAVOR = {**FLAVOR, "name": "other"}
KUBELET_ONLY = {"kubelet_only": True, "hugepages": None}
SRIOV_LABEL = "feature.node.kubernetes.io/network-sriov.capable"
TUNED = {
    "apiVersion": "tuned.openshift.io/v1",
    "kind": "Tuned",
    "metadata": {"name": "extra"},
    "spec": {"profile": [{"name": "extra", "data": "[main]\n"}], "recommend": [{"priority": 40, "profile": "extra"}]},
}


def hand_made(site, name="a", config_map="by-hand", **spec):
    create = site.world.management.create
    if site.config_map(config_map) is None:
        create(
            CONFIG_MAP, samples.config_map(config_map, samples.profile(cpu={"reserved": "1,0", "isolated": "2-4,5-7"}))
        )
        create(CONFIG_MAP, samples.config_map("extra", TUNED))
    ports = [{"network": {"filter": {"name": "theirs"}}}, {"network": {"filter": {"name": "n3"}}, "vnicType": "direct"}]
    usual = {
        "replicas": 2,
        "tuningConfig": [{"name": "extra"}, {"name": config_map}],
        "nodeLabels": {"theirs": "1"},
        "platform": {"openstack": {"additionalPorts": ports}},
    }
    create(NODE_POOL, samples.node_pool(name, site.world.release_image, "nfv", **{**usual, **spec}))
    site.world.settle()
    return site


@pytest.mark.parametrize(
    ("kind", "change", "summary"),
    [
        ("Replace", {}, "a: no change"),
        ("Replace", {"profile": MORE_RESERVED}, "a: replaces 2 nodes because of spec.cpu.isolated, spec.cpu.reserved"),
        ("InPlace", {"profile": MORE_RESERVED}, "a: reboots 2 nodes because of spec.cpu.isolated, spec.cpu.reserved"),
        ("Replace", {"profile": None}, "a: replaces 2 nodes because of profile"),
        ("Replace", {"flavor": OTHER_FLAVOR, "image": "new"}, "a: replaces 2 nodes because of flavor, image"),
        ("Replace", {"availability_zone": "az2"}, "a: replaces 2 nodes because of availability_zone"),
        ("Replace", {"release_image": "r:4.20.1"}, "a: replaces 2 nodes because of release_image"),
        ("Replace", {"image": "new", "replicas": 1}, "a: 2 -> 1 nodes; replaces 1 node because of image"),
        ("Replace", {"image": "new", "replicas": 0}, "a: 2 -> 0 nodes; applies live: image"),
        ("Replace", {"labels": {"x": "y"}, "replicas": 5}, "a: 2 -> 5 nodes; applies live: labels"),
        ("Replace", {"profile": {"user_level_networking": True}}, "a: applies live: spec.net.userLevelNetworking"),
        (
            "Replace",
            {"taints": [{"key": "k", "effect": "NoExecute"}]},
            "a: evicts pods from 2 nodes because of the taint k:NoExecute; applies live: taints",
        ),
        (
            "InPlace",
            {"flavor": OTHER_FLAVOR, "networks": ["n3"]},
            "a: applies live: labels; would not take effect on the present nodes of an InPlace pool: flavor, networks",
        ),
    ],
)
def test_the_plan_says_what_happens_and_disruption_needs_allow_disruption(kind, change, summary):
    site = deployed(pool(upgrade_type=kind))
    assert site.deploy(pool(**change), check=True)["impacts"][0]["summary"] == summary
    assert site.writes == []
    if "because of" in summary:
        with pytest.raises(Failure, match=f"{summary}.*cnf_allow_disruption"):
            site.deploy(pool("b"), pool(**change))
        assert site.writes == []
    elif kind == "Replace":
        nodes = {node["metadata"]["name"] for node in site.nodes()}
        site.deploy(pool(**change))
        site.world.settle()
        assert len(nodes & {node["metadata"]["name"] for node in site.nodes()}) == min(change.get("replicas", 2), 2)


def test_an_in_place_pool_is_not_given_a_profile_for_a_flavor_that_its_nodes_lack():
    site = deployed(pool(upgrade_type="InPlace"))
    with pytest.raises(Failure, match="a profile made for another flavor"):
        site.deploy(pool(flavor={**OTHER_FLAVOR, "vcpus": 16}), allow=True)
    assert site.writes == []


def test_an_in_place_pool_is_not_given_a_port_that_its_nodes_would_lack():
    site = deployed(pool(upgrade_type="InPlace"))
    with pytest.raises(Failure, match="could never offer the VFs"):
        site.deploy(pool(networks=["n3"]), allow=True)
    assert site.writes == []


def test_a_kubelet_configs_metadata_is_kept_and_changing_it_is_disruptive():
    site = deployed(pool(profile={**KUBELET_ONLY, "labels": {"team": "x"}}))
    assert site.deploy(pool(profile=KUBELET_ONLY))["changes"] == []
    with pytest.raises(Failure, match=r"replaces 2 nodes because of metadata\.labels\.team"):
        site.deploy(pool(profile={**KUBELET_ONLY, "labels": {"team": "y"}}))


def test_other_documents_in_our_config_map_are_never_detached():
    site = deployed(pool(profile=KUBELET_ONLY, replicas=0))
    theirs = "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nmetadata: {name: x}\nspec: {}\n"

    def store(text):
        site.world.management.patch(CONFIG_MAP, "a-kubelet", "clusters", {"data": {"config": text}})

    store(f"{site.config_map('a-kubelet')['data']['config']}---\n{theirs}")
    with pytest.raises(Failure, match="holds other documents too"):
        site.deploy(pool(profile=None, replicas=0))
    store(theirs)
    site.deploy(pool(profile=None, replicas=0))
    assert site.node_pool()["spec"]["config"] == [{"name": "a-kubelet"}]
    assert site.config_map("a-kubelet")["data"] == {"config": theirs}


def test_without_a_cloud_a_port_by_id_is_not_rewritten_by_name():
    site = deployed(pool(networks=["n3"]))
    site.networks = [{"name": "n3"}]
    with pytest.raises(Failure, match="Give openstack, or the network's id"):
        site.deploy(pool(networks=["n3"]), allow=True)
    assert site.writes == []


def test_an_adopted_port_by_name_goes_with_its_network():
    site = hand_made(Site(), replicas=0)
    site.deploy(pool(networks=["n3"], adopt=True, replicas=0))
    site.deploy(pool(replicas=0))
    assert site.node_pool()["spec"]["platform"]["openstack"]["additionalPorts"] == [
        {"network": {"filter": {"name": "theirs"}}}
    ]


def test_the_plan_says_that_an_on_delete_pool_does_not_roll_by_itself():
    site = deployed()
    site.patch_pool({"spec": {"management": {"replace": {"strategy": "OnDelete", "rollingUpdate": None}}}})
    site.deploy(pool(image="new"), check=True, allow=True)
    assert "only when its Machine is deleted" in site.warnings[0]


def test_another_spelling_or_order_is_no_change():
    pages = [{"size": "1G", "count": 2, "node": 0}, {"size": "2M", "count": 64}]
    taints = [{"key": "a"}, {"key": "b", "value": "1"}]
    first = {"hugepages": pages, "default_hugepages_size": "1G", "additional_kernel_args": ["audit=0", "quiet"]}
    site = deployed(pool(profile=first, taints=taints, node_drain_timeout="90s"))
    again = {**first, "hugepages": pages[::-1], "additional_kernel_args": ["quiet", "audit=0"], "reserved_count": None}
    again.update(reserved="1,0", isolated="7,2-6", balance_isolated=True, topology_policy="best-effort")
    site.deploy(pool(profile=again, taints=taints[::-1], node_drain_timeout="1m30s"))
    assert site.writes == []


def test_an_upgrade_of_the_hosted_cluster_is_no_change():
    site = deployed()
    hosted = site.world.management.patch(
        HOSTED_CLUSTER, "demo", "clusters", {"spec": {"release": {"image": "r:4.21.0"}}}
    )
    history = [{"version": "4.21.0", "state": "Completed"}, *hosted["status"]["version"]["history"]]
    site.world.management.set_status(HOSTED_CLUSTER, hosted, {**hosted["status"], "version": {"history": history}})
    site.deploy(pool())
    assert site.writes == []


@pytest.mark.parametrize("denied", [False, True])
@pytest.mark.parametrize("release", ["4.20", "4.22"])
def test_a_new_flavor_and_profile_together_replace_each_node_once(release, denied):
    site = deployed(release=release, deny_control_plane=denied)
    boots = site.world.boots("a")
    site.world.knobs.set(delays={"nto.tuned": 20, "nto.machine_config": 20, "nto.kernel_args": 2})
    site.deploy(pool(flavor=OTHER_FLAVOR, profile=MORE_RESERVED), allow=True)
    assert (site.world.tuned("a"), site.world.boots("a") - boots) == (True, 2)
    assert "pausedUntil" not in site.node_pool()["spec"]


def test_replaced_nodes_have_the_labels_too():
    site = deployed(pool(networks=["n3"]))
    old = {node["metadata"]["name"] for node in site.nodes()}
    site.deploy(pool(networks=["n3"], profile=MORE_RESERVED), allow=True)
    assert [node["metadata"]["labels"][SRIOV_LABEL] for node in site.nodes()] == ["true", "true"]
    assert old.isdisjoint(node["metadata"]["name"] for node in site.nodes())
    ports = site.node_pool()["spec"]["platform"]["openstack"]["additionalPorts"]
    assert ports == [{"network": {"id": N3}, "vnicType": "direct"}]


def test_labels_and_taints_reach_and_leave_present_nodes_and_foreign_ones_stay():
    site = deployed(pool(labels={"old": "1"}, taints=[{"key": "old"}]))
    name, theirs = site.nodes()[0]["metadata"]["name"], {"key": "theirs", "effect": "NoSchedule"}
    taints = [*site.nodes()[0]["spec"]["taints"], theirs]
    site.world.guest.patch(NODE, name, None, {"metadata": {"labels": {"theirs": "1"}}, "spec": {"taints": taints}})
    site.deploy(pool(labels={"new": "2"}, taints=[{"key": "new"}]))
    node = site.world.guest.get(NODE, name)
    assert {"old", "new", "theirs"} & node["metadata"]["labels"].keys() == {"new", "theirs"}
    assert [taint["key"] for taint in node["spec"]["taints"]] == ["theirs", "new"]
    assert site.node_pool()["spec"]["nodeLabels"] == {"new": "2"}


def test_a_pool_made_by_hand_needs_adopt():
    site = hand_made(Site())
    with pytest.raises(Failure, match="Set adopt: true"):
        site.deploy(pool(networks=["n3"]))
    assert site.writes == []


def test_adoption_rolls_nothing_and_release_gives_the_pool_back_as_it_was():
    site = hand_made(Site())
    before, rollouts = site.state(), site.world.rollouts("a")
    result = site.deploy(pool(networks=["n3"], adopt=True))
    assert result["impacts"][0]["summary"] == "a: applies live: labels"
    assert result["pools"][0]["runtime_class"] == "performance-cnf"
    assert site.state() != before
    site.teardown(pool(networks=["n3"]))
    site.world.settle()
    assert (site.state(), site.world.rollouts("a")) == (before, rollouts)


def test_new_cpu_sets_keep_the_names_and_the_other_references():
    site = hand_made(Site())
    site.deploy(pool(networks=["n3"], adopt=True, profile=MORE_RESERVED), allow=True)
    assert site.node_pool()["spec"]["tuningConfig"] == [{"name": "extra"}, {"name": "by-hand"}]
    assert "name: cnf\n" in site.config_map("by-hand")["data"]["tuning"]
    assert site.world.tuned("a")


def test_a_config_map_that_another_pool_lists_is_not_edited():
    site = hand_made(hand_made(Site()), "b", replicas=0)
    with pytest.raises(Failure, match="would also roll b"):
        site.deploy(pool(networks=["n3"], adopt=True, profile=MORE_RESERVED), allow=True)
    assert site.writes == []


def test_a_selector_that_the_pools_nodes_lack_is_warned_of():
    site, profile = Site(), {"node_selector": {"node-role.kubernetes.io/worker-cnf": ""}}
    site.deploy(pool(profile=profile), check=True)
    assert "pods of its RuntimeClass would stay Pending" in site.warnings[0]
    site.deploy(pool(profile=profile, labels=profile["node_selector"]), check=True)
    assert site.warnings == []


def test_two_pools_cannot_share_a_profiles_name():
    with pytest.raises(Failure, match="is also the name of the profile of the pool a"):
        hand_made(Site()).deploy(pool("b", {"name": "cnf"}))


def test_a_kubelet_config_stands_in_for_a_profile_but_never_beside_it():
    site = deployed(pool(profile=KUBELET_ONLY))
    assert (site.world.tuned("a"), site.node_pool()["spec"]["config"]) == (True, [{"name": "a-kubelet"}])
    site.deploy(pool(), allow=True)
    assert (site.world.tuned("a"), site.config_map("a-kubelet")) == (True, None)
    with pytest.raises(Failure, match="in one step"):
        site.deploy(pool(profile=KUBELET_ONLY), allow=True)
    site.deploy(pool(profile=None), allow=True)
    assert (site.world.tuned("a"), site.config_map(), site.world.guest.list(RUNTIME_CLASS)) == (True, None, [])
    site.deploy(pool(profile=KUBELET_ONLY), allow=True)
    assert site.world.tuned("a")


def test_teardown_starts_no_rollout_and_leaves_other_pools():
    site = hand_made(Site(), "theirs")
    before = site.state()
    site.deploy(pool())
    rollouts = site.world.rollouts("a")
    site.teardown(pool(), pool("theirs"))
    assert (site.state(), site.world.rollouts("a")) == (before, rollouts)
    assert "is not managed by cnf.tuning, so it stays" in site.warnings[0]
    assert site.teardown(pool())["changes"] == []


@pytest.mark.parametrize(
    ("before", "action", "after"),
    [
        (None, "deploy", pool(replicas=3, networks=["n3"])),
        (pool(labels={"x": "1"}), "deploy", pool(flavor=OTHER_FLAVOR, profile=MORE_RESERVED, replicas=3)),
        (pool(), "deploy", pool(profile=None)),
        (pool(), "teardown", pool()),
    ],
)
def test_a_rerun_after_a_kill_at_any_write_ends_as_a_clean_run_does(before, action, after):
    def fresh():
        return deployed(before) if before else Site()

    for site, clean, count in finished_after_kills(fresh, action, after):
        assert (site.state(), site.world.boots("a")) == (clean.state(), clean.world.boots("a")), count


def test_teardown_keeps_what_a_remaining_pool_names_and_purges_only_with_our_last():
    site = hand_made(Site(), "theirs", replicas=0)
    site.deploy(pool(replicas=0), pool("b", replicas=0, flavor=OTHER_FLAVOR))
    assert site.teardown(pool())["cloud"] == {"purge": False, "flavors": ["nfv", "other"], "networks": ["n3", "theirs"]}
    assert site.teardown(pool("b"))["cloud"] == {"purge": True, "flavors": ["nfv"], "networks": ["n3", "theirs"]}


def test_a_mark_of_a_newer_release_is_refused():
    site = deployed()
    site.patch_pool({"metadata": {"annotations": {"cnf.tuning/pool": '{"version":2}'}}})
    with pytest.raises(Failure, match="written by a newer cnf"):
        site.deploy(pool())


def test_what_the_first_release_stored_still_opens_and_rolls_nothing():
    """These are stored formats. Add cases for later ones; never edit this one."""
    site = Site()
    marked = {"labels": {"cnf.tuning/managed": "true"}}
    profile = samples.profile("a", nodeSelector=None)
    profile["spec"]["nodeSelector"] = {"hypershift.openshift.io/nodePool": "a"}
    stored = [
        (CONFIG_MAP, samples.config_map("a-tuning", profile), "tuning", '{"created":true,"pool":"a","version":1}'),
        (
            NODE_POOL,
            samples.node_pool("a", site.world.release_image, "nfv", replicas=2, tuningConfig=[{"name": "a-tuning"}]),
            "pool",
            '{"created":true,"labels":[],"networks":[],"taints":[],"version":1}',
        ),
    ]
    for kind, item, key, text in stored:
        item["metadata"].update(marked, annotations={f"cnf.tuning/{key}": text})
        site.world.management.create(kind, item)
    site.world.settle()
    assert site.deploy(pool())["changes"] == []
    assert len(site.teardown(pool())["changes"]) == 3
