"""What an import cannot say in a site is listed with its reason, and is never taken for something else."""

import pytest
from lab.sim import kinds, samples
from lab.sim.standalone import install
from support.importing import SECRET, import_from, machine_config, tuned
from support.pools import Site
from support.standalone import StandaloneSite

BOUND = "machine.openshift.io/cluster-api-autoscaler-node-group-"


def make(api, *manifests):
    for item in manifests:
        api.create(next(kind for kind in kinds.BY_PATH.values() if kind.kind == item["kind"]), item)


def imported(site):
    result = import_from(site)
    assert SECRET not in str(result)
    reasons = "\n".join(f"{one['subject']}: {one['reason']}" for one in result["left_out"])
    return result["site"].get("cnf_pools", []), reasons


def hosted(*config_maps, **spec):
    """No controller has run, so the pool has no nodes and no conditions."""
    site = Site()
    theirs = samples.node_pool("theirs", site.world.release_image, "nfv", replicas=0, **spec)
    make(site.world.management, *config_maps, theirs)
    return site


def test_another_clusters_pool_in_the_same_namespace_is_not_mentioned():
    pools, reasons = imported(hosted(clusterName="other"))
    assert not pools and "theirs" not in reasons


def test_a_pool_that_is_being_deleted_is_not_brought_back():
    site = hosted()
    site.patch_pool({"metadata": {"finalizers": ["hypershift.openshift.io/finalizer"]}}, "theirs")
    site.world.management.delete(kinds.NODE_POOL, "theirs", "clusters")
    pools, reasons = imported(site)
    assert not pools and "NodePool theirs: it is being deleted" in reasons


def test_a_port_that_a_site_has_no_words_for_is_listed():
    ports = [
        {"network": {"filter": {"tags": ["radio"]}}},
        {"network": {"filter": {"name": "n3"}}, "vnicType": "macvtap"},
    ]
    (entry,), reasons = imported(hosted(platform={"openstack": {"additionalPorts": ports}}))
    assert "networks" not in entry
    assert "cannot be told by an id or a name" in reasons and "only direct and normal ports" in reasons


@pytest.mark.parametrize("text", [None, "{"])
def test_a_config_map_that_is_missing_or_broken_is_listed(text):
    broken = {**samples.config_map("extra", {}, "config"), "data": {"config": text}}
    _pools, reasons = imported(hosted(*[broken] * bool(text), config=[{"name": "extra"}]))
    assert "The ConfigMap extra of the pool theirs: it is missing, or has no valid YAML" in reasons


def test_of_two_tuneds_only_the_one_with_the_lowest_priority_number_counts():
    maps = []
    for name, priority in (("loser", 25), ("winner", 15)):
        patch = tuned(f"[sysctl]\nvm.dirty_ratio={priority}", "openshift-node", priority=priority)
        patch["metadata"]["name"] = name
        maps.append(samples.config_map(name, patch))
    (entry,), reasons = imported(hosted(*maps, tuningConfig=[{"name": "loser"}, {"name": "winner"}]))
    assert entry["node_config"] == {"sysctls": {"vm.dirty_ratio": 15}}
    assert "Tuned loser in the ConfigMap loser of the pool theirs: the pool's nodes follow another Tuned" in reasons


@pytest.mark.parametrize(("argument", "key"), [("loglevel=7", "definition"), (f"rd.iscsi.password={SECRET}", "keep")])
def test_kernel_arguments_are_copied_unless_they_hold_a_secret(argument, key):
    config = samples.config_map("arguments", machine_config("60-arguments", kernelArguments=[argument]), "config")
    (entry,), _reasons = imported(hosted(config, config=[{"name": "arguments"}]))
    assert [list(one) for one in entry["node_config"]["manifests"]] == [[key]]


def test_a_machine_config_that_a_deploy_would_refuse_is_listed():
    kubelet = machine_config("60-kubelet", files=[("/etc/kubernetes/kubelet.conf", "")])
    (entry,), reasons = imported(hosted(samples.config_map("k", kubelet, "config"), config=[{"name": "k"}]))
    assert "node_config" not in entry and "is part of the kubelet config" in reasons


def test_a_standalone_pool_with_neither_nodes_nor_machines_is_listed():
    site = StandaloneSite()
    make(site.api, install.machine_config_pool("empty"))
    pools, reasons = imported(site)
    assert not pools and "MachineConfigPool empty: it has no nodes" in reasons


def test_a_percentage_and_scaling_from_zero_are_listed():
    site = StandaloneSite()
    sets = [install.machine_set(f"{install.INFRA_ID}-{name}", 0, name) for name in "ab"]
    sets[1]["metadata"]["annotations"] = {BOUND + "min-size": "0", BOUND + "max-size": "3"}
    make(site.api, install.machine_config_pool("a", maxUnavailable="50%"), install.machine_config_pool("b"), *sets)
    pools, reasons = imported(site)
    assert [(one["name"], one.get("rollout")) for one in pools] == [("a", None)]
    assert "no percentage for spec.maxUnavailable" in reasons and "a min and a max of 1 or more" in reasons
