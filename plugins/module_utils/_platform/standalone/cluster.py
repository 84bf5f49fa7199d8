"""A standalone OpenShift cluster, whose pools are MachineConfigPools."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from ..._core.problems import Problems, ValidationError, invalid
from ..._core.task import Task
from ..._kube.client import Client
from ..._kube.connection import connect_management
from ..._model.earlier import Earlier
from ..._model.objects import Object, labels_of, name_of
from ..._model.pools import PoolSpec
from ..._model.profile.fields import written
from ..._model.resources import NODE, Resource
from ..base import Platform

ROLE_PREFIX = "node-role.kubernetes.io/"
MCO, MAPI = "machineconfiguration.openshift.io/", "machine.openshift.io/"
MACHINE_NAMESPACE = "openshift-machine-api"
CONFIG_POOL = Resource(MCO + "v1", "MachineConfigPool", "machineconfigpools", namespaced=False)
MACHINE_CONFIG = Resource(MCO + "v1", "MachineConfig", "machineconfigs", namespaced=False)
KUBELET = Resource(MCO + "v1", "KubeletConfig", "kubeletconfigs", namespaced=False)
RUNTIME = Resource(MCO + "v1", "ContainerRuntimeConfig", "containerruntimeconfigs", namespaced=False)
MACHINE_SET = Resource(MAPI + "v1beta1", "MachineSet", "machinesets")
MACHINE = Resource(MAPI + "v1beta1", "Machine", "machines")
INFRASTRUCTURE = Resource("config.openshift.io/v1", "Infrastructure", "infrastructures", namespaced=False)
CLUSTER_VERSION = Resource("config.openshift.io/v1", "ClusterVersion", "clusterversions", namespaced=False)
_HOSTED_ONLY = ("release_image", "upgrade_type", "auto_repair", "node_drain_timeout")


def roles_of(node: Object) -> list[str]:
    return sorted(key.removeprefix(ROLE_PREFIX) for key in labels_of(node) if key.startswith(ROLE_PREFIX))


class Standalone(Platform):
    @cached_property
    def client(self) -> Client:
        client = connect_management(self._params)
        status = (client.get(INFRASTRUCTURE, "cluster") or {}).get("status")
        if not status:
            reason, remediation = "is not OpenShift: it has no Infrastructure", "Check the kubeconfig"
        elif status.get("controlPlaneTopology") == "External":
            reason = "is the guest of a hosted cluster, whose nodes are tuned from its management cluster"
            remediation = "Leave out platform, and give the management cluster's kubeconfig"
        else:
            return client
        reason = f"{client.transport.host} {reason}"
        raise ValidationError([invalid(f"{self._where}.platform", "standalone", reason, remediation)])

    @cached_property
    def release(self) -> str | None:
        """None during an upgrade."""
        history = written(self.client.get(CLUSTER_VERSION, "version"), "status.history") or [{}]
        return None if len(history) > 1 and history[0].get("state") != "Completed" else history[0].get("version")

    def check_pool(self, pool: PoolSpec, problems: Problems) -> None:
        for key in (key for key in _HOSTED_ONLY if getattr(pool, key) is not None):
            problems.warn(f"{pool.where}.{key}", None, "is for a hosted cluster, and is ignored")
        if pool.rollout and pool.rollout["max_surge"] > 1:
            reason = "must be 0 or 1: machines are replaced one at a time"
            problems.error(f"{pool.where}.rollout.max_surge", pool.rollout["max_surge"], reason)
        if pool.name in ("worker", "control-plane"):
            reason = "is a role of nodes in other pools too, so its profile would reach those"
            problems.error(f"{pool.where}.name", pool.name, reason, "Choose another name, such as worker-cnf")
        elif pool.name == "master" and pool.nodes is None:
            reason = "is the pool of the control plane, whose nodes exist"
            problems.error(f"{pool.where}.name", pool.name, reason, "Give nodes in place of flavor and replicas")
        for key in (key for key in pool.labels if key in (ROLE_PREFIX + "master", ROLE_PREFIX + "control-plane")):
            problems.error(f"{pool.where}.labels", key, "would move the nodes to the pool master", "Leave it out")

    def node_selector(self, pool: str) -> dict[str, str]:
        return {ROLE_PREFIX + pool: ""}

    def select_pools(self, pools: Sequence[str]) -> str:
        """A label selector cannot ask for one of several keys."""
        return ROLE_PREFIX + pools[0] if len(pools) == 1 else ""

    def pool_of(self, node: Object) -> str | None:
        """A master is in no other pool (machine-config-operator, pkg/helpers). A role need not be a pool."""
        roles = [role for role in roles_of(node) if role not in ("worker", "control-plane")]
        if "master" in roles:
            return "master"
        return next((role for role in roles if len(roles) == 1 or role in self._pools), None)

    @cached_property
    def _pools(self) -> set[str]:
        return set(map(name_of, self.client.stream(CONFIG_POOL, metadata_only=True)))

    def coming_nodes(self, task: Task, nodes: Iterable[Object]) -> list[Object]:
        earlier = Earlier(task)
        sets = (change.after for change in task.earlier if change.target.startswith(f"{MACHINE_SET.kind} "))
        templates = (written(one, "spec.template.spec") for one in sets if written(one, "spec.replicas"))
        planned = [{"metadata": {}, "spec": {"taints": template.get("taints")}} for template in templates]
        return [*filter(None, (earlier.leaves(NODE, name_of(node), node) for node in nodes)), *planned]
