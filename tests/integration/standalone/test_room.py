"""What a MachineSet adds to the answer about room: its server group."""

from support.clouds import FLAVOR
from support.running import fail, succeed


def site(replicas, **more):
    flavor = {**FLAVOR, "aggregate": {"name": "t-nfv", "hosts": ["nfv-0", "nfv-1"]}}
    return {
        "hosted_cluster": {"name": "demo", "platform": "standalone"},
        "openstack": {"cloud": "tenant", "admin_cloud": "admin"},
        "pools": [{"name": "t-pool", "replicas": replicas, "flavor": flavor, **more}],
    }


def test_a_server_group_limits_a_pool_whose_flavor_is_not_made_yet(lab):
    (impact,) = succeed("site_check", site(10))["impacts"]
    assert (impact["room"]["answer"], impact["room"]["most"]) == ("at_most", 10)
    assert "allows 10 servers in a server group" in fail("site_check", site(11))["msg"]
    assert "(anti-affinity)" in fail("site_check", site(3, server_group_policy="anti-affinity"))["msg"]
