"""Against the real API server, scheduler and controllers, with simulated kubelets."""

import base64
import json

import pytest
from lab.faults import DROP_AFTER, Fault, first_try
from lab.sim.knobs import Knobs
from support.manual import example
from support.running import run_playbook, succeed
from support.waiting import eventually
from support.workloads import container, controller, deployment, entry, pod, simple

TESTPMD = entry(name="testpmd", testpmd={"network": "n3"})
ENFORCE = "pod-security.kubernetes.io/enforce"


def sent(lab, mark):
    return [(one.method, one.uri) for one in lab.requests.since(mark) if one.method != "GET"]


def test_testpmd_from_check_mode_to_removal(lab, tenant):
    tenant.label({ENFORCE: "restricted", "team": "core"})
    before, mark = tenant.metadata(), lab.requests.mark()
    planned = tenant.deploy(TESTPMD, check=True)
    assert lab.requests.writes_since(mark) == []
    assert planned["workloads"][0]["prediction"]["admitted"] == "unknown"

    made = tenant.deploy(TESTPMD)
    (workload,) = made["workloads"]
    assert made["changes"] == planned["changes"]
    assert [workload["prediction"][question] for question in ("admitted", "scheduled", "pinned")] == ["yes"] * 3
    running = tenant.get("Pod", "testpmd")
    assert workload["pods"] == [{"name": "testpmd", "node": running["spec"]["nodeName"], "phase": "Running"}]
    assert running["spec"]["nodeName"].startswith("demo-cnf") and workload["ready"]

    mark = lab.requests.mark()
    for check in (False, True):
        again = tenant.deploy(TESTPMD, check=check)
        assert (again["changed"], again["ready"], again["workloads"]) == (False, True, made["workloads"])
    assert sent(lab, mark) == []

    planned = tenant.deploy(TESTPMD, state="absent", pools=[], check=True)
    assert tenant.deploy(TESTPMD, state="absent", pools=[])["changes"] == planned["changes"]
    assert tenant.metadata() == before
    assert [tenant.get(*one) for one in (("Pod", "testpmd"), ("ServiceAccount", "testpmd"))] == [None, None]
    assert tenant.deploy(TESTPMD, state="absent")["ready"]


def test_a_namespace_keeps_its_labels_for_its_last_workload_and_goes_if_it_was_made_for_them(lab, tenant):
    tenant.name += "-new"
    second = {**TESTPMD, "name": "second"}
    assert tenant.deploy(TESTPMD, second, check=True)["changes"][0] == f"create Namespace {tenant.name}"
    tenant.deploy(TESTPMD, second)
    tenant.deploy(TESTPMD, state="absent")
    assert tenant.metadata()[0][ENFORCE] == "privileged"
    lab.guest.create({**simple("ConfigMap", "theirs"), "metadata": {"name": "theirs", "namespace": tenant.name}})
    assert "ConfigMap theirs" in tenant.deploy(second, state="absent")["warnings"][0]
    assert tenant.metadata() == ({"kubernetes.io/metadata.name": tenant.name}, None)


def test_replacing_a_running_pod_needs_allow_disruption_and_respelling_does_not(lab, tenant):
    tenant.deploy(entry(pod()))
    uid, mark = tenant.get("Pod", "app")["metadata"]["uid"], lab.requests.mark()
    assert not tenant.deploy(entry(pod(container(cpu="2000m", memory="1024Mi"))))["changed"]
    larger = entry(pod(container(cpu=4)))
    assert "allow_disruption" in tenant.deploy(larger, check=True)["warnings"][0]
    assert "stops pod app" in tenant.run(larger)["msg"]
    assert lab.requests.writes_since(mark) == []
    tenant.deploy(larger, allow_disruption=True)
    assert tenant.get("Pod", "app")["metadata"]["uid"] != uid


def test_edits_drift_and_dropped_objects_converge_and_secrets_stay_hidden(lab, tenant):
    def site(password, *more, **fields):
        return entry(
            deployment(container(**fields)), simple("Secret", "login", stringData={"password": password}), *more
        )

    first = tenant.deploy(site("hunter2", simple("ConfigMap", "old"), workingDir="/srv"))
    second = tenant.deploy(site("sesame9"))
    assert [change.split()[:2] for change in second["changes"]] == [
        ["update", "Secret"],
        ["delete", "ConfigMap"],
        ["update", "Deployment"],
    ]
    assert "workingDir" not in tenant.get("Deployment", "app")["spec"]["template"]["spec"]["containers"][0]
    assert tenant.get("Secret", "login")["data"] == {"password": base64.b64encode(b"sesame9").decode()}
    lab.guest.patch("Deployment", "app", {"spec": {"replicas": 0}}, tenant.name)
    assert tenant.deploy(site("sesame9"))["changes"] == [f"update Deployment {tenant.name}/app"]
    removed = tenant.deploy(entry(src="/gone.yaml"), state="absent")
    assert lab.guest.list("Pod", tenant.name) == lab.guest.list("Secret", tenant.name) == []
    shown = json.dumps([first, second, removed])
    assert not any(text in shown for text in ("hunter2", "sesame9", "aHVudGVyMg", "c2VzYW1lOQ"))


def test_dropping_a_claim_or_running_pods_from_the_manifests_needs_allow_disruption(tenant):
    size = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    tenant.deploy(entry(pod(), deployment(name="old"), simple("PersistentVolumeClaim", "data", spec=size)))
    message = tenant.run(entry(pod()))["msg"]
    assert "its data would go with it" in message
    assert "Deployment old is no longer in the manifests, which stops pod old-" in message


def test_stateful_and_daemon_sets_run_and_rerun_without_a_change(tenant):
    small = container(cpu="100m")
    sets = entry(controller("StatefulSet", name="state", own={"replicas": 2}), controller("DaemonSet", small))
    assert [one["phase"] for one in tenant.deploy(sets)["workloads"][0]["pods"]] == ["Running"] * 4
    again = tenant.deploy(sets)
    assert (again["ready"], again["workloads"][0]["prediction"]["scheduled"]) == (True, "yes")


def test_a_workload_whose_edit_was_refused_or_not_looked_at_is_not_ready(lab, tenant):
    def site(text):
        return entry(pod(), simple("ConfigMap", "fixed", immutable=True, data={"a": text}))

    tenant.deploy(site("1"))
    refused = tenant.run(site("2"))
    assert "with state: absent" in refused["msg"]
    with lab.faults(lambda call: Fault(503) if "dryRun" in call.uri else None) as proxy:
        unseen = tenant.run(site("2"), env=proxy.env, retry_timeout=0)
    assert [result["workloads"][0]["ready"] for result in (refused, unseen)] == [False, False]


def test_a_timeout_of_zero_writes_and_looks_once_and_a_negative_one_writes_nothing(lab, tenant):
    stuck, mark = entry(pod({**container(), "image": "missing"})), lab.requests.mark()
    assert "timeout = -1: is negative" in tenant.run(stuck, timeout=-1)["msg"]
    assert lab.requests.writes_since(mark) == []
    assert tenant.run(stuck, timeout=0)["msg"].startswith("Timed out after 0 s waiting for the workloads")


def test_what_is_not_ours_is_neither_overwritten_nor_removed(lab, tenant):
    theirs = {**simple("ConfigMap", "x", data={"a": "1"}), "metadata": {"name": "x", "namespace": tenant.name}}
    lab.guest.create(theirs)
    clashing, mark = entry(pod(), simple("ConfigMap", "x")), lab.requests.mark()
    assert "ConfigMap x: exists, and is not this workload's" in tenant.run(clashing)["msg"]
    tenant.deploy(clashing, state="absent")
    assert lab.requests.writes_since(mark) == []


def test_a_pod_that_does_not_start_is_explained_by_its_events(tenant):
    result = tenant.run(entry(deployment({**container(), "image": "missing"})), timeout=4)
    assert "Deployment app has 0 of 1 pods available" in result["msg"]
    assert "ErrImagePull" in result["msg"] and "event on Pod app-" in result["msg"]
    (workload,) = result["workloads"]
    assert (workload["ready"], workload["pods"][0]["phase"]) == (False, "Pending")


def test_a_kubelets_refusal_ends_the_wait_and_a_rerun_replaces_the_failed_pod(lab, tenant):
    odd = entry(pod(container(cpu=3)))
    stricter_than_planned = {"demo-cnf": {"cpuManagerPolicyOptions": {"full-pcpus-only": "true"}}}
    with Knobs(lab.dir).using(kubelet_config=stricter_than_planned):
        message = tenant.run(odd)["msg"]
    assert message.startswith("A workload cannot start: app: Pod app is Failed (SMTAlignmentError")
    assert tenant.deploy(odd)["workloads"][0]["pods"][0]["phase"] == "Running"


def test_lost_answers_double_nothing(lab, tenant):
    with lab.faults(first_try(DROP_AFTER, when=lambda call: call.method != "GET")) as proxy:
        tenant.deploy(TESTPMD, env=proxy.env)
    assert proxy.injected
    assert tenant.deploy(TESTPMD)["ready"]


def test_the_report_reads_what_a_running_workload_uses(tenant, tmp_path):
    projects = [{"namespace": tenant.name, "tier": "cnf", "hard": {"requests.cpu": 8, "requests.hugepages-1Gi": "8Gi"}}]
    cluster = {"hosted_cluster": {"name": "demo"}}
    succeed("quota_policy", {**cluster, "projects": projects})
    deployed = tenant.deploy(entry(pod(container(more={"hugepages-1Gi": "3Gi"}))))
    nodes = succeed("node_verify", {**cluster, "pools": [tenant.plan], "fail_on_findings": False})
    given = {"plans": [tenant.plan], "nodes": nodes, "workloads": deployed, "projects": projects}
    paths = succeed("site_report", {**cluster, "dir": str(tmp_path), **given})["paths"]
    with open(paths["json"]) as file:
        document = json.load(file)
    by_name = {node["name"]: node for node in document["pools"][0]["nodes"]}
    node = by_name[deployed["workloads"][0]["pods"][0]["node"]]
    assert node["resources"]["hugepages-1Gi"] == {"allocatable": "4Gi", "used": "3Gi"}
    assert [held["pod"] for held in node["assignments"]] == ["app"]
    assert "2" in [quota["used"].get("requests.cpu") for quota in document["projects"][0]["quotas"]]


@pytest.mark.parametrize("shared", [False, True])
def test_a_removal_in_check_mode_is_what_the_run_does(lab, tenant, shared):
    tenant.name += "-new"
    workload = entry(deployment(), controller("DaemonSet", container(cpu="100m"), name="agent"))
    tenant.deploy(workload)
    if shared:
        lab.guest.create({**simple("ConfigMap", "theirs"), "metadata": {"name": "theirs", "namespace": tenant.name}})
    planned, done = (tenant.deploy(workload, state="absent", check=check) for check in (True, False))
    assert (planned["changes"], planned["warnings"]) == (done["changes"], done["warnings"])
    assert done["changes"][-1] == f"{'update' if shared else 'delete'} Namespace {tenant.name}"


def test_a_testpmd_that_lacks_a_port_ends_the_wait_and_is_replaced_without_allow_disruption(lab, tenant):
    """The kubelet's status for a container that exited as the real testpmd does in test_real_testpmd.py."""
    tenant.deploy(TESTPMD)
    log = "testpmd: No probed ethernet devices\nEAL: Error - exiting with code: 1\n  Cause: Invalid port 1\n"
    states = {"state": {"waiting": {"reason": "CrashLoopBackOff"}, "running": None}}
    states["lastState"] = {"terminated": {"exitCode": 1, "reason": "Error", "message": log}}
    (status,) = tenant.get("Pod", "testpmd")["status"]["containerStatuses"]
    crashed = {
        "conditions": [{"type": "Ready", "status": "False"}],
        "containerStatuses": [{**status, **states, "ready": False, "started": False, "restartCount": 2}],
    }
    lab.guest.patch("Pod", "testpmd", {"status": crashed}, tenant.name, "status")
    message = tenant.run(TESTPMD, timeout=5)["msg"]
    assert message.startswith("A workload cannot start: testpmd: testpmd has fewer ports than VFs")
    assert "No probed ethernet devices" in message
    assert tenant.deploy({**TESTPMD, "testpmd": {"network": "n3", "image": "other"}})["workloads"][0]["ready"]


def test_the_manuals_unsafe_text_and_its_removal_of_one_workload(lab, tenant, tmp_path):
    alerts = example("how-to/run-workloads.md", "site", "Keep `{{ }}` in a manifest").text
    removal = example("how-to/run-workloads.md", "tasks").text
    tenant.deploy(entry(pod(name="old"), name="old-upf"))
    play = [{"hosts": "localhost", "gather_facts": False, "roles": ["cnf.tuning.workload"]}]
    files = {
        "play.yml": json.dumps(play),
        "removal.yml": removal,
        "site.yml": alerts,
        "more.yml": json.dumps({"cnf_cluster": {"name": "demo"}, "workload_plans": [tenant.plan]}),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text.replace("namespace: cnf", f"namespace: {tenant.name}"))
    variables = [word for name in ("site.yml", "more.yml") for word in ("-e", f"@{tmp_path / name}")]
    played = run_playbook(tmp_path / "play.yml", tmp_path / "removal.yml", *variables)
    assert played.code == 0, played.output
    assert "{{ $labels.instance }}" in tenant.get("ConfigMap", "alerts")["data"]["summary"]
    assert [one["metadata"]["name"] for one in lab.guest.list("Pod", tenant.name)] == ["monitor"]


def test_a_corrected_stateful_set_replaces_the_pod_that_could_not_start(tenant):
    assert tenant.run(entry(controller("StatefulSet", {**container(), "image": "missing"})), timeout=0)["failed"]
    eventually(lambda: tenant.get("Pod", "app-0"))
    corrected = tenant.deploy(entry(controller("StatefulSet")), timeout=15)
    assert corrected["changes"] == [f"update StatefulSet {tenant.name}/app", f"delete Pod {tenant.name}/app-0"]
