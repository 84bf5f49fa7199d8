"""Writes the pools' manifests to a folder for GitOps, byte for byte the same on each run."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .._core.documents import dump_document
from .._core.problems import Failure
from .._core.task import Params, Task
from .._model.names import check_name
from .._model.node_config.manifests import KEPT_OFFLINE
from .._model.objects import Object
from .._platform.hosted.manifests import hosted_manifests
from .._platform.hosted.ports import POLICY
from .._platform.ownership import release
from .._platform.standalone.cluster import Standalone
from .._platform.standalone.manifests import read_worker_sets, standalone_manifests
from .._platform.target import Target
from .._stages.base import Context

_HEADER = "# Written by cnf.tuning from the site file. Edits here are overwritten.\n"


def plan_manifests(task: Context, params: Params, targets: list[Target]) -> list[str]:
    cluster, namespace = params["cluster_name"], params["cluster_namespace"]
    if not cluster:
        task.problems.error("cnf_cluster", None, "is required to write manifests")
        return []
    check_name(namespace, "cnf_cluster.namespace", task.problems)
    if not check_name(cluster, "cnf_cluster.name", task.problems, dots=True, longest=253):
        return []
    for kept in (one for one in task.problems.warnings if one.code == KEPT_OFFLINE):
        reason = "is known only to the cluster, so the pool's manifests would lack it"
        task.problems.error(kept.subject, kept.value, reason, "Save the object to a file, and give that as src")
    workers = read_worker_sets(params["worker_machine_set"])
    folder = Path(params["dest"]) / cluster
    texts = {
        folder / f"{item['kind'].lower()}-{item['metadata']['name']}.yaml": _HEADER + dump_document(item)
        for target in targets
        for item in manifests_of(task, target, cluster, namespace, workers)
    }
    for path, text in texts.items():
        _plan_file(task, path, text)
    for path in sorted(set(folder.glob("*.yaml")) - texts.keys()):
        if (read_file(path) or "").startswith(_HEADER):
            reason = "is no longer in the site. It stays, since GitOps would delete its object"
            task.problems.warn("cnf_manifest_dir", str(path), reason, "Remove the file if that is what you want")
    return sorted(map(str, texts))


def manifests_of(
    task: Context, target: Target, cluster: str, namespace: str, workers: Sequence[Object] = ()
) -> list[Object]:
    """Without our ownership records: these objects belong to whatever applies them."""
    if isinstance(task.platform, Standalone):
        objects = standalone_manifests(task.problems, target, cluster, list(workers))
    else:
        objects = hosted_manifests(task, target, cluster, namespace)
    for item in objects:
        release(item)
        item["metadata"] = {key: value for key, value in item["metadata"].items() if value}
    return objects


def read_file(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Failure(f"Cannot read {path}: {error.strerror}.") from None


def _plan_file(task: Task, path: Path, text: str) -> None:
    present = read_file(path)
    if present is not None and not present.startswith(_HEADER):
        task.problems.error("cnf_manifest_dir", str(path), "was not written by cnf.tuning", "Move it away first")
    elif present != text:
        if present and present.count(POLICY) != text.count(POLICY):
            task.problems.warn("cnf_manifest_dir", str(path), f"changes a {POLICY}, so applying it replaces the nodes")
        before = None if present is None else {"text": present}
        task.plan.add(str(path), before, {"text": text}, lambda: write_file(path, text))


def write_file(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".cnf-tuning-") as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(text.encode())
            os.replace(draft, path)
    except OSError as error:
        raise Failure(f"Cannot write {path}: {error.strerror}.") from None
