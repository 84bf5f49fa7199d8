"""What every module gets from its frame: checked timeouts, and a result that is quick to carry and holds no secret."""

import json

import pytest
from ansible.module_utils.testing import patch_module_args
from ansible_collections.cnf.tuning.plugins.module_utils._common.task import Task, run
from ansible_collections.cnf.tuning.plugins.module_utils._kube.connection import kube_module

OPTIONS = {"projects": {"type": "list"}, "workloads": {"type": "list"}, "timeout": {"type": "int", "default": 5}}
OBJECTS = [{"kind": "Namespace", "metadata": {"name": "hunter2", "labels": {"a": "é {{ b }}"}}}]


@pytest.fixture
def result_of(capsys):
    def call(work, **args):
        with patch_module_args({**args, "_ansible_no_log": True}), pytest.raises(SystemExit):
            run(kube_module(OPTIONS), work)
        return json.loads(capsys.readouterr().out)

    return call


def test_objects_come_whole_beside_the_rest(result_of):
    result = result_of(lambda _task: {"objects": OBJECTS, "ready": True})
    assert (result["objects"], result["ready"], result["changed"]) == (OBJECTS, True, False)


@pytest.mark.parametrize("login", [{"api_key": "hunter2"}, {"kubeconfig": {"users": [{"user": {"token": "hunter2"}}]}}])
def test_a_secret_is_blanked_in_objects_too(result_of, login):
    result = result_of(lambda _task: {"objects": OBJECTS}, **login)
    assert result["objects"][0]["kind"] == "Namespace"
    assert "hunter2" not in json.dumps(result)


@pytest.mark.parametrize(("count", "echo"), [(2, ["a", "a"]), (101, "(101 entries)")])
def test_a_long_option_reaches_the_work_whole_and_is_echoed_as_a_count(result_of, count, echo):
    result = result_of(lambda task: {"seen": len(task.params["projects"])}, projects=["a"] * count, workloads=["b"])
    echoed = result["invocation"]["module_args"]
    assert (result["seen"], echoed["projects"], echoed["workloads"]) == (count, echo, "(hidden)")


@pytest.mark.parametrize("option", ["timeout", "retry_timeout"])
def test_a_negative_timeout_is_refused_before_any_write(result_of, option):
    written = []
    result = result_of(lambda task: written.append(task.may_write()) or {}, **{option: -1})
    assert (result["msg"].split(".")[0], written) == (f"{option} = -1: is negative", [])


@pytest.mark.parametrize(("params", "seconds"), [({"timeout": 0}, 0), ({"timeout": 7}, 7), ({}, 300)])
def test_a_timeout_of_0_is_not_the_default(params, seconds):
    assert Task(params).timeout(300) == seconds
