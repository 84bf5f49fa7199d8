"""What tests do with the running node."""

import contextlib
import json
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import psutil
from lab import installing
from support import debian
from support.kubelet import cgroups, settings
from support.kubelet.image import IMAGE, MEASURING_IMAGE, build_measuring
from support.needs import tool

_RETRY_TIMEOUT = 300  # only a ceiling: a node that dies is noticed at once


class Node:
    name, image = settings.NAME, IMAGE

    def __init__(self, api, kubeconfig, home, programs, subtree, process):
        self.api, self.kubeconfig = api, str(kubeconfig)
        self.reserved = settings.reserved_cpus()
        self._home, self._programs, self._subtree, self._process = home, programs, subtree, process

    @property
    def _init(self):
        return psutil.Process(self._process.pid).children()[0].pid

    @property
    def root(self):
        """The node's file tree, as its own processes see it."""
        return Path(f"/proc/{self._init}/root")

    def wait(self, what, observe):
        """The first true answer of `observe`."""
        deadline = time.monotonic() + _RETRY_TIMEOUT
        while not (answer := observe()):
            if self._process.poll() is not None or time.monotonic() > deadline:
                log = (self._home / "log").read_text(errors="replace").splitlines()[-30:]
                raise AssertionError("\n".join([f"Gave up waiting for {what}. The end of the node's log:", *log]))
            time.sleep(0.2)
        return answer

    def wait_until_ready(self):
        def is_ready():
            conditions = (self.api.get("Node", self.name) or {}).get("status", {}).get("conditions", [])
            return any(entry["type"] == "Ready" and entry["status"] == "True" for entry in conditions)

        self.wait("the node", is_ready)
        self.api.patch("Node", self.name, {"spec": {"taints": None}})  # no controller here would

    def add_namespace(self, name):
        self.api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        self.wait(f"the service account of {name}", lambda: self.api.get("ServiceAccount", "default", name))

    @contextlib.contextmanager
    def pods(self, specs, namespace="default", **metadata):
        """Runs a pod for each name and spec. Gives them by name once each is Ready or has failed, and deletes them."""
        try:
            for name, spec in specs.items():
                usual = {
                    "nodeName": self.name,
                    "terminationGracePeriodSeconds": 1,
                    "automountServiceAccountToken": False,
                }
                imaged = {
                    kind: [
                        {**container, "image": IMAGE, "imagePullPolicy": "Never"} for container in spec.get(kind, [])
                    ]
                    for kind in ("initContainers", "containers")
                }
                pod = {
                    "metadata": {"name": name, "namespace": namespace, **metadata},
                    "spec": {**usual, **spec, **imaged},
                }
                self.api.create({"apiVersion": "v1", "kind": "Pod", **pod})
            yield {
                name: self.wait(f"the pod {name}", lambda name=name: self._settled(name, namespace)) for name in specs
            }
        finally:
            for name in specs:
                self.api.delete("Pod", name, namespace)
            self.wait("the pods' end", lambda: not any(self.api.get("Pod", name, namespace) for name in specs))

    def _settled(self, name, namespace):
        pod = self.api.get("Pod", name, namespace)
        ready = any(
            each["type"] == "Ready" and each["status"] == "True" for each in pod["status"].get("conditions", [])
        )
        return pod if ready or pod["status"]["phase"] in ("Failed", "Succeeded") else None

    def run(self, *command):
        """Runs a program in the node's namespaces and cgroups."""
        entered = [tool("nsenter"), "--all", f"--target={self._init}", *command]
        leaves = {name: folder / "init" if name == "." else folder for name, folder in self._subtree.items()}
        return subprocess.run(cgroups.inside(leaves, *entered), capture_output=True, text=True, timeout=_RETRY_TIMEOUT)

    def add_measuring_image(self):
        archive = self._home / "measuring.tar"
        archive.write_bytes(build_measuring(next(self._programs.glob("**/bin/busybox"))))
        done = self.run(self._programs / "usr/bin/ctr", "--namespace=k8s.io", "images", "import", archive)
        assert not done.returncode, done.stderr
        return MEASURING_IMAGE

    @contextlib.contextmanager
    def links(self, script):
        """Has the CNI plugin run a shell script for each pod, with CNI's variables. Gives the script's folder."""
        hook = self._home / "cni/links"
        hook.write_text(f"cd {hook.parent}\n{script}")
        try:
            yield hook.parent
        finally:
            hook.unlink()

    def exclusive_cpus(self, pod):
        """The CPU list of each of the pod's pinned containers, from the CPU manager's own record."""
        state = json.loads((self._home / "var/lib/kubelet/cpu_manager_state").read_text())
        return state.get("entries", {}).get(pod["metadata"]["uid"], {})

    def _cpu_cgroup(self, path):
        top = next(folder for name, folder in self._subtree.items() if name == "." or "cpu" in name.split(","))
        return top / path.lstrip("/")

    def set_quota(self, cgroup, quota):
        """In microseconds of a 100 ms period; None lifts it."""
        name, lifted = ("cpu.max", "max") if cgroups.UNIFIED else ("cpu.cfs_quota_us", -1)
        (self._cpu_cgroup(cgroup) / name).write_text(str(quota or lifted))

    @contextlib.contextmanager
    def favoured(self):
        """Raises the node's CPU weight, so that other load on the machine does not spoil a measurement."""
        file, high = ("cpu.weight", 5000) if cgroups.UNIFIED else ("cpu.shares", 51200)
        weight = self._cpu_cgroup(file)
        before = weight.read_text()
        weight.write_text(str(high))
        try:
            yield
        finally:
            weight.write_text(before)

    def fails_to_start(self, more):
        """The last words of a second kubelet with further settings, in the node's namespaces and cgroups."""
        trial = self._home / "trial"
        shutil.rmtree(trial, ignore_errors=True)
        (trial / "conf.d").mkdir(parents=True)
        kind = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
        (trial / "conf.d/trial.conf").write_text(json.dumps({**kind, **more}))
        flags = [f"--config={self._home}/kubelet.yaml", f"--config-dir={trial}/conf.d", f"--root-dir={trial}/root"]
        flags.append(f"--reserved-cpus={','.join(map(str, self.reserved))}")
        ended = self.run(installing.kubernetes() / "kubelet", *flags)
        assert ended.returncode
        return ended.stderr.strip().splitlines()[-1]

    def ssh_variables(self):
        """Inventory variables for the node. Each connection gets an sshd of its own in the node, on no port."""
        key, client = self._home / "ssh-key", self._home / "ssh"
        if not key.exists():
            libraries = ["env", f"LD_LIBRARY_PATH={debian.library_path(self._programs)}"]
            generate = [self._programs / "usr/bin/ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key]
            subprocess.run([*libraries, *generate], check=True)
            server = [tool("nsenter"), "--all", f"--target={self._init}", self._programs / "usr/sbin/sshd", "-i"]
            server += ["-f/dev/null", f"-h{key}", f"-oAuthorizedKeysFile={key}.pub", "-oStrictModes=no"]
            (self._home / "known_hosts").write_text(f"* {key.with_suffix('.pub').read_text()}")
            options = [
                f"-oProxyCommand={shlex.join(map(str, server))}",
                f"-oUserKnownHostsFile={self._home}/known_hosts",
            ]
            command = [*libraries, self._programs / "usr/bin/ssh", "-F/dev/null", f"-i{key}", *options]
            client.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
            client.chmod(0o755)
        return {"ansible_ssh_executable": str(client), "ansible_ssh_args": "-oControlPath=none", "ansible_user": "root"}
