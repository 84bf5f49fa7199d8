import json

import pytest
from support.profiles import build, flavor, lscpu, manifest

SETS = {"reserved": "0-1", "isolated": "2-7"}


def pages(*entries):
    return [dict(zip(("size", "count", "node"), entry)) for entry in entries]


def test_cpus_that_do_not_exist_are_named_with_the_valid_range():
    errors = build(flavor(), reserved="10-11", isolated="0-7").errors
    assert errors == "profile.reserved = '10-11': CPUs 10-11 do not exist; the hardware has 0-7."


def test_cpus_in_no_set_are_named_and_isolated_is_derived():
    assert "CPUs 8-11 are in no set" in build(flavor(12), **SETS).warnings
    derived = build(flavor(12), reserved="0-1")
    assert (derived.spec["cpu"]["isolated"], derived.warnings) == ("2-11", "")


def test_pages_alone_are_no_profile():
    assert "a profile needs CPU sets" in build(flavor(), hugepages=pages(("1G", 4))).errors


def test_a_64k_kernel_has_no_1g_pages():
    errors = build(**SETS, cpu_vendor="arm", kernel_page_size="64k", hugepages=pages(("1G", 4))).errors
    assert errors.endswith("has no such huge page. Use one of 2M, 512M, 16G.")
    assert len(errors.splitlines()) == 1


def test_only_what_was_set_is_written():
    built = build(flavor(), reserved_count=2, hugepages=pages(("1G", 4, 0)))
    wanted = {"defaultHugepagesSize": "1G", "pages": [{"size": "1G", "count": 4, "node": 0}]}
    assert (built.tuning.manifest, built.warnings) == (manifest(hugepages=wanted), "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hugepages": pages(("1G", 1, 2))}, "hugepages[0].node = 2: there is no such NUMA node; the hardware has 0-1"),
        ({"hugepages": pages(("1G", 1, -1))}, "hugepages[0].node = -1: cannot be negative"),
        ({"hugepages": pages(("1G", -1))}, "hugepages[0].count = -1: cannot be negative"),
        ({"hugepages": pages(("1G", 2**31))}, "fits 32 bits"),
        ({"hugepages": pages(("4M", 1))}, "is not a huge page size"),
        ({"hugepages": pages(("32M", 1))}, "amd64 with 4k kernel pages has no such huge page. Use one of 2M, 1G"),
        ({"hugepages": pages(("1G", 9, 1))}, "9216 MiB of huge pages do not fit the 8192 MiB of memory of NUMA node 1"),
        ({"hugepages": pages(("1G", 8, 1))}, "leave 0 MiB of the memory of NUMA node 1"),
        ({"hugepages": pages(("1G", 17))}, "do not fit the 16384 MiB of memory of the machine"),
        ({"hugepages": pages(("1G", 12), ("2M", 1024))}, "leave 2048 MiB of the memory of the machine"),
        ({"hugepages": pages(("1G", 7, 0)), "topology_policy": "restricted"}, "node 0, and the system needs 1612"),
        (
            {"hugepages": pages(("1G", 4)), "kubelet_config": {"systemReserved": {"memory": "11Gi"}}},
            "the system needs 12888",
        ),
        ({"kubelet_config": {"systemReserved": {"memory": "16Gi"}}}, "is to keep 16984 MiB back"),
        ({"kernel_page_size": "64k"}, "only arm64 has this kernel"),
        ({"cpu_vendor": "arm"}, "can only be amd64"),
        ({"disable_smt": True}, "reserved = '0-1': CPUs 1 are switched off by nosmt"),
        ({"power_mode": "default", "realtime_hint": True}, "contradicts power_mode"),
        ({"isolated_cpu_freq": 0, "reserved_cpu_freq": 1}, "must be a frequency in kHz"),
        ({"node_selector": {"a/b": "", "c/d": ""}}, "can have only one entry"),
        ({"net_devices": [{"interface_name": ""}]}, "cannot be empty"),
        ({"net_devices": [{"vendor_id": 0x8086}]}, "in quotes"),
        ({"additional_kernel_args": ["a\n[script]"]}, "has a line break"),
        ({"additional_kernel_args": ["a " * 1025]}, "longer than the 2048 characters"),
        ({"annotations": {"a": "a" * 300_000}}, "limit of 256 KiB"),
        ({"name": "Edge_1"}, "is not a valid Kubernetes name"),
        ({"release": "4.2"}, "YAML reads a bare 4.20 as 4.2"),
        ({"annotations": {"kubeletconfig.experimental": "{oops"}}, "is not valid JSON"),
        ({"kubelet_config": {"kubeReserved": {"memory": "1GB"}}}, "has the unit 'GB'"),
        ({"kubelet_config": {"systemReservedCgroup": "/system.slice"}}, "the kubelet does not start"),
        ({"kubelet_config": {"reservedMemory": "1Gi"}}, "reservedMemory must be a list"),
        (
            {"topology_policy": "restricted", "kubelet_config": {"reservedMemory": [{"limits": {"memory": "1Gi"}}]}},
            "must add up to 1100Mi",
        ),
        (
            {"topology_policy": "restricted", "kubelet_config": {"evictionHard": {"memory.available": "5%"}}},
            "cannot add a percentage",
        ),
    ],
)
def test_errors(options, message):
    assert message in build(flavor(numa_nodes=2), **SETS, **options).errors


def test_pages_that_just_fit():
    assert not build(flavor(numa_nodes=2), **SETS, hugepages=pages(("1G", 6, 0), ("1G", 7, 1))).errors


def test_pages_are_checked_against_lscpu_once_its_memory_is_given():
    options = {"topology": lscpu(2, 2, 2), "reserved_count": 2, "hugepages": pages(("1G", 9, 1))}
    assert not build(**options).errors
    assert "do not fit the 8192 MiB" in build(**options, numa_memory={0: 32768, "1": "8192"}).errors
    assert "each NUMA node (0-1)" in build(**options, numa_memory={0: 32768}).errors
    assert "the node has 0 MiB" in build(**options, numa_memory={0: 0, 1: 0}).errors


@pytest.mark.parametrize(
    ("hardware", "options", "message"),
    [
        (flavor(), {"reserved": "0,4", "isolated": None}, "sibling threads 1,5 go to pods"),
        (flavor(cpu_threads=None), {}, "the flavor hides its threads"),
        (flavor(cpu_policy=None), {}, "the flavor's CPUs are not dedicated"),
        (None, {"isolated": "4-7"}, "CPUs 2-3 are in no set"),
        (None, {"additional_kernel_args": ["nohz_full=7,2-6"]}, "repeats an argument"),
        (None, {"additional_kernel_args": ["isolcpus=1-7"]}, "contradicts isolcpus=managed_irq,2-7"),
        (None, {"additional_kernel_args": ["intel_iommu=off"]}, "contradicts intel_iommu=on"),
        (None, {"additional_kernel_args": ["audit=0", "audit=1"]}, "contradicts audit=0"),
        (None, {"additional_kernel_args": ["audit=0 audit=0"]}, "is given twice"),
        (None, {"additional_kernel_args": ["hugepages=4"]}, "sets huge pages"),
        (None, {"additional_kernel_args": ["amd_iommu=on"], "cpu_vendor": "intel"}, "has no effect on intel CPUs"),
        (None, {"kubelet_config": {"reservedSystemCPUs": "0"}}, "is overridden with '0-1'"),
        (None, {"hugepages": pages(("1G", 2), ("1G", 4, 0))}, "replaces its share"),
        (None, {"additional_kernel_args": ["maxcpus=4"]}, "planning and prediction do not follow"),
        (None, {"additional_kernel_args": ["mitigations=auto,nosmt"]}, "planning and prediction do not follow"),
        (None, {"annotations": {"performance.openshift.io/pause-reconcile": "true"}}, "no change to it reaches a node"),
        (None, {"kubelet_config": {"failSwapOn": False}, "release": "4.20"}, "from OpenShift 4.21"),
        (None, {"kubelet_config": {"topologyManagerScope": "node"}, "release": "5.1"}, "is unknown"),
        (None, {"kubelet_config": {"memoryManagerPolicy": "static"}, "topology_policy": "restricted"}, "overridden"),
        (None, {"kubelet_config": {"enforceNodeAllocatable": ["pods", "system-reserved"]}}, "loses system-reserved"),
        (None, {"kubelet_config": {"evictionPressureTransitionPeriod": "0s"}}, "counts as not set"),
        (None, {"kubelet_config": {"cpuManagerPolicyOptions": {"align-by-socket": True}}}, "AlphaOptions"),
        (None, {"shared": "8"}, "has no effect without the mixedCpus hint"),
    ],
)
def test_warnings(hardware, options, message):
    built = build(hardware, **{**SETS, **options})
    assert (built.errors, len(built.warnings.splitlines())) == ("", 1)
    assert message in built.warnings


def test_pages_from_kernel_arguments_that_do_not_fit_are_named():
    built = build(flavor(), **SETS, additional_kernel_args=["hugepagesz=1G", "hugepages=17"])
    assert not built.errors and "17408 MiB of huge pages do not fit" in built.warnings


def test_a_flavor_that_avoids_smt_hosts_hides_nothing():
    assert not build(flavor(cpu_threads=None, cpu_thread_policy="isolate"), **SETS).warnings


def test_every_fault_is_reported_at_once():
    faulty = manifest(cpu={"reserved": "0-9", "isolated": "x"}, numa={"policy": "none"}, kernelPageSize="8k")
    faulty["spec"]["hugepages"] = {"pages": pages(("3G", 1), ("1G", 1, 4))}
    errors = build(flavor(), definition=faulty).errors
    named = sorted(line.split(": ")[1].split(" = ")[0] for line in errors.splitlines())
    fields = "cpu.isolated cpu.reserved hugepages.pages[0].size hugepages.pages[1].node kernelPageSize numa.policy"
    assert named == [f"spec.{field}" for field in fields.split()]


def test_fields_of_later_releases():
    options = {**SETS, "ovs_dpdk": "8", "standalone": True}
    assert "needs OpenShift 4.23" in build(**options, release="4.22.1").errors
    tuning = build(**options, release="4.23").tuning
    assert {"isolcpus=managed_irq,2-8", "irqaffinity=0-7"} <= set(tuning.kernel_args)
    assert tuning.kubelet["reservedSystemCPUs"] == "0-1,8"


def test_kubelet_settings_go_into_the_annotation_and_the_expectation():
    settings = {"systemReserved": {"memory": "2Gi"}, "cpuManagerPolicyOptions": {"full-pcpus-only": False}}
    tuning = build(**SETS, topology_policy="single-numa-node", kubelet_config=settings).tuning
    annotated = json.loads(tuning.manifest["metadata"]["annotations"]["kubeletconfig.experimental"])
    options = {"full-pcpus-only": "false"}
    assert annotated["cpuManagerPolicyOptions"] == tuning.kubelet["cpuManagerPolicyOptions"] == options
    assert tuning.kubelet["reservedMemory"] == [{"numaNode": 0, "limits": {"memory": "2648Mi"}}]


def test_settings_are_stored_as_written_and_expected_as_the_kubelet_reads_them():
    settings = {"cpuManagerPolicyOptions": {"full-pcpus-only": "True"}, "maxPod": 5, "maxpods": 99}
    tuning = build(**SETS, kubelet_config=settings).tuning
    assert json.loads(tuning.manifest["metadata"]["annotations"]["kubeletconfig.experimental"]) == settings
    assert (tuning.kubelet["cpuManagerPolicyOptions"], tuning.kubelet["maxPods"]) == ({"full-pcpus-only": "true"}, 99)
    assert (
        build(reserved="0", kubelet_only=True, kubelet_config=settings).spec["kubeletConfig"].items() > settings.items()
    )


def test_dra_turns_the_kubelets_managers_off():
    kubelet = build(**SETS, annotations={"performance.openshift.io/dra-resource-management": True}).tuning.kubelet
    assert kubelet == {"cpuManagerPolicy": "none", "topologyManagerPolicy": "none", "memoryManagerPolicy": "None"}


def test_a_kubelet_config_in_place_of_a_profile():
    built = build(topology=lscpu(1, 4, 2), kubelet_only=True, reserved_count=2, kubelet_config={"maxPods": 50})
    static = {"cpuManagerPolicy": "static", "cpuManagerReconcilePeriod": "5s"}
    assert built.tuning.manifest == {
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": "KubeletConfig",
        "metadata": {"name": "edge"},
        "spec": {"kubeletConfig": {**static, "reservedSystemCPUs": "0,4", "maxPods": 50}},
    }
    assert (built.tuning.key, built.tuning.profile, built.tuning.kernel_args) == ("config", None, [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reserved": "0-1", "hugepages": pages(("1G", 1))}, "cannot have both"),
        ({"reserved": "0-1", "isolated": 0}, "cannot have both"),
        ({"reserved": "8-9"}, "do not exist"),
        ({"reserved": "0-7"}, "leaves no CPU for pods"),
        ({"reserved": "0-1", "kubelet_config": {"memoryManagerPolicy": "Static"}}, "must add up to"),
    ],
)
def test_a_kubelet_config_is_checked_too(options, message):
    assert message in build(flavor(), kubelet_only=True, **options).errors
