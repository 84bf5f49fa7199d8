"""Each kubelet registers its Node and keeps the Node's status."""

import math

from ...engine import Controller
from ...formats import binary, quantity
from ...kinds import NODE
from ...node import PAGE_SIZES_KIB
from ...objects import dig, merged, with_condition

KUBELET_PORT = 10250
_NOT_READY = {"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}
_PRESSURES = {
    "MemoryPressure": "KubeletHasSufficientMemory",
    "DiskPressure": "KubeletHasNoDiskPressure",
    "PIDPressure": "KubeletHasSufficientPID",
}


def kubelet_minor(node):
    return int(node.payload.version.split(".")[1]) + 13


def kubelet_version(node):
    return f"v1.{kubelet_minor(node)}.3"


def kernel_version(node):
    return "5.14.0-570.45.1.el9_6.x86_64" + ("+rt" if node.settings.realtime else "")


def resources(node):
    """Capacity and allocatable.

    In kubernetes/kubernetes pkg/kubelet, cm/node_container_manager_linux.go adds up what is kept back, and
    nodestatus/setters.go takes the huge pages off the memory.
    """
    config, pages = node.kubelet_config, node.huge_pages
    kept = [config.get(key) or {} for key in ("kubeReserved", "systemReserved")]
    page_kib = {
        size: size * sum(count for (_, each), count in pages.items() if each == size) for size in PAGE_SIZES_KIB
    }
    memory, disk = sum(node.memory_kib.values()), max(node.hardware.flavor.disk, 20) * 1000**2
    both = {f"hugepages-{binary(size)}": binary(total) for size, total in page_kib.items()}
    both.update({name: str(count) for name, count in node.resources.items()}, pods=str(config["maxPods"]))
    millicores = int(1000 * (len(node.online) - (len(node.reserved) or sum(quantity(k.get("cpu", 0)) for k in kept))))
    eviction = str(dig(config, "evictionHard", "memory.available", default=0))
    reserved = sum(quantity(k.get("memory", 0)) for k in kept) + (0 if "%" in eviction else quantity(eviction))
    capacity = {**both, "cpu": str(len(node.online)), "memory": binary(memory), "ephemeral-storage": binary(disk)}
    allocatable = {
        **both,
        "cpu": f"{millicores}m" if millicores % 1000 else str(millicores // 1000),
        "memory": binary(max(memory - sum(page_kib.values()) - math.ceil(reserved / 1024), 0)),
        "ephemeral-storage": binary(disk * 9 // 10),
    }
    return capacity, allocatable


class NodeStatus(Controller):
    delays = {"kubelet.ready": 0.3}  # noqa: RUF012

    def start(self):
        self._posted = {}

    def reconcile(self):
        self._posted = {name: state for name, state in self._posted.items() if name in self.cluster.nodes}
        for name, node in self.cluster.nodes.items():
            can_be_ready = node.running and not node.knob("not_ready")
            if node.ready != can_be_ready and (node.ready or self.due("kubelet.ready", name)):
                node.ready = can_be_ready
                node.changed()
            live, state = self.guest.get(NODE, name), (node.revision, self.engine.knobs)
            if (live or node.running) and (not live or self._posted.get(name) != state):
                with self.isolated():
                    self._post(node, live or self._register(node))
                    self._posted[name] = state

    def _register(self, node):
        labels = {
            "kubernetes.io/arch": "amd64",
            "kubernetes.io/os": "linux",
            "kubernetes.io/hostname": node.name,
            "node-role.kubernetes.io/worker": "",
            "node.kubernetes.io/instance-type": node.server.flavor.name,
            "node.openshift.io/os_id": "rhel",
            "topology.kubernetes.io/zone": node.zone,
        }
        spec = {"providerID": f"openstack:///{node.server.id}", "taints": [_NOT_READY]}
        manifest = NODE.new(node.name, None, labels, spec=spec, status=self._status(node, None))
        return self.guest.create(NODE, merged(manifest, self.cluster.identity(node)))

    def _conditions(self, node, live):
        conditions, now = dig(live, "status", "conditions", default=[]), self.now()
        for kind, reason in _PRESSURES.items():
            conditions = with_condition(conditions, now, kind, False, reason=reason)
        if not node.running:
            ready = ("Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.")
        elif node.ready:
            ready = (True, "KubeletReady", "kubelet is posting ready status")
        else:
            ready = (False, "KubeletNotReady", "container runtime network not ready: NetworkReady=false")
        return with_condition(conditions, now, "Ready", ready[0], reason=ready[1], message=ready[2])

    def _status(self, node, live):
        status = {**dig(live, "status", default={}), "conditions": self._conditions(node, live)}
        if node.running:
            status["capacity"], status["allocatable"] = resources(node)
            status["addresses"] = [
                {"type": "InternalIP", "address": node.address},
                {"type": "Hostname", "address": node.name},
            ]
            status["daemonEndpoints"] = {"kubeletEndpoint": {"Port": KUBELET_PORT}}
            status["nodeInfo"] = {
                "architecture": "amd64",
                "operatingSystem": "linux",
                "osImage": "Red Hat Enterprise Linux CoreOS 9.6",
                "kernelVersion": kernel_version(node),
                "kubeletVersion": kubelet_version(node),
                "kubeProxyVersion": "",
                "containerRuntimeVersion": f"cri-o://{kubelet_version(node)[1:]}",
                "bootID": node.boot_id,
                "machineID": node.server.id.replace("-", ""),
                "systemUUID": node.server.id,
            }
        return status

    def _post(self, node, live):
        live = self.guest.set_status(NODE, live, self._status(node, live))
        # The node lifecycle controller's job, which does not run here.
        taints = dig(live, "spec", "taints", default=[])
        if (_NOT_READY in taints) == node.ready:
            taints = [taint for taint in taints if taint != _NOT_READY] if node.ready else [*taints, _NOT_READY]
            metadata = {"resourceVersion": live["metadata"]["resourceVersion"]}
            self.guest.update(NODE, live, {"metadata": metadata, "spec": {"taints": taints or None}})
