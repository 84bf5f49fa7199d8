"""Reads what a workload has on the cluster."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..._core.plan import Change, in_parallel
from ..._kube.client import ApiError, Client
from ..._model.objects import Object, name_of
from ..._model.resources import NAMESPACE, NODE, POD, SECRET, Resource
from ..._model.workload.answers import Prediction
from ..._model.workload.custom import CRD, conditions_for, defined_by, kinds_of
from ..._model.workload.generated import keep_generated
from ..._model.workload.hooks import events_of, hooks_for, is_kept
from ..._model.workload.kernel import sysctls_of
from ..._model.workload.namespaces import recorded_kinds, was_rendered
from ..._model.workload.ownership import WORKLOAD_LABEL, owner_selector
from ..._model.workload.release import Release, next_release, read_release, release_name
from ..._model.workload.spec import Chart, ReadyWhen, WorkloadSpec
from ..._model.workload.templates import dig, is_core, templates_of, title_of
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
    ready_when: list[ReadyWhen] = field(default_factory=list)
    hook: bool = False
    awaits_crd: bool = False  # this run writes its CRD first, so the server cannot judge it yet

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
    kept: list[tuple[Object, str]] = field(default_factory=list)  # strays that stay, each with the reason
    # The rest is a chart's. `release` is `stored` unless this run starts an install or upgrade.
    stored: Release = field(default_factory=Release)
    release: Release = field(default_factory=Release)
    hooks: dict[str, list[Item]] = field(default_factory=dict)  # by event of that install or upgrade
    secrets: list[str] = field(default_factory=list, repr=False)
    warnings: list[str] = field(default_factory=list)

    @property
    def due_hooks(self) -> list[Item]:
        return [item for items in self.hooks.values() for item in items]


def read_workloads(guest: Client, workloads: list[WorkloadSpec]) -> list[WorkloadState]:
    names = list(dict.fromkeys(workload.namespace for workload in workloads))
    namespaces = dict(zip(names, in_parallel(lambda name: guest.get(NAMESPACE, name), names)))
    coming = kinds_of(workloads)
    all_found = in_parallel(lambda one: _Reader(guest, one, coming).read(namespaces[one.namespace]), workloads)
    _set_aside_what_stays(guest, [one for one in all_found if was_rendered(one.namespace, one.workload)], all_found)
    return all_found


def own_pods(guest: Client, workload: WorkloadSpec) -> list[Object]:
    return guest.find(POD, workload.namespace, labels=f"{WORKLOAD_LABEL}={workload.name}")


def read_runtimes(platform: Platform, workloads: list[WorkloadSpec]) -> dict[str, list[Object]]:
    """By pool, its nodes' nodeInfo, where CRI-O's annotations or sysctls have to be judged by their versions."""
    pools = {
        workload.pool
        for workload in workloads
        for template in templates_of(workload.manifests)
        if any(".crio.io" in key for key in template.annotations) or sysctls_of(template.spec)
    }
    try:
        nodes = platform.client.find(NODE, labels=platform.select_pools(sorted(pools))) if pools else []
    except ApiError as error:
        if error.status != 403:
            raise
        nodes = []
    reports = [(platform.pool_of(node), dig(node, "status", "nodeInfo")) for node in nodes]
    return {pool: [info for own, info in reports if own == pool and dig(info, "kubeletVersion")] for pool in pools}


class _Reader:
    """`coming` has the kinds that the workloads' own CRDs define, which the server may not have yet."""

    def __init__(self, guest: Client, workload: WorkloadSpec, coming: list[Resource]) -> None:
        self._guest, self._workload, self._coming = guest, workload, coming

    def read(self, namespace: Object | None) -> WorkloadState:
        guest, workload = self._guest, self._workload
        pods = sorted(own_pods(guest, workload), key=name_of) if namespace else []
        found = WorkloadState(workload, namespace, [], [], pods)
        if workload.chart:
            objects = self._read_chart(found, workload.chart)
        else:
            found.items = self._items(workload.manifests)
            objects = [item.live for item in found.items]
        wanted = {live["metadata"]["uid"] for live in objects if live}
        kinds = filter(None, (guest.discover(*kind) for kind in recorded_kinds(namespace, workload)))
        owned = {
            live["metadata"]["uid"]: (resource, live)
            for resource in kinds
            for live in guest.find(resource, workload.namespace, labels=owner_selector(workload))
            # A controller copies labels to what it makes, and removes that itself.
            if not any(owner.get("controller") for owner in live["metadata"].get("ownerReferences") or [])
        }
        found.strays = [stray for uid, stray in owned.items() if uid not in wanted]
        return found

    def _read_chart(self, found: WorkloadState, chart: Chart) -> list[Object | None]:
        """Returns all objects that belong to the release, its hooks and its record included."""
        workload = self._workload
        secret = self._guest.get(SECRET, release_name(workload), workload.namespace)
        stored = found.stored = read_release(workload, secret)
        settled = keep_generated(
            workload, chart, stored.generated, lambda one: self._item(one).live, bool(stored.pending)
        )
        workload = replace(workload, manifests=settled.manifests)
        items = self._items(workload.manifests)
        found.items = [item for item in items if not item.hook]
        # CRDs and kept objects outlast a teardown, so they do not show that the chart is installed.
        exists = any(one.live and one.live["kind"] != CRD and not is_kept(one.live) for one in found.items)
        release = found.release = next_release(stored, workload, settled.record, exists)
        found.hooks = {event: self._items(hooks_for(workload, event)) for event in release.events}
        found.workload = replace(workload, due=frozenset(release.events).difference(release.done))
        found.secrets, found.warnings = settled.secrets, settled.warnings
        due = {title_of(item.manifest) for event in found.workload.due or () for item in found.hooks[event]}
        # Pods may need a hook that stays, and no event of this run would bring it back or change its password.
        standing = release.standing.keys() - due - {title_of(item.manifest) for item in found.items}
        for title, item in {title_of(one.manifest): one for one in items if title_of(one.manifest) in standing}.items():
            if not item.live or not release.standing[title]:
                found.items.append(item)
        return [secret, *(item.live for item in items)]

    def _items(self, manifests: list[Object]) -> list[Item]:
        return [self._item(one) for one in manifests if not is_core(one, "Namespace")]

    def _item(self, manifest: Object) -> Item:
        workload, kind = self._workload, (manifest["apiVersion"], manifest["kind"])
        own = (one for one in self._coming if (one.api_version, one.kind) == kind)
        resource = self._guest.discover(*kind) or next(own, None)
        if resource and not resource.namespaced:
            metadata = {key: value for key, value in manifest["metadata"].items() if key != "namespace"}
            manifest = {**manifest, "metadata": metadata}
        elif resource:
            manifest = {**manifest, "metadata": {**manifest["metadata"], "namespace": workload.namespace}}
        item = Item(manifest, resource, hook=bool(events_of(workload, manifest)))
        item.live, item.ready_when = item.read(self._guest), [] if item.hook else conditions_for(workload, manifest)
        return item


def _set_aside_what_stays(guest: Client, rendered: list[WorkloadState], all_found: list[WorkloadState]) -> None:
    """A CRD takes all objects of its kind with it, in every namespace, so it goes only with the last of them."""
    for found in rendered:
        found.kept = [(live, "it has helm.sh/resource-policy: keep") for _kind, live in found.strays if is_kept(live)]
        found.strays = [stray for stray in found.strays if not is_kept(stray[1])]
    going = {live["metadata"]["uid"] for found in all_found for _kind, live in found.strays}
    for found in rendered:
        for stray in list(found.strays):
            users = (one for kind in defined_by(stray[1])[:1] for one in guest.stream(kind, metadata_only=True))
            if user := next((one for one in users if one["metadata"]["uid"] not in going), None):
                found.strays.remove(stray)
                found.kept.append((stray[1], f"{title_of(user)} would go with it"))
