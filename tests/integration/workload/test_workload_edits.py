"""After an edit by hand, one run restores the workload or refuses before its first write."""

import copy
import random

from lab.api import ApiError
from support.waiting import eventually
from support.workloads import container, controller, deployment, entry, pod, simple

RBAC = "rbac.authorization.k8s.io"
SMALL = container(cpu="100m", memory="64Mi", env=[{"name": "MODE", "value": "a"}])
MANIFESTS = [
    simple("ConfigMap", "settings", data={"a": "1", "b": "2"}),
    simple("Secret", "login", data={"password": "c2VzYW1l"}),
    simple("ServiceAccount", "app", automountServiceAccountToken=False),
    simple("Service", "app", spec={"selector": {"app": "app"}, "ports": [{"port": 80, "targetPort": 8080}]}),
    {**simple("Role", "app", rules=[{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}])},
    deployment(SMALL, replicas=2),
    controller("DaemonSet", SMALL, name="agent"),
    pod(container(), name="bare", annotations={"team": "upf"}),
]
MANIFESTS[4]["apiVersion"] = f"{RBAC}/v1"


def leaves(value, path=()):
    """The fields that a manifest gives, but for the names by which objects and list entries are known."""
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in ("apiVersion", "kind", "name", "namespace"):
                yield from leaves(item, (*path, key))
    else:
        yield path


def at(value, path):
    for key in path:
        value = value[key] if isinstance(value, list) else value.get(key, {})
    return value


def edited(live, path, remove):
    result = copy.deepcopy(live)
    holder, old = at(result, path[:-1]), at(live, path)
    if remove:
        del holder[path[-1]]
    else:
        holder[path[-1]] = not old if isinstance(old, bool) else old + 1 if isinstance(old, int) else "aGFuZA00"
    return result


def edit_by_hand(tenant, manifest, chance):
    """Says what it did. Edits that the server refuses are drawn again."""
    kind, name = manifest["kind"], manifest["metadata"]["name"]
    if chance.random() < 0.25:
        tenant.guest.delete(kind, name, tenant.name, propagationPolicy="Background")
        return f"deleted {kind} {name}"
    while True:
        path, remove = chance.choice(list(leaves(manifest))), chance.random() < 0.4
        try:
            tenant.guest.replace(edited(tenant.get(kind, name), path, remove))
        except ApiError:
            continue
        return f"{'removed' if remove else 'changed'} {path} of {kind} {name}"


def test_one_run_restores_any_edit_or_refuses_before_its_first_write(lab, tenant):
    workload, chance = entry(*MANIFESTS), random.Random(13)
    manifests = tenant.run(workload, module="workload_check")["workloads"][0]["manifests"]

    def state():
        lives = [(one, tenant.get(one["kind"], one["metadata"]["name"])) for one in manifests]
        return {(one["kind"], path): at(live, path) for one, live in lives for path in leaves(one)}

    tenant.deploy(workload)
    wanted, restored = state(), 0
    for manifest in manifests * 2:
        done, mark = edit_by_hand(tenant, manifest, chance), lab.requests.mark()
        result = tenant.run(workload, allow_disruption=True, timeout=20)
        if result["failed"]:
            assert (result["problems"] != [], lab.requests.writes_since(mark)) == (True, []), done
            tenant.guest.delete(manifest["kind"], manifest["metadata"]["name"], tenant.name)
            eventually(lambda manifest=manifest: not tenant.get(manifest["kind"], manifest["metadata"]["name"]))
            tenant.deploy(workload)
        restored += not result["failed"]
        assert state() == wanted, done
        assert tenant.deploy(workload, check=True)["changes"] == [], done
    assert restored > len(manifests)


def test_drift_has_the_field_with_what_is_found_and_wanted(lab, tenant):
    workload = entry(deployment(SMALL, replicas=2), pod(name="bare"))
    tenant.deploy(workload)
    lab.guest.patch("Deployment", "app", {"spec": {"replicas": 5}}, tenant.name)
    lab.guest.replace(edited(tenant.get("Pod", "bare"), ("spec", "containers", 0, "image"), remove=False))
    planned = tenant.deploy(workload, check=True)
    differing = [
        {path: (at(one["before"], path), at(one["after"], path)) for path in leaves(one["after"])}
        for one in planned["diff"]
    ]
    assert [{path: pair for path, pair in one.items() if pair[0] != pair[1]} for one in differing] == [
        {("spec", "replicas"): (5, 2)},
        {("spec", "containers", 0, "image"): ("aGFuZA00", "app")},
    ]
    assert "allow_disruption" in tenant.run(workload)["msg"]


def test_a_deployment_without_replicas_is_left_as_scaled_but_not_at_zero_in_silence(lab, tenant):
    tenant.deploy(entry(controller("Deployment")))
    lab.guest.patch("Deployment", "app", {"spec": {"replicas": 0}}, tenant.name)
    result = tenant.deploy(entry(controller("Deployment")))
    assert (result["changes"], "has been scaled to 0" in result["warnings"][0]) == ([], True)


def test_what_could_only_time_out_is_refused(lab, tenant):
    size = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = simple("PersistentVolumeClaim", "data", spec=size)
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    tenant.deploy(entry(deployment(), claim))
    lab.guest.patch("Deployment", "app", {"spec": {"paused": True}}, tenant.name)
    user = pod(name="user", volumes=volumes, nodeName=lab.guest.list("Pod", tenant.name)[0]["spec"]["nodeName"])
    lab.guest.create({**user, "metadata": {"name": "user", "namespace": tenant.name}})
    lab.guest.delete("PersistentVolumeClaim", "data", tenant.name)
    mark = lab.requests.mark()
    message = tenant.run(entry(deployment(container(workingDir="/srv")), claim), timeout=2)["msg"]
    assert "Deployment app: is paused" in message and "data: is being deleted, and pod user holds it" in message
    assert lab.requests.writes_since(mark) == []


def test_a_lost_record_is_told_of_and_does_not_make_our_labels_the_original_ones(lab, tenant):
    testpmd, before = entry(name="testpmd", testpmd={"network": "n3"}), tenant.metadata()
    tenant.deploy(testpmd)
    lab.guest.patch("Namespace", tenant.name, {"metadata": {"annotations": None}})
    assert "has no record of it" in tenant.deploy(testpmd, state="absent")["warnings"][0]
    assert tenant.deploy(testpmd)["changes"] == [f"update Namespace {tenant.name}"]
    tenant.deploy(testpmd, state="absent")
    assert tenant.metadata() == before
