"""The virtual machine that Nova makes of a flavor (openstack/nova, nova/virt/hardware.py)."""

from dataclasses import dataclass

from .formats import cpus_in


@dataclass(frozen=True)
class Cpu:
    id: int
    socket: int
    core: int  # within its socket
    thread: int
    cell: int


@dataclass
class Nic:
    name: str
    network_id: str
    vnic_type: str
    mac: str
    pci_address: str
    vendor: str
    device_id: str
    driver: str


def _shape(flavor):
    """Sockets, cores and threads: most of the flavor's wishes, then as many sockets as possible."""
    parts, count = ("sockets", "cores", "threads"), flavor.vcpus
    wished = [int(flavor.extra_specs.get(f"hw:cpu_{part}", 0)) for part in parts]
    most = [int(flavor.extra_specs.get(f"hw:cpu_max_{part}", count)) for part in parts]
    divisors = [number for number in range(1, count + 1) if count % number == 0]
    shapes = [(a, b, count // (a * b)) for a in divisors for b in divisors if count % (a * b) == 0]
    allowed = [shape for shape in shapes if all(have <= limit for have, limit in zip(shape, most))]
    return max(allowed, key=lambda shape: (sum(a == b for a, b in zip(shape, wished)), shape[0] * shape[1], shape[0]))


def _nova_cpus(text):
    items = text.replace(" ", "").split(",")
    excluded = cpus_in(",".join(item[1:] for item in items if item.startswith("^")))
    return cpus_in(",".join(item for item in items if not item.startswith("^"))) - excluded


class Hardware:
    def __init__(self, flavor, vendor="intel"):
        specs = flavor.extra_specs
        self.flavor, self.vendor = flavor, vendor
        cells = range(int(specs.get("hw:numa_nodes", 1)))
        if "hw:numa_cpus.0" in specs:
            cell_of = {cpu: cell for cell in cells for cpu in _nova_cpus(specs[f"hw:numa_cpus.{cell}"])}
        else:
            cell_of = {cpu: cpu * len(cells) // flavor.vcpus for cpu in range(flavor.vcpus)}
        _sockets, cores, threads = _shape(flavor)
        self.cpus = [
            Cpu(cpu, cpu // (cores * threads), cpu // threads % cores, cpu % threads, cell_of[cpu])
            for cpu in range(flavor.vcpus)
        ]
        # The firmware and the kernel's own tables take a share that MemTotal never shows.
        self.memory_kib = {
            cell: int(specs.get(f"hw:numa_mem.{cell}", flavor.ram // len(cells))) * 1000 for cell in cells
        }


def nics_of(server):
    return [
        Nic(
            f"enp{3 + index}s0",
            port.network_id,
            port.vnic_type,
            port.mac,
            f"0000:{3 + index:02x}:00.0",
            *(("8086", "154c", "iavf") if port.vnic_type.startswith("direct") else ("1af4", "1000", "virtio-pci")),
        )
        for index, port in enumerate(server.ports)
    ]
