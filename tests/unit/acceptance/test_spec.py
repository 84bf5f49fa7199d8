import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._acceptance.pods import generator_pod, latency_pod
from ansible_collections.cnf.tuning.plugins.module_utils._acceptance.spec import check_acceptance
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from support.running import fail, succeed
from support.workloads import NETWORK, POOL, plan

QUIET, LOOP = {"max_us": 20}, {"network": "n3", "max_loss": 0}


def checked(entry, pool=None):
    problems = Problems()
    tests = check_acceptance([{"name": "t", "pool": "demo-cnf", **entry}], [pool or plan()], "tests", problems)
    return tests, " ".join(map(str, problems.errors))


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({}, "exactly one of latency and forwarding"),
        ({"latency": QUIET, "forwarding": LOOP}, "exactly one of latency and forwarding"),
        ({"latency": QUIET, "pool": "demo"}, "Write 'demo-cnf'"),
        ({"latency": QUIET, "name": "Quiet"}, "not a valid Kubernetes name"),
        ({"latency": QUIET, "sample": 0}, "1 or more"),
        ({"latency": QUIET, "nodes": []}, "names no node"),
        ({"latency": {}}, "has no threshold"),
        ({"latency": {"max_us": "20us"}}, "Leave out any unit"),
        ({"latency": {"max_us": "nan"}}, "must be from 1"),
        ({"latency": {**QUIET, "seconds": 10**9}}, "must be from 1 to 604800"),
        ({"latency": {**QUIET, "tool": "Oslat"}}, "Write 'oslat'"),
        ({"latency": {**QUIET, "cpus": 3}}, "Give a multiple of 2"),
        ({"latency": {**QUIET, "cpus": 2}}, "would starve"),
        ({"latency": {**QUIET, "cpus": 4.5}}, "must be a whole number"),
        ({"latency": {**QUIET, "cpus": "all"}}, "Give the number of CPUs"),
        ({"latency": {**QUIET, "cpus": 8}}, "needs 8 of cpu, and a node of pool demo-cnf has 6"),
        ({"latency": {**QUIET, "image": ""}}, "must be a pull spec"),
        ({"latency": {"pass_when": "max_us < 20"}}, "numbers in backticks"),
        ({"latency": {"pass_when": "!(max_ms > `20`)"}}, "Write 'max_us'"),
        ({"latency": {"pass_when": "`true`"}}, "names no figure"),
        ({"forwarding": {"max_loss": 0}}, "exactly one of network and vdev"),
        ({"forwarding": {**LOOP, "network": "n6"}}, "not a network of pool"),
        ({"forwarding": {**LOOP, "mode": "open_loop"}}, "cannot be judged in an open loop"),
        ({"forwarding": {**LOOP, "max_loss": 5}}, "must be a share"),
        ({"forwarding": {**LOOP, "max_loss": "none"}}, "must be a share"),
        ({"forwarding": {**LOOP, "in_flight": 100}}, "multiple of 32"),
        ({"forwarding": {**LOOP, "hugepages": 0}}, "less than 1Mi"),
    ],
)
def test_a_faulty_test_is_refused(entry, words):
    tests, errors = checked(entry)
    assert not tests and words in errors


@pytest.mark.parametrize(("given", "share"), [(0, 0), ("0%", 0), ("0.5 %", 0.005), ("1e-6", 1e-6), (0.01, 0.01)])
def test_a_loss_is_a_share_or_a_percentage(given, share):
    (test,), _errors = checked({"forwarding": {**LOOP, "max_loss": given, "mode": "open_loop", "capped": True}})
    assert test.settings["max_loss"] == share


def test_the_pods_are_pinned_and_users_text_stays_out_of_the_script():
    pool = plan(taints=[{"key": "cnf", "effect": "NoExecute"}])
    (test,), _errors = checked({"forwarding": {**LOOP, "args": ["$(HOME); reboot"]}}, pool)
    spec = generator_pod(test, "a", "02:00:00:00:00:01")["spec"]
    (container,) = spec["containers"]
    amounts = {"cpu": "2", "memory": "1Gi", "hugepages-1Gi": "1Gi", "openshift.io/n3": "1"}
    assert container["resources"] == {"requests": amounts, "limits": amounts}
    assert container["command"][-1] == "$$(HOME); reboot" and "reboot" not in container["command"][2]
    assert {"name": "DEVICE_VARIABLE", "value": "PCIDEVICE_OPENSHIFT_IO_N3"} in container["env"]
    assert (spec["runtimeClassName"], spec["tolerations"][0]["key"]) == ("performance-demo-cnf", "cnf")


@pytest.mark.parametrize(
    ("settings", "flags"),
    [({}, ["--rtprio=1"]), ({"tool": "cyclictest"}, ["--priority=95"]), ({"tool": "cyclictest", "priority": 0}, [])],
)
def test_priorities(settings, flags):
    (test,), _errors = checked({"latency": {**QUIET, **settings}})
    assert [word for word in latency_pod(test, "a")["spec"]["containers"][0]["command"][3:] if "prio" in word] == flags


def test_the_offline_plan_checks_the_tests_as_far_as_it_knows_the_pool():
    site = {"networks": [NETWORK], "acceptance": [{"name": "t", "pool": "demo-cnf", "forwarding": {**LOOP, "cpus": 3}}]}
    assert "cnf_acceptance[0].forwarding.cpus = 3" in fail("site_plan", {**site, "pools": [POOL]})["msg"]
    succeed("site_plan", {**site, "pools": [{**POOL, "flavor": "of-unknown-size"}]})
