"""The reference design's rules on a pool's CPUs and profile."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..._core.cpuset import format_cpus
from ..._core.problems import Problems
from ..._core.quantity import parse_quantity
from ..flavor_layout import Specs
from ..objects import Object
from ..pools import PoolSpec
from ..profile.cmdline import disables_smt, key_of, meaning
from ..profile.fields import KUBELET_ANNOTATION, cpus_of, hint, value_of, written
from ..profile.fit import as_booted
from ..profile.kernel_args import additional_args
from ..profile.kubelet import annotated_settings
from ..profile.pages import pages_by_node, pages_mib, pages_of
from ..profile.topology import Topology
from .verdicts import Edit, Verdict, broken, not_applicable, unknown

_SYSTEM_RESERVED = "11Gi"
_NO_IRDMA = "module_blacklist=irdma"
_REFERENCE_ARGS = (_NO_IRDMA, "intel_idle.max_cstate=0")
_OTHER_SETS = {"offlined": "offlined", "shared": "shared", "ovs_dpdk": "ovsDpdk"}
_NO_COUNTS = dict.fromkeys(("reserved_count", "offlined_count", "split_reserved_across_numa"))
_IF_VIRTUAL = "If these nodes are VMs, waive the rule"


@dataclass(frozen=True)
class Pool:
    spec: PoolSpec
    plan: Mapping[str, Any]

    @property
    def profile(self) -> Any:
        return self.plan["profile"]

    @property
    def options(self) -> Object:
        return self.spec.profile or {}

    @property
    def virtual(self) -> bool:
        """Nodes that exist may be VMs too, but a site does not say so."""
        return self.spec.flavor is not None

    @cached_property
    def topology(self) -> Topology:
        return as_booted(self.profile, Topology.from_dict(self.plan["topology"]))

    def cpus(self, name: str) -> frozenset[int]:
        return cpus_of(self.profile, name)

    def edit(self, **options: Any) -> Edit:
        """Of the profile's options. Only those that the site gives are taken out."""
        patch = {key: value for key, value in options.items() if value is not None or self.options.get(key) is not None}
        return Edit(self.spec.where, {"profile": patch})

    def reserving(self, cpus: Iterable[int]) -> Edit:
        """Reserves these CPUs too, and isolates those that no other set has."""
        reserved = self.cpus("reserved").union(cpus)
        others = {option: self.cpus(name) for option, name in _OTHER_SETS.items() if self.cpus(name)}
        return self.edit(
            reserved=format_cpus(reserved),
            isolated=format_cpus(self.topology.online.difference(reserved, *others.values())),
            **{option: format_cpus(held - reserved) for option, held in others.items()},
            **_NO_COUNTS,
        )


def known_hardware(pool: Pool) -> Verdict | None:
    if pool.plan["topology"]:
        return None
    if pool.virtual:
        return unknown("The size of its flavor is not in the site", "Give the flavor's vcpus, ram and disk")
    return unknown("The topology of its nodes is not in the site", "Give the profile their topology")


def planned(pool: Pool) -> Verdict | None:
    """What every rule on the profile needs."""
    if pool.profile:
        return None
    if has_profile(pool):
        return not_applicable("The pool has no PerformanceProfile, which the rule performance-profile asks for")
    return known_hardware(pool)


def unplanned(pool: Pool) -> Verdict | None:
    """For a pool whose profile could not be worked out, so that what it does to pods is not known."""
    return known_hardware(pool) if pool.options and "cpuManagerPolicy" not in pool.plan["kubelet"] else None


def pinned_to_host(pool: Pool) -> Verdict | None:
    flavor = pool.plan["flavor"]
    if flavor and Specs.of(flavor, "", Problems()).policy == "shared":
        return not_applicable("It means nothing inside this VM, whose vCPUs float over the host's CPUs")
    return None


def sees_threads(pool: Pool) -> Verdict | None:
    if pool.virtual and pool.topology.threads_per_core == 1:
        return not_applicable("It means nothing inside this VM, which sees one thread in each core")
    return None


def bare_metal(pool: Pool) -> Verdict | None:
    return not_applicable("It means nothing inside a VM: the host sets C-states and P-states") if pool.virtual else None


def may_have_intel_nic(pool: Pool) -> Verdict | None:
    if pool.virtual and not any(one.kind == "sriov" and one.nic != "mellanox" for one in pool.spec.networks):
        return not_applicable("It means nothing inside a VM that has no Intel VF")
    return None


def has_profile(pool: Pool) -> Verdict | None:
    if pool.options.get("kubelet_only"):
        return broken("It has only a KubeletConfig", pool.edit(kubelet_only=None))
    if not pool.profile and pool.spec.profile is None:
        count = max(2, pool.topology.threads_per_core) if pool.plan["topology"] else 2
        return broken("It has no profile", pool.edit(reserved_count=count))
    return None


def all_cpus_assigned(pool: Pool) -> Verdict | None:
    rest = pool.topology.online - pool.cpus("reserved") - pool.cpus("isolated")
    if not rest:
        return None
    edit = pool.edit(
        isolated=format_cpus(pool.cpus("isolated") | rest),
        reserved=format_cpus(pool.cpus("reserved")),
        **{option: "" for option, name in _OTHER_SETS.items() if pool.cpus(name)},
        **({"mixed_cpus": False} if hint(pool.profile, "mixedCpus") else {}),
        **_NO_COUNTS,
    )
    return broken(f"CPUs {format_cpus(rest)} are neither reserved nor isolated", edit)


def whole_cores(pool: Pool) -> Verdict | None:
    split = pool.topology.siblings(pool.cpus("reserved")) & pool.topology.siblings(pool.cpus("isolated"))
    if split:
        return broken(f"The cores of CPUs {format_cpus(split)} are partly reserved", pool.reserving(split))
    return None


def reserves_a_core(pool: Pool) -> Verdict | None:
    reserved = pool.cpus("reserved")
    if any(all(cpu.cpu in reserved for cpu in core) for core in pool.topology.cores):
        return None
    edit = pool.reserving(pool.topology.siblings([min(reserved)]))
    return broken(f"The reserved CPUs, {format_cpus(reserved)}, hold no whole core", edit)


def reserves_first_cores(pool: Pool) -> Verdict | None:
    firsts = {core[0].node: core for core in reversed(pool.topology.cores)}
    lacking = {cpu.cpu for core in firsts.values() for cpu in core} - pool.cpus("reserved")
    if lacking:
        message = f"CPUs {format_cpus(lacking)} are of a NUMA node's first core, and are not reserved"
        return broken(message, pool.reserving(lacking))
    return None


def system_memory(pool: Pool) -> Verdict | None:
    reserved = written(pool.plan["kubelet"], "systemReserved.memory") or 0
    more_mib = math.ceil((parse_quantity(_SYSTEM_RESERVED) - parse_quantity(reserved)) / 2**30) * 1024
    if more_mib <= 0:
        return None
    message, edit = f"The kubelet reserves {reserved} for the system", _reserving_memory(pool)
    # A static memory policy books it all on the first NUMA node. It should not take the larger part of that.
    memory = pool.topology.memory_mib if pool.plan["topology"] else {}
    if not memory:
        return broken(message, edit)
    first, flavor = min(memory), pool.spec.flavor
    pages = pages_by_node(pages_of(pool.profile), pool.topology.nodes, memory).get(first, {})
    if memory[first] - pages_mib(pages) >= 2 * more_mib:
        return broken(message, edit)
    if not flavor or not flavor.defined or "hw:numa_mem.0" in flavor.extra_specs:
        return broken(message, advice=f"Use nodes with {more_mib * len(memory)} MiB more memory, or waive the rule")
    ram = flavor.sizes["ram"] + more_mib * len(memory)
    larger = {"flavor": {"name": f"{flavor.name}.{ram // 1024}g", "ram": ram}}
    advice = "The larger flavor leaves pods the memory that they have now"
    return broken(message, Edit(edit.variable, {**edit.patch, **larger}), advice=advice)


def _reserving_memory(pool: Pool) -> Edit:
    """`kubelet_config` replaces the annotation of an imported profile, so it has to repeat that one's settings."""
    given = pool.options.get("kubelet_config") or {}
    settings = {} if given else annotated_settings(pool.profile)
    if written(pool.plan, "node_config.allowed_unsafe_sysctls") == settings.get("allowedUnsafeSysctls"):
        settings.pop("allowedUnsafeSysctls", None)
    settings["systemReserved"] = {**settings.get("systemReserved", {}), "memory": _SYSTEM_RESERVED}
    settings.pop("reservedMemory", None)  # it has to add up to all that is reserved, and the operator then derives it
    settings.update({"reservedMemory": None} if "reservedMemory" in given else {})
    annotated = KUBELET_ANNOTATION in (pool.options.get("annotations") or {})
    return pool.edit(kubelet_config=settings, **({"annotations": {KUBELET_ANNOTATION: None}} if annotated else {}))


def topology_policy(pool: Pool) -> Verdict | None:
    policy, wanted = value_of(pool.profile, "spec.numa.topologyPolicy"), "single-numa-node"
    if policy == wanted:
        return None
    advice = "A pinned pod then has to ask for whole cores, and to fit one NUMA node"
    return broken(f"Its topology policy is {policy}", pool.edit(topology_policy=wanted), advice=advice)


def irq_load_balancing(pool: Pool) -> Verdict | None:
    if value_of(pool.profile, "spec.globallyDisableIrqLoadBalancing"):
        return broken("No isolated CPU takes interrupts", pool.edit(globally_disable_irq_load_balancing=False))
    return None


def _is_realtime(pool: Pool) -> bool:
    return bool(value_of(pool.profile, "spec.realTimeKernel.enabled"))


def ordinary_kernel(pool: Pool) -> Verdict | None:
    return broken("It has the real-time kernel", pool.edit(realtime_kernel=False)) if _is_realtime(pool) else None


def no_realtime_hint(pool: Pool) -> Verdict | None:
    if not hint(pool.profile, "realTime"):
        return None
    edit = pool.edit(realtime_hint=False, power_mode=None, realtime_kernel=False if _is_realtime(pool) else None)
    return broken("Its realTime hint is on, as by default", edit, advice="For real-time work, waive the rule")


def power_hints(pool: Pool) -> Verdict | None:
    if hint(pool.profile, "perPodPowerManagement"):  # which cannot be combined with highPowerConsumption
        return None
    mode = {"power_mode": "low-latency"} if pool.options.get("power_mode") == "ultra-low-latency" else {}
    edit = pool.edit(per_pod_power_management=True, high_power_consumption=False, **mode)
    return broken("Its perPodPowerManagement hint is off", edit, advice=_IF_VIRTUAL)


def huge_pages(pool: Pool) -> Verdict | None:
    if pages_of(pool.profile):
        return None
    edit = pool.edit(hugepages=[{"size": "2M", "count": 128}])
    return broken("It has no huge pages", edit, advice="Any size and count will do")


def irdma_blacklisted(pool: Pool) -> Verdict | None:
    args = additional_args(pool.profile)
    lists = [arg for arg in args if key_of(arg) == "module_blacklist"]
    if lists and "irdma" in str(meaning(lists[-1])[1]).split(","):  # the kernel keeps the last list
        return None
    wanted = [*(arg for arg in args if arg not in lists), f"{lists[-1]},irdma" if lists else _NO_IRDMA]
    return broken("The irdma module may load", pool.edit(additional_kernel_args=wanted))


def reference_args_only(pool: Pool) -> Verdict | None:
    args, allowed = additional_args(pool.profile), set(map(meaning, _REFERENCE_ARGS))
    others = [arg for arg in args if meaning(arg) not in allowed]
    if not others:
        return None
    smt = {"disable_smt": None} if disables_smt(others) else {}
    edit = pool.edit(additional_kernel_args=[arg for arg in args if arg not in others], **smt)
    return broken(f"It adds {' '.join(others)}", edit)


def kernel_networking(pool: Pool) -> Verdict | None:
    if value_of(pool.profile, "spec.net.userLevelNetworking"):
        edit = pool.edit(user_level_networking=False, net_devices=None)
        return broken("Its devices have only as many queues as there are reserved CPUs", edit)
    return None


def numa_aware_scheduler(pool: Pool) -> Verdict | None:
    if len(pool.topology.nodes) == 1:
        return not_applicable("Its nodes have one NUMA node")
    message = f"Its nodes have {len(pool.topology.nodes)} NUMA nodes, and a site does not say which schedulers run"
    return unknown(message, "Install the NUMA Resources Operator and say so in a waiver, or use one NUMA node")
