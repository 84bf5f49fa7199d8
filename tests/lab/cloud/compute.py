"""Nova's conductor, scheduler and computes. They share the API's process, since their message bus is in memory."""

import json
import threading
import time
import types
import uuid

from nova import context, objects, service
from nova.compute import manager, rpcapi
from nova.pci import utils as pci_utils
from nova.virt import fake
from oslo_messaging._drivers import impl_fake

from . import hardware


def _node_id(name):
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, name))


def _cell(index):
    size = hardware.SHARED_THREADS + hardware.DEDICATED_THREADS
    threads = range(index * size, (index + 1) * size)
    return objects.NUMACell(
        id=index,
        socket=index,
        cpuset=set(threads[: hardware.SHARED_THREADS]),
        pcpuset=set(threads[hardware.SHARED_THREADS :]),
        siblings=[{first, first + 1} for first in threads[::2]],
        pinned_cpus=set(),
        cpu_usage=0,
        memory=sum(hardware.GIB_BY_PAGE_KIB.values()) * 1024,
        memory_usage=0,
        mempages=[
            objects.NUMAPagesTopology(size_kb=kib, total=(gib << 20) // kib, used=0, reserved=0)
            for kib, gib in hardware.GIB_BY_PAGE_KIB.items()
        ],
        network_metadata=objects.NetworkMetadata(physnets=set(), tunneled=False),
    )


def _virtual_functions():
    for cell in range(hardware.CELLS):
        for port, product in enumerate(hardware.VF_PRODUCTS.values()):
            bus = f"0000:{0x80 + 0x10 * cell + port:02x}"
            for number in range(hardware.VFS):
                address = f"{bus}:{1 + number // 8:02x}.{number % 8}"
                yield {
                    "dev_id": "pci_" + address.replace(":", "_").replace(".", "_"),
                    "address": address,
                    "parent_addr": f"{bus}:00.0",
                    "numa_node": cell,
                    "vendor_id": hardware.VF_VENDOR,
                    "product_id": product,
                    "label": f"label_{hardware.VF_VENDOR}_{product}",
                    "dev_type": "type-VF",
                }


class LabDriver(fake.FakeDriver):
    vcpus = 64
    memory_mb = hardware.CELLS * sum(hardware.GIB_BY_PAGE_KIB.values()) * 1024
    local_gb = 8000
    capabilities = {**fake.FakeDriver.capabilities, "supports_pcpus": True}  # noqa: RUF012

    def get_host_ip_addr(self):
        return "127.0.0.1"

    def get_nodenames_by_uuid(self, refresh=False):
        return {_node_id(name): name for name in self.get_available_nodes()}

    def get_available_resource(self, nodename):
        resources = {**super().get_available_resource(nodename), "uuid": _node_id(nodename)}
        if nodename in hardware.NFV_HOSTS:
            topology = objects.NUMATopology(cells=[_cell(index) for index in range(hardware.CELLS)])
            resources["numa_topology"] = topology._to_json()
            resources["pci_passthrough_devices"] = json.dumps(list(_virtual_functions()))
        return resources

    def update_provider_tree(self, provider_tree, nodename, allocations=None):
        super().update_provider_tree(provider_tree, nodename, allocations)
        if nodename in hardware.NFV_HOSTS:
            total = hardware.CELLS * hardware.DEDICATED_THREADS
            pcpus = {"total": total, "max_unit": total, "min_unit": 1, "step_size": 1, "reserved": 0}
            inventory = {**provider_tree.data(nodename).inventory, "PCPU": {**pcpus, "allocation_ratio": 1.0}}
            provider_tree.update_inventory(nodename, inventory)
            provider_tree.add_traits(nodename, "HW_CPU_HYPERTHREADING")


def _wake_listeners_on_delivery():
    """Each listener of the bus in memory would otherwise look at its queue twenty times a second."""
    signals, deliver = {}, impl_fake.FakeExchange.deliver_message

    def deliver_and_wake(*arguments, **options):
        deliver(*arguments, **options)
        for signal in list(signals.values()):
            signal.set()

    def pause(_seconds):
        signal = signals.setdefault(threading.get_ident(), threading.Event())
        signal.wait(1)
        signal.clear()  # the listener looks at its queue next, so no message is missed

    impl_fake.FakeExchange.deliver_message = deliver_and_wake
    impl_fake.time = types.SimpleNamespace(time=time.time, sleep=pause)


def start():
    """Returns the services, which run for as long as the caller holds them."""
    _wake_listeners_on_delivery()
    fake.LabDriver = LabDriver
    # The first two read sysfs, and the third allows one compute to a process.
    pci_utils.get_mac_by_pci_address = lambda *_, **__: "02:00:00:00:00:01"
    pci_utils.get_vf_num_by_pci_address = lambda address: int(address[-1])
    manager.ComputeManager._ensure_existing_node_identity = lambda *_: None
    services = [
        service.Service.create(binary=f"nova-{topic}", topic=topic, host="lab") for topic in ("conductor", "scheduler")
    ]
    topics = {"topic": rpcapi.RPC_TOPIC, "topic_alt": rpcapi.RPC_TOPIC_ALT}
    services += [service.Service.create(binary="nova-compute", host=host, **topics) for host in hardware.HOSTS]
    for each in services:
        each.start()
    objects.host_mapping.discover_hosts(context.get_admin_context())
    return services
