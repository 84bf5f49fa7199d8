"""The rules for kubelet settings, with a real kubelet as the judge."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._kube.connection import connect
from ansible_collections.cnf.tuning.plugins.module_utils._node.remote import read_configz
from ansible_collections.cnf.tuning.plugins.module_utils._node.settings import check_settings
from support.kubelet.launcher import running_node
from support.profiles import build

REFUSED = [
    ({"memoryManagerPolicy": "static"}, "unknown policy"),
    ({"topologyManagerPolicy": "Restricted"}, "topologyManagerPolicy"),
    ({"topologyManagerScope": "Pod"}, "topologyManagerScope"),
    ({"hairpinMode": "None"}, "hairpinMode"),
    ({"tlsMinVersion": "1.3"}, "unknown tls version"),
    ({"cpuManagerPolicyOptions": {"full-pcpu-only": "true"}}, "unknown CPU Manager Policy option"),
    ({"cpuManagerPolicyOptions": {"full-pcpus-only": "yes"}}, "bad value for option"),
    (
        {"cpuManagerPolicyOptions": {"prefer-align-cpus-by-uncorecache": "1", "distribute-cpus-across-numa": "true"}},
        "at the same time",
    ),
    (
        {"topologyManagerPolicy": "restricted", "topologyManagerPolicyOptions": {"max-allowable-numa-nodes": "4"}},
        "minimum",
    ),
    ({"evictionHard": {"memory.Available": "10Mi"}}, "unsupported eviction signal"),
    ({"evictionHard": {"memory.available": "0"}}, "must be positive"),
    ({"evictionHard": {"nodefs.available": "110%"}}, "must be <= 100%"),
    ({"evictionSoft": {"memory.available": "20Mi"}}, "grace period must be specified"),
    ({"kubeReserved": {"Memory": "10Mi"}}, "cannot reserve"),
    ({"enforceNodeAllocatable": ["kube-reserved"]}, "kubeReservedCgroup"),
    ({"allowedUnsafeSysctls": ["vm.swappiness"]}, "not known to be namespaced"),
    ({"imageGCHighThresholdPercent": 70}, "must be less than"),
    ({"containerLogMaxFiles": 1}, "containerLogMaxFiles"),
    ({"containerLogMaxSize": "50MB"}, "max size"),
    ({"shutdownGracePeriodCriticalPods": "10s"}, "must be <= shutdownGracePeriod"),
    ({"reservedMemory": [{"numaNode": 0, "limits": {"memory": "0"}}]}, "may not be zero"),
    ({"maxPods": "50"}, "cannot unmarshal"),
    ({"syncFrequency": "60"}, "missing unit"),
]
ACCEPTED = {
    "topologyManagerScope": "pod",
    "cpuManagerPolicyOptions": {"full-pcpus-only": "True", "strict-cpu-reservation": "false"},
    "systemReserved": {"cpu": "300m", "memory": "100Mi"},
    "kubeReserved": {"cpu": "200m", "pid": "100"},
    "evictionHard": {"memory.available": "10Mi", "nodefs.available": "0%"},
    "evictionSoft": {"memory.available": "20Mi"},
    "evictionSoftGracePeriod": {"memory.available": "1m30s"},
    "allowedUnsafeSysctls": ["net.ipv6.conf.all.accept_ra", "kernel.shm*"],
    "containerLogMaxSize": "50Mi",
    "maxPods": 50,
}


@pytest.fixture(scope="module")
def kubelet():
    """A node of its own, since a second kubelet that did start would end the first one's pods."""
    with running_node(**ACCEPTED, cpuManagerReconcilePeriod="5s") as node:
        yield node


def built(kubelet, settings):
    return build(reserved=kubelet.reserved, kubelet_only=True, release="4.21", kubelet_config=settings)


@pytest.mark.parametrize(("settings", "words"), REFUSED, ids=[str(settings) for settings, _words in REFUSED])
def test_what_is_refused_stops_a_kubelet(kubelet, settings, words):
    assert built(kubelet, settings).errors
    assert words in kubelet.fails_to_start(settings)


def test_what_is_expected_is_what_a_kubelet_shows(kubelet):
    expected = built(kubelet, ACCEPTED).tuning.kubelet
    shown = read_configz(connect({"kubeconfig": kubelet.kubeconfig}), kubelet.name)
    assert {check.status for check in check_settings(expected, shown)} == {"ok"}
    assert (shown["systemReserved"]["cpu"], shown["kubeReserved"]) == (str(len(kubelet.reserved)), {"pid": "100"})
