"""Works out how each chart and kustomization is to be rendered. The action of workload_render then renders them."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from typing import Any

from ..._core.documents import dump_document, read_text
from ..._core.options import check_entries
from ..._core.plan import in_parallel
from ..._core.problems import Failure, Problems
from ..._core.task import Params
from ..._kube.answers import API_GROUPS, API_RESOURCES, Expected
from ..._kube.client import ApiError, Client
from ..._model.objects import Object
from ..._model.profile.kernel_args import parse_release
from ..._model.resources import group_path
from ..._model.workload.entries import WORKLOAD_OPTIONS
from ..._model.workload.generated import fingerprint
from ..base import Context

_VERSION = Expected("a version", lambda answer: isinstance(answer.get("gitVersion"), str))
_DISCOVERY_SECONDS = 5
_KUBERNETES_AHEAD = 13  # OpenShift 4.20 has Kubernetes 1.33
# Those of every OpenShift cluster that charts ask for. Helm knows Kubernetes' own.
_OPENSHIFT_APIS = {
    "k8s.cni.cncf.io/v1": ["NetworkAttachmentDefinition"],
    "monitoring.coreos.com/v1": ["PodMonitor", "PrometheusRule", "ServiceMonitor"],
    "route.openshift.io/v1": ["Route"],
    "security.openshift.io/v1": ["SecurityContextConstraints"],
}


def plan_rendering(ctx: Context, params: Params) -> Mapping[str, Any]:
    """An entry that is not valid is left out, for the module that is given the workloads to report."""
    sources: Object = {}
    for _path, entry in check_entries(WORKLOAD_OPTIONS, params["workloads"], "workloads", Problems()):
        try:
            if entry["helm"]:
                sources[entry["name"]] = _chart(entry, entry["helm"])
            elif entry["kustomize"]:
                sources[entry["name"]] = {"folder": _absolute(entry["kustomize"])}
        except Failure as failure:
            sources[entry["name"]] = {"error": str(failure)}
    if not any("arguments" in source for source in sources.values()):
        return {"sources": sources}
    return {"sources": sources, **(_offline(params["release"]) if params["offline"] else _capabilities(ctx.client))}


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _chart(entry: Object, helm: Object) -> Object:
    chart, release, hint = helm["chart"], helm["release"] or entry["name"], ""
    if not isinstance(helm["values"] or {}, dict):
        raise Failure("values must be a mapping. Give a file's path as values_files")
    if not helm["repository"] and "://" not in chart:
        if os.path.exists(_absolute(chart)):
            chart = _absolute(chart)
        else:  # it can still name a repository that helm knows
            hint = f"There is no file or folder {_absolute(chart)}"
    files = [_absolute(path) for path in helm["values_files"]]
    return {
        "arguments": {
            "release_name": _argument(release),
            "release_namespace": _argument(entry["namespace"]),
            "chart_ref": _argument(chart),
            "chart_repo_url": helm["repository"] and _argument(helm["repository"]),
            "chart_version": helm["version"] and _argument(helm["version"]),
            # Helm reads this option as a line of CSV.
            "values_files": [_argument('"{}"'.format(path.replace('"', '""'))) for path in files],
            "include_crds": True,
            "plain_http": helm["plain_http"],
        },
        # helm_template would leave these in a temporary file, spelt so that Helm reads "08" as a number.
        "values": dump_document(helm["values"] or {}),
        "digest": fingerprint([helm["values"], [read_text(path, "values_files") for path in files]]),
        "hint": hint,
    }


def _argument(text: str) -> str:
    """helm_template joins its options into one command line, which Ansible splits and expands variables in."""
    if text.startswith("-") or os.path.expandvars(text) != text:
        raise Failure("a name, path or address must not start with '-' or hold the name of a variable after a '$'")
    return shlex.quote(text)


def _capabilities(guest: Client) -> Object:
    groups = guest.json("GET", "/apis", expect=API_GROUPS)["groups"] or []
    versions = ["v1", *(version["groupVersion"] for group in groups for version in group["versions"])]

    def kinds(version: str) -> list[str]:
        try:
            answer = guest.json("GET", group_path(version), expect=API_RESOURCES, retry_timeout=_DISCOVERY_SECONDS)
        except ApiError as error:
            # Like Helm, go on without an aggregated API that is down.
            if error.status not in (404, 503):
                raise
            return []
        return [entry["kind"] for entry in answer["resources"] or [] if "/" not in entry["name"]]

    return {
        "kube_version": guest.json("GET", "/version", expect=_VERSION)["gitVersion"],
        "api_versions": _spelt_for_helm(dict(zip(versions, in_parallel(kinds, versions)))),
    }


def _offline(given: str | None) -> Object:
    release = parse_release(given)
    version = f"v1.{release[1] + _KUBERNETES_AHEAD}.0" if release and release[0] == 4 else None
    assumed = f"Kubernetes {version}" if version else "helm's own Kubernetes version, since cnf_release gives none,"
    return {
        "kube_version": version,
        "api_versions": _spelt_for_helm(_OPENSHIFT_APIS),
        "assumed": f"was rendered offline, for {assumed} and OpenShift's usual APIs. A deploy asks the cluster",
    }


def _spelt_for_helm(kinds: Mapping[str, list[str]]) -> list[str]:
    return [name for version, own in kinds.items() for name in (version, *(f"{version}/{kind}" for kind in own))]
