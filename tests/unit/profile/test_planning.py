import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.cpuset import parse_cpus
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.lscpu import topology_from_lscpu
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.topology import Topology, topology_from_flavor
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.profiles import build, flavor, lscpu, manifest


@settings(max_examples=300)
@given(st.data(), st.integers(1, 8), st.integers(1, 6), st.sampled_from([1, 2, 4]), *[st.booleans()] * 4)
def test_planned_sets_partition_the_online_cpus(data, nodes, cores, threads, adjacent, split, nosmt, ultra):
    step, text = 1 if nosmt else threads, lscpu(nodes, cores, threads, adjacent)
    fewest = nodes if split and step > 1 else 1
    assume(fewest < nodes * cores)
    count = step * data.draw(st.integers(fewest, nodes * cores - 1))
    off = data.draw(st.integers(0, nodes * cores * step - count - 1))
    built = build(
        topology=text,
        reserved_count=count,
        offlined_count=off,
        split_reserved_across_numa=split,
        disable_smt=nosmt,
        high_power_consumption=ultra,
    )
    reserved, offlined, isolated = (
        parse_cpus(built.spec["cpu"].get(name, "")) for name in ("reserved", "offlined", "isolated")
    )
    rows = [tuple(map(int, line.split(","))) for line in text.splitlines()[1:]]
    whole = [sorted(cpu for cpu, core, _, _ in rows if core == wanted)[:step] for wanted in range(nodes * cores)]
    assert (len(reserved), len(offlined)) == (count, off)
    assert sorted([*reserved, *offlined, *isolated]) == sorted(cpu for core in whole for cpu in core)
    assert all(reserved.issuperset(core) or reserved.isdisjoint(core) for core in whole)
    assert 0 in reserved
    assert not built.warnings
    if split:
        shares = [sum(cpu in reserved for cpu, _, _, on in rows if on == node) for node in range(nodes)]
        assert max(shares) - min(shares) <= step


@pytest.mark.parametrize(
    ("nodes", "threads", "count", "reserved"),
    [(4, 1, 5, "0-1,4,8,12"), (3, 1, 4, "0-1,4,8"), (3, 4, 12, "0-3,16-19,32-35"), (2, 2, 6, "0-3,8-9")],
)
def test_a_split_reserves_no_more_than_was_asked(nodes, threads, count, reserved):
    built = build(topology=lscpu(nodes, 4, threads, True), reserved_count=count, split_reserved_across_numa=True)
    assert built.spec["cpu"]["reserved"] == reserved


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reserved_count": 6}, "whole cores, which have 4 threads. Reserve 4 or 8"),
        ({"reserved_count": 4, "split_reserved_across_numa": True}, "one on each of the 2 NUMA nodes. Reserve 8."),
        ({"reserved_count": 0}, "must be from 1 to 31"),
        ({"reserved_count": 4, "reserved": "0-3"}, "cannot be combined with reserved"),
        ({"reserved": "0", "split_reserved_across_numa": True}, "needs reserved_count"),
        ({"reserved": "0-31"}, "reserved = '0-31': leaves no CPU for pods"),
        ({"reserved": "4-7", "isolated": "8-31", "offlined_count": 4}, "at most 3, since CPU 0 stays online"),
    ],
)
def test_requests_that_cannot_be_met(options, message):
    assert message in build(topology=lscpu(2, 4, 4, True), **options).errors


def test_counts_need_hardware():
    assert "reserved_count = 2: needs hardware" in build(reserved_count=2).errors


def test_a_flavor_known_only_by_name_postpones_planning_but_not_the_other_checks():
    postponed = build({"name": "nfv"}, reserved_count=2)
    assert (postponed.tuning, postponed.errors) == (None, "")
    assert "amd64" in build({"name": "nfv"}, reserved_count=2, hugepages=[{"size": "32M", "count": 1}]).errors


def test_planning_goes_around_the_sets_that_are_given():
    built = build(flavor(12), reserved_count=2, offlined="10-11", shared="0-1", mixed_cpus=True)
    assert built.spec["cpu"] == {"shared": "0-1", "reserved": "2-3", "isolated": "4-9", "offlined": "10-11"}
    assert built.tuning.kubelet["reservedSystemCPUs"] == "0-3"


def test_a_count_plans_an_imported_profile_anew():
    built = build(flavor(12), definition=manifest(), reserved_count=4)
    assert built.spec["cpu"] == {"reserved": "0-3", "isolated": "4-11"}


def test_uneven_cells_of_a_flavor():
    cells = {"numa_cpus.0": "0-1", "numa_cpus.1": "0-11,^0-1", "numa_mem.0": 4096, "numa_mem.1": 12288}
    uneven = flavor(12, numa_nodes=2, cpu_sockets=1, **cells)
    topology = topology_from_flavor(uneven)
    assert topology.as_dict()["memory_mib"] == {"0": 4096, "1": 12288}
    assert topology.as_dict()["cpus"][3] == {"cpu": 3, "core": 1, "socket": 0, "node": 1, "online": True}
    assert Topology.from_dict(topology.as_dict()) == topology
    assert build(uneven, reserved_count=6, split_reserved_across_numa=True).spec["cpu"]["reserved"] == "0-5"


OFFLINE = """\
CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE
  0    0      0    0 0:0:0:0          yes
  1    0      0    1 1:1:1:0          yes
  2    0      0    0 0:0:0:0          yes
  3    -      -    - -                 no
"""


def test_offline_cpus_are_neither_planned_nor_usable():
    assert build(topology=OFFLINE, reserved_count=2).spec["cpu"] == {"reserved": "0,2", "isolated": "1"}
    assert not build(topology=OFFLINE, reserved="0,2", offlined="3").errors
    assert "CPUs 3 are offline" in build(topology=OFFLINE, reserved="0,2", isolated="1,3").errors


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# CPU,Core,Socket,Node\r\n0,0,0,0\r\n\r\n1,1,0,0\r\n",
        "$ lscpu -p=NODE,CORE,CPU\n# Node,Core,CPU\n0,1,1\n0,0,0\n",
        "# CPU,Core,Socket,Node,,L1d\n0,0,0,,,0\n1,1,0,,,1\n",
        '"Core","# CPU"\n"0","0"\n"1","1"\n',
        "\x1b[1mCPU CORE\x1b[0m\n0 0\n# a remark\n1 1\n",
        "worker-0\ncpu\tnode\tsocket\tcore\n0\t0\t0\t0\n1\t0\t0\t1",
    ],
)
def test_lscpu_as_people_save_it(text):
    assert topology_from_lscpu(text) == topology_from_lscpu(lscpu(1, 2, 1))


def test_one_core_sockets_stay_apart_although_their_core_ids_are_equal():
    assert len(topology_from_lscpu("# CPU,Core,Socket,Node\n0,0,0,0\n1,0,1,0\n2,0,2,0\n").cores) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,0,0,0\n1,1,0,0\n", "has no header line"),
        ("/tmp/lscpu.txt", "has no header line"),
        ("Architecture: x86_64\nCPU(s): 8\n", "has no header line"),
        ("# CPU,Core\n0,0\n#REF!,1\n", "line 3 ('#REF!,1') has no number in the CPU column"),
        ("# CPU,Node\n0,0\n", "has no Core column"),
        ("# CPU,Core,Socket,Node\n0,0,0,0\n0,1,0,0\n", "line 3 lists CPU 0 a second time"),
        ("# CPU,Core,Socket,Node\n0,0,0,0\n1,1\n", "line 3 ('1,1') has no number in the SOCKET column"),
        ("# CPU,Core,Socket,Node\n9000,0,0,0\n", "past the highest supported CPU number"),
    ],
)
def test_text_that_is_not_a_topology(text, message):
    assert message in build(topology=text, reserved_count=1).errors


def test_lscpu_gives_the_cpus_and_the_flavor_the_memory():
    built = build(flavor(cpu_threads=None), topology=lscpu(2, 2, 2), reserved_count=2)
    assert (built.spec["cpu"]["reserved"], built.tuning.topology.memory_mib) == ("0,4", {0: 8192, 1: 8192})
    assert "has CPUs 0-3, but the flavor has 0-7" in build(flavor(), topology=lscpu(1, 2, 2), reserved_count=2).errors


def test_reserved_cpus_can_be_split_under_single_numa_node():
    options = {"reserved_count": 4, "split_reserved_across_numa": True, "topology_policy": "single-numa-node"}
    built = build(flavor(numa_nodes=2), **options)
    assert (built.spec["cpu"]["reserved"], built.spec["numa"]["topologyPolicy"]) == ("0-1,4-5", "single-numa-node")
    assert not built.warnings
