"""Builds the node's one container image from a static busybox, so that nothing is pulled."""

import hashlib
import io
import json
import platform
import subprocess
import tarfile

IMAGE = "localhost/busybox:test"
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


def build(busybox):
    """The image, as `docker save` would write it."""
    programs = set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}
    layer = _archive({"bin/busybox": busybox.read_bytes()}, ("bin", "etc", "tmp"), [f"bin/{name}" for name in programs])
    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "os": "linux",
        "config": {"Env": ["PATH=/bin"], "Cmd": _IDLE},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [IMAGE], "Layers": ["layer.tar"]}]
    documents = {"config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    return _archive({"layer.tar": layer, **documents})
