"""What every module gets from its frame: checked timeouts, and a result that holds no secret."""

import json

import pytest
from ansible.module_utils.testing import patch_module_args
from ansible_collections.cnf.tuning.plugins.module_utils._core.task import Task, run
from ansible_collections.cnf.tuning.plugins.module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module

OPTIONS = {**HOSTED_CLUSTER_OPTION, "workloads": {"type": "list"}, "timeout": {"type": "int", "default": 5}}


@pytest.fixture
def result_of(capsys):
    def call(work, **args):
        with patch_module_args({**args, "_ansible_no_log": True}), pytest.raises(SystemExit):
            run(kube_module(OPTIONS), work)
        return json.loads(capsys.readouterr().out)

    return call


@pytest.mark.parametrize("login", [{"api_key": "hunter2"}, {"kubeconfig": {"users": [{"user": {"token": "hunter2"}}]}}])
def test_secrets_and_manifests_stay_out_of_a_result(result_of, login):
    result = result_of(
        lambda _task, params: {"seen": params["workloads"], "said": "a hunter2"}, workloads=["b"], **login
    )
    assert (result["seen"], result["invocation"]["module_args"]["workloads"]) == (["b"], "(hidden)")
    assert "hunter2" not in json.dumps(result)


@pytest.mark.parametrize("option", ["timeout", "retry_timeout"])
def test_a_negative_timeout_is_refused_before_any_write(result_of, option):
    written = []
    result = result_of(lambda task, _params: written.append(task.may_write()) or {}, **{option: -1})
    assert (result["msg"].split(".")[0], written) == (f"{option} = -1: is negative", [])


@pytest.mark.parametrize(("params", "seconds"), [({"timeout": 0}, 0), ({"timeout": 7}, 7), ({}, 300)])
def test_a_timeout_of_0_is_not_the_default(params, seconds):
    assert Task.of(params).timeout(300) == seconds


@pytest.mark.parametrize("value", ["demo", True, 7, [1]])
def test_what_should_be_a_mapping_is_named(result_of, value):
    assert "cnf_cluster): must be a mapping. Its keys are name, " in result_of(None, hosted_cluster=value)["msg"]
