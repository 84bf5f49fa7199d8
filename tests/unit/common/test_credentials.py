import json
import os
from pathlib import Path

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._kube import kubeconfig
from ansible_collections.cnf.tuning.plugins.module_utils._kube.connection import connect_management
from ansible_collections.cnf.tuning.plugins.module_utils._kube.credentials import load_credentials


def config(user=None, **cluster):
    return {
        "current-context": "a",
        "clusters": [{"name": name, "cluster": {"server": f"https://{name}.invalid", **cluster}} for name in "ab"],
        "users": [{"name": "me", "user": user or {"token": "t0ken"}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": "me"}} for name in "ab"],
    }


@pytest.fixture
def saved(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("K8S_AUTH", "KUBE"))]:
        monkeypatch.delenv(name)

    def save(content, name="config"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return str(tmp_path / name)

    return save


@pytest.mark.parametrize("context", [None, "b"])
@pytest.mark.parametrize("user", [None, {"client-certificate-data": "Y2VydA==", "client-key-data": "a2V5"}])
def test_the_short_way_and_the_library_read_the_same(saved, tmp_path, user, context):
    path = saved(config(user, **{"certificate-authority-data": "Y2E="}))

    def meaning(settings):
        files = {key: settings.get(key) and Path(settings[key]).read_text() for key in kubeconfig._EMBEDDED.values()}
        return settings["host"], settings["authorization"], files

    short = kubeconfig._self_contained(path, context, str(tmp_path))
    assert meaning(short) == meaning(kubeconfig._through_library(path, {"context": context}, str(tmp_path)))


def test_what_the_short_way_does_not_know_still_counts(saved):
    path = saved(config(**{"insecure-skip-tls-verify": True, "tls-server-name": "api.inside"}))
    credentials = load_credentials({"kubeconfig": path})
    assert (credentials.tls.check_hostname, credentials.server_name) == (False, "api.inside")
    assert credentials.headers == [("Authorization", "Bearer t0ken")]


def test_several_files_in_kubeconfig_are_merged(saved, monkeypatch):
    whole = config()
    parts = [saved({**whole, "users": []}, "first"), saved({**whole, "clusters": [], "contexts": []}, "second")]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(parts))
    assert load_credentials({}).headers == [("Authorization", "Bearer t0ken")]


def test_a_named_kubeconfig_wins_over_the_environments_host(saved, monkeypatch):
    monkeypatch.setenv("K8S_AUTH_HOST", "https://management.invalid")
    monkeypatch.setenv("K8S_AUTH_API_KEY", "other")
    assert connect_management({}).transport.host == "https://management.invalid"
    assert connect_management({"kubeconfig": saved(config())}).transport.host == "https://a.invalid"


@pytest.mark.parametrize("text", ["users: [{user: {token: t0ken}", "t0ken", ""])
def test_a_broken_kubeconfig_is_named_without_its_text(saved, text):
    with pytest.raises(Failure, match=r"The kubeconfig .*config") as failure:
        load_credentials({"kubeconfig": saved(text)})
    assert "t0ken" not in str(failure.value)
