import copy
import json
import shutil

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._node.pods import pod_uid
from ansible_collections.cnf.tuning.plugins.module_utils._platform.hosted.cluster import POOL_LABEL, Hosted
from support.cgroup_trees import recorded_node, write_files
from support.running import fail, run_module, succeed
from support.stub_nodes import StubNode, stub_client

BOOTED = (
    "isolcpus=managed_irq,2-7 nohz_full=2-7 rcu_nocbs=2-7 irqaffinity=0-1 "
    "default_hugepagesz=1G hugepagesz=1G hugepages=1 hugepagesz=2M hugepages=16"
)
PROFILE = {"spec": {"cpu": {"reserved": "0-1", "isolated": "2-7"}}}
CPU, NUMA = "/sys/devices/system/cpu", "/sys/devices/system/node"
PLAN = {
    "name": "cnf",
    "replicas": 1,
    "profile": PROFILE,
    "kernel_args": BOOTED.split(),
    "kubelet": {"cpuManagerPolicy": "static", "reservedSystemCPUs": "1,0", "cpuManagerReconcilePeriod": "5000ms"},
    "topology": {
        "cpus": [{"cpu": n, "core": n // 2, "socket": n // 4, "node": n // 4, "online": True} for n in range(8)],
        "memory_mib": {"0": 3072, "1": 3072},
    },
    "labels": {"tier": "cnf"},
    "resources": {"openshift.io/n3": 1},
    "taints": [],
}


def pages(node, kib):
    return f"{NUMA}/node{node}/hugepages/hugepages-{kib}kB/nr_hugepages"


def plan_with(spec=None, **fields):
    return {**PLAN, "profile": {"spec": {**PROFILE["spec"], **(spec or {})}}, **fields}


WITHOUT_IRQAFFINITY = [arg for arg in BOOTED.split() if "irqaffinity" not in arg]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    tree = tmp_path_factory.mktemp("recorded")
    config = recorded_node(tree)
    shutil.rmtree(tree / "sys/fs")
    return tree, config


@pytest.fixture
def node(recording, tmp_path):
    tree = shutil.copytree(recording[0], tmp_path / "worker-0")
    status = {"allocatable": {"openshift.io/n3": "1"}, "capacity": {"hugepages-1Gi": "1Gi", "hugepages-2Mi": "32Mi"}}
    pods = json.loads((tree / "pods.json").read_text())["items"]
    return StubNode(dict(recording[1]), pods, tree=tree, labels={POOL_LABEL: "cnf", "tier": "cnf"}, status=status)


@pytest.fixture
def through_api(monkeypatch):
    def run(nodes, **options):
        monkeypatch.setattr(Hosted, "client", stub_client(nodes))
        return run_module("node_verify", {"pools": [PLAN], **options})

    return run


@pytest.fixture(params=["files", "api"])
def check(request, node, through_api):
    """Verifies the recorded node, once from each source."""

    def run(plan=PLAN, **options):
        if request.param == "api":
            return through_api({"worker-0": node}, pools=[plan], **options)
        given = {"root": str(node.tree), "kubelet_config": node.config, "node": node.manifest("worker-0")}
        return run_module("node_verify", {**given, "pods": node.pods, "pools": [plan], **options})

    return run


def found(result):
    return {finding["check"]: (finding["status"], finding["found"]) for finding in result["findings"]}


def test_the_recorded_node_passes_for_what_it_was_booted_with(check):
    result = check()
    (report,) = result["nodes"]
    assert (result["findings"], result["failed"], result["changed"], report["status"]) == ([], False, False, "ok")
    assert len(report["checks"]) == 19
    assert report["topology"]["cpus"] == PLAN["topology"]["cpus"]
    assert {"node": 0, "size": "1G", "total": 1, "free": 1} in report["hugepages"]
    assert report["assignments"] == [
        {"namespace": "default", "pod": "gint-worker-0", "container": "c", "cpus": "2"},
        {"namespace": "default", "pod": "mixed-worker-0", "container": "int", "cpus": "3"},
    ]


@pytest.mark.parametrize("dropped", BOOTED.split()[:5] + BOOTED.split()[6:])
def test_each_missing_argument_is_found(check, node, dropped):
    write_files(node.tree, {"/proc/cmdline": " ".join(arg for arg in BOOTED.split() if arg != dropped)})
    result = check()
    assert result["failed"] and list(found(result)) == ["kernel_args"]
    assert dropped in result["findings"][0]["expected"]


SIBLINGS = {f"{CPU}/cpu{n}/topology/thread_siblings_list": f"{n % 4},{n % 4 + 4}" for n in range(8)}
CHANGES = {
    "kernel_args": ({"/proc/cmdline": BOOTED + " nosmt"}, "has nosmt"),
    "topology.cpus": ({f"{CPU}/online": "0-6"}, "online: 0-6"),
    "topology.cores": (SIBLINGS, "(0,4) (1,5) (2,6) (3,7)"),
    "topology.numa": ({f"{NUMA}/node0/cpulist": "0-5", f"{NUMA}/node1/cpulist": "6-7"}, "node 0: 0-5; node 1: 6-7"),
    "topology.memory": ({"/proc/meminfo": "MemTotal:  4194304 kB"}, "4096 MiB"),
    "irq.default_affinity": ({"/proc/irq/default_smp_affinity": "ff"}, "0-7"),
    "irq.affinity": ({"/proc/irq/4/smp_affinity_list": "1-2"}, "IRQ 4 (ttyS0) on 2"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_each_changed_file_is_found(check, node, name):
    write_files(node.tree, CHANGES[name][0])
    result = check()
    assert found(result) == {name: ("failed", CHANGES[name][1])}
    assert result["findings"][0]["node"] == "worker-0" and result["findings"][0]["mend"]


@pytest.mark.parametrize(
    ("field", "value", "shown"),
    [
        ("reservedSystemCPUs", "0,4", "0,4"),
        ("reservedSystemCPUs", None, "not set"),
        ("cpuManagerPolicy", "none", "none"),
        ("cpuManagerReconcilePeriod", None, "10s"),
        ("memoryManagerPolicy", "Static", "Static"),
        ("cpuManagerPolicyOptions", {"full-pcpus-only": "true"}, '{"full-pcpus-only": "true"}'),
    ],
)
def test_each_changed_kubelet_setting_is_found(check, node, field, value, shown):
    node.config[field] = value
    assert found(check()) == {f"kubelet.{field}": ("failed", shown)}


def test_kubelet_settings_are_compared_by_meaning(check, node):
    memory = [{"numaNode": 1, "limits": {"memory": "1Gi"}}, {"numaNode": 0, "limits": {"memory": "1100Mi"}}]
    node.config.update(systemReserved={"cpu": "2", "memory": "2Gi"}, reservedMemory=memory[::-1])
    wanted = {"systemReserved": {"memory": "2048Mi"}, "reservedMemory": memory, "readOnlyPort": 0}
    assert found(check(plan_with(kubelet=wanted))) == {}
    assert list(found(check(plan_with(kubelet={"reservedMemory": memory[:1]})))) == ["kubelet.reservedMemory"]


@pytest.mark.parametrize(
    ("wanted", "shown"),
    [({"failSwapOn": False}, "true"), ({"featureGates": {"DisableCPUQuotaWithExclusiveCPUs": False}}, "not set")],
)
def test_a_switch_that_is_not_set_need_not_be_off(check, node, wanted, shown):
    (field,) = wanted
    node.config.pop(field, None)
    assert found(check(plan_with(kubelet=wanted))) == {f"kubelet.{field}": ("failed", shown)}
    node.config.update(wanted)
    assert found(check(plan_with(kubelet=wanted))) == {}


def test_labels_devices_and_page_capacity(check, node):
    node.labels["tier"] = "web"
    node.status = {"allocatable": {"openshift.io/n3": "0"}, "capacity": {"hugepages-2Mi": "32768Ki"}}
    assert found(check()) == {
        "labels": ("failed", "tier=web"),
        "allocatable.openshift.io/n3": ("failed", "0"),
        "hugepages.1G.capacity": ("failed", "0"),
    }


def test_too_few_pages_on_one_numa_node(check, node):
    write_files(node.tree, {pages(0, 1048576): 6, pages(1, 1048576): 2})
    node.status["capacity"]["hugepages-1Gi"] = "8Gi"
    wanted = {"hugepages": {"pages": [{"size": "1G", "count": 6, "node": numa} for numa in (0, 1)]}}
    result = check(plan_with(wanted))
    assert [(each["check"], each["expected"], each["found"]) for each in result["findings"]] == [
        ("hugepages.1G.node1", "6", "2")
    ]
    assert "hugepages.1G.node1: wanted 6, found 2" in result["msg"]


@pytest.mark.parametrize(
    ("placed", "counts", "names"),
    [
        ([], (8, 7), ["hugepages.2M"]),
        ([], (16, 0), []),
        ([{"size": "2M", "count": 3, "node": 0}], (3, 8), []),
        ([{"size": "2M", "count": 3, "node": 0}], (3, 5), ["hugepages.2M"]),
        ([{"size": "2M", "count": 3, "node": 2}], (8, 8), ["hugepages.2M.node2"]),
    ],
)
def test_pages_of_the_whole_machine(check, node, placed, counts, names):
    write_files(node.tree, {pages(numa, 2048): count for numa, count in enumerate(counts)})
    node.status["capacity"]["hugepages-2Mi"] = f"{2 * sum(counts)}Mi"
    assert list(found(check(plan_with({"hugepages": {"pages": placed}})))) == names


def test_the_arguments_that_it_lacks_against_a_whole_profile(node):
    hugepages = {"defaultHugepagesSize": "1G", "pages": [{"size": "1G", "count": 1}, {"size": "2M", "count": 16}]}
    profile = {"spec": {**PROFILE["spec"], "hugepages": hugepages, "realTimeKernel": {"enabled": True}}}
    write_files(node.tree, {"/proc/sys/kernel/osrelease": "5.14.0-570.el9_6.x86_64"})
    options = {"root": str(node.tree), "kubelet_config": node.config, "profile": profile, "topology": PLAN["topology"]}
    findings = found(fail("node_verify", options))
    lacking = "nohz=on tuned.non_isolcpus=00000003 systemd.cpu_affinity=0,1 skew_tick=1 nosoftlockup"
    assert findings["kernel_args"] == ("failed", f"lacks {lacking} rcutree.kthread_prio=11")
    assert findings["kubelet.topologyManagerPolicy"] == ("failed", "none") and "kernel" in findings
    write_files(node.tree, {"/proc/sys/kernel/osrelease": "5.14.0-570.el9_6.x86_64+rt"})
    assert "kernel" not in found(fail("node_verify", options))


def test_holders_of_cpus_are_unknown_without_the_cpu_managers_state(check, node):
    assert check()["nodes"][0]["assignments_known"]
    (node.tree / "var/lib/kubelet/cpu_manager_state").unlink()
    assert not check()["nodes"][0]["assignments_known"]


def test_a_mask_from_a_smaller_flavor_is_found(check, node):
    write_files(node.tree, {"/proc/cmdline": f"{BOOTED} systemd.cpu_affinity=0"})
    plan = plan_with({}, kernel_args=[*BOOTED.split(), "systemd.cpu_affinity=0,1"])
    assert found(check(plan)) == {
        "kernel_args": ("failed", "lacks systemd.cpu_affinity=0,1; has systemd.cpu_affinity=0")
    }


def test_offlined_cpus_and_nosmt(check, node):
    cpus = {"reserved": "0", "isolated": "2,4", "offlined": "6"}
    plan = plan_with({"cpu": cpus}, kernel_args=["nosmt"])
    alone = {f"{CPU}/cpu{n}/topology/thread_siblings_list": n for n in (0, 2, 4, 6)}
    write_files(node.tree, {**alone, "/proc/cmdline": "nosmt", f"{CPU}/present": "0-7", f"{CPU}/online": "0,2,4,6"})
    assert found(check(plan)) == {"topology.cpus": ("failed", "online: 0,2,4,6")}
    write_files(node.tree, {f"{CPU}/online": "0,2,4"})
    result = check(plan)
    assert found(result) == {} and result["nodes"][0]["topology"]["cpus"][7]["online"] is False


def with_interrupts(node, default):
    """As an OpenShift guest has them: the name, the mask, and where each one lands."""
    interrupts = {
        0: ("timer", "0-7", "2"),
        6: ("", "0-7", "6"),
        24: ("virtio1-req.3", "3", "3"),
        25: ("nvme0q4", "4", "4"),
        26: ("virtio0-input.0", "0-7", "1"),
        27: ("virtio0-output.0", "0-1", "5"),
        28: ("uhci_hcd:usb1, mlx5_comp2@pci:0000:05:00.0", "3", "3"),
    }
    rows = [f"{irq:3}:  7  0  PCI-MSIX-0000:00:04.0   1-edge      {name}" for irq, (name, *_) in interrupts.items()]
    files = {"/proc/interrupts": "\n".join(["  CPU0  CPU1", *rows]), "/proc/irq/2/smp_affinity_list": "0-7"}
    for irq, (_name, mask, effective) in interrupts.items():
        files.update(
            {f"/proc/irq/{irq}/smp_affinity_list": mask, f"/proc/irq/{irq}/effective_affinity_list": effective}
        )
    write_files(node.tree, {**files, "/proc/irq/default_smp_affinity": default})


STRAY = {"irq.affinity": ("failed", "IRQ 28 (uhci_hcd:usb1, mlx5_comp2@pci:0000:05:00.0) on 3")}


def test_only_movable_interrupts_on_isolated_cpus_count(check, node):
    with_interrupts(node, "00000003")
    plan = plan_with({"globallyDisableIrqLoadBalancing": True}, kernel_args=WITHOUT_IRQAFFINITY)
    assert found(check(plan)) == STRAY
    assert found(check(plan, ignore_irqs=["mlx5_comp*"])) == found(check(plan, ignore_irqs=[28])) == {}


def test_balanced_interrupts_keep_off_only_the_cpus_of_pods_that_ask(check, node):
    plan = plan_with(kernel_args=WITHOUT_IRQAFFINITY)
    with_interrupts(node, "fc")
    assert list(found(check(plan))) == ["irq.default_affinity"]
    with_interrupts(node, "ff")
    node.pods[0]["metadata"]["annotations"]["irq-load-balancing.crio.io"] = "disable"
    assert found(check(plan)) == {}
    node.pods[0]["spec"]["runtimeClassName"] = "performance-cnf"
    assert found(check(plan)) == {"irq.default_affinity": ("failed", "0-7"), **STRAY}
    (node.tree / "var/lib/kubelet/cpu_manager_state").unlink()
    assert found(check(plan)) == {"irq.pods": ("unknown", "cpu_manager_state could not be read")}


def test_a_pod_that_asks_for_housekeeping_keeps_interrupts_on_its_first_core_only(check, node):
    plan, pod = plan_with(kernel_args=WITHOUT_IRQAFFINITY), node.pods[0]
    names = [status["name"] for status in pod["status"]["containerStatuses"]]
    state = {"policyName": "static", "entries": {pod_uid(pod): {names[0]: "4-7"}}}
    write_files(node.tree, {"/var/lib/kubelet/cpu_manager_state": json.dumps(state)})
    pod["metadata"]["annotations"]["irq-load-balancing.crio.io"] = "housekeeping"
    pod["spec"]["runtimeClassName"] = "performance-cnf"
    with_interrupts(node, "ff")
    assert check(plan)["findings"][0]["expected"] == "none of 6-7"
    pod["metadata"]["annotations"][f"irq-load-balancing.crio.io/{names[0]}"] = "enable"
    assert found(check(plan)) == {}


def warned(result):
    return [each["check"] for each in result["nodes"][0]["checks"] if each["status"] == "warning"]


def test_a_cordoned_node_passes_with_a_warning(check, node):
    node.spec = {"unschedulable": True}
    result = check()
    assert (result["passed"], result["findings"], result["nodes"][0]["status"]) == (True, [], "ok")
    assert warned(result) == ["schedulable"] and "oc adm uncordon worker-0" in result["warnings"][0]
    assert result["table"][1].split()[:4] == ["worker-0", "cnf", "schedulable", "warning"]


def test_pinned_containers_whose_pods_were_not_given_are_warned_of(node):
    options = {
        "root": str(node.tree),
        "kubelet_config": node.config,
        "node": node.manifest("worker-0"),
        "pools": [PLAN],
    }
    assert warned(succeed("node_verify", options)) == ["irq.pods"]
    assert warned(succeed("node_verify", {**options, "pods": node.pods})) == []


def test_numa_nodes_that_could_not_be_read_are_not_taken_for_one(check, node):
    for listing in (node.tree / NUMA[1:]).glob("node*/cpulist"):
        listing.unlink()
    one_node = {"cpus": [{**cpu, "node": 0} for cpu in PLAN["topology"]["cpus"]]}
    assert found(check(plan_with(topology=one_node)))["topology.numa"][0] == "unknown"


def test_a_short_cpu_list_is_not_excused_while_the_online_cpus_are_unknown(check, node):
    write_files(node.tree, {"/proc/cmdline": f"{BOOTED} systemd.cpu_affinity=0"})
    (node.tree / CPU[1:] / "online").unlink()
    plan = plan_with(kernel_args=[*BOOTED.split(), "systemd.cpu_affinity=0,1"])
    assert found(check(plan))["kernel_args"] == ("unknown", f"{CPU}/online could not be read")


def test_a_sidecar_asks_for_no_interrupts_as_its_pod_does(check, node):
    with_interrupts(node, "03")
    pod = node.pods[0]
    pod["metadata"]["annotations"]["irq-load-balancing.crio.io"] = "disable"
    pod["spec"]["runtimeClassName"] = "performance-cnf"
    pod["status"]["initContainerStatuses"] = pod["status"].pop("containerStatuses")
    assert found(check(plan_with(kernel_args=WITHOUT_IRQAFFINITY))) == STRAY


def test_an_interrupt_whose_mask_could_not_be_read_is_no_pass(check, node):
    with_interrupts(node, "03")
    (node.tree / "proc/irq/24/smp_affinity_list").unlink()
    (node.tree / "proc/irq/26/smp_affinity_list").unlink()
    assert found(check()) == STRAY
    assert found(check(ignore_irqs=[28])) == {"irq.affinity": ("unknown", "the mask of IRQ 26 could not be read")}
    assert found(check(ignore_irqs=[26, 28])) == {}


def test_the_file_that_could_not_be_read_is_named_with_a_mend_for_its_source(check, node, request):
    (node.tree / CPU[1:] / "online").unlink()
    (finding,) = [each for each in check()["findings"] if each["check"] == "irq.default_affinity"]
    assert finding["found"] == f"{CPU}/online could not be read"
    assert ("tuned pod" if "api" in request.node.callspec.id else "Run as root") in finding["mend"]


@pytest.mark.parametrize(
    ("removed", "names"),
    [
        ("proc/cmdline", ["kernel_args"]),
        ("proc/interrupts", ["irq.affinity"]),
        ("proc/irq/default_smp_affinity", ["irq.default_affinity"]),
        ("sys/devices/system/cpu/cpu3/topology/thread_siblings_list", ["topology.cpus"]),
    ],
)
def test_what_could_not_be_read_is_no_pass(check, node, removed, names):
    (node.tree / removed).unlink()
    result = check()
    assert {name: status for name, (status, _found) in found(result).items()} == dict.fromkeys(names, "unknown")
    assert result["failed"] and result["nodes"][0]["status"] == "unknown"


def test_a_tree_alone_cannot_show_labels_devices_or_a_missing_config(node):
    write_files(node.tree, {"/var/log/pods/cnf_upf-0_2586fb1bdabd25e6d1a1b34cbff9f4f6/c/0.log": ""})
    result = succeed("node_verify", {"root": str(node.tree), "pools": [PLAN], "fail_on_findings": False})
    assert [(each["check"], each["status"]) for each in result["findings"]] == [
        (name, "unknown") for name in ("kubelet", "labels", "allocatable.openshift.io/n3")
    ]
    assert not result["passed"] and result["nodes"][0]["assignments"][0]["pod"] == "upf-0"


def test_one_bad_node_does_not_hide_the_others(through_api, node):
    dead, bare = copy.copy(node), copy.copy(node)
    dead.dead, bare.tree = True, None
    other = {**PLAN, "name": "empty", "replicas": None, "autoscaling": {"min": 2, "max": 4}}
    result = through_api({"a": dead, "b": bare, "c": node}, pools=[{**PLAN, "replicas": 3}, other])
    assert [report["status"] for report in result["nodes"]] == ["failed", "unknown", "ok"]
    sizes = [finding for finding in result["findings"] if finding["check"] == "pool_size"]
    assert [(each["pool"], each["expected"], each["found"]) for each in sizes] == [("empty", "2 nodes", "0")]
    assert result["table"][-1].startswith("Nodes: 1 failed, 1 unknown, 1 ok")
    assert sum("DaemonSet tuned" in line for line in result["table"]) == 1


def test_no_node_passes_only_where_none_is_wanted(through_api):
    assert through_api({}, pools=[{**PLAN, "replicas": 0}])["passed"]
    assert "no node matches" in through_api({}, node_selector={"a": "b"})["msg"]


def test_every_fault_of_the_input_is_named_at_once(node):
    site_pool = {"name": "a", "profile": {"reserved_count": 2}}
    bad = plan_with({"cpu": {"reserved": "3-1"}}, topology={"cpus": [{"cpu": 0}]}, resources={"x": "many"})
    options = {"pools": [site_pool, bad], "kubelet": {"a": 1}, "root": "/absent", "node": {"name": "a"}}
    message = fail("node_verify", options)["msg"]
    for part in ("pools[0]", "spec.cpu.reserved", "topology.cpus[0].core", "resources.x", "kubelet:", "root", "node:"):
        assert part in message
    assert "nothing to verify" in fail("node_verify", {"pools": []})["msg"]
    two = {"root": str(node.tree), "pools": [PLAN, {**PLAN, "name": "other", "kernel_args": ["nosmt"]}]}
    assert "several plans" in fail("node_verify", two)["msg"]
    succeed("node_verify", {**two, "node": node.manifest("worker-0"), "kubelet_config": node.config})


def test_policy_options_that_are_no_mapping_are_refused(node):
    options = {"root": str(node.tree), "profile": PROFILE, "kubelet": {"cpuManagerPolicyOptions": "full-pcpus-only"}}
    assert (
        "kubelet.cpuManagerPolicyOptions = 'full-pcpus-only': must be a mapping" in fail("node_verify", options)["msg"]
    )


@pytest.mark.parametrize("source", ["files", "api"])
def test_the_pods_are_not_echoed(node, source):
    node.pods[0]["spec"]["containers"][0]["env"] = [{"name": "PASSWORD", "value": "hunter2"}]
    options = {"source": source, "root": str(node.tree), "pods": node.pods, "pools": [PLAN]}
    assert "hunter2" not in json.dumps(run_module("node_verify", options))
