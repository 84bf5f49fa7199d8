"""The prediction for a pod's sysctls, and the warning for SCTP."""

import itertools

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.entries import check_workloads
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.policy import Policy
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.predict import predict
from lab.sim.sysctl_allowlist import refusal
from support.workloads import checked, container, deployment, entry, plan, pod, simple

TUNED = plan()


def setting(name, **spec):
    return pod(securityContext={"sysctls": [{"name": name, "value": "1"}]}, **spec)


def admission(manifest, allowed=(), versions=("v1.33.5",), pool=TUNED):
    """The answer where the server admits everything."""
    kubelet = {**pool["kubelet"], **({"allowedUnsafeSysctls": list(allowed)} if allowed else {})}
    workloads = check_workloads([entry(manifest)], [{**pool, "kubelet": kubelet}], [], "cnf_workloads", Problems())
    nodes = {"demo-cnf": [{"kubeletVersion": version} for version in versions]}
    (prediction,) = predict(workloads, {"cnf": Policy()}, lambda *_: None, nodes)
    return prediction["admitted"], " ".join(one["mend"] for one in prediction["findings"] if one["check"] == "sysctl")


@pytest.mark.parametrize(
    ("name", "options", "answer", "mend"),
    [
        ("net.ipv4.tcp_syncookies", {"versions": []}, "yes", ""),
        ("net.core.somaxconn", {}, "no", "node_config.allowed_unsafe_sysctls of pool demo-cnf"),
        ("net.core.somaxconn", {"allowed": ["net.core.*"]}, "yes", ""),
        ("net.core.somaxconn", {"pool": plan(profile=None)}, "unknown", "allowed_unsafe_sysctls"),
        ("net.core.rmem_max", {"allowed": ["net.*"]}, "unknown", "node_config.sysctls"),
        ("net.core.rmem_max", {}, "no", "node_config.sysctls"),
        ("vm.swappiness", {"pool": plan(profile=None)}, "no", "node_config.sysctls"),
        ("net.ipv4.tcp_rmem", {}, "yes", ""),
        ("net.ipv4.tcp_rmem", {"versions": ["v1.33.5", "v1.31.9+abc"]}, "no", "allowed_unsafe_sysctls"),
        ("net.ipv4.tcp_rmem", {"versions": []}, "unknown", "allowed_unsafe_sysctls"),
        ("net.ipv4.tcp_rmem", {"versions": ["v1.33.5", ""]}, "unknown", "allowed_unsafe_sysctls"),
        ("net.ipv4.tcp_rmem", {"versions": [], "allowed": ["net.ipv4.tcp_rmem"]}, "yes", ""),
    ],
)
def test_the_answer_for_a_sysctl(name, options, answer, mend):
    found = admission(setting(name), **options)
    assert (found[0], mend in found[1], bool(found[1])) == (answer, True, bool(mend))


def test_the_simulated_kubelet_agrees():
    names = "net.ipv4.tcp_wmem net/ipv4/conf/a.1/rp_filter kernel.shm_rmid_forced kernel.msgmax fs.mqueue.msg_max vm.a"
    lists = ([], ["net.ipv4.conf.a/1.*", "kernel.msg*"], ["net/ipv4/*", "fs.mqueue.msg_max"])
    for name, allowed, shared, minor in itertools.product(
        names.split(), lists, ({}, {"hostNetwork": True}, {"hostIPC": True}), (31, 32)
    ):
        manifest = setting(name, **shared)
        expected = "no" if refusal(manifest["spec"], allowed, minor) else "yes"
        assert admission(manifest, allowed, [f"v1.{minor}.0"])[0] == expected, (name, allowed, shared, minor)


def test_a_forbidden_sysctl_stops_an_offline_plan():
    _workloads, problems = checked(entry(setting("kernel.msgmax")))
    assert ["SysctlForbidden" in str(error) for error in problems.errors] == [True]


@pytest.mark.parametrize("config", ["absent", None, {"kernel_modules": ["ip_gre"]}, {"kernel_modules": ["sctp"]}])
def test_sctp_needs_the_module(config):
    pool = {key: value for key, value in {**TUNED, "node_config": config}.items() if value != "absent"}
    amf = deployment(container(ports=[{"containerPort": 38412, "protocol": "SCTP"}]), name="amf")
    n2 = simple("Service", "n2", spec={"ports": [{"port": 80}, {"port": 38412, "protocol": "SCTP"}]})
    web = simple("Service", "web", spec={"ports": [{"port": 80, "protocol": "TCP"}]})
    (workload,), problems = checked(entry(amf, n2, web), pool=pool)
    warned = [one["subject"] for one in workload["prediction"]["findings"] if one["check"] == "sctp"]
    assert warned == ([] if config == {"kernel_modules": ["sctp"]} else ["Deployment amf", "Service n2"])
    assert (workload["prediction"]["scheduled"], problems.errors) == ("yes", [])
