"""Deploying one site and then another with cnf_prune ends as deploying the second alone."""

import json

from support import pruning
from support.needs import slow
from support.running import succeed
from support.sites import lasting_differences

CLUSTER, LOGINS = {"name": "demo"}, {"cloud": "tenant", "admin_cloud": "admin"}


def small_site(letter, vlan):
    """Its pool has no nodes, and its workload runs on the cluster's default pool."""
    flavor = {"name": f"nfv.{letter}", "vcpus": 8, "ram": 16384, "disk": 20}
    return {
        "cnf_cluster": CLUSTER,
        "cnf_openstack": LOGINS,
        "cnf_networks": [{"name": letter, "physical_network": "sriov0", "vlan": vlan, "cidr": "198.51.100.0/24"}],
        "cnf_pools": [{"name": f"pool-{letter}", "replicas": 0, "flavor": flavor, "profile": {"reserved_count": 2}}],
        "cnf_projects": [{"namespace": f"tenant-{letter}", "tier": "free"}],
        "cnf_workloads": [{"name": letter, "namespace": "apps", "pool": "demo", "definition": pruning.DATABASE}],
    }


def make(site):
    """With the modules in this process, which costs far less than the playbook."""
    in_cloud, on_cluster = {**LOGINS, "cluster": CLUSTER}, {"hosted_cluster": CLUSTER}
    succeed("nfv_flavor", {**in_cloud, "flavors": [site["cnf_pools"][0]["flavor"]]})
    succeed("nfv_network", {**in_cloud, "networks": site["cnf_networks"]})
    succeed("nodepool", {**on_cluster, "openstack": LOGINS, "pools": site["cnf_pools"]})
    succeed("quota_policy", {**on_cluster, "projects": site["cnf_projects"]})
    succeed("workload", {**on_cluster, "workloads": site["cnf_workloads"]})


def test_one_run_renames_everything_and_keeps_the_data(scratch_lab, tmp_path):
    lab, first, second = scratch_lab, small_site("a", 101), small_site("b", 102)
    make(second)
    alone = pruning.end_state(lab, ["tenant-a"])
    lists = {option: [] for option in ("networks", "pools", "projects", "workloads")}
    succeed("site_prune", {"hosted_cluster": CLUSTER, "openstack": LOGINS, "allow_disruption": True, **lists})
    make(first)
    settings = lab.guest.get("ConfigMap", "settings", "apps")["metadata"]["uid"]

    pruning.deploy(second, tmp_path, *pruning.PRUNE)
    assert not (differences := lasting_differences(lambda: pruning.end_state(lab, ["tenant-a"]), alone)), differences
    assert lab.guest.get("ConfigMap", "settings", "apps")["metadata"]["uid"] == settings
    assert lab.guest.get("Namespace", "tenant-a") and lab.guest.list("ResourceQuota", "tenant-a") == []
    report = json.loads((tmp_path / "reports" / "clusters_demo_deploy.json").read_text())
    removed = [one["name"] for one in report["leftovers"] if one["removed"]]
    assert removed == ["apps/a", "tenant-a", "pool-a", "a", "nfv.a"]


@slow
def test_sites_in_service(scratch_lab, tmp_path):
    pruning.there_and_back(scratch_lab, pruning.base_site("hosted"), tmp_path)
