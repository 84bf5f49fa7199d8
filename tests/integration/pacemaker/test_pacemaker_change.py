"""pacemaker_utilization on a file, against the real cibadmin and crm_simulate."""

from xml.etree.ElementTree import canonicalize

import pytest
from support.cibs import cib, clone, epoch, group, node_agent, pairs, primitive, stored, tool, vm
from support.running import fail, succeed

MODULE = "pacemaker_utilization"
VM = {"cpu": 2, "hv_memory": 2048}
ROOM = {"cpu": 4, "hv_memory": 8192}
BARE = {"n1": {}, "n2": {}}
PARAMETERS = "instance_attributes"


def entries(**by_name):
    return [{"name": name, "utilization": values} for name, values in by_name.items()]


def change(path, **options):
    """Makes a change, which must be one write, and which a second run must leave alone."""
    options, before = {"cib_file": str(path), **options}, epoch(path)
    result = succeed(MODULE, options, diff=True)
    assert result["changed"]
    assert epoch(path) == before + 1
    content = path.read_bytes()
    assert not succeed(MODULE, options)["changed"]
    assert path.read_bytes() == content
    return result


def refused(path, check=False, **options):
    before = path.read_bytes()
    result = fail(MODULE, {"cib_file": str(path), **options}, check=check)
    assert not result["changed"]
    assert path.read_bytes() == before
    return result


def harm(result):
    return sorted((each["action"], each["resource"]) for each in result["disruptions"])


@pytest.fixture
def two_guests(saved):
    return saved(cib(BARE, vm("vm1", VM), vm("vm2", VM)), running=True)


@pytest.mark.parametrize("check", [False, True])
def test_bare_switch_to_balanced_is_refused(two_guests, check):
    result = refused(two_guests, check, placement_strategy="balanced")
    assert harm(result) == [("stop", "vm1"), ("stop", "vm2")]
    assert "stop vm1 (n1) due to node availability" in result["msg"]
    assert "Give the nodes enough cpu, hv_memory" in result["msg"]


def test_bare_switch_with_allow_disruption_stops_both_guests(two_guests):
    result = change(two_guests, placement_strategy="balanced", allow_disruption=True)
    assert harm(result) == [("stop", "vm1"), ("stop", "vm2")]
    assert [entry["resource"] for entry in result["unplaced"]] == ["vm1", "vm2"]


def test_capacity_and_strategy_arrive_together(two_guests):
    options = {"placement_strategy": "balanced", "nodes": entries(n1=ROOM, n2=ROOM)}
    before = two_guests.read_bytes()
    predicted = succeed(MODULE, {"cib_file": str(two_guests), **options}, check=True, diff=True)
    assert two_guests.read_bytes() == before
    result = change(two_guests, **options)
    assert {**result, "invocation": None} == {**predicted, "invocation": None}
    assert (result["disruptions"], result["unplaced"]) == ([], [])
    assert result["diff"][1]["after"] == {"cpu": "4", "hv_memory": "8192"}
    assert tool(two_guests, "crm_attribute", "-N", "n2", "-z", "-n", "cpu", "-G", "-q").strip() == "4"


def test_the_rest_of_the_cib_and_the_files_mode_stay(saved, tmp_path):
    secret = primitive("r", {"cpu": 1, "ram": 7}, params={"fake": "p&ss <wörd> 'x'\n"}, inner="<!-- why -->")
    path = saved(cib({"n1": {"cpu": 4, "ram": 9}}, "<!-- first -->", secret), running=True)
    path.chmod(0o640)
    link = tmp_path / "link.xml"
    link.symlink_to(path)

    def body():
        return canonicalize(from_file=path, with_comments=True, strip_text=True).partition("<configuration>")[2]

    before = body()
    result = change(link, resources=entries(r={"cpu": 3}))
    assert body() == before.replace('name="cpu" value="1"', 'name="cpu" value="3"') != before
    assert (path.stat().st_mode & 0o777, link.is_symlink()) == (0o640, True)
    assert "p&ss" not in str(result)


def test_same_meaning_is_no_change(saved):
    path = saved(cib({"n1": {"cpu": "08"}}, strategy="Balanced"))
    options = {"nodes": entries(N1={"cpu": "8.0", "gone": None}), "placement_strategy": "balanced", "cpu_factor": 1}
    assert not succeed(MODULE, {"cib_file": str(path), **options})["changed"]


def test_a_move_needs_allow_disruption_and_stickiness_avoids_it(saved):
    options = {"placement_strategy": "balanced", "nodes": entries(n1={"cpu": 2}, n2={"cpu": 16})}
    resources = [primitive(name, {"cpu": 1}) for name in "ab"]
    result = refused(saved(cib(BARE, *resources), running=True), **options)
    assert harm(result) == [("move", "a")]
    assert "resource-stickiness" in result["msg"]
    assert change(saved(cib(BARE, *resources, stickiness=100), running=True), **options)["disruptions"] == []


def test_a_move_in_the_second_transition_is_seen(saved):
    """The first transition only starts b, after which the scheduler finds c a better node."""
    resources = [primitive(name, {"cpu": cpu}) for name, cpu in {"a": 4, "b": 4, "c": 1}.items()]
    path = saved(cib({"n1": {"cpu": 3}, "n2": {"cpu": 5}}, *resources, strategy="balanced"), running=True)
    assert harm(refused(path, nodes=entries(n1={"cpu": 6}, n2={"cpu": 8}))) == [("move", "c")]


def test_a_stop_that_was_coming_anyway_needs_no_allow_disruption(saved):
    path = saved(cib({"n1": {"cpu": 4}}, primitive("r", {"cpu": 1})), running=True)
    tool(path, "crm_resource", "-r", "r", "--meta", "-p", "target-role", "-v", "Stopped")
    assert change(path, placement_strategy="balanced")["disruptions"] == []


@pytest.mark.parametrize(
    "hold",
    [
        ("crm_attribute", "-n", "maintenance-mode", "-v", "true"),
        ("crm_attribute", "-N", "n1", "-n", "maintenance", "-v", "on"),
        ("crm_resource", "-r", "r", "--meta", "-p", "is-managed", "-v", "false"),
    ],
)
def test_maintenance_does_not_hide_a_stop(saved, hold):
    path = saved(cib({"n1": {}}, primitive("r", {"cpu": 1})), running=True)
    tool(path, *hold)
    assert "once it is managed again" in refused(path, placement_strategy="balanced")["msg"]


def test_groups_clones_and_templates(saved):
    resources = [
        primitive("t", tag="template"),
        group("g", primitive("a", template="t"), primitive("b", template="t")),
        clone("c", primitive("p")),
    ]
    path = saved(cib({"n1": {"cpu": 20}}, *resources, strategy="balanced"), running=True)
    result = change(path, resources=entries(b={"cpu": 4}, t={"cpu": 1}, c={"cpu": 2}))
    assert [stored(path, name) for name in "tabp"] == [{"cpu": "1"}, {}, {"cpu": "4"}, {"cpu": "2"}]
    assert result["nodes"][0]["used"] == {"cpu": 7}
    assert harm(refused(path, resources=entries(a={"cpu": 21}))) == [("stop", "a"), ("stop", "b")]
    assert harm(refused(path, resources=entries(c={"cpu": 21}))) == [("stop", "p")]
    assert "Name its members: a, b" in refused(path, resources=entries(g={"cpu": 1}))["msg"]
    assert "inherited from the template 't'" in refused(path, resources=entries(a={"cpu": None}))["msg"]


def test_a_value_in_two_sets_is_set_in_both(saved):
    twice = primitive("r", {"cpu": 1, "ram": 1}, inner=pairs("utilization", "more", {"cpu": 2, "ram": 2}))
    result = change(saved(cib({"n1": {"cpu": 9}}, twice)), resources=entries(r={"cpu": 3, "ram": None}))
    assert result["nodes"][0]["used"] == {"cpu": 3}


def test_a_shared_set_is_rescaled_once_but_not_set(saved):
    resources = [primitive("a", {"cpu": 1}), primitive("b", inner='<utilization id-ref="a-u"/>')]
    path = saved(cib({"n1": {"cpu": 4}}, *resources))
    assert "'a-u' is shared through id-ref" in refused(path, resources=entries(a={"cpu": 2}))["msg"]
    result = change(path, cpu_factor=10, resources=entries(a={"ram": 5}))
    assert result["nodes"][0]["used"] == {"cpu": 2, "ram": 5}


def test_remote_node_gets_an_entry(saved):
    path = saved(cib({"n1": {}}, primitive("far", agent="pacemaker:remote")), running=True)
    result = change(path, nodes=entries(far={"cpu": 6}))
    assert (result["nodes"][0]["name"], result["nodes"][0]["capacity"]) == ("far", {"cpu": 6})


def test_capacity_from_facts(saved):
    path = saved(cib(BARE))
    facts = {"processor_vcpus": 8, "memtotal_mb": 16000}
    hosts = [
        {"name": "192.0.2.1", "facts": {**facts, "hostname": "n1"}},
        {"name": "other", "node": "n2", "facts": facts, "reserved": {"cpu": 0.5, "hv_memory": None}},
    ]
    change(path, hosts=hosts, nodes=entries(n2={"host_memory": 100}), cpu_factor=2)
    assert stored(path, "n1") == {"cpu": "14", "host_memory": "15488", "hv_memory": "15488"}
    assert stored(path, "n2") == {"cpu": "15", "host_memory": "100"}


def test_factor_scales_everything_and_can_be_changed(saved):
    resources = [primitive("t", {"cpu": 1}, tag="template"), primitive("heir", template="t"), primitive("half")]
    path = saved(cib({"n1": {"cpu": 2, "ram": 7}}, *resources, strategy="balanced"), running=True)

    def cpus():
        return [stored(path, name)["cpu"] for name in ("n1", "t", "half")]

    result = change(path, cpu_factor=10, resources=entries(half={"cpu": 0.5}))
    assert (cpus(), result["nodes"][0]["remaining"]) == (["20", "10", "5"], {"cpu": 0.5, "ram": 7})
    assert stored(path, None)["cnf-tuning-cpu-factor"] == "10"
    change(path, resources=entries(half={"cpu": 0.7}))
    change(path, cpu_factor=1000)
    assert cpus() == ["2000", "1000", "700"]
    assert "resource half = 0.7: cannot be represented with cpu_factor 1" in refused(path, cpu_factor=1)["msg"]
    change(path, cpu_factor=1, resources=entries(half={"cpu": 1}))
    assert cpus() == ["2", "1", "1"]


def test_factor_gives_misread_halves_their_meaning(saved):
    halves = [primitive(name, {"cpu": 0.5}) for name in "abc"]
    path = saved(cib({"n1": {"cpu": 1}}, *halves, strategy="balanced"), running=True)
    assert harm(refused(path, cpu_factor=10)) == [("stop", "c")]


def test_factor_turns_off_what_would_undo_it(saved):
    resources = [
        node_agent(),
        vm("t", tag="template"),
        primitive("vm1", VM, template="t"),
        vm("vm2", VM, params={"autoset_utilization_cpu": "true", "unset_utilization_cpu": "true"}),
    ]
    path = saved(cib({"n1": ROOM}, *resources), running=True)
    assert harm(refused(path, cpu_factor=10)) == [("restart", "nu"), ("restart", "vm1"), ("restart", "vm2")]
    assert "lets nu write whole CPUs" in refused(path, cpu_factor=10, manage_agents=False)["msg"]
    change(path, cpu_factor=10, allow_disruption=True)
    assert [stored(path, name, PARAMETERS) for name in ("nu", "t", "vm1", "vm2")] == [
        {"utilization_cpu": "false"},
        {"autoset_utilization_cpu": "false"},
        {},
        {"autoset_utilization_cpu": "false", "unset_utilization_cpu": "false"},
    ]


def test_agents_are_turned_off_only_for_values_that_change(saved):
    path = saved(cib({"n1": {"cpu": 4, "hv_memory": 0}}, node_agent(), vm("vm1", VM), vm("vm2", VM)))
    change(path, nodes=entries(n1=ROOM), resources=entries(vm1={"cpu": 2, "hv_memory": None}))
    assert [stored(path, name, PARAMETERS) for name in ("nu", "vm1", "vm2")] == [
        {"utilization_hv_memory": "false"},
        {"autoset_utilization_hv_memory": "false"},
        {},
    ]
    assert stored(path, "vm1") == {"cpu": "2"}
    change(path, resources=entries(vm2={"cpu": 1}), manage_agents=False)
    assert stored(path, "vm2", PARAMETERS) == {}


def test_all_faults_are_reported_at_once(two_guests):
    result = refused(
        two_guests,
        cpu_factor=10,
        nodes=entries(n3=ROOM, n1={"hv_memory": "8G", "cpu": 4}),
        resources=entries(vm3=VM, vm1={"cpu": 0.25, "ram": 2**31, "disk": 1.5}),
    )
    assert sorted(problem["variable"] for problem in result["problems"]) == [
        "nodes[0].name",
        "nodes[1].utilization.hv_memory",
        "resources[0].name",
        "resources[1].utilization.cpu",
        "resources[1].utilization.disk",
        "resources[1].utilization.ram",
    ]
    assert "'n3': is not a node of the cluster" in result["msg"]
    assert "'vm3': is not a resource of the cluster" in result["msg"]
    assert "Use a cpu_factor that is a multiple of 4" in result["msg"]
