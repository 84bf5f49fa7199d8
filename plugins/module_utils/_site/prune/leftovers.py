"""Finds what carries a cluster's ownership records and is not in its site, with about one list for each kind."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._core.plan import in_parallel
from ..._core.problems import Failure
from ..._model.networks import NetworkSpec
from ..._model.objects import MANAGED_LABEL, Object, is_ours, is_terminating, labels_of, name_of
from ..._model.quota.labels import TIER
from ..._model.resources import ATTACHMENT, NAMESPACE
from ..._model.sriov import PACKAGE, attached_networks
from ..._model.workload.namespaces import read_record
from ..._model.workload.ownership import WORKLOAD_LABEL
from ..._olm.state import SUBSCRIPTION
from ..._openstack import ownership
from ..._openstack.network_choice import foreseen
from ..._openstack.network_rules import visible
from ..._openstack.session import Cloud
from ..._openstack.stored_network import tags_of
from ..._platform.hosted import teardown as hosted
from ..._platform.hosted.cluster import Hosted
from ..._platform.standalone import teardown as standalone
from ..._stages.base import Context
from ..._stages.flavors.stored import all_flavors
from ..._stages.sriov.policies import filter_of, own_policies
from ..._stages.sriov.state import CONFIG_NAME, OPERATOR_CONFIG, POLICY
from ..site import Site

# In the order of removal: each kind with the stage that makes it, and the site's lists that say what is wanted of it.
KINDS = {
    "workload": ("workloads", ("workloads",)),
    "tier": ("projects", ("projects",)),
    "attachment": ("sriov", ("networks", "pools")),
    "policy": ("sriov", ("networks", "pools")),
    "operator": ("sriov", ("networks", "pools")),
    "pool": ("pools", ("pools",)),
    "network": ("networks", ("networks",)),
    "flavor": ("flavors", ("pools",)),
}


@dataclass
class Leftover:
    """A kind that could not be listed is one of these with no name."""

    kind: str
    name: str
    item: Object = field(default_factory=dict, repr=False)
    in_service: bool = False
    kept: str | None = None  # why it stays
    due: bool = True  # there is something to write: it goes, or it stays and only our records go

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    def keep(self, reason: str) -> None:
        if self.due:
            self.kept, self.due = reason, False

    def as_dict(self, removes: bool) -> dict[str, Any]:
        shown = {key: getattr(self, key) for key in ("kind", "name", "in_service", "kept")}
        return {**shown, "removed": removes and not self.kept}


def find_leftovers(ctx: Context, site: Site, kinds: Collection[str], given: Collection[str]) -> list[Leftover]:
    """`given` has the site's lists that are set at all. One that is absent says nothing of what is wanted."""

    def look(search: Callable[[Context, Site], Iterator[Leftover]]) -> list[Leftover]:
        try:
            return list(search(ctx, site))
        except Failure as failure:
            return [Leftover(kind, "", kept=f"could not be listed: {failure}", due=False) for kind in _SEARCHES[search]]

    searches = [search for search, own in _SEARCHES.items() if not set(own).isdisjoint(kinds)]
    found = [one for part in in_parallel(look, searches) for one in part if one.kind in kinds]
    for one in found:
        for option in (option for option in KINDS[one.kind][1] if option not in given):
            one.keep(f"cnf_{option} is not set")
    return sorted(found, key=lambda one: (list(KINDS).index(one.kind), one.name))


def workload_entries(site: Site) -> list[Mapping[str, Any]]:
    return [one for one in site.workloads if isinstance(one, Mapping)] if isinstance(site.workloads, list) else []


def tags_on(leftover: Leftover, holder: str) -> ownership.Tags:
    if leftover.kind == "network":
        return tags_of(leftover.item, holder)
    return ownership.Tags(leftover.item.get("extra_specs") or {}, holder)


def holder_of(ctx: Context, cloud: Cloud) -> str:
    return ownership.holder_of(cloud.project.project_id, ctx.platform.owner)


def _in_namespaces(ctx: Context, site: Site) -> Iterator[Leftover]:
    projects = {project.namespace for project in site.projects}
    workloads = {f"{entry.get('namespace')}/{entry.get('name')}" for entry in workload_entries(site)}
    for namespace in (one for one in ctx.client.stream(NAMESPACE, metadata_only=True) if not is_terminating(one)):
        if TIER in labels_of(namespace) and name_of(namespace) not in projects:
            yield Leftover("tier", name_of(namespace))
        recorded = {f"{name_of(namespace)}/{name}" for name in read_record(namespace)["workloads"]}
        yield from (Leftover("workload", name) for name in recorded - workloads)


def _attachments(ctx: Context, site: Site) -> Iterator[Leftover]:
    """One among a workload's manifests goes with that workload."""
    wanted = {f"{one.namespace}/{one.name}" for network in attached_networks(site.pools) for one in network.attachments}
    for item in ctx.client.stream(ATTACHMENT, labels=f"{MANAGED_LABEL}=true"):
        name = f"{item['metadata']['namespace']}/{name_of(item)}"
        if name not in wanted and WORKLOAD_LABEL not in labels_of(item):
            yield Leftover("attachment", name, item)


def _policies(ctx: Context, site: Site) -> Iterator[Leftover]:
    """The policy that a deploy carries over to a renamed network is no leftover."""
    networks = attached_networks(site.pools)
    policies = list(filter(is_ours, ctx.client.find(POLICY, site.sriov.operator.namespace)))
    taken = own_policies(networks, policies)
    left = [policy for policy in policies if policy not in taken.values()]
    ids = {_id_of(ctx, network) for network in networks if left and network.name not in taken}
    for policy in left:
        if (filter_of(policy) or "").rpartition(":")[2] not in ids:
            yield Leftover("policy", name_of(policy), policy)


def _id_of(ctx: Context, network: NetworkSpec) -> str | None:
    """That of a network which a deploy is about to rename, too."""
    if network.id or ctx.cloud is None:
        return network.id
    if network.defined and ctx.cloud.has_admin:
        return foreseen(ctx.cloud, network, ctx.platform.owner)["id"]
    return (visible(ctx.cloud, network) or {}).get("id")


def _operator(ctx: Context, site: Site) -> Iterator[Leftover]:
    """Its config goes before its Subscription."""
    if not attached_networks(site.pools):
        namespace, get = site.sriov.operator.namespace, ctx.client.get
        found = get(OPERATOR_CONFIG, CONFIG_NAME, namespace) or get(SUBSCRIPTION, PACKAGE, namespace)
        if found and is_ours(found):
            yield Leftover("operator", PACKAGE)


def _pools(ctx: Context, site: Site) -> Iterator[Leftover]:
    platform = ctx.platform
    own = hosted.own_pools(platform.cluster) if isinstance(platform, Hosted) else standalone.own_pools(ctx.client)
    yield from (Leftover("pool", name) for name in own - {pool.name for pool in site.pools})


def _networks(ctx: Context, site: Site) -> Iterator[Leftover]:
    if cloud := ctx.cloud:
        wanted = {network.id or network.name for network in site.networks}
        others = [one for one in cloud.networks() if wanted.isdisjoint((one["id"], one["name"]))]
        ours = _held(ctx, cloud, "network", others)
        renamed = {_id_of(ctx, network) for network in site.networks if ours}
        yield from (one for one in ours if one.item["id"] not in renamed)


def _flavors(ctx: Context, site: Site) -> Iterator[Leftover]:
    if cloud := ctx.cloud:
        wanted = {flavor.name for flavor in site.flavors}
        flavors = all_flavors(cloud.admin) if cloud.has_admin else cloud.flavors()
        yield from _held(ctx, cloud, "flavor", [one for one in flavors if one["name"] not in wanted])


def _held(ctx: Context, cloud: Cloud, kind: str, items: list[Object]) -> list[Leftover]:
    """The description names the cluster that made it for good, also once that has left it to others."""
    holder = holder_of(ctx, cloud)

    def is_held(one: Leftover) -> bool:
        tags = tags_on(one, holder)
        return bool(tags.own) or (ownership.is_created_for(one.item, holder) and not tags.others)

    return list(filter(is_held, (Leftover(kind, item["name"], item) for item in items)))


_SEARCHES: dict[Callable[[Context, Site], Iterator[Leftover]], tuple[str, ...]] = {
    _in_namespaces: ("workload", "tier"),
    _attachments: ("attachment",),
    _policies: ("policy",),
    _operator: ("operator",),
    _pools: ("pool",),
    _networks: ("network",),
    _flavors: ("flavor",),
}
