"""A plain Kubernetes client for tests. It shares no code with the collection."""

import json
from dataclasses import dataclass, replace
from urllib.parse import urlencode

import urllib3

_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status = status


@dataclass(frozen=True)
class Kind:
    api_version: str
    kind: str
    plural: str
    namespaced: bool
    verbs: tuple

    @property
    def full_name(self):
        group = self.api_version.rpartition("/")[0]
        return f"{self.plural}.{group}" if group else self.plural

    def path(self, name=None, namespace=None, subresource=None):
        root = "/apis" if "/" in self.api_version else "/api"
        scope = f"namespaces/{namespace}" if namespace and self.namespaced else None
        return "/".join(filter(None, (root, self.api_version, scope, self.plural, name, subresource)))


class Api:
    """A `kind` is "NodePool", "nodepools" or "nodepools.hypershift.openshift.io"."""

    def __init__(self, server, token, ca_file):
        self.server, self.token, self.ca_file = server, token, str(ca_file)
        self._pool = urllib3.PoolManager(ca_certs=self.ca_file, maxsize=8, timeout=120)
        self._kinds = []

    def request(self, method, path, body=None, content_type="application/json", accept="application/json", **query):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type, "Accept": accept}
        encoded = urlencode({key: value for key, value in query.items() if value is not None})
        response = self._pool.request(
            method,
            self.server + path + (f"?{encoded}" if encoded else ""),
            body=None if body is None else json.dumps(body).encode(),
            headers=headers,
        )
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        answer = response.json() if is_json else response.data.decode()
        if response.status >= 400:
            raise ApiError(response.status, answer.get("message") if is_json else answer)
        return answer

    def is_ready(self):
        try:
            return self.request("GET", "/readyz") == "ok"
        except (ApiError, urllib3.exceptions.HTTPError):
            return False

    def kinds(self):
        """Every kind that is served now, in its preferred version."""
        found = {}
        for root in ("/api", "/apis"):
            for group in self.request("GET", root, accept=_DISCOVERY)["items"]:
                for version in group["versions"]:
                    api_version = "/".join(filter(None, (group["metadata"].get("name"), version["version"])))
                    for each in version.get("resources", ()):
                        namespaced, verbs = each["scope"] == "Namespaced", tuple(each["verbs"])
                        kind = Kind(api_version, each["responseKind"]["kind"], each["resource"], namespaced, verbs)
                        found.setdefault(kind.full_name, kind)
        self._kinds = list(found.values())
        return self._kinds

    def kind(self, name):
        for known in (lambda: self._kinds, self.kinds):
            for kind in known():
                if name in (kind.kind, kind.plural, kind.full_name):
                    return kind
        raise ApiError(404, f"{self.server} does not serve {name}")

    def _unless_missing(self, method, kind, name, namespace, **query):
        try:
            return self.request(method, self.kind(kind).path(name, namespace), **query)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def get(self, kind, name, namespace=None):
        """None if there is no such object."""
        return self._unless_missing("GET", kind, name, namespace)

    def list(self, kind, namespace=None, labels=None):
        """Empty if the kind is not served. `labels` is a selector's text."""
        found = self._unless_missing("GET", kind, None, namespace, labelSelector=labels)
        if not found:
            return []
        return [{"apiVersion": found["apiVersion"], "kind": self.kind(kind).kind, **item} for item in found["items"]]

    def delete(self, kind, name, namespace=None, **query):
        """None if there was no such object. It does not wait."""
        return self._unless_missing("DELETE", kind, name, namespace, **query)

    def _path(self, manifest, named=True, subresource=None):
        metadata = manifest["metadata"]
        kind = replace(self.kind(manifest["kind"]), api_version=manifest["apiVersion"])
        return kind.path(metadata["name"] if named else None, metadata.get("namespace"), subresource)

    def create(self, manifest, **query):
        return self.request("POST", self._path(manifest, named=False), manifest, **query)

    def replace(self, manifest, subresource=None):
        return self.request("PUT", self._path(manifest, subresource=subresource), manifest)

    def apply(self, manifest, subresource=None, **query):
        """Server-side apply, which creates or updates."""
        path = self._path(manifest, subresource=subresource)
        query = {"fieldManager": "lab", "force": "true", **query}
        return self.request("PATCH", path, manifest, "application/apply-patch+yaml", **query)

    def patch(self, kind, name, patch, namespace=None, subresource=None):
        """A merge patch."""
        path = self.kind(kind).path(name, namespace, subresource)
        return self.request("PATCH", path, patch, "application/merge-patch+json")
