"""The options of `helm`, and the manifests of a chart or a kustomization once it has been rendered."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from ..._core.documents import load_documents
from ..._core.problems import Problems, ValidationError
from ..objects import Object
from .custom import defined_by, without_repeated_crds
from .hooks import DEPLOY_EVENTS, annotated
from .manifests import prepare_manifests
from .spec import Chart, WorkloadSpec
from .templates import dig

HELM_OPTIONS: dict[str, dict[str, Any]] = {
    "chart": {"required": True},
    "repository": {},
    "version": {},
    "release": {},
    "values": {"type": "raw"},  # the check of a mapping would quote it, passwords and all
    "values_files": {"type": "list", "elements": "path", "default": []},
    "plain_http": {"type": "bool", "default": False},
    "wait": {"type": "bool", "default": True},
}
_MOST_MEBIBYTES = 16
_MOST_OBJECTS = 2000
_RENDER_FIRST = (
    "Use the collection's playbooks or its role workload, plan or preflight, which render it. "
    "In a task of your own, run cnf.tuning.workload_render first, and pass its result as the option rendered"
)


def with_rendered(
    workload: WorkloadSpec, helm: Object | None, results: Any, crds: set[str], problems: Problems
) -> WorkloadSpec:
    """`results` is what workload_render returns. `crds` collects those of the site's charts."""
    rendered = dig(results, workload.name) or dig(results, "*")
    where = f"{workload.where}.{'helm' if helm else 'kustomize'}"
    if dig(rendered, "error"):
        problems.error(where, None, f"cannot be rendered: {rendered['error']}")
        return workload
    if not dig(rendered, "texts"):
        problems.error(where, None, "has not been rendered", _RENDER_FIRST)
        return workload
    if rendered.get("warning"):
        problems.warn(where, None, rendered["warning"])
    texts, earlier = rendered["texts"], set(crds)
    first = _manifests(workload, texts[0], bool(helm), where, problems)
    if not helm:
        return replace(workload, manifests=first, rendered=True)
    second = first = without_repeated_crds(first, crds)
    if first and texts[1:]:
        second = without_repeated_crds(_manifests(workload, texts[1], True, where, Problems()), earlier)
    if [(one["kind"], *one) for one in first] != [(one["kind"], *one) for one in second]:
        problems.error(where, None, "renders other objects each time", "Set the values that it chooses at random")
    chart = Chart(second, rendered.get("values", ""), helm["wait"])
    return replace(workload, manifests=first, rendered=True, chart=chart)


def apis_of_crds(text: str) -> list[str]:
    """What the crds/ folders of a rendered chart add to `.Capabilities.APIVersions`."""
    files = [file for file in re.split("(?m)^# Source: ", text) if re.match(r"(?!\S*/templates/)\S*crds/", file)]
    bodies = (file.partition("\n")[2] for file in files)
    documents = [one for body in bodies for one in load_documents(body, "crds/", False, [], _MOST_MEBIBYTES)]
    kinds = [kind for one in documents if dig(one, "kind") for kind in defined_by(one)]
    return [name for kind in kinds for name in (kind.api_version, f"{kind.api_version}/{kind.kind}")]


def _manifests(workload: WorkloadSpec, text: str, helm: bool, where: str, problems: Problems) -> list[Object]:
    try:
        documents = load_documents(text, f"{where} (as rendered)", False, problems.warnings, _MOST_MEBIBYTES)
    except ValidationError as refusal:
        problems.errors += refusal.problems
        return []
    if len(documents) > _MOST_OBJECTS:
        problems.error(where, None, f"has {len(documents)} objects", f"Give a workload at most {_MOST_OBJECTS}")
        return []
    deployed = []
    for document in filter(None, documents):
        events = annotated(document, "hook") if helm else set()
        if events and (prefix := dig(document, "metadata", "generateName")):
            document["metadata"].setdefault("name", str(prefix).rstrip("-."))
        if events & {"pre-delete", "post-delete"}:
            title = f"{document.get('kind')} {dig(document, 'metadata', 'name')}"
            problems.warn(where, None, f"{title} is a delete hook, which a teardown does not run")
        if not events or events & DEPLOY_EVENTS:
            deployed.append(document)
    return prepare_manifests(deployed, workload, problems)
