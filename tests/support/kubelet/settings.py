"""The files that the node's containerd and kubelet start from."""

import os

import yaml
from support.kubelet.image import IMAGE

NAME = "worker-0"
ADDRESS = "192.0.2.10"  # exists only in the node's network namespace, which has no link and no route
KUBELET_PORT = 10250

# Pods get a network namespace and an address on paper. A test that needs links brings a script of its own.
_CNI_PLUGIN = """#!/bin/sh
cat >/dev/null
[ "${0##*/}" = paper ] && [ -e "${0%/*}/links" ] && { sh -e "${0%/*}/links" >&2 || exit; }
[ "$CNI_COMMAND" = ADD ] || exit 0
echo '{"cniVersion": "0.3.1", "interfaces": [{"name": "'$CNI_IFNAME'", "sandbox": "'$CNI_NETNS'"}],
       "ips": [{"version": "4", "address": "198.51.100.2/24", "interface": 0}]}'
"""
_CONTAINERD = """version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", {snapshotters}]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "{image}"
  restrict_oom_score_adj = true
  disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "{home}/cni"
  conf_dir = "{home}/cni"
"""


def reserved_cpus():
    """The first CPU that the caller may use, and every one that it may not."""
    return sorted(set(range(os.cpu_count())) - set(sorted(os.sched_getaffinity(0))[1:]))


def write(home, more):
    unused = ", ".join(f'"io.containerd.snapshotter.v1.{name}"' for name in ("aufs", "btrfs", "devmapper", "zfs"))
    (home / "containerd.toml").write_text(_CONTAINERD.format(home=home, image=IMAGE, snapshotters=unused))
    for folder in ("cni", "kubelet.conf.d"):
        (home / folder).mkdir()
    (home / "cni/10-paper.conflist").write_text(
        '{"cniVersion": "0.3.1", "name": "paper", "plugins": [{"type": "paper"}]}'
    )
    for plugin in ("paper", "loopback"):
        (home / "cni" / plugin).write_text(_CNI_PLUGIN)
        (home / "cni" / plugin).chmod(0o755)
    kind = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
    config = {
        "address": ADDRESS,
        "readOnlyPort": 0,
        "healthzPort": 0,
        # Only the API server's socket, in a folder of root's, leads to this port.
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "cgroupDriver": "cgroupfs",
        "cpuManagerPolicy": "static",
        "cpuManagerReconcilePeriod": "1s",
        "oomScoreAdj": 0,
        "maxOpenFiles": 1024,
        "failSwapOn": False,
        "protectKernelDefaults": True,
        "makeIPTablesUtilChains": False,
        "volumePluginDir": str(home / "volume-plugins"),
        "resolvConf": "",
        "evictionHard": {"memory.available": "10Mi"},
        "imageGCHighThresholdPercent": 100,
    }
    # A file, a drop-in and a flag (the reserved CPUs), so that finding the configuration is tested in full.
    (home / "kubelet.yaml").write_text(yaml.safe_dump({**kind, **config}))
    drop_in = {**kind, "topologyManagerPolicy": "best-effort", **more}
    (home / "kubelet.conf.d/10-topology.conf").write_text(yaml.safe_dump(drop_in))
