"""Reads a node through the API server alone: the kubelet's endpoints, and one exec in the node's tuned pod."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar
from urllib.parse import urlencode

from .._core.libraries import library
from .._core.problems import Failure
from .._kube.client import ApiError, Client
from .._model.objects import Object, is_terminating
from .._model.resources import NODE, POD, TUNING_NAMESPACE

TUNED_SELECTOR = "openshift-app=tuned"
HOST_ROOT = "/host"  # where the tuned pod mounts the node's root; /proc and /sys are the node's own there
REACH_KUBELET = "Check that the node is Ready, and that the user may get nodes/proxy"

_KUBELET_RETRY_TIMEOUT = 3
_EXEC_SECONDS = 40
_EXEC_PAUSES = (0.2, 0.5, 1.5)
_STDOUT, _STDERR, _STATUS = 1, 2, 3
_GREP_FOUND_LESS = ("1", "2")  # only empty files; a glob without a match
_GLOB = re.compile(r"/[-A-Za-z0-9_./@+*?\[\]]+")

_Answer = TypeVar("_Answer")


def read_kubelet(client: Client, node_name: str, endpoint: str) -> bytes:
    """The body of one of the kubelet's endpoints, such as `metrics/cadvisor`."""
    path = f"{NODE.path(node_name)}/proxy/{endpoint}"
    retry_timeout = min(client.retry_timeout, _KUBELET_RETRY_TIMEOUT)
    return _past_an_outage(client, lambda: client.request("GET", path, retry_timeout=retry_timeout))


def read_configz(client: Client, node_name: str) -> dict[str, Any]:
    """The KubeletConfiguration that the node's kubelet is running with."""
    try:
        return dict(json.loads(read_kubelet(client, node_name, "configz"))["kubeletconfig"])
    except (ValueError, KeyError, TypeError):
        raise Failure(f"The kubelet of {node_name} did not answer configz with its configuration.") from None


def tuned_pods(client: Client) -> dict[str, Object]:
    """The tuned pod of each node that has one. While the DaemonSet rolls, a running pod wins over the others."""

    def fitness(pod: Object) -> tuple[bool, bool]:
        return pod.get("status", {}).get("phase") == "Running", not is_terminating(pod)

    pods = sorted(client.find(POD, TUNING_NAMESPACE, labels=TUNED_SELECTOR), key=fitness)
    return {pod["spec"]["nodeName"]: pod for pod in pods if pod["spec"].get("nodeName")}


def is_plain_path(path: str) -> bool:
    """Whether `read_files` takes it, and takes it for the name of one file."""
    return bool(_GLOB.fullmatch(path)) and not re.search(r"[*?\[\]]", path)


def read_files(client: Client, pod: Object, globs: Iterable[str]) -> dict[str, str]:
    """The text of each file that a glob matches in the pod. Files that are empty or unreadable are left out."""
    patterns = list(globs)
    if not patterns or not all(map(_GLOB.fullmatch, patterns)):
        raise ValueError(f"not a list of plain absolute globs: {patterns}")
    containers = [container["name"] for container in pod["spec"]["containers"]]
    query = {
        "command": ["sh", "-c", " ".join(["grep -Hs ^", *patterns])],
        "container": "tuned" if "tuned" in containers else containers[0],
        "stdout": "true",
        "stderr": "true",
    }
    path = POD.path(pod["metadata"]["name"], pod["metadata"]["namespace"]) + "/exec"
    output = _past_an_outage(client, lambda: _exec_with_retries(client, path, urlencode(query, doseq=True)))
    lines: dict[str, list[str]] = {}
    for line in output.split("\n"):
        name, colon, text = line.partition(":")
        if colon and name.startswith("/"):
            lines.setdefault(name, []).append(text + "\n")
    return {name: "".join(text) for name, text in lines.items()}


def _past_an_outage(client: Client, read: Callable[[], _Answer]) -> _Answer:
    """A kubelet gets a few seconds, but an API server that is away or busy gets the client's whole retry timeout."""
    try:
        return read()
    except ApiError as error:
        if error.status not in (0, 429):
            raise
    client.request("GET", "/api")
    return read()


def _exec_with_retries(client: Client, path: str, query: str) -> str:
    deadline = time.monotonic() + min(client.retry_timeout, _KUBELET_RETRY_TIMEOUT)
    for pause in _EXEC_PAUSES:
        try:
            return _exec(client, path, query)
        except ApiError as error:
            if (0 < error.status < 500 and error.status != 429) or time.monotonic() + pause > deadline:
                raise
        time.sleep(pause)
    return _exec(client, path, query)


def _exec(client: Client, path: str, query: str) -> str:
    websocket = library("websocket")
    request = f"exec {client.transport.host}{path}"
    channels = {_STDOUT: bytearray(), _STDERR: bytearray(), _STATUS: bytearray()}
    try:
        connection = client.transport.websocket(f"{path}?{query}", ["v4.channel.k8s.io"], _EXEC_SECONDS)
        try:
            # The status comes last, so output without it may have been cut short.
            while not channels[_STATUS]:
                opcode, data = connection.recv_data()
                if opcode == websocket.ABNF.OPCODE_CLOSE:
                    raise ConnectionError("the connection was closed before the command ended")
                if data and data[0] in channels:
                    channels[data[0]] += data[1:]
        finally:
            connection.close(timeout=0)
    except websocket.WebSocketBadStatusException as error:
        raise ApiError(request, error.status_code, _message(error.resp_body or b"") or "refused") from None
    except (websocket.WebSocketTimeoutException, TimeoutError):
        raise Failure(f"{request} failed: no answer in {_EXEC_SECONDS} s.") from None
    except (websocket.WebSocketException, OSError) as error:
        raise ApiError(request, 0, str(error)) from None
    if not _ended_well(channels[_STATUS]):
        said = (_message(channels[_STATUS]), _message(channels[_STDERR]))
        raise Failure(f"{request} failed: {'; '.join(filter(None, said))}")
    return channels[_STDOUT].decode(errors="replace")


def _ended_well(body: bytearray) -> bool:
    try:
        status = json.loads(body)
    except ValueError:
        return False
    causes = (status.get("details") or {}).get("causes") or []
    return status.get("status") == "Success" or any(
        cause.get("reason") == "ExitCode" and cause.get("message") in _GREP_FOUND_LESS for cause in causes
    )


def _message(body: bytes | bytearray) -> str:
    try:
        return str(json.loads(body)["message"])
    except (ValueError, KeyError, TypeError):
        return body.decode(errors="replace").strip()[:300]
