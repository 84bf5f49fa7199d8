"""The guest as a node of a standalone lab, and what tests do with it."""

import contextlib
import json
import os
import platform
import shlex
import socket
import sys
from pathlib import Path

from lab import installing, kube
from lab.layout import DEMO
from lab.processes import free_port
from lab.sim.formats import cpus_in
from lab.sim.names import NODE_ROLE, TUNED_POD, TUNING_NAMESPACE
from lab.sim.objects import condition, holds
from support import debian
from support.guest import disk, files, machine
from support.kubelet import image, relay
from support.needs import missing
from support.waiting import eventually

_WAIT_SECONDS = 900  # only a ceiling: a guest that dies is noticed at once
_STATE = "/var/lib/kubelet/{}_manager_state"


def install():
    if os.geteuid() != 0 or platform.machine() != "x86_64":
        missing("root on an x86-64 machine")
    try:
        disk.install()
        return next(debian.unpack(["busybox-static"], installing.HOME / "tools/busybox").glob("**/bin/busybox"))
    except debian.Unavailable as error:
        missing(f"QEMU ({error})")


def _tuned_pods():
    """With the privileges and mounts of the real ones, but nothing runs in them."""
    mounts = {"host": ("/", "/host"), "sys": ("/sys", "/sys")}
    container = {
        "name": "tuned",
        "image": image.IMAGE,
        "securityContext": {"privileged": True},
        "volumeMounts": [
            {"name": name, "mountPath": inner, "mountPropagation": "HostToContainer"}
            for name, (_, inner) in mounts.items()
        ],
    }
    spec = {
        **dict.fromkeys(("hostPID", "hostIPC", "hostNetwork"), True),
        "automountServiceAccountToken": False,
        "tolerations": [{"operator": "Exists"}],
        "containers": [container],
        "volumes": [{"name": name, "hostPath": {"path": outer}} for name, (outer, _) in mounts.items()],
    }
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": "tuned", "namespace": TUNING_NAMESPACE},
        "spec": {"selector": {"matchLabels": TUNED_POD}, "template": {"metadata": {"labels": TUNED_POD}, "spec": spec}},
    }


@contextlib.contextmanager
def guest_of(lab, busybox):
    """A guest that has yet to boot. Its processes are the lab's, and end with the lab at the latest."""
    guest = Guest(lab, busybox)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(lab.layout.processes.stop, "operators")
        cleanup.callback(guest.power_off)
        lab.layout.processes.start("operators", [sys.executable, "-m", "support.guest.operators", lab.dir])
        lab.guest.apply(_tuned_pods())
        listener = cleanup.enter_context(relay.listen_on(guest.entry["kubelet_socket"]))
        cleanup.callback(listener.shutdown, socket.SHUT_RDWR)
        relay.serve(listener, guest.dial_kubelet)
        yield guest


class Guest:
    name, image = machine.NAME, image.IMAGE

    def __init__(self, lab, busybox):
        self.api, self._layout, self._busybox = lab.guest, lab.layout, busybox
        self.entry = lab.layout.read()["guests"][DEMO]
        self._shell = self._port = self.kernel_args = self.kubelet = None

    def dial_kubelet(self, client):
        """The API server asks with CONNECT. Whatever it names, it gets the guest's kubelet."""
        request = b""
        while not request.endswith(b"\r\n\r\n") and (data := client.recv(1)):
            request += data
        connection = socket.create_connection(("127.0.0.1", self._port))
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return connection

    def boot(self, rendered, more=()):
        """From the result of `perfprofile`, with `more` files. Returns when the node is Ready and has its tuned pod."""
        self.power_off()
        layout, self._port = self._layout, free_port()
        kubeconfig = kube.kubeconfig(layout, f"https://{machine.API_ADDRESS}", token=self.entry["token"])
        kubeconfig["clusters"][0]["cluster"]["tls-server-name"] = "127.0.0.1"
        images = {"busybox": image.build(self._busybox), "measuring": image.build_measuring(self._busybox)}
        more = {**{f"/var/lib/images/{name}.tar": content for name, content in images.items()}, **dict(more)}
        archive, shell = layout.run / "guest.tar", Path(layout.read()["sockets"], "shell")
        archive.write_bytes(files.archive(rendered, kubeconfig, more))
        shell.unlink(missing_ok=True)
        api_port = self.entry["server"].rpartition(":")[2]
        qemu = machine.command(rendered["kernel_args"], archive, shell, self._busybox, api_port, self._port)
        layout.processes.start("guest", *qemu)
        layout.processes.wait("guest", shell.exists)
        self._shell = machine.Shell(shell)
        boot_id = self.run("cat /proc/sys/kernel/random/boot_id").strip()
        self.wait("the node", lambda: self._is_ready(boot_id))
        # No controller here takes the taint off, and OpenShift's kubelet registers with the role.
        self.api.patch(
            "Node", self.name, {"metadata": {"labels": {f"{NODE_ROLE}worker": ""}}, "spec": {"taints": None}}
        )
        self.wait("the tuned pod", self._has_tuned_pod)
        machine.slow_down(layout.processes.find("guest").pid, cpus_in(rendered["profile"]["spec"]["cpu"]["isolated"]))
        self.kernel_args, self.kubelet = rendered["kernel_args"], rendered["kubelet"]

    def power_off(self):
        self.kernel_args = None
        if self._shell:
            self._shell.close()
        self._layout.processes.stop("guest")
        for pod in self.api.list("Pod"):
            self.api.delete("Pod", pod["metadata"]["name"], pod["metadata"]["namespace"], gracePeriodSeconds=0)

    def set_kubelet(self, rendered):
        """Restarts the kubelet if its settings differ, which spares a boot. The node must have no pinned pod."""
        if self.kubelet == rendered["kubelet"]:
            return
        self.kubelet = None
        self.run(f"systemctl stop kubelet; rm -f {_STATE.format('cpu')} {_STATE.format('memory')}")
        self.write(files.KUBELET_CONFIG, files.kubelet_config(rendered))
        self.api.patch("Node", self.name, {"status": {"nodeInfo": {"bootID": ""}}}, subresource="status")
        boot_id = self.run("systemctl start kubelet; cat /proc/sys/kernel/random/boot_id").strip()
        self.wait("the kubelet", lambda: self._is_ready(boot_id))
        self.kubelet = rendered["kubelet"]

    def _is_ready(self, boot_id):
        status = (self.api.get("Node", self.name) or {}).get("status", {})
        return status.get("nodeInfo", {}).get("bootID") == boot_id and holds({"status": status}, "Ready")

    def _has_tuned_pod(self):
        return any(holds(pod, "Ready") for pod in self.api.list("Pod", TUNING_NAMESPACE))

    def add_measuring_image(self):
        self.run("ctr --connect-timeout=600s --namespace=k8s.io images import /var/lib/images/measuring.tar")
        return image.MEASURING_IMAGE

    def run(self, script):
        return self._shell.run(script)

    def write(self, path, text):
        self.run(f"mkdir -p {shlex.quote(os.path.dirname(path))}; printf %s {shlex.quote(text)} >{shlex.quote(path)}")

    def wait(self, what, observe):
        """The first true answer of `observe`."""

        def while_alive():
            if not self._layout.processes.find("guest"):
                raise self._layout.processes.failure("guest", "has ended")
            return observe()

        try:
            return eventually(while_alive, _WAIT_SECONDS, what, interval=0.25)
        except AssertionError as error:
            raise AssertionError(f"{error}. The end of the guest's journal:\n{self.run('journalctl -n 40')}") from None

    def submit(self, pod):
        """Creates a pod. Returns "admitted", "Unschedulable" or the kubelet's reason for refusing it, and the pod."""
        name = self.api.create({**pod, "metadata": {**pod["metadata"], "namespace": "default"}})["metadata"]["name"]

        def decided():
            live = self.api.get("Pod", name, "default")
            status = live["status"]
            refusal = status.get("reason") or (condition(live, "PodScheduled") or {}).get("reason")
            return (refusal or status.get("containerStatuses")) and (refusal or "admitted", live)

        return self.wait(f"a decision on the pod {name}", decided)

    def remove_pods(self, but=()):
        """Those in `default`, at once. The kubelet takes their CPUs and memory back before it admits the next pod."""
        for name in {pod["metadata"]["name"] for pod in self.api.list("Pod", "default")} - set(but):
            self.api.delete("Pod", name, "default", gracePeriodSeconds=0)

    def exclusive_cpus(self, pod):
        """The CPU list of each of the pod's pinned containers, from the CPU manager's own record."""
        return json.loads(self.run(f"cat {_STATE.format('cpu')}")).get("entries", {}).get(pod["metadata"]["uid"], {})
