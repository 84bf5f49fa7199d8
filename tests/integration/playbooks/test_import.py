"""Imports from the hosted lab."""

import random

import pytest
import yaml
from lab.sim.knobs import Knobs
from support import importing
from support.clouds import AGGREGATE, FLAVOR, NETWORK
from support.importing import as_options, seeds, some_of
from support.running import fail, succeed
from support.sites import EXAMPLES

CLUSTER, LOGINS = {"hosted_cluster": {"name": "demo"}}, {"cloud": "tenant", "admin_cloud": "admin"}


def test_what_was_made_by_hand_is_adopted_with_no_rollout(scratch_lab, tmp_path):
    lab, network = scratch_lab, importing.cloud_by_hand(scratch_lab)
    storage = lab.cloud("tenant").create_network("storage")
    lab.cloud("tenant").create_subnet(storage.id, "203.0.113.0/24")
    image = lab.management.get("HostedCluster", "demo", "clusters")["spec"]["release"]["image"]
    with Knobs(lab.dir).using(speed=4):
        for manifest in importing.hosted_by_hand(image, FLAVOR["name"], network, storage.id):
            lab.management.create(manifest)
        assert importing.is_imported_and_adopted(lab, {"name": "demo"}, "demo-cnf", network, tmp_path)


def test_an_inline_login_stays_out_of_the_file(lab, tmp_path):
    with open(lab.env["OS_CLIENT_CONFIG_FILE"]) as file:
        login = yaml.safe_load(file)["clouds"]["tenant"]
    arguments = {**CLUSTER, "openstack": {"cloud": login}, "dest": str(tmp_path / "site.yml")}
    succeed("site_import", arguments)
    assert importing.load(tmp_path / "site.yml")["cnf_openstack"] == {"cloud": "{{ vault_cloud }}"}
    assert "Write 'demo'" in fail("site_import", {**arguments, "hosted_cluster": {"name": "dmeo"}})["msg"]


def random_cloud(chance):
    flavor = some_of(
        chance,
        dedicated=[False],
        page_size=["2MB", "small"],
        numa_nodes=[1, 2],
        public=[True],
        extra_specs=[{"hw:vif_multiqueue_enabled": "true"}],
        aggregate=[AGGREGATE, {**AGGREGATE, "metadata": {"fast": "yes"}}],
    )
    network = some_of(
        chance,
        kind=["dpdk"],
        port_security=[True],
        gateway=["198.51.100.1", "198.51.100.200"],
        dhcp=[True],
        allocation_pools=[[{"start": "198.51.100.10", "end": "198.51.100.49"}]],
        ipv6=[{"cidr": "2001:db8:3::/64"}, {"cidr": "2001:db8:3::/64", "gateway": "2001:db8:3::1"}],
        resource_name=["fast"],
        attachments=[[{"namespace": "upf"}]],
    )
    return {**FLAVOR, **flavor}, {**NETWORK, "mtu": chance.choice([1400, 9000]), **network}


@pytest.mark.parametrize("seed", seeds(1, 12))
def test_what_was_deployed_is_imported_as_it_was_given(scratch_lab, seed):
    chance = random.Random(seed)
    flavor, network = random_cloud(chance)
    pools = [{"name": "a", "replicas": 0, "flavor": flavor, "networks": [network["name"]]}]
    projects = [importing.random_project(chance, name) for name in ("one", "two")]
    in_cloud, on_nodes = {**LOGINS, "cluster": {"name": "demo"}}, {**CLUSTER, "openstack": LOGINS, "pools": pools}
    succeed("nfv_flavor", {**in_cloud, "flavors": [flavor]})
    succeed("nfv_network", {**in_cloud, "networks": [network]})
    succeed("nodepool", {**on_nodes, "networks": [network]})
    succeed("sriov_config", {**on_nodes, "networks": [network]})
    succeed("quota_policy", {**CLUSTER, "projects": projects})
    override = (
        yaml.safe_load((EXAMPLES / "overcommit.yml").read_text())["cnf_resource_override"] if seed % 4 == 1 else {}
    )
    if override:
        succeed("cluster_resource_override", {**CLUSTER, **override})
    result = succeed("site_import", {**CLUSTER, "openstack": LOGINS})
    site = result["site"]
    assert (site["cnf_pools"], site["cnf_networks"], result["pending"]) == (pools, [network], [])
    assert [one["tier"] for one in site["cnf_projects"]] == [one["tier"] for one in projects]
    assert site.get("cnf_resource_override", {}).items() >= override.items()
    assert succeed("site_check", as_options(site))["drift"] == []
    # The project's own login sees less, and what it does see is as harmless, also to an administrator's later deploy.
    lesser = succeed("site_import", {**CLUSTER, "openstack": {"cloud": "tenant"}})
    assert "cannot be seen without cnf_openstack.admin_cloud" in str(lesser["left_out"])
    assert succeed("site_check", {**as_options(lesser["site"]), "openstack": LOGINS})["drift"] == []
