"""Builds the report's JSON document, from which the page, the JUnit file and the summary are all made."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .._model.names import namespace_of
from .._model.objects import Object
from .._model.pools import fewest_nodes
from .acceptance import acceptance_section
from .live import Live
from .pools import describe_networks, describe_pools
from .rules import describe_rules, rules_section
from .sections import (
    Section,
    cfs_section,
    drift_section,
    nodes_section,
    note_shared_hypervisors,
    quota_section,
    run_section,
    workloads_section,
)

# Stored format: keys may be added, but none is removed or changes its meaning under the same number.
FORMAT_VERSION = 1
SECTION_TITLES = {
    "run": "Playbook run",
    "drift": "Drift",
    "nodes": "Node checks",
    "workloads": "Workloads",
    "cfs": "CFS quotas",
    "projects": "Project quotas",
    "rules": "Design rules",
    "acceptance": "Acceptance tests",
}
LEFT_OUT = "Left out of this run"
SEVERITIES = ("failed", "unknown", "warning")

# The playbooks' tag that covers each section.
_TAG_OF_SECTION = {"nodes": "verify", "cfs": "verify", "workloads": "workloads", "projects": "projects"}
_RUN_TITLES = {"deploy": "Deployment", "verify": "Verification", "accept": "Acceptance"}
_LEFTOVER_FIELDS = ("kind", "name", "in_service", "removed", "kept")
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def build_document(given: Mapping[str, Any], live: Live, generated_at: str) -> Object:
    """`given` holds the options of site_report. Only named fields are copied, so no task's arguments get in."""
    sections = {
        "run": run_section(given.get("failure")),
        "drift": drift_section(given.get("drift")),
        "nodes": nodes_section(given.get("nodes")),
        "workloads": workloads_section(given.get("workloads")),
        "cfs": cfs_section(given.get("cfs")),
        "projects": quota_section(live),
    }
    left_out = [str(part) for part in given.get("left_out") or []]
    sections.update({name: Section(LEFT_OUT, looked=False) for name, tag in _TAG_OF_SECTION.items() if tag in left_out})
    if left_out and sections["drift"].status == "ok":
        sections["drift"].note = "None in the parts that ran"
    if rules := describe_rules(given.get("rules")):
        sections["rules"] = rules_section(rules)
    if live.pods is None and sections["nodes"].items:
        sections["nodes"].add("warning", "usage", "pods", f"The use of pages and VFs was not read: {live.pods_error}")
    pools = describe_pools(given.get("plans") or [], sections["nodes"].items, live.pods, given.get("hypervisors"))
    acceptance = acceptance_section(given.get("acceptance"))
    shown = {"run": sections["run"], "acceptance": acceptance} if given["playbook"] == "accept" else sections
    for pool in pools:
        pool["left_out"] = not pool["nodes"] and ("verify" in left_out or f"pool {pool['name']}" in left_out)
        note_shared_hypervisors(sections["nodes"], pool)
    findings = [{"section": name, **found} for name, section in shown.items() for found in section.findings]
    return _printable(
        {
            "format_version": FORMAT_VERSION,
            "generated_at": generated_at,
            "playbook": given["playbook"],
            "cluster": _cluster_identity(given.get("hosted_cluster")),
            "openshift_version": live.version,
            "status": _status(shown, pools, bool(left_out)),
            "sections": {name: {"status": part.status, "note": part.note} for name, part in shown.items()},
            "findings": sorted(findings, key=lambda found: SEVERITIES.index(found["severity"])),
            "networks": describe_networks(given.get("plans") or []),
            "pools": pools,
            "workloads": sections["workloads"].items,
            "cfs": sections["cfs"].items,
            "projects": sections["projects"].items,
            "rules": rules,
            **({"acceptance": acceptance.items} if "acceptance" in shown else {}),
            "leftovers": _leftovers(given.get("leftovers")),
            "left_out": left_out,
        }
    )


def _leftovers(given: Any) -> list[Object] | None:
    return [{key: one.get(key) for key in _LEFTOVER_FIELDS} for one in given] if isinstance(given, list) else None


def section_titles(document: Object) -> dict[str, str]:
    """Only a site that has chosen rules has a section for them, and an acceptance run has sections of its own."""
    return {name: title for name, title in SECTION_TITLES.items() if name in document["sections"]}


def passed_whole(document: Object) -> bool:
    return document["status"] == "ok" and not document.get("left_out")


def _cluster_identity(cluster: Any) -> Object:
    """The name and namespace, as far as they can be told from a value that may be faulty."""
    if not isinstance(cluster, Mapping) or not isinstance(cluster.get("name"), (str, int)):
        return {"name": None, "namespace": None}
    return {"name": str(cluster["name"]), "namespace": namespace_of(cluster)}


def cluster_title(document: Object) -> str:
    cluster = document["cluster"]
    return f"{cluster['namespace']}/{cluster['name']}" if cluster["name"] else "unnamed cluster"


def run_title(document: Object) -> str:
    return f"{_RUN_TITLES[document['playbook']]} of {cluster_title(document)}"


def _status(sections: dict[str, Section], pools: list[Object], partial: bool) -> str:
    states = {section.status for section in sections.values()}
    if "failed" in states:
        return "failed"
    # That no task failed, or that the site file follows the rules, says nothing of the cluster.
    looked = any(section.status == "ok" for name, section in sections.items() if name not in ("run", "rules"))
    return "unknown" if "unknown" in states or not (looked or partial) or _unseen(pools) else "ok"


def _unseen(pools: list[Object]) -> list[str]:
    return [pool["name"] for pool in pools if not pool["nodes"] and fewest_nodes(pool) and not pool.get("left_out")]


def case_title(found: Object) -> str:
    return f"{found['subject']}: {found['check']}"


def unproven(document: Object) -> list[str]:
    """What should have been checked and could not be. It is empty for a site with nothing to check."""
    unknown = [found for found in document["findings"] if found["severity"] == "unknown"]
    return [
        *(
            f"{case_title(found) if found['section'] == 'rules' else found['subject']}: {found['message']}"
            for found in unknown
        ),
        *(f"pool {name}: None of its nodes was checked" for name in _unseen(document["pools"])),
    ]


def _printable(value: Any) -> Any:
    """Replaces the characters that XML cannot hold, such as a log's colour codes."""
    if isinstance(value, str):
        return _NOT_IN_XML.sub("\ufffd", value)
    if isinstance(value, Mapping):
        return {_printable(key): _printable(item) for key, item in value.items()}
    return [_printable(item) for item in value] if isinstance(value, list) else value
