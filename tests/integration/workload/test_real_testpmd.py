"""The generated pod's command and startup probe, with Debian's testpmd. Null devices stand in for VFs."""

import contextlib
import os
import signal
import subprocess

import pytest
from support import debian, needs
from support.waiting import eventually
from support.workloads import checked, entry, plan

# With its dependencies dpdk-dev is 190 MB, so these are only the libraries that testpmd is linked with.
LIBRARIES = """
bitratestats bpf bus-auxiliary bus-dpaa bus-pci bus-vdev cmdline common-dpaax common-iavf common-mlx5- crypto-scheduler
cryptodev eal ethdev eventdev gro gso hash ip-frag kvargs latencystats mbuf mempool mempool-dpaa mempool-ring meter
metrics net net-bnxt net-bond net-dpaa net-i40e net-ice net-ixgbe net-mlx5- net-null pcapng pci pdump rcu reorder ring
sched security telemetry timer
"""
OTHERS = """
dpdk-dev ibverbs-providers libbsd0 libdbus-1-3 libelf1 libfdt1 libibverbs1 libjansson4 libmd0 libnl-3-200
libnl-route-3-200 libnuma1 libpcap0.8
"""
# It drops the options that need VFs and huge pages, and touches no device of this host.
WRAPPER = """#!/bin/sh
while [ "$1" != -- ]; do shift; done
shift
exec {root}/usr/bin/dpdk-testpmd --lcores '0@{cpu},1@{cpu},2@{cpu}' --no-pci --no-huge -m 64 \\
  --no-shconf --no-telemetry \\
  -d librte_net_null.so.23 -d librte_mempool_ring.so.23 {devices} -- --no-mlockall --total-num-mbufs=2048 "$@"
"""


@pytest.fixture(scope="module")
def root():
    packages = [*(f"librte-{name}23" for name in LIBRARIES.split()), *OTHERS.split()]
    try:
        return debian.unpack(packages, needs.CHECKOUT / ".lab/dpdk", dependencies=False)
    except debian.Unavailable as error:
        needs.missing(f"Debian 12's testpmd ({error})")


@pytest.mark.parametrize("ports", [0, 1, 2])
def test_the_pod_starts_only_with_a_port_for_each_of_its_two_vfs(root, tmp_path, ports):
    options = {"networks": ["n3", "n3"], "cpus": 4}
    (workload,), _problems = checked(entry(testpmd=options), pool=plan(networks=["n3", "n3"]))
    (container,) = workload["manifests"][-1]["spec"]["containers"]
    devices = " ".join(f"--vdev net_null{number}" for number in range(ports))
    (tmp_path / "testpmd").write_text(WRAPPER.format(root=root, cpu=min(os.sched_getaffinity(0)), devices=devices))
    (tmp_path / "testpmd").chmod(0o755)
    environment = {
        **{one["name"]: one["value"] for one in container["env"]},
        **dict.fromkeys(("TMPDIR", "RUNTIME_DIRECTORY"), str(tmp_path)),
        "PATH": f"{tmp_path}:/usr/bin:/bin",
        "LD_LIBRARY_PATH": debian.library_path(root),
        "PCIDEVICE_OPENSHIFT_IO_N3": "0000:00:05.0,0000:00:06.0",
    }

    def probe():
        return subprocess.run(container["startupProbe"]["exec"]["command"], env=environment).returncode == 0

    command = [text.replace("$$", "$") for text in (*container["command"], *container["args"])]
    with open(tmp_path / "log", "w") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
    try:
        eventually(lambda: process.poll() is not None or probe(), 30)
        outcome = (probe(), process.poll(), "Invalid port 2" in (tmp_path / "log").read_text())
        assert outcome == ((True, None, False) if ports == 2 else (False, 1, True)), (tmp_path / "log").read_text()
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
