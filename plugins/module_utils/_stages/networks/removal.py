"""Takes a cluster's tag off its networks, and with the last tag what the collection created or added."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from ..._core.plan import Plan
from ..._openstack import ownership
from ..._openstack.network_choice import is_own, on_segment
from ..._openstack.pool_servers import DeletedPools
from ..._openstack.session import Cloud
from ..._openstack.stored_network import StoredNetwork
from ..._openstack.writes import KEPT, some
from .stage import Networks


class NetworkRemoval(Networks):
    def plan(self) -> None:
        networks, purge = self.spec.items, self.spec.purge
        if not networks and not purge:
            return
        cloud, holder = self.cloud, self.holder
        login = cloud.admin if cloud.has_admin else cloud.project
        listed = {network.name: network for network in networks}
        chosen = []
        for found in self.not_kept(
            login.find("network", "/networks", "networks", None if purge else {"name": list(listed)})
        ):
            network = listed.get(found["name"])
            if is_own(found, holder) or (cloud.has_admin and network and on_segment(found, network)):
                chosen.append(found)
        if not cloud.has_admin:
            for found in chosen:
                self.ctx.problems.warn(
                    cloud.admin_variable, None, f"is not set, so the network '{found['name']}' stays"
                )
            return
        deleted = DeletedPools.before(self.ctx, cloud.project.project_id)
        self.plan_each([partial(_plan_removal, cloud, found["id"], holder, deleted) for found in chosen])

    def result(self) -> Mapping[str, Any]:
        return {"networks": []}


def _plan_removal(cloud: Cloud, network_id: str, holder: str, deleted: DeletedPools, plan: Plan) -> None:
    found = cloud.admin.get("network", f"/networks/{network_id}", "network", absent=(404,))
    if not found:
        return
    stored = StoredNetwork(cloud.admin, found["name"], found, holder, plan)
    created, shares = ownership.is_created(found), stored.tags.added("share")
    subnets = [subnet for subnet in stored.subnets if ownership.is_created(subnet)]

    def undo() -> bool:
        ports = [port for port in stored.ports if not deleted.has_port(port)]
        last = not (stored.tags.others or ports or (created and stored.additions))
        if last and created:
            stored.delete()
            return True
        attached = {ownership.tag_project(port["project_id"]) for port in ports}
        for project in sorted(shares):
            if ownership.tag_project(project) not in stored.other_projects | attached:
                stored.unshare(project)
        for subnet in subnets if last else ():
            stored.delete_subnet(subnet)
        if not stored.tags.others and ports and (created or subnets or shares & attached):
            names = some(port["name"] or port["id"] for port in ports)
            plan.note(KEPT, f"the network '{found['name']}' stays for as long as ports use it: {names}")
        elif not stored.tags.others and created:
            plan.note(KEPT, f"the network '{found['name']}' stays, since somebody added {some(stored.additions)}")
        return False

    stored.tagger.leave(undo)
