"""Beside the simulated controllers of OpenShift, which write to the same namespaces and accounts."""

import pytest
from lab.sim.knobs import FOREVER, Knobs
from support.waiting import eventually
from support.workloads import container, deployment, entry, pod, simple

ENFORCE, WARN = "pod-security.kubernetes.io/enforce", "pod-security.kubernetes.io/warn"
INTERNAL = {**container(), "image": "image-registry.openshift-image-registry.svc:5000/cnf/upf:1"}


@pytest.fixture
def knobs(lab, tenant):
    with Knobs(lab.dir).using(openshift_namespaces={tenant.name: "baseline"}):
        eventually(lambda: ENFORCE in tenant.metadata()[0])
        yield Knobs(lab.dir)


def pull_secrets(holder):
    return [secret["name"].split("-dockercfg-")[0] for secret in holder.get("imagePullSecrets", [])]


def test_the_syncer_gets_its_labels_back_and_a_persons_label_is_restored(tenant, knobs):
    tenant.label({WARN: "restricted"})
    labels = {ENFORCE: "privileged", WARN: "privileged", "security.openshift.io/scc.podSecurityLabelSync": "false"}
    workload = entry({**simple("Namespace", ""), "metadata": {"name": tenant.name, "labels": labels}}, pod())
    tenant.deploy(workload)
    tenant.deploy(workload, state="absent")
    knobs.set(openshift_namespaces={tenant.name: "privileged"})
    eventually(lambda: tenant.metadata()[0].get(ENFORCE) == "privileged", 10)
    assert tenant.metadata()[0][WARN] == "restricted"


@pytest.mark.parametrize("make", [pod, deployment])
def test_a_pod_from_the_internal_registry_is_made_once_its_account_can_pull(lab, tenant, knobs, make):
    account = simple("ServiceAccount", "upf", imagePullSecrets=[{"name": "vendor"}])
    workload = entry(account, make(INTERNAL, serviceAccountName="upf"))
    with knobs.using(delays={"openshift.pull_secret": 1.5}):
        tenant.deploy(workload)
    assert [pull_secrets(one["spec"]) for one in lab.guest.list("Pod", tenant.name)] == [["vendor", "upf"]]
    assert tenant.deploy(workload)["changes"] == []


def test_a_pod_that_missed_its_pull_secret_is_replaced_by_a_rerun(tenant, knobs):
    unpulled = {**INTERNAL, "image": f"{INTERNAL['image']}-missing"}
    workload = entry(simple("ServiceAccount", "upf"), pod(unpulled, serviceAccountName="upf"))
    with knobs.using(delays={"openshift.pull_secret": FOREVER}):
        assert "has no pull secret for the internal registry" in tenant.run(workload, timeout=1)["warnings"][0]
    eventually(lambda: pull_secrets(tenant.get("ServiceAccount", "upf")))
    tenant.run(workload, timeout=2)
    assert pull_secrets(tenant.get("Pod", "app")["spec"]) == ["upf"]
    assert tenant.deploy(workload, check=True)["changes"] == []
