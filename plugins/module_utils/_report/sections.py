"""Judges each task's result. A result may be missing, skipped or failed, and none of those counts as passed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._core.quantity import parse_quantity
from .._core.words import counted, some
from .._model.objects import Object
from .live import Live
from .words import as_text

_NODE_FIELDS = (
    "name",
    "pool",
    "status",
    "checks",
    "topology",
    "hugepages",
    "allocatable",
    "assignments",
    "assignments_known",
)
_CFS_FIELDS = (
    *("node", "namespace", "pod", "container", "verdict"),
    *("limit_millicores", "effective_millicores", "cause", "mend"),
)
_CFS_STATUS = {"ok": "ok", "unenforced": "failed", "too_tight": "failed", "pinned_with_quota": "warning"}
_WORKLOAD_FIELDS = ("name", "namespace", "pool", "ready", "missing", "prediction", "pods")
_SPREAD = "Give the flavor's aggregate more hosts. On a standalone cluster, set server_group_policy: anti-affinity"
_FIELDS_SHOWN = 12
_PREDICTION_SEVERITY = {"error": "failed", "warning": "warning"}


@dataclass
class Section:
    note: str = ""
    looked: bool = True
    items: list[Object] = field(default_factory=list)
    findings: list[Object] = field(default_factory=list)

    def add(self, severity: str, check: str, subject: Any, message: Any, remediation: Any = None) -> None:
        texts = {"check": check, "subject": subject, "message": message, "mend": remediation}
        self.findings.append({"severity": severity, **{key: str(text or "") for key, text in texts.items()}})

    @property
    def status(self) -> str:
        severities = {found["severity"] for found in self.findings}
        worst = next((severity for severity in ("failed", "unknown") if severity in severities), None)
        return worst or ("ok" if self.looked else "not_checked")


def run_section(failure: Any) -> Section:
    if not failure:
        return Section("No task failed")
    failure = failure if isinstance(failure, Mapping) else {"message": failure}
    section = Section("A task failed")
    section.add("failed", "task", failure.get("task") or "unnamed task", as_text(failure.get("message") or "It failed"))
    return section


def drift_section(drift: Any) -> Section:
    if not isinstance(drift, list):
        return Section("This run did not look", looked=False)
    entries = [change if isinstance(change, Mapping) else {"subject": change} for change in drift]
    known = [found for found in entries if not found.get("unknown")]
    otherwise = "Not all was compared" if entries else "Same as the site"
    section = Section(counted(len(known), "difference") if known else otherwise)
    for found in entries:
        if found.get("unknown"):
            section.add("unknown", "drift", found.get("subject"), "Could not be compared with the site")
            continue
        fields = [_difference(**field) for field in found.get("fields") or []]
        message = some(fields, _FIELDS_SHOWN, "; ") or "Differs from the site"
        section.add("failed", "drift", found.get("subject"), message, "Run deploy_cnf.yml, or change the site")
    return section


def _difference(field: str, wanted: str, found: str) -> str:
    return f"{field}: wanted {wanted}, found {found}" if field else f"Wanted {wanted}, found {found}"


def nodes_section(result: Any) -> Section:
    section = _opened(result, "nodes", _NODE_FIELDS, "node")
    for node in section.items:
        errors = [check for check in node["checks"] or [] if check["status"] != "ok"]
        for check in errors:
            severity = check["status"] if check["status"] in ("failed", "warning") else "unknown"
            message = f"Expected {as_text(check.get('expected'))}, found {as_text(check.get('found'))}"
            message = f"Could not look: {as_text(check.get('found'))}" if severity == "unknown" else message
            section.add(severity, check["check"], node["name"], message, check.get("mend"))
        if node["status"] != "ok" and not any(check["status"] == node["status"] for check in errors):
            section.add("failed" if node["status"] == "failed" else "unknown", "node", node["name"], "Did not pass")
    for found in _listed(result, "findings"):
        if not found.get("node"):
            message = f"Expected {found.get('expected')}, found {found.get('found')}"
            section.add("failed", found["check"], f"pool {found.get('pool')}", message, found.get("mend"))
    if section.items:
        passed = sum(node["status"] == "ok" for node in section.items)
        section.note = f"{passed} of {counted(len(section.items), 'node')} passed"
    return _closed(section, result)


def note_shared_hypervisors(section: Section, pool: Object) -> None:
    for host in dict.fromkeys(node["hypervisor"] for node in pool["nodes"]):
        names = [node["name"] for node in pool["nodes"] if node["hypervisor"] == host]
        if host and len(names) > 1:
            lost = f"{len(names)} of the pool's {len(pool['nodes'])} nodes"
            message = f"{some(names)} share the hypervisor {host}, so its failure takes {lost}"
            remediation = _SPREAD
            section.add("warning", "hypervisor", f"pool {pool['name']}", message, remediation)


def cfs_section(result: Any) -> Section:
    section = _opened(result, "containers", _CFS_FIELDS, "container")
    for container in section.items:
        if container["verdict"] != "ok":
            message = container["cause"] or container["verdict"]
            section.add(
                container_status(container),
                container["verdict"],
                container_title(container),
                message,
                container["mend"],
            )
    for lost in _listed(result, "unreachable_nodes"):
        section.add("unknown", "unreachable", lost["node"], lost["reason"])
    if section.items:
        passed = sum(container["verdict"] == "ok" for container in section.items)
        section.note = f"{passed} of {counted(len(section.items), 'container')} passed"
    return _closed(section, result)


def container_status(container: Object) -> str:
    return _CFS_STATUS.get(container["verdict"], "unknown")


def container_title(container: Object) -> str:
    return f"{container['namespace']}/{container['pod']}/{container['container']}"


def workloads_section(result: Any) -> Section:
    section = _opened(result, "workloads", _WORKLOAD_FIELDS, "workload")
    for workload in section.items:
        subject = f"{workload['namespace']}/{workload['name']}"
        for found in (workload["prediction"] or {}).get("findings") or []:
            # A prediction that could not be made is settled by the pods that run.
            if found["severity"] in _PREDICTION_SEVERITY:
                message = f"{found['subject']}: {found['reason']}"
                section.add(_PREDICTION_SEVERITY[found["severity"]], found["check"], subject, message, found["mend"])
        if not workload["ready"]:
            section.add("failed", "ready", subject, "; ".join(workload["missing"] or ["Not ready"]))
    if section.items:
        ready = sum(bool(workload["ready"]) for workload in section.items)
        section.note = f"{ready} of {counted(len(section.items), 'workload')} ready"
    return _closed(section, result)


def quota_section(live: Live) -> Section:
    if not live.namespaces:
        return Section("No project was named", looked=False)
    if live.projects is None:
        section = Section("Could not be read")
        section.add("unknown", "quota", ", ".join(live.namespaces), f"Quota use was not read: {live.projects_error}")
        return section
    section = Section(counted(len(live.projects), "project"), items=live.projects)
    for project in live.projects:
        if not project["quotas"]:
            section.add("failed", "quota", project["namespace"], "Has no quota", "Run deploy_cnf.yml")
        elif not any(quota["hard"] for quota in project["quotas"]):
            remediation = "Verify again. If it stays so, look at the guest's kube-controller-manager"
            section.add("unknown", "quota", project["namespace"], "None of its quotas is counted yet", remediation)
        for quota in project["quotas"]:
            for key, hard in quota["hard"].items():
                used = (quota["used"] or {}).get(key)
                if used is not None and parse_quantity(used) > parse_quantity(hard):
                    message = f"Uses {used} of {key}, over its quota of {hard}, so new pods are refused"
                    section.add("warning", "quota", project["namespace"], message, "Raise the quota, or use less")
    return section


def _listed(result: Any, key: str) -> list[Object]:
    return result.get(key) or [] if isinstance(result, Mapping) else []


def _opened(result: Any, key: str, fields: tuple[str, ...], noun: str) -> Section:
    listed = result.get(key) if isinstance(result, Mapping) else result
    if not isinstance(listed, list):
        return Section("This run did not look", looked=False)
    items = [{name: item.get(name) for name in fields} for item in listed]
    return Section(f"There was no {noun} to look at", looked=bool(items), items=items)


def _closed(section: Section, result: Any) -> Section:
    """A task that failed for a reason that its items do not show still fails its section.

    One that could not reach its host has tried to look, so its section is unknown.
    """
    task = result if isinstance(result, Mapping) else {}
    if task.get("unreachable"):
        section.add("unknown", "task", "the check", f"Could not look: {as_text(task.get('msg') or 'no connection')}")
    elif task.get("failed") and section.status != "failed":
        section.add("failed", "task", "the check", as_text(task.get("msg") or "It failed"))
        section.note = section.note if section.items else "The check failed"
    if section.status == "unknown" and not section.items:
        section.note = "Could not be read"
    return section
