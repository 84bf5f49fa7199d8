"""What an edit leaves of a pool's ports, and how many servers a rollout takes of the project's quota."""

from types import SimpleNamespace

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._platform.hosted.demand import demand_of
from ansible_collections.cnf.tuning.plugins.module_utils._platform.hosted.state import PoolsState
from ansible_collections.cnf.tuning.plugins.module_utils._platform.impact import Impact
from ansible_collections.cnf.tuning.plugins.module_utils._platform.room import check_room
from ansible_collections.cnf.tuning.plugins.module_utils._stages.pools.resolve import resolve_pools
from ansible_collections.cnf.tuning.plugins.module_utils._stages.pools.stage import Pools
from lab.sim import kinds, samples
from support.pools import N3, Site, pool
from support.standalone import MACHINE_NAMESPACE, StandaloneSite


def provider(site):
    return site.machine_set()["spec"]["template"]["spec"]["providerSpec"]["value"]


def test_a_network_that_leaves_a_standalone_pool_takes_only_its_own_port():
    site, by_hand = StandaloneSite(), {"networkID": N3.replace("3", "5"), "nameSuffix": "storage"}
    site.networks[0]["port_security"] = False
    site.deploy(pool(profile=None, replicas=0, networks=["n3"]))
    (ours,) = provider(site)["ports"]
    assert ours["portSecurity"] is False
    template = {"spec": {"providerSpec": {"value": {"ports": [ours, by_hand]}}}}
    name = site.machine_set()["metadata"]["name"]
    site.api.patch(kinds.MACHINE_SET, name, MACHINE_NAMESPACE, {"spec": {"template": template}})
    site.networks[0]["port_security"] = True
    site.deploy(pool(profile=None, replicas=0, networks=["n3"]))
    assert [("portSecurity" in port, port["networkID"]) for port in provider(site)["ports"]] == [
        (False, N3),
        (False, by_hand["networkID"]),
    ]
    site.deploy(pool(profile=None, replicas=0))
    assert provider(site)["ports"] == [by_hand]


@pytest.mark.parametrize(("given", "stored"), [(0, 1), (3, 3)])
def test_an_update_in_place_takes_at_least_one_node_at_a_time(given, stored):
    site = Site()
    site.deploy(pool(profile=None, replicas=0, upgrade_type="InPlace", rollout={"max_unavailable": given}))
    assert site.node_pool()["spec"]["management"]["inPlace"] == {"maxUnavailable": stored}


def test_dhcp_on_the_clusters_own_range_is_refused_before_a_node_loses_its_route():
    site = Site()
    networking = {"serviceNetwork": [{"cidr": "172.31.0.0/16"}]}
    site.world.management.patch(kinds.HOSTED_CLUSTER, "demo", "clusters", {"spec": {"networking": networking}})
    site.networks = [{"name": "n3", "physical_network": "sriov0", "cidr": "172.31.5.0/24", "dhcp": True}]
    with pytest.raises(Failure, match=r"overlaps the cluster's service network, 172.31.0.0/16"):
        site.deploy(pool(networks=["n3"]))
    assert site.writes == []


def room(entry, management=None, **free):
    """For the replacement of a pool's ten nodes of 8 vCPUs. The login is a tenant's, so only the quota is known."""
    site, impact = Site(), Impact("a", "replace")
    live = samples.node_pool("a", site.world.release_image, "nfv", replicas=10)
    live["spec"]["management"].update(management or {})
    site.world.management.create(kinds.NODE_POOL, live)
    cloud = SimpleNamespace(flavor=lambda _name: None, has_admin=False, headroom=lambda: free)

    def work(task, params):
        observed = PoolsState.read(task.platform.cluster)
        (target,) = resolve_pools(Pools.parse(task, params), task.problems, task.platform, None, observed)
        check_room(task, cloud, [demand_of(cloud, target, impact)])
        return impact.room

    return site._run(work, [pool(**{"replicas": 10, **entry})])


def rolling(surge):
    return {"replace": {"strategy": "RollingUpdate", "rollingUpdate": {"maxSurge": surge}}}


@pytest.mark.parametrize(
    ("entry", "management", "needed"),
    [
        ({}, None, 1),
        ({}, rolling("25%"), 3),  # Cluster API rounds a surge up
        ({}, rolling(50), 10),
        ({}, {"replace": {"strategy": "OnDelete"}}, 0),
        ({"rollout": {"max_surge": 2}}, rolling(5), 2),
        ({"replicas": None, "autoscaling": {"min": 1, "max": 20}}, None, 1),
    ],
)
def test_a_replacement_needs_its_surge(entry, management, needed):
    answer = room(entry, management, cores=80)
    assert (answer["answer"], answer["needed"], answer["most"]) == ("unknown", needed, 10)


def test_a_surge_past_the_quota_is_refused_with_the_way_out():
    with pytest.raises(Failure, match=r"has 7 vCPUs free, and 8 more are needed.*max_surge: 0"):
        room({}, cores=7)
    assert room({"allow_over_quota": True}, cores=7)["answer"] == "no"
    assert room({"rollout": {"max_surge": 0}}, cores=0)["needed"] == 0
