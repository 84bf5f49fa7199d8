"""Made-up results for the report. `python -m support.reports FOLDER` writes the pages for 2 and for 200 nodes."""

import sys

from ansible_collections.cnf.tuning.plugins.module_utils._report.document import build_document
from ansible_collections.cnf.tuning.plugins.module_utils._report.files import report_paths, write_report
from ansible_collections.cnf.tuning.plugins.module_utils._report.live import Live
from support.workloads import checked, container, entry, plan, pod

WHEN = "2026-01-15T09:30:00Z"
CHECKS = ("ready", "kernel_args", "kubelet", "topology.cpus", "hugepages.1G", "irq_affinity", "labels", "resources")
SHORT_OF_PAGES = {
    "check": "hugepages.1G",
    "status": "failed",
    "expected": "4 on NUMA node 0",
    "found": "2",
    "mend": "Lower the count, or give the flavor more memory",
}


def node(pool, name, held=(), faults=()):
    failing = {fault["check"] for fault in faults}
    passed = [{"check": one, "status": "ok", "expected": "as planned", "found": "as planned"} for one in CHECKS]
    pages = pool["profile"]["spec"]["hugepages"]["pages"]
    total = sum(one["count"] for one in pages) - 2 * ("hugepages.1G" in failing)
    return {
        "name": name,
        "pool": pool["name"],
        "status": faults[0]["status"] if faults else "ok",
        "checks": [*(check for check in passed if check["check"] not in failing), *faults],
        "topology": pool["topology"],
        "hugepages": [
            {"node": one["node"], "size": "1G", "total": total // len(pages), "free": total // len(pages) - len(held)}
            for one in pages
        ],
        "allocatable": {"cpu": "6", "hugepages-1Gi": f"{total}Gi", "hugepages-2Mi": "0", **pool["resources"]},
        "assignments": [{"namespace": "cnf", "pod": who, "container": "dpdk", "cpus": cpus} for who, cpus in held],
    }


def site(pool, nodes):
    """The options of site_report, and what it would read from the cluster."""
    holders = [(one["name"], held["pod"]) for one in nodes for held in one["assignments"]]
    using = container(more={"hugepages-1Gi": "1Gi", "openshift.io/n3": 1})
    (workload,), _problems = checked(entry(name="testpmd", testpmd={"network": "n3"}), pool=pool)
    pods = [{"name": who, "node": where, "phase": "Running"} for where, who in holders]
    verdict = {"namespace": "cnf", "container": "dpdk", "verdict": "ok", "limit_millicores": 2000}
    count = len(holders)
    hard = {
        "requests.cpu": str(8 * count),
        "requests.hugepages-1Gi": f"{8 * count}Gi",
        "requests.openshift.io/n3": str(2 * count),
    }
    used = {
        "requests.cpu": str(2 * count),
        "requests.hugepages-1Gi": f"{count}Gi",
        "requests.openshift.io/n3": str(count),
    }
    given = {
        "playbook": "verify",
        "hosted_cluster": {"name": "demo"},
        "plans": [pool],
        "nodes": {"nodes": nodes},
        "cfs": {"containers": [{**verdict, "node": where, "pod": who} for where, who in holders]},
        "workloads": {"workloads": [{**workload, "ready": True, "pods": pods}]},
        "drift": [],
    }
    projects = [{"namespace": "cnf", "tier": "cnf", "quotas": [{"name": "tier-compute", "hard": hard, "used": used}]}]
    return given, Live(["cnf"], projects, [pod(using, nodeName=where) for where, _who in holders])


def small(faults=()):
    pool = plan()
    return site(pool, [node(pool, "demo-cnf-7k2p4", [("testpmd", "2-3")]), node(pool, "demo-cnf-x9d5m", (), faults)])


def large():
    flavor = {"name": "nfv.128", "vcpus": 128, "ram": 262144, "disk": 100, "threads_per_core": 2, "numa_nodes": 2}
    pages = [{"size": "1G", "count": 32, "node": number} for number in (0, 1)]
    pool = plan({"reserved_count": 8, "hugepages": pages}, flavor=flavor, replicas=200, networks=["n3"] * 4)
    unreadable = {"check": "kernel_args", "status": "unknown", "expected": "9 arguments", "found": "no tuned pod"}
    faults = {
        7: [unreadable],
        **{number: [{**SHORT_OF_PAGES, "expected": "32", "found": "31"}] for number in range(20, 200, 30)},
    }
    nodes = [
        node(
            pool,
            f"demo-cnf-{number:03}",
            [(f"upf-{number}", "8-39"), (f"du-{number}", "64-79"), (f"probe-{number}", "80-83")][: number % 4],
            faults.get(number, ()),
        )
        for number in range(200)
    ]
    given, live = site(pool, nodes)
    lifted = {
        "verdict": "unenforced",
        "limit_millicores": 200,
        "cause": "no cgroup holds the limit",
        "mend": "Restart it",
    }
    given["cfs"]["containers"][3].update(lifted)
    return given, live


def document(given, live):
    return build_document(given, live, WHEN)


if __name__ == "__main__":
    for size, made in (("2", small([SHORT_OF_PAGES])), ("200", large())):
        built = document(*made)
        write_report(built, report_paths(sys.argv[1], built, size))
