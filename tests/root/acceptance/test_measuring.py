"""The real oslat and testpmd, in pods on the real kubelet. The figures are those of a busy, untuned machine."""

import json
import signal
import subprocess
from xml.etree import ElementTree

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._acceptance.namespace import NAME, RunNamespace
from ansible_collections.cnf.tuning.plugins.module_utils._core.waiting import Waiter
from ansible_collections.cnf.tuning.plugins.module_utils._kube.connection import connect
from support.needs import tool
from support.running import fail, playbook_command, run_playbook, succeed

# Each pod's eth0 is a veth on one bridge. With IPv6 off the kernel sends nothing of its own. What the kernel counted on
# the bridge's port is kept when the pod goes.
LINKS = """
role=$(echo "$CNI_ARGS" | sed -n 's/.*K8S_POD_NAME=\\([a-z]*\\)-\\([a-z]*\\).*/\\1\\2/p' | cut -c1-12)
if [ "$CNI_COMMAND" = DEL ]; then
  {tc} -s -j qdisc show dev "$role" >draft && mv draft "$role.qdisc"
  {ip} -s -j link show dev "$role" >draft && mv draft "$role.link"
  {ip} link delete "$role" || true
  exit
fi
{ip} link show dev wire || {ip} link add wire type bridge mcast_snooping 0
{ip} link set wire addrgenmode none
{ip} link set wire up
{ip} link add "$role" type veth peer name eth0 netns "$CNI_NETNS"
{ip} link set "$role" addrgenmode none
{ip} link set "$role" master wire up
{nsenter} --net="$CNI_NETNS" sh -c '{ip} link set eth0 addrgenmode none && {ip} link set eth0 up'
# The planted loss: a queue that is too short for the first burst.
[ "$role" != lossyforward ] || {tc} qdisc add dev "$role" root tbf rate 20mbit burst 3000 limit 3000
"""


@pytest.fixture(scope="module")
def image(kubelet):
    return kubelet.add_measuring_image()


@pytest.fixture
def counted(kubelet):
    """What the kernel counted for a pod that has gone."""
    with kubelet.links(LINKS.format(**{name: tool(name) for name in ("ip", "tc", "nsenter")})) as folder:
        yield lambda name: json.loads((folder / name).read_text())[0]


@pytest.fixture
def plans(kubelet):
    selector = {"kubernetes.io/hostname": kubelet.name}
    return [{"name": "cnf", "node_selector": selector, "kubelet": {"cpuManagerPolicy": "static"}}]


def latency(name, image, **settings):
    """One CPU is all that a machine with two has for pods. With a real-time priority, oslat would starve it."""
    usual = {"seconds": 2, "cpus": 1, "priority": 0, "memory": "128Mi", "image": image}
    return {"name": name, "pool": "cnf", "latency": {**usual, **settings}}


def forwarding(name, image, **settings):
    usual = {"vdev": "net_af_packet0,iface=eth0", "seconds": 2, "cpus": "450m", "memory": "256Mi", "hugepages": 0}
    return {"name": name, "pool": "cnf", "forwarding": {**usual, "image": image, **settings}}


def test_the_playbook_measures_and_reports(kubelet, image, counted, plans, tmp_path):
    tests = [latency("quiet", image, max_us=10**7), forwarding("clean", image, max_loss=0)]
    variables = json.dumps({"cnf_acceptance": tests, "acceptance_plans": plans})
    played = run_playbook(
        "cnf.tuning.accept_cnf", "-e", variables, env={"KUBECONFIG": kubelet.kubeconfig}, cwd=tmp_path
    )
    assert played.code and "is NOT PROVEN" in played.output and played.changed == 0, played.output
    assert "waiting for quiet to measure for 2 s" in played.output
    assert kubelet.api.get("Namespace", NAME) is None

    document = json.loads((tmp_path / "cnf-reports/cluster_accept.json").read_text())
    (quiet,), (clean,) = (test["results"] for test in document["acceptance"])
    assert (quiet["status"], quiet["reasons"]) == ("ok", [])
    assert quiet["figures"]["worst_cpu"] not in kubelet.reserved and quiet["figures"]["samples"] > 1000

    figures, kernel = clean["figures"], counted("cleanforward.link")["stats64"]
    ends = [figures[end][way] for end in ("generator", "forwarder") for way in ("sent", "received")]
    assert ends == [kernel["tx"]["packets"]] * 4 and kernel["rx"]["packets"] == figures["sent"] > 2 * 256
    assert figures["lost"] == 0 and figures["mpps"] > 0
    # Two pods cannot both have the one CPU to themselves.
    assert clean["status"] == "unknown" and all("ran on the shared CPUs" in reason for reason in clean["reasons"])
    cases = ElementTree.parse(tmp_path / "cnf-reports/cluster_accept.xml").findall("*[@name='Acceptance tests']/*")
    assert [case.find("error") is not None for case in cases] == [False, True]


def test_what_falls_short_does_not_pass(kubelet, image, counted, plans):
    tests = [
        forwarding("lossy", image, max_loss=0),
        forwarding("portless", image, max_loss=0, vdev="net_af_packet0,iface=absent"),
        latency("noisy", image, max_us=1, seconds=1),
        latency("toolless", kubelet.image, max_us=10**7),
        latency("large", image, max_us=10**7, cpus=4096),
    ]
    result = fail("acceptance", {"kubeconfig": kubelet.kubeconfig, "tests": tests, "pools": plans})
    found = {test["name"]: test["results"][0] for test in result["tests"]}
    assert {name: one["status"] for name, one in found.items() if one["figures"]} == dict.fromkeys(
        ("lossy", "noisy"), "failed"
    ), result["findings"]
    assert found["lossy"]["figures"]["lost"] == counted("lossyforward.qdisc")["drops"] > 0
    for name, words in {"portless": "Invalid port", "toolless": "has no oslat", "large": "of cpu free"}.items():
        assert found[name]["status"] == "unknown" and words in found[name]["reasons"][0], found[name]
    assert kubelet.api.get("Namespace", NAME) is None


def test_a_killed_playbook_leaves_nothing(kubelet, image, plans, tmp_path):
    variables = json.dumps(
        {"cnf_acceptance": [latency("long", image, max_us=20, seconds=30)], "acceptance_plans": plans}
    )
    command = playbook_command("cnf.tuning.accept_cnf", "-e", variables)
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["env", f"KUBECONFIG={kubelet.kubeconfig}", *command], cwd=tmp_path, **quiet) as playbook:
        kubelet.wait("the pod", lambda: playbook.poll() is not None or kubelet.api.list("Pod", NAME))
        playbook.send_signal(signal.SIGKILL)
    assert playbook.returncode == -signal.SIGKILL
    kubelet.wait("the namespace's end", lambda: kubelet.api.get("Namespace", NAME) is None)


def test_the_cluster_removes_the_rights_of_a_run_that_has_vanished(kubelet, image, plans):
    client = connect({"kubeconfig": kubelet.kubeconfig})
    namespace = RunNamespace(client, Waiter())
    arguments = {"kubeconfig": kubelet.kubeconfig, "pools": plans, "fail_on_findings": False}
    arguments["tests"] = [latency("large", image, max_us=20, cpus=4096)]
    spec = {"nodeName": kubelet.name, "containers": [{"name": "idle", "image": image}]}
    with namespace.opened(lambda: client):
        namespace.create(
            {
                "apiVersion": "v1",
                "kind": "Pod",
                "metadata": {"name": "idle"},
                "spec": {**spec, "serviceAccountName": "acceptance", "automountServiceAccountToken": False},
            }
        )
        assert "in use by another acceptance run" in fail("acceptance", arguments)["msg"]
        kubelet.api.patch("Job", "run", {"spec": {"activeDeadlineSeconds": 1}}, NAME)
        kinds = ("Pod", "Role", "RoleBinding", "Job")
        kubelet.wait("the expiry", lambda: not any(kubelet.api.list(kind, NAME) for kind in kinds))
        assert kubelet.api.get("ServiceAccount", "acceptance", NAME) is None
        assert succeed("acceptance", arguments, check=True)["changes"] == [f"delete Namespace {NAME}"]
        assert succeed("acceptance", arguments)["changed"] and kubelet.api.get("Namespace", NAME) is None
