"""The predicted QoS class and exclusive CPUs are those that a real kubelet gives."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.cpuset import parse_cpus
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.entries import check_workloads
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.policy import Policy
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.predict import predict
from support.workloads import checked, container, entry, plan, pod

SMALL = "32Mi"
WHOLE = container(cpu=1, memory=SMALL)
ONCE = {"command": ["true"]}
PODS = {
    "whole": pod(WHOLE),
    "respelt": pod({**WHOLE, "resources": {"limits": {"cpu": 1, "memory": SMALL}, "requests": {"cpu": "1000m"}}}),
    "fractional": pod(container(cpu="200m", memory=SMALL)),
    "no-memory-limit": pod(container(cpu=1, memory=None)),
    "lower-request": pod({**WHOLE, "resources": {**WHOLE["resources"], "requests": {"cpu": "500m"}}}),
    "spoiled-by-a-neighbour": pod(WHOLE, container("log", None, None)),
    "spoiled-by-init": pod(WHOLE, initContainers=[container("setup", None, None, **ONCE)]),
    "fractional-init": pod(WHOLE, initContainers=[container("setup", "100m", SMALL, **ONCE)]),
    "whole-init": pod(WHOLE, initContainers=[container("setup", 1, SMALL, **ONCE)]),
    "pod-level": pod(WHOLE, resources={"limits": {"cpu": 1, "memory": SMALL}}),
    "best-effort": pod(container(cpu=None, memory=None)),
    "zero": pod(container(cpu=0, memory=0)),
}


@pytest.mark.parametrize("name", PODS)
def test_the_kubelet_does_as_predicted(kubelet, name):
    (workload,), _problems = checked(entry(PODS[name], pinned=False))
    (predicted,) = workload["prediction"]["pods"]
    with kubelet.pods({name: PODS[name]["spec"]}) as pods:
        assert pods[name]["status"]["phase"] == "Running"
        given = {held: len(parse_cpus(cpus)) for held, cpus in kubelet.exclusive_cpus(pods[name]).items()}
        assert (pods[name]["status"]["qosClass"], given) == (predicted["qos_class"], predicted["exclusive_cpus"])


def test_the_kubelet_forbids_the_sysctls_that_are_predicted_so(kubelet):
    safe = "ip_local_port_range ip_local_reserved_ports ip_unprivileged_port_start ping_group_range tcp_syncookies"
    later = "tcp_fin_timeout tcp_keepalive_intvl tcp_keepalive_probes tcp_keepalive_time tcp_rmem tcp_wmem"
    names = [f"net.ipv4.{name}" for name in f"{safe} {later} tcp_notsent_lowat tcp_slow_start_after_idle".split()]
    names += ["kernel.shm_rmid_forced", "net/ipv4/tcp_syncookies", "net.core.somaxconn", "kernel.sem", "vm.swappiness"]
    # The answer comes before any container would start, so these need neither a valid value nor an image.
    idle = {**container(cpu=None, memory=None), "imagePullPolicy": "Never"}
    pods = {
        name: pod(idle, name=f"sysctl-{index}", securityContext={"sysctls": [{"name": name, "value": "1"}]})
        for index, name in enumerate(names)
    }
    nodes = {"demo-cnf": [kubelet.api.get("Node", kubelet.name)["status"]["nodeInfo"]]}
    workloads = check_workloads([entry(*pods.values(), pinned=False)], [plan()], [], "cnf_workloads", Problems())
    (prediction,) = predict(workloads, {"cnf": Policy()}, lambda *_: None, nodes)
    refused = {found["subject"] for found in prediction["findings"] if found["check"] == "sysctl"}

    def answers():
        found = {f"Pod {one['metadata']['name']}": one["status"] for one in kubelet.api.list("Pod", "sysctls")}
        return all("startTime" in status for status in found.values()) and found

    kubelet.add_namespace("sysctls")
    try:
        for one in pods.values():
            spec = {**one["spec"], "nodeName": kubelet.name}
            kubelet.api.create({**one, "metadata": {**one["metadata"], "namespace": "sysctls"}, "spec": spec})
        kubelet.wait("the kubelet's answers", answers)
        assert {title for title, status in answers().items() if status.get("reason") == "SysctlForbidden"} == refused
        assert 0 < len(refused) < len(pods)
    finally:
        for one in pods.values():
            kubelet.api.delete("Pod", one["metadata"]["name"], "sysctls", gracePeriodSeconds=0)
