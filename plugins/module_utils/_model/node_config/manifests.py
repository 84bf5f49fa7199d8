"""Loads a pool's own MachineConfigs, Tuneds and ContainerRuntimeConfigs, and refuses what would go wrong upstream."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..._core.documents import load_documents, read_text
from ..._core.json_text import dump_json
from ..._core.options import check_options
from ..._core.problems import Problems, ValidationError, closest, suggest
from ..names import check_name
from ..objects import Object, name_of
from ..profile.fields import listed, written
from ..profile.kernel_args import Release
from .machine_config import MACHINE_CONFIG_KIND, MCO_VERSION, content_of
from .patch import TUNED_KIND
from .runtime import RUNTIME_CONFIG
from .spec import NodeConfigSpec

ROLE = "machineconfiguration.openshift.io/role"
API_VERSIONS = {MACHINE_CONFIG_KIND: MCO_VERSION, RUNTIME_CONFIG: MCO_VERSION, TUNED_KIND: "tuned.openshift.io/v1"}
_ELSEWHERE = {
    "KubeletConfig": (
        "a pool has one kubelet config, and a second would replace the first, CPU pinning included",
        "Move its settings to the profile's kubelet_config, or to allowed_unsafe_sysctls",
    ),
    "PerformanceProfile": ("that is the pool's profile", "Give it as the profile's src or definition"),
}
KEPT_OFFLINE = "kept offline"
_MOST_OBJECTS = 100


def _any(*keys: str) -> dict[str, dict[str, Any]]:
    return {key: {"type": "raw"} for key in keys}


def _mapping(options: dict[str, Any]) -> dict[str, Any]:
    return {"type": "dict", "options": options}


def _entries(options: dict[str, Any]) -> dict[str, Any]:
    return {"type": "list", "elements": "dict", "options": options}


_NAME = {"name": {"required": True}}
_FILE = {
    "path": {"required": True},
    "mode": {"type": "int"},
    "overwrite": {"type": "bool"},
    "contents": _mapping(_any("source", "compression", "verification", "httpHeaders")),
    **_any("append", "user", "group", "filesystem"),
}
_UNIT = {
    **_NAME,
    **{key: {"type": "bool"} for key in ("enabled", "enable", "mask")},
    "contents": {},
    "dropins": _entries({**_NAME, "contents": {}}),
}
_AT_FIRST_BOOT = ("disks", "filesystems", "raid", "luks", "directories", "links")
_VERSIONS = ["2.2.0", "3.0.0", "3.1.0", "3.2.0", "3.3.0", "3.4.0", "3.5.0"]
_IGNITION = {
    "ignition": {
        **_mapping(
            {"version": {"required": True, "choices": _VERSIONS}, **_any("config", "proxy", "security", "timeouts")}
        ),
        "required": True,
    },
    "storage": _mapping({"files": _entries(_FILE), **_any(*_AT_FIRST_BOOT)}),
    "systemd": _mapping({"units": _entries(_UNIT)}),
    **_any("passwd", "kernelArguments", "networkd"),
}
# HyperShift and the API server drop a field that they do not know without a word, so each is refused here.
_SPECS: dict[str, dict[str, Any]] = {
    MACHINE_CONFIG_KIND: {
        "config": _mapping(_IGNITION),
        "kernelArguments": {"type": "list", "elements": "str"},
        "extensions": {"type": "list", "elements": "str"},
        "kernelType": {"choices": ["", "default", "realtime", "64k-pages"]},
        "fips": {"type": "bool"},
        "osImageURL": {},
        "baseOSExtensionsContainerImage": {},
    },
    RUNTIME_CONFIG: {"containerRuntimeConfig": {"type": "dict", "required": True}, **_any("machineConfigPoolSelector")},
    TUNED_KIND: {
        "profile": _entries({**_NAME, "data": {"required": True}}),
        "recommend": _entries(
            {
                "profile": {"required": True},
                "priority": {"type": "int"},
                "operand": _mapping(
                    {
                        "debug": {"type": "bool"},
                        "verbosity": {"type": "int"},
                        "tunedConfig": _mapping({"reapply_sysctl": {"type": "bool"}}),
                    }
                ),
                **_any("match", "machineConfigLabels"),
            }
        ),
        **_any("managementState"),
    },
}
_KUBELET_FILES = ("/etc/kubernetes/kubelet.conf", "/etc/node-sizing-enabled.env")


@dataclass(frozen=True)
class Source:
    """One of the user's objects, with its types converted. `where` names it in a message."""

    where: str
    item: Object


def load_sources(spec: NodeConfigSpec, stored: list[Object] | None, problems: Problems) -> list[Source]:
    """`stored` are the objects that the pool has, or None if the cluster is not read."""
    sources: list[Source] = []
    for index, given in enumerate(spec.manifests):
        entry = dict(given)
        where = f"{spec.where}.manifests[{index}]"
        if entry["keep"] is not None:
            entry["definition"] = _kept(entry["keep"], stored, f"{where}.keep", problems)
            if not entry["definition"]:
                continue
        try:
            documents = list(_documents(entry, where))
        except ValidationError as refusal:
            problems.errors += refusal.problems
            continue
        if not documents:
            problems.error(where, entry["src"], "holds no object")
        if len(sources) + len(documents) > _MOST_OBJECTS:
            problems.error(where, entry["src"], f"takes the pool past the limit of {_MOST_OBJECTS} objects")
            return []
        sources += filter(None, (_source(document, where, entry["src"], problems) for document in documents))
    for (kind, name), count in Counter((one.item["kind"], name_of(one.item)) for one in sources).items():
        if count > 1:
            problems.error(f"{spec.where}.manifests", name, f"is the name of {count} {kind}s", "Keep one, or rename it")
    return sources


def _kept(name: str, stored: list[Object] | None, where: str, problems: Problems) -> list[Object]:
    found = [item for item in stored or () if name_of(item) == name]
    if stored is None:
        problems.warn(where, name, "is known only to the cluster, so it is left out here", code=KEPT_OFFLINE)
    elif not found:
        problems.error(where, name, "is not an object that this pool has", suggest(name, map(name_of, stored)))
    return found


def _documents(entry: Object, where: str) -> Iterator[Any]:
    """A ConfigMap, as HyperShift's documentation wraps these objects in, stands for what it holds."""
    given = entry["definition"]
    if entry["src"] is not None:
        given = read_text(os.path.expanduser(entry["src"]), where)
    elif not isinstance(given, str):
        given = dump_json({"kind": "List", "items": given if isinstance(given, list) else [given]}, where, default=str)
    for document in load_documents(given, where):
        texts = [text for key in ("config", "tuning") if isinstance(text := written(document, f"data.{key}"), str)]
        if texts and document.get("kind") == "ConfigMap":
            yield from (inner for text in texts for inner in load_documents(text, f"{where}: the ConfigMap's data"))
        else:
            yield document


def _source(document: Any, where: str, path: str | None, problems: Problems) -> Source | None:
    kind, name = written(document, "kind"), written(document, "metadata.name")
    if not (isinstance(kind, str) and isinstance(name, str)):
        reason = "has a document that is not a Kubernetes object with a kind and a metadata.name"
        problems.error(where, path, reason, "Start a title or other remark with '#'")
        return None
    if kind not in API_VERSIONS:
        meant = closest(kind, API_VERSIONS, 0.95)
        other = ("node_config takes MachineConfigs, Tuneds and ContainerRuntimeConfigs", "Apply it some other way")
        reason, remediation = _ELSEWHERE.get(kind, other)
        problems.error(where, path, f"has the {kind} {name}, but {reason}", f"Write {meant}" if meant else remediation)
        return None
    where, errors_before = f"{where} ({kind} {name})", len(problems.errors)
    check_name(name, f"{where}.metadata.name", problems, dots=True, longest=160)
    if document.get("apiVersion") != API_VERSIONS[kind]:
        reason = f"is not a version of {kind}"
        problems.error(f"{where}.apiVersion", document.get("apiVersion"), reason, f"Write {API_VERSIONS[kind]}")
    for key in document.keys() - {"apiVersion", "kind", "metadata", "spec", "status"}:
        problems.error(f"{where}.{key}", None, "is not a known key", "Check its indentation")
    if written(document, "spec.config") == {}:
        del document["spec"]["config"]
    spec = check_options(_SPECS[kind], document.get("spec"), f"{where}.spec", problems)
    metadata = {
        key: value for key in ("labels", "annotations") if isinstance(value := document["metadata"].get(key), dict)
    }
    item = {"apiVersion": API_VERSIONS[kind], "kind": kind, "metadata": {"name": name, **metadata}, "spec": _set(spec)}
    return Source(where, item) if len(problems.errors) == errors_before else None


def _set(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _set(one) for key, one in value.items() if one is not None}
    return [_set(one) for one in value] if isinstance(value, list) else value


def check_machine_config(
    source: Source, pool: str, in_place: bool, release: Release | None, problems: Problems
) -> None:
    """The Machine Config Operator's rules (pkg/controller/common/reconcile.go). HyperShift checks none of them."""
    item, where = source.item, f"{source.where}.spec"
    if (item["metadata"].get("labels") or {}).get(ROLE) == "master" and pool != "master":
        reason = f"has the role master, so it was written for the control plane, and here it would go to {pool}"
        problems.error(source.where, None, reason, "Leave it out, or take that label off if it is meant for this pool")
    if written(item, "spec.config.ignition.version") == "3.5.0" and release and release < (4, 19):
        problems.error(f"{where}.config.ignition.version", "3.5.0", "needs OpenShift 4.19 or later", "Write 3.2.0")
    files = listed(item, "spec.config.storage.files")
    for file in files:
        _check_file(file, f"{where}.config.storage.files", problems)
    units = listed(item, "spec.config.systemd.units")
    for name, count in Counter([file["path"] for file in files] + [unit["name"] for unit in units]).items():
        if count > 1:
            problems.error(f"{where}.config", name, f"is given {count} times, which Ignition refuses", "Keep one")
    fixed = [f"config.storage.{key}" for key in _AT_FIRST_BOOT] + [
        "config.passwd.groups",
        "config.kernelArguments",
        "fips",
    ]
    refused = [path for path in fixed if written(item["spec"], path)]
    if any(user.get("name") != "core" for user in listed(item, "spec.config.passwd.users")):
        refused.append("config.passwd.users")
    for path in refused if in_place else ():
        reason = "cannot change on a node that is updated in place, so the Machine Config Operator would refuse it"
        remediation = "Use spec.kernelArguments" if path.endswith("Arguments") else "Have a systemd unit do it instead"
        problems.error(f"{where}.{path}", None, reason, "FIPS is chosen at install" if path == "fips" else remediation)


def _check_file(file: Object, where: str, problems: Problems) -> None:
    path, mode = file["path"], file.get("mode", 0o644)
    if not path.startswith("/") or os.path.normpath(path) != path:
        problems.error(where, path, "is not a plain absolute path, which Ignition refuses")
    elif path in _KUBELET_FILES:
        reason, remediation = _ELSEWHERE["KubeletConfig"]
        problems.error(where, path, f"is part of the kubelet config, but {reason}", remediation)
    if file.get("append"):
        problems.error(where, path, "has append, which the Machine Config Operator refuses", "Write the whole file")
    if content_of(file) is None:
        reason = "has contents that are not a valid data URL, and the Machine Config Operator reads no other source"
        problems.error(where, path, reason, "Write data:;base64, and then the encoded file")
    if not 0 <= mode <= 0o7777:
        problems.error(where, path, f"has the mode {mode}, which is no file mode", "Write 420 for rw-r--r--")
    elif mode in (600, 640, 644, 700, 750, 755):
        reason = f"has the decimal mode {mode}, which is {mode:o} in octal"
        problems.warn(where, path, reason, f"Write {int(str(mode), 8)} if you meant 0{mode}")
