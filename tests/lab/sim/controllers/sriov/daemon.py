"""The SR-IOV config daemon and the device plugin on each node.

Paths are in openshift/sriov-network-operator. Both tolerate every taint (bindata/manifests/daemon/daemonset.yaml and
plugins/sriov-device-plugin.yaml).
"""

import itertools
from dataclasses import dataclass, field

from ...engine import Controller
from ...kinds import NODE, POD
from ...objects import deleting, dig, name_of
from ...olm import running_in
from ...sriov import CONFIG, DRAIN_STATE, NODE_STATE, PACKAGE, plugin_resources, policies_for, render
from . import pausing

_MELLANOX = {"vendor": "15b3", "deviceID": "1018", "driver": "mlx5_core"}
_PLUGIN = {"app": "sriov-device-plugin"}


@dataclass
class Daemon:
    nics: list  # discovered once (pkg/platform/openstack/openstack.go, Init)
    applied: list = field(default_factory=list)
    offered: set = field(default_factory=set)
    vfio: set = field(default_factory=set)  # the addresses that are bound to vfio-pci


class Daemons(Controller):
    delays = {  # noqa: RUF012
        "sriov.discover": 0.2,
        "sriov.notice": 0.3,
        "sriov.drain": 0.3,
        "sriov.apply": 0.1,
        "sriov.plugin": 0.2,
    }

    def start(self):
        self._daemons, self._serial = {}, itertools.count(int(self.now()))

    def reconcile(self):
        namespace = running_in(self.guest, PACKAGE)
        config = namespace and self.guest.get(CONFIG, "default", namespace)
        states = self.guest.list(NODE_STATE, namespace) if config and not deleting(config) else []
        for name in self._daemons.keys() - set(map(name_of, states)):
            self._offer(self.cluster.nodes.get(name), self._daemons.pop(name), {})
        for state in states:
            machine, node = self.cluster.nodes.get(name_of(state)), self.guest.get(NODE, name_of(state))
            if machine and machine.running and node:
                with self.isolated():
                    self._run(config, state, machine, node)

    def _run(self, config, state, machine, node):
        """pkg/daemon/daemon.go, Reconcile."""
        name = machine.name
        if name not in self._daemons:
            if not self.due("sriov.discover", name):
                return
            self._daemons[name] = Daemon([_discovered(nic, machine.knob("mellanox")) for nic in machine.nics])
        daemon, wanted = self._daemons[name], dig(state, "spec", "interfaces", default=[])
        if not dig(state, "status", "interfaces"):
            self._report(state, daemon, "Succeeded")
        elif wanted == daemon.applied:
            self._finish(state, daemon, node)
            self._advertise(config, daemon, machine, node)
        elif self.due("sriov.notice", name):  # until then the old Succeeded stays
            if self._needs_drain(config, daemon, wanted, machine) and not self._drain(state, daemon, node):
                return
            self._apply(config, state, daemon, machine, wanted)

    def _report(self, state, daemon, sync, error=None):
        nics = [{**nic, "driver": "vfio-pci"} if nic["pciAddress"] in daemon.vfio else nic for nic in daemon.nics]
        status = {"interfaces": nics, "syncStatus": sync, **({"lastSyncError": error} if error else {})}
        self.guest.set_status(NODE_STATE, state, status)

    def _needs_drain(self, config, daemon, wanted, machine):
        """pkg/plugins/virtual/virtual_plugin.go, needDrainNode."""
        released = {it["pciAddress"] for it in daemon.applied} - {it["pciAddress"] for it in wanted}
        needed = machine.knob("sriov_drains") or (released and self.cluster.release >= (4, 22))
        return needed and not dig(config, "spec", "disableDrain")

    def _drain(self, state, daemon, node):
        """Evicts only the pods that have a device."""
        self._report(state, daemon, "InProgress")
        if not pausing.pause(self.cluster, node):
            return False
        self.guest.update(NODE_STATE, state, {"metadata": {"annotations": {DRAIN_STATE: "Draining"}}})
        self.guest.update(NODE, node, {"spec": {"unschedulable": True}})
        for pod in self.guest.list(POD):
            limits = (key for it in pod["spec"]["containers"] for key in dig(it, "resources", "limits", default=()))
            if pod["spec"].get("nodeName") == name_of(node) and any(key.startswith("openshift.io/") for key in limits):
                self.guest.remove(POD, pod)
        return self.due("sriov.drain", name_of(node))

    def _apply(self, config, state, daemon, machine, wanted):
        """Ends with a restart of the device plugin (pkg/daemon/daemon.go, apply)."""
        error = machine.knob("sriov_error") or (any(it["numVfs"] > 1 for it in wanted) and "NumVfs > 1")
        if error and self.cluster.release <= (4, 18):
            self._report(state, daemon, "Failed", error)
            return
        self._report(state, daemon, "InProgress")
        if not error and self.due("sriov.apply", machine.name):
            daemon.applied, self.wake_at = wanted, self.now()
            self._bind(daemon)
            self._offer(machine, daemon, {})
            for pod in self._plugins(config, machine):
                self.guest.remove(POD, pod, grace=0)

    def _bind(self, daemon):
        """Up to 4.21 a NIC that no policy names keeps its driver (virtual_plugin.go, syncNodeStateVirtual).

        Later it gets the kernel's back (pkg/host/internal/sriov/sriov.go, ConfigSriovDevicesVirtual).
        """
        types = {it["pciAddress"]: it["vfGroups"][0]["deviceType"] for it in daemon.applied}
        kept = daemon.vfio - types.keys() if self.cluster.release < (4, 22) else set()
        daemon.vfio = kept | {address for address, device in types.items() if device == "vfio-pci"}

    def _finish(self, state, daemon, node):
        if dig(state, "metadata", "annotations", DRAIN_STATE) != "Idle":
            self.guest.update(NODE, node, {"spec": {"unschedulable": None}})
            self.guest.update(NODE_STATE, state, {"metadata": {"annotations": {DRAIN_STATE: "Idle"}}})
            pausing.resume(self.cluster, node)
        self._report(state, daemon, "Succeeded")

    def _plugins(self, config, machine):
        pods = self.guest.list(POD, config["metadata"]["namespace"], _PLUGIN)
        return [pod for pod in pods if pod["spec"]["nodeName"] == machine.name]

    def _advertise(self, config, daemon, machine, node):
        """The plugin runs only on a node that has a resource. It reads a new one when an apply restarts it."""
        namespace = config["metadata"]["namespace"]
        policies = policies_for(self.guest, namespace, node)
        if render(policies, {"status": {"interfaces": daemon.nics}}) != daemon.applied:
            return
        resources = plugin_resources(policies, daemon.nics)
        counts = {name: 0 if machine.knob("sriov_skipped") else len(found) for name, found in resources.items()}
        if not counts:
            self._offer(machine, daemon, {})
        if counts and self.due("sriov.plugin", machine.name):
            if not self._plugins(config, machine):
                spec = {
                    "nodeName": machine.name,
                    "containers": [{"name": "plugin", "image": "registry.invalid/plugin"}],
                }
                name = f"sriov-device-plugin-{next(self._serial):x}"
                self.guest.create(POD, POD.new(name, namespace, _PLUGIN, owner=config, spec=spec))
            self._offer(machine, daemon, counts)

    def _offer(self, machine, daemon, counts):
        """A resource that has gone reads "0"."""
        for resource in daemon.offered | counts.keys() if machine else ():
            machine.set_resource(resource, counts.get(resource, 0))
        daemon.offered |= counts.keys()


def _discovered(nic, mellanox):
    """pkg/platform/openstack/openstack.go, DiscoverSriovDevices. It lists the primary NIC too."""
    return {
        "name": nic.name,
        "mac": nic.mac,
        "pciAddress": nic.pci_address,
        "netFilter": f"openstack/NetworkID:{nic.network_id}",
        "totalvfs": 1,
        "numVfs": 1,
        "vendor": nic.vendor,
        "deviceID": nic.device_id,
        "driver": nic.driver,
        **(_MELLANOX if mellanox and nic.vnic_type != "normal" else {}),
    }
