"""The kubelet's static CPU policy, and the CFS quotas that follow from it.

kubernetes/kubernetes pkg/kubelet/cm: cpumanager/policy_static.go gives CPUs and refuses a pod, and helpers_linux.go
works out the quotas. From 1.33 pod_container_manager_linux.go lifts that of a pod with exclusive CPUs.
"""

import hashlib
import math
from dataclasses import dataclass, field

from ...formats import quantity
from ...kubelet_config import GO_TRUE
from ...objects import annotations_of, dig

PERIOD = 100000


class Rejected(Exception):
    def __init__(self, reason, message):
        super().__init__(message)
        self.reason, self.message = reason, message


def millicores(container, side):
    given = dig(container, "resources", side, "cpu") or (
        side == "requests" and dig(container, "resources", "limits", "cpu")
    )
    return math.ceil(quantity(given or 0) * 1000)


def is_sidecar(container):
    return container.get("restartPolicy") == "Always"


def qos_of(pod):
    if dig(pod, "status", "qosClass"):
        return pod["status"]["qosClass"]
    containers = pod["spec"]["containers"] + pod["spec"].get("initContainers", [])
    pairs = [
        [quantity(dig(each, "resources", side, name, default=0)) for side in ("requests", "limits")]
        for each in containers
        for name in ("cpu", "memory")
    ]
    if not any(map(any, pairs)):
        return "BestEffort"
    return "Guaranteed" if all(limit and request in (0, limit) for request, limit in pairs) else "Burstable"


@dataclass
class RunningPod:
    pod: dict
    boot_id: str
    since: float
    cpus: dict = field(default_factory=dict)  # container name: its exclusive CPUs
    blocked: tuple = ()  # why no container runs: (reason, message)

    @property
    def qos(self):
        return qos_of(self.pod)

    @property
    def containers(self):
        """Those that keep running."""
        return [*filter(is_sidecar, self.pod["spec"].get("initContainers", ())), *self.pod["spec"]["containers"]]

    def container_id(self, name):
        return hashlib.sha256(f"{self.pod['metadata']['uid']}/{name}/{self.boot_id}".encode()).hexdigest()

    def disables(self, feature):
        """As cri-o/cri-o internal/runtimehandlerhooks/high_performance_hooks_linux.go acts on an annotation."""
        asked = annotations_of(self.pod).get(f"{feature}.crio.io") in ("disable", "true")
        return asked and bool(self.cpus) and self.pod["spec"].get("runtimeClassName", "").startswith("performance-")

    def quotas(self, node):
        """The pod's quota, and each container's by name; None is unlimited."""
        config = node.kubelet_config
        gated = dig(config, "featureGates", "DisableCPUQuotaWithExclusiveCPUs", default=True)
        lifts = (gated and int(node.payload.version.split(".")[1]) >= 20) or self.disables("cpu-quota")
        whole = millicores(self.pod["spec"], "limits")
        limits = {each["name"]: millicores(each, "limits") for each in self.containers}
        sidecars, total, bounded = 0, sum(limits.values()), all(limits.values())
        for each in self.pod["spec"].get("initContainers", ()):
            limit = millicores(each, "limits")
            total, bounded = max(total, sidecars + limit), bounded and limit + sidecars > 0
            sidecars += limit * is_sidecar(each)

        def quota(limit):  # systemd rounds up to a whole percent
            return math.ceil(limit / 10) * PERIOD // 100 if limit and config["cpuCFSQuota"] else None

        own = {name: None if lifts and name in self.cpus else quota(limit or whole) for name, limit in limits.items()}
        pod_limit = whole or total * bounded
        overhead = math.ceil(quantity(dig(self.pod, "spec", "overhead", "cpu", default=0)) * 1000)
        return None if lifts and self.cpus else quota(pod_limit and pod_limit + overhead), own


def held_cpus(node):
    return {cpu for running in list(node.pods.values()) for cpus in running.cpus.values() for cpu in cpus}


def assign_cpus(node, running):
    config = node.kubelet_config
    if config["cpuManagerPolicy"] != "static" or running.qos != "Guaranteed" or running.pod["spec"].get("resources"):
        return
    reusable = frozenset()
    for container in running.pod["spec"].get("initContainers", []) + running.pod["spec"]["containers"]:
        count, fraction = divmod(millicores(container, "requests"), 1000)
        if count and not fraction:
            taken = node.reserved | held_cpus(node) | {cpu for cpus in running.cpus.values() for cpu in cpus}
            cpus = running.cpus[container["name"]] = _take(node, config, count, taken - reusable, reusable)
            reusable = reusable - cpus if container in running.containers else reusable | cpus


def _take(node, config, count, taken, reusable):
    """An init container's CPUs are `reusable`. They hold the next container to their cell, but are not free."""
    threads = len(node.siblings(node.online[0]))
    free = [cpu for cpu in node.online if cpu.id not in taken]
    whole = [cpu for cpu in free if taken.isdisjoint(node.siblings(cpu))]
    cells = [[cpu for cpu in free if cpu.cell == cell] for cell in node.hardware.memory_kib]
    fitting = [cell for cell in cells if len(cell) >= count and reusable <= {cpu.id for cpu in cell}]
    if not fitting and config["topologyManagerPolicy"] == "single-numa-node":
        raise Rejected(
            "TopologyAffinityError", "Pod was rejected: Resources cannot be allocated with Topology locality"
        )
    if dig(config, "cpuManagerPolicyOptions", "full-pcpus-only") in GO_TRUE:
        if count % threads:
            fault = f"requested {count} cpus not multiple cpus per core = {threads}"
        else:
            unused = len(whole) - len(reusable)
            fault = count > unused and f"not enough free physical CPUs: available physical CPUs = {unused}"
        if fault:
            raise Rejected("SMTAlignmentError", f"Pod was rejected: SMT Alignment Error: {fault}")
        free = whole
    if count > len(free):
        cause = f"not enough cpus available to satisfy request: requested={count}, available={len(free)}"
        raise Rejected("UnexpectedAdmissionError", f"Pod was rejected: Allocate failed due to {cause}")
    candidates = [cpu for cpu in fitting[0] if cpu in free] if fitting else free
    cores = [cpu for cpu in candidates if cpu in whole][: count - count % threads]
    rest = sorted((cpu for cpu in candidates if cpu not in cores), key=lambda cpu: cpu in whole)
    return frozenset(cpu.id for cpu in (cores + rest)[:count])
