"""Imports from the hosted lab."""

import random

import pytest
import yaml
from lab.sim.knobs import Knobs
from support import importing
from support.clouds import FLAVOR, NETWORK
from support.importing import as_options, seeds, some_of
from support.running import fail, succeed
from support.sites import EXAMPLES

CLUSTER, LOGINS = {"hosted_cluster": {"name": "demo"}}, {"cloud": "tenant", "admin_cloud": "admin"}


@pytest.fixture(scope="module", autouse=True)
def one_reset(lab):
    """The first test wants a fresh lab, and the others look only at what they have made."""
    yield
    lab.reset()


def test_what_was_made_by_hand_is_adopted_with_no_rollout(lab, tmp_path):
    network = importing.cloud_by_hand(lab)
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


def random_pool(seed):
    """With no nodes, and with a flavor and a network of its own."""
    chance, name = random.Random(seed), f"s{seed:02}"
    aggregate = {"name": name, "hosts": ["nfv-2", "nfv-3"]}
    flavor = some_of(
        chance,
        dedicated=[False],
        page_size=["2MB", "small"],
        numa_nodes=[1, 2],
        public=[True],
        extra_specs=[{"hw:vif_multiqueue_enabled": "true"}],
        aggregate=[aggregate, {**aggregate, "metadata": {"fast": name}}],
    )
    network = some_of(
        chance,
        kind=["dpdk"],
        port_security=[True],
        gateway=["198.51.100.1", "198.51.100.200"],
        dhcp=[True],
        allocation_pools=[[{"start": "198.51.100.10", "end": "198.51.100.49"}]],
        ipv6=[{"cidr": "2001:db8:3::/64"}, {"cidr": "2001:db8:3::/64", "gateway": "2001:db8:3::1"}],
        resource_name=[f"vf_{name}"],
        attachments=[[{"namespace": "upf"}]],
    )
    pool = {"name": name, "replicas": 0, "flavor": {**FLAVOR, "name": name, **flavor}, "networks": [name]}
    return pool, {**NETWORK, "name": name, "vlan": 800 + seed, "mtu": chance.choice([1400, 9000]), **network}


def test_what_was_deployed_is_imported_as_it_was_given(lab):
    pools, networks = map(list, zip(*map(random_pool, seeds(1, 10)), strict=True))
    projects = [importing.random_project(random.Random(seed), f"s{seed:02}") for seed in seeds(2, 20)]
    override = yaml.safe_load((EXAMPLES / "overcommit.yml").read_text())["cnf_resource_override"]
    in_cloud = {**LOGINS, "cluster": {"name": "demo"}}
    succeed("nfv_flavor", {**in_cloud, "flavors": [pool["flavor"] for pool in pools]})
    succeed("nfv_network", {**in_cloud, "networks": networks})
    for module in ("nodepool", "sriov_config"):
        succeed(module, {**CLUSTER, "openstack": LOGINS, "pools": pools, "networks": networks})
    succeed("quota_policy", {**CLUSTER, "projects": projects})
    succeed("cluster_resource_override", {**CLUSTER, **override})
    result = succeed("site_import", {**CLUSTER, "openstack": LOGINS})
    site = result["site"]
    for variable, given in (("cnf_pools", pools), ("cnf_networks", networks)):
        assert [one for one in site[variable] if one["name"].startswith("s")] == given
    assert [one["tier"] for one in site["cnf_projects"]] == [one["tier"] for one in projects]
    assert site["cnf_resource_override"].items() >= override.items()
    assert (result["pending"], succeed("site_check", as_options(site))["drift"]) == ([], [])
    # The project's own login sees less, and what it does see is as harmless, also to an administrator's later deploy.
    lesser = succeed("site_import", {**CLUSTER, "openstack": {"cloud": "tenant"}})
    assert "cannot be seen without cnf_openstack.admin_cloud" in str(lesser["left_out"])
    assert succeed("site_check", {**as_options(lesser["site"]), "openstack": LOGINS})["drift"] == []
