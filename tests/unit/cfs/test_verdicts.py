import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._verify.cfs.cgroups import Quota
from ansible_collections.cnf.tuning.plugins.module_utils._verify.cfs.rules import compare
from hypothesis import given
from hypothesis import strategies as st
from support.cgroup_trees import LAYOUTS, NONE, STATIC, Box, Layout, Node

OPENSHIFT = Layout(2, True, "crun")
LIFT = {"cpu-quota.crio.io": "disable"}


def one_pod(boxes, pod_quota, period=100000, **how):
    node = Node(OPENSHIFT, period)
    node.add("pod", boxes, pod_quota, **how)
    return node


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_the_reported_faults_in_each_layout(scan, layout):
    node = Node(layout)
    node.add("a-200m", [Box("200m", NONE)], NONE)
    node.add("b-1500m", [Box("1500m", NONE)], NONE)
    node.add("c-2000m", [Box("2000m", NONE, "2-3")], NONE)
    node.add("d-pod-quota-on-pinned", [Box(4, NONE, "4-7")], 400000)
    node.add("e-tiny-scope", [Box(6, 1000, "16-21")], NONE)
    node.add("f-static", [Box(1, NONE, "8")], NONE, static=True)
    node.add("g-burstable", [Box("300m", 30000)], 30000, "Burstable")
    node.add("h-best-effort", [Box(None, NONE)], NONE, "BestEffort")
    result = scan(node)
    rows = result["containers"]
    assert [(row["verdict"], row["limit_millicores"], row["effective_millicores"]) for row in rows] == [
        ("unenforced", 200, None),
        ("unenforced", 1500, None),
        ("ok", 2000, None),
        ("pinned_with_quota", 4000, 4000),
        ("too_tight", 6000, 10),
        ("ok", 1000, None),
        ("ok", 300, 300),
        ("ok", None, None),
    ]
    assert (rows[0]["expected_quota"], rows[0]["found_quota"]) == ("20000 100000", "max 100000")
    assert "fractional limit" in rows[1]["cause"]
    assert rows[3]["throttling"] == {"nr_periods": 900, "nr_throttled": 45, "throttled_seconds": 2.5}
    assert rows[3]["cgroup"].rpartition("/")[0] == rows[3]["quota_cgroup"]
    assert all(row["cgroup"] in node.quotas and row["mend"] for row in result["findings"])
    assert not any(row["notes"] for row in rows)
    assert result["failed"] and result["msg"].startswith("3 of 8 containers failed the audit")


SIDECAR, SETUP = Box("100m", 10000, name="a", init="sidecar"), Box(1, NONE, name="b", init="done")
RULES = {
    "the pod holds a lifted container": ([Box("200m", NONE)], 20000, {}, ["ok noted"]),
    "the container holds in a lifted pod": ([Box("200m", 20000)], NONE, {}, ["ok noted"]),
    "a pod's sum does not hold one of two": (
        [Box("200m", NONE), Box("300m", 30000, name="b")],
        50000,
        {},
        ["unenforced", "ok"],
    ),
    "a mixed pod": ([Box(2, NONE, "2-3"), Box("500m", 50000, name="b")], NONE, {}, ["ok", "ok"]),
    "a quota above the limit": ([Box("200m", 50000)], NONE, {}, ["unenforced"]),
    "a pod below its container": ([Box("200m", 20000)], 10000, {}, ["too_tight"]),
    "crun's inner level alone": ([Box("200m", NONE, inner_quota=20000)], 20000, {}, ["ok"]),
    "crun's inner level too tight": ([Box("200m", 20000, inner_quota=5000)], 20000, {}, ["too_tight"]),
    "the least quota": ([Box("5m", 1000), Box("5m", 1000, name="b")], 1000, {}, ["ok", "ok"]),
    "systemd's rounding": ([Box("4096m", 410000), Box("51m", 5100, name="b")], 415000, {}, ["ok", "ok"]),
    "past systemd's rounding": ([Box("51m", 7000)], 7000, {}, ["unenforced"]),
    "a short period": ([Box("200m", 2000), Box("50m", 1000, name="b")], 2500, {"period": 10000}, ["ok", "ok"]),
    "a usual quota at a short period": ([Box("200m", 20000)], 20000, {"period": 10000}, ["unenforced"]),
    "a quota in exponent form": ([Box(16, 1600000)], 1600000, {"qos": "Burstable"}, ["ok"]),
    "a sidecar and a finished init": ([SIDECAR, SETUP, Box("200m", 20000)], 110000, {"qos": "Burstable"}, ["ok", "ok"]),
    "an init without a limit": (
        [Box(None, NONE, name="b", init="done"), Box("200m", 20000)],
        NONE,
        {"qos": "Burstable"},
        ["ok"],
    ),
    "a running init without a limit after a sidecar": (
        [
            SIDECAR,
            Box(None, NONE, name="b", init="running"),
            Box("200m", 20000, name="c", init="done"),
            Box("1", 100000),
        ],
        110000,
        {"qos": "Burstable"},
        ["ok", "ok", "ok noted"],
    ),
    "overhead": ([Box("200m", 20000)], 45000, {"overhead": {"cpu": "250m"}}, ["ok"]),
    "overhead does not hold a limit": ([Box("200m", NONE)], 45000, {"overhead": {"cpu": "250m"}}, ["unenforced"]),
    "a pod-level limit": ([Box(None, 200000)], 200000, {"resources": {"limits": {"cpu": 2}}}, ["ok"]),
    "a lifted pod-level limit": ([Box(2, NONE)], NONE, {"resources": {"limits": {"cpu": 2}}}, ["unenforced"]),
    "a quota without a limit": ([Box(None, 10000)], NONE, {"qos": "BestEffort"}, ["too_tight"]),
    "whole CPUs in a Burstable pod": ([Box(2, NONE)], NONE, {"qos": "Burstable"}, ["unenforced"]),
    "the annotation excuses nothing": ([Box("500m", NONE)], NONE, {"annotations": LIFT}, ["unenforced"]),
    "a granted limit that lags the spec": ([Box("500m", 20000, granted="200m")], 20000, {}, ["ok"]),
    "a partitioned platform pod": (
        [Box(None, 20000)],
        NONE,
        {"qos": "Burstable", "annotations": {"resources.workload.openshift.io/app": '{"cpushares":2,"cpulimit":200}'}},
        ["ok"],
    ),
    "CRI-O's shared CPUs": (
        [Box(2, 400000, "2-3", real_cpus="2-5")],
        400000,
        {"annotations": {"cpu-shared.crio.io/app": "enable"}, "runtimeClassName": "performance-cnf"},
        ["ok noted"],
    ),
}


@pytest.mark.parametrize(("boxes", "pod_quota", "how", "verdicts"), RULES.values(), ids=RULES)
def test_rules(scan, boxes, pod_quota, how, verdicts):
    rows = scan(one_pod(boxes, pod_quota, **how))["containers"]
    assert [row["verdict"] + (" noted" if row["notes"] else "") for row in rows] == verdicts


@pytest.mark.parametrize(
    ("config", "version", "annotations", "cause"),
    [
        (STATIC, "v1.32.9", {}, "before 1.33"),
        (STATIC, "v1.33.0+abc", {}, "older than the kubelet's upgrade"),
        ({**STATIC, "featureGates": {"DisableCPUQuotaWithExclusiveCPUs": False}}, "1.34", {}, "gate"),
        (STATIC, "v1.31.6", LIFT, "did not act on cpu-quota.crio.io"),
    ],
)
def test_why_a_pinned_container_has_a_quota(scan, config, version, annotations, cause):
    result = scan(one_pod([Box(2, 200000, "2-3")], 200000, annotations=annotations), config, version)
    assert [(row["verdict"], cause in row["cause"]) for row in result["findings"]] == [("pinned_with_quota", True)]
    assert result["passed"] and not result["failed"]


def test_fail_on_decides_what_fails(scan):
    assert scan(one_pod([Box(2, 200000, "2-3")], 200000), fail_on=["pinned_with_quota"])["failed"]
    assert not scan(one_pod([Box("200m", NONE)], NONE), fail_on=[])["failed"]


def test_quotas_that_are_switched_off(scan):
    node = one_pod([Box("200m", NONE), Box(1, NONE, "2", name="b")], NONE)
    first, second = scan(node, {**STATIC, "cpuCFSQuota": False})["containers"]
    assert (first["verdict"], second["verdict"]) == ("unenforced", "ok")
    assert "cpuCFSQuota: false" in first["cause"]


def test_whole_cpus_are_not_exclusive_without_the_static_policy(scan):
    node = one_pod([Box(2, NONE), Box(2, 200000, name="b")], NONE)
    assert [row["verdict"] for row in scan(node, {})["containers"]] == ["unenforced", "ok"]


def test_an_ancestor_above_the_pod_counts(scan):
    node = one_pod([Box("1500m", 150000)], 150000)
    node.quotas["/kubepods.slice"] = 100000
    (row,) = scan(node)["containers"]
    assert (row["verdict"], row["effective_millicores"], row["quota_cgroup"]) == ("too_tight", 1000, "/kubepods.slice")


@pytest.mark.parametrize("kind", ["PodResizePending", "PodResizeInProgress"])
def test_a_resize_gets_no_verdict(scan, kind):
    node = one_pod([Box("500m", 20000)], 20000)
    node.pods[0]["status"]["conditions"] = [{"type": kind, "status": "True"}]
    assert [row["verdict"] for row in scan(node)["containers"]] == ["unknown"]


def test_the_real_cpuset_overrules_the_record(from_files):
    (row,) = from_files(one_pod([Box(2, NONE, "2-3", real_cpus="0-15")], NONE))["containers"]
    assert row["verdict"] == "unenforced" and "wider than the assigned CPUs 2-3" in row["cause"]


@pytest.mark.parametrize(
    ("limit", "quota", "verdict"), [("200m", NONE, "unenforced"), (1, NONE, "unenforced"), (2, 200000, "ok")]
)
def test_a_platform_pod_on_the_reserved_cpus_is_not_exclusive(from_files, limit, quota, verdict):
    (row,) = from_files(one_pod([Box(limit, quota, "0-1")], NONE))["containers"]
    assert (row["verdict"], row["pinned"]) == (verdict, False)


@given(st.integers(1, 256000), st.integers(1000, 1000000))
def test_a_written_quota_is_right_with_or_without_rounding(limit, period):
    exact = max(1000, limit * period // 1000)
    per_second = -(-(exact * 1000000 // period) // 10000) * 10000
    assert compare(Quota(exact, period), limit) == 0
    assert compare(Quota(max(exact, per_second * period // 1000000), period), limit) == 0
    assert compare(Quota(exact + period // 100 + 2, period), limit) == 1
    assert compare(Quota(limit * period // 1000 - 1, period), limit) == -1


@pytest.mark.parametrize(
    ("quota", "granted", "verdict"), [(20000, "200m", "ok"), (NONE, None, "ok"), (NONE, "200m", "unenforced")]
)
@pytest.mark.parametrize(
    "sign", [{"conditions": [{"type": "PodResizePending", "status": "True"}]}, {"resize": "Infeasible"}]
)
def test_a_resize_that_is_put_off_is_judged_by_what_was_granted(scan, sign, quota, granted, verdict):
    node = one_pod([Box("500m", quota)], quota)
    status = node.pods[0]["status"]
    status.update(sign)
    status["containerStatuses"][0]["resources"] = {"limits": {"cpu": granted} if granted else {}}
    assert [row["verdict"] for row in scan(node)["containers"]] == [verdict]
