"""A store in memory: generations, resource versions, finalizers, owners and the status subresource."""

import json
from collections import defaultdict

from .kinds import BY_PATH, POD
from .objects import deleting, dig, merged, timestamp
from .store import ApiError, Store

_SERVERS_OWN = ("uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp")


class MemoryStore(Store):
    def __init__(self, engine):
        super().__init__(engine)
        self.version = 0
        self.admission = {}  # Kind.key: function(new, old) that returns the object to store, or raises ApiError
        self._tables = defaultdict(dict)

    def _table(self, kind):
        return self._tables[kind.key]

    def create(self, kind, manifest, dry_run=False):
        new = merged({"apiVersion": kind.api_version, "kind": kind.kind}, json.loads(json.dumps(manifest)))
        metadata = new["metadata"]
        metadata.setdefault("name", f"{metadata.get('generateName')}{self.version:05x}")
        if (metadata.get("namespace"), metadata["name"]) in self._table(kind):
            raise ApiError(409, "AlreadyExists", f'{kind.plural} "{metadata["name"]}" already exists')
        if kind.has_status and kind.kind != "Node":
            new.pop("status", None)
        metadata["uid"] = f"{self.version + 1:08x}-0000-4000-8000-000000000000"
        metadata["creationTimestamp"] = timestamp(self.engine.now())
        if "spec" in new:
            metadata["generation"] = 1
        new = self._admitted(kind, new, None)
        return new if dry_run else self._put(kind, new)

    def patch(self, kind, name, namespace, patch, subresource=None, dry_run=False):
        old = self._table(kind).get((namespace, name))
        if old is None:
            raise ApiError(404, "NotFound", f'{kind.plural} "{name}" not found')
        if dig(patch, "metadata", "resourceVersion") not in (None, old["metadata"]["resourceVersion"]):
            message = f'Operation cannot be fulfilled on {kind.plural} "{name}": the object has been modified'
            raise ApiError(409, "Conflict", message)
        if subresource == "status":
            new = merged(old, {"status": patch.get("status", {})})
        else:
            own = {key: old["metadata"].get(key) for key in _SERVERS_OWN}
            patch = {**patch, "metadata": {**patch.get("metadata", {}), **own}}
            if kind.has_status:
                patch.pop("status", None)
            new = self._admitted(kind, merged(old, patch), old)
            if new.get("spec") != old.get("spec"):
                new["metadata"]["generation"] = old["metadata"].get("generation", 0) + 1
        if dry_run or new == old:
            return new
        if deleting(new) and not new["metadata"].get("finalizers") and old["metadata"].get("finalizers"):
            self._drop(kind, old)
            return new
        return self._put(kind, new)

    def delete(self, kind, name, namespace=None, grace=None):
        old = self._table(kind).get((namespace, name))
        if old is None:
            return
        graceful = kind.key == POD.key and grace != 0 and dig(old, "spec", "nodeName")
        if not old["metadata"].get("finalizers") and not graceful:
            self._drop(kind, old)
        elif not deleting(old):
            marks = {"deletionTimestamp": timestamp(self.engine.now())}
            if "generation" in old["metadata"]:
                marks["generation"] = old["metadata"]["generation"] + 1
            self._put(kind, merged(old, {"metadata": marks}))

    def _admitted(self, kind, new, old):
        admit = self.admission.get(kind.key)
        return admit(new, old) if admit else new

    def _put(self, kind, new):
        self.version += 1
        metadata = {**new["metadata"], "resourceVersion": str(self.version)}
        new = self._table(kind)[metadata.get("namespace"), metadata["name"]] = {**new, "metadata": metadata}
        self._changed(kind, metadata.get("namespace"))
        return new

    def _drop(self, kind, old):
        metadata = old["metadata"]
        self.version += 1
        del self._table(kind)[metadata.get("namespace"), metadata["name"]]
        self._changed(kind, metadata.get("namespace"))
        for key, table in list(self._tables.items()):
            for (namespace, name), obj in list(table.items()):
                owned = any(owner["uid"] == metadata["uid"] for owner in obj["metadata"].get("ownerReferences", ()))
                if owned or (kind.kind == "Namespace" and namespace == metadata["name"]):
                    self.delete(BY_PATH[key], name, namespace)
