"""pacemaker_utilization_info against the real crm_simulate."""

import re

import pytest
from support.cibs import cib, clone, group, node_agent, pairs, primitive, vm
from support.running import succeed

VM = {"cpu": 2, "hv_memory": 2048}
BARE = {"n1": {}, "n2": {}}
QUIET = {f"autoset_utilization_{name}": "false" for name in ("cpu", "host_memory", "hv_memory")}


@pytest.fixture
def info(saved):
    def read(text, running=False):
        path = saved(text, running)
        before = path.read_bytes()
        result = succeed("pacemaker_utilization_info", {"cib_file": str(path)})
        assert not result["changed"]
        assert path.read_bytes() == before
        return result

    return read


def placed(result):
    return {node["name"]: node["resources"] for node in result["nodes"]}


def at_fault(result):
    return {entry["resource"]: entry["attributes"] for entry in result["unplaced"]}


def found(result, kind):
    return [(each["attribute"], each["subjects"]) for each in result["findings"] if each["kind"] == kind]


def test_default_strategy_starts_everything_and_ignores_demands(info):
    result = info(cib(BARE, vm("vm1", VM), vm("vm2", VM)))
    assert placed(result) == {"n1": ["vm1"], "n2": ["vm2"]}
    assert result["unplaced"] == []
    assert result["nodes"][0]["used"] == VM
    assert found(result, "ignored") == [(None, ["vm1", "vm2"])]


def test_without_capacity_only_the_resource_without_demand_starts(info):
    result = info(cib(BARE, vm("vm1", VM), vm("vm2", VM), primitive("ip"), strategy="balanced"))
    assert placed(result) == {"n1": ["ip"], "n2": []}
    assert at_fault(result) == {"vm1": ["cpu", "hv_memory"], "vm2": ["cpu", "hv_memory"]}
    assert found(result, "undefined") == [(name, ["n1", "n2"]) for name in ("cpu", "host_memory", "hv_memory")]
    assert found(result, "ignored") == []


@pytest.mark.parametrize(("capacity", "remaining"), [({"cpu": 8}, None), ({"cpu": 8, "hv_memory": 0}, 0)])
def test_undefined_is_told_from_zero(info, capacity, remaining):
    result = info(cib({"n1": capacity}, vm("vm1", VM, params=QUIET), strategy="balanced"))
    assert at_fault(result) == {"vm1": ["hv_memory"]}
    shortfall = {"node": "n1", "attribute": "hv_memory", "needed": 2048, "remaining": remaining}
    assert result["unplaced"][0]["shortfalls"] == [shortfall]
    assert [each["kind"] for each in result["findings"]] == ["undefined" if remaining is None else "hv_memory_zero"]


def test_kvm_guest_on_a_node_that_the_agent_gave_no_hv_memory(info):
    result = info(cib({"n1": {"hv_memory": 0}}, vm("vm1", {"hv_memory": 4096}), strategy="balanced"))
    line = "vm1 fits on no node: hv_memory (needs 4096, 0 left on n1)."
    assert line in result["table"]
    assert f"unplaced: {line}" in result["warnings"]
    assert any("on KVM" in warning for warning in result["warnings"])


def test_with_capacity_one_guest_goes_to_each_node(info):
    room = {"cpu": 4, "hv_memory": 8192}
    guests = [vm(name, VM, params=QUIET) for name in ("vm1", "vm2")]
    result = info(cib({"n1": room, "n2": room}, *guests, strategy="balanced"))
    assert result["nodes"][1] == {
        "name": "n2",
        "state": "online",
        "capacity": room,
        "used": VM,
        "remaining": {"cpu": 2, "hv_memory": 6144},
        "resources": ["vm2"],
    }
    assert placed(result)["n1"] == ["vm1"]
    assert result["table"][3].split() == ["n1", "online", "hv_memory", "8192", "2048", "6144"]
    assert result["warnings"] == []


def test_halves_consume_nothing(info):
    result = info(cib({"n1": {"cpu": 1}}, *(primitive(name, {"cpu": 0.5}) for name in "abcd"), strategy="balanced"))
    assert placed(result) == {"n1": list("abcd")}
    assert result["nodes"][0]["remaining"] == {"cpu": 1}
    assert found(result, "misread") == [("cpu", [name]) for name in "abcd"]


def test_tenths_are_counted(info):
    result = info(cib({"n1": {"cpu": 10}}, *(primitive(name, {"cpu": 5}) for name in "abc"), strategy="balanced"))
    assert placed(result) == {"n1": ["a", "b"]}
    assert at_fault(result) == {"c": ["cpu"]}


@pytest.mark.parametrize(("strategy", "counts"), [("utilization", [2, 2]), ("balanced", [0, 4]), ("minimal", [4, 0])])
def test_placement_is_the_schedulers(info, strategy, counts):
    resources = [primitive(name, {"cpu": 1}) for name in "abcd"]
    result = info(cib({"n1": {"cpu": 4}, "n2": {"cpu": 8}}, *resources, strategy=strategy))
    assert [len(node["resources"]) for node in result["nodes"]] == counts


def test_misread_values_are_shown_as_the_scheduler_reads_them(info):
    demand = {"a": "1.5", "b": "8G", "c": "512 M", "d": "-2", "e": "007", "disk space": "3"}
    result = info(cib({"n1": dict.fromkeys(demand, 1000)}, primitive("r", demand), strategy="balanced"))
    assert result["nodes"][0]["used"] == {"a": 1, "b": 8, "c": 512, "d": -2, "e": 7, "disk space": 3}
    assert sorted(attribute for attribute, _ in found(result, "misread")) == list("abcd")
    assert any("reads b='8G' in the utilization of resource r as 8" in warning for warning in result["warnings"])


def test_group_members_must_share_a_node(info):
    members = [primitive("a", {"cpu": 3}), primitive("b", {"cpu": 3}), primitive("c")]
    result = info(cib({"n1": {"cpu": 4}, "n2": {"cpu": 4}}, group("g", *members), strategy="balanced"))
    assert at_fault(result) == {"b": ["cpu"], "c": []}
    assert "c stays stopped, since it depends on a resource that does not fit." in result["table"]


def test_clone_that_fits_on_some_nodes(info):
    nodes = {"n1": {"cpu": 2, "ram": 1}, "n2": {"cpu": 1, "ram": 5}, "n3": {"cpu": 9, "ram": 5}}
    result = info(cib(nodes, clone("c", primitive("p", {"cpu": 2, "ram": 1})), strategy="balanced"))
    assert [len(node["resources"]) for node in result["nodes"]] == [1, 0, 1]
    assert result["table"][-1] == "p (1 of 3 instances) fits on no node: cpu (needs 2, 1 left on n2)."


def test_template_demand_counts_unless_overridden(info):
    resources = [
        primitive("t", {"cpu": 5, "ram": 1}, tag="template"),
        primitive("heir", template="t"),
        primitive("small", {"cpu": 1}, template="t"),
    ]
    result = info(cib({"n1": {"cpu": 4, "ram": 4}, "n2": {"cpu": 4}}, *resources, strategy="balanced"))
    assert at_fault(result) == {"heir": ["cpu"]}
    assert result["nodes"][0]["used"] == {"cpu": 1, "ram": 1}
    assert found(result, "undefined") == [("ram", ["n2"])]


def test_what_is_stopped_for_another_reason_is_not_unplaced(info):
    resources = [primitive("off", {"cpu": 9}, meta={"target-role": "Stopped"}), primitive("banned", {"cpu": 9})]
    ban = '<rsc_location id="ban" rsc="banned" node="n1" score="-INFINITY"/>'
    assert info(cib({"n1": {"cpu": 1}}, *resources, strategy="balanced", constraints=ban))["unplaced"] == []


def test_only_nodes_that_may_run_the_resource_are_blamed(info):
    nodes = {"n1": {"cpu": 1, "ram": 9}, **{name: {"cpu": 9, "ram": 1} for name in ("n2", "n3", "n4")}}
    ban = '<rsc_location id="ban" rsc="r" node="n2" score="-INFINITY"/>'
    resource = primitive("r", {"cpu": 2, "ram": 2})
    result = info(cib(nodes, resource, strategy="balanced", constraints=ban, standby=["n3"], offline=["n4"]))
    assert at_fault(result) == {"r": ["cpu"]}
    assert [node["state"] for node in result["nodes"]] == ["online", "online", "standby", "offline"]


def test_bundle_replicas_are_not_listed_as_nodes(info):
    inner = primitive("p")
    bundle = f'<bundle id="b"><docker image="x" replicas="1"/><network control-port="3121"/>{inner}</bundle>'
    result = info(cib({"n1": {"cpu": 4}}, bundle, primitive("r", {"cpu": 1})))
    assert list(placed(result)) == ["n1"]
    assert found(result, "undefined") == []


def test_agents_that_will_overwrite(info):
    resources = [
        node_agent(utilization_cpu="false", utilization_hv_memory="Yes"),  # to the agent, Yes is not true
        vm("vm1"),
        vm("vm2", {"cpu": 1}, params={**QUIET, "unset_utilization_cpu": "true"}),
    ]
    result = info(cib({"n1": {"cpu": 4}}, *resources, strategy="balanced"))
    assert found(result, "agent_overwrites") == [("cpu", ["vm2"]), ("host_memory", ["nu"]), (None, ["vm1"])]
    assert any("hv_memory is not defined on n1 (VirtualDomain will add it to vm1)" in w for w in result["warnings"])


def test_node_agent_without_a_monitor(info):
    result = info(cib(BARE, node_agent(monitor=False)))
    assert [each["kind"] for each in result["findings"]] == ["agent_idle"]


def test_misspelt_strategy(info):
    result = info(cib(BARE, primitive("r", {"cpu": 1}), strategy="balance"))
    assert (result["placement_strategy"], placed(result)["n1"]) == ("default", ["r"])
    assert found(result, "unknown_strategy")


def test_rules_are_evaluated_by_the_scheduler(info):
    past = '<rule id="past" score="0"><date_expression id="d" operation="lt" end="2001-01-01"/></rule>'
    old = pairs("utilization", "old", {"cpu": 99}, 'score="9"', past)
    result = info(cib({"n1": {"cpu": 4}}, primitive("r", {"cpu": 1}, inner=old), strategy="balanced"))
    assert result["nodes"][0]["remaining"] == {"cpu": 3}


def test_configuration_without_status(info):
    text = cib({"n1": {"cpu": 1}}, primitive("r", {"cpu": 2}), strategy="balanced")
    result = info(re.sub("<status>.*</status>", "", text))
    assert (at_fault(result), result["nodes"][0]["state"]) == ({"r": ["cpu"]}, "unknown")
    assert found(result, "no_status")


@pytest.mark.parametrize(
    ("options", "kind"), [({"standby": ["n1"]}, "no_node"), ({"properties": {"maintenance-mode": "true"}}, "unmanaged")]
)
def test_what_cannot_be_known_is_said(info, options, kind):
    assert found(info(cib({"n1": {"cpu": 1}}, primitive("r", {"cpu": 2}), strategy="balanced", **options)), kind)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_saved_on_windows(saved, encoding):
    path = saved("")
    path.write_bytes(cib({"n1": {"cpu": 3}}).replace("\n", "\r\n").encode(encoding))
    assert succeed("pacemaker_utilization_info", {"cib_file": str(path)})["nodes"][0]["capacity"] == {"cpu": 3}
