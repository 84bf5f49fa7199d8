"""A store on a real API server, with one list-and-watch cache for each kind that is read."""

import http.client
import json
import logging
import ssl
import threading
import time
from urllib.parse import urlsplit

from .objects import deleting
from .store import ApiError, Store

USER_AGENT = "lab-sim"
_LOST = (OSError, http.client.HTTPException, ValueError)
_RETRY_SECONDS = 0.5
_MISSING_KIND_SECONDS = 2


class RemoteStore(Store):
    def __init__(self, engine, server, token, ca_file):
        super().__init__(engine)
        self._address = urlsplit(server).netloc
        self._tls = ssl.create_default_context(cafile=ca_file)
        self._headers = {"Authorization": f"Bearer {token}", "User-Agent": USER_AGENT, "Accept": "application/json"}
        self._local = threading.local()
        self._caches = {}
        self.closed = False

    def connect(self, timeout):
        return http.client.HTTPSConnection(self._address, context=self._tls, timeout=timeout)

    def send(self, connection, method, path, body=None, content_type="application/json"):
        payload = None if body is None else json.dumps(body)
        connection.request(method, path, payload, {**self._headers, "Content-Type": content_type})
        return connection.getresponse()

    def request(self, method, path, body=None, content_type="application/json"):
        """Any request, past the caches."""
        if not hasattr(self._local, "connection"):
            self._local.connection = self.connect(30)
        connection = self._local.connection
        while True:
            reused = connection.sock is not None
            try:
                response = self.send(connection, method, path, body, content_type)
                text = response.read()
                break
            except _LOST as error:
                connection.close()
                if not reused:
                    raise ApiError(0, "Unreachable", f"{method} {path}: {error!r}") from None
        answer = json.loads(text) if text.startswith(b"{") else {"message": text.decode(errors="replace")}
        if response.status >= 300:
            raise ApiError(response.status, answer.get("reason", ""), f"{method} {path}: {answer.get('message')}")
        return answer

    def _cache(self, kind):
        if kind.key not in self._caches:
            fresh = _Cache(self, kind)
            if self._caches.setdefault(kind.key, fresh) is fresh:
                fresh.start()
        return self._caches[kind.key]

    def _table(self, kind):
        cache = self._cache(kind)
        if not cache.listed.is_set() and not cache.listed.wait(5):
            raise ApiError(0, "Unreachable", f"{kind.plural} are not listed yet")
        return cache.objects

    def create(self, kind, manifest):
        path = kind.path(None, manifest["metadata"].get("namespace"))
        return self._cache(kind).put(self.request("POST", path, manifest))

    def patch(self, kind, name, namespace, patch, subresource=None):
        path = kind.path(name, namespace) + (f"/{subresource}" if subresource else "")
        return self._cache(kind).put(self.request("PATCH", path, patch, "application/merge-patch+json"))

    def delete(self, kind, name, namespace=None, grace=None):
        cache = self._cache(kind)
        known = cache.objects.get((namespace, name))
        options = {"propagationPolicy": "Background", "gracePeriodSeconds": grace}
        try:
            answer = self.request("DELETE", kind.path(name, namespace), options)
        except ApiError as error:
            if error.status != 404:
                raise
            answer = {"kind": "Status"}
        if answer["kind"] != "Status" and deleting(answer):
            cache.put(answer)
        elif known:
            cache.drop(known)


def _key(obj):
    return obj["metadata"].get("namespace"), obj["metadata"]["name"]


def _version(obj):
    return int(obj["metadata"]["resourceVersion"])


class _Cache(threading.Thread):
    def __init__(self, store, kind):
        super().__init__(daemon=True, name=f"watch-{kind.plural}")
        self.store, self.kind = store, kind
        self.objects = {}
        self.listed = threading.Event()
        self._gone = set()  # uids, so that a watch that lags behind a deletion brings nothing back
        self._written = threading.Event()
        self._lock = threading.RLock()

    def put(self, obj):
        metadata = obj["metadata"]
        metadata.pop("managedFields", None)
        obj.update(apiVersion=self.kind.api_version, kind=self.kind.kind)
        held = metadata.get("finalizers") or metadata.get("deletionGracePeriodSeconds") or obj["kind"] == "Namespace"
        with self._lock:
            old = self.objects.get(_key(obj))
            if deleting(obj) and not held:
                self.drop(obj)
            elif metadata["uid"] not in self._gone and (old is None or _version(old) < _version(obj)):
                self.objects[_key(obj)] = obj
                self.store._changed(self.kind, metadata.get("namespace"))
        self._written.set()
        return obj

    def drop(self, obj):
        with self._lock:
            self._gone.add(obj["metadata"]["uid"])
            old = self.objects.get(_key(obj))
            if old and old["metadata"]["uid"] == obj["metadata"]["uid"]:
                del self.objects[_key(obj)]
                self.store._changed(self.kind, obj["metadata"].get("namespace"))

    def run(self):
        while not self.store.closed:
            try:
                self._watch(self._list())
            except (ApiError, *_LOST) as error:
                if getattr(error, "status", None) == 404:  # no such CRD, for now
                    self._written.clear()
                    self.listed.set()
                    self._written.wait(_MISSING_KIND_SECONDS)
                    continue
                logging.debug("watch of %s: %r", self.kind.plural, error)
            time.sleep(_RETRY_SECONDS)

    def _list(self):
        page = self.store.request("GET", self.kind.path())
        present = {self.put(item)["metadata"]["uid"] for item in page["items"] or []}
        for old in list(self.objects.values()):
            if old["metadata"]["uid"] not in present and _version(old) <= _version(page):
                self.drop(old)
        self.listed.set()
        return _version(page)

    def _watch(self, version):
        connection = self.store.connect(None)
        try:
            response = self.store.send(connection, "GET", f"{self.kind.path()}?watch=1&resourceVersion={version}")
            while response.status == 200 and (line := response.readline()):
                event = json.loads(line)
                if event["type"] == "ERROR":
                    return
                (self.drop if event["type"] == "DELETED" else self.put)(event["object"])
        finally:
            connection.close()
