"""What site_check says about the cloud."""

import pytest
from support.clouds import FLAVOR, LOGINS, NETWORK, flavors
from support.needs import missing, shared
from support.running import fail, succeed
from support.waiting import eventually

POOL = {"name": "t-pool", "replicas": 0, "flavor": "m1.large"}
PROFILE = {"reserved_count": 2}
NO_LOGIN = {"cloud": "nowhere"}


@pytest.fixture(autouse=True)
def _clusters(lab):
    if "kube" not in lab.parts:
        missing("the lab's clusters")


def site(pool=None, **more):
    logins = {key: LOGINS[key] for key in ("cloud", "admin_cloud")}
    return {"hosted_cluster": LOGINS["cluster"], "openstack": logins, "pools": [{**POOL, **(pool or {})}], **more}


def faults(arguments):
    return ["{variable}: {reason} {mend}".format(**each) for each in fail("site_check", arguments)["problems"]]


@pytest.mark.parametrize("profile", [None, PROFILE])
def test_a_missing_flavor_is_one_fault(profile):
    (fault,) = faults(site({"flavor": "m1.lrage", "profile": profile}))
    assert "Write 'm1.large'" in fault


def test_a_missing_or_an_ambiguous_network_is_one_fault(cloud):
    arguments = site({"networks": ["t3"]}, networks=[{"name": "t3"}])
    (fault,) = faults(arguments)
    assert "Have it shared with the project" in fault
    for _twin in range(2):
        cloud.tenant.network.create_network(name="t3")
    (fault,) = faults(arguments)
    assert fault.startswith("cnf_networks: The cluster's project sees 2 networks")


def test_a_missing_flavor_does_not_hide_the_quota():
    found = faults(site({"flavor": FLAVOR, "replicas": 33}, openstack={"cloud": "tenant"}))
    assert "Set cnf_openstack.admin_cloud" in found[0] and "vCPUs free" in found[1]


def test_a_failed_login_is_not_blamed_on_the_flavor():
    (fault,) = faults(site({"profile": PROFILE}, openstack=NO_LOGIN))
    assert "'nowhere'" in fault


def test_a_failed_login_is_not_blamed_on_a_live_pool(request):
    live = site({"flavor": FLAVOR, "networks": ["demo-machines"]}, networks=[{"name": "demo-machines"}])
    succeed("nfv_flavor", flavors())
    request.addfinalizer(lambda: succeed("nodepool", {**live, "state": "absent"}))
    succeed("nodepool", live)
    (fault,) = faults({**live, "openstack": NO_LOGIN})
    assert "'nowhere'" in fault
    verified = succeed("site_check", {**live, "openstack": NO_LOGIN, "purpose": "verify"})
    assert [plan["name"] for plan in verified["pools"]] == ["t-pool"]
    assert fault.strip() in verified["drift"] and "NodePool" not in str(verified["drift"])


def test_pools_are_planned_on_the_flavor_as_the_deploy_leaves_it(cloud):
    succeed("nfv_flavor", flavors({"numa_nodes": 2}))
    cloud.admin.compute.create_flavor_extra_specs(cloud.flavor(), {"site:rack": "r7"})
    (plan,) = succeed("site_check", site({"flavor": FLAVOR, "profile": PROFILE}))["pools"]
    assert plan["flavor"]["extra_specs"] == succeed("nfv_flavor", flavors())["flavors"][0]["extra_specs"]


def test_a_teardown_needs_neither_a_sound_flavor_nor_the_profiles_file(cloud, tmp_path):
    succeed("nfv_flavor", flavors())
    cloud.admin.compute.create_flavor_extra_specs(cloud.flavor(), {"hw:numa_nodes": "3"})
    pool = {"flavor": FLAVOR, "profile": {"src": str(tmp_path / "gone.yml")}}
    assert "flavors" in succeed("site_check", site(pool, purpose="teardown"))["pending"]


def test_the_login_of_another_project_is_refused(lab):
    eventually(lambda: lab.guest.list("Node"))
    (fault,) = faults(site(openstack={"cloud": "other"}))
    assert "has none of the servers of the cluster clusters/demo" in fault


def test_a_network_of_another_project_needs_port_security_and_is_filtered(cloud):
    made = cloud.make_network()
    cloud.share(made, "tenant")
    arguments = site({"networks": ["t3"], "replicas": 1}, networks=[{"name": "t3"}])
    assert "Neutron refuses the port of every new node" in faults(arguments)[0]
    cloud.admin.network.update_network(made, is_port_security_enabled=True)
    assert "its VFs get spoof checking" in str(succeed("site_check", arguments)["warnings"])


def test_a_subnet_that_overlaps_the_clusters_is_named():
    shared("crds")  # the cluster's networks are the defaults of HyperShift's CRD

    def overlapping(**more):
        return site({"networks": ["t3"]}, networks=[{**NETWORK, "cidr": "172.31.4.0/24", **more}])

    assert "overlaps the cluster's service network" in str(succeed("site_check", overlapping())["warnings"])
    assert "overlaps the cluster's service network" in faults(overlapping(dhcp=True))[0]


@pytest.fixture
def register(cloud):
    """Keystone's limits. Where they agree with what Nova shows, its driver is taken to be theirs."""
    keystone, made = cloud.admin.identity, []

    def register(limits):
        (nova,) = keystone.services(type="compute")
        for name, limit in limits.items():
            made.append(keystone.create_registered_limit(service_id=nova.id, resource_name=name, default_limit=limit))

    yield register
    for limit in made:
        keystone.delete_registered_limit(limit)


def test_with_unified_limits_dedicated_cpus_have_a_limit_of_their_own(cloud, register):
    quota = {"quota_set": {"cores": 20, "force": True}}
    cloud.admin.compute.put(f"/os-quota-sets/{cloud.projects['tenant']}", json=quota)
    three, four = ({"flavor": FLAVOR, "replicas": count} for count in (3, 4))
    assert "allow_over_quota" in faults(site(three))[0]
    assert "vCPUs free" in str(succeed("site_check", site({**three, "allow_over_quota": True}))["warnings"])
    register({"servers": 40, "class:PCPU": 24})
    assert "16 vCPUs free" in faults(site(three))[0]
    register({"class:VCPU": 20, "class:MEMORY_MB": 512 * 1024})
    succeed("site_check", site(three))
    assert "24 dedicated vCPUs free, and 32 more are needed" in faults(site(four))[0]
    assert "16 shared vCPUs free" in faults(site({"replicas": 5}))[0]
