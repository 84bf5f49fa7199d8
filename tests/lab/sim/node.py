"""A booted server: what its kernel and kubelet make of its hardware and its payload."""

import re
import uuid

from . import kubelet_config
from .formats import Invalid, cpus_in, page_kib
from .hardware import Hardware, nics_of
from .kernel import Kernel
from .objects import merged

PAGE_SIZES_KIB = (2048, 1048576)
_KEPT_FREE_KIB = 1048576  # of each NUMA cell, which huge pages cannot take
# The networks for documentation, and then some of those for benchmarks (RFC 2544). Nothing is sent to them.
_NETWORKS = ("192.0.2", "203.0.113", "198.51.100", *(f"198.18.{third}" for third in range(8)))
_ADDRESSES = [f"{network}.{host}" for network in _NETWORKS for host in range(10, 255)]


def free_address(nodes):
    taken = {node.address for node in nodes}
    return next(address for address in _ADDRESSES if address not in taken)


class SimNode:
    def __init__(self, cluster, name, pool, server, address, payload, hardware=None):
        self.cluster, self.name, self.pool, self.server, self.address = cluster, name, pool, server, address
        self.hardware = hardware or Hardware(server.flavor, cluster.engine.knob("cpu_vendor", "intel"))
        self.nics = nics_of(server)
        self.zone = "nova"
        self.resources = {}
        self.unpacked = {}  # name: text, of the TuneD profiles on its disk
        self.recommended = None  # the profile that TuneD was told to run
        self.pods = {}  # uid: RunningPod
        self.revision = self.boots = 0
        self.boot(payload)

    def boot(self, payload):
        self.boots += 1
        self.payload, self.settings = payload, payload.settings
        self.boot_id = str(uuid.uuid5(uuid.UUID(self.server.id), str(self.boots)))
        self.booted_at = self.cluster.engine.now()
        smt = "nosmt" not in self.settings.kernel_args
        self.online = [
            cpu for cpu in self.hardware.cpus if (smt or not cpu.thread) and cpu.id not in self.settings.offline
        ]
        self.kernel = Kernel(self.settings, sum(self.hardware.memory_kib.values()))
        self.tuning = self.sysctl_plugin = None  # what TuneD has applied
        self.ready = False
        self.running = self._kubelet_starts()
        self.changed()

    def shut_down(self):
        self.running = self.ready = False
        self.changed()

    def changed(self):
        self.revision += 1
        self.cluster.nodes_changed()

    def set_resource(self, name, count):
        """What a device plugin reports. None takes the resource away."""
        if self.resources.get(name) != count:
            self.resources = merged(self.resources, {name: count})
            self.changed()

    def knob(self, name):
        return self.cluster.engine.knob_for(name, self.name, self.pool)

    @property
    def kubelet_config(self):
        return kubelet_config.running(merged(self.settings.kubelet, self.knob("kubelet_config") or {}))

    @property
    def online_ids(self):
        return frozenset(cpu.id for cpu in self.online)

    @property
    def reserved(self):
        return cpus_in(str(self.kubelet_config.get("reservedSystemCPUs", "")))

    def siblings(self, cpu):
        return [other.id for other in self.online if (other.socket, other.core) == (cpu.socket, cpu.core)]

    def _kubelet_starts(self):
        """kubernetes/kubernetes cmd/kubelet/app/server.go, getReservedCPUs, wants every reserved CPU to exist."""
        try:
            return self.reserved <= self.online_ids and kubelet_config.starts(self.kubelet_config)
        except Invalid:
            return False

    @property
    def memory_kib(self):
        """By cell. The crash kernel's comes off the first."""
        return {cell: kib - self.kernel.crash_kib * (cell == 0) for cell, kib in self.hardware.memory_kib.items()}

    @property
    def default_page_kib(self):
        sizes = [arg.partition("=")[2] for arg in self.settings.kernel_args if arg.startswith("default_hugepagesz=")]
        return page_kib(sizes[0]) if sizes else 2048

    def _pages_at_boot(self, cells):
        """torvalds/linux mm/hugetlb.c ignores a second default size, and a second count for a size."""
        counts, size = {}, self.default_page_kib
        for key, _, value in (arg.partition("=") for arg in self.settings.kernel_args):
            if key == "hugepagesz":
                size = page_kib(value)
            elif key != "hugepages" or (
                size in counts and (size != self.default_page_kib or any(counts[size].values()))
            ):
                continue
            elif value.isdigit():
                counts[size] = {cell: len(range(cell, int(value), len(cells))) for cell in cells}
            else:
                counts[size] = {int(cell): int(count) for cell, count in re.findall(r"(\d+):(\d+)", value)}
        return {(cell, size): count for size, by_cell in counts.items() for cell, count in by_cell.items()}

    @property
    def huge_pages(self):
        """{(cell, KiB): count}. The kernel spreads its arguments' pages, then units set a cell's, while they fit."""
        cells = list(self.hardware.memory_kib)
        wanted = {**self._pages_at_boot(cells), **self.settings.cell_pages}
        short = self.knob("huge_pages_short") or {}
        pages = {}
        for cell in cells:
            room = self.memory_kib[cell] - _KEPT_FREE_KIB
            for size in reversed(PAGE_SIZES_KIB):
                count = min(wanted.get((cell, size), 0), room // size)
                pages[cell, size] = max(0, min(count, short["count"]) if short.get("node") == cell else count)
                room -= pages[cell, size] * size
        return pages
