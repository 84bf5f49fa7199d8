"""Decides which leftovers may go, and hands them to the removal stages in a teardown's order."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from ..._core.plan import Change, Plan
from ..._core.problems import Problems
from ..._core.task import Params
from ..._core.words import some
from ..._kube.connection import required_cluster
from ..._model.objects import Object, is_terminating, labels_of
from ..._model.pods import has_ended
from ..._model.resources import POD
from ..._model.sriov import attached_networks
from ..._model.workload.entries import check_workloads
from ..._model.workload.ownership import WORKLOAD_LABEL, goes_with
from ..._model.workload.spec import WorkloadSpec
from ..._openstack import ownership
from ..._platform.evictions import Evictions, workloads_of
from ..._platform.hosted import teardown as hosted
from ..._platform.hosted.cluster import Hosted
from ..._platform.pools import CloudScope
from ..._stages.base import Context, Stage, converge
from ..._stages.cloud import CloudSpec, CloudStage
from ..._stages.flavors.removal import FlavorRemoval
from ..._stages.networks.removal import NetworkRemoval
from ..._stages.pools.stage import PoolRemoval, manager_of
from ..._stages.quota.removal import TierRemoval, TiersSpec
from ..._stages.sriov.pruning import SriovPruning, SriovPruningSpec, SriovUse
from ..._stages.workloads.removal import WorkloadPruning, WorkloadPruningSpec
from ..site import SITE_VARIABLES, Site, check_site
from .leftovers import KINDS, Leftover, find_leftovers, holder_of, tags_on, workload_entries
from .obstacles import in_the_way

VARIABLE = "cnf_prune"
_Maker = Callable[[Context], Stage[Any]]


@dataclass(frozen=True)
class PruneSpec:
    site: Site
    leftovers: list[Leftover]
    rendered: Object | None = None


class Prune(Stage[PruneSpec]):
    """Every removal is tried in check mode before the first is made. Each is then planned anew at its turn."""

    name = "prune"

    @staticmethod
    def parse(ctx: Context, params: Params) -> PruneSpec:
        site = check_site(params, ctx.problems, {option: option for option in SITE_VARIABLES})
        ctx.problems.warnings.clear()  # they are a deploy's
        ctx.problems.raise_errors()
        # A login that fails is an error, unlike a list that is forbidden.
        _connected = ctx.client, required_cluster(params)
        if ctx.cloud:
            ctx.cloud.log_in()
        only, given = params["only"], [option for option, value in params.items() if value is not None]
        kinds = KINDS if only is None else {name.partition(" ")[0] for name in only}
        found = find_leftovers(ctx, site, kinds, given)
        chosen = [one for one in found if only is None or str(one) in only or not one.name]
        return PruneSpec(site, chosen, params["rendered"])

    def read(self) -> None:
        self._planned: list[Change] = []
        self.impacts: list[Object] = []

    def plan(self) -> None:
        self._plan_workloads()
        self._plan_tiers()
        self._judge_pools()
        self._plan_sriov()
        self._plan_cloud(self._plan_pools())
        if in_service := [str(one) for one in self.spec.leftovers if one.due and one.in_service]:
            self.ctx.disrupts(VARIABLE, f"removes what is in service: {some(in_service, 20)}")
        for one in (one for one in self.spec.leftovers if not one.due):
            self.ctx.problems.warn(str(one).strip(), None, f"is kept, since {one.kept}" if one.name else f"{one.kept}")

    def unready(self) -> list[str]:
        return []

    def result(self) -> Mapping[str, Any]:
        return {"leftovers": [one.as_dict(True) for one in self.spec.leftovers], "impacts": self.impacts}

    def _of(self, kind: str, due: bool = False) -> list[Leftover]:
        return [one for one in self.spec.leftovers if one.kind == kind and one.name and (one.due or not due)]

    def _dry(self) -> Context:
        earlier = [*self.ctx.earlier, *self._planned]
        return replace(self.ctx, check_mode=True, preflight=True, plan=Plan(), earlier=earlier)

    def _remove(self, make: _Maker) -> Mapping[str, Any]:
        ctx, trial = self.ctx, make(self._dry())
        result = converge(trial)
        self._planned += trial.ctx.plan.changes
        if ctx.check_mode:
            ctx.plan.changes += trial.ctx.plan.changes
            ctx.problems.extend(trial.ctx.problems)
        else:
            ctx.plan.phase(then=partial(self._carry_out, make))
        return result

    def _carry_out(self, make: _Maker) -> None:
        plan = Plan(problems=self.ctx.problems)
        try:
            converge(make(replace(self.ctx, plan=plan)))
        finally:
            self.ctx.plan.changes += plan.changes

    @cached_property
    def _all_pods(self) -> list[Object]:
        return [pod for pod in self.ctx.client.stream(POD) if not has_ended(pod) and not is_terminating(pod)]

    def _staying_pods(self) -> list[Object]:
        deleted = [change for change in self._dry().earlier if change.action == "delete"]
        return [pod for pod in self._all_pods if not goes_with(pod, deleted)]

    def _plan_workloads(self) -> None:
        def stage(leftovers: list[Leftover], successors: list[WorkloadSpec], ctx: Context) -> WorkloadPruning:
            names = (one.name.split("/") for one in leftovers)
            specs = [WorkloadSpec(name, namespace, "", VARIABLE, {}) for namespace, name in names]
            return WorkloadPruning(ctx, WorkloadPruningSpec(specs, successors=successors))

        if leftovers := self._of("workload"):
            (found := stage(leftovers, [], self._dry())).read()
            for one, in_service in zip(leftovers, found.in_service()):
                one.in_service = in_service
        if due := self._of("workload", due=True):
            # Without its manifests a renamed workload would lose what it should take over.
            successors = _successors(self.spec.site, self.spec.rendered, problems := Problems())
            problems.raise_errors()
            self._remove(partial(stage, due, successors))

    def _plan_tiers(self) -> None:
        inhabited = {pod["metadata"]["namespace"] for pod in self._staying_pods()} if self._of("tier") else ()
        for one in self._of("tier"):
            one.in_service = one.name in inhabited
        if due := [one.name for one in self._of("tier", due=True)]:
            self._remove(partial(TierRemoval, spec=TiersSpec(self.spec.site.projects, leaving=due)))

    def _judge_pools(self) -> None:
        pools, site, ctx = self._of("pool"), self.spec.site, self._dry()
        if not pools:
            return
        impacts = converge(PoolRemoval(ctx, {one.name: VARIABLE for one in pools}))["impacts"]
        effects, observed = {impact["pool"]: impact for impact in impacts}, manager_of(ctx).read_pools()
        evictions, moving = Evictions(ctx, ctx.client), in_the_way(ctx, site, pools)
        entries = workload_entries(site)
        listed = {(entry.get("namespace"), entry.get("name")) for entry in entries}
        for one in pools:
            impact, selector = effects.get(one.name, {}), ctx.platform.node_selector(one.name)
            one.in_service = bool(impact.get("nodes"))
            if users := [str(entry["name"]) for entry in entries if entry.get("pool") == one.name]:
                one.keep(f"the site's workload {some(users)} names it")
            pods = evictions.staying_on(observed.nodes.get(one.name, [])) if one.in_service else []
            # A drain moves every other pod. The site's own come back on the pool that this one makes way for.
            bound = [
                pod
                for pod in pods
                if selector.items() <= (pod["spec"].get("nodeSelector") or {}).items()
                or not pod["metadata"].get("ownerReferences")
                if str(one) not in moving or workload_of(pod) not in listed
            ]
            if users := workloads_of(bound):
                one.keep(f"{some(users)} runs on it, and would not come back on another pool")
            if one.due and impact.get("effect") != "delete" and impact.get("nodes_after"):
                one.kept = "it was not made by cnf.tuning alone, so it is released and keeps its nodes"
            elif one.due and impact.get("effect") == "release":
                one.kept = "it was adopted, so it is released"

    def _plan_sriov(self) -> None:
        site, kinds = self.spec.site, ("attachment", "policy", "operator")
        if not any(map(self._of, kinds)):
            return
        networks = attached_networks(site.pools)
        free = {*(pool.name for pool in site.pools), *(one.name for one in self._of("pool", due=True))}
        use = SriovUse(self._dry(), site.sriov, networks, free, self._staying_pods())
        for kind, users_of in (("attachment", use.of_attachment), ("policy", use.of_policy)):
            for one in self._of(kind):
                one.in_service, users = users_of(one.item)
                if users:
                    one.keep(f"it is used by {some(users)}")

        def stage(ctx: Context) -> SriovPruning:
            attachments, policies, operator = ([one.item for one in self._of(kind, due=True)] for kind in kinds)
            return SriovPruning(
                ctx, SriovPruningSpec(site.sriov, networks, (), False, attachments, policies, bool(operator))
            )

        for one in self._of("operator", due=True):
            if users := converge(stage(self._dry()))["kept_for"]:
                one.keep(f"it is used by {some(users)}")
        if any(self._of(kind, due=True) for kind in kinds):
            self._remove(stage)

    def _plan_pools(self) -> CloudScope | None:
        """Returns what the pools that stay name in the cloud, if that is of interest."""
        due = {one.name: VARIABLE for one in self._of("pool", due=True)}
        if not (due or self._of("network") or self._of("flavor")):
            return None
        result = self._remove(partial(PoolRemoval, spec=due)) if due else converge(PoolRemoval(self._dry(), due))
        self.impacts = result["impacts"]
        return result["cloud"]

    def _plan_cloud(self, named: CloudScope | None) -> None:
        platform, cloud = self.ctx.platform, self.ctx.cloud
        if named is None or cloud is None:
            return
        # A cluster that only names a flavor or network leaves no tag on it.
        nearby = hosted.named_by_neighbours(platform.cluster) if isinstance(platform, Hosted) else set()
        holder = holder_of(self.ctx, cloud)

        def stage(removal: type[CloudStage[Any]], leftovers: list[Leftover], ctx: Context) -> CloudStage[Any]:
            return removal(ctx, CloudSpec([], platform.owner, purge=True, only=[one.item["id"] for one in leftovers]))

        for kind, removal in (("network", NetworkRemoval), ("flavor", FlavorRemoval)):
            for one in self._of(kind):
                names, tags = {one.name, one.item["id"]}, tags_on(one, holder)
                if names & set(named[removal.name]):  # type: ignore[literal-required]
                    one.in_service = True
                    one.keep("a pool that stays uses it")
                elif names & nearby and not tags.others:
                    one.keep("a pool of another cluster uses it")
                elif not cloud.has_admin:
                    one.keep(f"{cloud.admin_variable} is not set")
                elif one.due:
                    converge(trial := stage(removal, [one], self._dry()))
                    one.in_service = bool(reasons := trial.unready())
                    if reasons:
                        one.keep(reasons[0])
                    elif tags.others:
                        one.kept = f"it is also used by {tags.other_clusters}, so it only loses this cluster's tag"
                    elif not ownership.is_created(one.item):
                        one.kept = "it was not made by cnf.tuning, so it only loses what was added to it"
            if due := self._of(kind, due=True):
                self._remove(partial(stage, removal, due))


def workload_of(item: Object) -> tuple[str | None, str | None]:
    return item["metadata"].get("namespace"), labels_of(item).get(WORKLOAD_LABEL)


def _successors(site: Site, rendered: Object | None, problems: Problems) -> list[WorkloadSpec]:
    """The site's workloads, for the names of their objects alone, on which the pools' plans have no bearing."""
    entries = workload_entries(site)
    plans = [{"name": str(entry.get("pool")), "node_selector": {}} for entry in entries]
    generated = [entry for entry in entries if entry.get("testpmd")]  # its objects are named after the workload
    written = [entry for entry in site.workloads if entry not in generated] if entries else site.workloads
    return [
        *check_workloads(written, plans, [], "workloads", problems, rendered=rendered),
        *check_workloads(generated, plans, [], "workloads", problems, "absent"),
    ]
