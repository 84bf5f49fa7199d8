"""One standalone cluster, as its controllers see it. `management` and `guest` are the same store."""

import uuid
from dataclasses import dataclass

from ..cloud import MACHINE_NETWORK, Flavor, Port, Server
from ..cluster import DEFAULT_RELEASE, Cluster
from ..hardware import Cpu, Hardware
from ..kinds import CLUSTER_VERSION, INFRASTRUCTURE, NODE, POD
from ..names import NODE_ROLE
from ..node import SimNode, free_address
from ..objects import dig


@dataclass(frozen=True)
class Host:
    """A computer that no Machine stands for. Each socket is a NUMA node; `cores` is for each socket, `ram` in MiB."""

    name: str
    roles: tuple = ("worker",)
    sockets: int = 1
    cores: int = 4
    threads: int = 2
    ram: int = 32768

    def server(self):
        identifier = uuid.uuid5(uuid.NAMESPACE_DNS, self.name)
        specs = {"hw:numa_nodes": self.sockets}
        flavor = Flavor("", self.sockets * self.cores * self.threads, self.ram, extra_specs=specs)
        mac = "52:54:00:" + identifier.bytes[:3].hex(":")
        return Server(str(identifier), flavor, (Port(MACHINE_NETWORK, "normal", mac),))

    def hardware(self, vendor):
        """Firmware lists the first thread of every core before any second one, unlike a hypervisor."""
        hardware, cores = Hardware(self.server().flavor, vendor), self.sockets * self.cores
        sockets = [cpu % cores // self.cores for cpu in range(cores * self.threads)]
        hardware.cpus = [Cpu(cpu, socket, cpu % self.cores, cpu // cores, socket) for cpu, socket in enumerate(sockets)]
        return hardware


class StandaloneCluster(Cluster):
    platform = "standalone"
    absent_groups = ("hypershift.openshift.io", "cluster.x-k8s.io", "infrastructure.cluster.x-k8s.io")
    hosted_cluster = None

    def __init__(self, engine, key, store, cloud, lab_dir=None, settings=None):
        super().__init__(engine, key, store, store, cloud, lab_dir, settings)
        self.hosts = {}  # name: Host
        self.instances = {}  # a Machine's name: Instance
        self.updates = {}  # a node's name: the Update that its daemon is making
        self.bootcmdline_ready = {}  # pool: the Tuned generations that its kernel arguments came from

    @property
    def version(self):
        return dig(self.guest.get(CLUSTER_VERSION, "version"), "status", "desired", "version", default=DEFAULT_RELEASE)

    @property
    def infrastructure(self):
        return dig(self.guest.get(INFRASTRUCTURE, "cluster"), "status", default={})

    @property
    def single_node(self):
        return self.infrastructure.get("controlPlaneTopology") == "SingleReplica"

    def add_host(self, host):
        self.hosts[host.name] = host
        self.nodes_changed()

    def join(self, name, pool, server, config, hardware=None):
        address = free_address(self.nodes.values())
        self.nodes[name] = SimNode(self, name, pool, server, address, config, hardware)
        return self.nodes[name]

    def power_off(self, name):
        """For good: the daemon does not bring the node back from a reboot."""
        if name in self.nodes:
            self.updates.pop(name, None)
            self.nodes[name].shut_down()

    def forget(self, name):
        if self.nodes.pop(name, None):
            self.nodes_changed()
        self.guest.remove(NODE, self.guest.get(NODE, name))
        for pod in self.guest.list(POD):
            if pod["spec"].get("nodeName") == name:
                self.guest.remove(POD, pod, grace=0)

    def identity(self, node):
        """A kubelet registers as a worker or a master, whatever pool's config it booted with.

        The units are in openshift/machine-config-operator, templates/{master,worker}/01-*-kubelet.
        """
        host = self.hosts.get(node.name)
        if not host:
            return {}
        labels = dict.fromkeys(
            (NODE_ROLE + "worker", "node.kubernetes.io/instance-type", "topology.kubernetes.io/zone")
        )
        labels.update({NODE_ROLE + role: "" for role in host.roles})
        spec = {"providerID": None}
        if "worker" not in host.roles:
            spec["taints"] = [{"key": NODE_ROLE + "master", "effect": "NoSchedule"}]
        return {"metadata": {"labels": labels}, "spec": spec}
