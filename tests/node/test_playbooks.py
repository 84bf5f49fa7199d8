"""The playbooks, on a kernel and a kubelet that run what `perfprofile` rendered."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.cpuset import parse_cpus
from support.guest import site
from support.kubelet.image import IMAGE
from support.sites import words
from support.workloads import container, entry, pod

GIGABYTE_PAGE = {"hugepages-1Gi": "1Gi"}


def workload(name, cpu, pages=(), **options):
    app = container("app", cpu, "128Mi", pages, image=IMAGE)
    manifest = pod(app, name=name, automountServiceAccountToken=False, terminationGracePeriodSeconds=1)
    return entry(manifest, name=name, namespace="default", pool=site.POOL, **options)


def cgroup_of(guest, name):
    """The folder of the cgroup of the pod's one container. crun keeps that below systemd's scope."""
    (status,) = guest.api.get("Pod", name, "default")["status"]["containerStatuses"]
    identifier = status["containerID"].rpartition("/")[2]
    return guest.run(f"ls -d /sys/fs/cgroup/kubepods.slice/*/*{identifier}.scope/container").strip()


def test_the_node_passes_verification(guest, tmp_path):
    played, report = site.run("verify", tmp_path)
    assert (played.code, played.changed, site.not_ok(report)) == (0, 0, {}), played.output
    checks = site.checks_of(report)
    assert checks.keys() >= {
        *("kernel_args", "kubelet.reservedSystemCPUs", "kubelet.reservedMemory", "hugepages.1G.node1", "hugepages.2M"),
        *("topology.cores", "topology.numa", "irq.default_affinity", "irq.affinity", "kernel_module.sctp"),
    }
    assert checks["sysctl.net.ipv4.tcp_rmem"]["found"].split() == ["4096", "262144", "8388608"]
    assert checks["sysctl.net.sctp.rto_min"]["found"] == "200"
    # The kernel has taken the arguments, and not only been given them.
    assert guest.run("cat /sys/devices/system/cpu/nohz_full").strip() == "2-11"
    assert guest.run("cat /sys/fs/cgroup/cgroup.controllers").split()[0] == "cpuset"


def test_a_pod_gets_what_was_predicted_and_a_lifted_quota_is_found(guest, tmp_path):
    workloads = [workload("pinned", 4, GIGABYTE_PAGE), workload("limited", "300m", pinned=False)]
    played, report = site.run("deploy", tmp_path, *workloads)
    assert played.code == 0, played.output
    prediction = next(one["prediction"] for one in report["workloads"] if one["name"] == "pinned")
    (figures,) = prediction["pods"]
    assert [prediction[question] for question in ("admitted", "scheduled", "pinned")] == ["yes"] * 3
    assert (figures["exclusive_cpus"], figures["requests"]["hugepages-1Gi"]) == ({"app": 4}, "1Gi")

    pinned, limited = cgroup_of(guest, "pinned"), cgroup_of(guest, "limited")
    names = "cpuset.cpus.effective cpuset.mems.effective hugetlb.1GB.max hugetlb.2MB.max"
    cpus, numa, large, small = guest.run(f"cd {pinned}; cat {names}").split()
    # The one page is on NUMA node 1, so two of that node's cores go with it.
    assert parse_cpus(cpus) in [{*range(6, 12)} - {first, first + 1} for first in (6, 8, 10)]
    assert (numa, int(large), int(small)) == ("1", 2**30, 0)
    assert [(one["pod"], one["cpus"]) for one in report["pools"][0]["nodes"][0]["assignments"]] == [("pinned", cpus)]
    # An update of its cpuset would also put back the quota that is lifted below.
    shared = f"cat {limited}/cpuset.cpus.effective"
    guest.wait("the shared CPUs", lambda: parse_cpus(guest.run(shared).strip()) == {*range(12)} - parse_cpus(cpus))
    assert {row["pod"]: row["verdict"] for row in report["cfs"]} == {"pinned": "ok", "limited": "ok"}

    guest.run(f"echo max >{limited}/../../cpu.max; echo max >{limited}/cpu.max")
    series = f"/api/v1/nodes/{guest.name}/proxy/metrics/cadvisor"
    guest.wait("cAdvisor", lambda: "container_spec_cpu_quota{" not in guest.api.request("GET", series, accept="*/*"))
    played, report = site.run("verify", tmp_path, *workloads)
    verdicts = {row["pod"]: row["verdict"] for row in report["cfs"] if row["namespace"] == "default"}
    assert played.code and verdicts == {"pinned": "ok", "limited": "unenforced"}, played.output
    assert site.not_ok(report) == {}


@pytest.mark.parametrize(("cpus", "reason"), [(8, "TopologyAffinityError"), (3, "SMTAlignmentError")])
def test_the_kubelet_refuses_what_the_playbook_refuses(guest, tmp_path, cpus, reason):
    refused = workload("refused", cpus)
    played, _report = site.run("deploy", tmp_path, refused)
    assert played.code and f"the kubelet will refuse the pod with {reason}" in words(played), played.output
    assert guest.api.list("Pod", "default") == []
    assert guest.submit(refused["definition"][0])[0] == reason
