"""Whole runs: what passes, what does not, and what is left afterwards."""

import json
from xml.etree import ElementTree

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._acceptance.namespace import EXPIRY_SECONDS, NAME
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._kube.client import ApiError
from ansible_collections.cnf.tuning.plugins.module_utils._report.page_acceptance import bars
from support.running import succeed
from support.workloads import plan, pod


def latency(**settings):
    return {"latency": {"seconds": 2, "max_us": 32368, **settings}}


def forwarding(**settings):
    return {"forwarding": {"network": "n3", "seconds": 2, "max_loss": 0, **settings}}


def outcomes(result):
    return {one["subject"]: one["status"] for test in result["tests"] for one in test["results"]}


def waiting(reason):
    return {"phase": "Pending", "containerStatuses": [{"state": {"waiting": {"reason": reason}}}]}


def test_a_run_that_passes_leaves_nothing(cluster):
    result = cluster.run(latency(), forwarding(min_mpps=0.007), fail_on_findings=True)
    assert (result["status"], outcomes(result)) == ("ok", {"a": "ok", "b": "ok", "a to b": "ok"})
    assert not cluster.objects and not cluster.ctx.plan.changes
    _namespace, job, *owned = cluster.made
    assert {one["metadata"]["ownerReferences"][0]["uid"] for one in owned} == {job["metadata"]["uid"]}


@pytest.mark.parametrize(
    ("test", "run", "status", "words"),
    [
        (latency(max_us=32367), "clean", "failed", "CPU 1 reached 32368 us"),
        (latency(seconds=60), "clean", "unknown", "cover only 2.023 of 60 s"),
        (latency(pass_when="sum(histogram[?us > `10`].count) < `100`"), "clean", "failed", "does not meet"),
        (latency(pass_when="avg_us < `2` && !realtime"), "clean", "ok", ""),
        (latency(pass_when="samples"), "clean", "unknown", "neither true nor false"),
        (latency(pass_when="length(samples) > `0`"), "clean", "unknown", "neither true nor false"),
        (latency(cpus=6), "clean", "unknown", "ran on the shared CPUs 2-5"),
        (forwarding(), "lossy", "failed", "114 of 12,074 packets were lost"),
        (forwarding(max_loss="1%"), "lossy", "ok", ""),
        (forwarding(max_loss="1%", in_flight=96), "lossy", "failed", "so the traffic stopped"),
        (forwarding(min_mpps=5), "clean", "failed", "The rate was 0.007113 Mpps"),
        (forwarding(mode="open_loop", max_loss=None, min_mpps=0.0079), "flood", "ok", ""),
        (forwarding(mode="open_loop", capped=True), "flood", "failed", "608 of 17,952"),
    ],
)
def test_thresholds(cluster, test, run, status, words):
    cluster.forward(run)
    result = cluster.run(test)
    assert result["status"] == status and words in " ".join(result["findings"])


def test_an_overcommitted_pod_does_not_pass(cluster):
    cluster.statuses["latency"] = {"qosClass": "Burstable"}
    assert cluster.run(latency())["status"] == "unknown"


def test_traffic_that_goes_nowhere_fails_whatever_the_thresholds(cluster):
    cluster.logs["tail"] = cluster.logs["forwarder"]
    assert "reached the forwarder" in cluster.run(forwarding(max_loss=0.99))["findings"][0]


@pytest.mark.parametrize(
    ("role", "status", "words", "seconds"),
    [
        ("latency", {"phase": "Failed", "reason": "TopologyAffinityError"}, "TopologyAffinityError", 1),
        ("latency", waiting("ImagePullBackOff"), "cannot start: ImagePullBackOff", 61),
        ("latency", waiting("ContainerCreating"), "still ContainerCreating after 600 s", 601),
        ("latency", {"phase": "Running"}, "still Running after 602 s", 604),
        ("forwarder", {"phase": "Succeeded"}, "forwarder pod on b ended early", 6),
        ("generator", waiting("InvalidImageName"), "generator pod on a cannot start", 1),
    ],
)
def test_a_pod_that_gives_no_result_is_unknown(cluster, role, status, words, seconds):
    cluster.statuses[role] = status
    (test,) = cluster.run(latency() if role == "latency" else forwarding())["tests"]
    assert all(one["status"] == "unknown" and one["figures"] is None for one in test["results"])
    assert words in test["results"][0]["reasons"][0] and cluster.time <= seconds and not cluster.objects


def test_the_deadline_stays_just_ahead_of_a_long_run(cluster):
    cluster.statuses["latency"] = {"phase": "Running"}
    cluster.run(latency(seconds=3600))
    times = [0, *(time for time, _deadline in cluster.deadlines), cluster.time]
    assert max(later - earlier for earlier, later in zip(times, times[1:])) < EXPIRY_SECONDS / 4
    assert all(deadline == round(time) + EXPIRY_SECONDS for time, deadline in cluster.deadlines)


def test_a_refused_pod_is_unknown_and_a_refused_right_fails_the_run(cluster):
    cluster.refusals["Pod"] = ApiError("POST", 403, "no SCC allows it")
    assert "was refused: no SCC allows it" in cluster.run(latency())["findings"][0]
    cluster.refusals["Role"] = ApiError("POST", 403, "may not grant that")
    with pytest.raises(Failure, match="may not grant that") as failure:
        cluster.run(latency())
    assert failure.value.result["status"] == "unknown" and not cluster.objects


def test_a_namespace_of_somebody_else_is_left_alone(cluster):
    cluster.objects["Namespace", NAME] = {"metadata": {"name": NAME, "uid": "theirs"}}
    with pytest.raises(Failure, match="no acceptance run made it"):
        cluster.run(latency())
    assert cluster.objects and not cluster.made


@pytest.mark.parametrize("check", [False, True])
def test_a_lack_of_room_is_said_beforehand(cluster, check):
    cluster.nodes += [cluster.node(name) for name in "cd"]
    cluster.nodes[2]["spec"]["unschedulable"], cluster.nodes[3]["status"]["conditions"] = True, []
    holder = pod(nodeName="b")
    holder["spec"]["containers"][0]["resources"]["limits"] = {"cpu": "2500m", "openshift.io/n3": 1}
    cluster.others = [{**holder, "metadata": {"namespace": "core"}}]
    result = cluster.run(latency(), forwarding(), check=check)
    assert [line.partition("everywhere: ")[2] for line in cluster.said[:5]] == [
        *("b has 3500m of cpu free, and it takes 4", "c is cordoned", "d is not Ready"),
        "a has 1 of openshift.io/n3 free, and it takes 2 for both of its pods",
        "b has 0 of openshift.io/n3 free, and it takes 1",
    ]
    assert result["status"] == "unknown" and outcomes(result)["a"] == ("not_checked" if check else "ok")
    assert [one["spec"]["nodeName"] for one in cluster.made if one["kind"] == "Pod"] == ([] if check else ["a"])
    assert bool(cluster.made) != check


@pytest.mark.parametrize(
    ("names", "test", "subjects"),
    [
        ("abc", forwarding(), ["a to b", "c to a"]),
        ("abcd", {**forwarding(), "sample": 2}, ["a to b"]),
        ("abc", {**forwarding(), "nodes": ["c", "b"]}, ["c to b"]),
        ("abc", {**latency(), "sample": 9}, ["a", "b", "c"]),
        ("", latency(), ["pool demo-cnf"]),
    ],
)
def test_the_choice_of_nodes(cluster, names, test, subjects):
    cluster.nodes = [*map(cluster.node, names), {"metadata": {"name": "0-of-another-pool"}}]
    assert outcomes(cluster.run(test)) == dict.fromkeys(subjects, "ok" if names else "unknown")


def test_a_node_of_another_pool_is_refused_before_any_write(cluster):
    with pytest.raises(Failure, match="is not a node of pool demo-cnf"):
        cluster.run({**latency(), "nodes": ["z"]})
    assert not cluster.made


def test_a_mellanox_vf_gets_an_attachment(cluster):
    cluster.plan = plan(network={"nic": "mellanox"})
    cluster.run(forwarding())
    (attachment,) = (one["metadata"] for one in cluster.made if one["kind"] == "NetworkAttachmentDefinition")
    assert list(attachment["annotations"].values()) == ["openshift.io/n3"]
    assert cluster.made[-1]["metadata"]["annotations"]["k8s.v1.cni.cncf.io/networks"] == attachment["name"]


def report(result, folder):
    written = succeed("site_report", {"dir": str(folder), "playbook": "accept", "acceptance": result["tests"]})
    return written, {kind: (folder / path).read_text() for kind, path in written["paths"].items()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_report_shows_the_change_also_on_replaced_nodes(cluster, tmp_path, encoding):
    written, files = report(cluster.run(latency(), forwarding()), tmp_path)
    assert written["status"] == "ok" and files["html"].count("<svg") == 2
    (tmp_path / "earlier.json").write_text(files["json"], encoding, newline="\r\n")
    cluster.nodes[1] = cluster.node("new")
    cluster.logs["latency"] = cluster.logs["latency"].replace("32368", "32400")
    cluster.forward("lossy")
    result = cluster.run(latency(), forwarding(frame_bytes=128), baseline=str(tmp_path / "earlier.json"))
    written, files = report(result, tmp_path)
    cases = ElementTree.fromstring(files["junit"]).findall("*[@name='Acceptance tests']/*")
    assert {case.get("name"): case.find("system-out").text.partition("; ")[2] for case in cases} == {
        "t0 on a": "+32 us from 32368 us before",
        "t0 on new": "+32 us from 32368 us on a, the worst before",
        "t1 on a to new": "-25.9% from 0.007113 Mpps with 0% lost on a to b, the worst before",
    }
    assert written["status"] == "failed" and all(case.find("failure") is not None for case in cases)
    assert "which had other values of frame_bytes" in files["html"] and "closed loop of 256 packets" in files["html"]


@pytest.mark.parametrize("text", ["", "<html>", "[]", json.dumps({"playbook": "verify"}), '{"acceptance": [1]}', None])
def test_a_baseline_that_is_no_acceptance_report_is_refused_before_any_write(cluster, tmp_path, text):
    if text is not None:
        (tmp_path / "earlier.json").write_text(text)
    with pytest.raises(Failure, match="cnf_acceptance_baseline"):
        cluster.run(latency(), baseline=str(tmp_path / "earlier.json"))
    assert not cluster.made


def test_a_report_without_figures_draws_none(cluster, tmp_path):
    cluster.logs.update(latency="<b>other</b> output\n", forwarder="other output\n")
    written, files = report(cluster.run(latency(), forwarding()), tmp_path)
    assert written["status"] == "unknown" and len(written["unproven"]) == 3
    assert "Nothing was measured" in files["html"] and not any(
        word in files["html"] for word in ("<svg", "Mpps", "<b>")
    )


@pytest.mark.parametrize("limit", [None, 1, 20, 20.5, 1023, 5000])
def test_the_bars_hold_every_sample_on_its_side_of_the_limit(cluster, limit):
    figures = cluster.run(latency())["tests"][0]["results"][0]["figures"]
    drawn = bars(figures, limit)
    assert sum(count for _first, _last, count in drawn) == figures["samples"] and drawn[-1][:2] == (1024, 32368)
    over = sum(bucket["count"] for bucket in figures["histogram"] if bucket["us"] > (limit or 0))
    assert sum(count for first, _last, count in drawn if first > (limit or 0)) == over
