"""Builds the node's container images from a static busybox and Debian's packages, so that nothing is pulled."""

import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
from pathlib import Path

from lab import installing
from support import debian

IMAGE = "localhost/busybox:test"
MEASURING_IMAGE = "localhost/measuring:test"
_IDLE = ["sh", "-c", "trap exit TERM; sleep 86400 & wait"]


def _archive(files, folders=(), links=()):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        kinds = {**dict.fromkeys(folders, tarfile.DIRTYPE), **dict.fromkeys(links, tarfile.SYMTYPE)}
        for name in [*kinds, *files]:
            entry, data = tarfile.TarInfo(name), files.get(name, b"")
            entry.type, entry.size, entry.mode = kinds.get(name, tarfile.REGTYPE), len(data), 0o755
            entry.linkname = "busybox" if name in links else ""
            archive.addfile(entry, io.BytesIO(data))
    return content.getvalue()


def build(busybox, name=IMAGE, more=()):
    """The image, as `docker save` would write it."""
    programs = set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}
    files = {"bin/busybox": busybox.read_bytes(), **dict(more)}
    folders = sorted(
        {"etc", "tmp", "var", "var/run", *(str(folder) for file in files for folder in Path(file).parents[:-1])}
    )
    layer = _archive(files, folders, [f"bin/{program}" for program in programs])
    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "os": "linux",
        "config": {"Env": ["PATH=/bin"], "Cmd": _IDLE},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    documents = {"config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    return _archive({"layer.tar": layer, **documents})


def build_measuring(busybox):
    """MEASURING_IMAGE: oslat, cyclictest and testpmd, with the libraries that they load and two of DPDK's drivers."""
    tree = debian.unpack(["rt-tests", "dpdk-dev"], installing.HOME / "tools/measuring")
    files = {f"bin/{name}": tree / "usr/bin" / name for name in ("oslat", "cyclictest", "dpdk-testpmd")}
    for driver in ("mempool_ring", "net_af_packet"):
        found = next(tree.glob(f"usr/lib/*/dpdk/pmds-*/librte_{driver}.so.*.*"))
        folder = found.parent.relative_to(tree)
        files[f"{folder}/{found.name}"] = found
    environment = {"LD_LIBRARY_PATH": debian.library_path(tree)}
    needed = subprocess.check_output(["ldd", *files.values()], env=environment, text=True)
    files.update({f"{folder.parents[1]}/{name}": path for name, path in re.findall(r"\t(\S+) => (/\S+)", needed)})
    files.update({path[1:]: path for path in re.findall(r"\t(/\S+)", needed)})  # the dynamic loader
    # glibc loads this only when a thread is cancelled or exits.
    files[f"{folder.parents[1]}/libgcc_s.so.1"] = f"/lib/{folder.parents[1].name}/libgcc_s.so.1"
    return build(busybox, MEASURING_IMAGE, {name: Path(path).read_bytes() for name, path in files.items()})
