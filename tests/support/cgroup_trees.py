"""Builds a node's pods and cgroups in each known layout, as files and as cAdvisor's page."""

import hashlib
import json
import subprocess
import uuid
from dataclasses import dataclass, field

from support.needs import shared

NONE = "max"
STATIC = {"kind": "KubeletConfiguration", "cpuManagerPolicy": "static", "reservedSystemCPUs": "0-1"}


@dataclass(frozen=True)
class Layout:
    version: int
    systemd: bool
    runtime: str  # containerd, crio or crun
    root: str = ""

    def __str__(self):
        return f"v{self.version}-{'systemd' if self.systemd else 'cgroupfs'}-{self.runtime}-{self.root}".rstrip("-")

    def pod_path(self, uid, qos):
        parts = [*filter(None, [self.root]), "kubepods", *([] if qos == "Guaranteed" else [qos.lower()])]
        if not self.systemd:
            return "/".join(["", *parts, f"pod{uid}"])
        parts.append("pod" + uid.replace("-", "_"))
        return "".join(f"/{'-'.join(parts[: depth + 1])}.slice" for depth in range(len(parts)))

    def leaf(self, identifier):
        prefix = "crio-" if self.runtime != "containerd" else "cri-containerd-" if self.systemd else ""
        return prefix + identifier + (".scope" if self.systemd else "")


LAYOUTS = [
    *(Layout(v, systemd, runtime) for v in (1, 2) for systemd in (False, True) for runtime in ("containerd", "crio")),
    Layout(1, True, "crun"),
    Layout(2, True, "crun"),
    Layout(1, False, "containerd", "k8s-infra"),
    Layout(1, False, "containerd", "k8s-infra-stx"),
    Layout(2, True, "containerd", "k8sinfra"),
]


@dataclass
class Box:
    """A container: its limit, the quota in its cgroup, and the CPUs that the CPU manager gave it."""

    limit: object
    quota: object
    cpus: str = ""
    name: str = "app"
    init: str = ""  # sidecar, running or done
    real_cpus: str = ""
    inner_quota: object = NONE
    granted: object = None


@dataclass
class Node:
    layout: Layout
    period: int = 100000
    shared_cpus: str = "0-1,12-15"
    pods: list = field(default_factory=list)
    quotas: dict = field(default_factory=dict)
    cpusets: dict = field(default_factory=dict)
    entries: dict = field(default_factory=dict)

    def add(self, name, boxes, pod_quota, qos="Guaranteed", annotations=None, static=False, **spec):
        uid = str(uuid.uuid5(uuid.NAMESPACE_DNS, name))
        own_uid = hashlib.md5(name.encode()).hexdigest() if static else uid
        annotations = {**(annotations or {}), **({"kubernetes.io/config.mirror": own_uid} if static else {})}
        pod = {
            "metadata": {"name": name, "namespace": "cnf", "uid": uid, "annotations": annotations},
            "spec": {"nodeName": "worker-0", "containers": [], **spec},
            "status": {"phase": "Running", "qosClass": qos},
        }
        path = self.layout.pod_path(own_uid, qos)
        self.quotas[path] = pod_quota
        self.quotas[f"{path}/{self.layout.leaf(_identifier(name, 'sandbox'))}"] = NONE
        for box in boxes:
            self._add_box(pod, own_uid, path, box)
        self.pods.append(pod)
        return pod

    def _add_box(self, pod, uid, pod_path, box):
        identifier = _identifier(uid, box.name)
        amounts = {"cpu": box.limit, "memory": "64Mi"} if box.limit else {}
        member = {"name": box.name, "resources": {"limits": amounts, "requests": amounts}}
        if box.init == "sidecar":
            member["restartPolicy"] = "Always"
        scheme = "containerd" if self.layout.runtime == "containerd" else "cri-o"
        state = {"terminated" if box.init == "done" else "running": {}}
        status = {"name": box.name, "containerID": f"{scheme}://{identifier}", "state": state}
        if box.granted:
            status["resources"] = {"limits": {"cpu": box.granted}}
        pod["spec"].setdefault("initContainers" if box.init else "containers", []).append(member)
        pod["status"].setdefault("initContainerStatuses" if box.init else "containerStatuses", []).append(status)
        if box.cpus:
            self.entries.setdefault(uid, {})[box.name] = box.cpus
        if box.init == "done":
            return
        if self.layout.runtime != "containerd":
            self.quotas[f"{pod_path}/{self.layout.leaf('conmon-' + identifier)}"] = 1000
        leaf = f"{pod_path}/{self.layout.leaf(identifier)}"
        levels = {leaf: box.quota, **({f"{leaf}/container": box.inner_quota} if self.layout.runtime == "crun" else {})}
        self.quotas.update(levels)
        self.cpusets.update(dict.fromkeys(levels, box.real_cpus or box.cpus or self.shared_cpus))

    def cgroups(self):
        above = {path[:at]: NONE for path in self.quotas for at in range(1, len(path)) if path[at] == "/"}
        return {**above, **self.quotas}

    def write(self, root, policy="static"):
        mount = root / "sys/fs/cgroup"
        for path, quota in self.cgroups().items():
            cpus = self.cpusets.get(path, "0-15")
            counters = "nr_periods 0\nnr_throttled 0\n" if quota == NONE else "nr_periods 900\nnr_throttled 45\n"
            lost = 0 if quota == NONE else 2500000
            if self.layout.version == 2:
                files = {
                    f"{path}/cpu.max": f"{quota} {self.period}",
                    f"{path}/cpu.stat": f"usage_usec 5000000\n{counters}throttled_usec {lost}",
                    f"{path}/cpuset.cpus.effective": cpus,
                    "/cgroup.controllers": "cpuset cpu",
                }
            else:
                files = {
                    f"/cpu,cpuacct{path}/cpu.cfs_quota_us": -1 if quota == NONE else quota,
                    f"/cpu,cpuacct{path}/cpu.cfs_period_us": self.period,
                    f"/cpu,cpuacct{path}/cpu.stat": f"{counters}throttled_time {lost * 1000}",
                    f"/cpu,cpuacct{path}/cpuacct.usage": 5000000000,
                    f"/cpuset{path}/cpuset.effective_cpus": cpus,
                }
            write_files(mount, files)
        state = {"policyName": policy, "defaultCpuSet": self.shared_cpus, "entries": self.entries, "checksum": 1}
        write_files(root, {"/var/lib/kubelet/cpu_manager_state": json.dumps(state)})
        return root

    def cadvisor(self, used=5.0, stamp=1700000000000):
        lines = ["# TYPE container_spec_cpu_quota gauge"]
        for path, quota in self.cgroups().items():
            labels = f'container="",id="{path}",image="",name="",namespace="cnf",pod=""'
            series = {"spec_cpu_period": self.period, "cpu_usage_seconds_total": f"{used} {stamp}"}
            if quota != NONE:
                series.update(spec_cpu_quota=f"{quota:g}", cpu_cfs_periods_total=f"900 {stamp}")
                series.update(cpu_cfs_throttled_periods_total=45, cpu_cfs_throttled_seconds_total=2.5)
            lines += [f"container_{name}{{{labels}}} {value}" for name, value in series.items()]
        return "\n".join(lines).encode() + b"\n"


def _identifier(*parts):
    return hashlib.sha256("/".join(parts).encode()).hexdigest()


def write_files(root, files):
    for path, text in files.items():
        file = root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")


def recorded_node(folder):
    """Unpacks the tree of a real, healthy guest into `folder`. Returns its kubelet's configuration."""
    archive = shared("cases/nodes/cgroup-v2-containerd.tar.gz")
    # tarfile's safe extraction came with Python 3.11.4, and Debian 12 has 3.11.2.
    subprocess.run(["tar", "--extract", "--no-same-owner", "--file", archive, "--directory", folder], check=True)
    return json.loads(shared("cases/nodes/configz.json").read_text())["kubeletconfig"]
