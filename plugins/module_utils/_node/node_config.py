"""Reads a pool's node_config back from a node: sysctls, modules, kdump, CRI-O's settings and the manifests' files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from .._core.options import Spec, check_options
from .._core.problems import Problems
from .._model.node_config.machine_config import content_of, listed
from .._model.node_config.runtime import runtime_meaning
from .._model.node_config.spec import module_name, sysctl_path
from .._model.objects import Object
from .._model.profile.fields import written
from .._model.resources import TUNING_NAMESPACE
from .check import ROLL_OUT, Check, outcome
from .evidence import RELEASE, Evidence
from .remote import is_plain_path

_OPTIONS: Spec = {
    "sysctls": {"type": "dict", "default": {}},
    "kernel_modules": {"type": "list", "elements": "str", "default": []},
    "kdump": {"type": "bool", "default": False},
    "container_runtime": {"type": "dict", "default": {}},
    "manifests": {"type": "list", "elements": "dict", "default": []},
    "tuned_profile": {},
}
_MODULES = "/proc/modules"
_BUILT_IN = "/usr/lib/modules/*/modules.builtin"
_CRASH_KERNEL = "/sys/kernel/kexec_crash_loaded"
# The Node Tuning Operator's daemon names here the profile that it has TuneD run (pkg/tuned/controller.go).
_RECOMMENDED = "/var/lib/ocp-tuned/recommend.d/50-openshift.conf"
_CRIO = "/etc/crio/crio.conf.d/*"
# Where the Machine Config Operator writes each (pkg/controller/container-runtime-config/helpers.go).
_RUNTIME = {
    "pidsLimit": (_CRIO, "pids_limit"),
    "logLevel": (_CRIO, "log_level"),
    "logSizeMax": (_CRIO, "log_size_max"),
    "defaultRuntime": (_CRIO, "default_runtime"),
    "overlaySize": ("/etc/containers/storage.conf", "size"),
}
# Writing to these starts an action, and they cannot be read.
_ACTIONS = ("vm.drop_caches", "vm.compact_memory", "net.ipv4.route.flush", "net.ipv6.route.flush")
_RESTART_TUNED = (
    f"If it was set by hand, delete the node's tuned pod in {TUNING_NAMESPACE}, which sets it again. "
    "Otherwise look at the node's Profile there"
)


@dataclass(frozen=True)
class ExpectedConfig:
    sysctls: Mapping[str, str] = field(default_factory=dict)
    modules: tuple[str, ...] = ()
    kdump: bool = False
    runtime: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict, repr=False)
    tuned_profile: str | None = None

    @property
    def paths(self) -> list[str]:
        """What has to be read from the node, as globs."""
        return [
            *filter(is_plain_path, map(sysctl_path, self.sysctls)),
            *([_MODULES, _BUILT_IN] if self.modules else []),
            *([_CRASH_KERNEL] if self.kdump else []),
            *([_RECOMMENDED] if self.tuned_profile else []),
            *sorted({_RUNTIME[name][0] for name in self.runtime}),
            *self.files,
        ]


def expected_config(given: Mapping[str, Any] | None, where: str, problems: Problems) -> ExpectedConfig:
    """`given` is the node_config of a pool's plan."""
    known = {key: value for key, value in (given or {}).items() if key in _OPTIONS}
    config = check_options(_OPTIONS, known, where, problems) if known else None
    if not config:
        return ExpectedConfig()
    sysctls = {str(name): str(value) for name, value in config["sysctls"].items()}
    runtime = config["container_runtime"]
    return ExpectedConfig(
        sysctls={name: text for name, text in sysctls.items() if name not in _ACTIONS and "${" not in text},
        modules=tuple(config["kernel_modules"]),
        kdump=config["kdump"],
        runtime={name: runtime[name] for name in runtime_meaning(runtime) if name in _RUNTIME},
        files=_text_files(config["manifests"]),
        tuned_profile=config["tuned_profile"],
    )


def _text_files(manifests: list[Object]) -> dict[str, str]:
    """Those that grep can show, units included. Of two MachineConfigs with one path, the last by name wins."""
    contents: dict[str, bytes | None] = {}
    for item in sorted(manifests, key=lambda one: str(written(one, "metadata.name"))):
        for file in listed(item, "spec.config.storage.files"):
            whole = written(file, "contents.source") and not file.get("append")
            contents[str(file.get("path"))] = content_of(file) if whole else None
        for unit in listed(item, "spec.config.systemd.units"):
            path = f"/etc/systemd/system/{unit.get('name')}"
            parts = {path: unit, **{f"{path}.d/{one.get('name')}": one for one in listed(unit, "dropins")}}
            contents.update({name: str(one["contents"]).encode() for name, one in parts.items() if one.get("contents")})
            contents.update({path: None} if unit.get("mask") else {})
    texts = {path: data.decode("utf-8-sig", errors="replace") for path, data in contents.items() if data is not None}
    return {path: text for path, text in texts.items() if is_plain_path(path) and not re.search("[\0\ufffd]", text)}


def check_node_config(expected: ExpectedConfig, evidence: Evidence) -> Iterator[Check]:
    if expected.tuned_profile:
        yield _tuned_profile(expected.tuned_profile, evidence)
    yield from (_sysctl(name, value, evidence) for name, value in expected.sysctls.items())
    yield from (_module(name, evidence) for name in expected.modules)
    if expected.kdump:
        yield _kdump(evidence)
    yield from (_runtime(name, value, evidence) for name, value in expected.runtime.items())
    yield from (_file(path, text, evidence) for path, text in expected.files.items())


def _tuned_profile(wanted: str, evidence: Evidence) -> Check:
    chosen = re.search(r"(?m)^\[(.*)\]", evidence.files.get(_RECOMMENDED, ""))
    if not chosen:
        return evidence.lacking(_RECOMMENDED).check("tuned_profile", wanted)
    remediation = f"Run deploy_cnf.yml. If it stays so, look in {TUNING_NAMESPACE} for a Tuned that outranks the pool's"
    return outcome("tuned_profile", chosen[1] == wanted, wanted, chosen[1], remediation)


def _sysctl(name: str, wanted: str, evidence: Evidence) -> Check:
    check, path = f"sysctl.{name}", sysctl_path(name)
    if path in evidence.absent:
        remediation = "Check its spelling, and that the pool loads the module that it belongs to"
        return outcome(check, False, wanted, "no such sysctl", remediation)
    if path not in evidence.files:
        return evidence.lacking(path).check(check, wanted)
    found = " ".join(evidence.files[path].split())
    return outcome(check, _sysctl_holds(name, wanted, found), wanted, found or "nothing", _RESTART_TUNED)


def _sysctl_holds(name: str, wanted: str, found: str) -> bool:
    """TuneD takes quotes off, and reads >N and <N as limits. The kernel shows numbers and port lists in its own way."""
    wanted = " ".join(re.sub(r'^"(.*)"$', r"\1", wanted.strip()).split())
    try:
        if name.endswith("ip_local_reserved_ports"):
            return _ports(wanted) == _ports(found)
        if wanted.startswith((">", "<")):
            return int(found) >= int(wanted[1:]) if wanted[0] == ">" else int(found) <= int(wanted[1:])
        numbers = [int(word, 8 if re.fullmatch("0[0-9]+", word) else 0) for word in wanted.split()]
        # A shorter list sets only the first values.
        return wanted == found or (bool(numbers) and numbers == list(map(int, found.split()[: len(numbers)])))
    except ValueError:
        return wanted == found


def _ports(text: str) -> set[int]:
    ranges = re.findall("([0-9]{1,5})(?:-([0-9]{1,5}))?", text)
    return {port for first, last in ranges for port in range(int(first), int(last or first) + 1)}


def _module(name: str, evidence: Evidence) -> Check:
    """A module that is built into the kernel is not in /proc/modules."""
    check, own = f"kernel_module.{name}", module_name(name)
    if re.search(rf"(?m)^{re.escape(own)} ", evidence.files.get(_MODULES, "")):
        return outcome(check, True, "loaded", "loaded", "")
    release = evidence.files.get(RELEASE, "").strip()
    if f"/{own}.ko" in evidence.files.get(_BUILT_IN.replace("*", release), "").replace("-", "_"):
        return outcome(check, True, "loaded", "built into the kernel", "")
    if _MODULES not in evidence.files:
        return evidence.lacking(_MODULES).check(check, "loaded")
    remediation = "Check its spelling, and the node's journal of systemd-modules-load. Or wait for the pool's rollout"
    return outcome(check, False, "loaded", "not loaded", remediation)


def _kdump(evidence: Evidence) -> Check:
    wanted, state = "a loaded crash kernel", evidence.files.get(_CRASH_KERNEL, "").strip()
    if not state:
        return evidence.lacking(_CRASH_KERNEL).check("kdump", wanted)
    remediation = "Look at the node's journal of kdump.service, which takes a minute or two after a first boot"
    return outcome("kdump", state == "1", wanted, wanted if state == "1" else "none", remediation)


def _runtime(name: str, wanted: Any, evidence: Evidence) -> Check:
    """CRI-O reads its drop-ins in the order of their names, and the last value counts."""
    check, (glob, key) = f"container_runtime.{name}", _RUNTIME[name]
    texts = [text for path, text in sorted(evidence.files.items()) if fnmatchcase(path, glob)]
    if not texts:
        return evidence.lacking(glob).check(check, wanted)
    found = ["not set", *re.findall(rf"""(?m)^[ \t]*{key}[ \t]*=[ \t]*["']?([^"'\s#]+)""", "\n".join(texts))][-1]
    holds = runtime_meaning({name: found}) == runtime_meaning({name: str(wanted)})
    return outcome(check, holds, wanted, found, ROLL_OUT)


def _file(path: str, wanted: str, evidence: Evidence) -> Check:
    """A file may hold a secret, so its text is never shown. Through the API an empty file looks like none."""
    check, same = f"file.{path}", "the manifest's text"
    if path not in evidence.files and path not in evidence.absent:
        return evidence.lacking(path).check(check, same)
    found = evidence.files.get(path, "").removeprefix("\ufeff")
    holds = found.removesuffix("\n") == wanted.removesuffix("\n")
    return outcome(check, holds, same, same if holds else "another text" if found else "no text", ROLL_OUT)
