"""What the SR-IOV stage is given."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from ..._core.task import Params
from ..._model.pools import pools_of_module
from ..._model.sriov import AttachedNetwork, SriovSettings, attached_networks, check_sriov
from ..base import Context


@dataclass(frozen=True)
class SriovSpec:
    settings: SriovSettings
    networks: list[AttachedNetwork]
    pools: Collection[str] = ()  # the site's
    # A removal also covers what is ours of other networks, unless a pool that is not among `pools` has them.
    purge: bool = False


def parse_sriov(ctx: Context, params: Params) -> SriovSpec:
    settings = check_sriov(params["settings"] or None, "settings", ctx.problems)
    pools = pools_of_module(params, ctx.problems)
    networks = [_with_id(ctx, one) if params["state"] == "present" else one for one in attached_networks(pools)]
    ctx.problems.raise_errors()
    return SriovSpec(settings, networks, [pool.name for pool in pools], params["purge"])


def _with_id(ctx: Context, network: AttachedNetwork) -> AttachedNetwork:
    if network.id:
        return network
    if ctx.cloud is None:
        remediation = "Give it, or give openstack so that it can be looked up"
        ctx.problems.error(f"{network.where}.id", None, "is not known", remediation)
    elif found := ctx.cloud.network(network.name):
        return replace(network, id=found["id"])
    elif not (ctx.check_mode and network.defined):
        remediation = "Create it first, or share it with the project"
        ctx.problems.error(f"{network.where}.name", network.name, "is no network of this cloud", remediation)
    return network
