"""Manifests that Ignition, the Machine Config Operator or TuneD would refuse or misread, and other people's objects."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.options import check_options
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.node_config.build import build_node_config
from ansible_collections.cnf.tuning.plugins.module_utils._model.node_config.machine_config import crash_kernel_mib
from ansible_collections.cnf.tuning.plugins.module_utils._model.node_config.patch import read_patch
from ansible_collections.cnf.tuning.plugins.module_utils._model.node_config.spec import (
    NODE_CONFIG_OPTIONS,
    check_node_config,
)
from ansible_collections.cnf.tuning.plugins.module_utils._model.node_config.stored import Held, Surroundings, deliver
from lab.sim.kinds import RUNTIME_CONFIG
from support.importing import machine_config, tuned


def built(*manifests, **given):
    problems, given["manifests"] = Problems(), [{"definition": one} for one in manifests]
    spec = check_node_config(check_options(NODE_CONFIG_OPTIONS, given, "", problems), "", problems)
    return build_node_config(spec, "a", problems, profile=None, tuning=None, in_place=True, release="4.18.3"), problems


def ignition(**parts):
    return machine_config("m", config={"ignition": {"version": "3.2.0"}, **parts})


def with_mode(mode):
    return ignition(storage={"files": [{"path": "/etc/x", "mode": mode}]})


def recommending(*names):
    item = tuned("")
    item["spec"]["recommend"] = [{"profile": name} for name in names]
    return item


@pytest.mark.parametrize(
    ("manifests", "words"),
    [
        (["# only a remark"], "holds no object"),
        ([[machine_config(f"m{index}") for index in range(101)]], "past the limit of 100 objects"),
        ([{**ignition(), "apiVersion": "v1"}], "is not a version of MachineConfig"),
        ([{**ignition(), "kernelArguments": ["nosmt"]}], "kernelArguments: is not a known key"),
        ([ignition(ignition={"version": "3.5.0"})], "needs OpenShift 4.19"),
        ([machine_config("m", files=[("/etc/x", "1"), ("/etc/x", "2")])], "is given 2 times"),
        ([ignition(passwd={"users": [{"name": "admin"}]})], "passwd.users: cannot change on a node"),
        ([with_mode(0o10000)], "is no file mode"),
        ([recommending()], "recommends no profile"),
        ([recommending("patch", "other")], "a node runs only one"),
        ([tuned("[vm]"), {**tuned("[net]"), "metadata": {"name": "second"}}], "is the name of another TuneD profile"),
    ],
)
def test_refused(manifests, words):
    assert words in " ".join(map(str, built(*manifests)[1].errors))


@pytest.mark.parametrize(
    ("manifests", "given", "words"),
    [
        ([with_mode(644)], {}, "Write 420 if you meant 0644"),
        ([machine_config(name, files=[("/etc/x", name)]) for name in "ba"], {}, "the file of the MachineConfig a"),
        ([], {"sysctls": {"net.sctp.rto_min": 100}}, "Add sctp to kernel_modules"),
    ],
)
def test_warned_of(manifests, given, words):
    _config, problems = built(*manifests, **given)
    assert not problems.errors and words in str(problems.warnings[0])


@pytest.mark.parametrize(("size", "mib"), [("512m", 512), ("1g", 1024), ("256M@16M", 256), ("2G-:256M", 0)])
def test_the_crash_kernels_size_is_read_as_the_kernel_does(size, mib):
    """memparse takes a suffix in either case, and parse_crashkernel_simple an offset after it."""
    assert crash_kernel_mib([f"crashkernel={size}"]) == mib


def test_includes_are_loaded_once_and_replace_drops_what_they_set():
    texts = {
        "top": "[main]\ninclude=base\n[vm]\nreplace=true\nb=2\n[audio]",
        "base": "[main]\ninclude=top,openshift-node\n[vm]\na=1\n[net]\nc=3",
    }
    patch = read_patch(texts, {"profile": "top"})
    assert (patch.includes, patch.section("net")) == (["openshift-node"], {"c": "3"})
    assert patch.section("vm") == {"replace": "true", "b": "2"} and "[audio]" in patch.text()


def test_a_chain_of_includes_has_a_limit():
    with pytest.raises(ValueError, match="limit of 32 profiles"):
        read_patch({f"p{at}": f"[main]\ninclude=p{at + 1}" for at in range(5000)}, {"profile": "p0"})


@pytest.mark.parametrize(
    ("names", "exclusive", "words"),
    [
        ("x", True, ""),
        ("x", False, "is not this pool's alone"),
        ("xy", True, "combined with the ContainerRuntimeConfig y"),
    ],
)
def test_adopt_changes_only_an_object_that_is_the_pools_alone_and_has_no_rival(names, exclusive, words):
    items = [RUNTIME_CONFIG.new(name, spec={"containerRuntimeConfig": {"pidsLimit": 2048}}) for name in names]
    config, _problems = built(container_runtime={"pidsLimit": 4096})
    delivery = deliver(config, [Held(one, one, False, exclusive) for one in items], Surroundings("a", adopt=True))
    said = " ".join(map(str, delivery.conflicts.errors))
    assert words in said and bool(said) == bool(words) and delivery.rolls and not delivery.dropped
