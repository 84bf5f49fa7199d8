"""The two ways to a node's cgroups: its files, and the Kubernetes API."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..._core.plan import in_parallel
from ..._core.problems import Failure, Problems
from ..._kube.client import Client
from ..._model.objects import Object, name_of
from ..._node.files import NodeFiles
from ..._node.kubelet import LocalKubelet
from ..._node.readings import last_reading
from ..._node.remote import REACH_KUBELET, read_configz, read_kubelet
from ..._node.selection import PARALLEL_NODES, kubelet_version, pods_on
from .cadvisor import CadvisorCgroups
from .containers import Container, running_containers
from .pinning import Kubelet, parse_version
from .scan import NodeScan, unknown
from .sysfs import SysfsCgroups

_SETTLING_SECONDS = 4


def scan_files(
    files: NodeFiles,
    containers: list[Container],
    config: Mapping[str, Any] | None,
    version: tuple[int, int] | None,
    problems: Problems,
    sample: bool = False,
) -> NodeScan:
    local = LocalKubelet(files)
    if config is None:
        try:
            config = local.config()
        except Failure as failure:
            problems.warn("kubelet_config", None, str(failure), "Without it, a finding may lack its cause")
    files.yaml.require_all()
    kubelet, cgroups = Kubelet(config, version, local.state()), SysfsCgroups(files)
    scan = NodeScan(None)
    for container in containers:
        scan.add(container, cgroups, kubelet)
    # `pods` may be a whole cluster's. This node is the one whose containers are here.
    here = {row["node"] for row in scan.rows if row["cgroup"]}
    scan.rows = [row for row in scan.rows if not here or row["node"] is None or row["node"] in here or None in here]
    # On the node itself, a pod without a cgroup has ended since the controller listed it. A saved tree may lack it.
    if here and not files.root:
        scan.drop_absent(container for container in scan.absent if container.uid not in cgroups.pods)
    if sample:
        scan.start_sample(cgroups, lambda: cgroups)
    return scan


def scan_cluster(client: Client, nodes: list[Object], namespaces: Sequence[str] | None, sample: bool) -> list[NodeScan]:
    """Only the nodes that run one of the pods are asked."""
    containers: dict[str, list[Container]] = defaultdict(list)
    for pod in pods_on(client, name_of(nodes[0]) if len(nodes) == 1 else None, namespaces):
        containers[pod["spec"]["nodeName"]] += running_containers(pod)
    return in_parallel(
        lambda node: _scan_node(client, node, containers[name_of(node)], namespaces, sample), nodes, PARALLEL_NODES
    )


def _scan_node(
    client: Client, node: Object, containers: list[Container], namespaces: Sequence[str] | None, sample: bool
) -> NodeScan:
    name = name_of(node)

    def running() -> list[Container]:
        return [container for pod in pods_on(client, name, namespaces) for container in running_containers(pod)]

    def read() -> CadvisorCgroups:
        return CadvisorCgroups(read_kubelet(client, name, "metrics/cadvisor"))

    scan = NodeScan(name)
    if not containers:
        return scan
    try:
        known = last_reading(client, node)
        config = known.config if known and isinstance(known.config, Mapping) else read_configz(client, name)
        cgroups = read()
    except Failure as failure:
        rows = [unknown(container, "the node's kubelet could not be read", REACH_KUBELET) for container in containers]
        return NodeScan(name, rows, unreachable=str(failure))
    kubelet = Kubelet(config, parse_version(kubelet_version(node)))
    for container in containers:
        scan.add(container, cgroups, kubelet)
    if scan.absent:
        # On a healthy node, a pod's status lags a container's end, and cAdvisor lags its start.
        time.sleep(min(client.retry_timeout, _SETTLING_SECONDS))
        staying = {container.id for container in running() if not container.terminating}
        scan.drop_absent(container for container in scan.absent if container.id not in staying)
    if scan.absent:
        with suppress(Failure):  # they then stay unknown
            cgroups, late = read(), list(scan.absent)
            scan.drop_absent(late)
            for container in late:
                scan.add(container, cgroups, kubelet)
    if sample:
        scan.start_sample(cgroups, read)
    return scan
