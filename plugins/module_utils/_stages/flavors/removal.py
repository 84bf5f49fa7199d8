"""Takes a cluster's tag off its flavors, and with the last tag what the collection created or added."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from ..._core.plan import Plan
from ..._model.flavor_layout import SIZES
from ..._openstack import ownership
from ..._openstack.ownership import Tags
from ..._openstack.pool_servers import DeletedPools
from ..._openstack.session import Cloud
from ..._openstack.writes import KEPT, some
from .stage import Flavors
from .stored import StoredFlavor, all_flavors


class FlavorRemoval(Flavors):
    def plan(self) -> None:
        flavors, purge = self.spec.items, self.spec.purge
        if not flavors and not purge:
            return
        cloud, holder = self.cloud, self.holder
        listed = {flavor.name: flavor.defined for flavor in flavors}
        chosen = {}
        for found in self.not_kept(all_flavors(cloud.admin) if cloud.has_admin else cloud.flavors()):
            own = Tags(found.get("extra_specs", {}), holder).own or ownership.is_created_for(found, holder)
            if (own and (purge or found["name"] in listed)) or (cloud.has_admin and listed.get(found["name"])):
                chosen[found["name"]] = found
        if not cloud.has_admin:
            for name in chosen:
                self.ctx.problems.warn(cloud.admin_variable, None, f"is not set, so the flavor '{name}' stays")
            return
        # In check mode nothing goes, so a shared aggregate has to be told which of its users would have.
        gone = {
            each["id"]
            for each in chosen.values()
            if self.ctx.check_mode and not Tags(each["extra_specs"], holder).others
        }
        deleted = DeletedPools.before(self.ctx, cloud.project.project_id)
        # In a preflight, a renamed flavor has yet to join the aggregate that it takes over.
        joined = {change.target.partition("metadata of aggregate ")[2] for change in self.ctx.earlier if change.after}
        planners = [partial(_plan_removal, cloud, name, holder, set(chosen), gone, joined, deleted) for name in chosen]
        self.plan_each(planners)

    def result(self) -> Mapping[str, Any]:
        return {"flavors": []}


def _plan_removal(
    cloud: Cloud,
    name: str,
    holder: str,
    names: set[str],
    gone: set[str],
    joined: set[str],
    deleted: DeletedPools,
    plan: Plan,
) -> None:
    stored = StoredFlavor(cloud.admin, name, holder, plan)
    created = ownership.is_created(stored.found)
    if not created and not stored.tags.all:
        return

    def undo() -> bool:
        staying = [server for server in stored.servers if not deleted.has_server(server)]
        servers = [server["name"] for server in staying]
        strangers = stored.access - stored.tags.added("access") if created else set()
        last = not (stored.tags.others or servers or strangers)
        if not stored.tags.others and servers and (created or stored.tags.all - set(stored.tags.own)):
            plan.note(KEPT, f"the flavor '{name}' stays for as long as servers use it: {some(servers)}")
        elif not stored.tags.others and strangers:
            plan.note(KEPT, f"the flavor '{name}' stays, since somebody gave other projects access: {some(strangers)}")
        if last:
            taken = next((each for each in joined if stored.tags.has_added("aggregate", each)), "")
            stored.aggregates.leave([each for each in stored.neighbours if each["name"] not in names], gone, taken)
        if last and created:
            before = {**{key: stored.found[key] for key in ("name", *SIZES)}, "extra_specs": stored.specs}
            plan.add(stored.target, before, None, cloud.admin.send, "compute", "DELETE", stored.path)
            return True
        for project in sorted(stored.tags.added("access") - stored.tags.other_projects):
            if all(server["tenant_id"] != project for server in staying):
                stored.withdraw(project)
        if last:
            stored.take_back_specs({})
        return False

    stored.tagger.leave(undo)
