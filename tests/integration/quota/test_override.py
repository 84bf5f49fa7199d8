"""The override against the real API server, with OLM, the operator and its webhook simulated."""

import pytest
from ansible_collections.cnf.tuning.plugins.filter.resource_override import resource_override
from ansible_collections.cnf.tuning.plugins.module_utils._core.plan import Change
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from lab.sim.knobs import Knobs
from support.running import fail, succeed
from support.stages import on_guest_of, run_override, run_projects
from support.tenants import OPT_IN, deploy, manifest, on_guest, pod, project, run_pod, size
from support.waiting import eventually

QUARTERS = {"memory_request_to_limit_percent": 25, "cpu_request_to_limit_percent": 25}
RATIOS = {**QUARTERS, "limit_cpu_to_memory_percent": 200}
PROJECTS = [project("shop", "paid", overcommit=True), project("mix", "mixed", overcommit=True), project("upf", "cnf")]
KIND = "clusterresourceoverrides.operator.autoscaling.openshift.io"
WEBHOOK = OPT_IN.partition("/")[0]
HOME = "clusterresourceoverride-operator"


def override(*projects, check=False, **options):
    return succeed("cluster_resource_override", on_guest(*projects, **options), check=check, diff=True)


def converge(lab, settings):
    task = on_guest_of(lab, timeout=60)
    run_override(task, settings)
    return task


def refusal(*projects, **options):
    return fail("cluster_resource_override", on_guest(*projects, **options))["msg"]


def admitted(guest, namespace, spec):
    return run_pod(guest, namespace, "a", spec, dryRun="All")["spec"]["containers"][0]["resources"]


def is_opted_in(guest, namespace):
    return OPT_IN in guest.get("Namespace", namespace)["metadata"]["labels"]


@pytest.fixture(scope="module")
def guest(lab):
    """The simulators remember the operator, so only a reset undoes these tests."""
    yield lab.guest
    lab.reset()


@pytest.fixture(scope="module")
def installed(lab, guest):
    """The prediction for a cluster with no operator, and the first run."""
    with Knobs(lab.dir).using(speed=10, delays={"override.notice": 0.2, "override.serve": 0.3}):
        guest.create(manifest("Namespace", "plain"))
        predicted = override(*PROJECTS, **RATIOS, opt_in=["plain"], check=True)
        assert guest.get("Namespace", "clusterresourceoverride-operator") is None
        yield predicted, override(*PROJECTS, **RATIOS, opt_in=["plain"], timeout=180)


def test_a_preflight_of_a_whole_site_does_not_miss_the_override_that_it_would_install(lab, guest):
    task = on_guest_of(lab, check=True)
    assert not run_projects(task, PROJECTS, override_planned=True)["ready"]
    assert task.problems.warnings == []


def test_a_preflight_refuses_an_override_that_no_node_would_take(lab, guest):
    taints = [{"key": "cnf", "effect": "NoSchedule"}]
    nodes = eventually(lambda: guest.list("Node"), 60)
    earlier = [Change(f"Node {it['metadata']['name']}", {}, {"spec": {"taints": taints}}, list) for it in nodes]

    def preflight(**settings):
        return run_override(on_guest_of(lab, check=True, earlier=earlier), RATIOS | settings)

    with pytest.raises(Failure, match=r"tolerations: every node is tainted \(cnf:NoSchedule\)"):
        preflight()
    assert not preflight(tolerations=[{"key": "cnf", "operator": "Exists"}])["ready"]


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
    assert "meanwhile in mix, plain, shop keeps its own requests" in override(**QUARTERS)["warnings"][0]
    assert admitted(guest, "plain", pod(size())) == {"limits": size(), "requests": size("250m", "256Mi")}
    assert override(**QUARTERS)["warnings"] == []
    assert guest.get(KIND, "cluster")["spec"]["podResourceOverride"]["spec"]["forceSelinuxRelabel"]


def test_an_edit_of_the_placement_returns_only_after_the_gap_in_which_pods_are_not_overridden(lab, guest, installed):
    converge(lab, QUARTERS)
    before = guest.get("MutatingWebhookConfiguration", WEBHOOK)["metadata"]["uid"]
    with Knobs(lab.dir).using(delays={"override.notice": 2}):
        converge(lab, QUARTERS | {"node_selector": {"kubernetes.io/os": "linux"}})
        assert guest.get("MutatingWebhookConfiguration", WEBHOOK)["metadata"]["uid"] != before
    converge(lab, QUARTERS)


@pytest.mark.parametrize(
    ("kind", "name", "patch"),
    [
        (KIND, "cluster", None),
        (KIND, "cluster", {"spec": {"podResourceOverride": {"spec": {"limitCPUToMemoryPercent": 300}}}}),
        (KIND, "cluster", {"spec": {"deploymentOverrides": {"replicas": 0}}}),
        ("Namespace", "plain", {"metadata": {"labels": {OPT_IN: None}}}),
        ("Namespace", "cnf-tuning-override-probe", {"metadata": {"labels": {OPT_IN: "false"}}}),
        ("Subscription", "clusterresourceoverride", None),
    ],
)
def test_one_run_restores_what_was_deleted_or_edited_by_hand(lab, guest, installed, kind, name, patch):
    settings, home = QUARTERS | {"opt_in": ["plain"]}, HOME if kind == "Subscription" else None
    seen = guest.get(KIND, "cluster")["status"]["hash"]
    if patch:
        guest.patch(kind, name, patch)
    else:
        guest.delete(kind, name, home)
    if kind == KIND:
        eventually(lambda: (guest.get(KIND, "cluster") or {}).get("status", {}).get("hash") != seen, 30)
    assert converge(lab, settings).plan.changes
    assert admitted(guest, "plain", pod(size())) == {"limits": size(), "requests": size("250m", "256Mi")}
    assert guest.get(kind, name, home)
    assert converge(lab, settings).plan.changes == []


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
    task = on_guest_of(lab)
    client = task.client
    send = client.transport.send
    client.transport.send = lambda method, target, body, headers: send(
        method, target, body and body.replace(b"cpuRequestToRequestPercent", b"unknownField"), headers
    )
    with pytest.raises(Failure, match="too old for cpu_request_to_request_percent"):
        run_override(task, {"cpu_request_to_request_percent": 50})
    assert not any(change.done for change in task.plan.changes)


def test_a_teardown_preview_counts_the_projects_as_gone_by_the_turn_of_the_override(lab, guest, installed):
    given = [project(name, "paid", overcommit=True) for name in ("goes", "stays")]
    deploy(*given, project("foreign", "paid"))
    guest.patch("Namespace", "foreign", {"metadata": {"labels": {OPT_IN: "true"}}})
    guest.create(manifest("Secret", "key", "stays"))
    settings_of = guest.create(manifest("ConfigMap", "settings", "goes"))
    of_workloads = [Change("ConfigMap goes/settings", settings_of, None, lambda: None)]

    first = on_guest_of(lab, check=True, earlier=of_workloads)
    projects = [*given, project("foreign", "paid"), *PROJECTS]
    assert [kept["namespace"] for kept in run_projects(first, projects, "absent")["kept"]] == ["stays"]
    second = on_guest_of(lab, check=True, earlier=first.plan.changes)
    run_override(second, QUARTERS, projects, "absent")
    changes = list(map(str, second.plan.changes))
    assert "delete ClusterResourceOverride cluster" in changes
    assert [change for change in changes if change.startswith("update Namespace")] == [
        "update Namespace plain",
        "update Namespace cnf-tuning-override-probe",
    ]
    assert second.problems.warnings == []
    deploy(*given, project("foreign", "paid"), state="absent")


def test_absent_waits_for_the_last_user(guest, installed):
    guest.create({**manifest("Namespace", "theirs"), "metadata": {"name": "theirs", "labels": {OPT_IN: "true"}}})
    kept = override(*PROJECTS, state="absent")
    assert (kept["opted_in"], is_opted_in(guest, "plain")) == (["theirs"], False)
    assert guest.get(KIND, "cluster")
    preview = override(*PROJECTS, state="absent", opt_out=["theirs"], check=True)
    run = override(*PROJECTS, state="absent", opt_out=["theirs"])
    assert (preview["changes"], preview["warnings"], run["warnings"]) == (run["changes"], [], [])
    assert guest.list(KIND) == guest.list("MutatingWebhookConfiguration") == guest.list("Subscription") == []
    assert guest.get("Namespace", "cnf-tuning-override-probe") is None
    assert guest.get("Namespace", "clusterresourceoverride-operator") is None
    assert override(*PROJECTS, state="absent")["ready"]
