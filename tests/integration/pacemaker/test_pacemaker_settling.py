"""What happens around a write to a running cluster. A shadow CIB stands in for it, and acts only when told to."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._core.task import Task
from ansible_collections.cnf.tuning.plugins.module_utils._core.waiting import Waiter
from ansible_collections.cnf.tuning.plugins.module_utils._pacemaker import converge, stores
from support.cibs import cib, epoch, node_agent, primitive, start_resources, stored, vm

FULL = cib({"n1": {"cpu": 1}}, primitive("r", {"cpu": 2}), strategy="balanced").replace("<cib ", '<cib dc-uuid="1" ')
WITH_AGENT = cib({"n1": {"cpu": 1}}, node_agent()).replace("<cib ", '<cib dc-uuid="1" ')
GROW = {"cib_file": None, "nodes": [{"name": "n1", "utilization": {"cpu": 2}}], "timeout": 2}


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    def open_running(tools, _cib_file):
        store = stores.Cluster(tools)
        store.is_running = True
        return store

    monkeypatch.setenv("CIB_shadow", "test")
    monkeypatch.setenv("CIB_shadow_dir", str(tmp_path))
    monkeypatch.setattr(converge, "open_store", open_running)
    path = tmp_path / "shadow.test"
    path.write_text(FULL)
    return path


def task_with(meanwhile, **options):
    """A task and its options. It has a virtual clock, and calls `meanwhile` whenever it would sleep."""
    slept, params = [], {**GROW, **options}
    task = Task.of(params)
    task.waiter = Waiter(lambda: sum(slept), lambda seconds: (slept.append(seconds), meanwhile()), print)
    return task, params


@pytest.mark.parametrize("timeout", [0, 2])
def test_a_time_out_names_what_is_left(cluster, timeout):
    task, params = task_with(lambda: None, timeout=timeout)
    with pytest.raises(Failure, match=rf"Timed out after {timeout} s .*: Start r \(n1\)"):
        converge.converge(task, params)
    assert task.waiter.now() == timeout
    assert [change.done for change in task.plan.changes] == [True]
    assert stored(cluster, "n1") == {"cpu": "2"}


def test_a_value_overwritten_while_the_cluster_settles_is_reported(cluster):
    with pytest.raises(Failure, match="then overwritten: cpu in the utilization of node n1 is no longer 2"):
        converge.converge(*task_with(lambda: cluster.write_text(FULL)))


def test_a_removed_value_that_comes_back_is_reported(cluster):
    task, params = task_with(
        lambda: cluster.write_text(FULL), nodes=[], resources=[{"name": "r", "utilization": {"cpu": None}}]
    )
    with pytest.raises(Failure, match="then overwritten: cpu in the utilization of resource r is back"):
        converge.converge(task, params)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('dc-uuid="1"', "", "has not elected a controller"), ('have-quorum="1"', 'have-quorum="0"', "has no quorum")],
)
def test_a_cluster_that_does_not_know_its_state_is_not_changed(cluster, old, new, message):
    cluster.write_text(FULL.replace(old, new))
    with pytest.raises(Failure, match=message):
        converge.converge(*task_with(lambda: None))
    assert stored(cluster, "n1") == {"cpu": "1"}


def test_a_running_agent_is_restarted_before_the_values_change(cluster):
    cluster.write_text(WITH_AGENT)
    seen, before = [], epoch(start_resources(cluster))

    def restart():
        seen.append((stored(cluster, "nu", "instance_attributes"), stored(cluster, "n1")))
        start_resources(cluster)

    result = converge.converge(*task_with(restart, cpu_factor=10, allow_disruption=True))
    assert seen == [({"utilization_cpu": "false"}, {"cpu": "1"})]
    assert (stored(cluster, "n1"), epoch(cluster)) == ({"cpu": "20"}, before + 2)
    assert [(each["action"], each["resource"]) for each in result["disruptions"]] == [("restart", "nu")]


@pytest.mark.parametrize("text", [WITH_AGENT, WITH_AGENT.replace(node_agent(), vm("vm1"))], ids=["node", "guest"])
def test_a_rerun_waits_for_the_restart_that_an_earlier_run_left_due(cluster, text):
    cluster.write_text(text)
    start_resources(cluster)
    options = {"cpu_factor": 10, "allow_disruption": True}
    for awaited in ("the cluster to act on the change", "agents to restart"):
        with pytest.raises(Failure, match=f"Timed out after 0 s waiting for {awaited}: Restart"):
            converge.converge(*task_with(lambda: None, **options, timeout=0))
        assert stored(cluster, "n1") == {"cpu": "1"}
    converge.converge(*task_with(lambda: start_resources(cluster), **options))
    assert stored(cluster, "n1") == {"cpu": "20"}
