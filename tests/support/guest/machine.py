"""The virtual machine: its hardware, its two ways to the lab, and a shell in it."""

import contextlib
import os
import re
import shlex
import socket
from pathlib import Path

from lab.installing import LabError
from support import debian
from support.guest import disk

NAME = "guest-0"
SHAPE = SOCKETS, CORES, THREADS = 2, 3, 2  # each socket is a NUMA node
FLAVOR = {
    "vcpus": SOCKETS * CORES * THREADS,
    "ram": 8192,
    "extra_specs": {
        "hw:cpu_policy": "dedicated",
        "hw:numa_nodes": str(SOCKETS),
        "hw:cpu_sockets": str(SOCKETS),
        "hw:cpu_threads": str(THREADS),
    },
}
ADDRESS, API_ADDRESS = "192.0.2.15", "192.0.2.100:6443"  # they exist only inside QEMU
KUBELET_PORT = 10250
_OWN_ARGS = (
    *("root=/dev/nvme0n1", "rw", "rootwait", "init=/usr/local/sbin/init", "console=ttyS0", "quiet", "panic=-1"),
    # TuneD adds these to the rendered ones, from a parent profile and for the CPU's model, and a deploy waits for them.
    *("rcupdate.rcu_normal_after_boot=1", "intel_pstate=active"),
    "ipv6.disable_ipv6=1",  # so that the kernel sends no packets of its own on a pod's link
    "no_timer_check",  # it fails on a busy host
    # These spare the emulator work. With fixed addresses it translates a library once, and not for each process.
    *(
        "mitigations=off",
        "norandmaps",
        "init_on_alloc=0",
        "transparent_hugepage=never",
        "psi=0",
        "audit=0",
        "apparmor=0",
    ),
)
_COMMAND_SECONDS = 900  # only a ceiling
_END = re.compile(rb"\n@status (\d+)\n$")


def command(kernel_args, files, shell_socket, busybox, api_port, kubelet_port):
    """QEMU's command line and environment. No write reaches the disk's file, so each boot starts afresh."""
    programs, built = disk.host_programs(), disk.install()
    cpus, memory = CORES * THREADS, FLAVOR["ram"] // SOCKETS
    # With `restrict`, only these two connections cross the guest's border.
    network = (
        f"user,id=lab,restrict=on,ipv6=off,net=192.0.2.0/24,hostfwd=tcp:127.0.0.1:{kubelet_port}-{ADDRESS}:{KUBELET_PORT}"
        f",guestfwd=tcp:{API_ADDRESS}-cmd:{busybox} nc 127.0.0.1 {api_port}"
    )
    options = [
        *(("-L", programs / "usr/share" / name) for name in ("qemu", "seabios")),
        ("-name", "debug-threads=on"),
        ("-machine", "q35"),
        ("-accel", "tcg,thread=multi"),
        ("-cpu", "Nehalem,+pdpe1gb,+rdtscp"),  # the oldest that DPDK runs on, with pages of 1 GiB
        ("-smp", f"sockets={SOCKETS},cores={CORES},threads={THREADS}"),
        ("-m", FLAVOR["ram"]),
        *(("-object", f"memory-backend-ram,id=ram{at},size={memory}M") for at in range(SOCKETS)),
        *(("-numa", f"node,memdev=ram{at},cpus={at * cpus}-{(at + 1) * cpus - 1}") for at in range(SOCKETS)),
        ("-kernel", built / "vmlinuz"),
        ("-append", " ".join([*_OWN_ARGS, *kernel_args])),
        ("-drive", f"id=root,if=none,format=raw,snapshot=on,file={built / 'root.img'}"),
        ("-drive", f"id=files,if=none,format=raw,snapshot=on,file={files}"),
        *(("-device", one) for one in ("nvme,serial=root,drive=root", "virtio-blk-pci,drive=files")),
        ("-netdev", network),
        ("-device", "virtio-net-pci,netdev=lab,romfile="),
        ("-chardev", f"socket,id=shell,server=on,wait=off,path={shell_socket}"),
        *(("-device", one) for one in ("virtio-serial-pci", "virtserialport,chardev=shell")),
        ("-serial", "stdio"),
        ("-display", "none", "-nodefaults", "-no-reboot"),
    ]
    libraries = debian.library_path(programs)
    environment = {"LD_LIBRARY_PATH": libraries, "QEMU_MODULE_DIR": str(next(programs.glob("usr/lib/*/qemu")))}
    return [programs / "usr/bin/qemu-system-x86_64", *(word for option in options for word in option)], environment


def slow_down(pid, cpus):
    """Lowers the host's priority of these CPUs, or a pod that polls would starve the guest's kubelet on a busy host."""
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError):  # QEMU's threads for the disks come and go
            if (thread / "comm").read_text() in [f"CPU {cpu}/TCG\n" for cpu in cpus]:
                os.setpriority(os.PRIO_PROCESS, int(thread.name), max(8, os.getpriority(os.PRIO_PROCESS, 0)))


class Shell:
    """Root's shell in the guest, on a serial port."""

    def __init__(self, path):
        self._connection = socket.socket(socket.AF_UNIX)
        self._connection.settimeout(_COMMAND_SECONDS)
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(self.close)
            self._connection.connect(str(path))
            cleanup.pop_all()

    def close(self):
        self._connection.close()

    def run(self, script):
        """Its output. A failure raises."""
        self._connection.sendall(
            f"(set -e; eval {shlex.quote(script)}) </dev/null; printf '\\n@status %s\\n' $?\n".encode()
        )
        answer = b""
        while not (end := _END.search(answer)):
            if not (data := self._connection.recv(65536)):
                raise LabError("the guest has ended")
            answer += data
        output = answer[: end.start()].decode(errors="replace")
        if int(end[1]):
            raise LabError(f"{script} failed in the guest with status {int(end[1])}:\n{output}")
        return output
