"""The kernel arguments that a profile leads to."""

from __future__ import annotations

import re
from typing import Any

from ..._core.cpuset import format_cpus, format_mask
from .cmdline import PAGE_KEYS, key_of, meaning, pages_at_boot, split_args
from .draft import Draft
from .fields import cpus_of, hint, value_of, written
from .pages import PAGE_KIB, Pages, pages_of
from .topology import Topology

Release = tuple[int, int]

X86 = "x86"  # as a vendor: what Intel and AMD have in common
_ALWAYS_TICKLESS = (4, 23)
_HIDE_HARDWARE = ("maxcpus", "nr_cpus", "possible_cpus", "mem")
_OTHER_VENDORS = {"intel": "amd_", "amd": "intel_"}


def parse_release(text: str | None) -> Release | None:
    match = re.match(r"v?([0-9]{1,3})\.([0-9]{1,3})(?![0-9])", str(text or "").strip())
    return (int(match[1]), int(match[2])) if match else None


def additional_args(profile: Any) -> list[str]:
    return split_args(" ".join(map(str, written(profile, "spec.additionalKernelArgs") or [])))


def expected_args(profile: Any, topology: Topology | None, release: Release | None, vendor: str | None) -> list[str]:
    """What is certain to be on the command line. What hangs on an unknown release, vendor or CPU count is left out."""
    isolated = format_cpus(_isolated(profile))
    added = [re.sub(r"\$\{isolated_cores(_expanded)?\}", isolated, arg) for arg in additional_args(profile)]
    args = generated_args(profile, topology, release, vendor) + [arg for arg in added if "${" not in arg]
    return [arg for index, arg in enumerate(args) if key_of(arg) in PAGE_KEYS or arg not in args[:index]]


def generated_args(profile: Any, topology: Topology | None, release: Release | None, vendor: str | None) -> list[str]:
    isolated, realtime = format_cpus(_isolated(profile)), hint(profile, "realTime")
    args = ["nohz=on", f"rcu_nocbs={isolated}"]
    if topology:
        others = sorted(topology.present - _isolated(profile))
        args += [f"tuned.non_isolcpus={format_mask(others)}", f"systemd.cpu_affinity={','.join(map(str, others))}"]
    if realtime or (release and release >= _ALWAYS_TICKLESS):
        args += [f"nohz_full={isolated}", "skew_tick=1"]
    args.append(f"isolcpus={'' if value_of(profile, 'spec.cpu.balanceIsolated') else 'domain,'}managed_irq,{isolated}")
    if realtime:
        args += ["nosoftlockup", "rcutree.kthread_prio=11"]
    args += _page_args(profile)
    if cpus_of(profile, "ovsDpdk"):
        listed = cpus_of(profile, "reserved") | cpus_of(profile, "isolated") | cpus_of(profile, "shared")
        args.append(f"irqaffinity={format_cpus(listed)}")
    return args + (_x86_args(profile, vendor) if vendor in ("intel", "amd", X86) else [])


def all_pages(profile: Any) -> Pages:
    """The huge pages that a node will have: the profile's own, and those of its additional kernel arguments."""
    names = {kib: size for size, kib in PAGE_KIB.items()}
    at_boot = pages_at_boot(_page_args(profile) + additional_args(profile))
    counts = {(names[kib], node): count for (kib, node), count in at_boot.items() if kib in names}
    counts.update(
        {
            (page["size"], page["node"]): page.get("count", 0)
            for page in pages_of(profile)
            if page.get("node") is not None
        }
    )
    return [{"size": size, "count": count, "node": node} for (size, node), count in counts.items()]


def check_additional_args(draft: Draft, topology: Topology | None, release: Release | None, vendor: str | None) -> None:
    """Warns of arguments that repeat or contradict generated ones, or each other."""
    path = "spec.additionalKernelArgs"
    vendors = [vendor] if vendor else ["intel", "amd"]
    generated = [arg for each in vendors for arg in generated_args(draft.manifest, topology, release, each)]
    earlier: dict[str, str] = {}
    for arg in additional_args(draft.manifest):
        key = key_of(arg)
        rivals = [other for other in generated if key_of(other) == key]
        if key in PAGE_KEYS:
            reason = "sets huge pages, and the kernel ignores it for a size that the profile has a count for"
            draft.warn(path, reason, "Use the hugepages setting", arg)
        elif key in _HIDE_HARDWARE or re.fullmatch("numa=(off|fake=.*)|mitigations=.*nosmt", arg):
            reason = "can change the node's CPUs, memory or NUMA nodes, which planning and prediction do not follow"
            draft.warn(path, reason, "Use disable_smt, offlined or another flavor", arg)
        elif "${" in arg:
            continue
        elif meaning(arg) in map(meaning, rivals):
            draft.warn(path, "repeats an argument that the profile generates", "Leave it out", arg)
        elif rivals:
            draft.warn(path, f"contradicts {rivals[0]}, which the profile generates", "Leave it out", arg)
        elif arg == earlier.get(key):
            draft.warn(path, "is given twice", "Leave one out", arg)
        elif key in earlier and key not in ("console", "memmap", "pci", "module_blacklist", "modprobe.blacklist"):
            draft.warn(path, f"contradicts {earlier[key]}, which comes before it", "Keep one of the two", arg)
        elif vendor in _OTHER_VENDORS and key.startswith(_OTHER_VENDORS[vendor]):
            draft.warn(path, f"has no effect on {vendor} CPUs", "Leave it out", arg)
        earlier[key] = arg


def _isolated(profile: Any) -> frozenset[int]:
    return cpus_of(profile, "isolated") | cpus_of(profile, "ovsDpdk")


def _page_args(profile: Any) -> list[str]:
    """Pages on a given NUMA node are allocated by a systemd unit instead."""
    default, pages = written(profile, "spec.hugepages.defaultHugepagesSize"), pages_of(profile)
    counts = {page["size"]: page.get("count", 0) for page in pages if page.get("node") is None}
    if default == "1G" and any(page["size"] == "2M" for page in pages):
        counts.setdefault("2M", 0)
    args = [f"default_hugepagesz={default}"] if default else []
    return args + [arg for size, count in counts.items() for arg in (f"hugepagesz={size}", f"hugepages={count}")]


def _x86_args(profile: Any, vendor: str | None) -> list[str]:
    realtime, high_power = hint(profile, "realTime"), hint(profile, "highPowerConsumption")
    args = ["intel_iommu=on", "iommu=pt"] if vendor == "intel" else ["iommu=pt"]
    if realtime:
        args += ["tsc=reliable", "nmi_watchdog=0", "mce=off"]
    if high_power:
        args += ["processor.max_cstate=1", *(["intel_idle.max_cstate=0"] if vendor == "intel" else [])]
    if high_power and realtime:
        args.append("idle=poll")
    if vendor == X86:
        return args
    if hint(profile, "perPodPowerManagement"):
        return [*args, f"{vendor}_pstate=passive"]
    if written(profile, "spec.hardwareTuning"):
        return [*args, f"{vendor}_pstate=active"]
    # On Intel the value now depends on the CPU's model.
    return [*args, "amd_pstate=guided"] if vendor == "amd" else args
