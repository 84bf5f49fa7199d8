"""Manifests as people write and save them."""

import copy
import json
import re

import pytest
import yaml
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.entries import check_workloads
from hypothesis import given, settings
from hypothesis import strategies as st
from support.running import fail, succeed
from support.workloads import checked, container, deployment, entry, plan, pod, simple

SECRET = simple("Secret", "login", stringData={"password": "hunter2"}, data={"key": "c2VzYW1l"})
TEXT = yaml.safe_dump_all([simple("ConfigMap", "settings", data={"a": "b"}), deployment()])
PLAN = plan()


def errors(*entries, **site):
    return [str(problem) for problem in checked(*entries, **site)[1].errors]


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        f"# The user plane\n\n---\n{TEXT}\n---\n\n".encode(),
        json.dumps({"apiVersion": "v1", "kind": "List", "items": list(yaml.safe_load_all(TEXT))}).encode(),
    ],
)
def test_a_file_gives_the_same_manifests_however_it_was_saved(saved, tmp_path):
    (tmp_path / "app.yaml").write_bytes(saved)
    (from_file,), problems = checked(entry(src=str(tmp_path / "app.yaml")))
    assert problems.errors == []
    assert from_file["manifests"] == checked(entry(definition=TEXT))[0][0]["manifests"]


def test_pods_are_marked_and_placed_on_the_pool():
    (workload,), _problems = checked(entry(deployment()), pool=plan(taints=[{"key": "cnf"}]))
    placed = workload["manifests"][0]["spec"]["template"]
    assert placed["metadata"]["labels"] == {"app": "app", "cnf.tuning/workload": "app"}
    assert placed["spec"]["nodeSelector"] == {"hypershift.openshift.io/nodePool": "demo-cnf"}
    assert placed["spec"]["tolerations"] == [{"key": "cnf", "operator": "Exists", "effect": "NoSchedule"}]


FAULTS = {
    "no source": (entry(), "needs exactly one of src, definition, testpmd"),
    "no file": (entry(src="/nowhere/app.yaml"), "'/nowhere/app.yaml': cannot be read"),
    "a title": (entry(definition=f"The user plane\n---\n{TEXT}"), "document 1 is not a Kubernetes object"),
    "another pool": (entry(pod(), pool="demo-cfn"), "Write 'demo-cnf'"),
    "no pod": (entry(SECRET), "has no manifest with a pod"),
    "letter case": (entry(definition=TEXT.replace("containers", "Containers")), "has no pod template with containers"),
    "a kind in capitals": (entry(pod(), {**SECRET, "kind": "SECRET"}), "its kind must be spelt"),
    "a unit": (entry(pod(container(memory="1GB"))), "limits.memory of container app, '1GB', has the unit 'GB'"),
    "a bare true": (entry(pod(annotations={"cpu-quota.crio.io": True})), "put it in quotes"),
    "a count in quotes": (entry(deployment(replicas="2")), "must be a whole number"),
    "another namespace": (entry(pod(), simple("Namespace", "other")), "belongs to the namespace other"),
    "the platform's namespace": (entry(pod(), namespace="kube-system"), "belongs to the platform"),
    "an object twice": (entry(pod(), pod()), "Pod app in cnf is given 2 times"),
    "plain text as data": (entry(pod(), {**SECRET, "data": {"key": "not base64!"}}), "data.key is not base64"),
    "pinned": (entry(pod(), pinned="maybe"), "must be true, false or a list"),
    "too many objects": (entry(*[SECRET] * 501), "at most 500"),
}


@pytest.mark.parametrize(("faulty", "words"), FAULTS.values(), ids=FAULTS)
def test_bad_input_names_its_cause(faulty, words):
    assert any(words in error for error in errors(faulty)), errors(faulty)


def test_all_faults_are_reported_at_once():
    assert len(errors(entry(pod(container(cpu="x")), name="a"), entry(pod(container(cpu=8)), name="b"))) == 2


def places(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, item in items for place in ((*path, key), *places(item, (*path, key)))]


RICH = deployment(
    container(ports=[{"hostPort": 1}], more={"hugepages-1Gi": "1Gi"}),
    annotations={"cpu-quota.crio.io": "disable"},
    initContainers=[container("setup")],
    nodeSelector={"a": "b"},
    runtimeClassName="x",
)


@settings(max_examples=300)
@given(st.sampled_from(places(RICH)), st.sampled_from([None, "x", 3, -1, True, [], [3], [{}], {}, {"a": []}]))
def test_any_wrong_type_gives_a_prediction_or_an_error(place, value):
    manifest = holder = copy.deepcopy(RICH)
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = value
    workloads, problems = checked(entry(manifest), pool=PLAN, project={"hard": {"limits.cpu": 8}})
    assert problems.errors or workloads[0]["prediction"]["pods"]


@pytest.mark.parametrize("cpu", [2, 8])
def test_no_result_holds_a_secrets_value(cpu):
    copied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(SECRET)}
    secret = {**SECRET, "metadata": {"name": "login", "annotations": copied}}
    arguments = {"workloads": [entry(secret, pod(container(cpu=cpu)))], "pools": [PLAN], "admission": False}
    result = (succeed if cpu == 2 else fail)("workload_check", arguments)
    assert result["workloads"][0]["manifests"][0]["data"] == {"key": "(hidden)", "password": "(hidden)"}
    parsed = check_workloads(arguments["workloads"], [PLAN], [], "workloads", Problems())
    assert not re.search("hunter2|aHVudGVyMg|c2VzYW1l", f"{result} {parsed}")


@pytest.mark.parametrize(
    "slip",
    [
        {"apiVersion": "apps/v1"},
        {"kind": "Secrets"},
        {"stringdata": SECRET["stringData"]},
        {"metadata": {"name": "login", "stringData": SECRET["stringData"]}},
    ],
)
def test_a_miswritten_secret_is_refused_and_not_shown(slip):
    workloads, problems = checked(entry(pod(), {**SECRET, **slip}))
    assert "hunter2" not in f"{workloads} {problems}"
    assert len(problems.errors) == 1


def test_an_operators_own_kind_may_be_called_secret():
    assert errors(entry(pod(), {**simple("Secret", "login", spec={}), "apiVersion": "vault.example.com/v1"})) == []


def test_a_timeout_may_be_zero_but_not_negative():
    assert succeed("workload", {"workloads": [], "timeout": 0})["ready"]
    assert "timeout = -1: is negative" in fail("workload", {"workloads": [], "timeout": -1})["msg"]


def test_a_check_can_be_asked_not_to_fail():
    arguments = {"workloads": [entry(pod(container(cpu=8)))], "pools": [PLAN], "admission": False}
    result = succeed("workload_check", {**arguments, "fail_on_errors": False})
    assert (result["passed"], len(result["errors"]), result["changed"]) == (False, 1, False)


def test_a_refused_pool_gives_its_workloads_no_error_of_their_own():
    problems = Problems()
    entries = [entry(pod()), entry(pod(), name="lost", pool="demo-cfn")]
    assert check_workloads(entries, [], [], "cnf_workloads", problems, refused_pools=["demo-cnf"]) == []
    (error,) = problems.errors
    assert (error.value, "Write 'demo-cnf'" in error.remediation) == ("demo-cfn", True)
