"""Which of a play's hosts does what for the role."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._pacemaker.election import turn

PLAY = ["n10", "n2", "n1"]
NOTHING = [[], [], "", None]
NOTES = {name: {"_pacemaker_utilization_host": {"name": name, "facts": {"memtotal_mb": 1}}} for name in PLAY}


def turns(alive=PLAY, hostvars=NOTES, members=PLAY, from_facts=False, settings=NOTHING):
    return {host: turn(host, PLAY, alive, hostvars, members, from_facts, settings) for host in alive}


def who(duty, **how):
    return [host for host, duties in turns(**how).items() if duties[duty]]


def test_with_nothing_to_set_the_last_host_only_reads():
    assert (who("reads"), who("writes"), who("gives_facts")) == (["n1"], [], [])


@pytest.mark.parametrize("value", [[{"name": "n1"}], "default", 10, 0])
def test_any_setting_makes_the_last_host_write(value):
    assert (who("writes", settings=[*NOTHING, value]), who("reads", settings=[*NOTHING, value])) == (["n1"], [])


@pytest.mark.parametrize(("from_facts", "givers", "writers"), [("yes", PLAY, ["n1"]), ("false", [], [])])
def test_a_boolean_may_be_text(from_facts, givers, writers):
    assert (who("gives_facts", from_facts=from_facts), who("writes", from_facts=from_facts)) == (givers, writers)


@pytest.mark.parametrize("members", [["n2", "n10", "not in the play"], "n2,n10", "n2, n10"])
def test_only_the_clusters_hosts_take_part_in_the_order_of_the_play(members):
    how = {"members": members, "from_facts": True}
    assert (who("gives_facts", **how), who("writes", **how)) == (["n10", "n2"], ["n2"])
    assert [entry["name"] for entry in turns(**how)["n2"]["hosts"]] == ["n10", "n2"]


def test_a_failed_host_is_listed_without_facts():
    last = turns(alive=["n10", "n2"], from_facts=True)["n2"]
    assert (last["writes"], last["hosts"][-1]) == (True, {"name": "n1", "facts": {}})


def test_a_host_that_was_not_asked_for_facts_is_left_out():
    last = turns(hostvars={**NOTES, "n2": {}}, from_facts=True)["n1"]
    assert [entry["name"] for entry in last["hosts"]] == ["n10", "n1"]


def test_facts_from_an_earlier_use_of_the_role_are_not_written():
    assert turns(settings=["balanced"])["n1"]["hosts"] == []
