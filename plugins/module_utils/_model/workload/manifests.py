"""Loads a workload's manifests, and makes them what will be applied: labelled as ours, and placed on the pool."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Iterator
from typing import Any

from ..._core.documents import load_documents, read_text
from ..._core.json_text import dump_json
from ..._core.problems import Problems, ValidationError, closest
from ..._core.words import some
from ..names import LAST_APPLIED
from ..objects import Object, name_of, shown
from .ownership import WORKLOAD_LABEL, owner_labels
from .spec import WorkloadSpec
from .templates import dig, is_core, pod_of, shape_errors, text_errors, title_of

HIDDEN = "(hidden)"
_MOST_OBJECTS = 500
_KIND = re.compile("[A-Z][A-Za-z0-9]*")
_NEARLY = 0.8
# `helm template` also prints the hooks for tests, deletions and rollbacks.
_DEPLOY_HOOK = re.compile("(pre|post)-(install|upgrade)", re.IGNORECASE)
_SECRET_SECTIONS = ("data", "stringData")
_SECRET_FIELDS = ("apiVersion", "kind", "metadata", "type", "immutable", "status", *_SECRET_SECTIONS)
_NEEDS_POD = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob")
# For the manifests that are shown offline. When they are applied, the server says which kinds are cluster-wide.
_CLUSTER_WIDE = ("Namespace", "ClusterRole", "ClusterRoleBinding", "PriorityClass", "SecurityContextConstraints")


def load_manifests(entry: WorkloadSpec, src: list[str] | None, definition: Any, problems: Problems) -> list[Any]:
    """The documents of `src` or `definition`."""
    where = f"{entry.where}.{'src' if src else 'definition'}"
    documents = []
    for source in src or [definition]:
        try:
            if src:
                path = os.path.abspath(os.path.expanduser(source))
                documents += load_documents(read_text(path, where), f"{where} ({path})", warnings=problems.warnings)
            elif isinstance(source, str):
                documents += load_documents(source, where, warnings=problems.warnings)
            else:
                listing = {"kind": "List", "items": source if isinstance(source, list) else [source]}
                documents += load_documents(dump_json(listing, where, default=str), where)
        except ValidationError as refusal:
            problems.errors += refusal.problems
    if len(documents) > _MOST_OBJECTS:
        problems.error(where, None, f"has {len(documents)} objects", f"Give a workload at most {_MOST_OBJECTS}")
        return []
    return documents


def prepare_manifests(documents: list[Any], entry: WorkloadSpec, problems: Problems) -> list[Object]:
    """The valid ones. No message shows a document, since it may be a Secret."""
    prepared = []
    for number, document in enumerate(map(_without_nulls, documents), 1):
        identity = (dig(document, "apiVersion"), dig(document, "kind"), dig(document, "metadata", "name"))
        if not all(isinstance(part, str) and part for part in identity):
            reason = f"document {number} is not a Kubernetes object with apiVersion, kind and metadata.name as text"
            problems.error(entry.where, entry.name, reason, "Start a title or other remark with '#'")
            continue
        hooks = dig(document, "metadata", "annotations", "helm.sh/hook")
        if hooks is not None and not _DEPLOY_HOOK.search(str(hooks)):
            reason = f"{title_of(document)} is left out, since Helm installs no '{hooks}' hook either"
            problems.warn(entry.where, entry.name, reason, "Take it out of the manifests")
            continue
        errors = list(dict.fromkeys(_errors(document, entry)))
        for error in errors:
            problems.error(entry.where, entry.name, f"{title_of(document)}: {error}")
        if not errors:
            prepared.append(_prepared(document, entry))
    return prepared


def masked(item: Object, unlike: Object | None = None) -> Object:
    """An object as it may be shown. The Secret's values that differ from those of `unlike` are marked as changed."""
    item = _bare(item)
    if is_core(item, "Secret") and "data" in item:
        before = item["data"] if unlike is None else unlike.get("data") or {}
        item["data"] = {
            key: HIDDEN if before.get(key) == value else "(hidden, changed)" for key, value in item["data"].items()
        }
    return item


def _bare(item: Object) -> Object:
    """Without what the server adds, and without kubectl's copy of the whole object."""
    item = shown(item)
    annotations = {key: text for key, text in item["metadata"].pop("annotations", {}).items() if key != LAST_APPLIED}
    item["metadata"].update({"annotations": annotations} if annotations else {})
    return item


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


def _errors(manifest: Object, entry: WorkloadSpec) -> Iterator[str]:
    namespace = name_of(manifest) if is_core(manifest, "Namespace") else manifest["metadata"].get("namespace")
    if namespace not in (None, "", entry.namespace):
        yield f"belongs to the namespace {namespace}, not to {entry.namespace}. Give it a workload of its own"
    meant = closest(manifest["kind"], ("Pod", "Secret", "Namespace", *_NEEDS_POD), cutoff=1) or manifest["kind"]
    if meant != manifest["kind"] or not _KIND.fullmatch(meant):
        yield "its kind must be spelt as Kubernetes does, as in ConfigMap or Deployment"
    # The groups of custom kinds have a dot.
    if "." not in manifest["apiVersion"] and closest(manifest["kind"], ["Secret"], _NEARLY):
        yield from _secret_errors(manifest)
    pod = pod_of(manifest)
    if pod is not manifest:
        yield from text_errors(manifest["metadata"], "its")
    if pod:
        yield from shape_errors(manifest, pod)
    elif manifest["kind"] in _NEEDS_POD and manifest["apiVersion"] in ("apps/v1", "batch/v1"):
        yield "has no pod template with containers. Check its indentation and letter case"


def _secret_errors(secret: Object) -> Iterator[str]:
    """Values are hidden only where a Secret keeps them, so one that is miswritten must get no further."""
    if not is_core(secret, "Secret"):
        yield "a Secret has apiVersion: v1 and kind: Secret"
    misplaced = [key for key in secret if key not in _SECRET_FIELDS]
    misplaced += [f"metadata.{key}" for key in _SECRET_SECTIONS if key in secret["metadata"]]
    if misplaced:
        yield f"a Secret has no {some(misplaced)}. Check the spelling and indentation of data and stringData"
    for section in _SECRET_SECTIONS:
        values = secret.get(section, {})
        if not isinstance(values, dict) or not all(isinstance(value, str) for value in values.values()):
            yield f"{section} must map keys to text, so put the values in quotes"
            continue
        for key, value in values.items() if section == "data" else ():
            try:
                base64.b64decode("".join(value.split()), validate=True)
            except ValueError:
                yield f"data.{key} is not base64. Put plain text under stringData"


def _prepared(document: Object, entry: WorkloadSpec) -> Object:
    manifest = _bare(document)
    metadata = manifest["metadata"]
    metadata.pop("namespace", None)
    if is_core(manifest, "Namespace"):
        return manifest
    if manifest["kind"] not in _CLUSTER_WIDE:
        metadata["namespace"] = entry.namespace
    metadata["labels"] = {**metadata.get("labels", {}), **owner_labels(entry)}
    if is_core(manifest, "Secret"):
        # The server keeps only `data`, so only that can be compared with what it has.
        encoded = {
            key: base64.b64encode(text.encode()).decode() for key, text in manifest.pop("stringData", {}).items()
        }
        manifest["data"] = {**{key: "".join(text.split()) for key, text in manifest.get("data", {}).items()}, **encoded}
    pod = pod_of(manifest)
    if pod:
        _place(pod, entry)
    return manifest


def _place(pod: Object, entry: WorkloadSpec) -> None:
    """A selector that names another pool is left as it is, for the prediction to refuse."""
    pod.setdefault("metadata", {}).setdefault("labels", {})[WORKLOAD_LABEL] = entry.name
    spec = pod["spec"]
    spec["nodeSelector"] = {**entry.plan["node_selector"], **spec.get("nodeSelector", {})}
    for taint in entry.plan.get("taints") or []:
        toleration = {"key": taint["key"], "operator": "Exists", "effect": taint["effect"]}
        if toleration not in spec.setdefault("tolerations", []):
            spec["tolerations"].append(toleration)
