"""What the simulated nodes make of Tuned objects, MachineConfigs and ContainerRuntimeConfigs written by hand."""

import pytest
from lab.sim import names
from lab.sim.controllers.kubelet.files import file_tree
from lab.sim.kinds import (
    CONFIG_MAP,
    KUBELET_CONFIG,
    MACHINE_CONFIG,
    MACHINE_CONFIG_POOL,
    PERFORMANCE_PROFILE,
    POD,
    RUNTIME_CONFIG,
    TUNED,
    TUNED_PROFILE,
)
from lab.sim.objects import condition, name_of
from lab.sim.samples import config_map, machine_config, profile, tuned
from lab.sim.standalone.world import StandaloneWorld

INCLUDE = "[main]\ninclude=openshift-node-performance-cnf\n"
SOMAXCONN = "net.core.somaxconn"
LOAD_SCTP = {"/etc/modules-load.d/sctp.conf": "sctp\nip-gre\nno_such\nipv6\n"}
UNBAN_SCTP = {"/etc/modprobe.d/sctp-blacklist.conf": ""}
KINDS = {kind.kind: kind for kind in (TUNED, MACHINE_CONFIG, RUNTIME_CONFIG, KUBELET_CONFIG)}


class Pool:
    """One node with the profile `cnf`, on either platform."""

    def __init__(self, world, name):
        self.world, self.name, self.hosted, self.given = world, name, name == "cnf", {}
        self.start = self.restarts()

    def restarts(self):
        return self.world.cluster.counts["rollouts" if self.hosted else "reboots", self.name]

    @property
    def rolls(self):
        return self.restarts() - self.start

    @property
    def node(self):
        return next(node for node in self.world.cluster.nodes.values() if node.pool == self.name)

    def deliver(self, *manifests):
        """These take the place of those delivered before."""
        before, self.given = self.given, {name_of(each): each for each in manifests}
        if self.hosted:
            lists = {"tuningConfig": [{"name": "cnf"}], "config": []}
            for name, each in self.given.items():
                field, key = ("tuningConfig", "tuning") if each["kind"] == "Tuned" else ("config", "config")
                self.world.management.ensure(CONFIG_MAP, config_map(name, each, key))
                lists[field].append({"name": name})
            self.world.edit(**lists)
        else:
            for name in before.keys() - self.given.keys():
                self.world.api.delete(KINDS[before[name]["kind"]], name, before[name]["metadata"].get("namespace"))
            for each in manifests:
                self.world.api.ensure(KINDS[each["kind"]], each)
        self.world.settle()

    def report(self):
        found = self.world.guest.get(TUNED_PROFILE, self.node.name, names.TUNING_NAMESPACE)
        return condition(found, "Applied")["status"], condition(found, "Degraded")["reason"]

    def refusal(self):
        if self.hosted:
            return self.world.condition("ValidGeneratedPayload")["message"]
        return str(
            [each["status"] for kind in (MACHINE_CONFIG_POOL, RUNTIME_CONFIG) for each in self.world.api.list(kind)]
        )


@pytest.fixture(params=["hosted", "standalone"])
def pool(request, site):
    if request.param == "hosted":
        return Pool(site(replicas=1), "cnf")
    world = StandaloneWorld(workers=1)
    world.api.create(PERFORMANCE_PROFILE, profile())
    world.settle()
    return Pool(world, "worker")


def patch(sysctls, name="patch", start=INCLUDE, **rule):
    rule = rule if "match" in rule else {"machineConfigLabels": {names.MCO + "role": "worker"}, **rule}
    return tuned(name, f"{start}[sysctl]\n{sysctls}\n", **rule)


def generating(kind, name, **settings):
    field = kind.kind[0].lower() + kind.kind[1:]
    selector = {"matchLabels": {f"pools.operator.{names.MCO}worker": ""}}
    return kind.new(name, spec={"machineConfigPoolSelector": selector, field: settings})


def test_a_patch_applies_live_and_its_removal_restores_the_value(pool):
    pool.deliver(patch(f"{SOMAXCONN}=8192\nnet.ipv4.tcp_rmem=1  0x10 010"))
    files = file_tree(pool.node)
    assert (files["/proc/sys/net/core/somaxconn"], files["/proc/sys/net/ipv4/tcp_rmem"]) == ("8192\n", "1\t16\t8\n")
    assert pool.report() == ("True", "AsExpected")
    assert pool.world.tuned(pool.name, live=True)
    pool.deliver()
    assert (pool.node.kernel.sysctls[SOMAXCONN], pool.rolls) == ("4096", 0)


def test_one_profile_wins_by_priority_and_then_by_name(pool):
    first, second = patch(f"{SOMAXCONN}=1", "a"), patch("vm.swappiness=2", "b")
    pool.deliver(second, first)
    assert [pool.node.kernel.sysctls[name] for name in (SOMAXCONN, "vm.swappiness")] == ["1", "10"]
    pool.deliver(first, patch("vm.swappiness=2", "b", priority=18))
    assert [pool.node.kernel.sysctls[name] for name in (SOMAXCONN, "vm.swappiness")] == ["4096", "2"]


def test_a_patch_without_the_include_costs_the_kernel_arguments(pool):
    pool.deliver(patch(f"{SOMAXCONN}=1", start=""))
    assert (pool.node.settings.kernel_args, pool.rolls) == ([], 1)


def test_with_match_kernel_arguments_are_not_delivered(pool):
    argument = f"{INCLUDE}[bootloader]\ncmdline_more=+quiet\n"
    pool.deliver(patch(f"{SOMAXCONN}=1", start=argument, match=[{"label": "kubernetes.io/os"}]))
    assert (pool.node.kernel.sysctls[SOMAXCONN], pool.rolls) == ("1", 0)
    assert not pool.world.tuned(pool.name)


@pytest.mark.parametrize(
    ("given", "report", "value"),
    [
        (patch("vm.max_map_count=1"), ("True", "TunedSysctlOverride"), "262144"),
        (patch("vm.max_map_count=1", operand={"tunedConfig": {"reapply_sysctl": False}}), ("True", "AsExpected"), "1"),
        (patch("net.sctp.rto_min=1"), ("True", "TunedError"), "262144"),
        (patch(f"{SOMAXCONN}=many"), ("True", "TunedError"), "262144"),
        (patch("vm.max_map_count=1", start="[main]\ninclude=absent\n"), ("False", "TunedError"), "262144"),
    ],
)
def test_what_tuned_reports(pool, given, report, value):
    pool.deliver(given)
    assert (pool.report(), pool.node.kernel.sysctls["vm.max_map_count"], pool.rolls) == (report, value, 0)


def test_two_texts_under_one_name_stop_the_operator(pool):
    twin = {**patch(f"{SOMAXCONN}=2"), "metadata": {"name": "twin", "namespace": names.TUNING_NAMESPACE}}
    pool.deliver(patch(f"{SOMAXCONN}=1"), twin)
    assert pool.node.kernel.sysctls[SOMAXCONN] == "4096"


def test_sctp_loads_only_once_its_blacklist_is_overwritten(pool):
    before = pool.node.kernel.modules
    pool.deliver(machine_config("load", LOAD_SCTP))
    assert pool.node.kernel.modules - before == {"ip_gre"}
    pool.deliver(machine_config("load", {**LOAD_SCTP, **UNBAN_SCTP}))
    files = file_tree(pool.node)
    assert "\nsctp " in files["/proc/modules"]
    assert (files["/proc/sys/net/sctp/rto_min"], files["/host/etc/modprobe.d/sctp-blacklist.conf"]) == ("1000\n", "")
    assert pool.rolls == 2


def test_machine_configs_merge_by_name_and_kdump_needs_its_memory(pool):
    late = machine_config("90-late", {"/etc/a": "late"}, ["kdump.service"])
    pool.deliver(late)
    total = sum(pool.node.memory_kib.values())
    assert file_tree(pool.node)["/sys/kernel/kexec_crash_loaded"] == "0\n"
    pool.deliver(late, machine_config("10-early", {"/etc/a": "early"}, kernelArguments=["crashkernel=512M"]))
    files = file_tree(pool.node)
    assert (files["/host/etc/a"], files["/sys/kernel/kexec_crash_loaded"]) == ("late\n", "1\n")
    assert total - sum(pool.node.memory_kib.values()) == 512 * 1024


def test_a_container_runtime_config_becomes_drop_ins(pool):
    pool.deliver(generating(RUNTIME_CONFIG, "runtime", pidsLimit=4096, logSizeMax="1Mi"))
    found = {
        path.rpartition("-")[2]: text.split("\n")[2] for path, text in file_tree(pool.node).items() if "ctrcfg" in path
    }
    assert found == {"pidsLimit": "    pids_limit = 4096", "logSizeMax": "    log_size_max = 1048576"}
    pool.deliver()
    assert ([path for path in file_tree(pool.node) if "ctrcfg" in path], pool.rolls) == ([], 2)


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (generating(RUNTIME_CONFIG, "runtime", pidsLimit=5), "invalid PidsLimit 5"),
        (machine_config("relative", {"etc/a": ""}), "path not absolute"),
    ],
)
def test_an_invalid_config_reaches_no_node(pool, manifest, words):
    node = pool.node
    boots = node.boots
    pool.deliver(manifest)
    assert words in pool.refusal()
    assert (pool.node, node.boots) == (node, boots)


def test_a_hosted_pool_takes_one_container_runtime_config(site):
    pool = Pool(site(replicas=1), "cnf")
    pool.deliver(generating(RUNTIME_CONFIG, "a", pidsLimit=50), generating(RUNTIME_CONFIG, "b", logLevel="debug"))
    assert "multiple ContainerRuntimeConfigs" in pool.refusal()


def test_a_second_kubelet_config_blocks_a_hosted_pool_and_unpins_a_standalone_one(pool):
    pool.deliver(generating(KUBELET_CONFIG, "second", maxPods=50))
    if pool.hosted:
        assert pool.world.state("ValidMachineConfig") == ("False", "ValidationFailed")
    assert pool.node.kubelet_config["cpuManagerPolicy"] == ("static" if pool.hosted else "none")


@pytest.mark.parametrize(
    ("name", "spec", "words"),
    [
        ("net.ipv4.tcp_syncookies", {}, None),
        ("net/core/somaxconn", {}, None),
        ("kernel.msgmax", {}, '"kernel.msgmax" not allowlisted'),
        (SOMAXCONN, {"hostNetwork": True}, "not allowed with host Net enabled"),
        ("kernel.shm_rmid_forced", {"hostIPC": True}, "not allowed with host IPC enabled"),
    ],
)
def test_the_kubelet_admits_only_allowed_sysctls(site, name, spec, words):
    world = site(replicas=1)
    world.knobs.set(kubelet_config={"cnf": {"allowedUnsafeSysctls": ["net.core.*"]}})
    spec = {**spec, "nodeName": name_of(world.nodes()[0]), "containers": [{"name": "app", "image": "app"}]}
    spec["securityContext"] = {"sysctls": [{"name": name, "value": "1"}]}
    world.guest.create(POD, POD.new("app", "app", spec=spec))
    world.settle()
    status = world.guest.get(POD, "app", "app")["status"]
    assert (status["phase"], status.get("reason")) == (("Failed", "SysctlForbidden") if words else ("Running", None))
    assert not words or words in status["message"]
