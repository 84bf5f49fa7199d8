"""Turns the options of sriov_config into checked settings, networks with their IDs, and the pools' names."""

from __future__ import annotations

from typing import Any

from ..._core.task import Task
from ..._model.pools import attached_networks, pools_of_task
from ..._model.sriov import check_sriov
from ..._openstack.session import Cloud


def input_of_task(task: Task) -> tuple[dict[str, Any], list[dict[str, Any]], list[str]]:
    settings = check_sriov(task.params["settings"] or None, "settings", task.problems)
    pools = pools_of_task(task)
    networks = attached_networks(pools)
    task.problems.raise_errors()
    unknown = [network for network in networks if network["id"] is None and task.params["state"] == "present"]
    login = task.params["openstack"]
    cloud = Cloud(login, retry_timeout=task.params["retry_timeout"]) if unknown and login else None
    for network in unknown:
        found = cloud.network(network["name"]) if cloud else None
        if found:
            network["id"] = found["id"]
        elif cloud is None:
            mend = "Give it, or give openstack so that it can be looked up"
            task.problems.error(f"{network['where']}.id", None, "is not known", mend)
        elif not (task.check_mode and network["defined"]):
            mend = "Create it first, or share it with the project"
            task.problems.error(f"{network['where']}.name", network["name"], "is no network of this cloud", mend)
    task.problems.raise_errors()
    return settings, networks, [pool["name"] for pool in pools]
