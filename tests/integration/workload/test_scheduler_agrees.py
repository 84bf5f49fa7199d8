"""The prediction, against the real scheduler and the real controllers."""

import random

import pytest
from support.waiting import eventually
from support.workloads import container, controller, deployment, entry

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
NAMES = ("a", "b", "c")
VF = "openshift.io/n3"


def random_deployment(chance, name):
    peers = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": chance.choice(NAMES)}}}
    rule = chance.choice(
        [
            {},
            {"affinity": {"podAntiAffinity": {REQUIRED: [peers]}}},
            {"affinity": {"podAffinity": {REQUIRED: [peers]}}},
            {"topologySpreadConstraints": [{**peers, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]},
        ]
    )
    ports = [{"containerPort": 80, "hostPort": 80}] * (chance.random() < 0.25)
    made = container(cpu=chance.choice(["500m", "1500m", "2500m", "3500m"]), memory="64Mi", ports=ports)
    return deployment(made, name=name, replicas=chance.randint(1, 2), **rule)


def test_a_yes_is_scheduled_and_a_no_leaves_a_pod_pending(lab, tenant):
    chance, seen = random.Random(13), []

    def placed(count):
        """For each pod, once the scheduler has had its turn with all."""
        pods = [pod for pod in lab.guest.list("Pod", tenant.name) if pod["status"].get("conditions")]
        return len(pods) == count and ["nodeName" in pod["spec"] for pod in pods]

    while min(seen.count("yes"), seen.count("no")) < 6:
        workload = entry(*(random_deployment(chance, name) for name in NAMES), pinned=False)
        (checked,) = tenant.run(workload, module="workload_check", admission=False, fail_on_errors=False)["workloads"]
        answer, manifests = checked["prediction"]["scheduled"], checked["manifests"]
        if answer == "unknown" or "under 500m" in str(checked["prediction"]) or seen.count(answer) >= 6:
            continue
        seen.append(answer)
        for manifest in manifests:
            lab.guest.create(manifest)
        count = sum(manifest["spec"]["replicas"] for manifest in manifests)
        if answer == "yes":
            eventually(lambda n=count: placed(n) == [True] * n, 20, str(manifests))
        else:
            assert not all(eventually(lambda n=count: placed(n))), manifests
        for name in NAMES:
            lab.guest.delete("Deployment", name, tenant.name, propagationPolicy="Background")
        eventually(lambda: not lab.guest.list("Pod", tenant.name))


@pytest.mark.parametrize("full", ["quota", "pool"])
def test_an_update_that_could_never_start_is_refused_before_any_write(lab, tenant, full):
    def version(image, **own):
        spec = {"replicas": 1 if full == "quota" else 2, **own}
        return entry(controller("Deployment", {**container(more={VF: 1}), "image": image}, own=spec))

    if full == "quota":
        quota = {"metadata": {"name": "vfs", "namespace": tenant.name}, "spec": {"hard": {f"requests.{VF}": "1"}}}
        lab.guest.create({"apiVersion": "v1", "kind": "ResourceQuota", **quota})
        eventually(lambda: tenant.get("ResourceQuota", "vfs").get("status"))
    assert any("rolling update" in warning for warning in tenant.deploy(version("app:1"))["warnings"])
    mark = lab.requests.mark()
    assert "this update would never start" in tenant.run(version("app:2"))["msg"]
    assert lab.requests.writes_since(mark) == []
    assert tenant.deploy(version("app:2", strategy={"rollingUpdate": {"maxUnavailable": 1}}))["workloads"][0]["ready"]
