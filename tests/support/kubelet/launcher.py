"""Starts and removes the node, with a control plane of its own."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from lab import installing, kube
from lab.layout import Layout
from support import debian
from support.kubelet import cgroups, image, relay, settings
from support.kubelet.node import Node
from support.needs import CHECKOUT, missing, tool

_CLUSTER = "real"
_NAMESPACES = ("--net", "--mount", "--pid", "--uts", "--ipc", "--cgroup")


@contextlib.contextmanager
def running_node(**more):
    """`more` are further settings for its kubelet."""
    if os.geteuid() != 0 or len(os.sched_getaffinity(0)) < 2:
        missing("root on a machine with two CPUs")
    try:
        packages = ["containerd", "runc", "busybox-static", "openssh-server", "openssh-client"]
        programs = debian.unpack(packages, installing.HOME / "tools/node")
    except debian.Unavailable as error:
        missing(f"containerd ({error})")
    with contextlib.ExitStack() as cleanup:
        # Not pytest's folder: a Unix socket's path must be short.
        layout = Layout(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="cnf-kubelet-", dir="/tmp")))
        home, subtree = layout.dir / "node", {}
        for folder in (layout.run, home):
            folder.mkdir()
        cleanup.callback(cgroups.remove, subtree)
        cgroups.create(layout.dir.name, subtree)
        cleanup.callback(lambda: layout.processes.stop(*layout.processes.names()))
        layout.update(sockets=str(home))
        kube.start_etcd(layout)
        entry = kube.start_api_server(layout, _CLUSTER)
        settings.write(home, more)
        _furnish(home, layout, entry, programs, subtree)
        listener = cleanup.enter_context(relay.listen_on(home / "api.sock"))
        cleanup.callback(listener.shutdown, socket.SHUT_RDWR)
        relay.serve(listener, lambda _client: socket.create_connection(("127.0.0.1", _port(entry))))
        api = kube.wait_for_api_server(layout, _CLUSTER, entry)
        kube.start_controllers(layout, _CLUSTER, entry)
        process = _start(home, programs, subtree)
        cleanup.callback(process.communicate)  # closes its input, and waits
        node = Node(api, layout.kubeconfig(_CLUSTER), home, programs, subtree, process)
        kube.wait_for_controllers(layout, _CLUSTER, api)
        node.wait_until_ready()
        yield node


def _port(entry):
    return int(entry["server"].rpartition(":")[2])


def _furnish(home, layout, entry, programs, subtree):
    busybox = next(programs.glob("**/bin/busybox"))
    (home / "image.tar").write_bytes(image.build(busybox))
    (home / "kubeconfig").write_text(json.dumps(kube.kubeconfig(layout, entry["server"], token=entry["token"])))
    plan = {
        "cgroups": {hierarchy: str(folder) for hierarchy, folder in subtree.items()},
        "busybox": str(busybox),
        "kubelet_socket": entry["kubelet_socket"],
        "api_port": _port(entry),
        "reserved": ",".join(map(str, settings.reserved_cpus())),
    }
    (home / "plan.json").write_text(json.dumps(plan))


def _start(home, programs, subtree):
    folders = [programs / "usr/bin", programs / "usr/sbin", installing.kubernetes(), "/usr/sbin", os.defpath]
    environment = {
        "PATH": os.pathsep.join(map(str, folders)),
        "LD_LIBRARY_PATH": debian.library_path(programs),
        "PYTHONPATH": str(CHECKOUT / "tests"),
        "HOME": str(home),
        "TMPDIR": "/run",
    }
    unshare = [tool("unshare"), *_NAMESPACES, "--fork", "--kill-child", "--mount-proc", "--propagation=private"]
    inside = [sys.executable, "-B", "-m", "support.kubelet.inside", home]
    command = cgroups.inside(subtree, *unshare, *inside)
    with Path(home, "log").open("wb") as log:
        return subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
        )
