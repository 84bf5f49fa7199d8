"""The lab keeps off a user's real servers and files. A socket of the test's own stands for production."""

import json
import os
import select
import socket
import subprocess
from unittest import mock

import pytest
from lab import launcher
from lab.installing import LabError
from lab.layout import Layout, without_credentials
from lab.refusing import REASON
from support.running import fail


@pytest.fixture(scope="module")
def confined(tmp_path_factory):
    layout = Layout(tmp_path_factory.mktemp("lab"))
    launcher.up(layout, parts=(), confine=True)
    yield layout
    launcher.down(layout)


@pytest.fixture(params=["run", "sourced"])
def production(request, confined):
    """Its address, which the user's own no_proxy lists. The test runs in the lab's environment."""
    users = {"PATH": os.environ["PATH"], **dict.fromkeys(("no_proxy", "NO_PROXY", "K8S_AUTH_NO_PROXY"), "127.0.0.2")}
    with socket.create_server(("127.0.0.2", 0)) as server, mock.patch.dict(os.environ, users, clear=True):
        if request.param == "run":
            env = {**without_credentials(os.environ), **confined.environment()}
        else:
            lines = subprocess.check_output(["sh", "-c", '. "$0" && env', confined.env_file], text=True).splitlines()
            env = dict(line.split("=", 1) for line in lines)
        with mock.patch.dict(os.environ, env, clear=True):
            yield f"127.0.0.2:{server.getsockname()[1]}"
        assert select.select([server], [], [], 0)[0] == []


@pytest.mark.parametrize("has_proxy", [False, True])
def test_a_kubeconfig_that_a_task_names_reaches_nothing(production, tmp_path, has_proxy):
    cluster = {"server": f"https://{production}", **({"proxy-url": f"http://{production}"} if has_proxy else {})}
    kubeconfig = {
        "current-context": "real",
        "contexts": [{"name": "real", "context": {"cluster": "real", "user": "real"}}],
        "clusters": [{"name": "real", "cluster": cluster}],
        "users": [{"name": "real", "user": {"token": "real-token"}}],
    }
    (tmp_path / "config").write_text(json.dumps(kubeconfig))
    assert REASON in fail("node_info", {"name": "a", "kubeconfig": str(tmp_path / "config"), "retry_timeout": 0})["msg"]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_cloud_that_a_task_names_reaches_nothing(production, confined, scheme):
    ids = {"user_id": "1", "project_id": "2"}
    cloud = {"auth": {"auth_url": f"{scheme}://{production}/v3", "password": "real-password", **ids}}
    fail("nfv_flavor", {"cloud": cloud, "cluster": {"name": "a"}, "flavors": ["a"], "retry_timeout": 0})
    assert production in (confined.processes.logs / "refused.log").read_text()


@pytest.mark.parametrize("name", ["env", "lab.json", "run"])
def test_a_folder_that_is_not_a_labs_keeps_its_files(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(LabError, match="is not a lab's"):
        launcher.up(Layout(tmp_path), parts=())
    launcher.down(Layout(tmp_path))
    assert (tmp_path / name).read_text() == "mine"
