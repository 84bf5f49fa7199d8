"""The manual's inventory and its playbook of roles."""

import os
import subprocess
import sys
from pathlib import Path

from support.running import run_playbook
from support.sites import EXAMPLES, playbook

POOLS = {"demo-upf", "edge-upf"}


def pools(lab):
    return {pool["metadata"]["name"] for pool in lab.management.list("NodePool", "clusters")} & POOLS


def test_a_fleet_shares_a_flavor_and_a_network_and_outlives_a_failure(scratch_lab, tmp_path):
    lab, cloud, tools = scratch_lab, scratch_lab.cloud(), Path(sys.executable).parent
    lab.add_cluster("edge")
    (tmp_path / "ghost.yml").write_text("all: {hosts: {a-ghost: {upf_nodes: 1}}}")
    inventory = ("-i", tmp_path / "ghost.yml", "-i", EXAMPLES / "fleet.yml")
    options = " ".join(map(str, (*inventory, "-e", f"cnf_report_dir={tmp_path}")))
    ran = subprocess.run(
        [tools / "ansible-runner", "run", tmp_path, "--playbook", playbook("deploy"), f"--cmdline={options}"],
        env={**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}", "ANSIBLE_NOCOLOR": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 2, ran.stdout + ran.stderr
    for outcome in ("clusters/demo passed", "clusters/edge passed", "clusters/a-ghost FAILED", "[edge] waiting for"):
        assert outcome in ran.stdout, ran.stdout
    assert pools(lab) == POOLS
    assert len(list(cloud.network.networks(name="n6"))) == 1

    # The cluster that fails comes first, and is a whole batch.
    played = run_playbook(playbook("teardown"), *inventory, "-e", "cnf_serial=1", "--limit", "a-ghost,edge")
    assert played.code == 2, played.output
    assert pools(lab) == {"demo-upf"}, played.output
    assert cloud.compute.find_flavor("upf.large")
    assert run_playbook(playbook("teardown"), *inventory, "--limit", "demo").code == 0
    assert pools(lab) == set()
    assert (cloud.compute.find_flavor("upf.large"), cloud.network.find_network("n6")) == (None, None)


def test_the_roles_work_alone_and_twice_in_a_play(scratch_lab):
    played = run_playbook(EXAMPLES / "own-playbook.yml")
    assert played.code == 0, played.output
    for name, reserved in (("ran-cu", "0-1"), ("ran-du", "0-3")):
        tuning = scratch_lab.management.get("ConfigMap", f"{name}-tuning", "clusters")["data"]["tuning"]
        assert f'reserved: "{reserved}"' in tuning
    assert len(scratch_lab.guest.list("Node", labels="example.com/tier=general")) == 1
