"""What site_check says about the cloud."""

import pytest
from support.clouds import FLAVOR, LOGINS, flavors
from support.needs import missing
from support.running import fail, succeed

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
