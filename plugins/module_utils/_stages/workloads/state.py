"""Reads what a workload has on the cluster."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..._core.plan import Change, in_parallel
from ..._kube.client import ApiError, Client
from ..._model.objects import Object, name_of
from ..._model.resources import NAMESPACE, NODE, POD, Resource
from ..._model.workload.answers import Prediction
from ..._model.workload.namespaces import recorded_kinds
from ..._model.workload.ownership import WORKLOAD_LABEL, owner_selector
from ..._model.workload.spec import WorkloadSpec
from ..._model.workload.templates import dig, is_core, templates_of
from ..._platform.base import Platform


@dataclass
class Item:
    """One manifest, with Secrets' values. `resource` is None if the server lacks the kind."""

    manifest: Object
    resource: Resource | None
    live: Object | None = None
    after: Object | None = None  # what the planned update makes of `live`
    rolls: bool = False  # the plan creates it, replaces it or changes its pod template
    finished: bool = False  # a Job with a TTL that is known to be complete, and may be gone
    record: Change | None = None  # the write that is due once such a Job is complete

    def read(self, guest: Client) -> Object | None:
        metadata = self.manifest["metadata"]
        return guest.get(self.resource, metadata["name"], metadata.get("namespace")) if self.resource else None


@dataclass
class WorkloadState:
    """`strays` are ours and in no manifest. `changing` is set once it is known that the cluster differs."""

    workload: WorkloadSpec
    namespace: Object | None
    items: list[Item]
    strays: list[tuple[Resource, Object]]
    pods: list[Object]
    changing: bool = False
    missing: list[str] = field(default_factory=list)
    prediction: Prediction | None = None


def read_workloads(guest: Client, workloads: list[WorkloadSpec]) -> list[WorkloadState]:
    names = list(dict.fromkeys(workload.namespace for workload in workloads))
    namespaces = dict(zip(names, in_parallel(lambda name: guest.get(NAMESPACE, name), names)))
    return in_parallel(lambda workload: _found(guest, workload, namespaces[workload.namespace]), workloads)


def own_pods(guest: Client, workload: WorkloadSpec) -> list[Object]:
    return guest.find(POD, workload.namespace, labels=f"{WORKLOAD_LABEL}={workload.name}")


def read_runtimes(platform: Platform, workloads: list[WorkloadSpec]) -> dict[str, list[str]]:
    """By pool, the versions on its nodes, where CRI-O's annotations have to be judged by them."""
    pools = {
        workload.pool
        for workload in workloads
        if any(".crio.io" in key for template in templates_of(workload.manifests) for key in template.annotations)
    }
    try:
        nodes = platform.client.find(NODE, labels=platform.select_pools(sorted(pools))) if pools else []
    except ApiError as error:
        if error.status != 403:
            raise
        nodes = []
    versions = {(platform.pool_of(node), dig(node, "status", "nodeInfo", "containerRuntimeVersion")) for node in nodes}
    return {pool: sorted(version for own, version in versions if own == pool and version) for pool in pools}


def _found(guest: Client, workload: WorkloadSpec, namespace: Object | None) -> WorkloadState:
    items = [_item(guest, workload, one) for one in workload.manifests if not is_core(one, "Namespace")]
    wanted = {item.live["metadata"]["uid"] for item in items if item.live}
    kinds = filter(None, (guest.discover(*kind) for kind in recorded_kinds(namespace, workload)))
    owned = {
        live["metadata"]["uid"]: (resource, live)
        for resource in kinds
        for live in guest.find(resource, workload.namespace, labels=owner_selector(workload))
        # A controller copies labels to what it makes, and removes that itself.
        if not any(owner.get("controller") for owner in live["metadata"].get("ownerReferences") or [])
    }
    strays = [stray for uid, stray in owned.items() if uid not in wanted]
    pods = sorted(own_pods(guest, workload), key=name_of) if namespace else []
    return WorkloadState(workload, namespace, items, strays, pods)


def _item(guest: Client, workload: WorkloadSpec, manifest: Object) -> Item:
    resource = guest.discover(manifest["apiVersion"], manifest["kind"])
    if resource and not resource.namespaced:
        metadata = {key: value for key, value in manifest["metadata"].items() if key != "namespace"}
        manifest = {**manifest, "metadata": metadata}
    elif resource:
        manifest = {**manifest, "metadata": {**manifest["metadata"], "namespace": workload.namespace}}
    item = Item(manifest, resource)
    item.live = item.read(guest)
    return item
