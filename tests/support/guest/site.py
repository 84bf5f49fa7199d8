"""The site that the guest belongs to, and what the collection renders for it."""

import json
from urllib.parse import unquote

import yaml
from lab.hosted import RELEASE
from support.guest import machine
from support.running import succeed
from support.sites import play

POOL = "cnf"
PROFILE = {
    "reserved_count": 2,
    "topology_policy": "single-numa-node",
    "globally_disable_irq_load_balancing": True,
    "hugepages": [{"size": "1G", "count": 1, "node": 1}, {"size": "2M", "count": 256}],
}
NODE_CONFIG = {
    "sysctls": {"net.ipv4.tcp_rmem": [4096, 262144, 8388608], "net.sctp.rto_min": 200},
    "kernel_modules": ["sctp"],
}
FLAVOR = {"name": "guest", "disk": 40, **machine.FLAVOR}
CLUSTER = {"name": "demo", "platform": "standalone"}
_RECOMMENDED = "/var/lib/ocp-tuned/recommend.d/50-openshift.conf"


def site(*workloads, **more):
    pool = {"name": POOL, "nodes": [machine.NAME], "profile": PROFILE, "node_config": NODE_CONFIG}
    return {"cnf_cluster": CLUSTER, "cnf_pools": [pool], "cnf_workloads": list(workloads), **more}


def rendered(**changes):
    hardware = {"flavor": machine.FLAVOR, "cpu_vendor": "intel", "release": RELEASE}
    return succeed("perfprofile", {"state": "rendered", "name": POOL, **hardware, **PROFILE, **changes})


def node_files(folder):
    """The files of the MachineConfigs and the Tuned patch that `plan_cnf.yml` writes, by their paths on a node."""
    pool = {"name": POOL, "replicas": 1, "flavor": FLAVOR, "profile": PROFILE, "node_config": NODE_CONFIG}
    played = play("plan", {"cnf_cluster": CLUSTER, "cnf_pools": [pool], "cnf_manifest_dir": str(folder)}, folder)
    assert played.code == 0, played.output
    files = {}
    for path in folder.glob("*/machineconfig-*.yaml"):
        for file in yaml.safe_load(path.read_text())["spec"]["config"]["storage"]["files"]:
            files[file["path"]] = unquote(file["contents"]["source"].removeprefix("data:,"))
    (tuned,) = (yaml.safe_load(path.read_text())["spec"] for path in folder.glob("*/tuned-*.yaml"))
    files.update({f"/etc/tuned/{one['name']}/tuned.conf": one["data"] for one in tuned["profile"]})
    chosen = tuned["recommend"][0]["profile"]
    # On OpenShift the operator's daemon writes these two.
    return {**files, "/etc/tuned/active_profile": f"{chosen}\n", _RECOMMENDED: f"[{chosen}]\n"}


def run(playbook, folder, *workloads, **more):
    """A playbook's run on the site, and the report that it wrote."""
    played = play(playbook, site(*workloads, **more), folder)
    reports = [json.loads(path.read_text()) for path in folder.glob(f"reports/*_{playbook}.json")]
    return played, reports[0] if reports else None


def checks_of(report):
    ((node,),) = (pool["nodes"] for pool in report["pools"])
    return {check["check"]: check for check in node["checks"]}


def not_ok(report):
    return {name: check["status"] for name, check in checks_of(report).items() if check["status"] != "ok"}
