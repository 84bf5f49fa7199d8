"""The options that describe a profile, in the perfprofile module and under a pool's `profile`."""

from __future__ import annotations

from typing import Any

TOPOLOGY_POLICIES = ["none", "best-effort", "restricted", "single-numa-node"]
# For each mode, the hints realTime and highPowerConsumption.
POWER_MODES = {"default": (False, False), "low-latency": (True, False), "ultra-low-latency": (True, True)}

PROFILE_OPTIONS: dict[str, dict[str, Any]] = {
    "name": {"type": "str"},
    "src": {"type": "path"},
    "definition": {"type": "raw"},
    "topology": {"type": "str"},
    "numa_memory": {"type": "dict"},
    "cpu_vendor": {"type": "str", "choices": ["intel", "amd", "arm"]},
    "release": {"type": "str"},
    "kubelet_only": {"type": "bool"},
    "reserved": {"type": "raw"},
    "isolated": {"type": "raw"},
    "offlined": {"type": "raw"},
    "shared": {"type": "raw"},
    "ovs_dpdk": {"type": "raw"},
    "reserved_count": {"type": "int"},
    "offlined_count": {"type": "int"},
    "split_reserved_across_numa": {"type": "bool"},
    "disable_smt": {"type": "bool"},
    "balance_isolated": {"type": "bool"},
    "hugepages": {
        "type": "list",
        "elements": "dict",
        "options": {
            "size": {"type": "str", "required": True},
            "count": {"type": "int", "required": True},
            "node": {"type": "int"},
        },
    },
    "default_hugepages_size": {"type": "str"},
    "kernel_page_size": {"type": "str", "choices": ["4k", "64k"]},
    "realtime_kernel": {"type": "bool"},
    "additional_kernel_args": {"type": "list", "elements": "str"},
    "topology_policy": {"type": "str", "choices": TOPOLOGY_POLICIES},
    "user_level_networking": {"type": "bool"},
    "net_devices": {
        "type": "list",
        "elements": "dict",
        "options": {"interface_name": {"type": "str"}, "vendor_id": {"type": "str"}, "device_id": {"type": "str"}},
    },
    "globally_disable_irq_load_balancing": {"type": "bool"},
    "power_mode": {"type": "str", "choices": list(POWER_MODES)},
    "realtime_hint": {"type": "bool"},
    "high_power_consumption": {"type": "bool"},
    "per_pod_power_management": {"type": "bool"},
    "mixed_cpus": {"type": "bool"},
    "isolated_cpu_freq": {"type": "int"},
    "reserved_cpu_freq": {"type": "int"},
    "node_selector": {"type": "dict"},
    "machine_config_label": {"type": "dict"},
    "machine_config_pool_selector": {"type": "dict"},
    "labels": {"type": "dict"},
    "annotations": {"type": "dict"},
    "kubelet_config": {"type": "dict"},
}

# The options that set one field of the manifest.
FIELD_OF = {
    "name": "metadata.name",
    "reserved": "spec.cpu.reserved",
    "isolated": "spec.cpu.isolated",
    "offlined": "spec.cpu.offlined",
    "shared": "spec.cpu.shared",
    "ovs_dpdk": "spec.cpu.ovsDpdk",
    "balance_isolated": "spec.cpu.balanceIsolated",
    "hugepages": "spec.hugepages.pages",
    "default_hugepages_size": "spec.hugepages.defaultHugepagesSize",
    "kernel_page_size": "spec.kernelPageSize",
    "realtime_kernel": "spec.realTimeKernel.enabled",
    "additional_kernel_args": "spec.additionalKernelArgs",
    "topology_policy": "spec.numa.topologyPolicy",
    "user_level_networking": "spec.net.userLevelNetworking",
    "net_devices": "spec.net.devices",
    "globally_disable_irq_load_balancing": "spec.globallyDisableIrqLoadBalancing",
    "realtime_hint": "spec.workloadHints.realTime",
    "high_power_consumption": "spec.workloadHints.highPowerConsumption",
    "per_pod_power_management": "spec.workloadHints.perPodPowerManagement",
    "mixed_cpus": "spec.workloadHints.mixedCpus",
    "isolated_cpu_freq": "spec.hardwareTuning.isolatedCpuFreq",
    "reserved_cpu_freq": "spec.hardwareTuning.reservedCpuFreq",
    "node_selector": "spec.nodeSelector",
    "machine_config_label": "spec.machineConfigLabel",
    "machine_config_pool_selector": "spec.machineConfigPoolSelector",
}
KUBELET_ONLY_OPTIONS = (
    *("name", "topology", "numa_memory", "cpu_vendor", "release", "kubelet_only", "reserved", "reserved_count"),
    *("split_reserved_across_numa", "topology_policy", "kubelet_config", "labels", "annotations"),
)


def variable(where: str, option: str) -> str:
    """An option's full name. `where` is empty for a module's own options."""
    return f"{where}.{option}" if where else option
