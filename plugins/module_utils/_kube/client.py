"""A small Kubernetes client on plain dictionaries, which rides out the errors of a busy or restarting server."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import urlencode

from .._core.json_text import dump_json, json_as_yaml
from .._core.lock import require_lock
from .._core.waiting import RequestError, Waiter
from .._model.objects import FIELD_MANAGER, Object
from .._model.resources import Resource, group_path
from .answers import API_RESOURCES, Expected, a_deletion, a_list, an_object

APPLY = "application/apply-patch+yaml"
DEFAULT_RETRY_TIMEOUT = 90
_PAGE_SIZE = 2000
_METADATA_ONLY = [("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json")]
_CONFLICT_TRIES = 10


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    retry_after: float = 0


class Transport(Protocol):
    host: str
    named_proxy: str | None  # by an option or the kubeconfig, whether or not no_proxy exempts this host

    def send(self, method: str, target: str, body: bytes | None, headers: list[tuple[str, str]]) -> Response:
        """One attempt. Raises ConnectionError for an error that may pass, and Failure for one that will not."""

    def websocket(self, target: str, protocols: list[str], timeout: float) -> Any:
        """An open connection of websocket-client."""


class ApiError(RequestError):
    def __init__(self, request: str, status: int, message: str, reason: str = "") -> None:
        hint = " Check the credentials." if status == 401 else ""
        super().__init__(f"{request} failed{f' with {status}' if status else ''}: {message.rstrip('.')}.{hint}", status)
        self.message, self.reason = message, reason
        self.continue_token: str | None = None


class Client:
    """Safe to share between threads. `retry_timeout` is how many seconds a request is repeated for."""

    def __init__(
        self, transport: Transport, retry_timeout: float = DEFAULT_RETRY_TIMEOUT, waiter: Waiter | None = None
    ) -> None:
        self.transport = transport
        self.retry_timeout = retry_timeout
        self._waiter = waiter or Waiter()
        self._discovered: dict[str, list[Resource]] = {}
        self.node_readings: dict[str, bytes] = {}  # see _node/readings.py

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: Mapping[str, Any] | None = None,
        headers: list[tuple[str, str]] | None = None,
        content_type: str = "application/json",
        retry_timeout: float | None = None,
    ) -> bytes:
        parameters = {key: value for key, value in (query or {}).items() if value is not None}
        target = f"{path}?{urlencode(parameters, doseq=True)}" if parameters else path
        payload = None
        if body is not None:
            text = dump_json(body, f"{method} {path}")
            payload = (json_as_yaml(text) if content_type == APPLY else text).encode()
        sent = [*(headers or []), *([] if payload is None else [("Content-Type", content_type)])]
        # A conflict on a write that names no version cannot be our fault, so the same request can succeed.
        versioned = payload is not None and b'"resourceVersion"' in payload
        seconds = self.retry_timeout if retry_timeout is None else retry_timeout

        def attempt() -> bytes:
            try:
                if method != "GET" and "dryRun" not in parameters:
                    require_lock()
                response = self.transport.send(method, target, payload, sent)
            except ConnectionError as error:
                response = Response(0, str(error).encode())
            if 200 <= response.status < 300:
                return response.body
            refusal = _refusal(f"{method} {self.transport.host}{path}", response)
            refusal.retry_after = response.retry_after
            raise refusal

        def allowed(error: Any) -> float:
            return seconds if error.transient or (error.reason == "Conflict" and not versioned) else 0

        return self._waiter.retry(attempt, allowed)

    def json(self, method: str, path: str, body: Any = None, *, expect: Expected, **options: Any) -> Object:
        content = self.request(method, path, body, **options)
        try:
            answer = json.loads(content)
        except ValueError:
            answer = None
        if isinstance(answer, dict) and expect.fits(answer):
            return answer
        # The answer is not quoted, since it could hold a secret.
        hint = "Check that this is a Kubernetes API, and that no proxy or login page answers in its place"
        raise ApiError(f"{method} {self.transport.host}{path}", 200, f"the answer is not {expect.what}. {hint}")

    def get(self, resource: Resource, name: str, namespace: str | None = None) -> Object | None:
        """The object, or None if it or its kind does not exist."""
        try:
            return self.json("GET", resource.path(name, namespace), expect=an_object(resource, name))
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def find(
        self, resource: Resource, namespace: str | None = None, labels: str | None = None, fields: str | None = None
    ) -> list[Object]:
        return list(self.stream(resource, namespace, labels, fields))

    def stream(
        self,
        resource: Resource,
        namespace: str | None = None,
        labels: str | None = None,
        fields: str | None = None,
        metadata_only: bool = False,
        retry_timeout: float | None = None,
    ) -> Iterator[Object]:
        """Every object that matches the selectors, a page at a time; none if the server lacks the kind.

        managedFields, which are most of an object, are dropped.
        """
        query = {"labelSelector": labels, "fieldSelector": fields, "limit": _PAGE_SIZE}
        headers = _METADATA_ONLY if metadata_only else None
        path, expect = resource.path(None, namespace), a_list(resource)
        while True:
            try:
                page = self.json("GET", path, expect=expect, query=query, headers=headers, retry_timeout=retry_timeout)
            except ApiError as error:
                if error.status == 404:
                    return
                # After a compaction the server offers a token that goes on from the same key, at the newest
                # version (kubernetes/apiserver, pkg/storage/etcd3/errors.go).
                if error.status != 410 or error.continue_token in (None, query.get("continue")):
                    raise
                query["continue"] = error.continue_token
                continue
            for item in page["items"] or []:
                item["metadata"].pop("managedFields", None)
                item.update(apiVersion=resource.api_version, kind=resource.kind)
                yield item
            query["continue"] = _continue_token(page)
            if not query["continue"]:
                return

    def create(self, resource: Resource, manifest: Object, dry_run: bool = False, **options: Any) -> Object:
        name, namespace = manifest["metadata"].get("name"), manifest["metadata"].get("namespace")
        path, expect = resource.path(None, namespace), an_object(resource, name)
        try:
            return self.json("POST", path, manifest, expect=expect, query=_write_query(dry_run), **options)
        except ApiError as error:
            # The answer to an earlier attempt was lost, but the attempt went through.
            if error.reason == "AlreadyExists" and error.retried and name:
                return self.json("GET", resource.path(name, namespace), expect=expect)
            raise

    def patch(
        self, resource: Resource, name: str, namespace: str | None, patch: Object, dry_run: bool = False
    ) -> Object:
        """A JSON merge patch: None removes a key, and a list replaces the whole list."""
        return self.json(
            "PATCH",
            resource.path(name, namespace),
            patch,
            expect=an_object(resource, name),
            query=_write_query(dry_run),
            content_type="application/merge-patch+json",
        )

    def apply(self, resource: Resource, manifest: Object, dry_run: bool = False, force: bool = True) -> Object:
        """Server-side apply."""
        return self.json(
            "PATCH",
            resource.path(manifest["metadata"]["name"], manifest["metadata"].get("namespace")),
            manifest,
            expect=an_object(resource, manifest["metadata"]["name"]),
            query={**_write_query(dry_run), "force": str(force).lower()},
            content_type=APPLY,
        )

    def update(
        self, resource: Resource, live: Object, patch_for: Callable[[Object], Object], gone_ok: bool = False
    ) -> Object:
        """Patches with what `patch_for` makes of the object, and starts again if somebody changed it in between."""
        name, namespace = live["metadata"]["name"], live["metadata"].get("namespace")
        for tries_left in reversed(range(_CONFLICT_TRIES)):
            patch = patch_for(live)
            if not patch:
                break
            metadata = {**patch.get("metadata", {}), "resourceVersion": live["metadata"]["resourceVersion"]}
            try:
                return self.patch(resource, name, namespace, {**patch, "metadata": metadata})
            except ApiError as error:
                if error.status == 404 and gone_ok:
                    break
                if error.status != 409 or not tries_left:
                    raise
            live = self.get(resource, name, namespace) or live
        return live

    def delete(self, resource: Resource, name: str, namespace: str | None = None) -> None:
        """Asks for the deletion; finalizers may keep the object for a while. One that is gone already is fine."""
        options = {"propagationPolicy": "Background"}
        try:
            self.json("DELETE", resource.path(name, namespace), options, expect=a_deletion(resource, name))
        except ApiError as error:
            if error.status != 404:
                raise

    def resources(self, api_version: str) -> list[Resource]:
        """The kinds that the server has in an API version."""
        if api_version not in self._discovered:
            try:
                listed = self.json("GET", group_path(api_version), expect=API_RESOURCES)["resources"] or []
            except ApiError as error:
                if error.status == 404:
                    return []
                raise
            self._discovered[api_version] = [
                Resource(api_version, entry["kind"], entry["name"], entry["namespaced"])
                for entry in listed
                if "/" not in entry["name"]
            ]
        return self._discovered[api_version]

    def discover(self, api_version: str, kind: str) -> Resource | None:
        return next((resource for resource in self.resources(api_version) if resource.kind == kind), None)


def _write_query(dry_run: bool) -> dict[str, str | None]:
    return {"fieldManager": FIELD_MANAGER, "dryRun": "All" if dry_run else None}


def _continue_token(answer: Object) -> str | None:
    return (answer.get("metadata") or {}).get("continue") or None


def _refusal(request: str, response: Response) -> ApiError:
    text = response.body.decode(errors="replace")
    try:
        status = json.loads(text)
        refusal = ApiError(request, response.status, status["message"], status.get("reason", ""))
        refusal.continue_token = _continue_token(status)
    except (ValueError, KeyError, TypeError, AttributeError):
        return ApiError(request, response.status, text.strip()[:300])
    return refusal
