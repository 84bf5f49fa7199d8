"""The report as JUnit XML: a suite for each section, and a case for each thing that was judged."""

from __future__ import annotations

from collections import defaultdict
from xml.etree import ElementTree

from .._model.objects import Object
from .document import SECTION_TITLES, cluster_title
from .sections import container_title

_OUTCOMES = {"failed": "failure", "unknown": "error"}
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(document: Object) -> str:
    root = ElementTree.Element("testsuites", name=f"cnf.tuning {document['playbook']} {cluster_title(document)}")
    judged = _judged(document)
    for name, title in SECTION_TITLES.items():
        section = document["sections"][name]
        suite = ElementTree.SubElement(root, "testsuite", name=title, timestamp=document["generated_at"].rstrip("Z"))
        cases: dict[str, list[Object]] = defaultdict(list, {case: [] for case in judged.get(name, [])})
        for found in document["findings"]:
            if found["section"] == name:
                case = f"{found['subject']}: {found['check']}" if name == "nodes" else found["subject"]
                cases[case].append(found)
        for case, findings in (cases or {title: []}).items():
            element = ElementTree.SubElement(
                suite, "testcase", classname=f"{cluster_title(document)}.{name}", name=case, time="0"
            )
            _add_outcome(element, findings)
            if section["status"] == "not_checked":
                ElementTree.SubElement(element, "skipped", message=section["note"])
    for holder in (root, *root):
        for attribute, tag in _COUNTS.items():
            holder.set(attribute, str(sum(1 for _element in holder.iter(tag))))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"


def _judged(document: Object) -> dict[str, list[str]]:
    nodes = [node for pool in document["pools"] for node in pool["nodes"]]
    return {
        "nodes": [f"{node['name']}: {check['check']}" for node in nodes for check in node["checks"]],
        "workloads": [f"{workload['namespace']}/{workload['name']}" for workload in document["workloads"]],
        "cfs": [container_title(container) for container in document["cfs"]],
        "projects": [project["namespace"] for project in document["projects"]],
    }


def _add_outcome(case: ElementTree.Element, findings: list[Object]) -> None:
    """The findings come worst first. A warning passes, with its text as the case's output."""
    if findings:
        worst = findings[0]
        tag = _OUTCOMES.get(worst["severity"])
        attributes = {"message": worst["message"], "type": worst["check"]} if tag else {}
        lines = [text for found in findings for text in (found["message"], found["mend"]) if text]
        ElementTree.SubElement(case, tag or "system-out", attributes).text = "\n".join(lines)
