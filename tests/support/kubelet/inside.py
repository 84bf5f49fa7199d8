"""Process 1 of the node's namespaces: shields the host, then runs containerd and the kubelet.

It ends when its standard input closes, and the kernel then ends everything else in the node.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

from support.kubelet import relay
from support.kubelet.settings import ADDRESS, KUBELET_PORT, NAME

# The kubelet insists on these values. It reads them from plain files, and the host's own stay as they are.
_SYSCTLS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}
_USERS = "root:*:0:0::{home}:/bin/sh\nsshd:*:65534:65534::/run/sshd:/bin/false\n"


def run(*command):
    subprocess.run([str(word) for word in command], check=True, stdin=subprocess.DEVNULL)


def show_only_own_cgroups(cgroups):
    staging = Path("/run/cgroup")
    staging.mkdir()
    if "." not in cgroups:
        run("mount", "-t", "tmpfs", "tmpfs", staging)
    for hierarchy, folder in cgroups.items():
        (staging / hierarchy).mkdir(exist_ok=True)
        run("mount", "--bind", folder, staging / hierarchy)
        for controller in hierarchy.split(",") if "," in hierarchy else ():
            (staging / controller).symlink_to(hierarchy)
    run("umount", "--recursive", "/sys/fs/cgroup")
    run("mount", "--move", staging, "/sys/fs/cgroup")
    if "." in cgroups:
        # In version 2, a cgroup that hands controllers down holds no process itself.
        os.mkdir("/sys/fs/cgroup/init")
        for pid in Path("/sys/fs/cgroup/cgroup.procs").read_text().split():
            Path("/sys/fs/cgroup/init/cgroup.procs").write_text(pid)


def cover(path, text):
    stand_in = Path("/run/covers", path.replace("/", "_"))
    stand_in.parent.mkdir(exist_ok=True)
    stand_in.write_text(text)
    run("mount", "--bind", stand_in, path)


def shield_host(home, cgroups, busybox):
    socket.sethostname("localhost")
    run(busybox, "ip", "link", "set", "lo", "up")
    run(busybox, "ip", "address", "add", f"{ADDRESS}/32", "dev", "lo")
    run("mount", "--bind", home, home)
    for scratch in ("/run", "/var/tmp"):
        run("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", scratch)
    show_only_own_cgroups(cgroups)
    for folder in ("var/lib", "var/log"):
        (home / folder).mkdir(parents=True)
        run("mount", "--bind", home / folder, f"/{folder}")
    run("mount", "--bind", "/proc/sys", "/proc/sys")
    for folder in ("/", "/sys", "/proc/sys"):
        run("mount", "-o", "remount,bind,ro", folder)
    for name, value in _SYSCTLS.items():
        cover(f"/proc/sys/{name}", f"{value}\n")
    cover("/etc/passwd", _USERS.format(home=home))
    os.mkdir("/run/sshd")
    os.mkfifo("/run/kmsg")
    os.open("/run/kmsg", os.O_RDWR)  # a writer, so that the kubelet's open does not block
    run("mount", "--bind", "/run/kmsg", "/dev/kmsg")
    run("mount", "--make-rshared", "/")


def dial_kubelet(client):
    """The API server asks with CONNECT. Whatever it names, it gets this node's kubelet."""
    request = b""
    while not request.endswith(b"\r\n\r\n") and (data := client.recv(1)):
        request += data
    connection = socket.create_connection((ADDRESS, KUBELET_PORT))
    client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    return connection


def end_with_the_caller():
    while os.read(0, 1):
        pass
    os._exit(0)


def main(home):
    if os.getpid() != 1:
        sys.exit("This runs only as process 1 of new namespaces.")
    threading.Thread(target=end_with_the_caller, daemon=True).start()
    plan = json.loads((home / "plan.json").read_text())
    shield_host(home, plan["cgroups"], plan["busybox"])
    os.chdir(home)
    relay.serve(relay.listen_on(plan["kubelet_socket"]), dial_kubelet)
    api = socket.create_server(("127.0.0.1", plan["api_port"]))
    relay.serve(api, lambda _client: relay.connect_to(home / "api.sock"))
    containerd = subprocess.Popen(["containerd", "--config", "containerd.toml"], stdin=subprocess.DEVNULL)
    while containerd.poll() is None and not os.path.exists("/run/containerd/containerd.sock"):
        time.sleep(0.1)
    run("ctr", "--connect-timeout=120s", "--namespace=k8s.io", "images", "import", "image.tar")
    flags = [f"--config={home}/kubelet.yaml", f"--config-dir={home}/kubelet.conf.d", "--kubeconfig=kubeconfig"]
    flags += [f"--hostname-override={NAME}", f"--node-ip={ADDRESS}", f"--reserved-cpus={plan['reserved']}"]
    kubelet = subprocess.Popen(["kubelet", *flags], stdin=subprocess.DEVNULL)
    while os.wait()[0] not in (containerd.pid, kubelet.pid):  # orphans are this process's to reap
        pass
    sys.exit("containerd or the kubelet has ended.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
