"""The rules of marks and of planning again, on a resource in memory and a virtual clock."""

import re
from types import SimpleNamespace

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._core.task import Task
from ansible_collections.cnf.tuning.plugins.module_utils._core.waiting import RequestError, Waiter
from ansible_collections.cnf.tuning.plugins.module_utils._openstack import ownership
from ansible_collections.cnf.tuning.plugins.module_utils._openstack.network_rules import pools_without
from ansible_collections.cnf.tuning.plugins.module_utils._openstack.writes import Tagger, plan_resources
from hypothesis import given
from hypothesis import strategies as st

CLOUD = SimpleNamespace(retry_timeout=90, forget=lambda: None)


def carried_out(planner, on_sleep=lambda: None):
    """The virtual seconds that it took."""
    slept = []
    waiter = Waiter(now=lambda: sum(slept), sleep=lambda seconds: (slept.append(seconds), on_sleep()))
    plan_resources(task := Task(waiter=waiter), CLOUD, [planner])
    task.plan.apply()
    return sum(slept)


def tagger(steps, tags, holder):
    return Tagger(steps, "thing", ownership.Tags(tags, holder), tags.add, tags.discard)


def test_the_stored_format_stays_as_it_is():
    holder = ownership.holder_of("0a1b", "clusters/demo")
    assert ownership.user(holder) == "cnf_tuning:user:0a1b:clusters:demo"
    assert ownership.leaving(holder) == "cnf_tuning:leaving:0a1b:clusters:demo"
    assert ownership.added("spec", "hw:pmu") == "cnf_tuning:added:spec:hw:pmu"
    assert ownership.description(holder) == "Created by cnf.tuning for 0a1b:clusters:demo"


@given(st.text(min_size=1, max_size=300) | st.text("a.", min_size=180, max_size=300))
def test_any_subject_gives_marks_that_the_cloud_takes_and_that_are_found_again(subject):
    project = "f" * 64
    holder = ownership.holder_of(project, subject)
    made = [ownership.added("new-aggregate", subject), ownership.user(holder), ownership.leaving(holder)]
    assert all(re.fullmatch(r"[A-Za-z0-9_:. -]{1,255}", mark) for mark in made)
    assert len(ownership.description(holder)) <= 255
    assert ownership.Tags(made, holder).has_added("new-aggregate", subject)
    assert ownership.Tags(made[:2], "stranger").other_projects == {project}


def test_a_cluster_that_joins_just_before_the_leavers_mark_saves_the_resource():
    tags, deleted = {ownership.user("a")}, []

    def plan(steps):
        found = tagger(steps, tags, "a")
        found.put = lambda mark: tags.update({ownership.user("b"), mark})

        def undo():
            if not found.tags.others:
                steps.add("thing", {}, None, deleted.append, True)
            return not found.tags.others

        found.leave(undo)

    carried_out(plan)
    assert (tags, deleted) == ({ownership.user("b")}, [])


@pytest.mark.parametrize(("leaver_lives", "seconds"), [(True, 0.5), (False, 15)])
def test_a_cluster_that_joins_waits_for_a_leaver_but_not_for_ever(leaver_lives, seconds):
    tags = {ownership.user("a"), ownership.leaving("a")}

    def plan(steps):
        found = tagger(steps, tags, "b")
        found.stay()
        found.add(ownership.user("b"))

    assert carried_out(plan, on_sleep=tags.clear if leaver_lives else lambda: None) == seconds
    assert ownership.user("b") in tags


@pytest.mark.parametrize(("status", "tries"), [(400, {1}), (403, {1}), (409, {6}), (503, range(20, 45))])
def test_how_often_a_refused_write_is_tried(status, tries):
    sent = []

    def write():
        sent.append(status)
        raise RequestError("refused", status)

    with pytest.raises(RequestError):
        carried_out(lambda steps: steps.add("thing", None, {}, write))
    assert len(sent) in tries


def test_a_write_that_never_holds_ends_the_run():
    with pytest.raises(Failure, match="keeps being undone"):
        carried_out(lambda steps: steps.add("thing", None, {}, lambda: None))


@pytest.mark.parametrize(("gateway", "ranges"), [(1, [(2, 9)]), (5, [(1, 4), (6, 9)]), (9, [(1, 8)]), (20, [(1, 9)])])
def test_a_new_gateway_is_cut_out_of_the_pools(gateway, ranges):
    def pools(pairs):
        return [{"start": f"192.0.2.{start}", "end": f"192.0.2.{end}"} for start, end in pairs]

    assert pools_without(pools([(1, 9)]), f"192.0.2.{gateway}") == pools(ranges)
