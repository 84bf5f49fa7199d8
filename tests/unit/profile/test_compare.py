import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.cmdline import compare_cmdline
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.compare import differences, keep_spelling
from support.profiles import build, manifest

BIG, SMALL = {"size": "1G", "count": 4, "node": 0}, {"size": "2M", "count": 8}


def annotated(key, value):
    return {**manifest(), "metadata": {"name": "edge", "annotations": {key: value}}}


def kubelet_config(**settings):
    return {"kind": "KubeletConfig", "metadata": {"name": "edge"}, "spec": {"kubeletConfig": settings}}


def with_args(*args):
    return manifest(additionalKernelArgs=list(args))


@pytest.mark.parametrize(
    ("stored", "wanted"),
    [
        (manifest(cpu={"reserved": "1,0", "isolated": "2-4,5-7", "offlined": "", "balanceIsolated": True}), manifest()),
        (manifest(numa={"topologyPolicy": "best-effort"}, workloadHints={"realTime": True}, net={}), manifest()),
        ({**manifest(), "status": {"a": 1}, "metadata": {"name": "edge", "creationTimestamp": None}}, manifest()),
        (manifest(hugepages={"pages": [BIG, SMALL]}), manifest(hugepages={"pages": [SMALL, BIG]})),
        (with_args("a=1", "b", "irqaffinity=0,1"), with_args("irqaffinity=0-1", "b a=1")),
        (
            annotated("kubeletconfig.experimental", '{"maxPods":9, "systemReserved": {"memory": "2048Mi"}}\n'),
            annotated("kubeletconfig.experimental", '{"systemReserved": {"memory": "2Gi"}, "maxPods": 9}'),
        ),
        (
            kubelet_config(reservedSystemCPUs="0,1", kubeReserved={"memory": "1024Mi"}),
            kubelet_config(reservedSystemCPUs="0-1", kubeReserved={"memory": "1Gi"}),
        ),
    ],
)
def test_the_same_meaning(stored, wanted):
    assert differences(stored, wanted) == differences(wanted, stored) == []
    assert keep_spelling(stored, wanted) == stored


@pytest.mark.parametrize(
    ("stored", "wanted", "field", "live"),
    [
        (manifest(), manifest(net={"userLevelNetworking": True}), "spec.net.userLevelNetworking", True),
        (manifest(globallyDisableIrqLoadBalancing=True), manifest(), "spec.globallyDisableIrqLoadBalancing", True),
        (manifest(), annotated("example.com/owner", "a"), "metadata.annotations.example.com/owner", True),
        (manifest(), annotated("performance.openshift.io/enable-rps", "true"), "metadata.annotations.perf", False),
        (manifest(), manifest("other"), "metadata.name", False),
        (manifest(), manifest(workloadHints={"realTime": False}), "spec.workloadHints.realTime", False),
        (manifest(), manifest(nodeSelector={"a/b": ""}), "spec.nodeSelector", False),
        (with_args("console=a", "console=b"), with_args("console=b", "console=a"), "spec.additional", False),
        (with_args("hugepages=1", "hugepagesz=1G"), with_args("hugepagesz=1G", "hugepages=1"), "spec.add", False),
        (manifest(), kubelet_config(), "kind", False),
        (kubelet_config(reservedSystemCPUs="0"), kubelet_config(reservedSystemCPUs="1"), "spec.kubeletConfig", False),
        # What HyperShift rejects has to be rewritten, although a person would read it the same.
        (manifest(cpu={"reserved": "0, 1", "isolated": "2-7"}), manifest(), "spec.cpu.reserved", False),
        (manifest(cpu={"reserved": 0}), manifest(cpu={"reserved": "0"}), "spec.cpu.reserved", False),
        (manifest(workloadHints={"realtime": True}), manifest(), "spec.workloadHints.realtime", False),
        (manifest(hardwareTuning={}), manifest(), "spec.hardwareTuning", False),
        (manifest(hugePages={}), manifest(), "spec.hugePages", False),
    ],
)
def test_a_difference(stored, wanted, field, live):
    (found,) = differences(stored, wanted)
    assert (found.field[: len(field)], found.live) == (field, live)
    assert keep_spelling(stored, wanted) == wanted


def test_a_live_change_respells_nothing():
    cpu = {"reserved": "1,0", "isolated": "2,3-7"}
    kept = keep_spelling(manifest(cpu=cpu, kernelPageSize="4k"), manifest(net={"userLevelNetworking": True}))
    assert kept == manifest(cpu=cpu, kernelPageSize="4k", net={"userLevelNetworking": True})


def args(**options):
    return build(**{"reserved": "0-1", "isolated": "2-7", **options}).tuning.kernel_args


def booted(**options):
    """A node's command line, which has more than is known to be expected."""
    inherited = "BOOT_IMAGE=(hd0)/vmlinuz rw skew_tick=1 tsc=reliable tuned.non_isolcpus=00000003  intel_pstate=active"
    return " ".join([inherited, *args(**{"cpu_vendor": "intel", "release": "4.23", **options})])


VARIANTS = [
    {},
    {"reserved": "0-3", "isolated": "4-7"},
    {"balance_isolated": False},
    {"power_mode": "default"},
    {"power_mode": "ultra-low-latency"},
    {"power_mode": None, "realtime_hint": False, "high_power_consumption": True},
    {"disable_smt": True},
    {"hugepages": [{"size": "1G", "count": 4}, {"size": "2M", "count": 8}]},
    {"hugepages": [{"size": "1G", "count": 8}, {"size": "2M", "count": 4}]},
    {"hugepages": [BIG]},
]


@pytest.mark.parametrize("node", [{}, {"cpu_vendor": "amd"}, {"release": "4.20"}])
def test_a_node_matches_its_own_profile_and_no_other_when_vendor_and_release_are_unknown(node):
    expected, lines = [args(**each) for each in VARIANTS], [booted(**each, **node) for each in VARIANTS]
    for wanted in expected:
        assert [compare_cmdline(wanted, line) == ([], []) for line in lines] == [each == wanted for each in expected]


def test_spellings_on_the_command_line():
    expected = ["isolcpus=domain,managed_irq,2-7", "tuned.non_isolcpus=00000003", "hugepagesz=1G", "hugepages=4"]
    line = "isolcpus=managed_irq,domain,2,3-7 tuned.non-isolcpus=0,3 hugepagesz=1024M hugepages=4\n"
    assert compare_cmdline(expected, line) == ([], [])
    swapped = line.replace("1024M", "2M")
    assert compare_cmdline(expected, swapped) == (["hugepagesz=1G hugepages=4"], ["hugepagesz=2M hugepages=4"])


def test_cpus_that_went_offline_may_be_missing_from_the_complement():
    expected = ["isolcpus=1", "systemd.cpu_affinity=0,2,3"]
    assert compare_cmdline(expected, "isolcpus=1 systemd.cpu_affinity=0") == ([], [])
    assert compare_cmdline(expected, "isolcpus=1 systemd.cpu_affinity=0,1")[0] == ["systemd.cpu_affinity=0,2,3"]


@pytest.mark.parametrize(("online", "holds"), [({0, 1}, True), ({0, 1, 2}, False)])
@pytest.mark.parametrize(
    ("wanted", "found"),
    [("systemd.cpu_affinity=0,2,3", "systemd.cpu_affinity=0"), ("tuned.non_isolcpus=0d", "tuned.non_isolcpus=01")],
)
def test_no_cpu_that_is_online_may_be_missing_from_the_complement(wanted, found, online, holds):
    assert compare_cmdline([wanted], found, online=frozenset(online))[0] == ([] if holds else [wanted])


def test_the_previous_profiles_own_arguments_are_stale_unless_this_one_generates_them():
    previous = ["audit=0", "intel_iommu=on", "skew_tick=1", "mce=off", "intel_idle.max_cstate=0"]
    line = booted(power_mode="ultra-low-latency") + " audit=0"
    assert compare_cmdline(args(power_mode="ultra-low-latency"), line) == ([], [])
    assert compare_cmdline(args(power_mode="ultra-low-latency"), line, previous) == ([], ["audit=0"])


def test_without_a_profile_all_tuning_is_stale():
    assert compare_cmdline([], "rw nohz_full=2-7 isolcpus=2-7 quiet") == ([], ["nohz_full=2-7", "isolcpus=2-7"])
