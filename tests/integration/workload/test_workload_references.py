"""What a pod names has to exist, and a controller that cannot create its pod does not cost the whole timeout."""

from functools import partial

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.plan import Change
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.entries import check_workloads
from ansible_collections.cnf.tuning.plugins.module_utils._stages.base import converge
from ansible_collections.cnf.tuning.plugins.module_utils._stages.workloads import waiting
from ansible_collections.cnf.tuning.plugins.module_utils._stages.workloads.stage import Workloads, WorkloadsSpec
from lab.sim.knobs import Knobs
from support.stages import on_guest_of
from support.waiting import eventually
from support.workloads import container, controller, deployment, entry, pod, simple

NETWORKS = "k8s.v1.cni.cncf.io/networks"
ATTACHMENT = {**simple("NetworkAttachmentDefinition", "n6", spec={}), "apiVersion": "k8s.cni.cncf.io/v1"}


def mounting(**source):
    mounts = [{"name": "v", "mountPath": "/v"}]
    return deployment(container(volumeMounts=mounts), volumes=[{"name": "v", **source}])


def reading(**source):
    return deployment(container(env=[{"name": "A", "valueFrom": source}]))


def create(tenant, manifest, namespace=None):
    tenant.guest.create({**manifest, "metadata": {**manifest["metadata"], "namespace": namespace or tenant.name}})


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (deployment(annotations={NETWORKS: "n6@net1, n66"}), "NetworkAttachmentDefinition {}/n66, which"),
        (pod(annotations={NETWORKS: '[{"name": "n7", "namespace": "default"}]'}), "Definition default/n7, which"),
        (pod(annotations={NETWORKS: "kube-public/n6"}), "only from their own namespace"),
        (pod(annotations={NETWORKS: "[n6]"}), "Multus cannot read"),
        (mounting(configMap={"name": "setings"}), "ConfigMap {}/setings, which"),
        (mounting(configMap={"name": "settings", "items": [{"key": "b", "path": "b"}]}), "the key b of ConfigMap"),
        (mounting(secret={"secretName": "tls"}), "Secret {}/tls, which"),
        (mounting(projected={"sources": [{"secret": {"name": "tls"}}]}), "Secret {}/tls, which"),
        (mounting(persistentVolumeClaim={"claimName": "data"}), "PersistentVolumeClaim {}/data, which"),
        (reading(secretKeyRef={"name": "login", "key": "a"}), "Secret {}/login, which"),
        (reading(configMapKeyRef={"name": "settings", "key": "b"}), "the key b of ConfigMap"),
        (pod(initContainers=[container("init", envFrom=[{"configMapRef": {"name": "x"}}])]), "ConfigMap {}/x, which"),
        (pod(serviceAccountName="nobody"), "ServiceAccount {}/nobody, which"),
        (pod(priorityClassName="urgent"), "PriorityClass urgent, which"),
        (pod(runtimeClassName="kata"), "RuntimeClass kata, which"),
    ],
)
def test_what_nobody_has_is_named_before_even_the_namespace_is_made(lab, tenant, manifest, words):
    tenant.name += "-new"
    workload, mark = entry(manifest, ATTACHMENT, simple("ConfigMap", "settings", data={"a": ""})), lab.requests.mark()
    assert words.format(tenant.name) in tenant.run(workload, timeout=0)["msg"]
    assert words.format(tenant.name) in tenant.run(workload, module="workload_check")["msg"]
    assert lab.requests.writes_since(mark) == []


def test_what_the_cluster_another_workload_or_the_platform_gives_is_found(tenant):
    create(tenant, simple("Secret", "theirs", stringData={"a": "1"}))
    sources = [{"secret": {"name": "theirs", "items": [{"key": "a", "path": "a"}]}}, {"secret": {"name": "serving"}}]
    sources += [{"configMap": {"name": name}} for name in ("shared", "openshift-service-ca.crt")]
    sources += [{"configMap": {"name": "extra", "optional": True}}]
    service = simple("Service", "app", spec={"ports": [{"port": 443}]})
    service["metadata"]["annotations"] = {"service.beta.openshift.io/serving-cert-secret-name": "serving"}
    second = entry(pod(name="b", annotations={NETWORKS: "n6"}), simple("ConfigMap", "shared"), ATTACHMENT, name="b")
    assert tenant.deploy(entry(mounting(projected={"sources": sources}), service), second)["warnings"] == []


def test_what_a_pod_can_start_without_or_may_yet_be_made_is_only_a_warning(tenant):
    rules = [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]}]
    role = {**simple("Role", "certgen", rules=rules), "apiVersion": "rbac.authorization.k8s.io/v1"}
    (made,) = tenant.deploy(entry(mounting(secret={"secretName": "tls"}), role))["warnings"]
    assert "Role certgen may create it" in made
    (pull,) = tenant.deploy(entry(pod(name="b", imagePullSecrets=[{"name": "vendor"}]), name="b"))["warnings"]
    assert f"Secret {tenant.name}/vendor" in pull


def test_an_object_that_leaves_the_manifests_is_missed_and_running_pods_only_warn(tenant):
    user = mounting(configMap={"name": "settings"})
    tenant.deploy(entry(user, simple("ConfigMap", "settings")))
    assert "this run deletes" in tenant.run(entry(mounting(configMap={"name": "settings", "defaultMode": 256})))["msg"]
    assert "this run deletes" in tenant.deploy(entry(user))["warnings"][0]
    assert f"ConfigMap {tenant.name}/settings, which neither" in tenant.deploy(entry(user))["warnings"][0]


def test_a_preflight_counts_on_what_earlier_stages_create(lab, tenant):
    name = f"{tenant.name}-new"
    workloads = check_workloads(
        [entry(pod(annotations={NETWORKS: "n6"}), namespace=name)], [tenant.plan], [], "workloads", Problems()
    )
    earlier = [
        Change(f"Namespace {name}", None, simple("Namespace", name), print),
        Change(f"NetworkAttachmentDefinition {name}/n6", None, ATTACHMENT, print),
    ]
    task = on_guest_of(lab, check=True, preflight=True, earlier=earlier)
    converge(Workloads(task, WorkloadsSpec(workloads)))
    assert list(map(str, task.plan.changes)) == [f"update Namespace {name}", f"create Pod {name}/app"]


def run_as_the_quota_shrinks(lab, tenant, workload, pods):
    """Somebody lowers the quota after the checks, just before the controller is written."""

    def shrink(call):
        if call.is_write and "/apis/" in call.uri and not tenant.get("ResourceQuota", "late"):
            create(tenant, simple("ResourceQuota", "late", spec={"hard": {"pods": str(pods)}}))
            eventually(lambda: tenant.get("ResourceQuota", "late")["status"].get("used"))

    with lab.faults(shrink) as proxy:
        return tenant.run(workload, env=proxy.env, timeout=40)


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_a_pod_that_the_server_goes_on_refusing_ends_the_wait(lab, tenant, monkeypatch, kind):
    monkeypatch.setattr(waiting, "STALL_SECONDS", 1)
    message = run_as_the_quota_shrinks(lab, tenant, entry(controller(kind, own={"replicas": 2})), 1)["msg"]
    assert message.startswith(f"A workload cannot start: app: {kind} app cannot create its pod: exceeded quota: late")


def test_a_refusal_that_clears_when_an_old_pod_has_gone_does_not_end_the_wait(lab, tenant, monkeypatch):
    monkeypatch.setattr(waiting, "STALL_SECONDS", 1)
    tenant.deploy(entry(deployment(name="old")))
    tenant.run = partial(tenant.run, allow_disruption=True)
    with Knobs(lab.dir).using(delays={"kubelet.stop_pod": 3}):
        result = run_as_the_quota_shrinks(lab, tenant, entry(deployment(name="new")), 1)
    assert result.get("msg") is None
    assert "FailedCreate" in [event["reason"] for event in lab.guest.list("Event", tenant.name)]
