"""Clusters in which a deploy must write nothing, and what ends a rollout that somebody else disturbs."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._platform.standalone.nodes import blocked_drains
from ansible_collections.cnf.tuning.plugins.module_utils._platform.standalone.state import ClusterState
from lab.sim import kinds, samples
from lab.sim.standalone import install
from support.pools import Site, pool
from support.standalone import MACHINE_NAMESPACE, ROLE, StandaloneSite, existing

SYSCTL = {"profile": None, "node_config": {"sysctls": {"vm.dirty_ratio": 55}}}
OURS = f"{install.INFRA_ID}-a"


def refusal(site, entry):
    with pytest.raises(Failure) as failure:
        site.deploy(entry, allow=True)
    assert site.writes == []
    return str(failure.value)


def make(api, item, terminating=False):
    kind, metadata = next(one for one in kinds.BY_PATH.values() if one.kind == item["kind"]), item["metadata"]
    api.create(kind, {**item, "metadata": {**metadata, "finalizers": ["example.org/held"] * terminating}})
    if terminating:
        api.delete(kind, metadata["name"], metadata.get("namespace"))


def theirs(terminating=False, **spec):
    site = Site()
    make(
        site.world.management, samples.node_pool("a", site.world.release_image, "nfv", replicas=0, **spec), terminating
    )
    return site


@pytest.mark.parametrize(
    ("spec", "entry", "words"),
    [
        ({"platform": {"type": "AWS"}}, {}, "is not on the OpenStack platform"),
        ({"platform": {"openstack": {"subnets": [{"id": "x"}]}}}, {"networks": ["n3"]}, "drop every additional port"),
        ({"capabilities": {"disabled": ["NodeTuning"]}}, {}, "a profile would be ignored"),
        ({"capabilities": {"disabled": ["NodeTuning"]}}, SYSCTL, "a Tuned patch would be ignored"),
    ],
)
def test_a_hosted_cluster_that_cannot_have_the_pool(spec, entry, words):
    site = Site()
    site.world.management.patch(kinds.HOSTED_CLUSTER, "demo", "clusters", {"spec": spec})
    assert words in refusal(site, pool(**entry))


@pytest.mark.parametrize(
    ("how", "entry", "words"),
    [
        ({"clusterName": "other"}, {}, "is a pool of the cluster other"),
        ({"terminating": True}, {}, "is being deleted"),
        ({}, {"upgrade_type": "InPlace"}, "cannot change: the pool is Replace"),
        ({"tuningConfig": [{"name": "gone"}]}, {}, "lists the ConfigMap gone, which does not exist"),
    ],
)
def test_a_node_pool_that_adopt_does_not_take(how, entry, words):
    assert words in refusal(theirs(**how), pool(adopt=True, **entry))


def test_a_teardown_leaves_another_clusters_pool_of_the_same_name():
    site = theirs(clusterName="other")
    assert site.teardown(pool(), allow=True)["changes"] == site.writes == []


def test_somebody_elses_config_map_is_not_written_over():
    site = Site()
    make(site.world.management, kinds.CONFIG_MAP.new("a-tuning", "clusters", data={"notes": "ours"}))
    assert "needs the ConfigMap a-tuning, which holds something else" in refusal(site, pool(adopt=True))


def test_a_profile_is_not_added_to_somebody_elses_kubelet_config():
    site = theirs(config=[{"name": "k"}])
    kubelet = kinds.KUBELET_CONFIG.new("k", spec={"kubeletConfig": {"maxPods": 500}})
    make(site.world.management, samples.config_map("k", kubelet, "config"))
    assert "cannot be combined with the KubeletConfig in the ConfigMap k" in refusal(site, pool(adopt=True))


def kubelet_config(name, role):
    selector = {"matchLabels": {"machineconfiguration.openshift.io/role": role}}
    return kinds.KUBELET_CONFIG.new(name, spec={"machineConfigPoolSelector": selector, "kubeletConfig": {"maxPods": 9}})


@pytest.mark.parametrize(
    ("objects", "going", "words"),
    [
        ([install.machine_config_pool("a")], True, "is being deleted"),
        ([install.machine_config_pool("a", nodeSelector={"matchLabels": {"rack": "7"}})], False, "by the label"),
        ([install.machine_set(name, 0, "a") for name in "xy"], False, "has the MachineSets x, y"),
        ([install.machine_set(OURS, 0)], False, f"gives the MachineSet {OURS}, which exists"),
        ([install.machine_set(OURS, 0, "a")], True, "which is being deleted"),
        ([install.machine_config_pool("a"), kubelet_config("k", "a")], False, "k selects this pool too"),
    ],
)
def test_standalone_objects_that_adopt_does_not_take(objects, going, words):
    site = StandaloneSite()
    for item in objects:
        make(site.api, item, going)
    assert words in refusal(site, pool(adopt=True))


@pytest.mark.parametrize(
    ("labels", "entry", "words"),
    [
        ({ROLE + "a": ""}, pool(), "is a role that worker-0 has already"),
        ({ROLE + "worker": None}, existing(["worker-0"], profile=None), "lacks the role worker"),
        ({}, existing(["worker-0"], "master", profile=None), "is not a master"),
        ({}, pool(labels={ROLE + "master": ""}), "would move the nodes to the pool master"),
    ],
)
def test_a_node_is_not_moved_to_a_pool_by_accident(labels, entry, words):
    site = StandaloneSite(machine_api=entry["flavor"] is not None)
    name = min(one["metadata"]["name"] for one in site.nodes("worker"))
    site.api.patch(kinds.NODE, name, None, {"metadata": {"labels": labels}})
    assert words.replace("worker-0", name) in refusal(site, entry)


def test_a_node_pool_that_is_deleted_meanwhile_is_not_made_again():
    site = Site()
    site.meanwhile(1, lambda: site.world.management.delete(kinds.NODE_POOL, "a", "clusters"))
    with pytest.raises(Failure, match="The pool a was deleted while waiting for it"):
        site.deploy(pool())
    assert site.took < 10


@pytest.mark.parametrize(
    ("meddle", "words"),
    [
        (lambda api: api.delete(kinds.MACHINE_SET, OURS, MACHINE_NAMESPACE), "was deleted while waiting"),
        (
            lambda api: api.patch(
                kinds.PERFORMANCE_PROFILE, "a", None, {"spec": {"net": {"userLevelNetworking": True}}}
            ),
            "its PerformanceProfile has been overwritten",
        ),
    ],
)
def test_a_standalone_rollout_that_is_disturbed_says_so_and_leaves_no_pause(meddle, words):
    site = StandaloneSite()
    site.meanwhile(1, lambda: meddle(site.api))
    with pytest.raises(Failure, match=words):
        site.deploy(pool(replicas=1))
    assert not site.node_pool()["spec"].get("paused")


def test_a_persons_pause_ends_a_standalone_rollout_and_stays():
    site = StandaloneSite()
    site.meanwhile(1, lambda: site.api.patch(kinds.MACHINE_CONFIG_POOL, "a", None, {"spec": {"paused": True}}))
    with pytest.raises(Failure, match="somebody has paused its MachineConfigPool"):
        site.deploy(pool(profile=None, replicas=1))
    assert site.node_pool()["spec"]["paused"]


def test_one_reading_of_the_cluster_lists_the_budgets_once():
    def work(task, _params):
        state = ClusterState(task.client)
        return {"blocked": [blocked_drains(state, [node]) for node in state.nodes["worker"]]}

    site = StandaloneSite()
    for node in site.nodes("worker"):
        spec = {"nodeName": node["metadata"]["name"], "containers": [{"name": "main", "image": "x"}]}
        site.api.create(kinds.POD, kinds.POD.new(spec["nodeName"], MACHINE_NAMESPACE, spec=spec))
    assert len(site._run(work, [])["blocked"]) > 1
    assert sum("poddisruptionbudgets" in target for _method, target in site.requests) == 1
