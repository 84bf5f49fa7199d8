"""The client against the real API server, whose readers of YAML and of Impersonate headers are the judge."""

import json
from pathlib import Path

import pytest
import yaml
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._kube.connection import connect
from ansible_collections.cnf.tuning.plugins.module_utils._kube.dry_run import dry_run
from ansible_collections.cnf.tuning.plugins.module_utils._model.resources import CONFIG_MAP, Resource
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.manifests import load_manifests
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.spec import WorkloadSpec
from support.running import succeed
from support.workloads import deployment, entry, plan, simple

# Its `data` is any JSON, which the server stores as it has read it.
REVISION = Resource("apps/v1", "ControllerRevision", "controllerrevisions")
CHARACTERS = [chr(code) for code in (*range(0xD800), *range(0xE000, 0x10002), 0x1F600, 0xE0001, 0x10FFFF)]
VALUES = {
    "every character": ["".join(CHARACTERS)],
    "between spaces": [f" {one} a {one} " for one in (*CHARACTERS[:0x100], *"\u2028\u2029\ufeff\uffff\U0001f600")],
    "text like other types": ["1e3", "1e+16", "0x10", "010", "1_000", "1:30", "y", "null", "~", ".inf", "2001-01-01"],
    "text like syntax": ["\\ud83d\\ude00", "\\", '\\": 1e+16', "a\n---\nb", "# a", "*a", "&a", "!!int 1", "? a", ""],
    "numbers": [1e3, 1e16, 1e22, 1e-7, -1e-7, 1.5e-7, 0.1, 1 / 3, 5e-324, 0, -1, 2**53 + 1, 2**63 - 1, -(2**63)],
    "keys": [{key: {"a": True}} for key in ("<<", "y", "1e3", "", "null", "\x85", "\U0001f600")],
    "long keys": [{key: 1, "next": 2} for key in ("k" * 1022, "k" * 1023, "k" * 5000, "\x85" * 200, "é" * 600)],
}


@pytest.fixture(scope="module")
def client(lab):
    return connect({"kubeconfig": lab.kubeconfig("guest")})


@pytest.mark.parametrize("kind", VALUES)
def test_every_way_of_writing_stores_a_definition_as_given(client, kind):
    given = simple("ControllerRevision", "as-given", apiVersion="apps/v1", revision=1, data={"values": VALUES[kind]})
    given["metadata"]["namespace"] = "default"
    assert client.create(REVISION, given, dry_run=True)["data"] == given["data"]
    assert client.apply(REVISION, given, dry_run=True)["data"] == given["data"]
    assert dry_run(client, REVISION, given, exists=True)["data"] == given["data"]
    assert load_manifests(WorkloadSpec("app", "cnf", "pool", "a", {}), None, given, Problems()) == [given]


def test_a_workloads_text_is_stored_as_given_and_then_left_alone(lab):
    data = {"motd": "up \U0001f600 \x85 \u2028 \x7f", "rate": "1e3"}
    workload = entry(simple("ConfigMap", "text", data=data), deployment(replicas=0), name="text", namespace="default")
    arguments = {"kubeconfig": lab.kubeconfig("guest"), "pools": [plan()], "workloads": [workload]}
    try:
        assert succeed("workload", arguments)["changed"]
        assert lab.guest.get("ConfigMap", "text", "default")["data"] == data
        assert not succeed("workload", arguments)["changed"]
    finally:
        succeed("workload", {**arguments, "state": "absent"})


def test_the_server_sees_the_identity_that_a_kubeconfig_names(lab):
    config = yaml.safe_load(Path(lab.kubeconfig("guest")).read_text())
    identity = {"as": "Łucja", "as-uid": "7", "as-groups": ["g", "h"], "as-user-extra": {"example.com/team": ["a"]}}
    config["users"][0]["user"].update(identity)
    client = connect({"kubeconfig": config})

    def seen(headers=None):
        path = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
        return json.loads(client.request("POST", path, {}, headers=headers))["status"]["userInfo"]

    groups = ["g", "h", "system:authenticated"]
    assert seen() == {"username": "Łucja", "uid": "7", "groups": groups, "extra": {"example.com/team": ["a"]}}
    account = "system:serviceaccount:default:app"
    groups = ["system:serviceaccounts", "system:serviceaccounts:default", "system:authenticated"]
    assert seen([("Impersonate-User", account)]) == {"username": account, "groups": groups}


def test_an_empty_list_is_one_in_both_forms(client):
    for metadata_only in (False, True):
        assert list(client.stream(CONFIG_MAP, "nowhere", metadata_only=metadata_only)) == []
