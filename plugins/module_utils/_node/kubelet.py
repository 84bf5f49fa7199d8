"""Finds the kubelet's configuration and CPU manager state in a node's files."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .._core.cpuset import parse_cpus
from .._core.problems import Failure, Problems
from .files import NodeFiles

ROOT_DIR = "/var/lib/kubelet"
STATE_FILE = "cpu_manager_state"
DEFAULTS = {
    "cpuManagerPolicy": "none",
    "cpuManagerReconcilePeriod": "10s",
    "memoryManagerPolicy": "None",
    "topologyManagerPolicy": "none",
    "topologyManagerScope": "container",
    "reservedSystemCPUs": "",
    "cpuCFSQuota": True,
    "cpuCFSQuotaPeriod": "100ms",
}

# Where OpenShift and kubeadm keep things. These serve a saved tree that has no kubelet in /proc.
_USUAL_CONFIGS = ("/etc/kubernetes/kubelet.conf", f"{ROOT_DIR}/config.yaml")
_USUAL_DROP_INS = ("/etc/openshift/kubelet.conf.d", "/etc/kubernetes/kubelet.conf.d")
_USUAL_FLAGS = (f"{ROOT_DIR}/kubeadm-flags.env", "/etc/default/kubelet", "/etc/sysconfig/kubelet")
# Up to OpenShift 4.22 systemReserved is not in kubelet.conf: the kubelet's unit makes a flag of this file.
_NODE_SIZING = "/etc/node-sizing.env"
_SIZES = {"CPU": "cpu", "MEMORY": "memory", "ES": "ephemeral-storage"}
_LARGEST_CONFIG = 1 << 20
_KUBECONFIG = re.compile(r"kind\W+Config\b")


def _truth(text: str) -> bool:
    return text.lower() not in ("false", "f", "0")


def _pairs(text: str) -> dict[str, str]:
    return {key.strip(): value.strip() for key, value in re.findall(r"([^,=<]+)[=<]([^,]*)", text)}


def _reserved_memory(text: str) -> list[dict[str, Any]]:
    return [{"numaNode": int(node), "limits": _pairs(limits)} for node, limits in re.findall(r"(\d+):([^;]*)", text)]


_FLAGS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "cpu-manager-policy": ("cpuManagerPolicy", str),
    "cpu-manager-policy-options": ("cpuManagerPolicyOptions", _pairs),
    "cpu-manager-reconcile-period": ("cpuManagerReconcilePeriod", str),
    "memory-manager-policy": ("memoryManagerPolicy", str),
    "topology-manager-policy": ("topologyManagerPolicy", str),
    "topology-manager-scope": ("topologyManagerScope", str),
    "reserved-cpus": ("reservedSystemCPUs", str),
    "reserved-memory": ("reservedMemory", _reserved_memory),
    "kube-reserved": ("kubeReserved", _pairs),
    "system-reserved": ("systemReserved", _pairs),
    "eviction-hard": ("evictionHard", _pairs),
    "allowed-unsafe-sysctls": ("allowedUnsafeSysctls", lambda text: text.split(",")),
    "cpu-cfs-quota": ("cpuCFSQuota", _truth),
    "cpu-cfs-quota-period": ("cpuCFSQuotaPeriod", str),
}


@dataclass(frozen=True)
class CpuManagerState:
    policy: str
    shared: frozenset[int]
    entries: dict[tuple[str, str], frozenset[int]]  # by pod UID and container name; by ("", id) in the oldest format


def parse_state(text: str | None) -> CpuManagerState | None:
    """None if the file is missing or malformed."""
    try:
        stored = json.loads(text or "")
        entries = {}
        for key, held in (stored.get("entries") or {}).items():
            if isinstance(held, str):
                entries["", key] = parse_cpus(held)
            else:
                entries.update({(key, name): parse_cpus(cpus) for name, cpus in held.items()})
        return CpuManagerState(stored["policyName"], parse_cpus(stored.get("defaultCpuSet") or ""), entries)
    except (ValueError, KeyError, AttributeError):
        return None


class LocalKubelet:
    def __init__(self, files: NodeFiles) -> None:
        self._files = files
        running = _running_arguments(files)
        self._running = running is not None
        self._flags = _parse_flags(_saved_arguments(files) if running is None else running)

    def state(self) -> CpuManagerState | None:
        return parse_state(self._files.optional(f"{self._path('root-dir') or ROOT_DIR}/{STATE_FILE}"))

    def config(self) -> dict[str, Any]:
        """The file, then its drop-ins in order, then the flags, as the kubelet merges them. Raises Failure."""
        main = self._path("config")
        drop_in_dirs = [folder] if (folder := self._path("config-dir")) else []
        if not self._running:
            main = main or next(filter(self._is_kubelet_config, _USUAL_CONFIGS), None)
            drop_in_dirs = drop_in_dirs or list(filter(self._files.exists, _USUAL_DROP_INS))
            if not main and not self._flags.keys() & _FLAGS.keys() - {"system-reserved"}:
                raise Failure(f"No kubelet is running, and no configuration is at {' or '.join(_USUAL_CONFIGS)}.")
        config: dict[str, Any] = {}
        for path in [*filter(None, [main]), *(path for folder in drop_in_dirs for path in self._drop_ins(folder))]:
            config = _merged(config, read_config(self._files, path, may_be_empty=path != main))
        config.update({field: read(self._flags[flag]) for flag, (field, read) in _FLAGS.items() if flag in self._flags})
        gates = {gate: _truth(value) for gate, value in _pairs(self._flags.get("feature-gates", "")).items()}
        return _merged(config, {"featureGates": gates} if gates else {})

    def _path(self, flag: str) -> str | None:
        return posixpath.join("/", self._flags[flag]) if self._flags.get(flag) else None

    def _is_kubelet_config(self, path: str) -> bool:
        # On a kubeadm node, /etc/kubernetes/kubelet.conf is a kubeconfig.
        return self._files.exists(path) and not _KUBECONFIG.search(self._files.optional(path) or "")

    def _drop_ins(self, folder: str) -> list[str]:
        try:
            return [path for path in self._files.below(folder) if path.endswith(".conf")]
        except OSError as error:
            raise _unreadable(folder, error) from None


def read_config(files: NodeFiles, path: str, may_be_empty: bool = False) -> dict[str, Any]:
    """A KubeletConfiguration in YAML or JSON, or a saved answer of configz. Raises Failure."""
    try:
        text = files.text(path)
        if len(text) > _LARGEST_CONFIG:
            raise ValueError("it is larger than 1 MiB")
        if "\0" in text:
            raise ValueError("it is not UTF-8 text")
        if not text.strip() and not may_be_empty:
            raise ValueError("it is empty")
        if _KUBECONFIG.search(text):  # its keys must not travel to the controller
            raise ValueError("it is not a KubeletConfiguration")
        return _unwrapped(files.yaml.load(path, text) or {})
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from None


def _unreadable(path: str, error: OSError | ValueError) -> Failure:
    hint = " Use become." if isinstance(error, PermissionError) else ""
    return Failure(f"The kubelet's configuration {path} cannot be read: {getattr(error, 'strerror', error)}.{hint}")


def given_config(value: Any, files: NodeFiles, problems: Problems) -> dict[str, Any] | None:
    """The `kubelet_config` option, which is a mapping or a file's path."""
    if value is None:
        return None
    try:
        return read_config(NodeFiles("", files.yaml), value) if isinstance(value, str) else _unwrapped(value)
    except (Failure, ValueError) as error:
        problems.error("kubelet_config", None, str(error), "Give a KubeletConfiguration, or the path of one")
        return None


def _unwrapped(config: Any) -> dict[str, Any]:
    if isinstance(config, Mapping):
        config = config.get("kubeletconfig", config)
    if not isinstance(config, Mapping) or config.get("kind", "KubeletConfiguration") != "KubeletConfiguration":
        raise ValueError("it is not a KubeletConfiguration")
    for key in config:
        meant = next((field for field in DEFAULTS if field != key and field.lower() == str(key).lower()), None)
        if meant:
            raise ValueError(f"it has '{key}', which the kubelet ignores, in place of '{meant}'")
    if config.get("cpuManagerPolicy") not in (None, "", "none", "static"):
        raise ValueError(
            f"its cpuManagerPolicy is '{config['cpuManagerPolicy']}', and the kubelet knows none and static"
        )
    if not isinstance(config.get("featureGates") or {}, Mapping):
        raise ValueError("its featureGates are not a mapping")
    return dict(config)


def _merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both_mappings = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if both_mappings else value
    return {key: value for key, value in merged.items() if value is not None}


def _running_arguments(files: NodeFiles) -> list[str] | None:
    for pid in sorted(filter(str.isdigit, files.folders("/proc")), key=int):
        program, *arguments = (files.optional(f"/proc/{pid}/cmdline") or "").split("\0")
        if posixpath.basename(program) == "kubelet":
            return arguments
    return None


def _saved_arguments(files: NodeFiles) -> list[str]:
    values = re.findall(r"(?m)^KUBELET_\w*ARGS=(.*)", "\n".join(files.read(_USUAL_FLAGS).values()))
    sizes = re.findall(rf"(?m)^SYSTEM_RESERVED_({'|'.join(_SIZES)})=(\S+)", files.optional(_NODE_SIZING) or "")
    # From 4.23 a drop-in has them, and an upgraded node may still hold the old file.
    if sizes and not files.exists(f"{_USUAL_DROP_INS[0]}/20-auto-sizing.conf"):
        values.append("--system-reserved=" + ",".join(f"{_SIZES[name]}={size}" for name, size in sizes))
    return [word for value in values for word in re.sub("[\"']", "", value).split()]


def _parse_flags(arguments: list[str]) -> dict[str, str]:
    flags: dict[str, str] = {}
    for argument, following in zip(arguments, [*arguments[1:], ""]):
        if argument.startswith("--"):
            name, equals, value = argument[2:].partition("=")
            name = name.replace("_", "-")
            if not equals:
                value = "true" if name == "cpu-cfs-quota" else following
            flags[name] = f"{flags[name]},{value}" if name == "feature-gates" and name in flags else value
    return flags
