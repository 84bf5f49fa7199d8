"""Both modules and their documented plays, through a real API server to simulated kubelets."""

import json
import re

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.waiting import Waiter
from lab.faults import DROP, Fault, first_try
from lab.sim.knobs import Knobs
from support.manual import example
from support.running import fail, run_module, run_playbook, succeed
from support.waiting import eventually

CLUSTER = {"hosted_cluster": {"name": "demo"}}
PROFILE = {"reserved_count": 2, "hugepages": [{"size": "2M", "count": 6, "node": 0}]}
POOLS = [{"name": "checked", "replicas": 2, "flavor": "m1.large", "profile": PROFILE}]
SITE = {**CLUSTER, "openstack": {"cloud": "tenant"}, "pools": POOLS}


@pytest.fixture(scope="module")
def plans(lab):
    with Knobs(lab.dir).using(speed=10, fake_cloud=True):
        try:
            succeed("nodepool", SITE)
            yield succeed("pool_info", SITE)["pools"]
        finally:
            succeed("nodepool", {**SITE, "state": "absent"})


@pytest.fixture(scope="module")
def nodes(lab, plans):
    """The pool's nodes. The first runs a pinned pod and one with a fractional limit."""
    names = [
        node["metadata"]["name"] for node in lab.guest.list("Node", labels="hypershift.openshift.io/nodePool=checked")
    ]
    limits = {"pinned": 1, "fractional": "200m"}
    for name, cpu in limits.items():
        container = {"name": "app", "image": "app", "resources": {"limits": {"cpu": cpu, "memory": "64Mi"}}}
        metadata, spec = {"name": name, "namespace": "default"}, {"nodeName": names[0], "containers": [container]}
        lab.guest.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})

    def pending():
        return [name for name in limits if lab.guest.get("Pod", name, "default")["status"]["phase"] != "Running"]

    Waiter().until("the pods", pending, 120, 0.1)
    yield names
    for name in limits:
        lab.guest.delete("Pod", name, "default", gracePeriodSeconds=0)


def test_a_healthy_pool_passes_and_nothing_is_written(lab, plans, nodes):
    mark = lab.requests.mark()
    verified = succeed("node_verify", {**CLUSTER, "pools": plans})
    audited = succeed("cfs_quota_check", {**CLUSTER, "pools": ["checked"], "namespaces": ["default"]})
    assert lab.requests.writes_since(mark) == []
    assert sum(request.path.endswith("/exec") for request in lab.requests.since(mark)) == 2
    assert [report["status"] for report in verified["nodes"]] == ["ok", "ok"]
    assert [held["pod"] for held in verified["nodes"][0]["assignments"]] == ["pinned"]
    assert [(row["pod"], row["verdict"], row["pinned"]) for row in audited["containers"]] == [
        ("fractional", "ok", False),
        ("pinned", "ok", True),
    ]


def test_faults_on_one_node_show_beside_an_unreachable_one(lab, plans, nodes):
    faults = {
        "huge_pages_short": {nodes[0]: {"node": 0, "count": 2}},
        "lifted_quota": ["default/*"],
        "cpu_demand": {"default/fractional": 3},
        "unreachable": [nodes[1]],
    }
    quick = {**CLUSTER, "retry_timeout": 1}
    with Knobs(lab.dir).using(**faults):
        eventually(lambda: lab.guest.get("Node", nodes[0])["status"]["capacity"]["hugepages-2Mi"] == "4Mi")
        verified = fail("node_verify", {**quick, "pools": plans})
        audited = fail(
            "cfs_quota_check",
            {**quick, "node_selector": {"hypershift.openshift.io/nodePool": "checked"}, "sample_seconds": 0.5},
        )
    # The kubelet tells the Node a little later, and the next test needs the pages back.
    eventually(lambda: lab.guest.get("Node", nodes[0])["status"]["capacity"]["hugepages-2Mi"] == "12Mi")
    assert "hugepages.2M.node0: wanted 6, found 2" in verified["msg"]
    assert [report["status"] for report in verified["nodes"]] == ["failed", "unknown"]
    assert [entry["node"] for entry in audited["unreachable_nodes"]] == [nodes[1]]
    (greedy,) = [row for row in audited["findings"] if row["verdict"] == "unenforced"]
    assert (greedy["pod"], greedy["usage_millicores"]) == ("fractional", pytest.approx(3000, rel=0.05))


@pytest.mark.parametrize("fault", [Fault(503), DROP], ids=["503", "dropped"])
def test_passing_faults_are_ridden_out(lab, plans, nodes, fault):
    with lab.faults(first_try(fault, when=lambda call: "/proxy/" in call.uri or "/exec" in call.uri)) as proxy:
        assert run_module("node_verify", {**CLUSTER, "pools": plans}, env=proxy.env)["findings"] == []
    assert len(proxy.injected) >= 3


def test_a_user_who_may_not_exec_gets_unknown(lab, plans, nodes):
    options = {"kubeconfig": lab.kubeconfig("guest"), "impersonate_user": "reader", "pools": plans}
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "node-reader"}}
    rule = {"apiGroups": [""], "resources": ["nodes", "nodes/proxy", "pods"], "verbs": ["get", "list"]}
    binding = {
        "roleRef": {"kind": "ClusterRole", "name": "node-reader"},
        "subjects": [{"kind": "User", "name": "reader"}],
    }
    lab.guest.create({**rbac, "kind": "ClusterRole", "rules": [rule]})
    lab.guest.create({**rbac, "kind": "ClusterRoleBinding", **binding})
    try:
        findings = fail("node_verify", options)["findings"]
    finally:
        for kind in ("ClusterRoleBinding", "ClusterRole"):
            lab.guest.delete(kind, "node-reader")
    assert {finding["status"] for finding in findings} == {"unknown"} and "pods/exec" in findings[0]["found"]


def test_node_info_finds_a_node_by_address(lab, nodes):
    address = lab.guest.get("Node", nodes[0])["status"]["addresses"][0]["address"]
    known = succeed("node_info", {**CLUSTER, "name": address, "namespaces": ["default"]})
    assert (known["node"]["metadata"]["name"], len(known["pods"])) == (nodes[0], 2)
    assert "neither the name nor an address" in fail("node_info", {**CLUSTER, "name": "elsewhere"})["msg"]


def test_the_documented_plays(nodes, tmp_path):
    plays = [example("how-to/verify-nodes.md", "tasks").text, example("how-to/audit-cpu-limits.md", "tasks").text]
    (tmp_path / "play.yml").write_text("".join(plays))
    site = {"cnf_cluster": {"name": "demo"}, "cnf_openstack": SITE["openstack"], "cnf_pools": POOLS}
    played = run_playbook(tmp_path / "play.yml", "--check", "--diff", "-e", json.dumps(site))
    assert (played.code, played.changed) == (0, 0), played.output
    assert "Nodes: 2 ok" in played.output and re.search(r"Containers: \d+ ok", played.output)
