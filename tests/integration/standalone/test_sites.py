"""Whole sites through the playbooks, on the standalone lab. All but the teardown have only the example's RBAC."""

import json
import os

import pytest
import yaml
from lab.sim.knobs import Knobs
from support.manual import follow
from support.running import fail
from support.sites import EXAMPLES, example_site, lasting_differences, play, words


@pytest.fixture
def least_privileged(scratch_lab):
    api = scratch_lab.management
    for manifest in yaml.safe_load_all((EXAMPLES / "rbac-standalone.yml").read_text()):
        api.create(manifest)
    path = "/api/v1/namespaces/default/serviceaccounts/cnf-tuning/token"
    issued = api.request("POST", path, {"spec": {"expirationSeconds": 7200}})
    return {
        "K8S_AUTH_HOST": api.server,
        "K8S_AUTH_API_KEY": issued["status"]["token"],
        "K8S_AUTH_SSL_CA_CERT": scratch_lab.layout.read()["guests"]["clusters/demo"]["ca_file"],
        "KUBECONFIG": os.devnull,
    }


def snapshot(lab):
    """The operators' daemons leave annotations of their own on a node that has rebooted."""
    found = lab.snapshot()
    for name, item in found.items():
        if ": Node " in name:
            notes = item["metadata"].get("annotations", {})
            item["metadata"]["annotations"] = {key: notes[key] for key in notes if ".openshift.io/" not in key}
    return found


def life_cycle(lab, site, folder, env, *arguments):
    """Returns the preview, the deploy's boots and the verification's report."""

    def played(name, *more, env=env):
        result = play(name, site, folder, *more, env=env)
        assert result.code == 0, result.output[-6000:]
        return result

    before, mark = snapshot(lab), lab.requests.mark()
    with Knobs(lab.dir).using(speed=4):
        preview = played("deploy", "--check", "--diff")
        assert lab.requests.writes_since(mark) == []
        played("deploy", *arguments)
        boots, mark = lab.requests.boots_since(mark), lab.requests.mark()
        assert played("deploy").changed == played("verify").changed == 0
        assert lab.requests.writes_since(mark) == []
        played("teardown", env=None)
        assert not (left := lasting_differences(lambda: snapshot(lab), before)), left
    return words(preview), boots, json.loads((folder / "reports" / "standalone_demo_verify.json").read_text())


def test_the_hosted_example_needs_only_another_platform(lab, least_privileged, tmp_path):
    site = example_site()
    site["cnf_cluster"]["platform"] = "standalone"
    preview, boots, report = life_cycle(lab, site, tmp_path, least_privileged)
    assert "demo-cnf: is created with 2 nodes" in preview
    assert [[port["binding:vnic_type"] for port in boot.ports] for boot in boots] == [["normal", "direct"]] * 2
    assert (report["status"], len(report["pools"][0]["nodes"])) == ("ok", 2)
    assert "demo-x7k2p-demo-cnf" not in [group.name for group in lab.cloud("tenant").compute.server_groups()]


def test_the_tutorial_tunes_nodes_that_exist_with_no_cloud(scratch_lab, tmp_path, monkeypatch):
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", os.devnull)
    lab, cpus, writes = scratch_lab, {}, {}
    steps = follow("tutorials/standalone.md", lab, tmp_path)
    next(steps)  # the rights, which a teardown leaves
    before, mark = snapshot(lab), lab.requests.mark()
    with Knobs(lab.dir).using(speed=4):
        for heading, _played in steps:
            nodes = lab.guest.list("Node", labels="node-role.kubernetes.io/worker-cnf")
            cpus[heading] = [node["status"]["allocatable"]["cpu"] for node in nodes]
            writes.setdefault(heading, []).append(bool(lab.requests.writes_since(mark)))
            mark = lab.requests.mark()
        assert not (left := lasting_differences(lambda: snapshot(lab), before)), left
    assert (writes["Preview and deploy"], writes["Verify"]) == ([False, True], [False])
    assert (cpus["Preview and deploy"], cpus["Change the tuning"]) == (["6", "6"], ["4", "4"])


def test_a_site_that_names_no_platform_is_told_of_it(lab):
    result = fail("nodepool", {"hosted_cluster": {"name": "demo"}, "pools": []})
    assert "platform: standalone" in result["msg"]
