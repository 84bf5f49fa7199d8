"""Tells a pool's servers and ports from others, so that a dry run of a teardown can count them as gone."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .._core.task import Task
from .._model.objects import Object

# openshift/hypershift, hypershift-operator/controllers/nodepool/openstack/openstack.go
PORT_DESCRIPTION = "Additional port for Hypershift node pool "
# Cluster API adds a generated part for the MachineSet, if there is one, and one for the Machine. It cuts a long name.
_MACHINE_NAME = "{}(-[a-z0-9]{{5,10}}){{1,2}}"
_UNCUT = 50


def server_id(node: Object) -> str | None:
    provider = node["spec"].get("providerID", "")
    return provider.rpartition("/")[2] if provider.startswith("openstack://") else None


def is_of_pool(server: Object, pool: str) -> bool:
    is_cut = len(pool) > _UNCUT and server["name"].startswith(pool[:_UNCUT])
    return is_cut or bool(re.fullmatch(_MACHINE_NAME.format(re.escape(pool)), server["name"]))


@dataclass(frozen=True)
class DeletedPools:
    """The pools of one project that an earlier stage of this run deletes."""

    project: str
    names: tuple[str, ...] = ()

    @classmethod
    def before(cls, task: Task, project: str) -> DeletedPools:
        pools = (target for target in task.deleted_earlier() if target.startswith(("NodePool ", "MachineSet ")))
        return cls(project, tuple(target.rpartition("/")[2] for target in pools))

    def has_port(self, port: Object) -> bool:
        descriptions = [PORT_DESCRIPTION + name for name in self.names]
        # The machine API names a port after its machine.
        named = any(re.match(rf"{re.escape(name)}-[a-z0-9]{{5}}-(cnf-|[0-9]+$)", port["name"]) for name in self.names)
        return port["project_id"] == self.project and (named or port.get("description") in descriptions)

    def has_server(self, server: Object) -> bool:
        return server["tenant_id"] == self.project and any(is_of_pool(server, name) for name in self.names)
