"""The override against the real API server, with OLM, the operator and its webhook simulated."""

import pytest
from ansible_collections.cnf.tuning.plugins.filter.resource_override import resource_override
from ansible_collections.cnf.tuning.plugins.module_utils._common.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._common.task import Task
from ansible_collections.cnf.tuning.plugins.module_utils._kube.connection import connect
from ansible_collections.cnf.tuning.plugins.module_utils._quota.override import converge_override
from ansible_collections.cnf.tuning.plugins.module_utils._quota.override_options import check_override
from ansible_collections.cnf.tuning.plugins.module_utils._quota.policy import converge_projects
from ansible_collections.cnf.tuning.plugins.module_utils._quota.projects import check_projects
from lab.sim.knobs import Knobs
from support.running import fail, succeed
from support.tenants import OPT_IN, deploy, manifest, on_guest, pod, project, run_pod, size

QUARTERS = {"memory_request_to_limit_percent": 25, "cpu_request_to_limit_percent": 25}
RATIOS = {**QUARTERS, "limit_cpu_to_memory_percent": 200}
PROJECTS = [project("shop", "paid", overcommit=True), project("mix", "mixed", overcommit=True), project("upf", "cnf")]
KIND = "clusterresourceoverrides.operator.autoscaling.openshift.io"


def override(*projects, check=False, **options):
    return succeed("cluster_resource_override", on_guest(*projects, **options), check=check, diff=True)


def refusal(*projects, **options):
    return fail("cluster_resource_override", on_guest(*projects, **options))["msg"]


def admitted(guest, namespace, spec):
    return run_pod(guest, namespace, "a", spec, dryRun="All")["spec"]["containers"][0]["resources"]


def is_opted_in(guest, namespace):
    return OPT_IN in guest.get("Namespace", namespace)["metadata"]["labels"]


@pytest.fixture(scope="module")
def installed(lab, guest):
    """The prediction for a cluster with no operator, and the first run."""
    with Knobs(lab.dir).using(speed=10, delays={"override.notice": 0.2, "override.serve": 0.3}):
        guest.create(manifest("Namespace", "plain"))
        predicted = override(*PROJECTS, **RATIOS, opt_in=["plain"], check=True)
        assert guest.get("Namespace", "clusterresourceoverride-operator") is None
        yield predicted, override(*PROJECTS, **RATIOS, opt_in=["plain"], timeout=180)


def test_a_rehearsal_of_a_whole_site_does_not_miss_the_override_that_it_would_install(lab, guest):
    task = Task({}, check_mode=True)
    projects = check_projects(PROJECTS, "p", task.problems)
    check_override(RATIOS, projects, "o", task.problems)
    assert not converge_projects(task, connect({"kubeconfig": lab.kubeconfig("guest")}), projects)["ready"]
    assert task.problems.warnings == []


def test_the_ratios_apply_on_return_and_a_second_run_sends_nothing(lab, guest, installed):
    predicted, made = installed
    assert predicted["changes"] == made["changes"]
    assert guest.get(KIND, "cluster")["spec"]["deploymentOverrides"] == {
        "nodeSelector": {"node-role.kubernetes.io/worker": ""},
        "replicas": 1,
    }
    assert admitted(guest, "plain", pod(size())) == {"limits": size("2"), "requests": size("500m", "256Mi")}
    mark = lab.requests.mark()
    assert override(*PROJECTS, **RATIOS, opt_in=["plain"])["ready"]
    assert lab.requests.writes_since(mark) == []


def test_new_projects_are_opted_in_and_still_do_not_leak(guest, installed):
    rows = {(row["namespace"], row["pod"]): row["qos_class"] for row in deploy(*PROJECTS, prove=True)["proof"]}
    assert [rows[name, "guaranteed"] for name in ("shop", "mix", "upf")] == ["Burstable", "Burstable", "Guaranteed"]
    assert rows["mix", "empty"] == "BestEffort"
    large = {"limits": size(memory="3Gi")}
    assert admitted(guest, "shop", pod(**large)) == resource_override(large, RATIOS, ceiling={"cpu": 4})
    assert not override(*PROJECTS, **RATIOS)["changed"]


def test_question_5_the_override_leaves_requests_with_no_limit_alone(guest, installed):
    assert admitted(guest, "plain", pod(requests=size())) == {"requests": size()}


def test_what_would_break_a_namespace_is_refused_before_any_write(lab, guest, installed):
    deploy(project("dpdk", "cnf"))
    guest.create(manifest("Namespace", "strict"))
    limits = [{"type": "Container", "maxLimitRequestRatio": {"cpu": "2"}}]
    guest.create(manifest("LimitRange", "ratio", "strict", spec={"limits": limits}))
    mark = lab.requests.mark()
    message = refusal(**RATIOS, opt_in=["dpdk", "strict", "nowhere"])
    for words in ("lose their exclusive CPUs", "maxLimitRequestRatio of 2", "is not a namespace"):
        assert words in message
    tight = project("tight", "paid", overcommit=True, max_ratio={"memory": 2})
    assert "would reject pods" in fail("quota_policy", on_guest(tight))["msg"]
    assert lab.requests.writes_since(mark) == []


def test_nothing_is_opted_in_while_the_webhook_is_down_though_available(lab, guest, installed):
    guest.create(manifest("Namespace", "late"))
    with Knobs(lab.dir).using(override_down=True):
        assert "failed calling webhook" in refusal(**RATIOS, opt_in=["late"], timeout=1)
        assert "could start no pods" in fail("quota_policy", on_guest(project("late", "paid", overcommit=True)))["msg"]
    assert not is_opted_in(guest, "late")


def test_an_edit_drops_a_ratio_and_waits_past_the_stale_status(guest, installed):
    guest.patch(KIND, "cluster", {"spec": {"podResourceOverride": {"spec": {"forceSelinuxRelabel": True}}}})
    override(**QUARTERS)
    assert admitted(guest, "plain", pod(size())) == {"limits": size(), "requests": size("250m", "256Mi")}
    assert guest.get(KIND, "cluster")["spec"]["podResourceOverride"]["spec"]["forceSelinuxRelabel"]


def test_a_project_that_no_longer_says_overcommit_is_opted_out(guest, installed):
    deploy(project("fickle", "paid", overcommit=True))
    assert "fickle" not in override(project("fickle", "paid"), **QUARTERS)["opted_in"]
    assert not is_opted_in(guest, "fickle")


def test_somebody_elses_override_is_not_changed_unasked_and_never_deleted(guest, installed):
    guest.patch(KIND, "cluster", {"metadata": {"labels": {"cnf.tuning/managed": None}}})
    try:
        assert "adopt: true" in refusal(cpu_request_to_limit_percent=50)
        changes = override(cpu_request_to_limit_percent=50, adopt=True, check=True)["changes"]
        assert changes == ["update ClusterResourceOverride cluster"]
        assert not any("Override" in change for change in override(*PROJECTS, state="absent", check=True)["changes"])
    finally:
        guest.patch(KIND, "cluster", {"metadata": {"labels": {"cnf.tuning/managed": "true"}}})


def test_a_ratio_that_an_older_operator_would_drop_is_refused(lab, guest, installed):
    client, task = connect({"kubeconfig": lab.kubeconfig("guest")}), Task({})
    send = client.transport.send
    client.transport.send = lambda method, target, body, headers: send(
        method, target, body and body.replace(b"cpuRequestToRequestPercent", b"unknownField"), headers
    )
    settings = check_override({"cpu_request_to_request_percent": 50}, [], "", task.problems)
    with pytest.raises(Failure, match="too old for cpu_request_to_request_percent"):
        converge_override(task, client, settings, [])
    assert not any(change.done for change in task.plan.changes)


def test_absent_waits_for_the_last_user(guest, installed):
    guest.create({**manifest("Namespace", "theirs"), "metadata": {"name": "theirs", "labels": {OPT_IN: "true"}}})
    kept = override(*PROJECTS, state="absent")
    assert (kept["opted_in"], is_opted_in(guest, "plain")) == (["theirs"], False)
    assert guest.get(KIND, "cluster")
    override(*PROJECTS, state="absent", opt_out=["theirs"])
    assert guest.list(KIND) == guest.list("MutatingWebhookConfiguration") == guest.list("Subscription") == []
    assert guest.get("Namespace", "cnf-tuning-override-probe") is None
    assert guest.get("Namespace", "clusterresourceoverride-operator") is None
    assert override(*PROJECTS, state="absent")["ready"]
