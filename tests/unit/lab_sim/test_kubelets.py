import json
import re

import pytest
from lab.sim.cloud import Flavor
from lab.sim.hardware import Hardware
from lab.sim.kinds import EVENT, POD
from lab.sim.objects import name_of
from lab.sim.store import ApiError

PAGES = "/sys/devices/system/node/node{}/hugepages/hugepages-1048576kB/nr_hugepages"
STATE = "/host/var/lib/kubelet/cpu_manager_state"


def run(world, name, *cpus, image="app", annotations=None, **spec):
    containers = [
        {"name": f"c{index}", "image": image, "resources": {"limits": {"cpu": cpu, "memory": "1Gi"}}}
        for index, cpu in enumerate(cpus)
    ]
    spec = {"nodeName": name_of(world.nodes()[0]), "containers": containers, **spec}
    world.guest.create(POD, POD.new(name, "app", annotations=annotations, spec=spec))
    world.settle()
    return world.guest.get(POD, name, "app")


def series(world, family):
    pattern = rf'^{family}{{container="(\w*)".*pod="(\w+)"}} (\S+)'
    found = re.findall(pattern, world.kubelet("metrics/cadvisor")[1].decode(), re.MULTILINE)
    return {(pod, container): float(value) for container, pod, value in found}


@pytest.mark.parametrize(
    ("vcpus", "specs", "shape"),
    [
        (8, {}, (8, 1, 1)),
        (8, {"threads": 2}, (4, 1, 2)),
        (8, {"threads": 2, "sockets": 1}, (1, 4, 2)),
        (5, {"threads": 2}, (5, 1, 1)),
    ],
)
def test_a_flavors_topology_is_novas(vcpus, specs, shape):
    last = Hardware(Flavor("f", vcpus, extra_specs={f"hw:cpu_{key}": str(n) for key, n in specs.items()})).cpus[-1]
    assert (last.socket + 1, last.core + 1, last.thread + 1) == shape


def test_a_tuned_nodes_resources(site):
    world = site(replicas=1)
    next(iter(world.cluster.nodes.values())).set_resource("openshift.io/n3", 1)
    world.settle()
    status = world.nodes()[0]["status"]
    assert [status["allocatable"][key] for key in ("cpu", "hugepages-1Gi", "openshift.io/n3")] == ["6", "4Gi", "1"]
    assert status["capacity"]["cpu"] == "8" and not world.nodes()[0]["spec"].get("taints")


def test_huge_pages_short_on_one_numa_node(site):
    pages = [{"size": "1G", "count": 6, "node": node} for node in (0, 1)]
    world = site(replicas=1, specs={"hw:numa_nodes": "2"}, tuning={"hugepages": {"pages": pages}})
    world.knobs.set(huge_pages_short={"cnf": {"node": 1, "count": 2}})
    world.settle()
    assert world.read(PAGES.format("*")) == ({PAGES.format(0): "6", PAGES.format(1): "2"}, 0)
    assert world.nodes()[0]["status"]["capacity"]["hugepages-1Gi"] == "8Gi"


def test_grep_fails_for_a_glob_without_a_match_but_prints_the_rest(site):
    world = site(replicas=1)
    assert world.read("/sys/kernel/realtime", "/sys/*/online", "/sys/devices/system/cpu/online") == (
        {"/sys/devices/system/cpu/online": "0-7"},
        2,
    )
    world.knobs.set(node_files={"cnf": {"/sys/kernel/realtime": "1"}})
    assert world.read("/sys/kernel/realtime") == ({"/sys/kernel/realtime": "1"}, 0)


def test_irqs_leave_isolated_cpus_only_when_the_profile_says_so(site):
    world, mask = site(replicas=1), "/proc/irq/default_smp_affinity"
    assert world.read(mask)[0][mask] == "ff"
    world.set_profile(globallyDisableIrqLoadBalancing=True)
    assert not world.tuned("cnf", live=True)
    world.settle()
    assert world.read(mask)[0][mask] == "03"


def test_exclusive_cpus_and_quotas_follow_the_static_policy(site):
    world = site(replicas=1)
    pod = run(world, "mixed", "2", "500m")
    run(world, "small", "200m")
    state = json.loads(world.read(STATE)[0][STATE])
    assert (state["entries"], state["defaultCpuSet"]) == ({pod["metadata"]["uid"]: {"c0": "2-3"}}, "0-1,4-7")
    assert series(world, "container_spec_cpu_quota") == {
        ("mixed", "c1"): 50000,
        ("small", ""): 20000,
        ("small", "c0"): 20000,
    }
    world.guest.remove(POD, pod)
    world.settle()
    assert "entries" not in world.read(STATE)[0][STATE] and not world.guest.get(POD, "mixed", "app")


def test_pod_level_resources_get_no_exclusive_cpus_and_overhead_joins_the_pods_quota(site):
    world = site(replicas=1)
    run(world, "whole", "2", resources={"limits": {"cpu": "2", "memory": "1Gi"}})
    run(world, "boxed", "200m", overhead={"cpu": "250m"})
    assert series(world, "container_spec_cpu_quota") == {
        ("whole", ""): 200000,
        ("whole", "c0"): 200000,
        ("boxed", ""): 45000,
        ("boxed", "c0"): 20000,
    }


def test_before_kubernetes_1_33_only_cri_os_annotation_lifts_a_pinned_pods_quota(site):
    world, disable = site(replicas=1, release="4.19"), {"cpu-quota.crio.io": "disable"}
    run(world, "classless", "2", annotations=disable)
    run(world, "lifted", "2", annotations=disable, runtimeClassName="performance-cnf")
    assert series(world, "container_spec_cpu_quota") == {("classless", ""): 200000, ("classless", "c0"): 200000}


def test_a_busy_pod_is_throttled_until_its_quota_is_lifted(site):
    world = site(replicas=1)
    run(world, "busy", "200m")
    world.knobs.set(cpu_demand={"app/b*": 1})
    world.sleep(10)
    assert series(world, "container_cpu_cfs_throttled_periods_total")["busy", "c0"] >= 100
    world.knobs.set(lifted_quota=["app/busy"])
    assert series(world, "container_spec_cpu_quota") == {}


@pytest.mark.parametrize(
    ("init", "cpu", "reason"),
    [
        *(("100m", "3", "SMTAlignmentError"), ("100m", "6", "TopologyAffinityError")),
        *(("100m", "4", None), ("100m", "2500m", None), ("2", "2", None)),
        *(("1", "2", "SMTAlignmentError"), ("2", "4", "TopologyAffinityError"), ("4", "4", "SMTAlignmentError")),
    ],
)
def test_admission_under_single_numa_node(site, init, cpu, reason):
    specs = {"hw:numa_nodes": "2", "hw:cpu_threads": "2"}
    world = site(replicas=1, specs=specs, tuning={"numa": {"topologyPolicy": "single-numa-node"}})
    first = {"name": "first", "image": "app", "resources": {"limits": {"cpu": init, "memory": "1Gi"}}}
    status = run(world, "dpdk", cpu, initContainers=[first])["status"]
    assert (status["phase"], status.get("reason")) == ("Failed" if reason else "Running", reason)


def test_a_missing_image_leaves_a_waiting_container_and_an_event(site):
    world = site(replicas=1)
    status = run(world, "app", "1", image="registry.invalid/missing")["status"]
    assert (status["phase"], status["containerStatuses"][0]["state"]["waiting"]["reason"]) == (
        "Pending",
        "ErrImagePull",
    )
    assert [event["reason"] for event in world.guest.list(EVENT, "app")] == ["Failed"]


def test_an_unreachable_kubelet(site):
    world = site(replicas=1)
    world.knobs.set(unreachable=["cnf"])
    assert world.kubelet("configz")[0] == 503
    with pytest.raises(ApiError, match="no route to host"):
        world.read("/proc/cmdline")
