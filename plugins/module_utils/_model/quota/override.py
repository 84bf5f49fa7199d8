"""Checks the ClusterResourceOverride's settings offline, and against the projects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._core.options import check_options
from ..._core.problems import Problems
from ..operators import OLM_OPTIONS, Operator, check_operator
from .arithmetic import CPU_LIMIT, CPU_REQUEST, FIELDS, MEMORY_REQUEST, memory_percent
from .projects import NO_CNF_OVERCOMMIT, ProjectSpec, check_tenant_namespace
from .ratio_checks import check_project

OVERRIDE_OPTIONS: dict[str, dict[str, Any]] = {
    **{option: {"type": "int"} for option in FIELDS},
    "opt_in": {"type": "list", "elements": "str", "default": []},
    "opt_out": {"type": "list", "elements": "str", "default": []},
    "replicas": {"type": "int"},
    "adopt": {"type": "bool", "default": False},
    "namespace": {"type": "str", "default": "clusterresourceoverride-operator"},
    **OLM_OPTIONS,
}
_PACKAGE = "clusterresourceoverride"
MOST_CPU_PERCENT = 100000


@dataclass(frozen=True)
class OverrideSettings:
    prefix: str  # leads each variable in a message
    operator: Operator
    percents: dict[str, int]  # under the resource's own field names
    opt_in: list[str]
    opt_out: list[str]
    replicas: int | None
    adopt: bool


def check_override(
    value: Any, projects: Sequence[ProjectSpec], where: str, problems: Problems, state: str = "present"
) -> OverrideSettings | None:
    """None if no override is wanted, or if the value has an error."""
    if value is None or value == {}:
        return None
    errors_before = len(problems.errors)
    options = check_options(OVERRIDE_OPTIONS, value, where, problems)
    if options is None:
        return None
    prefix = f"{where}." if where else ""
    percents = check_percents(options, prefix, problems)
    operator = check_operator({**options, "package": _PACKAGE, "where": where}, problems)
    own = {key: options[key] for key in ("opt_in", "opt_out", "replicas", "adopt")}
    settings = OverrideSettings(prefix, operator, percents, **own)
    if settings.replicas is not None and settings.replicas < 1:
        problems.error(f"{prefix}replicas", settings.replicas, "would leave opted-in namespaces unable to start pods")
    _check_namespaces(settings, projects, problems)
    if state == "present" and all(options[option] is None for option in FIELDS):
        problems.error(where or "options", None, "no ratio is set", f"Set one of {', '.join(FIELDS)}")
    if len(problems.errors) > errors_before:
        return None
    if state == "present":
        _advise(settings, problems)
        for project in projects:
            if project.overcommit:
                check_project(settings.percents, project, [], problems.error, problems)
    return settings


def check_percents(given: Mapping[str, Any], prefix: str, problems: Problems) -> dict[str, int]:
    """From whole numbers under the options' names."""
    percents = {}
    for option, field in FIELDS.items():
        percent, most = given.get(option), MOST_CPU_PERCENT if field == CPU_LIMIT else 100
        if percent is not None and not (0 if field == CPU_LIMIT else 1) <= percent <= most:
            problems.error(prefix + option, percent, f"must be from 1 to {most}", "Leave it out to turn that step off")
        elif percent:
            percents[field] = percent
    return percents


def _check_namespaces(settings: OverrideSettings, projects: Sequence[ProjectSpec], problems: Problems) -> None:
    by_name = {project.namespace: project for project in projects}
    for option in ("opt_in", "opt_out"):
        for name in getattr(settings, option):
            where, project = settings.prefix + option, by_name.get(name)
            if not name:
                problems.error(where, name, "is not a namespace's name")
            elif option == "opt_out":
                if name in settings.opt_in or (project and project.overcommit):
                    problems.error(where, name, "is opted in as well", "Keep one of the two")
            elif project and project.tier == "cnf":
                problems.error(where, name, NO_CNF_OVERCOMMIT, "Leave it out")
            elif project:
                problems.error(where, name, "is one of the projects", f"Set {project.where}.overcommit instead")
            else:
                check_tenant_namespace(name, where, problems)
    home = settings.operator.namespace
    if home in settings.opt_in or (home in by_name and by_name[home].overcommit):
        reason = "is opted in, so the webhook's pods could not start while it is down"
        problems.error(f"{settings.prefix}namespace", home, reason, "Leave it out of the opt-ins")


def _advise(settings: OverrideSettings, problems: Problems) -> None:
    percents, prefix = settings.percents, settings.prefix
    memory = percents.get(MEMORY_REQUEST)
    if memory and memory_percent(memory) != memory:
        reason = f"acts as {memory_percent(memory)}, through the webhook's rounding"
        problems.warn(f"{prefix}memory_request_to_limit_percent", memory, reason)
    if CPU_LIMIT in percents and CPU_REQUEST not in percents:
        reason = "can put a CPU limit below the pod's own request, which makes the pod invalid"
        remediation = "Set cpu_request_to_limit_percent too"
        problems.warn(f"{prefix}limit_cpu_to_memory_percent", percents[CPU_LIMIT], reason, remediation)
