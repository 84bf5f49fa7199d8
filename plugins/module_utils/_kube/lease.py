"""A Lease as a lock. The API server only stores it: each write names the version that it read, so one writer wins."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timezone

from .._core.waiting import Waiter
from .._model.objects import Object
from .._model.resources import Resource
from .client import ApiError, Client

LEASE = Resource("coordination.k8s.io/v1", "Lease", "leases")
LEASE_SECONDS = 90
_MICRO_TIME = "%Y-%m-%dT%H:%M:%S.%f%z"


@dataclass(frozen=True)
class Lease:
    client: Client
    namespace: str
    name: str
    identity: str
    waiter: Waiter

    def __str__(self) -> str:
        return f"Lease {self.namespace}/{self.name}"

    def other_holder(self) -> str | None:
        """Who else holds it, and since when."""
        return self._other_holder(self._read())

    def take(self) -> str | None:
        """None once it is ours, and otherwise who holds it."""
        while True:
            live, now = self._read(), self._now()
            if holder := self._other_holder(live):
                return holder
            spec = {"holderIdentity": self.identity, "leaseDurationSeconds": LEASE_SECONDS, "acquireTime": now}
            if self._write(live, {**spec, "renewTime": now}):
                return None

    def renew(self) -> str | None:
        """None if it is still ours, and otherwise what became of it. One that is gone may have had another holder."""
        while True:
            live = self._read()
            if not self._is_ours(live):
                holder = self._other_holder(live)
                return f"the {self} is now held by {holder}" if holder else f"the {self} was taken away"
            if self._write(live, {"renewTime": self._now()}):
                return None

    def release(self) -> None:
        live = self._read()
        if live and self._is_ours(live):
            options = {"preconditions": {"resourceVersion": live["metadata"]["resourceVersion"]}}
            self.client.request("DELETE", LEASE.path(self.name, self.namespace), options)

    def _read(self) -> Object | None:
        return self.client.get(LEASE, self.name, self.namespace)

    def _write(self, live: Object | None, spec: Object) -> bool:
        """False if somebody else came first."""
        try:
            if live:
                version = {"resourceVersion": live["metadata"]["resourceVersion"]}
                written = self.client.patch(LEASE, self.name, self.namespace, {"metadata": version, "spec": spec})
            else:
                kind = {"apiVersion": LEASE.api_version, "kind": LEASE.kind}
                metadata = {"name": self.name, "namespace": self.namespace}
                written = self.client.create(LEASE, {**kind, "metadata": metadata, "spec": spec})
        except ApiError as error:
            if error.status == 409 or (error.status == 404 and live):
                return False
            raise
        return self._is_ours(written)

    def _is_ours(self, live: Object | None) -> bool:
        return (live or {}).get("spec", {}).get("holderIdentity") == self.identity

    def _other_holder(self, live: Object | None) -> str | None:
        """A Lease that a person made, with no renewal or no duration, holds until it is deleted."""
        spec = (live or {}).get("spec", {})
        if spec.get("holderIdentity") in (None, "", self.identity):
            return None
        if spec.get("renewTime") and spec.get("leaseDurationSeconds"):
            renewed = datetime.strptime(spec["renewTime"], _MICRO_TIME).timestamp()
            if renewed + spec["leaseDurationSeconds"] < self.waiter.date():
                return None
        since = spec.get("acquireTime") or (live or {})["metadata"]["creationTimestamp"]
        return f"{spec['holderIdentity']} since {since[:19].replace('T', ' ')} UTC"

    def _now(self) -> str:
        return datetime.fromtimestamp(self.waiter.date(), timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
