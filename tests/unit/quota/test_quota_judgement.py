"""What counts as a leak, as a pod's charge, and as a namespace's content."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._kube.contents import is_content
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota.pods import charge
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota.projects import check_projects
from ansible_collections.cnf.tuning.plugins.module_utils._stages.quota.proof import breaches
from ansible_collections.cnf.tuning.plugins.module_utils._stages.quota.trial_pods import pod_spec

RBAC = "rbac.authorization.k8s.io/v1"
PAID = {
    "namespace": "shop",
    "tier": "paid",
    "hard": {"limits.cpu": 3},
    "max": {"cpu": 4},
    "short_lived": {"max_deadline_seconds": 60, "hard": {"limits.cpu": 1}},
}


def cpu(limit, **more):
    return {"limits": {"cpu": limit, **more}}


@pytest.mark.parametrize(
    ("spec", "qos", "expected"),
    [
        (pod_spec(cpu("3")), "Burstable", []),
        (pod_spec({}), "BestEffort", ["counts as BestEffort", "is above the quota on pods"]),
        (pod_spec(cpu("1"), init={}), "Burstable", ["has no cpu limit"]),
        (pod_spec(cpu("0", memory="1Gi")), "Burstable", ["has no cpu limit"]),
        (
            pod_spec(cpu("1"), resources=cpu("5")),
            "Burstable",
            ["is above the max cpu", "is above the quota on limits.cpu"],
        ),
        (pod_spec(cpu("1", **{"a.io/vf": "1"})), "Burstable", ["takes a.io/vf"]),
        (pod_spec(cpu("1"), activeDeadlineSeconds=61), "Burstable", ["has too long a deadline"]),
        (pod_spec(cpu("2"), activeDeadlineSeconds=60), "Burstable", ["is above the quota on limits.cpu"]),
    ],
)
def test_breaches(spec, qos, expected):
    (project,) = check_projects([PAID], "p", Problems())
    assert list(breaches(project, {"spec": spec, "status": {"qosClass": qos}})) == expected


@pytest.mark.parametrize(("init", "expected"), [("1", 3.25), ("4", 5.25)])
def test_a_pod_is_charged_its_peak_with_sidecars_and_overhead(init, expected):
    spec = pod_spec(cpu("2"), overhead={"cpu": "250m"})
    spec["initContainers"] = [{"resources": cpu("1"), "restartPolicy": "Always"}, {"resources": cpu(init)}]
    assert charge({"spec": spec}, "limits.cpu") == expected


def of(account, key="kubernetes.io/service-account.name"):
    return {"annotations": {key: account}}


@pytest.mark.parametrize(
    ("api_version", "kind", "name", "metadata", "content"),
    [
        ("v1", "ServiceAccount", "builder", {}, False),
        ("v1", "ServiceAccount", "app", {}, True),
        ("v1", "ConfigMap", "openshift-service-ca.crt", {}, False),
        ("v1", "ConfigMap", "default", {}, True),
        ("v1", "ConfigMap", "app", {"labels": {"cnf.tuning/managed": "true"}}, True),
        ("v1", "Secret", "default-token-x7k2p", of("default"), False),
        (
            "v1",
            "Secret",
            "builder-dockercfg-x7k2p",
            of("builder", "openshift.io/internal-registry-auth-token.service-account"),
            False,
        ),
        ("v1", "Secret", "ci-token", of("default"), True),
        ("v1", "Secret", "app-token-x7k2p", of("app"), True),
        (RBAC, "RoleBinding", "system:image-pullers", {}, False),
        (RBAC, "RoleBinding", "admin", {}, True),
        ("example.com/v1", "ServiceAccount", "default", {}, True),
        ("v1", "ResourceQuota", "tier-compute", {"labels": {"cnf.tuning/managed": "true"}}, False),
        ("v1", "ResourceQuota", "tier-compute", {}, True),
        ("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "a", {"labels": {"olm.copiedFrom": "b"}}, False),
        ("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "a", {}, True),
    ],
)
def test_content(api_version, kind, name, metadata, content):
    assert is_content({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **metadata}}) is content
