"""The files that the guest boots with."""

import io
import json
import tarfile

from lab.sim.formats import cpus_in
from support.guest.machine import ADDRESS, NAME
from support.kubelet.image import IMAGE

KUBELET_CONFIG = "/etc/kubernetes/kubelet.conf"
RUNTIME_HANDLER = "high-performance"

# What OpenShift's own kubelet.conf would settle. The rendered settings go on top.
_KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "cgroupDriver": "systemd",
    "maxPods": 250,
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
    "runtimeRequestTimeout": "10m",
    "makeIPTablesUtilChains": False,
    "resolvConf": "",
}
_RUNTIME = """
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.{name}]
  runtime_type = "io.containerd.runc.v2"
  options = {{BinaryName = "/usr/bin/crun", SystemdCgroup = true}}
"""
_CONTAINERD = f"""version = 2
[timeouts]
  "io.containerd.timeout.task.state" = "60s"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "{IMAGE}"
  disable_apparmor = true
  disable_hugetlb_controller = false
  cni = {{bin_dir = "/opt/cni", conf_dir = "/opt/cni"}}
{_RUNTIME.format(name="runc")}{_RUNTIME.format(name=RUNTIME_HANDLER)}"""
# Pods get an address on paper. Those of the acceptance tests also get a veth on one bridge.
_CNI_PLUGIN = """#!/bin/sh
[ "$CNI_COMMAND" = ADD ] || exit 0
case "${0##*/};$CNI_ARGS;" in paper*NAMESPACE=cnf-acceptance\\;*)
  ip link add "v$$" master wire up type veth peer name eth0 netns "$CNI_NETNS" &&
    nsenter --net="$CNI_NETNS" ip link set eth0 up || exit
esac
echo '{"cniVersion": "0.3.1", "interfaces": [{"name": "'$CNI_IFNAME'", "sandbox": "'$CNI_NETNS'"}],
       "ips": [{"version": "4", "address": "198.51.100.2/24", "interface": 0}]}'
"""
_PREPARE = f"""#!/bin/sh -e
ip address add {ADDRESS}/24 dev eth0
ip link set eth0 up
ip link add wire up type bridge mcast_snooping 0
ctr --connect-timeout=600s --namespace=k8s.io images import /var/lib/images/busybox.tar
"""
# Each wake-up and each switch between threads is costly under emulation. As on OpenShift, a cpuset holds the services
# to reserved CPUs: this kernel forgets `systemd.cpu_affinity` when the kubelet turns the cpuset controller on.
_FRUGAL = {
    "/etc/systemd/system/system.slice.d/cpus.conf": "[Slice]\nAllowedCPUs=0-1\n",
    "/etc/systemd/system.conf.d/frugal.conf": (
        "[Manager]\nTimerSlackNSec=20ms\nDefaultTimeoutStartSec=900\nDefaultEnvironment=GOMAXPROCS=1 GOGC=400\n"
    ),
    "/etc/systemd/journald.conf.d/frugal.conf": "[Journal]\nStorage=volatile\n",
}
_SERVICES = {  # what each comes after, and its settings
    "shell": ("", "ExecStart=sh -c 'set -- /dev/vport*; exec sh <>$$1 >&0 2>&0'\nRestart=always"),
    "prepare": ("containerd.service", "Type=oneshot\nRemainAfterExit=yes\nExecStart=/usr/local/sbin/prepare"),
    "containerd": ("profile.service", "Type=notify\nExecStart=containerd\nDelegate=yes\nKillMode=process"),
    "profile": ("", "Type=oneshot\nRemainAfterExit=yes\nExecStart=/usr/local/sbin/profile"),
    "tuning": ("", "Type=oneshot\nRemainAfterExit=yes\nExecStart=tuned --no-dbus"),
    "kubelet": (
        "prepare.service tuning.service",
        f"ExecStart=kubelet --config={KUBELET_CONFIG} --kubeconfig=/etc/kubernetes/kubeconfig --node-ip={ADDRESS}",
    ),
}


def kubelet_config(rendered):
    return json.dumps({**_KUBELET, **rendered["kubelet"]})


def _operators_work(profile):
    """A script for what the Node Tuning Operator's units and its TuneD profile do with placed pages and interrupts."""
    spec, kib, lines = profile["spec"], {"2M": 2048, "1G": 1048576}, ["#!/bin/sh -e"]
    for pages in (one for one in spec["hugepages"]["pages"] if "node" in one):
        folder = f"/sys/devices/system/node/node{pages['node']}/hugepages/hugepages-{kib[pages['size']]}kB"
        lines.append(f"echo {pages['count']} >{folder}/nr_hugepages")
    if spec.get("globallyDisableIrqLoadBalancing"):
        mask = f"{sum(1 << cpu for cpu in cpus_in(spec['cpu']['reserved'])):x}"
        lines.append(f"echo {mask} >/proc/irq/default_smp_affinity")
        lines.append(f"for irq in /proc/irq/*/; do echo {mask} >$irq/smp_affinity 2>&- || :; done")  # some cannot move
    return "\n".join([*lines, ""])


def archive(rendered, kubeconfig, more):
    """`rendered` is the result of `perfprofile`, and `more` has further files by their paths."""
    units = {
        f"/etc/systemd/system/{name}.service": f"[Unit]\nAfter={after}\n[Service]\n{body}\n"
        for name, (after, body) in _SERVICES.items()
    }
    wanted = " ".join(f"{name}.service" for name in ("dbus", *_SERVICES))
    files = {
        **units,
        **_FRUGAL,
        "/etc/systemd/system/default.target": f"[Unit]\nWants=basic.target {wanted}\nAllowIsolate=yes\n",
        "/etc/hostname": NAME,
        "/etc/hosts": "127.0.0.1 localhost\n",
        "/etc/resolv.conf": "",
        "/etc/machine-id": "c" * 32 + "\n",
        "/etc/modules-load.d/guest.conf": "virtio_net\nvirtio_console\noverlay\n",
        "/etc/modprobe.d/sctp-blacklist.conf": "blacklist sctp\n",  # as OpenShift's operating system has it
        "/etc/containerd/config.toml": _CONTAINERD,
        "/etc/kubernetes/kubeconfig": json.dumps(kubeconfig),
        KUBELET_CONFIG: kubelet_config(rendered),
        "/opt/cni/10-paper.conflist": '{"cniVersion": "0.3.1", "name": "paper", "plugins": [{"type": "paper"}]}',
        "/opt/cni/paper": _CNI_PLUGIN,
        "/opt/cni/loopback": _CNI_PLUGIN,
        "/usr/local/sbin/prepare": _PREPARE,
        "/usr/local/sbin/profile": _operators_work(rendered["profile"]),
        f"/etc/tuned/openshift-node-performance-{rendered['profile']['metadata']['name']}/tuned.conf": "[main]\n",
        "/etc/tuned/tuned-main.conf": "daemon = 0\ndynamic_tuning = 0\n",
        "/etc/tuned/profile_mode": "manual\n",
        **more,
    }
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as packed:
        for path, text in files.items():
            data, entry = text.encode() if isinstance(text, str) else text, tarfile.TarInfo(path.lstrip("/"))
            entry.size, entry.mode = len(data), 0o755 if data.startswith(b"#!") else 0o644
            packed.addfile(entry, io.BytesIO(data))
    return content.getvalue()
