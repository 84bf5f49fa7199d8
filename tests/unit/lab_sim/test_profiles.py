import json

import pytest
import yaml
from lab.sim.controllers.tuning.choice import HostedRules
from lab.sim.controllers.tuning.decode import decode
from lab.sim.controllers.tuning.render import render
from lab.sim.controllers.tuning.tuned import apply
from lab.sim.formats import Invalid, cpu_list, cpu_mask, cpus_in, fnv
from lab.sim.objects import labels_of, merged
from lab.sim.samples import profile
from support.needs import shared

VERDICTS = [json.loads(line) for line in shared("cases/profile-verdicts.jsonl").read_text().splitlines()]
RENDERED = sorted(path for path in shared("cases/rendered").iterdir() if path.is_dir())


def cmdline(text, release, cpus, vendor):
    tuned = yaml.safe_load(render(decode(text)[1], release).tuned)
    choice = HostedRules([tuned]).of({})
    return apply(choice.profile, choice.defined, True, frozenset(range(cpus)), vendor).cmdline.split()


@pytest.mark.parametrize("case", VERDICTS, ids=lambda case: case["case"])
def test_the_decoder_agrees_with_hypershifts(case):
    try:
        accepted = bool(decode(yaml.safe_dump(case["manifest"])))
    except Invalid:
        accepted = False
    assert accepted == case["accepted"]


@pytest.mark.parametrize("tail", ["  additionalKernelArgs: [n]\n", "  nodeSelector: {a/b: c}\n", "\t"])
def test_a_bare_boolean_a_repeated_key_and_broken_yaml_are_refused(tail):
    text = yaml.safe_dump(profile())
    assert decode(text)[0] == "PerformanceProfile"
    with pytest.raises(Invalid):
        decode(f"{text}{tail}x" if tail == "\t" else text + tail)


@pytest.mark.parametrize("vendor", ["intel", "amd"])
@pytest.mark.parametrize("case", RENDERED, ids=lambda path: path.name)
def test_kernel_arguments_agree_with_the_operators(case, vendor):
    expected = json.loads((case / "kernel-args.json").read_text())
    others = sorted(set(range(128)) - cpus_in(expected["isolated_cores"]))
    text = " ".join(expected["kernel_args"]["common"] + expected["kernel_args"][f"{vendor}-x86"])
    for name, value in {
        "isolated_cores": expected["isolated_cores"],
        "not_isolated_cpumask": cpu_mask(others),
        "not_isolated_cores_expanded": ",".join(map(str, others)),
        "f:intel_recommended_pstate": "active",
    }.items():
        text = text.replace(f"${{{name}}}", value)
    inherited = ["skew_tick=1", "tsc=reliable", "rcupdate.rcu_normal_after_boot=1"]
    assert sorted(cmdline((case / "profile.yaml").read_text(), (4, 23), 128, vendor)) == sorted(
        inherited + text.split()
    )


@pytest.mark.parametrize("case", RENDERED, ids=lambda path: path.name)
def test_the_kubelet_config_and_runtime_class_agree_with_the_operators(case):
    rendered = render(decode((case / "profile.yaml").read_text())[1], (4, 23))
    ours = yaml.safe_load(rendered.kubelet_config)["spec"]["kubeletConfig"]
    theirs = yaml.safe_load((case / "kubeletconfig.yaml").read_text())["spec"]["kubeletConfig"]
    zero_values = ("authentication", "authorization", "logging")
    assert ours == {
        key: value for key, value in theirs.items() if value not in ("0s", "", {}) and key not in zero_values
    }
    runtime_class = yaml.safe_load((case / "runtimeclass.yaml").read_text())
    assert rendered.runtime_class == merged(runtime_class, {"metadata": {"labels": labels_of(rendered.runtime_class)}})


def test_a_real_nodes_command_line_is_reproduced():
    observed = json.loads(shared("cases/rendered/observed-node.json").read_text())["bootcmdline"].split()
    manifest = profile(
        cpu={"reserved": "5-10", "isolated": cpu_list(set(range(80)) - set(range(5, 11)))},
        hugepages={"pages": [{"size": "2M", "count": 128, "node": 0}]},
        additionalKernelArgs=observed[observed.index("audit=0") :],
    )
    ours = cmdline(yaml.safe_dump(manifest), (4, 18), 80, "intel")
    assert sorted(ours) == sorted(word.replace("pstate=disable", "pstate=active") for word in observed)


def test_full_tickless_mode_follows_the_real_time_hint_only_up_to_4_22():
    text = yaml.safe_dump(profile(workloadHints={"realTime": False}))
    assert ["nohz_full=2-7" in cmdline(text, release, 8, "amd") for release in ((4, 22), (4, 23))] == [False, True]


def test_hashes_are_fnv_1a():
    assert fnv("foobar") == "bf9cf968"
