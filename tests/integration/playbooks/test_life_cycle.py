"""The example site from an empty lab to teardown, as AWX runs it: with the least RBAC, in K8S_AUTH_* variables."""

import base64
import json
import os
import random
import re
import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from lab.faults import Fault, at_random
from lab.sim.knobs import Knobs
from support.locks import after_own_writes, wait_until_unlocked
from support.running import Played, playbook_command
from support.sites import EXAMPLES, comparable, example_site, lasting_differences, play, playbook, site_arguments, words

SITE = example_site(replicas=4)
DISRUPTIVE = example_site(replicas=4, profile={**SITE["cnf_pools"][0]["profile"], "reserved_count": 4})
# What an earlier site named goes too.
RENAMED = example_site(replicas=4, flavor={**SITE["cnf_pools"][0]["flavor"], "name": "renamed"})
VERBOSE = ("-vvv", "--diff")


@dataclass
class Step:
    played: Played
    writes: list
    boots: list
    requests: list


def least_privileged(lab):
    for manifest in yaml.safe_load_all((EXAMPLES / "rbac.yml").read_text()):
        lab.management.create(manifest)
    path = "/api/v1/namespaces/clusters/serviceaccounts/cnf-tuning/token"
    issued = lab.management.request("POST", path, {"spec": {"expirationSeconds": 7200}})
    return {
        "K8S_AUTH_HOST": lab.management.server,
        "K8S_AUTH_API_KEY": issued["status"]["token"],
        "K8S_AUTH_SSL_CA_CERT": lab.layout.read()["management"]["ca_file"],
        "KUBECONFIG": os.devnull,
    }


@contextmanager
def role_of_1_0_0(lab):
    rules = lab.management.get("Role", "cnf-tuning", "clusters")["rules"]
    released = [rule for rule in rules if rule["resources"] != ["leases"]]
    lab.management.patch("Role", "cnf-tuning", {"rules": released}, "clusters")
    yield
    lab.management.patch("Role", "cnf-tuning", {"rules": rules}, "clusters")


def add_foreign_objects(lab):
    lab.management.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "x", "namespace": "clusters"}})
    lab.guest.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "theirs"}})
    lab.cloud().compute.create_flavor(name="theirs", vcpus=1, ram=512, disk=1)


def quotas_forbidden_after_the_preflight():
    """A schedule of faults. The first read of a kubelet's configuration shows that the preflight is over."""
    preflight_is_over = False

    def schedule(call):
        nonlocal preflight_is_over
        if "/configz" in call.uri:
            preflight_is_over = True
        return Fault(403) if preflight_is_over and "/resourcequotas" in call.uri else None

    return schedule


class Story:
    def __init__(self, lab, folder):
        self.lab, self.folder, self.steps = lab, folder, {}
        (folder / "tmp").mkdir()
        scratch = dict.fromkeys(("TMPDIR", "ANSIBLE_LOCAL_TEMP", "ANSIBLE_REMOTE_TMP"), str(folder / "tmp"))
        self.env = {**least_privileged(lab), **scratch}

    def step(self, title, name, site, *arguments):
        mark, requests = self.lab.requests.mark(), self.lab.requests
        played = play(name, site, self.folder, *arguments, env=self.env)
        self.steps[title] = Step(played, requests.writes_since(mark), requests.boots_since(mark), requests.since(mark))

    def report(self, playbook):
        return json.loads((self.folder / "reports" / f"clusters_demo_{playbook}.json").read_text())


@pytest.fixture(scope="module")
def story(lab, tmp_path_factory):
    """Plays every step once; the tests judge what it recorded. The lab is then as it was before the first deploy."""
    story = Story(lab, tmp_path_factory.mktemp("story"))
    try:
        add_foreign_objects(lab)
        story.before = lab.snapshot()
        story.step("check", "deploy", SITE, "--check", "--diff")
        story.step("deploy", "deploy", SITE, *VERBOSE)
        assert story.steps["deploy"].played.code == 0, story.steps["deploy"].played.output[-6000:]
        story.deployed = lab.snapshot()
        story.flavor_id = lab.cloud().compute.find_flavor("m1.xlarge.nfv").id
        story.step("rerun", "deploy", SITE)
        story.step("disruptive", "deploy", DISRUPTIVE, *VERBOSE)
        story.refusal = story.report("deploy")
        story.step("disruptive check", "deploy", DISRUPTIVE, "--check", "--diff")
        story.step("verify", "verify", SITE)
        story.passed = story.report("verify")
        with lab.faults(quotas_forbidden_after_the_preflight()):
            story.step("unproven verify", "verify", SITE)
            story.unproven = story.report("verify")
        lab.management.patch(
            "NodePool", "demo-cnf", {"spec": {"nodeLabels": {"network.cnf.tuning/n3": None}}}, "clusters"
        )
        with Knobs(lab.dir).using(kubelet_config={"demo-cnf": {"reservedSystemCPUs": "0"}}):
            story.step("drifted", "verify", SITE)
        story.failed = story.report("verify")
        with role_of_1_0_0(lab):
            story.step("teardown", "teardown", RENAMED, *VERBOSE)
        story.left_behind = lasting_differences(lab.snapshot, story.before)
        story.step("teardown again", "teardown", SITE)
        yield story
    finally:
        lab.reset()


def test_check_mode_on_an_empty_lab_shows_all_that_would_be_made_and_writes_nothing(story):
    step = story.steps["check"]
    assert (step.played.code, step.writes) == (0, []), step.played.output
    for made in (
        *("m1.xlarge.nfv", "198.51.100.0/24", "ConfigMap clusters/demo-cnf-tuning", "NodePool clusters/demo-cnf"),
        *("Subscription", "SriovOperatorConfig", "SriovNetworkNodePolicy", "ResourceQuota", "Pod cnf/testpmd"),
    ):
        assert made in step.played.output
    assert "demo-cnf: is created with 4 nodes" in step.played.output


def test_four_nodes_take_five_boots_each_with_the_flavor_and_a_direct_port(story):
    boots = story.steps["deploy"].boots
    assert 4 <= len(boots) <= 5
    assert {boot.flavor_id for boot in boots} == {story.flavor_id}
    assert all([port["binding:vnic_type"] for port in boot.ports] == ["normal", "direct"] for boot in boots)


def test_a_deploy_says_what_it_waits_for_and_ends_with_a_summary(story):
    output = words(story.steps["deploy"].played)
    assert "waiting for tuned nodes" in output
    assert "Pool demo-cnf: 4 of 4 nodes passed; reserved CPUs 0-1" in output
    assert "Workload cnf/testpmd: ready" in output


def test_guest_objects_land_on_the_guest_whatever_the_environment_says(story):
    made = story.deployed.keys() - story.before.keys()
    assert {"clusters/demo: Namespace cnf", "clusters/demo: Pod cnf/testpmd"} <= made
    on_management = {
        write.path.split("/")[-1] for write in story.steps["deploy"].writes if write.service == "management"
    }
    assert on_management == {"configmaps", "nodepools", "demo-cnf", "leases", "cnf-tuning-demo"}


@pytest.mark.parametrize("title", ["rerun", "verify", "teardown again"])
def test_a_run_with_nothing_to_do_changes_nothing_and_sends_no_write(story, title):
    step = story.steps[title]
    assert (step.played.code, step.played.changed, step.writes) == (0, 0, []), step.played.output


@pytest.mark.parametrize("title", ["rerun", "verify"])
@pytest.mark.parametrize("ending", ["/configz", "/exec"])
def test_a_run_reads_each_node_once(story, title, ending):
    reads = Counter(request.path for request in story.steps[title].requests if request.path.endswith(ending))
    assert len(reads) >= 4 and set(reads.values()) == {1}, reads


def test_the_console_shows_no_plumbing_but_one_line_for_each_stage_with_work(story):
    for title, most in (("rerun", 0), ("teardown again", 0), ("deploy", 6)):
        output = story.steps[title].played.output
        assert "Validating arguments" not in output, title
        assert len(re.findall(r"(?m)^included: ", output)) <= most, title


def test_a_disruptive_run_fails_before_its_first_write_and_writes_its_report(story):
    plan = "demo-cnf: replaces 4 nodes because of spec.cpu.isolated, spec.cpu.reserved"
    refused, checked = story.steps["disruptive"], story.steps["disruptive check"]
    assert (refused.played.code, refused.writes, checked.played.code, checked.writes) == (2, [], 0, [])
    assert plan in words(checked.played)
    assert story.refusal["status"] == "failed"
    assert plan in story.refusal["findings"][0]["message"]


def test_verification_reports_drift_and_wrong_nodes(story):
    assert (story.passed["status"], story.failed["status"]) == ("ok", "failed")
    assert (story.steps["drifted"].played.code, story.steps["drifted"].writes) == (2, [])
    found = {(finding["section"], finding["check"]) for finding in story.failed["findings"]}
    assert {("drift", "drift"), ("nodes", "kubelet.reservedSystemCPUs")} <= found


def test_a_verification_that_could_not_look_fails(story):
    played = story.steps["unproven verify"].played
    assert (story.unproven["status"], played.code) == ("unknown", 2), played.output
    assert "The site is not proven" in words(played)
    assert words(played).count("Quota use was not read") == 1


def test_teardown_leaves_the_cloud_and_both_clusters_as_they_were(story):
    step = story.steps["teardown"]
    assert (step.played.code, step.boots) == (0, []), step.played.output[-6000:]
    assert not story.left_behind, story.left_behind


def test_a_login_that_may_not_take_the_lock_is_warned_and_goes_on(story):
    warned = [title for title, step in story.steps.items() if "may not be taken" in words(step.played)]
    assert (warned, story.steps["teardown"].played.code) == (["teardown"], 0)


def test_no_secret_is_in_the_output_or_left_on_disk(story, lab):
    user = yaml.safe_load(Path(lab.kubeconfig("guest")).read_text())["users"][0]["user"]
    clouds = yaml.safe_load(Path(lab.env["OS_CLIENT_CONFIG_FILE"]).read_text())["clouds"].values()
    key = user["client-key-data"]
    secrets = [story.env["K8S_AUTH_API_KEY"], key[60:100], base64.b64decode(key).decode().splitlines()[1]]
    secrets += [cloud["auth"]["password"] for cloud in clouds]
    texts = {title: step.played.output for title, step in story.steps.items()}
    texts.update({path: path.read_text(errors="replace") for path in story.folder.rglob("*") if path.is_file()})
    assert [
        (where, number) for where, text in texts.items() for number, each in enumerate(secrets) if each in text
    ] == []


def deploy_until_killed(lab, folder, count):
    """Kills the playbook, with its children, when its write number `count` has been made. False if it ended before."""
    running = []

    def after_write(made, _call):
        if made == count:
            os.killpg(running[0].pid, signal.SIGKILL)

    with lab.faults(after_write=after_own_writes(after_write)) as proxy:
        command = playbook_command(playbook("deploy"), *site_arguments(SITE, folder))
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        running.append(subprocess.Popen(command, env={**os.environ, **proxy.env}, start_new_session=True, **quiet))
        output = running[0].communicate()[0]
        wait_until_unlocked(lab)
    assert running[0].returncode in (0, -signal.SIGKILL), output
    return running[0].returncode != 0


@pytest.mark.timeout(3600)
def test_kills_faults_and_a_restart_end_in_the_state_of_a_clean_run(story, lab, tmp_path):
    """With CNF_ALL_KILLS=1 the deploy is killed after each of its writes in turn; otherwise after a sample."""
    writes = sum("/leases" not in write.path for write in story.steps["deploy"].writes)
    mark = lab.requests.mark()
    all_kills = bool(os.environ.get("CNF_ALL_KILLS"))
    if all_kills:
        kills = 0
        while deploy_until_killed(lab, tmp_path, 1):
            kills += 1
            assert kills < 2 * writes, "the reruns make no progress"
    else:
        points = sorted(random.Random(4).sample(range(1, writes // 2), 3))
        assert all(deploy_until_killed(lab, tmp_path, later - earlier) for earlier, later in zip([0, *points], points))
    restarts = []

    def restart_the_guest(made, _call):
        if made == 2:
            restarts.append(background.submit(lab.restart, "guest"))

    with (
        lab.faults(at_random(seed=1, rate=0.1), after_own_writes(restart_the_guest)) as proxy,
        ThreadPoolExecutor(1) as background,
    ):
        played = play("deploy", SITE, tmp_path, env=proxy.env)
    # After a kill at every write, none is left for this run.
    assert [restart.result() for restart in restarts] or all_kills, "the guest's API server was never restarted"
    assert played.code == 0, played.output[-6000:]
    assert proxy.injected
    assert len(lab.requests.boots_since(mark)) <= 5
    differences = lasting_differences(lambda: comparable(lab.snapshot()), comparable(story.deployed))
    assert not differences, differences
