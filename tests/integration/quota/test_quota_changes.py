"""Reruns, edits, changes of tier and removal."""

from itertools import count

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._kube.client import Response
from ansible_collections.cnf.tuning.plugins.module_utils._kube.connection import connect
from ansible_collections.cnf.tuning.plugins.module_utils._report.usage import quota_usage
from lab.faults import at_random
from support.manual import example
from support.running import fail, run_playbook, succeed
from support.tenants import (
    COMPUTE,
    OPT_IN,
    SHORT_LIVED,
    TIERS,
    VF,
    admission,
    container,
    deploy,
    deploy_through,
    manifest,
    on_guest,
    pod,
    project,
    quotas_are_counted,
    run_pod,
    size,
)
from support.waiting import eventually


def specs(guest, namespace):
    found = [*guest.list("ResourceQuota", namespace), *guest.list("LimitRange", namespace)]
    metadata = guest.get("Namespace", namespace)["metadata"]
    return {item["metadata"]["name"]: item["spec"] for item in found}, metadata.get("annotations") or {}


def test_check_mode_predicts_a_first_run_and_a_second_sends_nothing(lab, guest):
    projects = [project(f"many-{number}-{tier}", tier) for number in range(3) for tier in TIERS]
    mark = lab.requests.mark()
    predicted = deploy(*projects, check=True)
    assert lab.requests.writes_since(mark) == []
    made = deploy(*projects)
    assert (made["changes"], made["objects"]) == (predicted["changes"], predicted["objects"])
    assert len(made["changes"]) == len(made["objects"])
    mark = lab.requests.mark()
    again = deploy(*projects)
    assert (again["changed"], again["ready"], made["ready"]) == (False, True, False)
    assert lab.requests.writes_since(mark) == []


def test_one_bad_project_stops_all(lab, guest):
    mark = lab.requests.mark()
    bad = project("bad", "paid", defaults={"cpu": 9, "memory": "100m"})
    result = fail(
        "quota_policy", on_guest(project("good", "free"), bad, project("worse", "mixed", defaults={"cpu": 1}))
    )
    assert len(result["problems"]) == 3
    assert lab.requests.writes_since(mark) == []


def test_respelt_amounts_and_server_defaults_are_no_change(guest):
    def spelt(cpu, memory, pods, most):
        return {"namespace": "spelt", "tier": "paid", "hard": {"cpu": cpu, "memory": memory, "pods": pods}, "max": most}

    first = deploy(spelt("3000m", "2048Mi", 1000, {"cpu": 8, "memory": "0.1Gi"}))
    assert "an empty pod is charged 8" in first["warnings"][0]
    assert specs(guest, "spelt")[0]["tier-compute"]["hard"] == {"cpu": "3", "memory": "2Gi", "pods": "1k"}
    for check in (True, False):
        assert not deploy(spelt("3000m", "2048Mi", 1000, {"cpu": 8, "memory": "0.1Gi"}), check=check)["changed"]
        assert not deploy(spelt(3.0, 2**31, "1e3", {"cpu": "8000m", "memory": "102.4Mi"}), check=check)["changed"]


def test_removed_keys_go_and_show_in_the_diff(guest):
    deploy(project("edited", "paid", hard={**COMPUTE, "services": 5, "secrets": 9}))
    (diff,) = deploy(project("edited", "paid", hard={**COMPUTE, "secrets": 9}))["diff"]
    assert (diff["before"]["spec"]["hard"]["services"], diff["after"]["spec"]["hard"]) == ("5", {"secrets": "9"})
    deploy(project("edited", "paid", max=None))
    found, annotations = specs(guest, "edited")
    assert "tier-objects" not in found
    assert "max" not in found["tier-limits"]["limits"][0]
    assert annotations == {"cnf.tuning/limited": "cpu,memory"}


def test_a_tampered_policy_is_corrected_and_in_force_on_return(guest):
    wanted = project("tampered", "mixed")
    deploy(wanted)
    guest.patch(
        "ValidatingAdmissionPolicy", "cnf-tuning-tier-pods", {"spec": {"validations": [{"expression": "true"}]}}
    )
    eventually(lambda: admission(guest, "tampered", pod(size("0"))))
    assert deploy(wanted)["changes"] == ["update ValidatingAdmissionPolicy cnf-tuning-tier-pods"]
    assert admission(guest, "tampered", pod(size("0"))) is None


def test_a_quota_of_ours_with_other_scopes_goes_only_after_its_successor(guest):
    wanted = project("rescoped", "free")
    deploy(wanted)
    guest.delete("ResourceQuota", "tier-compute", "rescoped")
    leaky = manifest("ResourceQuota", "tier-compute", "rescoped")
    leaky["metadata"]["labels"] = {"cnf.tuning/managed": "true"}
    guest.create({**leaky, "spec": {"hard": {"pods": "0"}, "scopes": ["NotBestEffort", "NotTerminating"]}})
    changes = deploy(wanted)["changes"]
    assert changes == ["create ResourceQuota rescoped/tier-compute-2", "delete ResourceQuota rescoped/tier-compute"]
    assert not deploy(wanted)["changed"]


STATES = {**TIERS, "builds": {**TIERS["paid"], "short_lived": SHORT_LIVED}}
TRIALS = [
    pod(),
    pod(size("5")),
    pod(size("0")),
    pod(size("50"), activeDeadlineSeconds=60),
    pod(size(more={VF: 5})),
    {"containers": [container(name, size("3")) for name in "abc"], "activeDeadlineSeconds": 9999},
    {"containers": [container(name, size("3")) for name in "abc"]},
]


def is_write(method, target):
    return method != "GET" and "dryRun" not in target


def test_no_write_of_a_change_of_tier_admits_what_both_tiers_refuse(lab, guest):
    def outcomes():
        eventually(lambda: quotas_are_counted(guest, "moving"))
        return [admission(guest, "moving", spec) for spec in TRIALS]

    def watch(send, method, target, *rest):
        response = send(method, target, *rest)
        if is_write(method, target):
            seen.append(outcomes())
        return response

    deploy(project("moving", "free"))
    for state in ("paid", "builds", "cnf", "mixed", "builds", "free", "cnf", "paid", "mixed", "free"):
        seen = [outcomes()]
        deploy_through(lab, watch, {"namespace": "moving", **STATES[state]})
        assert len(seen) > 1
        for trial, (old, new) in enumerate(zip(seen[0], outcomes())):
            assert {found[trial] for found in seen} <= {old, new, None}, (state, TRIALS[trial])


class Killed(BaseException):
    pass


def test_a_rerun_finishes_a_change_that_was_killed_after_any_write(lab, guest):
    deploy({"namespace": "whole", **STATES["builds"]}, *(project(f"killed-{number}", "free") for number in range(1, 8)))
    for number in count(1):
        wanted, writes = {"namespace": f"killed-{number}", **STATES["builds"]}, count(1)

        def kill(send, method, target, *rest, writes=writes, number=number):
            response = send(method, target, *rest)
            if is_write(method, target) and next(writes) == number:
                raise Killed
            return response

        try:
            deploy_through(lab, kill, wanted)
            break
        except Killed:
            assert [admission(guest, wanted["namespace"], spec) for spec in TRIALS[1:]] == [None] * 6
        deploy(wanted)
        assert specs(guest, wanted["namespace"]) == specs(guest, "whole")
    assert number == 7


def test_lost_answers_and_busy_servers_change_nothing(lab, guest):
    wanted = project("shaky", "cnf")
    with lab.faults(at_random(1)) as proxy:
        succeed("quota_policy", on_guest(wanted), env=proxy.env)
    assert proxy.injected
    assert not deploy(wanted)["changed"]


def test_a_quota_below_present_use_is_warned_of_and_old_pods_stay_editable(lab, guest):
    guest.create(manifest("Namespace", "busy"))
    eventually(lambda: guest.get("ServiceAccount", "default", "busy"))
    run_pod(guest, "busy", "large", pod(size("10"), size()))
    run_pod(guest, "busy", "unbounded", pod(requests=size()))
    for check in (True, False):
        (warning,) = deploy(project("busy", "paid"), check=check)["warnings"]
        assert "allows limits.cpu 8, below the present use of 10" in warning
    assert guest.patch("Pod", "unbounded", {"metadata": {"labels": {"a": "b"}}}, "busy")
    busy, nowhere = quota_usage(connect({"kubeconfig": lab.kubeconfig("guest")}), ["busy", "nowhere"])
    assert (busy["tier"], busy["quotas"][1]["used"]["limits.cpu"], busy["quotas"][1]["hard"]["limits.cpu"]) == (
        "paid",
        "10",
        "8",
    )
    assert nowhere == {"namespace": "nowhere", "tier": None, "quotas": []}


def test_other_peoples_objects_are_warned_of_and_kept(guest):
    guest.create(manifest("Namespace", "shared"))
    limits = [{"type": "Container", "max": {"cpu": "1"}}]
    guest.create(manifest("LimitRange", "tier-limits", "shared", spec={"limits": limits}))
    guest.create(manifest("ResourceQuota", "tier-compute", "shared", spec={"hard": {"cpu": "2"}}))
    before = specs(guest, "shared")[0]
    for tier, expected in (
        ("mixed", ["refuses the BestEffort pods", "caps cpu at 2", "leaves no BestEffort pods"]),
        ("paid", ["default cpu of 1, which may win", "max cpu of 1, below the project's 4"]),
    ):
        warnings = " ".join(deploy(project("shared", tier))["warnings"])
        assert [words for words in expected if words not in warnings] == []
    assert deploy(project("shared", "paid"), state="absent")["kept"][0]["namespace"] == "shared"
    assert specs(guest, "shared") == (before, {})


def test_a_count_of_an_unknown_kind_is_warned_of(guest):
    (warning,) = deploy(project("typo", "free", hard={"count/deployment.apps": 1}))["warnings"]
    assert "count/deployment.apps = '1': is not counted" in warning


def test_no_project_opts_in_without_a_webhook_and_cnf_opts_out(guest):
    wanted = project("eager", "paid", overcommit=True)
    assert "could start no pods" in deploy(wanted, check=True)["warnings"][0]
    assert "Run the resource_override role first" in fail("quota_policy", on_guest(wanted))["msg"]
    assert guest.get("Namespace", "eager") is None
    guest.create({**manifest("Namespace", "eager"), "metadata": {"name": "eager", "labels": {OPT_IN: "true"}}})
    for tier, stays in (("paid", True), ("cnf", False)):
        deploy(project("eager", tier))
        assert (OPT_IN in guest.get("Namespace", "eager")["metadata"]["labels"]) is stays


def test_the_task_times_out_while_a_quota_is_not_enforced(lab, guest):
    def hide_status(send, *request):
        response = send(*request)
        return type(response)(response.status, response.body.replace(b'"status":{"hard"', b'"status":{"soon"'))

    with pytest.raises(Failure, match="has not yet counted ResourceQuota slow/tier-best-effort"):
        deploy_through(lab, hide_status, project("slow", "free"), timeout=0.5)


def test_a_namespace_is_kept_while_an_api_cannot_be_read(lab, guest):
    def forbid(send, method, target, *rest):
        return Response(403, b"no") if target.endswith("/apis/batch/v1") else send(method, target, *rest)

    deploy(project("unknown", "free"))
    (kept,) = deploy_through(lab, forbid, project("unknown", "free"), state="absent")["kept"]
    assert "batch/v1 did not say" in kept["reason"]
    assert "deletionTimestamp" not in guest.get("Namespace", "unknown")["metadata"]


def test_the_proof_fails_on_a_leak(lab, guest):
    def unreadable(send, method, target, *rest):
        """Sends the dry-run pods to a namespace with no tier."""
        if "/pods?" in target and method == "POST":
            return send(method, target.replace("leaky", "default"), rest[0].replace(b"leaky", b"default"), rest[1])
        return send(method, target, *rest)

    with pytest.raises(Failure, match="leaky admitted the pod 'guaranteed', which is above the quota on pods"):
        deploy_through(lab, unreadable, project("leaky", "free"), samples={})


def test_the_manuals_tasks_run(guest, tmp_path):
    blocks = [
        example("how-to/set-quota-tiers.md", "tasks").text,
        example("how-to/overcommit-projects.md", "tasks").text,
    ]
    (tmp_path / "tasks.yml").write_text("".join(blocks))
    (tmp_path / "play.yml").write_text("- {hosts: localhost, gather_facts: false, tasks: [import_tasks: tasks.yml]}")
    played = run_playbook(tmp_path / "play.yml")
    assert (played.code, played.changed) == (0, 1), played.output
    assert f" ok={len(blocks)} " in played.output
