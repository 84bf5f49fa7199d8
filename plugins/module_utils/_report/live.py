"""What the report reads from the guest. An error is recorded and never raised: a failed run needs its report most."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._core.options import check_options
from .._core.problems import Failure, Problems
from .._kube.client import Client
from .._kube.connection import CLUSTER_OPTIONS
from .._model.objects import Object
from .._model.resources import POD
from .._platform.choice import platform_of
from .usage import quota_usage

_HOLDING = "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName!="


@dataclass
class Live:
    """`projects` and `pods` are None if they were not read."""

    namespaces: list[str] = field(default_factory=list)
    projects: list[Object] | None = None
    pods: list[Object] | None = None
    projects_error: str = ""
    pods_error: str = ""
    version: str | None = None


def read_live(params: Mapping[str, Any]) -> Live:
    projects = params["projects"] if isinstance(params.get("projects"), list) else []
    named = (project.get("namespace") for project in projects if isinstance(project, Mapping))
    live = Live(list(dict.fromkeys(str(name) for name in named if name)))
    measured = params.get("acceptance") and params.get("hosted_cluster")
    if not (live.namespaces or params.get("nodes") or params.get("plans") or measured):
        return live
    try:
        guest = _guest(params, live)
    except Failure as failure:
        live.projects_error = live.pods_error = str(failure)
        return live
    try:
        live.projects = quota_usage(guest, live.namespaces) if live.namespaces else []
    except Failure as failure:
        live.projects_error = str(failure)
    try:
        live.pods = guest.find(POD, fields=_HOLDING) if params.get("nodes") else None
    except Failure as failure:
        live.pods_error = str(failure)
    return live


def _guest(params: Mapping[str, Any], live: Live) -> Client:
    """Notes the cluster's version on the way."""
    platform = params.get("platform")
    if platform is None:
        cluster, problems = params.get("hosted_cluster"), Problems()
        checked = check_options(CLUSTER_OPTIONS, cluster, "hosted_cluster", problems) if cluster else None
        problems.raise_errors()
        platform = platform_of({**params, "hosted_cluster": checked})
    live.version = platform.release
    return platform.client
