import json
from unittest import mock

import pytest
import websocket
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._core.waiting import Waiter
from ansible_collections.cnf.tuning.plugins.module_utils._kube.client import Client, Response
from ansible_collections.cnf.tuning.plugins.module_utils._node import remote
from ansible_collections.cnf.tuning.plugins.module_utils._node.pods import brief_pod
from support.stub_nodes import Frames

POD = {"metadata": {"name": "tuned-a", "namespace": "nto"}, "spec": {"containers": [{"name": "tuned"}]}}
CONFIGZ = Response(200, b'{"kubeletconfig": {"cpuManagerPolicy": "static"}}')


def exited(code):
    causes = [{"reason": "ExitCode", "message": str(code)}]
    return b"\3" + json.dumps({"status": "Failure", "message": f"exit {code}", "details": {"causes": causes}}).encode()


def refusal(status):
    return websocket.WebSocketBadStatusException("", status, resp_body=b'{"message": "not now"}')


@pytest.fixture
def client(monkeypatch):
    slept = []
    monkeypatch.setattr(remote.time, "sleep", slept.append)
    client = Client(mock.Mock(host="https://api"), 90, Waiter(lambda: sum(slept), slept.append))
    client.slept = slept
    return client


def test_output_is_joined_across_frames_and_split_by_file(client):
    frames = Frames(
        b"\1", b"\1/proc/cmdline:a b=c:d\n/proc/meminfo:one\n/proc/me", b"\1minfo:two\n/empty:\n", exited(2)
    )
    client.transport.websocket.return_value = frames
    files = remote.read_files(client, POD, ["/proc/*"])
    assert files == {"/proc/cmdline": "a b=c:d\n", "/proc/meminfo": "one\ntwo\n", "/empty": "\n"}


def test_output_that_was_cut_short_is_read_again(client):
    client.transport.websocket.side_effect = [Frames(b"\1/a:1"), refusal(503), Frames(b"\1/a:12\n", exited(2))]
    assert remote.read_files(client, POD, ["/a"]) == {"/a": "12\n"}


@pytest.mark.parametrize(
    ("answer", "message"), [(refusal(403), "403: not now"), (Frames(b"\2sh: no grep", exited(127)), "127; sh: no grep")]
)
def test_a_lasting_fault_is_not_tried_again(client, answer, message):
    client.transport.websocket.side_effect = [answer]
    with pytest.raises(Failure, match=message):
        remote.read_files(client, POD, ["/a"])


def test_only_globs_reach_the_shell(client):
    with pytest.raises(ValueError, match="globs"):
        remote.read_files(client, POD, ["/a b"])


def test_a_dead_kubelet_costs_seconds(client):
    client.transport.send.return_value = Response(503, b"error trying to reach service")
    with pytest.raises(Failure, match="reach service"):
        remote.read_configz(client, "a")
    assert 0 < sum(client.slept) < 5


def test_a_restart_of_the_api_server_is_waited_for(client):
    client.transport.send.side_effect = lambda *_request: CONFIGZ if sum(client.slept) > 40 else Response(0, b"refused")
    assert remote.read_configz(client, "a") == {"cpuManagerPolicy": "static"}


def test_a_brief_pod_holds_no_secret():
    container = {"name": "a", "env": [{"value": "hunter2"}], "args": ["hunter2"]}
    state = {"terminated": {"message": "hunter2"}}
    pod = {
        "metadata": {"name": "a", "annotations": {"last-applied": "hunter2", "cpu-quota.crio.io": "disable"}},
        "spec": {"containers": [container], "initContainers": [container]},
        "status": {"containerStatuses": [{"name": "a", "state": state, "lastState": state}]},
    }
    brief = json.dumps(brief_pod(pod))
    assert "hunter2" not in brief and "cpu-quota.crio.io" in brief
