"""The playbook as a user runs it, on a file."""

import os
import re
import sys

import yaml
from support.cibs import cib, epoch, primitive, stored, vm
from support.manual import example, lines_not_in
from support.needs import CHECKOUT
from support.running import run_playbook

PLAYBOOK = "cnf.tuning.pacemaker_utilization"
LOCAL = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}


def inventory(path, hosts):
    file = path.with_name("inventory.yml")
    variables = {**LOCAL, "pacemaker_utilization_cib_file": str(path)}
    file.write_text(yaml.safe_dump({"all": {"hosts": hosts, "vars": variables}}))
    return file


def test_example_prints_the_table_of_the_manual(saved):
    path = saved(cib({"node1": {}, "node2": {}}, vm("vm1"), primitive("web")))
    variables = f"@{CHECKOUT}/docs/examples/pacemaker.yml"
    played = run_playbook(PLAYBOOK, "-i", inventory(path, {"node1": {}, "node2": {}}), "-e", variables)
    assert (played.code, played.changed) == (0, 1), played.output
    assert lines_not_in(played.output, example("how-to/manage-pacemaker-capacity.md", "text")) == []


def test_the_manuals_play_takes_capacity_from_the_host(saved, tmp_path):
    path = saved(cib({"cluster": {}}, primitive("r", {"cpu": 1})))
    (tmp_path / "play.yml").write_text(example("how-to/manage-pacemaker-capacity.md", "tasks").text)
    played = run_playbook(tmp_path / "play.yml", "-i", inventory(path, {"cluster": {"ansible_become": False}}))
    assert (played.code, played.changed) == (0, 1), played.output
    assert 'name="host_memory"' in path.read_text()


def test_hosts_in_batches_make_one_write(saved):
    path = saved(cib({"n1": {}, "n2": {}}, primitive("r", {"cpu": 1})), running=True)
    before = epoch(path)
    hosts = {
        "a": {"pacemaker_utilization_node_name": "n1", "pacemaker_utilization_reserved": {"cpu": 0}},
        "n2": {},
    }
    role = {"role": PLAYBOOK, "pacemaker_utilization_from_facts": True, "pacemaker_utilization_strategy": "balanced"}
    play = path.with_name("play.yml")
    play.write_text(yaml.safe_dump([{"hosts": "all", "serial": 1, "gather_facts": False, "roles": [role]}]))
    played = run_playbook(play, "-i", inventory(path, hosts))
    assert (played.code, played.changed, epoch(path)) == (0, 1, before + 1), played.output
    assert [int(stored(path, node)["cpu"]) for node in ("n1", "n2")] == [os.cpu_count(), os.cpu_count() - 1]


def test_a_failed_host_stops_the_write(saved):
    text = cib({"n1": {}, "n2": {}})
    path = saved(text)
    hosts = inventory(path, {"n1": {}, "n2": {"ansible_python_interpreter": "/nonexistent"}})
    played = run_playbook(PLAYBOOK, "-i", hosts, "-e", "pacemaker_utilization_from_facts=true")
    assert "has no processor_vcpus for n2" in " ".join(played.output.split())
    assert path.read_text() == text


def test_a_refusal_is_the_only_failure(saved):
    path = saved(cib({"n1": {}, "n2": {}}, primitive("r", {"cpu": 1})), running=True)
    hosts = inventory(path, {"n1": {}, "n2": {}})
    played = run_playbook(PLAYBOOK, "-i", hosts, "-e", "pacemaker_utilization_strategy=balanced")
    assert "would stop r" in " ".join(played.output.split())
    assert played.output.count("failed=1") == 1


def test_hosts_given_as_text_are_names_and_not_substrings(saved):
    path = saved(cib({"db-n1": {}}))
    hosts = inventory(path, {"db-n1": {}, "n1": {}})
    played = run_playbook(PLAYBOOK, "-i", hosts, "-e", "pacemaker_utilization_hosts=db-n1")
    assert played.code == 0, played.output
    assert re.findall(r"(?m)^ok: \[(.+)\] =>", played.output) == ["db-n1"]
