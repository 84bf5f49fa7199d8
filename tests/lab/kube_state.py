"""Reads everything that a cluster holds, for comparing it and for putting it back."""

import contextlib
import time

from .api import ApiError
from .installing import LabError

# What the API server writes for itself, at times of its own.
_BOOKKEEPING = {
    "ComponentStatus",
    "Event",
    "Lease",
    "APIService",
    "IPAddress",
    "FlowSchema",
    "PriorityLevelConfiguration",
}
_VOLATILE = {"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"}


def read(api, events=False):
    """{"Kind namespace/name": object}"""
    found = {}
    for kind in api.kinds():
        if "list" in kind.verbs and (kind.kind not in _BOOKKEEPING or (events and kind.full_name == "events")):
            for item in api.list(kind.full_name):
                item["metadata"].pop("managedFields", None)
                place = "/".join(filter(None, (item["metadata"].get("namespace"), item["metadata"]["name"])))
                found[f"{kind.kind} {place}"] = item
    return found


def normalised(manifest, status=False):
    metadata = {key: value for key, value in manifest["metadata"].items() if key not in _VOLATILE}
    if "ownerReferences" in metadata:
        metadata["ownerReferences"] = [f"{owner['kind']} {owner['name']}" for owner in metadata["ownerReferences"]]
    return {**{key: value for key, value in manifest.items() if status or key != "status"}, "metadata": metadata}


@contextlib.contextmanager
def _racing():
    """The cluster's own controllers work on the same objects; the next pass sees what is left."""
    try:
        yield
    except ApiError as error:
        if error.status not in (404, 409):
            raise


def _remove(api, manifest):
    kind, metadata = manifest["kind"], manifest["metadata"]
    name, namespace = metadata["name"], metadata.get("namespace")
    with _racing():
        api.delete(kind, name, namespace, gracePeriodSeconds=0, propagationPolicy="Background")
        if metadata.get("finalizers") and kind != "CustomResourceDefinition":
            api.patch(kind, name, {"metadata": {"finalizers": None}}, namespace)


def _order(manifest):
    """Admission rules could refuse the rest, and a namespace that is terminating is not refilled."""
    kind = manifest["kind"]
    return not manifest["apiVersion"].startswith("admissionregistration"), kind != "Namespace", kind == "Pod"


def purge(api, is_unwanted):
    """Removes every object for which `is_unwanted(key, object)`, without waiting for controllers. Returns the rest."""
    deadline = time.monotonic() + 120
    while True:
        present = read(api, events=True)
        unwanted = {key: each for key, each in present.items() if is_unwanted(key, each)}
        if not unwanted:
            return present
        if time.monotonic() > deadline:
            raise LabError(f"{api.server} still has {', '.join(unwanted)}")
        inhabited = {each["metadata"].get("namespace") for each in present.values()}
        for manifest in sorted(unwanted.values(), key=_order):
            metadata = manifest["metadata"]
            if manifest["kind"] == "Namespace" and "deletionTimestamp" in metadata:
                if metadata["name"] not in inhabited:
                    with _racing():
                        api.replace({**manifest, "spec": {"finalizers": []}}, "finalize")
            else:
                _remove(api, manifest)


def restore(api, fresh):
    """Makes the cluster hold `fresh`, which came from read()."""
    present = purge(api, lambda key, each: key not in fresh or "deletionTimestamp" in each["metadata"])
    for key, manifest in sorted(fresh.items(), key=lambda item: item[1]["kind"] != "Namespace"):
        current = present.get(key)
        if current and normalised(current, status=True) == normalised(manifest, status=True):
            continue
        wanted = normalised(manifest, status=True)
        with _racing():
            if current and manifest["kind"] == "HostedCluster":  # many of its fields cannot be changed back
                _remove(api, current)
                current = None
            stored = api.replace(_over(current, wanted)) if current else api.create(wanted)
            if stored.get("status") != wanted.get("status"):
                api.replace(_over(stored, wanted), "status")


def _over(stored, wanted):
    return {**wanted, "metadata": {**wanted["metadata"], "resourceVersion": stored["metadata"]["resourceVersion"]}}
