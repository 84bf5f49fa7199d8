from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.capacity import left_for_pods
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.cpu_map import cpu_map
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.topology import topology_from_flavor
from support.profiles import build, flavor, lscpu


def test_what_is_left_on_each_numa_node():
    pages = [{"size": "1G", "count": 4, "node": 1}, {"size": "2M", "count": 513}]
    left = left_for_pods(build(flavor(numa_nodes=2), reserved_count=2, offlined="7", hugepages=pages).plan)
    first = {"cpus": 2, "exclusive_cpus": "2-3", "memory_mib": 8192 - 514 - 1100, "hugepages": {"hugepages-2Mi": 257}}
    pages_on_second = {"hugepages-1Gi": 4, "hugepages-2Mi": 256}
    second = {"cpus": 3, "exclusive_cpus": "4-6", "memory_mib": 8192 - 4096 - 512, "hugepages": pages_on_second}
    assert left == {
        "cpus": 5,
        "exclusive_cpus": "2-6",
        "memory_mib": first["memory_mib"] + second["memory_mib"],
        "hugepages": {"hugepages-1Gi": 4, "hugepages-2Mi": 513},
        "numa": {"0": first, "1": second},
    }


def test_pages_pass_over_a_node_that_is_full():
    cells = {"numa_cpus.0": "0-3", "numa_cpus.1": "4-7", "numa_mem.0": 14336, "numa_mem.1": 2048}
    plan = build(flavor(numa_nodes=2, **cells), reserved_count=2, hugepages=[{"size": "1G", "count": 8}]).plan
    assert [node["hugepages"]["hugepages-1Gi"] for node in left_for_pods(plan)["numa"].values()] == [7, 1]


def test_whole_cores_only_costs_the_siblings_of_reserved_cpus():
    left = left_for_pods(build(flavor(), reserved="0", topology_policy="single-numa-node").plan)
    assert (left["cpus"], left["exclusive_cpus"]) == (7, "2-7")


def test_pools_without_a_profile():
    reserved_only = build(flavor(), kubelet_only=True, reserved_count=2).plan
    assert left_for_pods(reserved_only)["exclusive_cpus"] == "2-7"
    assert cpu_map(reserved_only)[2].split() == ["0", "1", "1", "pods", "2", "pods", "3"]
    untuned = left_for_pods({"profile": None, "kubelet": {}, "topology": topology_from_flavor(flavor()).as_dict()})
    assert (untuned["cpus"], untuned["exclusive_cpus"], untuned["memory_mib"]) == (8, "", 16384 - 1124)


def test_unknown_hardware_is_not_guessed():
    plan = {"profile": None, "kubelet": {}, "topology": None}
    assert left_for_pods(plan) == {
        "cpus": None,
        "exclusive_cpus": None,
        "memory_mib": None,
        "hugepages": {},
        "numa": {},
    }
    assert cpu_map(plan) == ["The hardware is not known, so there is no CPU map."]


def test_a_small_map_has_a_row_for_each_core():
    plan = build(topology=lscpu(2, 2, 2), reserved="0", isolated="1", offlined="2", disable_smt=True).plan
    assert cpu_map(plan) == [
        "NUMA  SOCKET  CORE  THREAD 0      THREAD 1",
        "0     0       0     reserved 0    off (nosmt) 4",
        "0     0       1     isolated 1    off (nosmt) 5",
        "1     1       2     offlined 2    off (nosmt) 6",
        "1     1       3     unassigned 3  off (nosmt) 7",
    ]


def test_a_map_of_128_cpus_fits_a_screen():
    lines = cpu_map(build(topology=lscpu(2, 32, 2), reserved_count=4, split_reserved_across_numa=True).plan)
    assert len(lines) == 11
    assert lines[1:3] == [
        "0     0       0      reserved 0      reserved 64",
        "0     0       1-8    isolated 1-8    isolated 65-72",
    ]
