"""Installs QEMU, and builds the guest's disk from Debian's packages and the lab's kubelet."""

import os
import shutil
import subprocess

from lab import installing
from support import debian
from support.needs import tool

_SUITE = "bookworm"
_PACKAGES = (
    *("systemd", "dbus", "kmod", "iproute2", "containerd", "crun", "tuned"),
    *("linux-image-cloud-amd64", "tiny-initramfs"),  # the kernel's package wants a maker of initrds, but boots without
)
# The second disk is an archive of the files for this boot, which OpenShift would get from Ignition.
_INIT = """#!/bin/sh -e
mount -t devtmpfs devtmpfs /dev
/sbin/modprobe --all virtio_pci virtio_blk
tar --extract --no-same-owner --file=/dev/vda --directory=/
exec /lib/systemd/systemd
"""


def host_programs():
    return debian.unpack(["qemu-system-x86", "mmdebstrap"], installing.HOME / "tools/qemu")


def install():
    """The folder with `vmlinuz` and `root.img`."""
    return installing.once("guest", (_SUITE, _PACKAGES, _INIT, installing.KUBERNETES_VERSION), _build)


def _build(folder):
    root, options = folder / "root", folder / "apt.conf"
    acquire = subprocess.check_output(["apt-config", "dump", "Acquire"], text=True)  # such as this host's proxy
    options.write_text("".join(line for line in acquire.splitlines(keepends=True) if "IndexTargets" not in line))
    # In namespaces of its own, no mount and no process of a package's script outlasts the build.
    private = ["nice", tool("unshare"), "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    flags = ["--mode=root", "--variant=essential", f"--aptopt={options}", "--dpkgopt=force-unsafe-io"]
    bootstrap = [host_programs() / "usr/bin/mmdebstrap", *flags, f"--include={','.join(_PACKAGES)}", _SUITE, root]
    subprocess.run([*private, *bootstrap], check=True, stdin=subprocess.DEVNULL, env={**os.environ, "INITRD": "No"})
    shutil.copy(installing.kubernetes() / "kubelet", root / "usr/local/bin")
    (root / "usr/local/sbin/init").write_text(_INIT)
    (root / "usr/local/sbin/init").chmod(0o755)
    shutil.copy(next(root.glob("boot/vmlinuz-*")), folder / "vmlinuz")
    subprocess.run(["nice", tool("mke2fs"), "-q", "-t", "ext4", "-d", root, folder / "root.img", "8G"], check=True)
    shutil.rmtree(root)
