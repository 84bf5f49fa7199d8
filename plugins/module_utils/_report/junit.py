"""The report as JUnit XML: a suite for each section, and a case for each thing that was judged."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from xml.etree import ElementTree

from .._model.objects import Object
from .acceptance import acceptance_cases
from .document import LEFT_OUT, case_title, cluster_title, section_titles
from .rules import why_skipped
from .sections import container_title
from .words import LEFTOVERS, leftover_state, leftover_title

_OUTCOMES = {"failed": "failure", "unknown": "error"}
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(document: Object) -> str:
    root = ElementTree.Element("testsuites", name=f"cnf.tuning {document['playbook']} {cluster_title(document)}")

    def add_suite(name: str, title: str, cases: Iterable[str]) -> list[tuple[str, ElementTree.Element]]:
        suite = ElementTree.SubElement(root, "testsuite", name=title, timestamp=document["generated_at"].rstrip("Z"))
        group = f"{cluster_title(document)}.{name}"
        return [
            (case, ElementTree.SubElement(suite, "testcase", classname=group, name=case, time="0")) for case in cases
        ]

    rules = {
        f"{one['subject']}: {one['rule']}": why_skipped(one) for one in (document.get("rules") or {}).get("results", [])
    }
    measured = acceptance_cases(document)
    judged = {**_judged(document), "rules": list(rules), "acceptance": list(measured)}
    for name, title in section_titles(document).items():
        section = document["sections"][name]
        cases: dict[str, list[Object]] = defaultdict(list, {case: [] for case in judged.get(name, [])})
        for found in document["findings"]:
            if found["section"] == name:
                cases[case_title(found) if name in ("nodes", "rules") else found["subject"]].append(found)
        for case, element in add_suite(name, title, cases or [title]):
            _add_outcome(element, cases[case])
            if name == "acceptance" and case in measured:
                ElementTree.SubElement(element, "system-out").text = measured[case]
            if skipped := (name == "rules" and rules.get(case)) or (
                section["status"] == "not_checked" and section["note"]
            ):
                ElementTree.SubElement(element, "skipped", message=skipped)
    if document.get("left_out"):
        for _case, element in add_suite("left_out", LEFT_OUT, document["left_out"]):
            ElementTree.SubElement(element, "skipped", message=LEFT_OUT)
    if leftovers := {leftover_title(one): one for one in document.get("leftovers") or []}:
        for case, element in add_suite("leftovers", LEFTOVERS, leftovers):
            tag = "system-out" if leftovers[case]["name"] else "skipped"
            ElementTree.SubElement(element, tag).text = leftover_state(leftovers[case])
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
