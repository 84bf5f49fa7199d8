"""The preview of a change, beside what the run then does."""

import re

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.plan import Change
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from lab.sim.kinds import CONFIG_MAP, DISRUPTION_BUDGET, NAMESPACE, POD, RUNTIME_CLASS
from support.pools import FLAVOR, Site, deployed, pool

MORE_RESERVED = {"reserved_count": 4}
NO_SMT = {"reserved_count": 1, "disable_smt": True}
ON_POOL = {"hypershift.openshift.io/nodePool": "a"}


def sized(site, vcpus):
    site.world.cloud.add_flavor(f"nfv{vcpus}", vcpus, extra_specs={"hw:cpu_policy": "dedicated", "hw:cpu_threads": "2"})
    return {**FLAVOR, "name": f"nfv{vcpus}", "vcpus": vcpus}


def run_pod(site, name="upf", node=0, kind="ReplicaSet", requests=None, **spec):
    guest = site.world.guest
    guest.ensure(NAMESPACE, NAMESPACE.new("core"))
    container = {"name": "main", "image": "x", "resources": {"requests": requests or {}, "limits": requests or {}}}
    spec = {
        "nodeName": site.nodes()[node]["metadata"]["name"],
        "containers": [container],
        "nodeSelector": ON_POOL,
        **spec,
    }
    pod = POD.new(f"{name}-{node}", "core", {"app": name, "pod-template-hash": "5d8f"}, spec=spec)
    if kind:
        owner = f"{name}-5d8f" if kind == "ReplicaSet" else name
        pod["metadata"]["ownerReferences"] = [{"kind": kind, "name": owner, "uid": name, "controller": True}]
    guest.create(POD, pod)
    site.world.settle()


def budget(site, allowed, selector):
    made = site.world.guest.create(DISRUPTION_BUDGET, DISRUPTION_BUDGET.new("upf", "core", spec={"selector": selector}))
    site.world.guest.set_status(DISRUPTION_BUDGET, made, {"disruptionsAllowed": allowed})


def preview(site, *pools):
    return site.deploy(*pools, check=True, allow=True)["impacts"][0]


def test_scaling_down_counts_nodes_and_names_the_workloads_that_lose_theirs():
    site = deployed(pool(replicas=3))
    run_pod(site)
    run_pod(site, "agent", kind="DaemonSet")
    assert preview(site, pool(replicas=0))["summary"] == (
        "a: 3 -> 0 nodes; evicts Deployment core/upf; no node to return to: Deployment core/upf"
    )
    assert preview(site, pool(replicas=2))["summary"] == "a: 3 -> 2 nodes; may evict Deployment core/upf"
    assert preview(site, pool(replicas=4))["summary"] == "a: 3 -> 4 nodes"
    assert preview(site, pool(replicas=None, autoscaling={"min": 1, "max": 2}))["nodes_after"] == 2


@pytest.mark.parametrize(
    ("pod", "change", "stranded"),
    [
        ({"requests": {"cpu": "5"}}, {"image": "new"}, False),
        ({"requests": {"cpu": "5"}}, {"profile": MORE_RESERVED}, True),
        ({"requests": {"hugepages-1Gi": "4Gi"}}, {"profile": {"hugepages": [{"size": "1G", "count": 2}]}}, True),
        ({"requests": {"hugepages-1Gi": "1Gi"}}, {"profile": {"hugepages": []}}, True),
        ({"requests": {"example.com/gpu": "1"}}, {"image": "new"}, False),
        ({"requests": {"openshift.io/n3": "1"}}, {"image": "new"}, False),
        ({"requests": {"openshift.io/n3": "1"}}, {"networks": []}, True),
        ({"nodeSelector": {"role": "upf"}}, {"image": "new"}, False),
        ({"nodeSelector": {"role": "upf"}}, {"image": "new", "labels": {}}, True),
        ({"nodeSelector": {"kubernetes.io/os": "linux"}}, {"image": "new"}, False),
        ({}, {"taints": [{"key": "k", "effect": "NoExecute"}]}, True),
        ({"tolerations": [{"key": "k", "operator": "Exists"}]}, {"image": "new", "taints": [{"key": "k"}]}, False),
        ({"kind": None}, {"image": "new"}, True),
    ],
)
def test_an_evicted_workload_is_named_and_so_is_one_with_no_node_to_return_to(pod, change, stranded):
    before = {"networks": ["n3"], "labels": {"role": "upf"}, "replicas": 1}
    site = deployed(pool(**before))
    run_pod(site, **pod)
    impact = preview(site, pool(**{**before, **change}))
    assert impact["evicted"] == ["Pod core/upf-0" if "kind" in pod else "Deployment core/upf"]
    assert impact["stranded"] == (impact["evicted"] if stranded else [])


def test_pods_that_fit_one_by_one_but_not_together_have_no_node_to_return_to():
    site = deployed(pool(), pool("b", replicas=1))
    for node in (0, 1):
        run_pod(site, node=node, requests={"cpu": "4"})
    run_pod(site, "web", nodeSelector={})
    assert preview(site, pool(replicas=1))["stranded"] == ["Deployment core/upf"]
    assert preview(site, pool(replicas=0))["stranded"] == ["Deployment core/upf"]
    assert preview(site, pool(replicas=0), pool("b", replicas=0))["stranded"] == [
        "Deployment core/upf",
        "Deployment core/web",
    ]


def test_a_pod_that_tolerates_a_new_taint_is_not_evicted():
    site = deployed()
    run_pod(site, tolerations=[{"operator": "Exists"}])
    assert preview(site, pool(taints=[{"key": "k", "effect": "NoExecute"}]))["evicted"] == []


@pytest.mark.parametrize(
    ("allowed", "selector", "blocks"),
    [
        (0, {"matchLabels": {"app": "upf"}}, True),
        (0, {"matchExpressions": [{"key": "app", "operator": "In", "values": ["upf"]}]}, True),
        (1, {"matchLabels": {"app": "upf"}}, False),
        (0, {"matchLabels": {"app": "amf"}}, False),
    ],
)
def test_a_budget_is_warned_of_if_it_blocks_the_drain(allowed, selector, blocks):
    site = deployed(pool(replicas=1))
    run_pod(site)
    budget(site, allowed, selector)
    preview(site, pool(replicas=1, image="new"))
    assert ["PodDisruptionBudget core/upf allows no disruption" in each for each in site.warnings] == [True] * blocks
    site.write_at_once(pool(replicas=1, image="new"))
    site.world.settle()
    assert site.world.tuned("a") != blocks


@pytest.mark.parametrize("denied", [False, True])
@pytest.mark.parametrize("release", ["4.20", "4.22"])
def test_a_larger_flavor_announces_its_second_round_and_takes_no_useless_pause(release, denied):
    site = Site(release=release, deny_control_plane=denied)
    site.deploy(pool(replicas=3, flavor=sized(site, 16)))
    site.world.knobs.set(delays={"machine.join": 20, "nto.resync": 30})
    boots, larger = site.world.boots("a"), pool(replicas=3, flavor=sized(site, 24))
    assert preview(site, larger)["summary"] == "a: replaces 3 nodes twice because of flavor, spec.cpu.isolated"
    site.meanwhile(10, lambda: site.node_pool()["spec"].get("pausedUntil") and pytest.fail("still paused"))
    site.deploy(larger, allow=True)
    assert (site.world.tuned("a"), site.world.boots("a") - boots) == (True, 6)
    plain = [line for line in site.said if not line.startswith("-v ")]
    steps = [found[0] for line in plain if (found := re.search(r"node \d of 3, round \d of 2", line))]
    assert list(dict.fromkeys(steps)) == [
        f"node {node} of 3, round {turn} of 2" for turn in (1, 2) for node in (1, 2, 3)
    ]
    assert max(map(len, plain)) < 100
    assert any(line.startswith("-v a: Updating") for line in site.said)


@pytest.mark.parametrize(("release", "profile"), [("4.20", NO_SMT), ("4.22", NO_SMT), ("4.22", {"offlined_count": 2})])
def test_switching_cpus_on_again_is_refused_where_upstream_would_never_finish(release, profile):
    site = deployed(pool(profile=profile), release=release)
    with pytest.raises(Failure, match="which the pool's present profile switches off"):
        site.deploy(pool(), allow=True)
    assert site.writes == []
    stuck = deployed(pool(profile=profile), release=release)
    stuck.write_at_once(pool())
    stuck.world.settle()
    assert not stuck.world.tuned("a")
    site.deploy(pool(profile=None), allow=True)
    site.deploy(pool(), allow=True)
    assert site.world.tuned("a")


def test_nodes_that_are_about_to_be_replaced_are_not_listed_as_relabelled():
    site, edited = deployed(), pool(image="new", labels={"x": "1"})
    assert set(site.deploy(edited, check=True)["changes"]) == set(site.deploy(edited, allow=True)["changes"])


@pytest.mark.parametrize("denied", [False, True])
@pytest.mark.parametrize("profile", [{}, {"kubelet_only": True, "hugepages": None}])
def test_a_deleted_config_map_is_put_back_with_no_allow_disruption_and_no_rollout(profile, denied):
    site, name = deployed(pool(profile=profile), deny_control_plane=denied), "a-kubelet" if profile else "a-tuning"
    before = site.state(), site.world.boots("a")
    site.world.management.delete(CONFIG_MAP, name, "clusters")
    site.world.settle()
    with pytest.raises(Failure, match=r"replaces 2 nodes.*cnf_allow_disruption"):
        site.deploy(pool(profile={**profile, **MORE_RESERVED}))
    result = site.deploy(pool(profile=profile), timeout=10)
    assert result["impacts"][0]["summary"] == f"a: applies live: the ConfigMap {name} is put back"
    site.world.settle()
    assert (site.state(), site.world.boots("a")) == before


def test_a_deleted_config_map_of_a_pool_with_no_digest_is_put_back_from_hypershifts_copy():
    site = deployed()
    site.edit_tuning(site.config_map()["data"]["tuning"].replace("0-1", "1,0"))
    site.patch_pool({"metadata": {"annotations": {"cnf.tuning/tuning-digest": None}}})
    site.world.settle()
    assert site.deploy(pool())["changes"] == []
    boots = site.world.boots("a")
    site.world.management.delete(CONFIG_MAP, "a-tuning", "clusters")
    site.deploy(pool(), timeout=10)
    site.world.settle()
    assert (site.world.tuned("a"), site.world.boots("a")) == (True, boots)


@pytest.mark.parametrize("denied", [False, True])
def test_a_deleted_config_map_is_unlisted_when_the_site_drops_the_profile(denied):
    site = deployed(deny_control_plane=denied)
    site.world.management.delete(CONFIG_MAP, "a-tuning", "clusters")
    assert site.deploy(pool(profile=None), allow=True)["impacts"][0]["effect"] == "replace"
    site.world.settle()
    assert (site.world.tuned("a"), "tuningConfig" in site.node_pool()["spec"]) == (True, False)


def test_a_teardown_counts_nodes_and_names_the_workloads_that_it_does_not_delete():
    site = deployed(pool(), pool("b", replicas=1))
    run_pod(site)
    run_pod(site, "amf", kind="StatefulSet")
    earlier = [Change("StatefulSet core/amf", {}, None, list)]
    planned = site.teardown({"name": "a"}, {"name": "b"}, check=True, earlier=earlier)
    assert [impact["summary"] for impact in planned["impacts"]] == [
        "a: is deleted with its 2 nodes; evicts Deployment core/upf",
        "b: is deleted with its 1 node",
    ]
    assert ["does not delete, and they lose their nodes: Deployment core/upf." in each for each in site.warnings] == [
        True
    ]
    done = site.teardown({"name": "a"}, {"name": "b"}, earlier=earlier)
    assert (done["impacts"], done["changes"]) == (planned["impacts"], planned["changes"])
    assert (site.nodes(), site.world.guest.list(RUNTIME_CLASS)) == ([], [])
