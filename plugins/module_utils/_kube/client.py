"""A small Kubernetes client on plain dictionaries, which rides out the faults of a busy or restarting server."""

from __future__ import annotations

import json
import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import urlencode

from .._common.problems import Failure
from .._common.waiting import Waiter
from .resources import Resource, group_path

Object = dict[str, Any]

FIELD_MANAGER = "cnf.tuning"
DEFAULT_PATIENCE = 90
_PAGE_SIZE = 2000
_METADATA_ONLY = [("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json")]
_CONFLICT_TRIES = 10
_PASSING = (429, 500, 502, 503, 504)


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    retry_after: float = 0


class Transport(Protocol):
    host: str

    def send(self, method: str, target: str, body: bytes | None, headers: list[tuple[str, str]]) -> Response:
        """One attempt. Raises ConnectionError for a fault that may pass, and Failure for one that will not."""

    def websocket(self, target: str, protocols: list[str], timeout: float) -> Any:
        """An open connection of websocket-client."""


class ApiError(Failure):
    """The server's refusal. `status` is 0 if the server could not be reached."""

    def __init__(self, request: str, status: int, message: str, reason: str = "") -> None:
        hint = " Check the credentials." if status == 401 else ""
        super().__init__(f"{request} failed{f' with {status}' if status else ''}: {message.rstrip('.')}.{hint}")
        self.status, self.message, self.reason = status, message, reason
        self.retried = False


class Client:
    """Safe to share between threads. `patience` is how many seconds a request is repeated for."""

    def __init__(self, transport: Transport, patience: float = DEFAULT_PATIENCE, waiter: Waiter | None = None) -> None:
        self.transport = transport
        self.patience = patience
        self._waiter = waiter or Waiter()
        self._discovered: dict[str, list[Resource]] = {}

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: Mapping[str, Any] | None = None,
        headers: list[tuple[str, str]] | None = None,
        content_type: str = "application/json",
        patience: float | None = None,
    ) -> bytes:
        parameters = {key: value for key, value in (query or {}).items() if value is not None}
        target = f"{path}?{urlencode(parameters, doseq=True)}" if parameters else path
        payload = None if body is None else json.dumps(body).encode()
        sent = [*(headers or []), *([] if payload is None else [("Content-Type", content_type)])]
        # A conflict on a write that names no version cannot be our fault, so the same request can succeed.
        versioned = payload is not None and b'"resourceVersion"' in payload
        deadline = self._waiter.now() + (self.patience if patience is None else patience)
        pause, retried = 0.2, False
        while True:
            try:
                response = self.transport.send(method, target, payload, sent)
            except ConnectionError as error:
                response = Response(0, str(error).encode())
            if 200 <= response.status < 300:
                return response.body
            refusal = _refusal(f"{method} {self.transport.host}{path}", response)
            refusal.retried = retried
            passing = response.status in (0, *_PASSING) or (refusal.reason == "Conflict" and not versioned)
            if not passing or self._waiter.now() + pause > deadline:
                raise refusal
            if pause > 1:
                self._waiter.say(f"trying again: {refusal}")
            self._waiter.sleep(min(max(response.retry_after, pause * random.uniform(0.8, 1.2)), 30))
            pause, retried = min(pause * 2, 4), True

    def json(self, method: str, path: str, body: Any = None, **options: Any) -> Object:
        answer = self.request(method, path, body, **options)
        try:
            return json.loads(answer)
        except ValueError as error:
            raise Failure(f"{self.transport.host}{path} did not answer in JSON. Is it a Kubernetes API?") from error

    def get(self, resource: Resource, name: str, namespace: str | None = None) -> Object | None:
        """The object, or None if it or its kind does not exist."""
        try:
            return self.json("GET", resource.path(name, namespace))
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
        patience: float | None = None,
    ) -> Iterator[Object]:
        """Every object that matches the selectors, a page at a time; none if the server lacks the kind.

        managedFields, which are most of an object, are dropped.
        """
        query = {"labelSelector": labels, "fieldSelector": fields, "limit": _PAGE_SIZE}
        headers = _METADATA_ONLY if metadata_only else None
        while True:
            try:
                page = self.json("GET", resource.path(None, namespace), query=query, headers=headers, patience=patience)
            except ApiError as error:
                if error.status == 404:
                    return
                raise
            for item in page.get("items") or []:
                item["metadata"].pop("managedFields", None)
                item.update(apiVersion=resource.api_version, kind=resource.kind)
                yield item
            query["continue"] = page.get("metadata", {}).get("continue")
            if not query["continue"]:
                return

    def create(self, resource: Resource, manifest: Object, dry_run: bool = False, **options: Any) -> Object:
        name, namespace = manifest["metadata"].get("name"), manifest["metadata"].get("namespace")
        try:
            return self.json("POST", resource.path(None, namespace), manifest, query=_write_query(dry_run), **options)
        except ApiError as error:
            # The answer to an earlier attempt was lost, but the attempt went through.
            if error.reason == "AlreadyExists" and error.retried and name:
                return self.json("GET", resource.path(name, namespace))
            raise

    def patch(
        self, resource: Resource, name: str, namespace: str | None, patch: Object, dry_run: bool = False
    ) -> Object:
        """A JSON merge patch: None removes a key, and a list replaces the whole list."""
        return self.json(
            "PATCH",
            resource.path(name, namespace),
            patch,
            query=_write_query(dry_run),
            content_type="application/merge-patch+json",
        )

    def apply(self, resource: Resource, manifest: Object, dry_run: bool = False, force: bool = True) -> Object:
        """Server-side apply."""
        return self.json(
            "PATCH",
            resource.path(manifest["metadata"]["name"], manifest["metadata"].get("namespace")),
            manifest,
            query={**_write_query(dry_run), "force": str(force).lower()},
            content_type="application/apply-patch+yaml",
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
        try:
            self.request("DELETE", resource.path(name, namespace), {"propagationPolicy": "Background"})
        except ApiError as error:
            if error.status != 404:
                raise

    def resources(self, api_version: str) -> list[Resource]:
        """The kinds that the server has in an API version."""
        if api_version not in self._discovered:
            try:
                listed = self.json("GET", group_path(api_version))["resources"]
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


def _refusal(request: str, response: Response) -> ApiError:
    text = response.body.decode(errors="replace")
    try:
        status = json.loads(text)
        return ApiError(request, response.status, status["message"], status.get("reason", ""))
    except (ValueError, KeyError, TypeError):
        return ApiError(request, response.status, text.strip()[:300])
