"""Makes a pool's server group with the policy that the site chooses.

The provider takes the one group that has the name in the MachineSet, and makes it as soft-anti-affinity if there is
none (machine-api-provider-openstack, pkg/machine/convert.go). Nova cannot change a group's policy.
"""

from __future__ import annotations

from ..._core.task import Task
from ..._model.objects import Object, name_of
from ..._openstack.session import Cloud
from ..target import Target
from .machine_sets import provider_of

_PATH = "/os-server-groups"


def plan_server_group(task: Task, cloud: Cloud | None, target: Target, machine_set: Object) -> None:
    where, policy = f"{target.where}.server_group_policy", target.pool.server_group_policy
    if policy is None:
        return
    if cloud is None:
        task.problems.error(where, policy, "needs a login to the cloud, to make the group", "Give cnf_openstack")
        return
    login, provider = cloud.project, provider_of(machine_set["spec"]["template"])
    key, value = (
        ("id", provider["serverGroupID"])
        if provider.get("serverGroupID")
        else ("name", provider.get("serverGroupName"))
    )
    groups = [group for group in login.find("compute", _PATH, "server_groups") if group[key] == value]
    if [_policy(group) for group in groups] == [policy]:
        return
    if (key, value) != ("name", name_of(machine_set)):
        reason = (
            f"is not that of the server group in the MachineSet {name_of(machine_set)}, which is not the pool's own"
        )
        task.problems.error(where, policy, reason, "Leave it out, or make a new pool")
    elif any(group["members"] for group in groups):
        reason = f"cannot change while the server group {value}, which is {_policy(groups[0])}, has servers"
        task.problems.error(where, policy, reason, "Make a new pool, or scale this one to 0 first")
    else:
        for group in groups:
            before = {"name": value, "policy": _policy(group)}
            task.plan.add(
                f"ServerGroup {value}", before, None, login.send, "compute", "DELETE", f"{_PATH}/{group['id']}"
            )
        wanted = {"name": value, "policy": policy}
        body = {"server_group": {"name": value, "policies": [policy]}}
        task.plan.add(f"ServerGroup {value}", None, wanted, login.send, "compute", "POST", _PATH, body)


def _policy(group: Object) -> str:
    return group["policies"][0]
