"""Tells which leftovers hold something that the site wants, and so cannot wait until their successors are there."""

from __future__ import annotations

from ..._core.problems import Problems
from ..._core.words import some
from ..._model.objects import name_of
from ..._model.sriov import attached_networks
from ..._platform.standalone.state import ClusterState
from ..._stages.base import Context
from ..._stages.pools.resolve import resolve_pools
from ..._stages.pools.stage import manager_of
from ..site import Site
from .leftovers import Leftover


def in_the_way(ctx: Context, site: Site, leftovers: list[Leftover]) -> dict[str, str]:
    """The reason, for each such leftover as text."""
    resources = {network.resource_name: network.name for network in attached_networks(site.pools)}
    found = {
        str(one): f"the network {resources[resource]} takes its resource name"
        for one in leftovers
        if one.kind == "policy" and (resource := one.item.get("spec", {}).get("resourceName")) in resources
    }
    if pools := [one for one in leftovers if one.kind == "pool" and one.due]:
        found.update(_pools_in_the_way(ctx, site, pools))
    return found


def _pools_in_the_way(ctx: Context, site: Site, pools: list[Leftover]) -> dict[str, str]:
    observed, found = manager_of(ctx).read_pools(), {}
    for target in resolve_pools(site.pools, Problems(), ctx.platform, ctx.cloud, observed, exact=False):
        for pool in pools:
            tunings = {observed.profile_names().get(pool.name)}
            if isinstance(observed, ClusterState):
                tunings.update(map(name_of, observed.kubelet_configs_of(pool.name)))
            if nodes := [name_of(node) for node in observed.nodes.get(pool.name, []) if node in target.nodes]:
                found[str(pool)] = f"the pool {target.name} takes {some(nodes)}"
            elif target.tuning and name_of(target.tuning.manifest) in tunings:
                found[str(pool)] = f"the pool {target.name} takes the name of its profile"
    return found
