"""Flavors that nova/virt/hardware.py refuses, and settings with which the kubelet's validation ends it."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.flavor_rules import check_flavor
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.kubelet_values import value_errors

DEDICATED = {"hw:cpu_policy": "dedicated"}
CELLS = {**DEDICATED, "hw:numa_nodes": "2", "hw:numa_cpus.0": "0-1", "hw:numa_cpus.1": "2-7"}
CELLS.update({"hw:numa_mem.0": "4096", "hw:numa_mem.1": "12288"})
SOFT = {"evictionSoft": {"memory.available": "1Gi"}}


@pytest.mark.parametrize(
    ("specs", "words"),
    [
        (CELLS, ""),
        ({**CELLS, "hw:numa_nodes": "3"}, "is missing"),
        ({**CELLS, "hw:numa_cpus.1": "1-7"}, "an earlier node has vCPUs 1"),
        ({**CELLS, "hw:numa_cpus.1": "2-6"}, "vCPUs 7 are in no NUMA node"),
        ({**CELLS, "hw:numa_mem.1": "4096"}, "have 8192 MiB in all"),
        ({f"hw:cpu_max_{part}": "1" for part in ("sockets", "cores", "threads")}, "no sockets x cores x threads"),
        ({"resources:PCPU": "8"}, ""),
        ({"resources:PCPU": "8", "hw:emulator_threads_policy": "isolate"}, "must be 9"),
        ({"resources:PCPU": "4", "resources:VCPU": "4"}, "cannot be combined with resources:VCPU"),
        ({**DEDICATED, "hw:cpu_thread_policy": "prefer", "trait:HW_CPU_HYPERTHREADING": "required"}, "Keep one"),
        ({"hw:locked_memory": "true"}, "needs hw:mem_page_size"),
        ({**DEDICATED, "hw:cpu_realtime": "yes", "hw:cpu_realtime_mask": "^0-7"}, "leaves no real-time vCPU"),
        ({"hw:cpu_policy": "mixed", "hw:cpu_dedicated_mask": "0-7"}, "one dedicated and one shared vCPU"),
        ({**DEDICATED, "hw:cpu_dedicated_mask": "0-3"}, "needs hw:cpu_policy=mixed"),
    ],
)
def test_a_flavor(specs, words):
    check_flavor({"vcpus": 8, "ram": 16384, "extra_specs": specs}, "flavor", problems := Problems())
    said = " ".join(map(str, problems.errors))
    assert words in said and bool(said) == bool(words)


def options(*names):
    return {"cpuManagerPolicyOptions": dict.fromkeys(names, "true")}


@pytest.mark.parametrize(
    ("settings", "refused"),
    [
        ({"containerLogMaxFiles": 1}, "containerLogMaxFiles"),
        ({"containerLogMaxSize": "much"}, "containerLogMaxSize"),
        ({"allowedUnsafeSysctls": ["vm.swappiness"]}, "allowedUnsafeSysctls"),
        ({"reservedMemory": [{"numaNode": 0, "limits": {"memory": "0"}}]}, "reservedMemory"),
        ({"topologyManagerPolicyOptions": {"max-allowable-numa-nodes": "7"}}, "topologyManagerPolicyOptions"),
        ({"topologyManagerPolicyOptions": {"max-allowable-numa-nodes": "8"}}, None),
        (SOFT, "evictionSoft"),
        ({**SOFT, "evictionSoftGracePeriod": {"memory.available": "1m30s"}}, None),
        ({**SOFT, "evictionSoftGracePeriod": {"memory.available": "90"}}, "evictionSoftGracePeriod"),
        (options("full-pcpus-only", "distribute-cpus-across-cores"), "cpuManagerPolicyOptions"),
        ({**options("align-by-socket"), "topologyManagerPolicy": "single-numa-node"}, "cpuManagerPolicyOptions"),
        ({"imageGCHighThresholdPercent": 80}, "imageGCHighThresholdPercent"),
        ({"shutdownGracePeriodCriticalPods": "10s"}, "shutdownGracePeriodCriticalPods"),
    ],
)
def test_kubelet_settings(settings, refused):
    assert [error.subject.partition(".")[0] for error in value_errors(settings)] == [refused] * bool(refused)
