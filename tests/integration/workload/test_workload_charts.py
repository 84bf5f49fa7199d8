"""Charts and custom objects on the real API server and controllers."""

import base64
import copy
import json
import math

import pytest
import yaml
from lab.faults import Cut
from support.charts import AMF, ending_pods, hook, rendered, write_chart
from support.waiting import eventually
from support.workloads import container, controller, deployment, entry, pod, simple

CHART = entry(helm={"chart": "any"}, pinned=False)
SMALL = {"cpu": "100m", "memory": "64Mi"}
APP = deployment(container(**SMALL))


def job(name, events, **annotations):
    made = controller("Job", container(name, **SMALL), name=name, own={"backoffLimit": 0}, restartPolicy="Never")
    return hook(made, events, **annotations)


def bare(name, events, **annotations):
    return hook(pod(container(name, **SMALL), name=name, restartPolicy="Never"), events, **annotations)


def deploy(tenant, chart, workload=CHART, **values):
    """The changes, which check mode has to foresee."""
    planned = tenant.deploy(workload, rendered=rendered(chart, **values), check=True)
    done = tenant.deploy(workload, rendered=rendered(chart, **values))
    assert done["changes"] == planned["changes"]
    return [change.replace(f"{tenant.name}/", "") for change in done["changes"] if "to record" not in change]


def secret(tenant, name="app"):
    return {key: base64.b64decode(text).decode() for key, text in tenant.get("Secret", name)["data"].items()}


@pytest.fixture
def kind(tenant):
    """A CRD in a group of the test's own, and an object of its kind."""
    crd = yaml.safe_load((AMF / "crds" / "amf.yaml").read_text().replace("core.", f"{tenant.name}."))
    return crd, {"apiVersion": f"{crd['spec']['group']}/v1", "kind": "Amf", "metadata": {"name": "amf"}, "spec": {}}


def path_of(tenant, custom, namespace=None):
    return f"/apis/{custom['apiVersion']}/namespaces/{namespace or tenant.name}/amfs"


def set_status(tenant, custom, **status):
    live = tenant.guest.request("GET", f"{path_of(tenant, custom)}/amf")
    tenant.guest.request("PUT", f"{path_of(tenant, custom)}/amf/status", {**live, "status": status})


def test_hooks_run_in_helms_order_once_for_each_change(lab, tenant, tmp_path):
    chart = write_chart(
        tmp_path,
        APP,
        simple("ConfigMap", "settings", data={"level": "{{ .Values.level }}"}),
        hook(simple("ConfigMap", "z"), "pre-install", weight=-1, delete_policy="hook-succeeded"),
        bare("ten", "pre-install", weight=10),
        bare("b", "pre-install, pre-upgrade", weight=9),
        job("a", "pre-install", weight=9, delete_policy="hook-succeeded"),
        bare("after", "post-install,post-upgrade", delete_policy="hook-succeeded"),
        *(bare(event, event) for event in ("test", "pre-delete", "post-rollback")),
    )
    with ending_pods(tenant.guest, tenant.name) as ended:
        assert deploy(tenant, chart, level=1)[1:] == [
            *("create ConfigMap z", "create Job a", "create Pod b", "create Pod ten", "delete Job a"),
            *("delete ConfigMap z", "create ConfigMap settings", "create Deployment app"),
            *("create Pod after", "delete Pod after"),
        ]
        mark = lab.requests.mark()
        assert (deploy(tenant, chart, level=1), lab.requests.writes_since(mark)) == ([], [])
        tenant.guest.delete("ConfigMap", "settings", tenant.name)
        assert deploy(tenant, chart, level=1) == ["create ConfigMap settings"]
        deploy(tenant, chart, level=2)
    assert ended == ["a", "b", "ten", "after", "b", "after"]


def test_a_failed_hook_stops_the_install_which_the_next_run_takes_up(tenant, tmp_path):
    chart = write_chart(
        tmp_path, APP, bare("first", "pre-install"), job("second", "pre-install", delete_policy="hook-failed")
    )
    with ending_pods(tenant.guest, tenant.name, failing=["second"]):
        failed = tenant.run(CHART, rendered=rendered(chart))
    assert failed["msg"].startswith("The pre-install hook Job second has failed") and not failed["ready"]
    assert (tenant.get("Deployment", "app"), tenant.get("Job", "second")) == (None, None)
    with ending_pods(tenant.guest, tenant.name) as ended:
        deploy(tenant, chart)
    assert ended == ["second"]


def test_runs_that_are_cut_off_after_each_write_run_each_hook_once(lab, tenant, tmp_path):
    password = hook(
        simple("Secret", "app", stringData={"password": "{{ .Values.password | default (randAlphaNum 20) }}"}),
        "pre-install",
    )
    both = bare("both", "pre-install,post-install", delete_policy="hook-succeeded")
    chart, cut, seen = write_chart(tmp_path, APP, password, both), Cut(), set()
    with lab.faults(cut) as proxy, ending_pods(tenant.guest, tenant.name) as ended:
        for _write in tenant.deploy(CHART, rendered=rendered(chart), check=True)["changes"]:
            cut.left = 1
            assert tenant.run(CHART, rendered=rendered(chart), env=proxy.env, retry_timeout=0)["failed"]
            cut.left = math.inf
            seen.update(secret(tenant).values() if tenant.get("Secret", "app") else ())
        assert (deploy(tenant, chart), ended, len(seen)) == ([], ["both", "both"], 1)
    tenant.guest.delete("Secret", "app", tenant.name)
    assert (deploy(tenant, chart), set(secret(tenant).values())) == (["create Secret app"], seen)
    for chosen in ("one", "two"):
        assert (deploy(tenant, chart, password=chosen), secret(tenant)) == (["update Secret app"], {"password": chosen})


def test_without_wait_a_post_install_hook_runs_beside_pods_that_are_not_ready(tenant, tmp_path):
    chart = write_chart(tmp_path, deployment(container(**SMALL, image="missing")), bare("after", "post-install"))
    with ending_pods(tenant.guest, tenant.name) as ended:
        for wait, timeout, ran in ((True, 1, []), (False, 3, ["after"])):
            workload = {**CHART, "helm": {"chart": "any", "wait": wait}}
            assert tenant.run(workload, rendered=rendered(chart), timeout=timeout)["failed"]
            assert ended == ran


def test_a_generated_password_lasts_and_one_from_the_values_takes_effect(tenant):
    def checksum():
        return tenant.get("Deployment", "app")["spec"]["template"]["metadata"]["annotations"]["checksum/secret"]

    with ending_pods(tenant.guest, tenant.name):
        deploy(tenant, AMF)
        first, started = secret(tenant), checksum()
        for lost in ("app", "cnf-tuning.release.app"):
            tenant.guest.delete("Secret", lost, tenant.name)
            tenant.deploy(CHART, rendered=rendered(AMF))
            assert (secret(tenant), checksum()) == (first, started)
        shown = json.dumps(tenant.deploy(CHART, rendered=rendered(AMF, logLevel="debug")))
        assert secret(tenant) == {**first, "amf.conf": first["amf.conf"].replace("= info", "= debug")}
        assert checksum() != started and first["password"] not in shown
        tenant.deploy(CHART, rendered=rendered(AMF, password="chosen"))
        assert secret(tenant)["password"] == "chosen"
    tenant.deploy(CHART, state="absent")
    assert tenant.guest.get("CustomResourceDefinition", "amfs.core.example.com") is None
    assert tenant.guest.list("Secret", tenant.name) == []


def test_a_crd_goes_first_and_stays_while_others_use_it(tenant, kind, tmp_path):
    crd, custom = kind
    schema = crd["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": {"type": "object", "properties": {}}}
    fields = schema["openAPIV3Schema"]["properties"]["spec"] = {"type": "object"}
    kept = simple("ConfigMap", "kept")
    kept["metadata"]["annotations"] = {"helm.sh/resource-policy": "keep"}
    assert deploy(tenant, write_chart(tmp_path, custom, kept, crd))[1].startswith("create CustomResourceDefinition")
    theirs = tenant.guest.request("POST", path_of(tenant, custom, "default"), custom)
    fields["properties"], custom["spec"] = {"size": {"type": "integer"}}, {"size": 2}
    assert deploy(tenant, write_chart(tmp_path, custom, crd))[1:] == ["update Amf amf"]
    warnings = " ".join(tenant.deploy(CHART, state="absent")["warnings"])
    assert "ConfigMap kept is kept" in warnings and "since Amf amf would go with it" in warnings
    assert tenant.guest.request("GET", path_of(tenant, custom))["items"] == [] and tenant.get("ConfigMap", "kept")
    assert tenant.guest.request("GET", f"{path_of(tenant, custom, 'default')}/amf")["metadata"] == theirs["metadata"]
    other = {**CHART, "name": "other"}
    assert tenant.deploy(other, rendered=rendered(tmp_path, "other"))["workloads"][0]["ready"]


def test_an_operator_is_removed_after_the_objects_that_it_has_to_finalize(tenant, kind):
    crd, custom = kind
    custom["metadata"]["finalizers"] = ["example.com/cleanup"]
    tenant.deploy(entry(APP, custom, crd, pinned=False))
    assert tenant.run(entry(), state="absent", timeout=0)["changes"] == [f"delete Amf {tenant.name}/amf"]


def test_a_custom_object_is_ready_by_its_condition_or_by_ready_when(tenant, kind):
    crd, custom = kind

    def missing(**options):
        return " ".join(tenant.run(entry(crd, copy.deepcopy(custom), **options), timeout=0)["workloads"][0]["missing"])

    (result,) = tenant.deploy(entry(custom, crd))["workloads"]
    assert [result["prediction"][question] for question in ("admitted", "scheduled", "pinned")] == ["unknown"] * 3
    set_status(tenant, custom, conditions=[{"type": "Ready", "status": "False", "message": "no peer"}])
    assert missing() == "Amf amf is not ready: no peer"
    set_status(tenant, custom, conditions=[{"type": "Ready", "status": "True", "observedGeneration": 1}])
    assert missing() == ""
    custom["spec"] = {"size": 2}
    assert "has not seen 2" in missing()
    serving = [{"kind": "Amf", "name": "amf", "query": "status.phase == 'Serving' && length(status.peers) > `0`"}]
    set_status(tenant, custom, phase="Serving")
    assert "does not meet status.phase" in missing(ready_when=serving)
    set_status(tenant, custom, phase="Serving", peers=["gnb"])
    eventually(lambda: missing(ready_when=serving) == "")
