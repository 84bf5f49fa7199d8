"""A transport that answers for an API server and its kubelets from memory."""

import json
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

from ansible_collections.cnf.tuning.plugins.module_utils._kube.client import Client, Response
from ansible_collections.cnf.tuning.plugins.module_utils._model.resources import TUNING_NAMESPACE
from ansible_collections.cnf.tuning.plugins.module_utils._node.files import NodeFiles
from ansible_collections.cnf.tuning.plugins.module_utils._platform.hosted.cluster import POOL_LABEL


@dataclass
class StubNode:
    """`pods` and `cadvisor` may be functions, for answers that change. `tree` is what the tuned pod sees."""

    config: dict
    pods: object = ()
    cadvisor: object = b""
    tree: object = None
    version: str = "v1.34.3"
    labels: dict = field(default_factory=lambda: {POOL_LABEL: "cnf"})
    status: dict = field(default_factory=dict)
    dead: bool = False
    spec: dict = field(default_factory=dict)

    def manifest(self, name):
        ready = [{"type": "Ready", "status": "Unknown" if self.dead else "True"}]
        status = {"nodeInfo": {"kubeletVersion": self.version}, "conditions": ready, **self.status}
        return {"metadata": {"name": name, "labels": self.labels}, "spec": self.spec, "status": status}


class StubTransport:
    host = "https://api.example.test"

    def __init__(self, nodes):
        self.nodes = nodes

    def send(self, method, target, body, headers):
        assert method == "GET"
        path, query = urlsplit(target).path, parse_qs(urlsplit(target).query)
        if match := re.fullmatch("/api/v1/nodes/([^/]+)/proxy/(.*)", path):
            node = self.nodes[match[1]]
            if node.dead:
                return Response(503, b"error trying to reach service: connection refused")
            return (
                _json({"kubeletconfig": node.config}) if match[2] == "configz" else Response(200, _now(node.cadvisor))
            )
        if path == "/api/v1/nodes":
            pools = re.search(r" in \((.*)\)", query.get("labelSelector", [""])[0])
            chosen = {n: v for n, v in self.nodes.items() if not pools or v.labels[POOL_LABEL] in pools[1].split(",")}
            return _list([node.manifest(name) for name, node in chosen.items()])
        if "labelSelector" in query:
            return _list([_tuned_pod(name) for name, node in self.nodes.items() if node.tree])
        if "fieldSelector" in query:
            names = re.findall("spec.nodeName=([^,]*)", query["fieldSelector"][0]) or self.nodes
            pods = [{**pod, "spec": {**pod["spec"], "nodeName": n}} for n in names for pod in _now(self.nodes[n].pods)]
            return _list(
                [pod for pod in pods if "namespaces" not in path or f"/{pod['metadata']['namespace']}/" in path]
            )
        return Response(404, b"")

    def websocket(self, target, protocols, timeout):
        node = self.nodes[re.search("/pods/tuned-([^/]+)/exec", target)[1]]
        globs = parse_qs(urlsplit(target).query)["command"][2].split()[3:]
        lines = []
        for glob in globs:
            mount = "/host" if glob.startswith("/host") else ""
            files = NodeFiles(str(node.tree)).read([glob.removeprefix(mount)])
            lines += [f"{mount}{path}:{line}\n" for path, text in files.items() for line in text.splitlines()]
        return Frames(b"\1" + "".join(lines).encode(), b'\3{"status":"Success"}')


class Frames:
    """A WebSocket that gives these frames, and then closes."""

    def __init__(self, *frames):
        self.frames = list(frames)

    def recv_data(self):
        return (2, self.frames.pop(0)) if self.frames else (8, b"")

    def close(self, timeout):
        self.frames = []


def stub_client(nodes):
    return Client(StubTransport(nodes), retry_timeout=0)


def _tuned_pod(node):
    metadata = {"name": f"tuned-{node}", "namespace": TUNING_NAMESPACE}
    return {"metadata": metadata, "spec": {"nodeName": node, "containers": [{"name": "tuned"}]}}


def _now(value):
    return value() if callable(value) else value


def _json(value):
    return Response(200, json.dumps(value).encode())


def _list(items):
    return _json({"metadata": {}, "items": items})
