"""The generated testpmd pod, and its start-up script in a real shell."""

import os
import subprocess

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.digest import digest_of
from support.workloads import checked, entry, plan

MELLANOX = {"nic": "mellanox", "attachments": [{"namespace": "cnf"}]}


def generated(pool=None, **options):
    (workload,), problems = checked(entry(name="pmd", testpmd={"network": "n3", **options}), pool=pool)
    assert problems.errors == problems.warnings == []
    return {manifest["kind"]: manifest for manifest in workload["manifests"]}


def start(container, tmp_path, **variables):
    """Runs the container's command as the kubelet would pass it, with a testpmd that prints its arguments."""
    program = tmp_path / "dpdk-testpmd"
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\nfor last; do :; done\ncat "${last#--cmdline-file=}"\n')
    program.chmod(0o755)
    environment = {
        "TMPDIR": str(tmp_path),
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        **{one["name"]: one["value"] for one in container["env"]},
    }
    command = [text.replace("$$", "$") for text in (*container["command"], *container["args"])]
    return subprocess.run(command, env={**environment, **variables}, capture_output=True, text=True)


def test_the_default_pod_has_all_that_dpdk_needs():
    made = generated()
    spec = made["Pod"]["spec"]
    amounts = {"cpu": "2", "memory": "1Gi", "hugepages-1Gi": "1Gi", "openshift.io/n3": "1"}
    assert spec["containers"][0]["resources"] == {"requests": amounts, "limits": amounts}
    assert spec["runtimeClassName"] == plan()["runtime_class"]
    assert made["Pod"]["metadata"]["annotations"]["cpu-load-balancing.crio.io"] == "disable"
    assert made["Namespace"]["metadata"]["labels"]["security.openshift.io/scc.podSecurityLabelSync"] == "false"
    assert made["Role"]["rules"][0]["resourceNames"] == ["privileged"]
    assert made["RoleBinding"]["subjects"][0]["name"] == spec["serviceAccountName"] == "pmd"


def test_testpmd_gets_its_real_cpus_its_vfs_and_the_users_arguments_as_text(tmp_path):
    pool = plan(networks=["n3", "n3"])
    odd = "--x=$(echo no) $HOME *"
    made = generated(pool, network=None, networks=["n3", "n3"], cpus=4, args=[odd], eal_args=["--iova-mode=pa"])
    done = start(made["Pod"]["spec"]["containers"][0], tmp_path, PCIDEVICE_OPENSHIFT_IO_N3="0000:00:05.0,0000:00:06.0")
    lcores = ",".join(f"{index}@{cpu}" for index, cpu in enumerate(sorted(os.sched_getaffinity(0))))
    assert done.stdout.splitlines() == [
        *("--lcores", lcores, "--allow", "0000:00:05.0", "--allow", "0000:00:06.0", "--in-memory", "--iova-mode=pa"),
        *("--", "--nb-ports=2", "--nb-cores=2", "--forward-mode=macswap", "--auto-start", "--stats-period=60", odd),
        f"--cmdline-file={tmp_path}/testpmd-started.fifo",
    ]


def test_without_its_vf_testpmd_does_not_start_and_probe_every_device(tmp_path):
    done = start(generated()["Pod"]["spec"]["containers"][0], tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "PCIDEVICE_OPENSHIFT_IO_N3 is not set" in done.stderr


def test_the_port_check_does_not_replace_a_pod_that_the_first_release_made():
    assert digest_of(generated()["Pod"]) == "36d0bca1ad099e7271b2751eb17341ce"
    assert digest_of(generated(args=["--nb-ports=1"])["Pod"]) != digest_of(generated()["Pod"])


@pytest.mark.parametrize("options", [{"eal_args": ["--vdev=net_tap0"]}, {"args": ["--cmdline-file", "/flows"]}])
def test_the_port_check_gives_way_to_the_users_own_ports_and_commands(options):
    (container,) = generated(**options)["Pod"]["spec"]["containers"]
    assert "startupProbe" not in container
    assert not any("--nb-ports" in text or "fifo" in text for text in (*container["command"], *container["args"]))


def test_pages_are_rounded_up_to_the_pools_size():
    small = plan({"hugepages": [{"size": "2M", "count": 1024}]})
    limits = generated(small, hugepages="501Mi")["Pod"]["spec"]["containers"][0]["resources"]["limits"]
    assert limits["hugepages-2Mi"] == "502Mi"


def test_a_mellanox_vf_is_attached():
    assert generated(plan(network=MELLANOX))["Pod"]["metadata"]["annotations"]["k8s.v1.cni.cncf.io/networks"] == "n3"


@pytest.mark.parametrize(
    ("options", "pool", "words"),
    [
        ({"network": "N3"}, {}, "Write 'n3'"),
        ({"network": None, "cpus": 2}, {}, "exactly one of network and networks"),
        ({"cpus": 1}, {}, "must be 2 or more"),
        ({"hugepages": 2}, {}, "such as 1Gi"),
        ({}, {"profile": {"hugepages": None}}, "needs huge pages"),
        ({}, {"network": {"device_type": "netdevice"}}, "device_type: vfio-pci"),
        ({}, {"network": {"nic": "mellanox"}}, "has no attachment in cnf"),
    ],
)
def test_what_testpmd_cannot_run_with_is_refused(options, pool, words):
    _workloads, problems = checked(entry(testpmd={"network": "n3", **options}), pool=plan(**pool))
    assert [words in str(error) for error in problems.errors] == [True]
