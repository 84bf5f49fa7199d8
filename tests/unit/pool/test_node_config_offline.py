"""What a node config is turned into, and what is refused, with no cluster."""

import base64
import codecs
import gzip
from types import SimpleNamespace

import pytest
import yaml
from ansible_collections.cnf.tuning.plugins.module_utils._core.task import Task
from ansible_collections.cnf.tuning.plugins.module_utils._model.node_config.machine_config import as_settings, meaning
from ansible_collections.cnf.tuning.plugins.module_utils._model.node_config.stored import Held, settings_of
from ansible_collections.cnf.tuning.plugins.module_utils._platform.standalone.server_group import plan_server_group
from support.node_configs import ALL, CHRONY, FROM_DOCS, MCO, machine_config, runtime_config, tuned
from support.pools import pool
from support.running import fail, succeed

INCLUDE = "[main]\ninclude=openshift-node-performance-a\n"


def arguments(config, platform="hosted", **changes):
    return {"pools": [pool(node_config=config, **changes)], "platform": platform}


def plan(config, **how):
    return succeed("site_plan", arguments(config, **how))["pools"][0]


def own(*items, **config):
    return {"manifests": [{"definition": item} for item in items], **config}


def with_file(**fields):
    item = machine_config("m", {"/etc/x": "x"})
    item["spec"]["config"]["storage"]["files"][0].update(fields)
    return item


def written(tmp_path, config, **how):
    succeed("site_plan", {**arguments(config, **how), "cluster_name": "demo", "dest": str(tmp_path)})
    return {path.stem: yaml.safe_load(path.read_text()) for path in tmp_path.rglob("*.yaml")}


def test_the_plan_has_what_all_sources_give_together():
    made, plain = (
        plan(own(*FROM_DOCS, sysctls={"net/ipv4/conf/eth0.1/rp_filter": 0, "kernel.sem": [1, 2, 3, 4]})),
        plan(None),
    )
    assert {**made["node_config"], "manifests": None} == {
        "sysctls": {"kernel.sem": "1 2 3 4", "net.core.somaxconn": "8192", "net.ipv4.conf.eth0/1.rp_filter": "0"},
        "kernel_modules": ["sctp"],
        "allowed_unsafe_sysctls": [],
        "kdump": True,
        "container_runtime": {"pidsLimit": 4096},
        "manifests": None,
        "tuned_profile": "cnf-tuning-a",
    }
    assert made["kernel_args"] == [*plain["kernel_args"], "crashkernel=512M"]
    assert plain["left_for_pods"]["memory_mib"] - made["left_for_pods"]["memory_mib"] == 512


@pytest.mark.parametrize("config", [{}, {"kdump": False, "sysctls": {}, "manifests": None}])
def test_a_node_config_that_asks_for_nothing_is_none(config):
    assert plan(config) == plan(None)
    assert plan(None)["node_config"] is None


def test_allowed_sysctls_join_the_profiles_kubelet_settings():
    profile = {"kubelet_config": {"allowedUnsafeSysctls": ["net.*"], "maxPods": 99}}
    kubelet = plan({"allowed_unsafe_sysctls": ["kernel.msg*", "net.*"]}, profile=profile)["kubelet"]
    assert (kubelet["allowedUnsafeSysctls"], kubelet["maxPods"]) == (["net.*", "kernel.msg*"], 99)


def test_kdump_takes_the_crash_kernels_size_from_elsewhere_in_the_pool():
    made = plan({"kdump": True}, profile={"additional_kernel_args": ["crashkernel=1G"]})
    assert [word for word in made["kernel_args"] if "crash" in word] == ["crashkernel=1G"]


def test_tuneds_and_sysctls_become_one_patch_that_includes_the_profile(tmp_path):
    library = tuned(
        "[main]\ninclude=openshift-node\n[sysctl]\nvm.swappiness=1\n[vm]\ntransparent_hugepages=never", "base"
    )
    del library["spec"]["recommend"]
    config = own(library, tuned("[main]\ninclude=base\n[sysctl]\nvm.swappiness=2"), sysctls={"vm.max_map_count": 9})
    spec = written(tmp_path, config, platform="standalone")["tuned-cnf-tuning-a"]["spec"]
    assert spec["profile"][0]["data"].splitlines()[2:] == [
        "include=openshift-node-performance-a",
        *("", "[sysctl]", "vm.swappiness=2", "vm.max_map_count=9", "", "[vm]", "transparent_hugepages=never"),
    ]
    entry = {"profile": "cnf-tuning-a", "priority": 18, "operand": {"tunedConfig": {"reapply_sysctl": False}}}
    assert spec["recommend"] == [{**entry, "machineConfigLabels": {MCO + "role": "a"}}]


def test_a_hosted_pool_lists_a_config_map_for_each_object(tmp_path):
    files = written(tmp_path, ALL, release_image="r:4.20.0")
    spec = files.pop("nodepool-a")["spec"]
    assert [one["name"] for one in spec["tuningConfig"]] == ["a-tuning", "a-node-tuned"]
    assert sorted(f"configmap-{one['name']}" for one in spec["tuningConfig"] + spec["config"]) == sorted(files)
    (entry,) = yaml.safe_load(files["configmap-a-node-tuned"]["data"]["tuning"])["spec"]["recommend"]
    assert set(entry) == {"profile", "priority", "operand"}
    assert "cnf.tuning/" not in str(files)


def test_a_file_gives_the_same_however_it_was_saved(tmp_path):
    text = yaml.safe_dump_all(FROM_DOCS)
    wrapped = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"config": text}}
    for content in (
        codecs.BOM_UTF8 + f"# Ours\n\n---\n{text}---\n".replace("\n", "\r\n").encode(),
        yaml.safe_dump(wrapped).encode(),
    ):
        (tmp_path / "all.yaml").write_bytes(content)
        assert plan({"manifests": [{"src": str(tmp_path / "all.yaml")}]}) == plan(own(*FROM_DOCS))


REFUSED = {
    "is not the name of a sysctl": {"sysctls": {"net.core.somaxconn=1\n[script]": 1}},
    "/proc/sys has no kernal. Write 'kernel'": {"sysctls": {"kernal.panic": 1}},
    "A switch is 1 or 0": {"sysctls": {"net.ipv4.ip_forward": True}},
    "'1\\n[script]': would not be taken literally": {"sysctls": {"kernel.panic": "1\n[script]"}},
    "'${f:exec:id}': would not be taken literally": {"sysctls": {"kernel.domainname": "${f:exec:id}"}},
    "is given as kernel.panic too": {"sysctls": {"kernel.panic": 1, "kernel/panic": 2}},
    "the limit is 500": {"kernel_modules": ["a"] * 501},
    "is not the name of a kernel module": {"kernel_modules": ["sctp no_checksums=1"]},
    "'vm.swappiness': is not a sysctl that a pod has": {"allowed_unsafe_sysctls": ["vm.swappiness"]},
    "'kernel.*': is not a sysctl that a pod has": {"allowed_unsafe_sysctls": ["kernel.*"]},
    "must be 0 or at least 20": {"container_runtime": {"pidsLimit": 19}},
    "must be more than 8192 bytes": {"container_runtime": {"logSizeMax": "8Ki"}},
    "Write 'pidsLimit'": {"container_runtime": {"pids_limit": 4096}},
    "is 4096 elsewhere": own(runtime_config(pidsLimit=99), container_runtime={"pidsLimit": 4096}),
    "exactly one of src, definition and keep": {"manifests": [{}]},
    "cannot be read": {"manifests": [{"src": "/nonexistent.yaml"}]},
    "a second would replace the first": own({"kind": "KubeletConfig", "metadata": {"name": "k"}}),
    "is part of the kubelet config": own(with_file(path="/etc/kubernetes/kubelet.conf")),
    "is not a Kubernetes object": own("A title"),
    "is the name of 2 MachineConfigs": own(CHRONY, CHRONY),
    "Write 'kernelArguments'": own(machine_config("m", kernelArgs=["a"])),
    "has append": own(with_file(append=[{"source": "data:,x"}])),
    "not a valid data URL": own(with_file(contents={"source": "https://example.com/x"})),
    "not a plain absolute path": own(with_file(path="etc/x")),
    "was written for the control plane": own({**CHRONY, "metadata": {"name": "m", "labels": {MCO + "role": "master"}}}),
    "Use the profile's realtime_kernel": own(machine_config("m", kernelType="realtime")),
    "'nosmt': sets CPUs or huge pages": own(machine_config("m", kernelArguments=["nosmt"])),
    "the operating system bans it": own(machine_config("m", {"/etc/modules-load.d/s.conf": "sctp"})),
    "is banned by the kernel argument": own(
        machine_config("m", kernelArguments=["module_blacklist=a,sctp"]), kernel_modules=["sctp"]
    ),
    "file in /etc/sysctl.d": own(
        machine_config("m", {"/etc/sysctl.d/a.conf": "kernel.panic = 2"}), sysctls={"kernel.panic": 1}
    ),
    "has match": own(tuned(INCLUDE, match=[{"label": "a"}])),
    "Fill in the placeholder": own(tuned(INCLUDE, profile="$name")),
    "fails on a missing include": own(tuned("[main]\ninclude=openshift-node-performance-b")),
    "which TuneD cannot read": own(tuned("kernel.panic=1")),
    "a Tuned of this pool sets it to 2": own(tuned("[sysctl]\nkernel.panic=2"), sysctls={"kernel.panic": 1}),
    "overrides CPU sets or kernel arguments": own(tuned(INCLUDE + "[bootloader]\ncmdline_mine=-nohz=on")),
    "is deferred until a reboot": own(
        {**tuned(INCLUDE), "metadata": {"name": "t", "annotations": {"tuned.openshift.io/deferred": "always"}}}
    ),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_would_go_wrong_upstream_is_refused_with_its_reason(reason):
    result = fail("site_plan", arguments(REFUSED[reason]))
    assert (reason in result["msg"], len(result["problems"])) == (True, 1), result["msg"]
    assert result["problems"][0]["variable"].startswith("cnf_pools[0].node_config")


def test_the_crash_kernel_comes_off_the_budget_for_huge_pages():
    profile = {"hugepages": [{"size": "2M", "count": 7000}]}
    assert plan(None, profile=profile)
    assert "takes 512 MiB for the crash kernel" in fail("site_plan", arguments({"kdump": True}, profile=profile))["msg"]


@pytest.mark.parametrize("how", [{"platform": "standalone"}, {"upgrade_type": "InPlace"}], ids=str)
def test_what_only_a_first_boot_can_do_needs_a_pool_that_replaces_its_nodes(how):
    item = machine_config("m")
    item["spec"]["config"]["storage"]["directories"] = [{"path": "/var/x"}]
    assert plan(own(item))["node_config"]["manifests"]
    assert "storage.directories: cannot change on a node" in fail("site_plan", arguments(own(item), **how))["msg"]


def test_a_kept_object_is_not_left_out_of_the_manifests_in_silence(tmp_path):
    given = arguments({"manifests": [{"keep": "m"}]})
    assert any("known only to the cluster" in line for line in succeed("site_plan", given)["warnings"])
    assert "would lack it" in fail("site_plan", {**given, "cluster_name": "demo", "dest": str(tmp_path)})["msg"]
    assert list(tmp_path.iterdir()) == []


def test_a_machine_config_means_the_same_in_any_encoding_and_nothing_else_does():
    packed = {"source": "data:;base64," + base64.b64encode(gzip.compress(b"x")).decode(), "compression": "gzip"}
    same = [with_file(contents={"source": "data:,%78", "verification": {}}, overwrite=True), with_file(contents=packed)]
    others = [
        with_file(mode=0o600),
        with_file(contents={"source": "data:,y"}),
        machine_config("m", {"/etc/x": "x"}, [{"name": "a.service", "enabled": False}]),
    ]
    assert [meaning(one) == meaning(with_file()) for one in same + others] == [True, True, False, False, False]


def test_stored_objects_are_read_back_as_settings_only_if_those_say_everything():
    def read(item):
        return settings_of(
            Held(item, item, False, entry=item["spec"].get("recommend", [None])[0]), "openshift-node-performance-a"
        )

    assert list(map(read, FROM_DOCS)) == [
        {"sysctls": {"net.core.somaxconn": "8192"}},
        {"kernel_modules": ["sctp"]},
        {"kdump": True},
        None,
        {"container_runtime": {"pidsLimit": 4096}},
    ]
    assert read(tuned("[main]\ninclude=openshift-node\n[sysctl]\nkernel.panic=1")) is None
    assert as_settings(machine_config("m", {"/etc/modules-load.d/a.conf": "sctp"})) is None
    assert as_settings(machine_config("m", {"/etc/modules-load.d/a.conf": "a"}, kernelArguments=["b"])) is None


@pytest.mark.parametrize(
    ("present", "changes", "error"),
    [
        ([], ["create"], None),
        ([("anti-affinity", ["server"])], [], None),
        ([("soft-anti-affinity", [])], ["delete", "create"], None),
        ([("soft-anti-affinity", ["server"])], [], "has servers"),
    ],
)
def test_a_server_group_gets_its_policy_only_while_it_is_empty(present, changes, error):
    groups = [{"id": "1", "name": "x-a", "policies": [policy], "members": members} for policy, members in present]
    cloud = SimpleNamespace(project=SimpleNamespace(find=lambda *_request: groups, send=print))
    target = SimpleNamespace(where="pool", pool=SimpleNamespace(server_group_policy="anti-affinity"))
    template = {"spec": {"providerSpec": {"value": {"serverGroupName": "x-a"}}}}
    plan_server_group(task := Task(), cloud, target, {"metadata": {"name": "x-a"}, "spec": {"template": template}})
    assert [change.action for change in task.plan.changes] == changes
    assert [error in str(found) for found in task.problems.errors] == [True] * bool(error)


@pytest.mark.parametrize(
    ("how", "reason"),
    [
        ({"server_group_policy": "affinity"}, "is for a standalone cluster"),
        ({"rollout": {"max_surge": 0, "max_unavailable": 0}}, "nor 0 when max_surge is 0"),
        ({"rollout": {"max_surge": 2}, "platform": "standalone"}, "must be 0 or 1"),
    ],
)
def test_a_rollout_or_policy_that_the_platform_cannot_carry_out_is_refused(how, reason):
    assert reason in fail("site_plan", arguments(None, **how))["msg"]
