"""Unpacks Debian packages into a folder. It needs no root, runs no package's scripts and starts no service."""

import fcntl
import shutil
import subprocess
import tempfile
from pathlib import Path

# The host's own hooks would act on the host's package cache.
_APT_CONFIG = """
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Dir::State::Lists "{work}/lists";
Dir::Cache "{work}";
Dir::Cache::pkgcache "pkgcache.bin";
Debug::NoLocking "true";
APT::Install-Recommends "false";
Acquire::Retries "3";
"""


class Unavailable(Exception):
    """The packages cannot be had on this host."""


def unpack(packages, folder, dependencies=True):
    """`folder`, holding the files of `packages` and, with `dependencies`, of what they need and this host lacks.

    The folder appears whole or not at all, and one that exists is used as it is, so callers may run at once.
    """
    folder = Path(folder).resolve()
    if folder.is_dir():
        return folder
    if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
        raise Unavailable("this host has no apt-get and dpkg-deb")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.is_dir():
            with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f"{folder.name}.") as work:
                tree = Path(work, "tree")
                for archive in _download(packages, Path(work), dependencies):
                    _run(["dpkg-deb", "--extract", archive, tree], work)
                tree.rename(folder)
    return folder


def library_path(folder):
    """LD_LIBRARY_PATH for the programs in an unpacked folder."""
    return ":".join(str(path) for lib in ("usr/lib", "lib") for path in sorted(Path(folder, lib).glob("*-linux-*")))


def _download(packages, work, dependencies):
    archives = work / "archives"
    for parent in (archives, work / "lists"):
        (parent / "partial").mkdir(parents=True)
    (work / "apt.conf").write_text(_APT_CONFIG.format(work=work))
    apt = ["apt-get", "--quiet", "--yes", "--config-file", work / "apt.conf"]
    # A broken third-party source fails the update, yet the lists that matter may have arrived.
    update = subprocess.run([*apt, "update"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    fetch = ["install", "--download-only", "--reinstall"] if dependencies else ["download"]
    _run([*apt, *fetch, *packages], archives, earlier=update.stderr)
    return sorted(archives.glob("*.deb"))


def _run(command, cwd, earlier=""):
    done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise Unavailable(f"{' '.join(map(str, command))} failed:\n{earlier}{done.stderr}")
