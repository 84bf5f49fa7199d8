"""The roles' own variables beside the playbooks, and a playbook that is killed."""

import json
import os
import signal
import subprocess
import time

import pytest
from support.locks import after_own_writes, wait_until_unlocked
from support.running import playbook_command, run_playbook
from support.sites import example_site, play, playbook, site_arguments, words

CLUSTER = {"cnf_cluster": {"name": "demo"}}
SHOP = {"namespace": "shop", "tier": "free"}


def test_a_roles_own_variables_are_checked_and_applied_and_never_delete(tenants_lab, tmp_path):
    lab, site = tenants_lab, {**CLUSTER, "quota_policy_projects": [SHOP]}
    (tmp_path / "hosts.yml").write_text("all: {hosts: {localhost: {quota_policy_state: absent}}}")

    def refused(*arguments, name="deploy"):
        mark = lab.requests.mark()
        played = play(name, site, tmp_path, *arguments)
        assert (played.code, lab.requests.writes_since(mark)) == (2, []), played.output
        return words(played)

    assert play("deploy", site, tmp_path).code == 0
    assert lab.guest.list("ResourceQuota", "shop")

    output = refused("-i", tmp_path / "hosts.yml", "-e", "workload_state=absent workload_entry=x cfs_audit_source=y")
    for fault in ("quota_policy_state = ", "workload_state = ", "workload_entry: is not", "cfs_audit_source: value"):
        assert output.count(fault) == 1, output
    assert "would make a teardown deploy" in refused("-e", "quota_policy_state=present", name="teardown")
    kept = json.loads((tmp_path / "reports" / "clusters_demo_deploy.last-passed.json").read_text())
    assert kept["projects"][0]["namespace"] == "shop"

    proved = play("deploy", site, tmp_path, "-v", "-e", "quota_policy_prove=true")
    assert (proved.code, proved.changed, "proof:" in proved.output) == (0, 0, True), proved.output

    task = {"include_role": {"name": "cnf.tuning.quota_policy"}}
    own = {**CLUSTER, "cnf_projects": [SHOP], "quota_policy_state": "absent", "quota_policy_project": []}
    (tmp_path / "own.json").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [task]}]))
    alone = run_playbook(tmp_path / "own.json", "-e", json.dumps(own))
    assert (alone.code, "Write 'quota_policy_projects'" in words(alone)) == (2, True), alone.output
    assert lab.guest.list("ResourceQuota", "shop")


def test_a_site_with_nothing_to_check_passes_and_a_bastion_is_told_of_cnf_hosts(lab, tmp_path):
    (tmp_path / "hosts.yml").write_text("all: {hosts: {bastion: {}, demo: {cnf_cluster: {name: demo}}}}")
    played = play("verify", {}, tmp_path, "-i", tmp_path / "hosts.yml")
    assert "clusters/demo passed" in played.output
    assert "set cnf_hosts" in words(played)
    assert [line.split(":")[1] for line in played.output.splitlines() if line.startswith("fatal")] == [" [bastion]"]


@pytest.mark.parametrize(
    ("how", "site"),
    [(signal.SIGKILL, example_site()), (signal.SIGHUP, {**CLUSTER, "cnf_projects": [SHOP]})],
    ids=["a module", "the worker itself"],
)
def test_nothing_is_written_once_the_playbook_has_gone(scratch_lab, tmp_path, how, site):
    running = []

    def end_the_playbook_alone(made, _call):
        if made == 1:
            running[0].send_signal(how)
            running[0].wait()
            time.sleep(1)  # the answer is held back meanwhile

    with scratch_lab.faults(after_write=after_own_writes(end_the_playbook_alone)) as proxy:
        command = playbook_command(playbook("deploy"), *site_arguments(site, tmp_path))
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        running.append(subprocess.Popen(command, env={**os.environ, **proxy.env}, **quiet))
        assert running[0].wait() == -how
        wait_until_unlocked(scratch_lab)
        time.sleep(0.5)
        sent = len(proxy.calls)
        time.sleep(3)
        assert len(proxy.calls) == sent
