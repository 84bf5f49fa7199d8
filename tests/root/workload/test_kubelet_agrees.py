"""The predicted QoS class and exclusive CPUs are those that a real kubelet gives."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.cpuset import parse_cpus
from support.workloads import checked, container, entry, pod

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
