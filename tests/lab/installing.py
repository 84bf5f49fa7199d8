"""Installs the lab's programs into the folder `tools` of its home, where every lab shares them."""

import asyncio
import fcntl
import hashlib
import os
import shutil
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
CHECKOUT = PACKAGE.parents[1] if __package__ == "lab" else None  # pip installs this folder as cnf_lab
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
HOME = Path(os.environ.get("CNF_LAB_HOME") or (CHECKOUT / ".lab" if CHECKOUT else _CACHE / "cnf-lab")).absolute()
KUBERNETES_VERSION = "1.34.3"


class LabError(Exception):
    """The lab cannot do what was asked; the message says why."""


def say(text):
    print(f"lab: {text}", file=sys.stderr, flush=True)


def once(name, recipe, build):
    """HOME/tools/NAME, filled by `build(folder)` unless it is complete for this `recipe`. Callers may run at once."""
    folder = (HOME / "tools").resolve() / name  # several checkouts can share the tools through a link
    folder.parent.mkdir(parents=True, exist_ok=True)
    stamp = folder / ".complete"
    digest = hashlib.sha256(f"{folder}\n{recipe}".encode()).hexdigest()  # an install cannot be moved
    with open(folder.with_name(f"{name}.lock"), "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another install of {name}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != digest:
            say(f"installing {name}")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            stamp.write_text(digest)
    return folder


def conda_into(folder, specs):
    import rattler

    async def install():
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, folder, show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        raise LabError(f"cannot install {', '.join(specs)} from conda-forge: {error}") from error


def conda(name, specs):
    """The prefix that holds these conda-forge packages, such as conda("python39", ["python=3.9"])."""
    return once(name, specs, lambda folder: conda_into(folder, specs))


def renderers():
    """The folder with helm and kustomize."""
    return conda("renderers", ["kubernetes-helm=4.2.0", "kustomize=5.8.1"]) / "bin"


def kubernetes():
    """The folder with etcd, the control plane's programs, kubelet and kubectl."""
    packages = [f"kubernetes-{part}={KUBERNETES_VERSION}" for part in ("server", "node", "client")]
    return conda("kubernetes", ["etcd=3.4.16", *packages]) / "bin"
