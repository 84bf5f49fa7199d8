"""Reads what a workload has on the cluster."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._common.plan import in_parallel
from .._kube.client import Client, Object
from .._kube.objects import name_of
from .._kube.resources import NAMESPACE, POD, Resource
from .entries import Workload
from .marks import WORKLOAD_LABEL, owner_selector
from .namespaces import recorded_kinds
from .templates import is_core


@dataclass
class Item:
    """One manifest, with Secrets' values. `resource` is None if the server lacks the kind."""

    manifest: Object
    resource: Resource | None
    live: Object | None = None

    def read(self, guest: Client) -> Object | None:
        metadata = self.manifest["metadata"]
        return guest.get(self.resource, metadata["name"], metadata.get("namespace")) if self.resource else None


@dataclass
class Found:
    """`strays` are ours and in no manifest. `changing` is set once it is known that the cluster differs."""

    workload: Workload
    namespace: Object | None
    items: list[Item]
    strays: list[tuple[Resource, Object]]
    pods: list[Object]
    changing: bool = False
    missing: list[str] = field(default_factory=list)


def survey(guest: Client, workloads: list[Workload]) -> list[Found]:
    names = list(dict.fromkeys(workload["namespace"] for workload in workloads))
    namespaces = dict(zip(names, in_parallel(lambda name: guest.get(NAMESPACE, name), names)))
    return in_parallel(lambda workload: _found(guest, workload, namespaces[workload["namespace"]]), workloads)


def own_pods(guest: Client, workload: Object) -> list[Object]:
    return guest.find(POD, workload["namespace"], labels=f"{WORKLOAD_LABEL}={workload['name']}")


def _found(guest: Client, workload: Workload, namespace: Object | None) -> Found:
    items = [_item(guest, workload, one) for one in workload.unmasked if not is_core(one, "Namespace")]
    wanted = {item.live["metadata"]["uid"] for item in items if item.live}
    kinds = filter(None, (guest.discover(*kind) for kind in recorded_kinds(namespace, workload)))
    owned = {
        live["metadata"]["uid"]: (resource, live)
        for resource in kinds
        for live in guest.find(resource, workload["namespace"], labels=owner_selector(workload))
        # A controller copies labels to what it makes, and removes that itself.
        if not any(owner.get("controller") for owner in live["metadata"].get("ownerReferences") or [])
    }
    strays = [stray for uid, stray in owned.items() if uid not in wanted]
    pods = sorted(own_pods(guest, workload), key=name_of) if namespace else []
    return Found(workload, namespace, items, strays, pods)


def _item(guest: Client, workload: Object, manifest: Object) -> Item:
    resource = guest.discover(manifest["apiVersion"], manifest["kind"])
    if resource and not resource.namespaced:
        metadata = {key: value for key, value in manifest["metadata"].items() if key != "namespace"}
        manifest = {**manifest, "metadata": metadata}
    elif resource:
        manifest = {**manifest, "metadata": {**manifest["metadata"], "namespace": workload["namespace"]}}
    item = Item(manifest, resource)
    item.live = item.read(guest)
    return item
