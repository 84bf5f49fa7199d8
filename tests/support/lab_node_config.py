"""A pool's node_config from its first deploy to its removal, on either lab, with the modules in this process."""

import uuid

from lab.sim.knobs import Knobs
from support.running import fail, run_module, succeed
from support.sites import lasting_differences

SOMAXCONN = "net.core.somaxconn"
CONFIG = {
    "sysctls": {SOMAXCONN: 8192, "vm.max_map_count": 524288},
    "allowed_unsafe_sysctls": ["net.ipv6.conf.all.accept_ra"],
    "kdump": True,
    "container_runtime": {"pidsLimit": 4096},
}


def boots(lab):
    """How often each node has booted. A simulated node's boot id follows from its server's id and that count."""
    reports = {node["metadata"]["name"]: node["status"]["nodeInfo"] for node in lab.guest.list("Node")}
    return {
        name: next(n for n in range(99) if str(uuid.uuid5(uuid.UUID(info["systemUUID"]), str(n))) == info["bootID"])
        for name, info in reports.items()
    }


def life_cycle(lab, cluster, snapshot):
    """Asserts what holds on both platforms.

    Returns the pool's node, and what adding a module cost: new servers, and further boots by node that stayed.
    """

    def site(**changes):
        pool = {"name": "core", "replicas": 1, "flavor": "m1.large", "profile": {"reserved_count": 2}}
        pool["node_config"] = {**CONFIG, **changes}
        return {"hosted_cluster": cluster, "openstack": {"cloud": "tenant"}, "pools": [pool], "timeout": 300}

    def verify(deployed):
        """The node's name, and the status and the found value of each of its checks."""
        (node,) = run_module("node_verify", {"hosted_cluster": cluster, "pools": deployed["pools"]})["nodes"]
        return node["name"], {one["check"]: (one["status"], one["found"]) for one in node["checks"]}

    def faults(checks):
        return {name: outcome for name, outcome in checks.items() if outcome[0] != "ok"}

    before, knobs = snapshot(), Knobs(lab.dir)
    with knobs.using(speed=10):
        _node, checks = verify(succeed("nodepool", site()))
        assert faults(checks) == {}
        assert {"kdump", "container_runtime.pidsLimit", "kubelet.allowedUnsafeSysctls"} < checks.keys()

        booted, mark, sysctls = boots(lab), lab.requests.mark(), {**CONFIG["sysctls"], SOMAXCONN: 16384}
        _node, checks = verify(succeed("nodepool", site(sysctls=sysctls)))
        assert (faults(checks), checks[f"sysctl.{SOMAXCONN}"]) == ({}, ("ok", "16384"))
        assert (boots(lab), lab.requests.boots_since(mark)) == (booted, [])

        with_sctp, refused = site(sysctls=sysctls, kernel_modules=["sctp"]), lab.requests.mark()
        assert "allow_disruption" in fail("nodepool", with_sctp)["msg"]
        assert lab.requests.writes_since(refused) == []
        deployed = succeed("nodepool", {**with_sctp, "allow_disruption": True})
        node, checks = verify(deployed)
        assert (faults(checks), checks["kernel_module.sctp"]) == ({}, ("ok", "loaded"))
        assert not succeed("nodepool", with_sctp)["changed"]

        with knobs.using(node_files={node: {"/proc/sys/net/core/somaxconn": "128"}}):
            assert faults(verify(deployed)[1]) == {f"sysctl.{SOMAXCONN}": ("failed", "128")}
        reboots = {name: count - booted[name] for name, count in boots(lab).items() if booted.get(name, count) != count}
        servers = len(lab.requests.boots_since(mark))

        succeed("nodepool", {**with_sctp, "state": "absent"})
        assert not (left := lasting_differences(snapshot, before)), left
    return node, servers, reboots
