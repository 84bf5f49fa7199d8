"""Cases that need a cluster with no other projects."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._common.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._kube.client import Response
from support.tenants import VF, admission, deploy, deploy_through, manifest, pod, project, size


def test_absent_deletes_only_namespaces_of_ours_that_hold_nothing(scratch_lab):
    guest = scratch_lab.guest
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
    deploy(project("other", "free"), state="absent")
    assert guest.list("ValidatingAdmissionPolicy") == guest.list("ValidatingAdmissionPolicyBinding") == []


def test_a_namespace_is_kept_while_an_api_cannot_be_read(scratch_lab):
    def forbid(send, method, target, *rest):
        return Response(403, b"no") if target.endswith("/apis/batch/v1") else send(method, target, *rest)

    deploy(project("unknown", "free"))
    (kept,) = deploy_through(scratch_lab, forbid, project("unknown", "free"), state="absent")["kept"]
    assert "batch/v1 did not say" in kept["reason"]
    assert "deletionTimestamp" not in scratch_lab.guest.get("Namespace", "unknown")["metadata"]


def test_without_the_policy_api_quotas_do_what_they_can_and_the_rest_is_named(scratch_lab):
    def hide_api(send, method, target, *rest):
        return Response(404, b"") if "admissionregistration" in target else send(method, target, *rest)

    guest = scratch_lab.guest
    guest.create(manifest("Node", "worker", status={"capacity": {VF: "8"}}))
    result = deploy_through(
        scratch_lab, hide_api, *(project(f"old-{tier}", tier) for tier in ("free", "paid", "mixed"))
    )
    doors = [warning.split("stays open in ")[1].split(". Kubernetes")[0] for warning in result["warnings"]]
    assert doors[0] == "old-mixed: a limit or request of 0, such as cpu: 0"
    assert [door.split(": ")[1].split()[0] for door in doors] == ["a", "pod-level", "VFs,", "a"]
    assert admission(guest, "old-mixed", pod(size("0"))) == "Burstable"
    for tier in ("free", "paid", "mixed"):
        for spec in (pod({VF: 1}), pod(size(more={"hugepages-2Mi": "2Mi"})), pod(size("50"), activeDeadlineSeconds=9)):
            assert admission(guest, f"old-{tier}", spec) is None
    assert admission(guest, "old-paid", pod(size("0"))) is None


def test_the_proof_fails_on_a_leak(scratch_lab):
    def blind(send, method, target, *rest):
        """Sends the dry-run pods to a namespace with no tier."""
        if "/pods?" in target and method == "POST":
            return send(method, target.replace("leaky", "default"), rest[0].replace(b"leaky", b"default"), rest[1])
        return send(method, target, *rest)

    with pytest.raises(Failure, match="leaky admitted the pod 'guaranteed', which is above the quota on pods"):
        deploy_through(scratch_lab, blind, project("leaky", "free"), samples={})
