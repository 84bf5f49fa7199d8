"""MachineConfigs: what makes one valid, how several become one, and the files of a ContainerRuntimeConfig.

Follows openshift/machine-config-operator: ValidateMachineConfig and MergeMachineConfigs in
pkg/controller/common/helpers.go, and pkg/controller/container-runtime-config/helpers.go.
"""

import base64
import gzip
import json
from urllib.parse import unquote_to_bytes

from .formats import Invalid, b64, quantity
from .objects import dig, merged

_LOG_LEVELS = ("error", "fatal", "panic", "warn", "info", "debug", "trace")


def file_entry(path, text):
    return {"path": path, "mode": 420, "contents": {"source": f"data:text/plain;charset=utf-8;base64,{b64(text)}"}}


def files_of(spec):
    return dig(spec, "config", "storage", "files", default=())


def units_of(spec):
    return dig(spec, "config", "systemd", "units", default=())


def text_of(entry):
    """A file's contents, from its data URL."""
    head, comma, data = dig(entry, "contents", "source", default="data:,").partition(",")
    try:
        if not (comma and head.startswith("data:")):
            raise ValueError("not a data URL")
        raw = unquote_to_bytes(data)
        raw = base64.b64decode(raw, validate=True) if head.endswith(";base64") else raw
        return (gzip.decompress(raw) if dig(entry, "contents", "compression") else raw).decode(errors="replace")
    except (ValueError, OSError, EOFError) as error:
        raise Invalid(f"invalid ignition V3 config found: {entry['path']}: {error}") from None


def validate(spec):
    if spec.get("kernelType") not in (None, "", "default", "realtime", "64k-pages"):
        raise Invalid(f"kernelType={spec['kernelType']} is invalid")
    if spec.get("config") and not str(dig(spec, "config", "ignition", "version")).startswith(("2.2", "3.")):
        raise Invalid("parsing Ignition config failed: unknown version")
    paths = [entry.get("path", "") for entry in files_of(spec)]
    for path, entry in zip(paths, files_of(spec)):
        if not path.startswith("/") or paths.count(path) > 1:
            fault = "duplicate entry defined" if path.startswith("/") else "path not absolute"
            raise Invalid(f"invalid ignition V3 config found: {path}: {fault}")
        text_of(entry)


def merge(specs):
    """The last file of a path wins, a unit's fields are merged, and kernel arguments add up."""
    files, units = {each["path"]: each for spec in specs for each in files_of(spec)}, {}
    for unit in (each for spec in specs for each in units_of(spec)):
        units[unit["name"]] = merged(units.get(unit["name"]), unit)
    kernels = [spec["kernelType"] for spec in specs if spec.get("kernelType") not in (None, "", "default")]
    return {
        "config": {
            "ignition": {"version": "3.4.0"},
            "storage": {"files": [files[path] for path in sorted(files)]},
            "systemd": {"units": [units[name] for name in sorted(units)]},
        },
        "kernelArguments": [argument for spec in specs for argument in spec.get("kernelArguments") or ()],
        "kernelType": kernels[-1] if kernels else "default",
        "extensions": sorted({name for spec in specs for name in spec.get("extensions") or ()}),
    }


def runtime_files(given):
    """A drop-in for each of CRI-O's settings. Raises Invalid."""
    pids, level, runtime = (given.get(name) for name in ("pidsLimit", "logLevel", "defaultRuntime"))
    log_size, overlay = (int(quantity(given.get(name) or 0)) for name in ("logSizeMax", "overlaySize"))
    for fault, holds in (
        (f"invalid PidsLimit {pids}", pids and pids < 20),
        (f'invalid LogSizeMax "{given.get("logSizeMax")}", cannot be less than 8kB', 0 < log_size <= 8192),
        (f'invalid overlaySize "{given.get("overlaySize")}", cannot be less than 0', overlay < 0),
        (f'invalid LogLevel "{level}"', level and level not in _LOG_LEVELS),
        (f'invalid DefaultRuntime "{runtime}", must be one of crun, runc', runtime not in (None, "", "crun", "runc")),
    ):
        if holds:
            raise Invalid(fault)
    drop_ins = {
        "logLevel": ("log_level", level or None),
        "pidsLimit": ("pids_limit", pids),
        "logSizeMax": ("log_size_max", log_size or None),
        "defaultRuntime": ("default_runtime", runtime or None),
    }
    texts = {
        f"/etc/crio/crio.conf.d/01-ctrcfg-{name}": f"[crio]\n  [crio.runtime]\n    {key} = {json.dumps(value)}\n"
        for name, (key, value) in drop_ins.items()
        if value is not None
    }
    if overlay:
        texts["/etc/containers/storage.conf"] = (
            f'[storage]\n  driver = "overlay"\n  [storage.options]\n    size = "{given["overlaySize"]}"\n'
            '    [storage.options.overlay]\n      size = ""\n'
        )
    return [file_entry(path, text) for path, text in texts.items()]
