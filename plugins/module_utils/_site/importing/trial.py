"""Holds an imported site against the dry run of a deploy, and takes out what could not be adopted in peace."""

from __future__ import annotations

import copy
import re
from collections.abc import Collection

from ..._core.plan import Change
from ..._core.problems import Finding
from ..._core.task import Params
from ..._model.objects import Object
from ..._model.pools import SRIOV_LABEL
from ..._openstack.session import Cloud
from ..._stages.base import Context
from ..._stages.pools.stage import Pools
from ..arguments import SITE_ARGUMENTS
from ..dry_run import DryRun
from ..stage_input import stage_inputs
from ..stages import dry_run_deploy
from .found import LeftOut

_ENTRY = re.compile(r"cnf_(pools|networks)\[(\d+)\](?:\.(profile|node_config))?")
# Ownership records, and the labels by which our policies and workloads find a pool's nodes.
_OF_ADOPTION = re.compile(rf"cnf[._]tuning[/:]|{re.escape(SRIOV_LABEL)}")


class _Trial(DryRun):
    """On the connections that the import has made."""

    def __init__(self, ctx: Context, params: Params, site: Object) -> None:
        given = {option: site.get(f"cnf_{option}", rule.get("default")) for option, rule in SITE_ARGUMENTS.items()}
        given.update(params, purpose="deploy", allow_disruption=False)
        task = Context(waiter=ctx.waiter, platform=ctx.platform)
        super().__init__(task, stage_inputs(copy.deepcopy(given), {}, task.problems))
        self._ctx = ctx

    def cloud(self, stage: str) -> Cloud | None:
        site = self.inputs[stage].site
        return self._ctx.cloud if site.flavors or site.networks else None


def try_site(ctx: Context, params: Params, site: Object, owned: Collection[str], left: LeftOut) -> list[str]:
    """Returns what a deploy would still refuse or change, other than by adopting.

    The `owned` pools and their networks stay whatever is wrong with them, since a site without them could prune them.
    """
    while True:
        dry_run_deploy(run := _Trial(ctx, params, site))
        if "pools" not in run.results:  # a deploy needs the cloud for them, but the cluster alone tells of a rollout
            run.run(Pools(run.context("pools", ctx.platform), run.inputs["pools"].site.pools))
        run.drop_repeated_errors()
        problems = run.task.problems
        if not any(_take_out(site, error, owned, left) for error in problems.errors):
            refusals = [f"{'unknown' if one.severity == 'unknown' else 'refuse'}: {one}" for one in problems.errors]
            return refusals + list(dict.fromkeys(filter(None, map(_beyond_adoption, run.planned()))))


def _take_out(site: Object, error: Finding, owned: Collection[str], left: LeftOut) -> bool:
    place = _ENTRY.match(error.subject)
    if not place or error.severity == "unknown":
        return False
    entries, pools = site[f"cnf_{place[1]}"], site.get("cnf_pools", [])
    entry, reason = (
        entries[int(place[2])],
        f"a deploy would stop at {error.subject[place.end() + 1 :] or 'it'}: {error.message}",
    )
    users = [entry] if place[1] == "pools" else [one for one in pools if entry["name"] in one.get("networks", ())]
    if any(pool["name"] in owned for pool in users):
        return False
    if place[3] in entry:
        del entry[place[3]]
        left.add(f"The {place[3]} of the pool {entry['name']}", reason)
        return True
    entries.remove(entry)
    left.add(f"The {place[1].removesuffix('s')} {entry['name']}", reason)
    for pool in users if place[1] == "networks" else ():
        pool["networks"] = [name for name in pool["networks"] if name != entry["name"]]
    return True


def _beyond_adoption(change: Change) -> str | None:
    """Names the fields only, since the values come from the cluster and could be secret."""
    if change.action != "update":
        return str(change)
    fields = [one["field"] for one in change.differences() if not _OF_ADOPTION.search(one["field"])]
    return f"{change}: {', '.join(fields)}" if fields else None
