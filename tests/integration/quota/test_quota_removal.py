"""Cases that need a cluster with no other projects."""

import time

from ansible_collections.cnf.tuning.plugins.module_utils._kube.client import Response
from support.tenants import VF, admission, deploy, deploy_through, manifest, pod, project, size


def test_absent_deletes_only_namespaces_of_ours_that_hold_nothing(guest):
    guest.create(manifest("Namespace", "theirs"))
    projects = [project(name, "paid") for name in ("empty", "with-secret", "with-custom", "theirs")]
    deploy(*projects, project("other", "free"))
    guest.create(manifest("Secret", "key", "with-secret"))
    guest.create(manifest("NetworkAttachmentDefinition", "n3", "with-custom", "k8s.cni.cncf.io/v1", spec={}))
    guest.create(manifest("ServiceAccount", "builder", "empty"))
    guest.create(manifest("ConfigMap", "openshift-service-ca.crt", "empty"))

    predicted = deploy(*projects, state="absent", check=True)
    result = deploy(*projects, state="absent")
    assert result["changes"] == predicted["changes"]
    assert {kept["namespace"]: kept["reason"] for kept in result["kept"]} == {
        "with-secret": "it holds Secret key",
        "with-custom": "it holds NetworkAttachmentDefinition n3",
        "theirs": "it was not created by this collection",
    }
    assert guest.get("Namespace", "empty") is None
    assert {quota["metadata"]["namespace"] for quota in guest.list("ResourceQuota")} == {"other"}
    assert guest.list("LimitRange") == []
    assert len(guest.list("ValidatingAdmissionPolicy")) == 3
    assert deploy(*projects, state="absent")["ready"]

    guest.create(manifest("Secret", "key", "other"))
    deploy({"namespace": "other"}, state="absent")
    assert guest.list("ValidatingAdmissionPolicy") == guest.list("ValidatingAdmissionPolicyBinding") == []


def test_without_the_policy_api_quotas_do_what_they_can_and_the_rest_is_named(lab, guest):
    def hide_api(send, method, target, *rest):
        return Response(404, b"") if "admissionregistration" in target else send(method, target, *rest)

    for tier in ("free", "paid", "mixed"):
        guest.create(manifest("Namespace", f"old-{tier}"))
    guest.create(manifest("Node", "worker", status={"capacity": {VF: "8"}}))
    result = deploy_through(lab, hide_api, *(project(f"old-{tier}", tier) for tier in ("free", "paid", "mixed")))
    doors = [warning.split("stays open in ")[1].split(". Kubernetes")[0] for warning in result["warnings"]]
    assert doors[0] == "old-mixed: a limit or request of 0, such as cpu: 0"
    assert [door.split(": ")[1].split()[0] for door in doors] == ["a", "pod-level", "VFs,", "a"]
    # The server keeps enforcing an earlier test's policies for a moment after they are deleted.
    deadline = time.monotonic() + 30
    while admission(guest, "old-mixed", pod(size("0"))) != "Burstable":
        assert time.monotonic() < deadline
        time.sleep(0.2)
    for tier in ("free", "paid", "mixed"):
        for spec in (pod({VF: 1}), pod(size(more={"hugepages-2Mi": "2Mi"})), pod(size("50"), activeDeadlineSeconds=9)):
            assert admission(guest, f"old-{tier}", spec) is None
    assert admission(guest, "old-paid", pod(size("0"))) is None
    deploy(*({"namespace": f"old-{tier}"} for tier in ("free", "paid", "mixed")), state="absent")
