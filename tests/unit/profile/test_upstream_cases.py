"""The results that upstream's creator, operator and validator are known to give."""

import json

import pytest
import yaml
from ansible_collections.cnf.tuning.plugins.module_utils._core.cpuset import format_cpus, parse_cpus
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.cmdline import compare_cmdline
from support.needs import shared
from support.profiles import build, flavor, lscpu
from support.running import fail, succeed

CASES = shared("cases")
CREATOR = json.loads((CASES / "creator/cases.json").read_text())["cases"]
VERDICTS = [json.loads(line) for line in (CASES / "profile-verdicts.jsonl").read_text().splitlines()]
OPTION_OF = {
    "reserved-cpu-count": "reserved_count",
    "offlined-cpu-count": "offlined_count",
    "split-reserved-cpus-across-numa": "split_reserved_across_numa",
    "disable-ht": "disable_smt",
    "rt-kernel": "realtime_kernel",
    "power-consumption-mode": "power_mode",
    "topology-manager-policy": "topology_policy",
    "user-level-networking": "user_level_networking",
    "per-pod-power-management": "per_pod_power_management",
}
CREATOR_ERRORS = {
    "reserved-out-of-range": ("reserved_count", "must be from 1 to"),
    "offlined-out-of-range": ("offlined_count", "must be from 0 to"),
    "sum-out-of-range": ("offlined_count", "must add up to at most"),
    "odd-count-with-smt": ("reserved_count", "whole cores"),
    # The creator refuses the pair as such. Here only the case's count is at fault: one core for two NUMA nodes.
    "split-with-single-numa-node": ("reserved_count", "Reserve 4"),
    "rt-kernel-with-default-power-mode": ("realtime_kernel", "needs the realTime hint"),
    "per-pod-power-with-ultra-low-latency": ("per_pod_power_management", "ultra-low-latency"),
}


@pytest.mark.parametrize(
    ("case", "ids"),
    [
        pytest.param(case, ids, id=f"{case['id']}-{ids}")
        for case in CREATOR
        for ids in ("physical", "logical")
        if ids == "physical" or not case["needs_physical_core_ids"]
    ],
)
def test_the_creators_cases(case, ids):
    topology = (CASES / f"creator/topologies/{case['topology']}.{ids}.txt").read_text()
    built = build(topology=topology, **{OPTION_OF[flag]: value for flag, value in case["args"].items()})
    expected = case["expected"]
    if not expected["ok"]:
        option, reason = CREATOR_ERRORS[expected["error"]]
        assert any(f"profile.{option} " in line and reason in line for line in built.errors.splitlines())
        return
    assert len(parse_cpus(built.spec["cpu"]["reserved"])) == case["args"]["reserved-cpu-count"]
    for name in expected.keys() & {"reserved", "isolated", "offlined"}:
        assert built.spec["cpu"].get(name, "") == format_cpus(parse_cpus(expected[name]))
    assert expected.get("spec", {}).items() <= built.spec.items()
    assert not built.warnings


@pytest.mark.parametrize("vendor", ["intel-x86", "amd-x86", "arm-aarch64"])
@pytest.mark.parametrize("name", ["cpu-frequency", "default", "minimal-master", "minimal-worker", "rps-off"])
def test_what_the_operator_renders(name, vendor):
    folder, count = CASES / "rendered" / name, 8 if name == "minimal-master" else 4
    hardware = {"topology": lscpu(1, count, 1), "release": "4.23", "cpu_vendor": vendor.split("-")[0]}
    result = succeed("perfprofile", {"state": "rendered", "src": str(folder / "profile.yaml"), **hardware})
    assert result["profile"] == yaml.safe_load((folder / "profile.yaml").read_text())
    assert result["runtime_class"] == yaml.safe_load((folder / "runtimeclass.yaml").read_text())["metadata"]["name"]

    rendered = json.loads((folder / "kernel-args.json").read_text())
    others = sorted(set(range(count)) - parse_cpus(rendered["isolated_cores"]))
    assert result["kernel_args"] == [
        arg.replace("${isolated_cores}", rendered["isolated_cores"])
        .replace("${not_isolated_cpumask}", f"{sum(1 << cpu for cpu in others):08x}")
        .replace("${not_isolated_cores_expanded}", ",".join(map(str, others)))
        for arg in rendered["kernel_args"]["common"] + _in_our_order(rendered["kernel_args"][vendor])
        if "${f:" not in arg
    ]

    kubelet = yaml.safe_load((folder / "kubeletconfig.yaml").read_text())["spec"]["kubeletConfig"]
    unset = ("apiVersion", "kind", "authentication", "authorization", "logging")
    assert result["kubelet"] == {
        key: value for key, value in kubelet.items() if key not in unset and value not in ("0s", "", {})
    }


def _in_our_order(args):
    return sorted(args, key=lambda arg: "_pstate" in arg)


def test_the_arm_case_has_a_page_size_that_its_kernel_lacks():
    result = fail("perfprofile", {"state": "rendered", "src": str(CASES / "rendered/arm/profile.yaml")})
    assert "'32M': arm64 with 64k kernel pages has no such huge page. Use one of 2M, 512M, 16G" in result["msg"]


@pytest.mark.parametrize("known", [{}, {"cpu_vendor": "intel", "release": "4.18"}])
def test_a_real_nodes_command_line_raises_no_alarm(known):
    node = json.loads((CASES / "rendered/observed-node.json").read_text())
    added = ["audit=0", "idle=poll", "intel_idle.max_cstate=0", "processor.max_cstate=1", "random.trust_cpu=on"]
    options = {
        "topology": (CASES / f"creator/topologies/{node['topology']}.physical.txt").read_text(),
        "reserved": "5-10",
        "hugepages": [{"size": "2M", "count": 128, "node": 0}],
        "default_hugepages_size": "1G",
        **known,
    }
    expected = build(**options, additional_kernel_args=added).tuning.kernel_args
    assert "tuned.non_isolcpus=000007e0" in expected
    assert compare_cmdline(expected, node["bootcmdline"]) == ([], [])
    assert compare_cmdline(build(**options).tuning.kernel_args, node["bootcmdline"], added) == ([], added)


NORMALIZED = {
    "reserved as a number": {"cpu": {"reserved": "0", "isolated": "1-15"}},
    "space in a list": {"cpu": {"reserved": "0,1", "isolated": "2-15"}},
    "no nodeSelector": {"nodeSelector": {"node-role.kubernetes.io/worker": ""}},
    "size spelt 1Gi": {"hugepages": {"defaultHugepagesSize": "1G", "pages": [{"size": "1G", "count": 8}]}},
    "pages without a default size": {
        "hugepages": {"defaultHugepagesSize": "1G", "pages": [{"size": "1G", "count": 8}]}
    },
    "count as a string": {"hugepages": {"defaultHugepagesSize": "1G", "pages": [{"size": "1G", "count": 8}]}},
    "mis-cased key": {"workloadHints": {"perPodPowerManagement": False}},
    "ConfigMap inside the tuning key": {"cpu": {"reserved": "0-1", "isolated": "2-15"}},
}
REFUSED = {
    "sets overlap": "overlaps reserved in CPUs 1",
    "no isolated": "spec.cpu.isolated: is required",
    "empty reserved": "cannot be empty",
    "descending range": "runs backwards",
    "caret exclusion": "'^3' is neither a CPU number nor a range",
    "offlined overlaps isolated": "overlaps isolated in CPUs 15",
    "no cpu block": "a profile needs CPU sets",
    "selector without a slash": "needs a key of the form domain/role",
    "same size and node twice": "the size and the node of an earlier entry",
    "negative count": "cannot be negative",
    "unknown topology policy": "is not one of none, best-effort",
    "RT kernel against the hint": "needs the realTime hint",
    "both power hints": "cannot be combined with the highPowerConsumption hint",
    "mixedCpus without shared": "needs shared CPUs",
    "deviceID without vendorID": "needs a vendorID",
    "vendorID without 0x": "must be 0x and one to four hex digits",
    "one frequency only": "needs both frequencies",
    "ovsDpdk": "HyperShift rejects this field",
}


@pytest.mark.parametrize("verdict", VERDICTS, ids=lambda verdict: verdict["case"])
def test_hypershifts_verdicts(verdict):
    """Each manifest is handed in as HyperShift meets it, under a ConfigMap's key."""
    built = build(definition={"kind": "ConfigMap", "data": {"tuning": json.dumps(verdict["manifest"])}})
    if verdict["case"] in REFUSED:
        assert REFUSED[verdict["case"]] in built.errors
        assert len(built.errors.splitlines()) == 1
    elif verdict["accepted"]:
        assert built.tuning.manifest == verdict["manifest"]
        assert "normalized" not in built.warnings
    else:
        assert NORMALIZED[verdict["case"]].items() <= built.spec.items()
        assert "normalized" in built.warnings
        assert not build(definition=built.tuning.manifest).warnings


def test_cpus_that_no_node_has_are_refused_once_the_hardware_is_known():
    (given,) = [verdict["manifest"] for verdict in VERDICTS if verdict["case"] == "CPUs that no node has"]
    assert "CPUs 16-4000 do not exist" in build(flavor(16), definition=given).errors


PROFILE_ERRORS = {"01": ["'32M'"], "07": ["$lastcpu", "$count", "$node", "$mcp"]}


@pytest.mark.parametrize("path", sorted((CASES / "profiles").iterdir()), ids=lambda path: path.stem)
def test_public_profiles(path):
    built, number = build(src=str(path)), path.name[:2]
    if number in PROFILE_ERRORS:
        assert all(word in built.errors for word in PROFILE_ERRORS[number])
    elif number in ("03", "04", "05"):
        assert "normalized" in built.warnings
        assert "normalized" not in build(definition=built.tuning.manifest).warnings
    else:
        given = yaml.safe_load(path.read_text())
        assert built.tuning.manifest == (yaml.safe_load(given["data"]["tuning"]) if number == "16" else given)


MACHINES = {
    "ppc64-POWER7-64cpu": ([0], 4, "0-3"),
    "s390-lpar-drawer": ([0], 1, "0-3"),
    "vmware_fpe": ([0, 1, 2, 3], 2, "0-3"),
    "x86_64-64cpu": ([0, 2, 3], 2, "0,2,32,34"),
    "x86_64-epyc_7451": (list(range(8)), 2, "0-1,48-49"),
}


@pytest.mark.parametrize("machine", sorted({path.name.split(".")[0] for path in (CASES / "topologies").iterdir()}))
def test_real_machines_in_both_formats(machine):
    parsable, extended = (
        build(topology=(CASES / f"topologies/{machine}.lscpu-{form}.txt").read_text(), reserved_count=4)
        for form in "pe"
    )
    if machine == "rv64-milkvpioneer":
        assert parsable.errors == extended.errors
        assert "has no row with the number of an online CPU" in parsable.errors
        return
    topology = parsable.tuning.topology
    assert (topology.nodes, topology.threads_per_core, parsable.spec["cpu"]["reserved"]) == MACHINES[machine]
    assert extended.tuning == parsable.tuning
