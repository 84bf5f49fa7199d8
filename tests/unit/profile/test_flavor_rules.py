import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.flavor_rules import check_flavor

DEDICATED = {"hw:cpu_policy": "dedicated"}
MIXED = {"hw:cpu_policy": "mixed", "hw:numa_nodes": "2", "hw:cpu_dedicated_mask": "4-7"}
AGGREGATE = "aggregate_instance_extra_specs"


def checked(specs, **sizes):
    problems = Problems()
    check_flavor({"vcpus": 8, "ram": 16384, "extra_specs": specs, **sizes}, "flavor", problems)
    return [str(problem) for problem in problems.errors], [str(problem) for problem in problems.warnings]


@pytest.mark.parametrize(
    ("specs", "message"),
    [
        ({"hw:numa_nodes": 3}, "not both divisible by 3"),
        ({"hw:numa_nodes": "two"}, "must be a whole number"),
        ({"hw:mem_page_size": "1G"}, "not a page size in Nova's spelling. Write 1GB"),
        ({"hw:mem_page_size": "1Gb"}, "means 131072 KiB"),
        ({"hw:mem_page_size": "1024"}, "means 1024 KiB"),
        ({"hw:cpu_thread_policy": "prefer"}, "needs dedicated CPUs"),
        ({"hw:emulator_threads_policy": "isolate"}, "needs dedicated CPUs"),
        ({**DEDICATED, "hw:cpu_realtime": True}, "leaves the emulator's threads no vCPU"),
        ({**DEDICATED, "hw:cpu_realtime": "yes", "hw:cpu_realtime_mask": "1-8"}, "names 8"),
        ({**DEDICATED, "hw:cpu_realtime": "yes", "hw:cpu_realtime_mask": "0-4000000000"}, "past the highest"),
        ({**MIXED, "hw:emulator_threads_policy": "isolate"}, "leaves NUMA node 0 no dedicated vCPU"),
        ({**MIXED, "hw:cpu_thread_policy": "isolate"}, "leaves NUMA node 0 no dedicated vCPU"),
        ({"hw:cpu_policy": "mixed"}, "needs exactly one of"),
        ({**DEDICATED, "resources:PCPU": "8"}, "cannot be combined with hw:cpu_policy"),
        ({"hw:cpu_policy": "dedicted"}, "Write 'dedicated'"),
        ({"hw:cpu_polcy": "dedicated"}, "Write 'hw:cpu_policy'"),
        ({"hv:cpu_policy": "dedicated"}, "Write 'hw:cpu_policy'"),
        ({"HW:CPU_POLICY": "dedicated"}, "Write 'hw:cpu_policy'"),
        ({"hw_cpu_policy": "dedicated"}, "Write 'hw:cpu_policy'"),
        ({"cpu_policy": "dedicated"}, "Write 'hw:cpu_policy'"),
        ({"aggregate_instance_extra_spec:nfv": "true"}, f"Write '{AGGREGATE}:nfv'"),
        ({f"{AGGREGATE}:nfv": "true", "owner": "me"}, "has no namespace"),
        ({"trait:HW_CPU_X86_AVX": "true"}, "must be required or forbidden"),
        ({"pci_passthrough:alias": "vf"}, "must be alias:count"),
        ({"hw:pmu": "nope"}, "must be true or false"),
    ],
)
def test_errors(specs, message):
    (error,), _warnings = checked(specs)
    assert message in error


def test_a_cells_memory_is_made_of_whole_pages():
    (error,), _warnings = checked({"hw:mem_page_size": "1GB", "hw:numa_nodes": "2"}, ram=15360)
    assert "7680 MiB is not a multiple of the page size" in error


@pytest.mark.parametrize(
    ("specs", "message"),
    [
        ({"hw:cpu_threads": "3"}, "is ignored: Nova lays 8 vCPUs out as 8 sockets x 1 cores x 1 threads"),
        ({"hw:cpu_threads": "2", "hw:numa_nodes": "8"}, "threads of one core on different NUMA nodes"),
        ({**DEDICATED, "hw:cpu_thread_policy": "isolate"}, "no valid host where the hosts have SMT on"),
        ({f"{AGGREGATE}:nfv": "True"}, "by its spelling"),
        ({"owner": "me"}, "has no namespace"),
        ({"hw:wrs:vcpu:scheduler": "fifo"}, "unless your cloud's vendor defines it"),
        ({"hw:numa_cpus.0": "0-7"}, "is ignored without hw:numa_nodes"),
    ],
)
def test_what_only_the_cloud_can_settle_is_a_warning(specs, message):
    errors, (warning,) = checked(specs)
    assert not errors
    assert message in warning


def test_our_marks_and_other_peoples_namespaces_pass():
    specs = {"cnf_tuning:cluster.demo": "x", "owner:team": "a", "quota:cpu_shares": "1", "hw:mem_page_size": "large"}
    assert checked({**DEDICATED, **specs, "hw:emulator_threads_policy": "share"}) == ([], [])
