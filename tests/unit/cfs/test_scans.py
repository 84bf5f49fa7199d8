import copy
import itertools
import json
import shutil

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._core.waiting import Waiter
from ansible_collections.cnf.tuning.plugins.module_utils._node.files import NodeFiles
from ansible_collections.cnf.tuning.plugins.module_utils._verify.cfs.containers import check_pods
from ansible_collections.cnf.tuning.plugins.module_utils._verify.cfs.scan import finish_samples
from ansible_collections.cnf.tuning.plugins.module_utils._verify.cfs.sources import scan_cluster, scan_files
from support.cgroup_trees import NONE, STATIC, Box, Layout, Node, recorded_node, write_files
from support.running import fail, run_module, succeed
from support.stub_nodes import StubNode, stub_client


def two_pods(version=2):
    node = Node(Layout(version, False, "containerd"))
    node.add("first", [Box("200m", 20000)], 20000)
    node.add("second", [Box("300m", 30000)], 30000)
    return node


def leaf_of(node, index):
    identifier = node.pods[index]["status"]["containerStatuses"][0]["containerID"].rpartition("/")[2]
    return next(path for path in node.quotas if path.endswith(identifier))


def verdicts(result):
    return [row["verdict"] for row in result["containers"]]


def test_a_recorded_healthy_node_gives_no_finding_from_either_source(tmp_path, through_api):
    config = recorded_node(tmp_path)
    pods = json.loads((tmp_path / "pods.json").read_text())["items"]
    files = succeed("cfs_quota_check", {"root": str(tmp_path), "pods": pods, "kubelet_config": config})
    api = through_api({"worker-0": StubNode(config, pods, (tmp_path / "cadvisor.txt").read_bytes())})
    keys = ("pod", "container", "verdict", "effective_millicores", "pinned", "cgroup", "notes")
    seen = [[[row[key] for key in keys] for row in result["containers"]] for result in (files, api)]
    assert seen[0] == seen[1]
    assert [row["effective_millicores"] for row in api["containers"]] == [None, 300, 200, None, 200, None]
    assert (files["findings"], files["table"], files["changed"]) == ([], ["Containers: 6 ok"], False)


def test_a_missing_cgroup_is_unknown(scan):
    node = two_pods()
    del node.quotas[leaf_of(node, 1)]
    result = scan(node)
    assert verdicts(result) == ["ok", "unknown"] and not result["failed"]
    assert scan(node, fail_on=["unknown"])["failed"]


@pytest.mark.parametrize("text", ["", "banana 100000", "20000", "20000 0", "0 100000", None])
def test_an_unreadable_quota_is_unknown(tmp_path, text):
    node = two_pods()
    quota = node.write(tmp_path) / f"sys/fs/cgroup{leaf_of(node, 1)}/cpu.max"
    quota.unlink()
    quota.mkdir() if text is None else quota.write_text(text)
    result = succeed("cfs_quota_check", {"root": str(tmp_path), "pods": node.pods})
    assert verdicts(result) == ["ok", "unknown"] and "cpu.max" in result["findings"][0]["cause"]


def test_a_scan_that_judges_nothing_fails(scan):
    node = two_pods()
    assert "no running container" in scan(node, namespaces=["other"], fail_on=[])["msg"]
    empty = Node(node.layout, pods=[Node(node.layout).add("third", [Box(1, NONE)], NONE)])
    result = scan(empty, fail_on=[])
    assert result["msg"].startswith("Nothing could be judged: no cgroup") and verdicts(result) == ["unknown"]


def test_an_idle_node_passes_only_as_a_part_of_an_audit_that_has_containers(from_files, through_api):
    node = two_pods()
    assert from_files(node, pods=[], containers_elsewhere=1)["passed"]
    assert from_files(node, pods=[], containers_elsewhere=0)["failed"]
    unseen = Node(node.layout).add("third", [Box(1, NONE)], NONE)
    assert from_files(node, pods=[unseen], containers_elsewhere=1)["failed"]
    assert through_api({"worker-0": StubNode(STATIC)}, containers_elsewhere=1)["failed"]


def test_a_pod_that_goes_away_is_left_out(through_api, from_files):
    node = two_pods()
    del node.quotas[leaf_of(node, 1)]
    answers = iter([node.pods, node.pods[:1]])
    stub = StubNode(STATIC, lambda: next(answers), node.cadvisor())
    assert verdicts(through_api({"worker-0": stub}, fail_on=["unknown"])) == ["ok"]
    node.pods[1]["metadata"]["deletionTimestamp"] = "2025-01-01T00:00:00Z"
    assert verdicts(from_files(node, fail_on=["unknown"])) == ["ok"]


def test_a_container_that_cadvisor_shows_late_is_judged(through_api):
    node = two_pods()
    later = node.cadvisor()
    del node.quotas[leaf_of(node, 1)]
    pages = iter([node.cadvisor(), later])
    assert verdicts(through_api({"worker-0": StubNode(STATIC, node.pods, lambda: next(pages))})) == ["ok", "ok"]


class Live(NodeFiles):
    """A tree that passes for the root of the machine."""

    def __init__(self, tree):
        super().__init__("/")
        for method in ("text", "exists", "folders"):
            setattr(self, method, getattr(NodeFiles(str(tree)), method))


@pytest.mark.parametrize(("opened", "expected"), [(Live, ["ok"]), (NodeFiles, ["ok", "unknown"])])
def test_a_pod_without_a_cgroup_has_ended_only_on_the_node_itself(tmp_path, opened, expected):
    node = two_pods()
    shutil.rmtree(node.write(tmp_path) / f"sys/fs/cgroup{leaf_of(node, 1)}".rpartition("/")[0])
    scan = scan_files(opened(str(tmp_path)), check_pods(node.pods, Problems()), STATIC, None, Problems())
    assert [row["verdict"] for row in scan.rows] == expected


def test_an_unreachable_or_idle_node_does_not_hide_the_others(through_api):
    node = two_pods()
    node.add("third", [Box("200m", NONE)], NONE)
    dead, live = StubNode(STATIC, two_pods().pods, dead=True), StubNode(STATIC, node.pods, node.cadvisor())
    result = through_api({"a": dead, "b": live, "c": StubNode(STATIC)})
    assert verdicts(result) == ["unknown", "unknown", "ok", "ok", "unenforced"]
    assert [entry["node"] for entry in result["unreachable_nodes"]] == ["a"] and "node a" in result["warnings"][0]
    assert result["table"][1].split()[:4] == ["b", "cnf/third/app", "unenforced", "200m"]
    assert "connection refused" in through_api({"a": dead})["msg"]
    assert "no node matches" in through_api({"b": live}, pools=["other"])["msg"]


def test_pods_of_other_nodes_are_passed_over(from_files):
    node = two_pods()
    elsewhere = Node(node.layout).add("third", [Box(1, NONE)], NONE, nodeName="worker-1")
    assert verdicts(from_files(node, pods=[{"kind": "PodList", "items": [*node.pods, elsewhere]}])) == ["ok", "ok"]


def test_the_files_are_used_even_with_a_kubeconfig(tmp_path):
    node = two_pods()
    write_files(node.write(tmp_path), {"/var/lib/kubelet/config.yaml": "kind: KubeletConfiguration"})
    options = {"root": str(tmp_path), "pods": node.pods, "kubeconfig": str(tmp_path / "absent")}
    result = succeed("cfs_quota_check", options, env={"KUBECONFIG": str(tmp_path / "absent")}, check=True)
    assert verdicts(result) == ["ok", "ok"] and not result["warnings"]


def test_the_pods_are_not_echoed(from_files):
    node = two_pods()
    node.pods[0]["spec"]["containers"][0]["env"] = [{"name": "PASSWORD", "value": "hunter2"}]
    result = from_files(node)
    assert result["passed"] and "hunter2" not in json.dumps(result)


def test_less_evidence_of_pinning(tmp_path):
    node = Node(Layout(1, False, "containerd"))
    pod = node.add("pinned", [Box(2, NONE, "2-3")], NONE, qos="Guaranteed")
    del pod["status"]["qosClass"]
    options = {"root": str(node.write(tmp_path)), "pods": node.pods}
    shutil.rmtree(tmp_path / "var")
    assert verdicts(run_module("cfs_quota_check", options)) == ["ok"]
    shutil.rmtree(tmp_path / "sys/fs/cgroup/cpuset")
    assert verdicts(run_module("cfs_quota_check", options)) == ["unknown"]
    assert verdicts(run_module("cfs_quota_check", {**options, "kubelet_config": STATIC})) == ["ok"]


def test_every_fault_of_the_input_is_named_at_once(tmp_path):
    odd = copy.deepcopy(two_pods().pods[0])
    odd["spec"]["containers"][0]["resources"]["limits"] = {"cpu": "2 cores"}
    options = {
        "root": str(tmp_path / "absent"),
        "pods": [{"name": "web"}, odd],
        "kubelet_config": {"kind": "Config"},
        "kubelet_version": 1.30,
        "sample_seconds": -1,
        "namespaces": ["A/b"],
        "pools": ["cnf"],
    }
    named = {problem["variable"] for problem in fail("cfs_quota_check", options)["problems"]}
    assert named == {"pods[0]", "pods[1]", *options} - {"pods"}
    assert "pods: is required" in fail("cfs_quota_check", {"root": str(tmp_path)})["msg"]
    assert len(fail("cfs_quota_check", {"pools": ["a),b"], "node_selector": {"a": "b,c=d"}})["problems"]) == 2


@pytest.mark.parametrize("version", [1, 2])
def test_a_sample_from_files(tmp_path, monkeypatch, version):
    node, clock = two_pods(version), [0.0]
    files = NodeFiles(str(node.write(tmp_path)))

    def sleep(seconds):
        clock[0] += seconds
        for index, used in enumerate((35, 8)):
            counters = {1: f"/cpu,cpuacct{leaf_of(node, index)}/cpuacct.usage", 2: f"{leaf_of(node, index)}/cpu.stat"}
            text = used * 10**9 if version == 1 else f"usage_usec {used * 10**6}"
            write_files(tmp_path / "sys/fs/cgroup", {counters[version]: text})

    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    scan = scan_files(files, check_pods(node.pods, Problems()), STATIC, None, Problems(), sample=True)
    finish_samples([scan], 10, Waiter(lambda: clock[0], sleep))
    assert [(row["usage_millicores"], row["over_limit"]) for row in scan.rows] == [(3000, True), (300, False)]


@pytest.mark.parametrize(("renewed", "usage"), [(True, [250, 250]), (False, [None, None])])
def test_a_sample_waits_for_cadvisor_to_renew_its_counters(renewed, usage):
    node, slept = two_pods(), []
    old, new = node.cadvisor(5, 1000), node.cadvisor(8, 13000)
    pages = itertools.chain([old] * 3, itertools.repeat(new if renewed else old))
    stub = StubNode(STATIC, node.pods, lambda: next(pages))
    scans = scan_cluster(stub_client({"a": stub}), [stub.manifest("a")], None, sample=True)
    finish_samples(scans, 5, Waiter(lambda: sum(slept), slept.append))
    assert [row["usage_millicores"] for row in scans[0].rows] == usage
    assert sum(slept) == (9 if renewed else 31)
