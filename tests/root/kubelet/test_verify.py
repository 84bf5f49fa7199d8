import os
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._kube.connection import connect
from ansible_collections.cnf.tuning.plugins.module_utils._node.remote import read_configz
from support.running import fail, succeed

PINNED = {"containers": [{"name": "app", "resources": {"limits": {"cpu": 1, "memory": "64Mi"}}}]}


@pytest.fixture
def plan(kubelet):
    settings = {
        "cpuManagerPolicy": "static",
        "topologyManagerPolicy": "best-effort",
        "reservedSystemCPUs": ",".join(map(str, kubelet.reserved)),
    }
    booted = Path("/proc/cmdline").read_text().split()
    return {"name": "cnf", "replicas": 1, "kernel_args": booted, "kubelet": settings, "resources": {"pods": 1}}


def test_the_api_shows_what_the_files_hold(kubelet, tuned, plan):
    known = succeed("node_info", {"kubeconfig": kubelet.kubeconfig, "name": f"{kubelet.name}.example.test"})
    with kubelet.pods({"pinned": PINNED}) as pods:
        api = succeed("node_verify", {"kubeconfig": kubelet.kubeconfig, "pools": [plan]})
        files = succeed("node_verify", {"root": str(kubelet.root), "node": known["node"], "pools": [plan]})
        cpus = kubelet.exclusive_cpus(pods["pinned"])["app"]
    (report,) = api["nodes"]
    assert report["assignments"] == [{"namespace": "default", "pod": "pinned", "container": "app", "cpus": cpus}]
    assert sum(cpu["online"] for cpu in report["topology"]["cpus"]) == os.cpu_count()
    for part in ("status", "assignments", "hugepages", "allocatable"):
        assert report[part] == files["nodes"][0][part]
    assert report["topology"]["cpus"] == files["nodes"][0]["topology"]["cpus"]


def test_a_switch_that_the_file_leaves_out_has_the_kubelets_default(kubelet):
    configz = read_configz(connect({"kubeconfig": kubelet.kubeconfig}), kubelet.name)
    switches = {field: value for field, value in configz.items() if isinstance(value, bool)}
    assert switches["serializeImagePulls"]
    succeed("node_verify", {"root": str(kubelet.root), "kubelet": switches})


def test_an_untuned_node_fails_a_profile(kubelet, tuned):
    pages = {"pages": [{"size": "2M", "count": 100000, "node": 0}]}
    spec = {"cpu": {"reserved": "1", "isolated": "0"}, "hugepages": pages, "globallyDisableIrqLoadBalancing": True}
    result = fail("node_verify", {"kubeconfig": kubelet.kubeconfig, "source": "api", "profile": {"spec": spec}})
    statuses = {check["check"]: check["status"] for check in result["nodes"][0]["checks"]}
    for name in ("kernel_args", "kubelet.reservedSystemCPUs", "hugepages.2M.node0", "irq.default_affinity"):
        assert statuses[name] == "failed"
    assert statuses["kubelet.cpuManagerPolicy"] == "ok" and statuses["irq.affinity"] != "unknown"


def test_both_roles_over_ssh(kubelet, tuned, plan, play_over_ssh):
    def role(name, **variables):
        given = {f"{name}_{key}": value for key, value in {"source": "ssh", **variables}.items()}
        return {"include_role": {"name": f"cnf.tuning.{name}"}, "vars": given}

    sysctls = {"kernel.printk": Path("/proc/sys/kernel/printk").read_text()}
    tasks = [
        role("node_verify", plans=[{**plan, "node_config": {"sysctls": sysctls}}], node_name=kubelet.name),
        role("node_verify", expected={"kernel_args": ["nohz_full=900"]}, fail=False),
        {"assert": {"that": ["node_verify_result is failed", "node_verify_result.findings | length == 1"]}},
        # To the second host, the node has nothing in the chosen namespaces.
        role("cfs_audit", node_name=kubelet.name, namespaces="{{ ['none'] if inventory_hostname == 'idle' else [] }}"),
    ]
    played = play_over_ssh(tasks, hosts=[kubelet.name, "idle"])
    assert (played.code, played.changed) == (0, 0), played.output
    for line in ("Nodes: 1 ok", "kernel_args +failed +nohz_full=900", "Containers: 1 ok", "Containers: none"):
        assert re.search(line, played.output), played.output


def test_node_config_is_read_back_in_the_tuned_pod(kubelet, tuned, plan):
    """The node shares this machine's kernel."""

    def holding(path, text):
        return {"path": path, "contents": {"source": f"data:,{quote(text)}"}}

    users = Path(kubelet.root, "etc/passwd").read_text()
    files = [holding("/etc/passwd", users), holding("/etc/group", "a"), holding("/no", "a")]
    config = {
        "sysctls": {"kernel.printk": Path("/proc/sys/kernel/printk").read_text(), "vm.swappiness": "999", "vm.no": "1"},
        "manifests": [{"kind": "MachineConfig", "spec": {"config": {"storage": {"files": files}}}}],
    }
    result = fail("node_verify", {"kubeconfig": kubelet.kubeconfig, "pools": [{**plan, "node_config": config}]})
    assert {found["check"]: found["found"] for found in result["findings"]} == {
        "sysctl.vm.swappiness": Path("/proc/sys/vm/swappiness").read_text().strip(),
        "sysctl.vm.no": "no such sysctl",
        "file./etc/group": "another text",
        "file./no": "no text",
    }
