import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._platform.hosted.cluster import Hosted
from support.cgroup_trees import STATIC, Box, Layout, Node
from support.running import run_module
from support.stub_nodes import StubNode, stub_client


@pytest.fixture
def describe(monkeypatch):
    def run(pods=(), **options):
        monkeypatch.setattr(Hosted, "client", stub_client({"worker-0": StubNode(STATIC, pods)}))
        return run_module("node_info", {"name": "worker-0.example.test", **options})

    return run


@pytest.mark.parametrize("namespace", ["", "CNF", "cnf other"])
def test_what_cannot_be_a_namespace_is_refused(describe, namespace):
    assert "is not a valid Kubernetes name" in describe(namespaces=[namespace])["msg"]


def test_only_containers_that_an_audit_would_list_are_counted(describe):
    node = Node(Layout(2, True, "crun"))
    node.add("running", [Box(1, 1, name="setup", init="done"), Box(1, 1, name="proxy", init="sidecar"), Box(1, 1)], 1)
    node.add("pending", [Box(1, 1)], 1)["status"] = {"phase": "Pending"}
    node.add("leaving", [Box(1, 1)], 1)["metadata"]["deletionTimestamp"] = "2025-01-01T00:00:00Z"
    known = describe(node.pods)
    assert (len(known["pods"]), known["running_containers"]) == (3, 2)
