"""Pruning of pools and of SR-IOV, against the simulators in memory."""

from unittest import mock

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.options import check_options
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure, Problems
from ansible_collections.cnf.tuning.plugins.module_utils._kube.client import ApiError, Client
from ansible_collections.cnf.tuning.plugins.module_utils._site import preflight
from ansible_collections.cnf.tuning.plugins.module_utils._site.arguments import CHECK_ARGUMENTS
from ansible_collections.cnf.tuning.plugins.module_utils._site.prune.leftovers import find_leftovers
from ansible_collections.cnf.tuning.plugins.module_utils._site.prune.obstacles import in_the_way
from ansible_collections.cnf.tuning.plugins.module_utils._site.prune.stage import Prune, PruneSpec
from ansible_collections.cnf.tuning.plugins.module_utils._site.site import check_site
from ansible_collections.cnf.tuning.plugins.module_utils._stages.base import converge
from lab.sim.kinds import NAMESPACE, NODE, NODE_POOL, POD
from lab.sim.olm import CSV
from lab.sim.sriov import ATTACHMENT, POLICY
from support.operator_world import IDS, Guest
from support.pools import Killed, Site, pool
from support.standalone import StandaloneSite, existing

PLATFORMS = pytest.mark.parametrize("kind", [Site, StandaloneSite])
NO_SITE = {key: rule.get("default") for key, rule in CHECK_ARGUMENTS.items()}
METAL = ["worker-0", "worker-1"]
BOTH = {"n3": {"attachments": [{"namespace": "upf"}]}, "n6": {"attachments": [{"namespace": "dn"}]}}
ON_N6, ONE_VF = {"k8s.v1.cni.cncf.io/networks": "n6"}, {"openshift.io/n6": "1"}
OF_N6 = {"name": "own", "namespace": "dn", "annotations": {"k8s.v1.cni.cncf.io/resourceName": "openshift.io/n6"}}


def pruning(kinds, **options):
    def work(task, params=()):
        site = check_site({**NO_SITE, **dict(params), **options}, task.problems)
        return converge(Prune(task, PruneSpec(site, find_leftovers(task, site, kinds, ["pools", "networks"]))))

    return work


def prune(site, *pools, allow=True, check=False, **options):
    result = site._run(pruning(["pool"], **options), pools, allow=allow, check=check)
    site.world.settle()
    return result


def on_metal():
    return StandaloneSite(machine_api=False)


def with_pools(kind, *pools):
    site = kind()
    site.deploy(*pools, allow=True)
    site.world.settle()
    return site


def run_pod(api, node, owner="ReplicaSet", annotations=None, limits=None, **spec):
    api.ensure(NAMESPACE, NAMESPACE.new("dn"))
    container = {"name": "main", "image": "x", "resources": {"limits": limits or {}}}
    pod = POD.new("theirs", "dn", spec={"nodeName": node["metadata"]["name"], "containers": [container], **spec})
    pod["metadata"]["annotations"] = annotations or {}
    if owner:
        pod["metadata"]["ownerReferences"] = [{"kind": owner, "name": "theirs", "uid": "1", "controller": True}]
    api.create(POD, pod)


@PLATFORMS
def test_a_pool_goes_only_with_consent_and_as_previewed(kind):
    site = with_pools(kind, pool("a", replicas=1), pool("b", replicas=1))
    with pytest.raises(Failure, match="removes what is in service: pool a"):
        prune(site, pool("b"), allow=False)
    assert site.writes == []
    preview = prune(site, pool("b"), check=True)
    assert site.writes == []
    done = prune(site, pool("b"))
    assert done["leftovers"] == [{"kind": "pool", "name": "a", "in_service": True, "removed": True, "kept": None}]
    assert done["changes"] == preview["changes"]
    assert site.state() == with_pools(kind, pool("b", replicas=1)).state()
    assert prune(site, pool("b"))["leftovers"] == site.writes == []


@PLATFORMS
def test_a_pool_without_nodes_needs_no_consent(kind):
    site = with_pools(kind, pool(replicas=0))
    prune(site, allow=False)
    assert site.node_pool() is None


@pytest.mark.parametrize(("kind", "writes"), [(Site, 1), (StandaloneSite, 1), (StandaloneSite, 2)])
def test_a_rerun_finishes_what_a_killed_run_began(kind, writes):
    site = with_pools(kind, pool(replicas=1))
    site.kill_after = writes
    with pytest.raises(Killed):
        prune(site)
    site.kill_after = None
    site.world.sleep(900)
    prune(site)
    assert site.state() == with_pools(kind).state()


def test_the_pools_of_another_cluster_and_of_people_are_no_leftovers():
    site = with_pools(Site, pool(replicas=0))
    ours = site.node_pool()
    theirs = NODE_POOL.new("b", "clusters", spec={**ours["spec"], "clusterName": "other"})
    theirs["metadata"]["annotations"] = ours["metadata"]["annotations"]
    site.world.management.create(NODE_POOL, theirs)
    site.patch_pool({"metadata": {"annotations": {"cnf.tuning/pool": None}}})
    assert prune(site)["leftovers"] == site.writes == []


def test_an_adopted_pool_is_released_without_consent():
    site = Site()
    site.write_at_once(pool(profile=None))
    site.patch_pool({"metadata": {"annotations": None, "labels": None}})
    site.deploy(pool(profile=None, adopt=True))
    nodes = site.nodes()
    (leftover,) = prune(site, allow=False)["leftovers"]
    assert (leftover["removed"], "released" in leftover["kept"]) == (False, True)
    assert [one["metadata"]["name"] for one in site.nodes()] == [one["metadata"]["name"] for one in nodes] != []
    assert site.world.management.get(NODE_POOL, "a", "clusters") and prune(site)["leftovers"] == []


@pytest.mark.parametrize(
    ("pod", "stays"),
    [({"nodeSelector": {"hypershift.openshift.io/nodePool": "a"}}, True), ({"owner": None}, True), ({}, False)],
)
def test_a_pool_stays_for_a_pod_that_a_drain_cannot_move(pod, stays):
    site = with_pools(Site, pool(replicas=1))
    run_pod(site.world.guest, site.nodes()[0], **pod)
    (leftover,) = prune(site)["leftovers"]
    assert (bool(site.node_pool()), "dn/theirs" in str(leftover["kept"])) == (stays, stays)


def test_a_pool_stays_for_a_workload_of_the_site():
    site = with_pools(Site, pool(replicas=0))
    (leftover,) = prune(site, workloads=[{"name": "upf", "namespace": "dn", "pool": "a"}])["leftovers"]
    assert (leftover["kept"], site.writes) == ("the site's workload upf names it", [])


@PLATFORMS
def test_a_pool_whose_profile_name_is_wanted_makes_way(kind):
    site, successor = with_pools(kind, pool(replicas=0)), pool("b", {"name": "a"}, replicas=0)

    def obstacles(task, params):
        wanted = check_site({**NO_SITE, **params}, task.problems)
        return {"found": in_the_way(task, wanted, find_leftovers(task, wanted, ["pool"], ["pools"]))}

    assert site._run(obstacles, [successor])["found"] == {"pool a": "the pool b takes the name of its profile"}
    assert site._run(obstacles, [pool("b")])["found"] == {}


def check(site, *pools, given=("cnf_pools",), **options):
    def work(task, params):
        cluster = {"name": "demo", "platform": "standalone"}
        arguments = {"hosted_cluster": cluster, "pools": params["pools"], "variables": list(given), **options}
        checked = {**check_options(CHECK_ARGUMENTS, arguments, "", Problems()), "retry_timeout": 0}
        with mock.patch.object(preflight, "platform_of", return_value=task.platform):
            return preflight.check_site_live(task, checked)

    return site._run(work, pools)


def test_nodes_move_to_a_renamed_pool_in_one_run():
    site, renamed = with_pools(on_metal, existing(METAL)), existing(METAL, "b")
    with pytest.raises(Failure, match="a node can be in only one"):
        check(site, renamed, allow_disruption=True)
    assert "cnf_prune: would remove what the site no longer has: pool a." in site.warnings
    with pytest.raises(Failure, match="removes what is in service: pool a"):
        check(site, renamed, prune=True)
    checked = check(site, renamed, prune=True, allow_disruption=True)
    assert (checked["prune"]["first"], checked["pending"], site.writes) == (["pool a"], ["pools", "prune"], [])
    prune(site, renamed)
    site.deploy(renamed, allow=True)
    site.world.settle()
    assert site.state() == with_pools(on_metal, renamed).state()


@pytest.fixture(scope="module")
def with_a_leftover():
    return with_pools(on_metal, existing(METAL[:1]), existing(METAL[1:], "b"))


@pytest.mark.parametrize(
    ("options", "named", "removed"),
    [
        ({}, True, False),
        ({"prune": True}, True, True),
        ({"prune": True, "purpose": "verify"}, True, False),
        ({"prune": True, "given": []}, True, False),
        ({"prune": True, "tags": ["pools"]}, True, True),
        ({"prune": True, "tags": ["workloads"]}, False, False),
        ({"prune": True, "only_pools": ["b"]}, False, False),
        ({"prune": True, "role_variables": {"given": {"nodepool_tuning_pools": []}}}, False, False),
    ],
)
def test_only_a_deploy_that_covers_the_pools_prunes_one(with_a_leftover, options, named, removed):
    checked = check(with_a_leftover, existing(METAL[1:], "b"), allow_disruption=True, **options)
    found = [(one["name"], one["in_service"], one["removed"]) for one in checked["leftovers"]]
    assert found == [("a", True, removed)] * named
    assert ("prune" in checked["pending"], checked["drift"] != []) == (removed, removed)


@pytest.mark.parametrize("removes", [False, True])
def test_a_forbidden_list_is_said_and_stops_nothing(with_a_leftover, removes):
    stream = Client.stream

    def refusing(client, resource, *where, **how):
        if resource.kind == "Namespace":
            raise ApiError("GET /namespaces", 403, "namespaces is forbidden")
        return stream(client, resource, *where, **how)

    with mock.patch.object(Client, "stream", refusing):
        checked = check(with_a_leftover, existing(METAL[:1]), existing(METAL[1:], "b"), prune=removes)
    assert [(one["kind"], one["name"]) for one in checked["leftovers"]] == [("workload", ""), ("tier", "")]
    assert (checked["pending"], sum("could not be listed" in one for one in with_a_leftover.warnings)) == ([], 2)


def with_networks():
    guest = Guest(1, ("n3", "n6"))
    before = guest.inventory()
    guest.sriov(networks=BOTH)
    return guest, before


def prune_sriov(guest, *left, **how):
    networks = [{"name": name, "id": IDS[name], **BOTH[name]} for name in left]
    work = pruning(["attachment", "policy", "operator"], networks=networks, pools=[pool("cnf", networks=list(left))])
    return guest._run(work, **{"allow_disruption": True, **how})


def test_one_network_goes_and_the_operator_with_the_last():
    guest, before = with_networks()
    assert "in service: policy cnf-n6" in prune_sriov(guest, "n3", allow_disruption=False, fails=True).error
    assert prune_sriov(guest, "n3", check=True).changes == prune_sriov(guest, "n3").changes
    assert (guest.names(POLICY), guest.names(ATTACHMENT), len(guest.names(CSV))) == (["cnf-n3"], ["n3"], 1)
    prune_sriov(guest)
    assert {key[2] for key in guest.inventory().keys() ^ before.keys()} == {"upf", "dn"}


@pytest.mark.parametrize(
    ("use", "attachments"),
    [
        (lambda guest: guest.add_pool("theirs", 1, ("n6",)), ["n6"]),
        (lambda guest: guest.add(ATTACHMENT, "own", "dn", metadata=OF_N6), ["own"]),
        (lambda guest: run_pod(guest.api, guest.api.list(NODE)[0], annotations=ON_N6, limits=ONE_VF), ["n6"]),
    ],
)
def test_a_policy_and_the_operator_stay_for_other_users(use, attachments):
    guest, _before = with_networks()
    use(guest)
    kept = [one["kind"] for one in prune_sriov(guest).result["leftovers"] if one["kept"]]
    assert kept[-2:] == ["policy", "operator"]
    assert (guest.names(POLICY), guest.names(ATTACHMENT), len(guest.names(CSV))) == (["cnf-n6"], attachments, 1)
