import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._platform.hosted.cluster import Hosted
from support.cgroup_trees import STATIC
from support.running import run_module
from support.stub_nodes import StubNode, stub_client


@pytest.fixture
def through_api(monkeypatch):
    def run(nodes, **options):
        monkeypatch.setattr(Hosted, "client", stub_client(nodes))
        return run_module("cfs_quota_check", options)

    return run


@pytest.fixture
def from_files(tmp_path):
    def run(node, config=STATIC, version="v1.34.3", **options):
        node.write(tmp_path, config.get("cpuManagerPolicy", "none"))
        given = {"root": str(tmp_path), "pods": node.pods, "kubelet_config": config, "kubelet_version": version}
        return run_module("cfs_quota_check", {**given, **options})

    return run


@pytest.fixture(params=["files", "api"])
def scan(request, from_files, through_api):
    """Audits a built node, once from each source."""

    def from_api(node, config=STATIC, version="v1.34.3", **options):
        return through_api({"worker-0": StubNode(config, node.pods, node.cadvisor(), version=version)}, **options)

    return from_files if request.param == "files" else from_api
