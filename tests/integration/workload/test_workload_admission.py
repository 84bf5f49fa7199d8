"""The dry run, on the real API server. It has Pod Security admission, but not OpenShift's SCCs."""

import time

import pytest
from lab.sim.knobs import Knobs
from support.running import succeed
from support.waiting import eventually
from support.workloads import container, controller, deployment, entry, pod, simple

VF = {"openshift.io/n3": 1}


def answer(tenant, *manifests, **options):
    """The check's result, once the namespace has the account that the controllers give it."""
    eventually(lambda: tenant.get("ServiceAccount", "default"))
    return tenant.run(entry(*manifests), module="workload_check", **options)


def set_project(tenant, **project):
    projects = [{"namespace": tenant.name, "tier": "cnf", **project}]
    succeed("quota_policy", {"hosted_cluster": {"name": "demo"}, "projects": projects})
    return projects


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (deployment(container(securityContext={"privileged": True})), 'violates PodSecurity "baseline'),
        (deployment(serviceAccountName="nobody"), "Add the ServiceAccount to the manifests"),
        ({**deployment(), "kind": "Deploymnet"}, "Write 'Deployment'"),
        (pod(runtimeClassName="kata"), 'RuntimeClass "kata" not found'),
        (pod(container(comand=["x"])), 'unknown field "spec.containers[0].comand"'),
        (controller("Deployment", own={"replica": 2}), 'unknown field "spec.replica"'),
    ],
)
def test_the_servers_refusal_comes_before_any_write(lab, tenant, manifest, words):
    tenant.label({"pod-security.kubernetes.io/enforce": "baseline"})
    mark = lab.requests.mark()
    assert words in answer(tenant, manifest)["msg"]
    assert words in tenant.run(entry(manifest))["msg"]
    assert lab.requests.writes_since(mark) == []


def test_the_dry_run_is_not_made_with_the_administrators_rights(lab, tenant):
    """A policy in the manner of an SCC: privileged pods are for those who may use it, as requester or as account."""
    may_use = "group('security.openshift.io').resource('securitycontextconstraints').name('privileged')"
    may_use += ".namespace(request.namespace).check('use').allowed()"
    account = "authorizer.serviceAccount(request.namespace, object.spec.serviceAccountName)"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    only_here = {"matchLabels": {"kubernetes.io/metadata.name": tenant.name}}
    specs = {
        "ValidatingAdmissionPolicy": {
            "matchConstraints": {"resourceRules": [rule], "namespaceSelector": only_here},
            "validations": [{"expression": f"authorizer.{may_use} || {account}.{may_use}", "message": "no usable SCC"}],
        },
        "ValidatingAdmissionPolicyBinding": {"policyName": "scc", "validationActions": ["Deny"]},
    }
    for kind, spec in specs.items():
        lab.guest.create({**simple(kind, "scc", spec=spec), "apiVersion": "admissionregistration.k8s.io/v1"})
    deadline = time.monotonic() + 30
    while not (result := answer(tenant, pod()))["failed"] and time.monotonic() < deadline:
        time.sleep(0.2)
    assert "no usable SCC" in result["msg"]
    made = tenant.deploy(entry(name="testpmd", testpmd={"network": "n3"}))
    assert made["workloads"][0]["prediction"]["admitted"] == "yes"


def test_a_stateful_sets_claims_are_given_to_its_trial_pod(tenant):
    claim = {"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"]}}
    claim["spec"]["resources"] = {"requests": {"storage": "1Gi"}}
    mounting = container(volumeMounts=[{"name": "data", "mountPath": "/data"}])
    result = answer(tenant, controller("StatefulSet", mounting, own={"volumeClaimTemplates": [claim]}))
    assert result["workloads"][0]["prediction"]["admitted"] == "yes"


def test_the_namespaces_defaults_count(tenant):
    manifest = pod(container(), container("log", None, None))
    assert "container log has no cpu limit" in answer(tenant, manifest)["msg"]
    set_project(tenant, defaults={"cpu": "100m", "memory": "64Mi"})
    assert answer(tenant, manifest)["workloads"][0]["prediction"]["pods"][0]["qos_class"] == "Guaranteed"


def test_quota_is_for_all_replicas_and_not_charged_twice_for_running_ones(tenant):
    set_project(tenant, hard={"requests.cpu": 4})
    assert "its 3 pods need 6 of requests.cpu" in answer(tenant, deployment(replicas=3))["msg"]
    recreating = {"replicas": 2, "strategy": {"type": "Recreate"}}
    tenant.deploy(entry(controller("Deployment", own=recreating)))
    # Asked before any pod is deleted. The quota controller then recounts from a cache that can lack the newest pods,
    # and the server admits by that low figure until the next recount.
    other = tenant.run(entry(pod(name="other"), name="other"))
    assert "of which other pods take 4. Raise requests.cpu to 6" in other["msg"]
    assert tenant.deploy(entry(controller("Deployment", container(workingDir="/srv"), own=recreating)))["changed"]


def test_a_bare_pod_waits_for_the_quota_that_the_pod_before_it_gives_back(lab, tenant):
    set_project(tenant, hard={"requests.cpu": 2})
    tenant.deploy(entry(pod(name="old")))
    with Knobs(lab.dir).using(delays={"kubelet.stop_pod": 1}):
        renamed = tenant.deploy(entry(pod(name="new")), allow_disruption=True)
    assert [(one["name"], one["phase"]) for one in renamed["workloads"][0]["pods"]] == [("new", "Running")]


def test_check_mode_goes_by_the_project_that_is_about_to_be_applied(tenant):
    (project,) = set_project(tenant, hard={"requests.cpu": 1})
    raised = [{**project, "hard": {"requests.cpu": 2, "requests.openshift.io/n3": 1}}]
    workload = entry(pod(container(more=VF)))
    assert tenant.run(workload, check=True, projects=[project])["failed"]
    assert tenant.deploy(workload, check=True, projects=raised)["workloads"][0]["prediction"]["admitted"] == "unknown"


def test_check_mode_succeeds_before_the_pool_exists(tenant):
    tenant.plan = {**tenant.plan, "runtime_class": "performance-later"}
    result = answer(tenant, pod(runtimeClassName="performance-later"))
    assert result["summary"][-1].endswith("admission is unknown until RuntimeClass performance-later exists.")
