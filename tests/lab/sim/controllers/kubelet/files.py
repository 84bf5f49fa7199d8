"""A node's /proc, /sys and root file system, as the tuned pod sees them."""

import json

from ...formats import cpu_list, cpu_mask, cpus_in, fnv, quantity
from ...kernel import BUILT_IN
from ...node import PAGE_SIZES_KIB
from ...objects import dig
from .cpu_manager import held_cpus
from .status import kernel_version

_CPU, _NODE = "/sys/devices/system/cpu", "/sys/devices/system/node"
_BOOT = "rw ostree=/ostree/boot.1/rhcos/0 ignition.platform.id=openstack console=tty0 console=ttyS0,115200n8"
_LEGACY_IRQS = {1: "i8042", 4: "ttyS0", 8: "rtc0", 9: "acpi", 12: "i8042"}


def _argument(node, name):
    return next((arg.partition("=")[2] for arg in node.settings.kernel_args if arg.startswith(f"{name}=")), "")


def _cpus(node):
    present, online = range(len(node.hardware.cpus)), node.online_ids
    smt = any(len(node.siblings(cpu)) > 1 for cpu in node.online)
    isolated = _argument(node, "isolcpus")
    files = {
        "online": cpu_list(online),
        "offline": cpu_list(set(present) - online),
        "present": cpu_list(present),
        "possible": cpu_list(present),
        "isolated": isolated.replace("domain,", "").replace("managed_irq,", "") if "domain" in isolated else "",
        "nohz_full": _argument(node, "nohz_full") or "(null)",
        "smt/active": int(smt),
        "smt/control": "off" if "nosmt" in node.settings.kernel_args else "on" if smt else "notsupported",
        **{f"cpu{cpu}/online": int(cpu in online) for cpu in present[1:]},
    }
    for cpu in node.online:
        package = cpu_list(other.id for other in node.online if other.socket == cpu.socket)
        topology = {
            "core_id": cpu.core,
            "die_id": 0,
            "physical_package_id": cpu.socket,
            **dict.fromkeys(("thread_siblings_list", "core_cpus_list"), cpu_list(node.siblings(cpu))),
            **dict.fromkeys(("core_siblings_list", "package_cpus_list"), package),
        }
        files.update({f"cpu{cpu.id}/topology/{name}": value for name, value in topology.items()})
    return {f"{_CPU}/{name}": value for name, value in files.items()}


def _free_pages(node, pages):
    free = dict(pages)
    for running in list(node.pods.values()):
        for size, resource in zip(PAGE_SIZES_KIB, ("hugepages-2Mi", "hugepages-1Gi")):
            wanted = sum(quantity(dig(each, "resources", "limits", resource, default=0)) for each in running.containers)
            wanted = 0 if running.blocked else int(wanted // 1024 // size)
            for cell in node.hardware.memory_kib:
                taken = min(wanted, free[cell, size])
                free[cell, size], wanted = free[cell, size] - taken, wanted - taken
    return free


def _memory(node):
    pages, cells, default = node.huge_pages, node.memory_kib, node.default_page_kib
    free = _free_pages(node, pages)
    huge = {cell: sum(pages[cell, size] * size for size in PAGE_SIZES_KIB) for cell in cells}

    def meminfo(chosen, prefix=""):
        total = sum(cells[cell] for cell in chosen)
        lines = {
            "MemTotal": f"{total} kB",
            "MemFree": f"{(total - sum(huge[cell] for cell in chosen)) * 3 // 4} kB",
            "HugePages_Total": sum(pages.get((cell, default), 0) for cell in chosen),
            "HugePages_Free": sum(free.get((cell, default), 0) for cell in chosen),
            **({} if prefix else {"Hugepagesize": f"{default} kB", "Hugetlb": f"{sum(huge.values())} kB"}),
        }
        return "\n".join(f"{prefix}{name + ':':<16}{value:>11}" for name, value in lines.items())

    files = {"/proc/meminfo": meminfo(cells), f"{_NODE}/online": cpu_list(cells)}
    for cell in cells:
        files[f"{_NODE}/node{cell}/cpulist"] = cpu_list(cpu.id for cpu in node.online if cpu.cell == cell)
        files[f"{_NODE}/node{cell}/meminfo"] = meminfo([cell], f"Node {cell} ")
    for size in PAGE_SIZES_KIB:
        for name, counts in (("nr", pages), ("free", free), ("surplus", dict.fromkeys(pages, 0))):
            leaf = f"hugepages/hugepages-{size}kB/{name}_hugepages"
            files.update({f"{_NODE}/node{cell}/{leaf}": counts[cell, size] for cell in cells})
            files[f"/sys/kernel/mm/{leaf}"] = sum(counts[cell, size] for cell in cells)
    return files


def _interrupts(node):
    """cri-o/cri-o internal/runtimehandlerhooks/high_performance_hooks_linux.go clears a pod's CPUs when it asks."""
    banned = set(node.tuning.irq_banned if node.tuning else ())
    for running in list(node.pods.values()):
        if running.disables("irq-load-balancing"):
            banned.update(*running.cpus.values())
    online, width = sorted(node.online_ids), len(node.hardware.cpus)
    allowed = [cpu for cpu in online if cpu not in banned] or online
    irqs = {0: ("IO-APIC   2-edge      timer", online)}  # the timer cannot be moved
    irqs.update({irq: (f"IO-APIC   {irq}-edge      {name}", allowed) for irq, name in _LEGACY_IRQS.items()})
    for index, name in enumerate(("virtio0-config", "virtio0-input.0", "virtio0-output.0")):
        irqs[24 + index] = (f"PCI-MSIX-0000:03:00.0   {index}-edge      {name}", [allowed[index % len(allowed)]])
    # The disk has a queue for each CPU, whose affinity only the kernel sets. They are silent on CPUs that do no I/O.
    for index, cpu in enumerate(online):
        irqs[32 + index] = (f"PCI-MSIX-0000:00:07.0   {index + 1}-edge      virtio1-req.{index}", [cpu])
    quiet = banned | cpus_in(_argument(node, "rcu_nocbs"))
    rows = ["     " + "".join(f"{f'CPU{cpu}':>11}" for cpu in online)]
    files = {
        "/proc/irq/default_smp_affinity": cpu_mask(allowed, width),
        "/host/etc/sysconfig/irqbalance": "#IRQBALANCE_ONESHOT=\n"
        + (
            f"IRQBALANCE_BANNED_CPUS={cpu_mask(banned) if banned else 0}"
            if node.settings.kernel_args
            else "#IRQBALANCE_ARGS="
        ),
    }
    for irq, (description, cpus) in irqs.items():
        count = 0 if "-req." in description and cpus[0] in quiet else 40 + irq
        rows.append(f"{irq:>3}:" + "".join(f"{count * (cpu == cpus[0]):>11}" for cpu in online) + f"   {description}")
        files[f"/proc/irq/{irq}/smp_affinity_list"] = cpu_list(cpus)
        files[f"/proc/irq/{irq}/smp_affinity"] = cpu_mask(cpus, width)
        files[f"/proc/irq/{irq}/effective_affinity_list"] = cpus[0]
    rows.append("LOC:" + f"{5000:>11}" * len(online) + "   Local timer interrupts")
    return {**files, "/proc/interrupts": "\n".join(rows)}


def _cpu_manager_state(node):
    policy = node.kubelet_config["cpuManagerPolicy"]
    state = {"policyName": policy, "defaultCpuSet": cpu_list(node.online_ids - held_cpus(node)) * (policy == "static")}
    held = {uid: running.cpus for uid, running in list(node.pods.items()) if running.cpus}
    if held:
        state["entries"] = {uid: {name: cpu_list(cpus) for name, cpus in each.items()} for uid, each in held.items()}
    return json.dumps({**state, "checksum": int(fnv(repr(state)), 16)}, separators=(",", ":"))


def _kernel(node):
    kernel, as_path = node.kernel, str.maketrans("./", "/.")
    return {
        **{f"/proc/sys/{name.translate(as_path)}": value for name, value in kernel.sysctls.items()},
        "/proc/modules": "\n".join(f"{name} 16384 0 - Live 0x0000000000000000" for name in sorted(kernel.modules)),
        f"/host/usr/lib/modules/{kernel_version(node)}/modules.builtin": "\n".join(
            f"kernel/{folder}/{name}.ko" for name, folder in BUILT_IN.items()
        ),
        "/sys/kernel/kexec_crash_loaded": int(kernel.crash_loaded),
        "/sys/kernel/kexec_crash_size": kernel.crash_kib * 1024,
    }


def file_tree(node):
    """{path: text}"""
    vendor = {"intel": "GenuineIntel", "amd": "AuthenticAMD"}[node.hardware.vendor]
    image = f"BOOT_IMAGE=(hd0,gpt3)/boot/ostree/rhcos/vmlinuz-{kernel_version(node)}"
    files = {
        **{f"/host{path}": text for path, text in node.settings.files.items()},
        **_kernel(node),
        "/proc/cmdline": " ".join([image, _BOOT, "systemd.unified_cgroup_hierarchy=1", *node.settings.kernel_args]),
        "/proc/cpuinfo": "\n\n".join(f"processor\t: {cpu.id}\nvendor_id\t: {vendor}" for cpu in node.online),
        "/proc/sys/kernel/osrelease": kernel_version(node),
        "/proc/sys/kernel/random/boot_id": node.boot_id,
        "/sys/kernel/realtime": 1 if node.settings.realtime else None,
        "/host/var/lib/kubelet/cpu_manager_state": _cpu_manager_state(node),
        # openshift/cluster-node-tuning-operator, pkg/tuned/controller.go: written just before TuneD reloads.
        **{f"/host/var/lib/ocp-tuned/profiles/{name}/tuned.conf": text for name, text in node.unpacked.items()},
        "/host/var/lib/ocp-tuned/recommend.d/50-openshift.conf": node.recommended and f"[{node.recommended}]",
        **_cpus(node),
        **_memory(node),
        **_interrupts(node),
        **(node.knob("node_files") or {}),
    }
    # A file on the disk may be empty, but an empty value in /proc is still a line.
    return {
        path: "" if text == "" and path.startswith("/host/") else str(text).removesuffix("\n") + "\n"
        for path, text in files.items()
        if text is not None
    }
