"""The Kubernetes REST API on a store in memory, as far as a client of NodePools and Nodes needs it."""

import json
import re
from urllib.parse import parse_qsl, unquote, urlsplit

from .controllers.kubelet.endpoints import answer, execute, is_reachable, running_pod
from .kinds import BY_PATH, POD
from .objects import dig, labels_of, merged
from .store import ApiError

_PATH = re.compile(r"/(?:api/(v1)|apis/([^/]+/[^/]+))(?:/namespaces/([^/]+)(?=/))?(?:/([^/]+)(?:/([^/]+)(?:/(.+))?)?)?")
_TERM = re.compile(r"\s*(!?)([^\s,!=()]+)\s*(?:(!=|==|=)\s*([^\s,]*)|\s(in|notin)\s*\(([^)]*)\))?\s*(?:,|$)")


def matches(selector, value_of):
    for negated, key, sign, value, word, values in _TERM.findall(selector):
        if sign or word:
            listed = value_of(key) in ([value] if sign else [each.strip() for each in values.split(",")])
            holds = listed != ((sign or word) in ("!=", "notin"))
        else:
            holds = (value_of(key) is None) == bool(negated)
        if not holds:
            return False
    return True


class Transport:
    """`requests` holds the (method, target) of all that was sent."""

    def __init__(self, cluster, store, host, denied_namespace=None):
        self.host, self.requests = host, []
        self._cluster, self._store, self._denied = cluster, store, denied_namespace
        self._answers = {}  # target: (the store's version, body)

    def send(self, method, target, body=None, headers=()):
        self.requests.append((method, target))
        known = self._answers.get(target)
        if method == "GET" and known and known[0] == self._store.version:
            return 200, known[1]
        try:
            result = self._handle(method, urlsplit(target), body and json.loads(body), dict(headers or ()))
        except ApiError as error:
            status = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": error.status}
            return error.status, json.dumps({**status, "reason": error.reason, "message": error.message}).encode()
        if isinstance(result, str):
            return 200, result.encode()
        text = json.dumps(result).encode()
        if method == "GET":
            self._answers[target] = (self._store.version, text)
        return 201 if method == "POST" else 200, text

    def exec(self, namespace, pod, command):
        """(stdout, exit status). Raises ApiError if the pod does not run or its kubelet does not answer."""
        self.requests.append(("GET", f"{POD.path(pod, namespace)}/exec"))
        node = self._kubelet(dig(self._existing(POD, pod, namespace), "spec", "nodeName"))
        running = running_pod(node, namespace, pod)
        if not running:
            raise ApiError(500, "InternalError", "unable to upgrade connection: container not found")
        stdout, _stderr, status = execute(node, running, command)
        return stdout, status

    def _kubelet(self, name):
        node = self._cluster.nodes.get(name)
        if not is_reachable(node):
            raise ApiError(503, "ServiceUnavailable", "error trying to reach service: connect: no route to host")
        return node

    def _existing(self, kind, name, namespace):
        found = self._store.get(kind, name, namespace)
        if found is None:
            raise ApiError(404, "NotFound", f'{kind.plural} "{name}" not found')
        return found

    def _handle(self, method, url, body, headers):
        if url.path == "/api":
            return {"kind": "APIVersions", "versions": ["v1"]}
        kinds = {key: kind for key, kind in BY_PATH.items() if key[0].split("/")[0] not in self._cluster.absent_groups}
        if url.path == "/apis":
            versions = sorted({version for version, _ in kinds if "/" in version})
            return {"groups": [{"name": each.split("/")[0], "versions": [{"groupVersion": each}]} for each in versions]}
        match = _PATH.fullmatch(unquote(url.path))
        core, group, namespace, plural, name, subresource = match.groups() if match else [None] * 6
        served = not plural and [kind for (version, _), kind in kinds.items() if version == (core or group)]
        if served:
            listed = [{"name": k.plural, "kind": k.kind, "namespaced": k.namespaced} for k in served]
            return {"resources": [{**each, "verbs": ["get", "list", "create", "patch", "delete"]} for each in listed]}
        kind, query = kinds.get((core or group, plural)), dict(parse_qsl(url.query))
        if not kind:
            raise ApiError(404, "NotFound", "the server could not find the requested resource")
        if self._denied and kind.namespaced and namespace in (self._denied, None):
            raise ApiError(403, "Forbidden", f'{plural} is forbidden in the namespace "{self._denied}"')
        if method == "GET" and not name:
            return self._list(kind, namespace, query)
        if method == "POST":
            return self._store.create(kind, merged(body, {"metadata": {"namespace": namespace}}), "dryRun" in query)
        live = self._existing(kind, name, namespace)
        if method == "GET" and kind.kind == "Node" and (subresource or "").startswith("proxy/"):
            status, _content_type, text = answer(self._kubelet(name), subresource.removeprefix("proxy"))
            if status != 200:
                raise ApiError(status, "NotFound", text)
            return text
        if method == "PATCH" and headers.get("Content-Type", "application/merge-patch+json").endswith(
            "merge-patch+json"
        ):
            return self._store.patch(kind, name, namespace, body, subresource, "dryRun" in query)
        if method == "DELETE" and "dryRun" not in query:
            self._store.delete(kind, name, namespace, (body or {}).get("gracePeriodSeconds"))
        elif method not in ("GET", "DELETE"):
            raise ApiError(405, "MethodNotAllowed", f"the API in memory has no {method} of this form")
        return live

    def _list(self, kind, namespace, query):
        items = [
            obj
            for obj in self._store.list(kind, namespace)
            if matches(query.get("labelSelector", ""), labels_of(obj).get)
            and matches(query.get("fieldSelector", ""), lambda key, obj=obj: dig(obj, *key.split("."), default=""))
        ]
        items.sort(key=lambda obj: (obj["metadata"].get("namespace"), obj["metadata"]["name"]))
        metadata = {"resourceVersion": str(self._store.version)}
        return {"apiVersion": kind.api_version, "kind": f"{kind.kind}List", "metadata": metadata, "items": items}
