"""What a controller sees of one API server."""

from .objects import difference, labels_of, merged


class ApiError(Exception):
    """A refused request; `status` is 0 if the server was not reached. A controller that lets it through runs again."""

    def __init__(self, status, reason, message):
        super().__init__(f"{status} {reason}: {message}")
        self.status, self.reason, self.message = status, reason, message


class Store:
    """Reads come from memory and show the store's own writes at once. What they return must not be changed.

    A backend supplies _table, create, patch and delete, and calls _changed.
    """

    def __init__(self, engine):
        self.engine = engine

    def _table(self, kind):
        """{(namespace, name): object}"""
        raise NotImplementedError

    def create(self, kind, manifest):
        raise NotImplementedError

    def patch(self, kind, name, namespace, patch, subresource=None):
        """A merge patch. With metadata.resourceVersion in it, it fails on a newer object."""
        raise NotImplementedError

    def delete(self, kind, name, namespace=None, grace=None):
        """An object that is gone already is fine."""
        raise NotImplementedError

    def _changed(self, kind, namespace):
        self.engine.notify((self, kind.key, None))
        if namespace:
            self.engine.notify((self, kind.key, namespace))

    def get(self, kind, name, namespace=None):
        self.engine.depend((self, kind.key, namespace))
        return self._table(kind).get((namespace, name))

    def list(self, kind, namespace=None, labels=None):
        self.engine.depend((self, kind.key, namespace))
        found = list(self._table(kind).values())
        if namespace:
            found = [obj for obj in found if obj["metadata"].get("namespace") == namespace]
        if labels:
            found = [obj for obj in found if labels.items() <= labels_of(obj).items()]
        return found

    def current(self, kind, manifest):
        return self.get(kind, manifest["metadata"]["name"], manifest["metadata"].get("namespace"))

    def differs(self, kind, manifest):
        live = self.current(kind, manifest)
        return live is None or merged(live, manifest) != live

    def ensure(self, kind, manifest):
        """Creates the object, or merges the manifest into it if that changes anything. None leaves a key out."""
        live = self.current(kind, manifest)
        return self.update(kind, live, manifest) if live else self.create(kind, merged({}, manifest))

    def update(self, kind, live, patch, subresource=None):
        """Sends the merge patch if it changes anything."""
        if merged(live, patch) == live:
            return live
        return self.patch(kind, live["metadata"]["name"], live["metadata"].get("namespace"), patch, subresource)

    def set_status(self, kind, live, status):
        """Makes `status` the whole status."""
        patch = difference(live.get("status") or {}, status)
        return self.update(kind, live, {"status": patch}, "status" if kind.has_status else None) if patch else live

    def set_finalizer(self, kind, live, finalizer, present=True):
        held = live["metadata"].get("finalizers") or []
        if (finalizer in held) == present:
            return live
        wanted = [*held, finalizer] if present else [entry for entry in held if entry != finalizer]
        version = live["metadata"]["resourceVersion"]
        return self.update(kind, live, {"metadata": {"finalizers": wanted or None, "resourceVersion": version}})

    def remove(self, kind, live, grace=None):
        """Deletes an object that was read, unless its deletion is under way. None is fine."""
        if live and (grace is not None or "deletionTimestamp" not in live["metadata"]):
            self.delete(kind, live["metadata"]["name"], live["metadata"].get("namespace"), grace)
