"""The forms that differ between Pacemaker's versions, of which the integration tests meet only one."""

from xml.etree import ElementTree

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._pacemaker.cib import parse
from ansible_collections.cnf.tuning.plugins.module_utils._pacemaker.planning import Planner
from ansible_collections.cnf.tuning.plugins.module_utils._pacemaker.request import check_request
from ansible_collections.cnf.tuning.plugins.module_utils._pacemaker.simulation import Action, Assignment, read_output
from support.cibs import ONLINE, cib, pairs, primitive


@pytest.mark.parametrize(
    ("bullet", "function"),
    [("", "native_assign_node"), ("", "pcmk__finalize_assignment"), ("  * ", "pcmk__assign_resource")],
    ids=["2.0", "2.1", "3.0"],
)
def test_output_of_each_version(bullet, function):
    found = read_output(
        f"{bullet}Stop\t(ocf:pacemaker:Dummy):\t Started n1 (unmanaged)\n"
        f"{bullet}Original: n1 capacity: cpu=8 big cpu=3\n"
        f"{bullet}{function}: web:0 utilization on n1: cpu=2\n"
        f"{bullet}Remaining: n1 capacity: cpu=6 big cpu=3\n"
        f"{bullet or ' * '}Migrate    web:0    ( n2 -> n1 )  \n",
        ["cpu", "big cpu"],
    )
    assert (found.capacity, found.remaining) == ({"n1": {"cpu": 8, "big cpu": 3}}, {"n1": {"cpu": 6, "big cpu": 3}})
    assert found.assigned == {"web:0": Assignment("n1", {"cpu": 2})}
    assert found.actions == [Action("Migrate", "web", "n2 -> n1")]


@pytest.mark.parametrize(
    ("line", "blocked"),
    [
        (" * Start   r\t(n1 - blocked)", True),
        (" * Start      r    ( n1 )   blocked", True),
        ("  * Start      r    ( n1 )  due to no quorum (blocked)", True),
        (" * Start   r\t(n1)", False),
    ],
)
def test_blocked_actions(line, blocked):
    assert [action.is_blocked for action in read_output(line, []).actions] == [blocked]


@pytest.mark.parametrize(
    ("attributes", "state"),
    [
        ('in_ccm="1700000000" crmd="1700000001"', "online"),
        ('in_ccm="1700000000" crmd="0"', "offline"),
        ('in_ccm="true" crmd="offline"', "offline"),
        ('remote_node="true" in_ccm="true"', "online"),
        ('remote_node="true" in_ccm="0"', "offline"),
    ],
)
def test_node_states(attributes, state):
    assert parse(cib({"n1": {}}).replace(ONLINE, attributes).encode(), "test").node_state("n1") == state


def plan(text, **params):
    problems = Problems()
    planner = Planner(parse(text.encode(), "test"), check_request(params, problems), problems).plan()
    return planner, " ".join(map(str, problems.errors))


def test_transient_capacity_is_not_fought():
    transient = f'<transient_attributes id="1">{pairs("utilization", "t", {"cpu": 4})}</transient_attributes>'
    text = cib({"n1": {}}).replace(f"{ONLINE}/>", f"{ONLINE}>{transient}</node_state>")
    assert "has a transient value" in plan(text, nodes=[{"name": "n1", "utilization": {"cpu": 1}}])[1]
    assert "has a transient cpu" in plan(text, cpu_factor=10)[1]


def test_a_value_under_a_rule_is_not_set():
    ruled = pairs("utilization", "night", {"cpu": 1}, inner='<rule id="when"/>')
    text = cib({}, primitive("r", inner=ruled))
    assert "the set 'night' has a rule" in plan(text, resources=[{"name": "r", "utilization": {"cpu": 2}}])[1]


def test_patch_has_all_version_fields_and_unused_ids():
    """The newest Pacemaker rejects a version that lacks a field."""
    text = cib({}, primitive("r"), primitive("r-utilization"))
    planner, errors = plan(text, resources=[{"name": "r", "utilization": {"cpu": 2}}])
    patch = ElementTree.fromstring(planner.editor.patch((1, 5, 7)))
    assert errors == ""
    assert [each.attrib for each in patch.find("version")] == [
        {"admin_epoch": "1", "epoch": "5", "num_updates": "7"},
        {"admin_epoch": "1", "epoch": "6", "num_updates": "0"},
    ]
    assert [each.get("id") for each in patch.iterfind("change/utilization")] == ["r-utilization-1"]
