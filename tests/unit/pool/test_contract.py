"""What a pool promises on every platform, on the simulated controllers."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import ValidationError
from lab.sim.kinds import NODE
from support.pools import FLAVOR, Site, finished_after_kills, pool
from support.standalone import StandaloneSite

TAINT = {"key": "cnf", "effect": "NoSchedule"}


@pytest.fixture(
    params=[(Site, "4.20"), (Site, "4.22"), (StandaloneSite, "4.20"), (StandaloneSite, "4.22")],
    ids=lambda pair: f"{pair[0].__name__}-{pair[1]}",
)
def new_site(request):
    return lambda: request.param[0](release=request.param[1])


@pytest.fixture
def site(new_site):
    made = new_site()
    made.deploy(pool())
    made.world.settle()
    return made


def boots(site):
    return {node["status"]["nodeInfo"]["bootID"] for node in site.nodes()}


def test_a_new_pool_is_previewed_then_tuned_and_its_teardown_leaves_what_was_there(new_site):
    site = new_site()
    before = site.state()
    preview = site.deploy(pool(), check=True)
    assert (preview["impacts"][0]["summary"], preview["ready"], site.writes) == (
        "a: is created with 2 nodes",
        False,
        [],
    )
    assert site.deploy(pool())["impacts"] == preview["impacts"]
    assert (site.world.shortfall("a"), len(site.nodes())) == (None, 2)
    assert site.deploy(pool(), check=True)["ready"]
    assert (site.deploy(pool())["changes"], site.writes) == ([], [])
    assert (site.teardown(pool(), check=True)["impacts"][0]["summary"], site.writes) == (
        "a: is deleted with its 2 nodes",
        [],
    )
    site.teardown(pool())
    site.world.settle()
    assert site.state() == before
    assert site.teardown(pool())["changes"] == []


def test_the_plan_selects_the_pools_nodes_and_no_others(site):
    (plan,) = site.deploy(pool(), check=True)["pools"]
    nodes = site.world.guest.list(NODE)
    assert [
        node for node in nodes if plan["node_selector"].items() <= node["metadata"]["labels"].items()
    ] == site.nodes()
    assert len(nodes) >= len(site.nodes()) == 2


def test_another_spelling_is_no_change(site):
    respelt = {
        "reserved_count": None,
        "reserved": "1,0",
        "isolated": "2,3,4-7",
        "hugepages": [{"size": "1Gi", "count": 4, "node": 0}],
    }
    assert site.deploy(pool(profile=respelt))["changes"] == []


@pytest.mark.parametrize(
    "edit",
    [
        {"profile": {"reserved_count": 4}},
        {"flavor": {**FLAVOR, "name": "nfv-2"}},
        {"networks": ["n3"]},
        {"profile": None},
    ],
    ids=str,
)
def test_a_disruptive_edit_is_announced_and_needs_allow_disruption(site, edit):
    before = boots(site)
    (impact,) = site.deploy(pool(**edit), check=True)["impacts"]
    assert (impact["effect"] in ("replace", "reboot"), impact["nodes"], impact["rounds"]) == (True, 2, 1)
    with pytest.raises(ValidationError, match="cnf_allow_disruption"):
        site.deploy(pool(**edit))
    assert site.writes == []
    site.deploy(pool(**edit), allow=True)
    assert (site.world.shortfall("a", live=False), boots(site) & before) == (None, set())
    assert site.deploy(pool(**edit))["changes"] == []


def test_a_live_edit_takes_no_node_out_of_service_and_can_be_taken_back(site):
    before, state = boots(site), site.state()
    edited = pool(labels={"zone": "edge"}, taints=[TAINT], profile={"globally_disable_irq_load_balancing": True})
    assert site.deploy(edited)["impacts"][0]["effect"] == "live"
    assert site.world.shortfall("a") is None
    assert [(node["metadata"]["labels"]["zone"], node["spec"]["taints"]) for node in site.nodes()] == [
        ("edge", [TAINT])
    ] * 2
    site.deploy(pool())
    site.world.settle()
    assert (boots(site), site.state()) == (before, state)


def test_growing_and_shrinking_keep_the_other_nodes(site):
    before = boots(site)
    site.deploy(pool(replicas=3))
    assert (before < boots(site), site.world.shortfall("a")) == (True, None)
    site.deploy(pool(replicas=1))
    assert (len(site.nodes()), site.world.shortfall("a")) == (1, None)
    site.deploy(pool(replicas=0))
    assert site.nodes() == []


@pytest.mark.parametrize(
    "edit", [None, {"profile": {"reserved_count": 4}, "flavor": {**FLAVOR, "name": "nfv-2"}}], ids=["new", "edit"]
)
def test_a_run_that_is_killed_after_any_write_is_finished_by_the_next(new_site, edit):
    def prepared():
        site = new_site()
        if edit:
            site.deploy(pool(replicas=1))
        return site

    for site, whole, write in finished_after_kills(prepared, "deploy", pool(replicas=1, **(edit or {})), 3):
        assert (site.world.shortfall("a", live=False), site.state()) == (None, whole.state()), write
