"""Runs that are disturbed, or that meet another run. None of them may pass, or delete what is not its own."""

import json
import re

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._acceptance import baseline
from ansible_collections.cnf.tuning.plugins.module_utils._acceptance.namespace import NAME
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure

LATENCY = {"latency": {"seconds": 2, "max_us": 32368}}
FORWARDING = {"forwarding": {"network": "n3", "seconds": 2, "max_loss": 0.99}}


def other_run(cluster, **job_status):
    metadata = {"name": NAME, "uid": "theirs", "labels": {"cnf.tuning/acceptance": "true"}}
    cluster.objects["Namespace", NAME] = {"metadata": metadata}
    cluster.objects["Job", "run"] = {"metadata": {"name": "run"}, "status": job_status}


def test_a_run_that_is_under_way_is_left_alone(cluster):
    other_run(cluster)
    with pytest.raises(Failure, match="is in use by another acceptance run"):
        cluster.run(LATENCY)
    assert (len(cluster.objects), cluster.made) == (2, [])


def test_a_run_whose_deadline_has_passed_is_cleared_away(cluster):
    other_run(cluster, conditions=[{"type": "Failed", "status": "True", "reason": "DeadlineExceeded"}])
    assert cluster.run(LATENCY)["status"] == "ok"
    assert list(map(str, cluster.ctx.plan.changes)) == [f"delete Namespace {NAME}"]


def test_a_namespace_that_a_later_run_has_made_is_not_deleted(cluster, monkeypatch):
    monkeypatch.setattr(cluster, "delete", lambda *_pod: cluster.objects.clear() or other_run(cluster))
    cluster.run({**LATENCY, "nodes": ["a"]})
    assert cluster.objects["Namespace", NAME]["metadata"]["uid"] == "theirs"


def test_a_pod_that_is_evicted_is_unknown(cluster, monkeypatch):
    find = cluster.find
    monkeypatch.setattr(cluster, "find", lambda kind, *more: [] if cluster.time and more else find(kind, *more))
    result = cluster.run(LATENCY)
    assert result["status"] == "unknown" and "was deleted before it had finished" in result["findings"][0]


def test_a_pod_that_is_killed_after_a_good_result_is_unknown(cluster):
    state = {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}
    cluster.statuses["latency"] = {"phase": "Failed", "containerStatuses": [{"state": state}]}
    result = cluster.run(LATENCY)
    assert result["status"] == "unknown" and "ended with code 137 (OOMKilled)" in result["findings"][0]


@pytest.mark.parametrize(
    ("log", "pattern", "replacement", "status", "words"),
    [
        ("tail", "(?s).*", "", "unknown", "The forwarder shows no counters"),
        ("generator", r"TX-packets: \d+", "TX-packets: 0", "unknown", "could send no packet"),
        ("generator", r"Rx-pps: +\d+", "Rx-pps: 0", "failed", "No packet moved"),
    ],
)
def test_counters_that_show_no_traffic_fail_the_task(cluster, log, pattern, replacement, status, words):
    cluster.logs[log] = re.sub(pattern, replacement, cluster.logs[log])
    with pytest.raises(Failure, match=f"Not all acceptance tests passed.*{words}") as failure:
        cluster.run(FORWARDING, fail_on_findings=True)
    assert failure.value.result["status"] == status


def test_no_test_is_no_pass(cluster):
    with pytest.raises(Failure, match="has no test"):
        cluster.run()


def test_a_baseline_without_the_test_is_named_and_one_past_the_limit_refused(cluster, tmp_path, monkeypatch):
    (path := tmp_path / "accept.json").write_text(json.dumps({"acceptance": []}))
    (test,) = cluster.run(LATENCY, check=True, baseline=str(path))["tests"]
    assert "earlier" not in test and "has no figures in" in str(cluster.ctx.problems.warnings[-1])
    monkeypatch.setattr(baseline, "_MOST_BYTES", 8)
    with pytest.raises(Failure, match="is larger than the limit"):
        cluster.run(LATENCY, baseline=str(path))
