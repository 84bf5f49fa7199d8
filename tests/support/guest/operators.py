"""python -m support.guest.operators LAB_DIR: the simulated MCO and Node Tuning Operator, with the guest as their node.

They work on a simulated double of the guest, whose kubelet is left out: the Node, its pods and all that is read through
the kubelet are the real guest's.
"""

import logging
import sys
import time
from pathlib import Path

from lab.layout import DEMO, Layout
from lab.sim.engine import Controller, Engine, discover
from lab.sim.hardware import Hardware
from lab.sim.remote import RemoteStore
from lab.sim.standalone.cluster import Host, StandaloneCluster
from support.guest import machine

_OPERATORS = ("machine_config", "node_tuning")


class _VirtualHost(Host):
    def hardware(self, vendor):
        """A hypervisor gives the threads of a core neighbouring numbers."""
        flavor = self.server().flavor
        flavor.extra_specs.update(machine.FLAVOR["extra_specs"])
        return Hardware(flavor, vendor)


class _Double(Controller):
    def start(self):
        self.cluster.add_host(_VirtualHost(machine.NAME, ("worker",), *machine.SHAPE, machine.FLAVOR["ram"]))

    def reconcile(self):
        for node in self.cluster.nodes.values():
            if node.ready != node.running:
                node.ready = node.running
                node.changed()


def main(folder):
    engine, entry = Engine(time.time), Layout(folder).read()["guests"][DEMO]
    store = RemoteStore(engine, entry["server"], entry["token"], entry["ca_file"])
    cluster = StandaloneCluster(engine, DEMO, store, None, folder, entry)
    for controller in [_Double, *(one for one in discover("standalone") if one.__module__.split(".")[3] in _OPERATORS)]:
        engine.add(controller(cluster))
    while True:
        engine.woken.clear()
        engine.woken.wait(max(0, min(engine.run_once() - time.time(), 1)))
        time.sleep(0.1)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    main(Path(sys.argv[1]))
