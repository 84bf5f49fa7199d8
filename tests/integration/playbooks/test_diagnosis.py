"""A role that fails shows what the cloud or the guest says, and its own failure still ends the run."""

import base64
import json
import re
from pathlib import Path

import pytest
import yaml
from lab.sim.knobs import Knobs
from support.operator_world import HOME
from support.running import run_playbook
from support.sites import example_site, play, words
from support.waiting import eventually
from support.workloads import NETWORK, container, deployment, entry, pod

SECRET = "s3cret-of-a-pod"


def kubeconfig(lab, cluster):
    content = yaml.safe_load(Path(lab.kubeconfig(cluster)).read_text())
    return {**content["clusters"][0]["cluster"], **content["users"][0]["user"]}


@pytest.fixture
def env(lab, tmp_path):
    """As AWX's Kubernetes credential sets it, with a temporary folder of the test's own."""
    management = kubeconfig(lab, "management")
    (tmp_path / "tmp").mkdir()
    (tmp_path / "ca.crt").write_bytes(base64.b64decode(management["certificate-authority-data"]))
    return {
        "K8S_AUTH_HOST": management["server"],
        "K8S_AUTH_API_KEY": management["token"],
        "K8S_AUTH_SSL_CA_CERT": str(tmp_path / "ca.crt"),
        "TMPDIR": str(tmp_path / "tmp"),
    }


def assert_no_secret(lab, played, env, *more):
    key = kubeconfig(lab, "guest")["client-key-data"]
    secrets = [key[40:80], base64.b64decode(key).decode().splitlines()[1], SECRET, *more]
    left = "".join(path.read_text() for path in Path(env["TMPDIR"]).rglob("*") if path.is_file())
    assert [secret for secret in secrets if secret in played.output + left] == []


def test_a_failed_deploy_is_diagnosed_stage_by_stage_and_reported(scratch_lab, tmp_path, env):
    lab, knobs = scratch_lab, Knobs(scratch_lab.dir)
    login = yaml.safe_load(Path(lab.env["OS_CLIENT_CONFIG_FILE"]).read_text())["clouds"]["tenant"]

    def fails(site, task, message):
        site["cnf_openstack"]["cloud"] = login
        played = play("deploy", {**site, "cnf_report_dir": str(tmp_path / task)}, tmp_path, "-vvv", env=env)
        assert played.code == 2 and " ignored=0" in played.output, played.output
        (report,) = (tmp_path / task).glob("*.json")
        failure = json.loads(report.read_text())["findings"][0]
        assert failure["subject"].startswith(task) and message in failure["message"], failure
        assert_no_secret(lab, played, env, login["auth"]["password"])
        return words(played)

    knobs.set(speed=4)
    too_large = example_site(name="large", replicas=1)
    too_large["cnf_pools"][0]["flavor"].update(name="large", vcpus=64)
    shown = fails({**too_large, "cnf_workloads": []}, "Converge the pools", "Nova did not start the server")
    assert re.search(r"Server large-\S+ is ERROR: No valid host", shown), shown
    assert re.search(r"Port large-\S+ \(\S+, direct\) is not bound", shown), shown

    site = {**example_site(replicas=1), "cnf_projects": []}
    lab.guest.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": HOME}})
    stuck = pod(container(cpu=None, image="missing"), name="stuck")
    eventually(lambda: lab.guest.get("ServiceAccount", "default", HOME))
    lab.guest.create({**stuck, "metadata": {"name": "stuck", "namespace": HOME}})
    with knobs.using(olm_condition=["ResolutionFailed", "ConstraintsNotSatisfiable", "no operators found"]):
        shown = fails({**site, "sriov_operator_timeout": 2}, "Converge the SR-IOV", "no operators found")
    assert f"Pod {HOME}/stuck is Pending, app: ErrImagePull" in shown, shown
    assert f"Warning Failed on Pod {HOME}/stuck: Failed to pull image" in shown and "The log of" not in shown

    crashing = deployment(container(image="crashing", env=[{"name": "TOKEN", "value": SECRET}]))
    site.update(cnf_workloads=[entry(crashing, pod(name="sound"))], workload_timeout=5)
    shown = fails(site, "Converge the workloads", "CrashLoopBackOff")
    assert re.search(r"Warning BackOff on Pod cnf/app-.*The log of cnf/app-.*simulated output of cnf/app-", shown), (
        shown
    )
    assert "Pod cnf/sound is" not in shown


def in_a_play(tmp_path, env, role, variables):
    """The role in a user's own block, whose rescue shows what it was given."""
    show = {"debug": {"msg": "Rescued {{ ansible_failed_task.name }}: {{ ansible_failed_result.msg }}"}}
    tasks = [{"block": [{"include_role": {"name": f"cnf.tuning.{role}"}}], "rescue": [show]}]
    content = {"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": tasks}
    (tmp_path / "play.yml").write_text(json.dumps([content]))
    played = run_playbook(tmp_path / "play.yml", env=env)
    assert played.code == 0 and "Rescued Converge the" in played.output, played.output
    return words(played)


def test_a_diagnosis_that_cannot_look_says_unknown_and_bad_input_gets_none(lab, tmp_path, env):
    site = {**example_site(), "cnf_openstack": {"cloud": "nowhere"}}
    shown = in_a_play(tmp_path, env, "nodepool_tuning", site)
    assert "unknown: the servers could not be read" in shown and "unknown: the ports could not be read" in shown
    assert "Rescued Converge the pools: cnf_openstack.cloud = " in shown

    site = {**example_site(), "cnf_networks": [NETWORK]}
    shown = in_a_play(tmp_path, {**env, "K8S_AUTH_API_KEY": "wrong"}, "sriov_operator", site)
    assert "unknown: the guest could not be read" in shown and "401" in shown.partition("Rescued")[2]

    shown = in_a_play(tmp_path, env, "nodepool_tuning", example_site(replica=2))
    assert "is not a known key" in shown and "project's servers" not in shown


def test_the_plays_defaults_for_the_management_cluster_do_not_redirect_the_diagnosis(lab, tmp_path, env):
    login = {"host": env["K8S_AUTH_HOST"], "api_key": env["K8S_AUTH_API_KEY"], "ca_cert": env["K8S_AUTH_SSL_CA_CERT"]}
    tasks = [{"include_role": {"name": "cnf.tuning.workload", "tasks_from": "diagnose.yml"}}]
    variables = {"cnf_cluster": {"name": "demo"}, "cnf_workloads": [{"namespace": "default"}]}
    defaults = {"group/cnf.tuning.k8s_auth": login, "kubernetes.core.k8s_info": login}
    content = {"hosts": "localhost", "gather_facts": False, "vars": variables, "module_defaults": defaults}
    (tmp_path / "play.yml").write_text(json.dumps([{**content, "tasks": tasks}]))
    lab.guest.create({**pod(container(cpu=500)), "metadata": {"name": "huge", "namespace": "default"}})
    try:
        played = run_playbook(tmp_path / "play.yml", "--check", env={"TMPDIR": env["TMPDIR"]})
    finally:
        lab.guest.delete("Pod", "huge", "default")
    assert "Warning FailedScheduling on Pod default/huge" in words(played), played.output
    assert_no_secret(lab, played, env)
