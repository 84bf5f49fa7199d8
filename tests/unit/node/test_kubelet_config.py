import json

import pytest
import yaml
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._node.files import NodeFiles
from ansible_collections.cnf.tuning.plugins.module_utils._node.kubelet import LocalKubelet, parse_state, read_config
from support.cgroup_trees import write_files

WRITTEN_BY_HAND = """\
# The node's kubelet
---
kind: KubeletConfiguration  # a comment
cpuManagerPolicy: 'static'

reservedSystemCPUs: 0,4
cpuCFSQuota: False
containerRuntimeEndpoint: unix:///run/crio/crio.sock#1
featureGates: {A: true, "B": no}
evictionHard:
    memory.available: "100Mi"  # it's "small"
    nodefs.available: 10%
tlsCipherSuites: [
  one,
  two,
]
reservedMemory:
  - numaNode: 0
    limits:
      memory: 1100Mi
  -
    numaNode: 1
note: |-
  first
    # second
resolvConf:
"""


@pytest.mark.parametrize(
    "variant",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " \n\n", 9),
    ],
    ids=["bom", "crlf", "blank lines"],
)
def test_a_file_as_people_save_it(tmp_path, variant):
    (tmp_path / "config").write_bytes(variant(WRITTEN_BY_HAND).encode())
    assert read_config(NodeFiles(str(tmp_path)), "/config") == yaml.safe_load(WRITTEN_BY_HAND)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\nb: *x\n", "line 2: .*undefined alias"),
        (b"a: [1, 2\n", "line 2: expected ',' or ']'"),
        (b"a:\n    b: 1\n  c: 2\n", "line 3"),
        (b"a:\n\tb: 1\n", "line 2: .*cannot start any token"),
        (b"My kubelet\na: 1\n", "line 2"),
        (b"\n", "it is empty"),
        (b"cpuManagerPolicy: Static\n", "knows none and static"),
        (b"featureGates: A=true\n", "not a mapping"),
        (b"CPUManagerPolicy: static\n", "in place of 'cpuManagerPolicy'"),
        (b"kind: Config\n", "not a KubeletConfiguration"),
        ("a: 1\n".encode("utf-16"), "not UTF-8"),
        (b"a: " + b"[" * 5000, "not plain YAML"),
        (b"[" * 200000, "not plain YAML"),
        (b"#" * (2 << 20), "larger than 1 MiB"),
    ],
    ids=range(14),
)
def test_what_cannot_be_read_is_named(tmp_path, content, message):
    (tmp_path / "config").write_bytes(content)
    with pytest.raises(Failure, match=message):
        read_config(NodeFiles(str(tmp_path)), "/config")


def test_flags_overrule_drop_ins_which_overrule_the_file(tmp_path):
    flags = "--config /etc/k.json --config-dir=/etc/k.d --root-dir=/data --reserved-cpus=0-3 --cpu-cfs-quota=false"
    flags += " --feature-gates=A=false --feature-gates C=true --reserved-memory 0:memory=1Gi;1:memory=2Gi"
    config = {"reservedSystemCPUs": "0", "topologyManagerPolicy": "none", "featureGates": {"A": True, "B": True}}
    files = {
        "/proc/7/cmdline": "grep\0kubelet\0--config=/wrong\0",
        "/proc/812/cmdline": "\0".join(["/usr/bin/kubelet", *flags.split(), ""]),
        "/etc/k.json": json.dumps(config),
        "/etc/k.d/10-a.conf": "topologyManagerPolicy: restricted\nfeatureGates: {B: false}",
        "/etc/k.d/20/b.conf": "topologyManagerPolicy: single-numa-node",
        "/etc/k.d/30-c.conf.bak": "topologyManagerPolicy: best-effort",
        "/data/cpu_manager_state": '{"policyName":"static","defaultCpuSet":"0-3","later":1}',
    }
    write_files(tmp_path, files)
    kubelet = LocalKubelet(NodeFiles(str(tmp_path)))
    assert kubelet.config() == {
        "reservedSystemCPUs": "0-3",
        "topologyManagerPolicy": "single-numa-node",
        "cpuCFSQuota": False,
        "featureGates": {"A": False, "B": False, "C": True},
        "reservedMemory": [{"numaNode": 0, "limits": {"memory": "1Gi"}}, {"numaNode": 1, "limits": {"memory": "2Gi"}}],
    }
    assert kubelet.state().shared == {0, 1, 2, 3}


def test_drop_ins_are_never_passed_over(tmp_path):
    write_files(tmp_path, {"/proc/812/cmdline": "kubelet\0--config=/k.yaml\0--config-dir=/k[1]\0", "/k.yaml": "a: 1"})
    kubelet = LocalKubelet(NodeFiles(str(tmp_path)))
    with pytest.raises(Failure, match=r"/k\[1\] cannot be read"):
        kubelet.config()
    write_files(tmp_path, {"/k[1]/.hidden.conf": "b: 2", "/k[1]/plain.conf": "c: 3"})
    assert kubelet.config() == {"a": 1, "b": 2, "c": 3}


def test_a_saved_kubeadm_tree(tmp_path):
    kubelet = LocalKubelet(NodeFiles(str(tmp_path)))
    with pytest.raises(Failure, match="No kubelet is running"):
        kubelet.config()
    files = {
        "/etc/kubernetes/kubelet.conf": "apiVersion: v1\nkind: Config\nusers: []",
        "/var/lib/kubelet/config.yaml": "cpuManagerPolicy: static",
        "/var/lib/kubelet/kubeadm-flags.env": 'KUBELET_KUBEADM_ARGS="--reserved-cpus=0-1 --v=2"',
    }
    write_files(tmp_path, files)
    assert LocalKubelet(NodeFiles(str(tmp_path))).config() == {
        "cpuManagerPolicy": "static",
        "reservedSystemCPUs": "0-1",
    }


def test_the_state_file_in_its_oldest_format_and_broken():
    assert parse_state('{"policyName":"static","entries":{"abc":"2-3"}}').entries == {("", "abc"): {2, 3}}
    assert [parse_state(text) for text in (None, "{", "[]", '{"policyName":"static","entries":{"a":3}}')] == [None] * 4


def test_a_saved_openshift_tree_has_its_system_reserved_beside_the_file(tmp_path):
    sizes = "SYSTEM_RESERVED_MEMORY=500Mi\nSYSTEM_RESERVED_CPU=500m\nSYSTEM_RESERVED_ES=1Gi"
    write_files(tmp_path, {"/etc/node-sizing.env": sizes})
    with pytest.raises(Failure, match="No kubelet is running"):
        LocalKubelet(NodeFiles(str(tmp_path))).config()
    write_files(tmp_path, {"/etc/kubernetes/kubelet.conf": "systemReserved: {pid: '9'}"})
    reserved = LocalKubelet(NodeFiles(str(tmp_path))).config()["systemReserved"]
    assert reserved == {"memory": "500Mi", "cpu": "500m", "ephemeral-storage": "1Gi"}
    write_files(tmp_path, {"/etc/openshift/kubelet.conf.d/20-auto-sizing.conf": "systemReserved: {memory: 2Gi}"})
    assert LocalKubelet(NodeFiles(str(tmp_path))).config()["systemReserved"] == {"pid": "9", "memory": "2Gi"}
