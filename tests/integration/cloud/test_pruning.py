"""What site_prune takes from the cloud, and what it leaves to others."""

import pytest
from support.clouds import AGGREGATE, FLAVOR, LOGINS, NETWORK, flavors, networks
from support.needs import missing
from support.running import succeed

OPENSTACK = {key: LOGINS[key] for key in ("cloud", "admin_cloud")}
EMPTY = {"hosted_cluster": LOGINS["cluster"], "openstack": OPENSTACK, "pools": [], "networks": []}
OTHER = {"cluster": {"name": "other"}}


@pytest.fixture(autouse=True)
def _made(lab, cloud):
    if "kube" not in lab.parts:
        missing("the lab's clusters")
    succeed("nfv_flavor", flavors({"aggregate": AGGREGATE}))
    succeed("nfv_network", networks())


def kept(result):
    return {one["kind"]: one["kept"] for one in result["leftovers"] if one["name"] in (FLAVOR["name"], NETWORK["name"])}


def test_they_go_once_nothing_keeps_them(cloud, quiet):
    absent = kept(quiet("site_prune", {**EMPTY, "pools": None, "networks": None}))
    assert absent == {"flavor": "cnf_pools is not set", "network": "cnf_networks is not set"}
    no_admin = kept(quiet("site_prune", {**EMPTY, "openstack": {"cloud": "tenant"}}))
    assert set(no_admin.values()) == {"cnf_openstack.admin_cloud is not set"}
    port = cloud.make_port()
    assert "t-port" in kept(quiet("site_prune", {**EMPTY, "only": ["network t3"]}))["network"]
    cloud.tenant.network.delete_port(port)
    preview = quiet("site_prune", EMPTY, check=True)["changes"]
    assert {"delete flavor t.nfv", "delete aggregate t-nfv", "delete network t3"} <= set(preview)
    assert kept(succeed("site_prune", EMPTY)) == {"flavor": None, "network": None}
    assert cloud.is_as_at_start()


def test_what_another_cluster_uses_only_loses_our_tag(cloud, quiet):
    succeed("nfv_flavor", flavors({"aggregate": AGGREGATE}, **OTHER))
    succeed("nfv_network", networks(**OTHER))
    assert ["clusters/other" in reason for reason in kept(succeed("site_prune", EMPTY)).values()] == [True, True]
    assert kept(quiet("site_prune", EMPTY)) == {}
    quiet("nfv_flavor", flavors({"aggregate": AGGREGATE}, **OTHER))
    quiet("nfv_network", networks(**OTHER))
