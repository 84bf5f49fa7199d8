"""The MachineConfigs for kernel modules and kdump, and what any MachineConfig does to a node."""

from __future__ import annotations

import base64
import re
import zlib
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from ..._core.documents import MAX_BYTES
from ..objects import Object
from ..profile.cmdline import key_of, split_args
from ..profile.fields import listed, written
from .spec import MODULE_NAME, module_name, sysctl_name

MACHINE_CONFIG_KIND = "MachineConfig"
MCO_VERSION = "machineconfiguration.openshift.io/v1"
CRASH_KERNEL = "crashkernel=512M"
_IGNITION = {"version": "3.2.0"}
_KDUMP_UNIT = {"name": "kdump.service", "enabled": True}
_MODULES_FOLDER = "/etc/modules-load.d/"
# The operating system ships a file that bans each of these, and loading at boot obeys it.
_BANNED = {"sctp": "/etc/modprobe.d/sctp-blacklist.conf"}
_NO_EFFECT = {"kernelType": "default", "filesystem": "root", "overwrite": True, "mode": 0o644}


def modules_spec(modules: list[str]) -> Object:
    texts = {path: "" for name, path in _BANNED.items() if name in modules}
    texts[f"{_MODULES_FOLDER}cnf-tuning.conf"] = "".join(f"{name}\n" for name in modules)
    files = [
        {"path": path, "mode": 0o644, "overwrite": True, "contents": {"source": f"data:,{quote(text)}"}}
        for path, text in texts.items()
    ]
    return {"config": {"ignition": dict(_IGNITION), "storage": {"files": files}}}


def kdump_spec(with_argument: bool) -> Object:
    config = {"ignition": dict(_IGNITION), "systemd": {"units": [dict(_KDUMP_UNIT)]}}
    return {"config": config, **({"kernelArguments": [CRASH_KERNEL]} if with_argument else {})}


def files_of(item: Object) -> dict[str, bytes | None]:
    return {str(one.get("path")): content_of(one) for one in listed(item, "spec.config.storage.files")}


def content_of(file: Object) -> bytes | None:
    """None unless it is in a data URL that can be decoded."""
    header, comma, data = str(written(file, "contents.source") or "data:,").partition(",")
    if not (comma and header.startswith("data:")):
        return None
    try:
        content = unquote_to_bytes(data)
        if header.endswith(";base64"):
            content = base64.b64decode(b"".join(content.split()), validate=True)
        if written(file, "contents.compression") == "gzip":
            unpacking = zlib.decompressobj(zlib.MAX_WBITS | 16)
            content = unpacking.decompress(content, 16 * MAX_BYTES)
            return content if unpacking.eof else None
    except (ValueError, zlib.error):
        return None
    return content


def arguments_of(item: Object) -> list[str]:
    given = written(item, "spec.kernelArguments")
    return split_args(" ".join(map(str, given))) if isinstance(given, list) else []


def modules_of(item: Object) -> list[str]:
    """Those that it has loaded at boot."""
    return sorted({module_name(line) for line in _lines(item, _MODULES_FOLDER) if MODULE_NAME.fullmatch(line)})


def sysctls_of(item: Object) -> dict[str, str]:
    pairs = (line.removeprefix("-").partition("=") for line in _lines(item, "/etc/sysctl.d/"))
    return {sysctl_name(name.strip()): " ".join(value.split()) for name, equals, value in pairs if equals}


def banned_modules(modules: list[str], items: list[Object]) -> dict[str, str]:
    """Those of `modules` whose ban none of the MachineConfigs lifts, each with the file that bans it."""
    written_over = {path for item in items for path in files_of(item)}
    return {name: path for name, path in _BANNED.items() if name in modules and path not in written_over}


def enables_kdump(item: Object) -> bool:
    return any(_KDUMP_UNIT.items() <= unit.items() for unit in listed(item, "spec.config.systemd.units"))


def crash_kernel_mib(arguments: list[str]) -> int:
    """0 also for a size that depends on the machine's memory."""
    last = next((one for one in reversed(arguments) if key_of(one) == "crashkernel"), "")
    size = re.fullmatch(r"crashkernel=([0-9]{1,9})([MGmg])(?:,high|@\w+)?", last)
    return int(size[1]) * (1024 if size[2] in "Gg" else 1) if size else 0


def as_settings(item: Object) -> Object | None:
    """The `kernel_modules` and `kdump` that do all that a MachineConfig does, or None if it does more or less."""
    rest, modules = meaning(item), modules_of(item)
    files = rest.pop("files", {})
    loads = all(MODULE_NAME.fullmatch(line) for line in _lines(item, _MODULES_FOLDER))
    for path, file in files.items():
        lifts_a_ban = path in (_BANNED.get(name) for name in modules) and not file.get("contents", b"").strip()
        loads &= lifts_a_ban or (_is_in(path, _MODULES_FOLDER) and isinstance(file.get("contents"), bytes))
    kdump = rest == meaning({"spec": kdump_spec(with_argument=True)})
    if not loads or banned_modules(modules, [item]) or (rest and not kdump):
        return None
    return {**({"kernel_modules": modules} if modules else {}), **({"kdump": True} if kdump else {})} or None


def meaning(item: Object) -> Object:
    """Equal for two spellings of one MachineConfig, whatever their names, encodings and Ignition versions."""
    spec = _bare(item.get("spec"))
    if not isinstance(spec, dict) or not isinstance(spec.get("config", {}), dict):
        return {"spec": spec}
    config = spec.pop("config", {})
    for section, key in (("ignition", "version"), ("storage", "files"), ("systemd", "units")):
        if isinstance(config.get(section), dict):
            config[section].pop(key, None)
    files = {}
    for file in listed(item, "spec.config.storage.files"):
        content = content_of(file)
        files[str(file.get("path"))] = {**_bare(file), **({} if content is None else {"contents": content})}
    units = {str(unit.get("name")): _bare(unit) for unit in listed(item, "spec.config.systemd.units")}
    parts = {**spec, "kernelArguments": arguments_of(item), "config": _bare(config), "files": files, "units": units}
    return {key: value for key, value in parts.items() if value}


def _bare(value: Any) -> Any:
    """A copy without the fields that are empty or have their default. A unit's `enabled: false` is neither."""
    if isinstance(value, list):
        return [_bare(one) for one in value]
    if not isinstance(value, Mapping):
        return value
    pairs = ((key, _bare(one)) for key, one in value.items())
    return {key: one for key, one in pairs if one not in (None, "", [], {}, _NO_EFFECT.get(key))}


def _is_in(path: str, folder: str) -> bool:
    return path.startswith(folder) and path.endswith(".conf")


def _lines(item: Object, folder: str) -> list[str]:
    texts = (content or b"" for path, content in sorted(files_of(item).items()) if _is_in(path, folder))
    lines = (line.strip() for text in texts for line in text.decode(errors="replace").splitlines())
    return [line for line in lines if line and line[0] not in "#;"]
