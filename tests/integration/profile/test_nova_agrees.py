"""Our flavor rules and guest topology, held against Nova's own validators, layout code and NUMA fitting."""

import json
import random
import subprocess
from collections import Counter

from ansible_collections.cnf.tuning.plugins.module_utils._core.cpuset import format_cpus
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.flavor_rules import check_flavor
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.topology import topology_from_flavor
from lab.cloud_launcher import environment
from support.needs import CHECKOUT

FLAVORS = 2000
PAGE_SIZES = ["1GB", "1GiB", "1048576", "2MB", "2048", "2048KB", "16Mb", "large", "small", "any", "4"]


def random_flavor(seed):
    rng = random.Random(seed)
    vcpus = rng.choice([1, 2, 3, 4, 5, 6, 8, 8, 9, 12, 12, 16, 18, 24])
    ram = rng.choice([3072, 4096, 6144, 12288, 12288, 16384, 24576, 24576, 6000, 4097])
    masks = ["^0", "^0-1", "1", "0-1,^1", f"1-{vcpus}", f"0-{vcpus - 1}", f"^0-{vcpus - 1}", f"^{vcpus}", "3-1"]
    choices = [
        (0.8, "hw:cpu_policy", ["dedicated"] * 14 + ["shared", "shared", "mixed", "mixed", "dedicted"]),
        (0.5, "hw:mem_page_size", PAGE_SIZES * 3 + ["1G", "1Gb", "1024", "2048kB", "huge"]),
        (0.4, "hw:numa_nodes", [1, 1, 2, 2, 2, 2, 2, 3, 4, 0]),
        (0.5, "hw:cpu_threads", [1, 2, 2, 2, 4]),
        (0.3, "hw:cpu_sockets", [1, 2, 3, 4]),
        (0.2, "hw:cpu_cores", [1, 2, 4, 6]),
        (0.2, "hw:cpu_max_sockets", [1, 2, 4]),
        (0.2, "hw:cpu_max_cores", [1, 2, 4]),
        (0.2, "hw:cpu_max_threads", [1, 2]),
        (0.15, "hw:cpu_thread_policy", ["prefer", "require", "isolate"]),
        (0.2, "hw:emulator_threads_policy", ["share", "isolate"]),
        (0.15, "hw:cpu_realtime", ["yes", "true", "no"]),
        (0.2, "hw:cpu_realtime_mask", masks),
        (0.04, "hw:cpu_dedicated_mask", masks),
        (0.04, "hw:locked_memory", ["true", "false"]),
        (0.04, "trait:HW_CPU_HYPERTHREADING", ["required", "forbidden"]),
        (0.02, "resources:VCPU", [vcpus, 0]),
        (0.02, "resources:PCPU", [vcpus]),
        (0.01, "hw:cpu_polcy", ["dedicated"]),
    ]
    specs = {key: rng.choice(values) for share, key, values in choices if rng.random() < share}
    if "hw:cpu_policy" not in specs and rng.random() < 0.4:
        specs[rng.choice(["resources:PCPU", "resources1:PCPU"])] = rng.choice([vcpus, vcpus, vcpus + 1])
    if specs.get("hw:cpu_policy") == "mixed" and rng.random() < 0.7:
        specs["hw:cpu_dedicated_mask"] = rng.choice(masks)
    if 1 <= specs.get("hw:numa_nodes", 1) <= vcpus and rng.random() < 0.25:
        specs.update(uneven_cells(rng, vcpus, ram, specs.get("hw:numa_nodes", 1)))
    return {"vcpus": vcpus, "ram": ram, "extra_specs": {key: str(value) for key, value in specs.items()}}


def uneven_cells(rng, vcpus, ram, nodes):
    owners = [*range(nodes), *(rng.randrange(nodes) for _ in range(vcpus - nodes))]
    rng.shuffle(owners)
    memory = [rng.choice([512, 1024]) if ram > 4096 else 512 for _ in range(nodes - 1)]
    specs = {f"hw:numa_mem.{node}": mib for node, mib in enumerate([*memory, ram - sum(memory)])}
    for node in range(nodes):
        specs[f"hw:numa_cpus.{node}"] = format_cpus(cpu for cpu, owner in enumerate(owners) if owner == node)
    flaws = [{"hw:numa_mem.0": 2048}, {"hw:numa_cpus.0": "0"}, {"hw:numa_cpus.0": f"0-{vcpus}"}]
    return {**specs, **rng.choice([*flaws, {f"hw:numa_mem.{nodes}": 512}, *[{}] * 10])}


def our_answer(flavor):
    problems = Problems()
    check_flavor(flavor, "flavor", problems)
    if problems.errors:
        return None
    topology = topology_from_flavor(flavor)
    sockets = len({cpu.socket for cpu in topology.cpus})
    return {
        "shape": [sockets, len(topology.cores) // sockets, topology.threads_per_core],
        "cells": [[sorted(topology.on_node(node)), topology.memory_mib[node]] for node in topology.nodes],
    }


def test_nova_agrees_on_every_flavor():
    flavors = [random_flavor(seed) for seed in range(FLAVORS)]
    asked = subprocess.run(
        [environment() / "bin/python", "-m", "support.nova_oracle"],
        cwd=CHECKOUT / "tests",
        input=json.dumps(flavors),
        capture_output=True,
        text=True,
    )
    assert asked.returncode == 0, asked.stderr
    answers = json.loads(asked.stdout)
    disagreements = []
    for flavor, nova in zip(flavors, answers):
        one_cell = [[list(range(flavor["vcpus"])), flavor["ram"]]]
        expected = None if "refusal" in nova else {**nova, "cells": nova["cells"] or one_cell}
        if our_answer(flavor) != expected:
            disagreements.append((flavor, nova))
    assert disagreements == []
    outcomes = Counter(answer.get("refusal") for answer in answers)
    assert outcomes[None] > FLAVORS / 3
    assert len(outcomes) > 15
