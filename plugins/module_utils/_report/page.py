"""The report as one HTML page, which runs no script and loads nothing."""

from __future__ import annotations

from collections import Counter
from typing import Any
from xml.etree.ElementTree import Element, tostring

from .._core.quantity import parse_quantity
from .._core.words import counted
from .._model.objects import Object
from .document import LEFT_OUT, SECTION_TITLES, run_title, section_titles
from .markup import badge, folded, grid, long_grid, meter, tag
from .page_acceptance import ACCEPTANCE_STYLE, acceptance_part
from .page_pools import pool_part
from .rules import STATES
from .sections import container_status, container_title
from .style import STYLE
from .words import LEFTOVERS, grouped_findings, leftover_state, segment_text

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_VERDICTS = {"ok": "Passed", "failed": "Failed", "unknown": "Not proven"}
_ANCHORS = {"run": "#findings", "drift": "#findings"}
_RULE_BADGES = {"waived": "not_checked", "not_applicable": "not_checked"}
_FINDINGS_SHOWN = 12
_SUBJECTS_SHOWN = 3
_ROWS_SHOWN = 15


def render_page(document: Object) -> str:
    title = run_title(document)
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", **{"http-equiv": "Content-Security-Policy", "content": _POLICY}),
        tag("link", rel="icon", href="data:,"),
        tag("title", f"{_verdict(document)}: {title}"),
        tag("style", STYLE, ACCEPTANCE_STYLE if "acceptance" in document else None),
    )
    main = tag(
        "main",
        _header(document, title),
        _findings(document),
        _part(document, "acceptance", acceptance_part(document.get("acceptance") or [])),
        _leftovers(document.get("leftovers") or []),
        tag("div", [pool_part(pool) for pool in document["pools"]], id="nodes"),
        _networks(document.get("networks") or []),
        _part(document, "workloads", _workloads(document["workloads"])),
        _part(document, "cfs", _cfs(document["cfs"])),
        _part(document, "projects", _projects(document["projects"])),
        _part(document, "rules", _rules(document["rules"])) if document.get("rules") else None,
    )
    return "<!DOCTYPE html>\n" + tostring(tag("html", head, tag("body", main), lang="en"), "unicode", "html") + "\n"


def _verdict(document: Object) -> str:
    return (
        "Passed in part" if document["status"] == "ok" and document.get("left_out") else _VERDICTS[document["status"]]
    )


def _header(document: Object, title: str) -> Element:
    tiles = [
        tag(
            f"a.tile.{document['sections'][name]['status']}",
            tag("strong", words),
            badge(document["sections"][name]["status"]),
            tag("small", document["sections"][name]["note"]),
            href=_ANCHORS.get(name, f"#{name}"),
        )
        for name, words in section_titles(document).items()
    ]
    when = document["generated_at"].replace("T", " ").replace("Z", " UTC")
    left_out = document.get("left_out")
    version = document.get("openshift_version") or "version not known"
    return tag(
        "header",
        tag("p.note", f"cnf.tuning report \u00b7 {when} \u00b7 OpenShift {version}"),
        tag("h1", badge(document["status"], _verdict(document)), " ", title),
        tag("p.partial", badge("not_checked", LEFT_OUT), " ", ", ".join(left_out)) if left_out else None,
        tag("nav", tiles),
    )


def _findings(document: Object) -> Element:
    cards = [_finding(found) for found in grouped_findings(document)]
    counts = Counter(found["severity"] for found in document["findings"])
    note = ", ".join(counted(n, kind) if kind == "warning" else f"{n} {kind}" for kind, n in counts.items())
    rest = cards[_FINDINGS_SHOWN:]
    return tag(
        "section",
        tag("h2", "What is wrong" if cards else "Nothing is wrong", tag("small", note or "in what was looked at")),
        cards[:_FINDINGS_SHOWN],
        folded(counted(len(rest), "more finding"), rest) if rest else None,
        id="findings",
    )


def _finding(found: Object) -> Element:
    subjects = found["subjects"]
    rest = subjects[_SUBJECTS_SHOWN:]
    return tag(
        f"article.{found['severity']}",
        tag("div", badge(found["severity"]), tag("small", f"{SECTION_TITLES[found['section']]}: {found['check']}")),
        tag(
            "div",
            tag("strong", ", ".join(subjects[:_SUBJECTS_SHOWN])),
            folded(f"and {len(rest)} more", ", ".join(rest)) if rest else None,
            tag("p.message", found["message"]),
            tag("p", tag("em", "Remediation: "), found["mend"]) if found["mend"] else None,
        ),
    )


def _part(document: Object, name: str, content: list[Element]) -> Element | None:
    if not (section := document["sections"].get(name)):
        return None
    body = content if document[name] else tag("p", badge(section["status"]))
    return tag("section", tag("h2", SECTION_TITLES[name], tag("small", section["note"])), body, id=name)


def _networks(networks: list[Object]) -> Element | None:
    header = ("Network", "Kind", "Segment", "Subnet", "Resource", "Pools")
    rows = [
        (one["name"], one["kind"], segment_text(one), _subnets(one), one["resource"], ", ".join(one["pools"]))
        for one in networks
    ]
    return tag("section", tag("h2", "Networks"), grid(header, rows), id="networks") if rows else None


def _subnets(network: Object) -> str:
    return ", ".join(filter(None, (network["cidr"], network.get("ipv6_cidr"))))


def _leftovers(leftovers: list[Object]) -> Element | None:
    rows: list[Any] = [(one["kind"], one["name"], leftover_state(one)) for one in leftovers]
    title = tag("h2", LEFTOVERS, tag("small", "made for this cluster by an earlier run"))
    table = long_grid(("Kind", "Name", "State"), rows, _ROWS_SHOWN, "leftovers")
    return tag("section", title, table, id="leftovers") if rows else None


def _rules(rules: Object) -> list[Element]:
    header = ("Result", "Rule", "Subject", "Found", "Source")

    def rows(*states: str) -> list[Any]:
        return [
            (
                badge(_RULE_BADGES.get(state, state), STATES[state].capitalize()),
                [tag("p", one["rule"]), tag("small", one["level"])],
                one["subject"],
                [
                    tag("p", one["message"]),
                    tag("p", tag("em", "Waived because: "), one["waiver"]) if one["waiver"] else None,
                    tag("p", tag("em", "Remediation: "), one["mend"]) if one["mend"] else None,
                ],
                tag("small", one["source"]),
            )
            for state in states
            for one in rules["results"]
            if one["status"] == state
        ]

    shown = rows("failed", "unknown", "warning", "waived")
    others = {STATES[state]: rows(state) for state in ("not_applicable", "ok")}
    return [
        *(long_grid(header, shown, _ROWS_SHOWN, "results") if shown else []),
        *(folded(f"{len(some)} {words}", grid(header, some)) for words, some in others.items() if some),
    ]


def _workloads(workloads: list[Object]) -> list[Element]:
    rows: list[Any] = [
        (
            badge("ok", "Ready") if workload["ready"] else badge("failed", "Not ready"),
            f"{workload['namespace']}/{workload['name']}",
            workload["pool"],
            [tag("p", _predicted(pod)) for pod in (workload["prediction"] or {}).get("pods") or []],
            _pods(workload["pods"] or []),
        )
        for workload in sorted(workloads, key=lambda workload: bool(workload["ready"]))
    ]
    return long_grid(("State", "Workload", "Pool", "Predicted", "Pods"), rows, _ROWS_SHOWN, "workloads")


def _predicted(pod: Object) -> str:
    pinned = ", ".join(f"{count} for {name}" for name, count in pod["exclusive_cpus"].items())
    return f"{pod['qos_class']}; exclusive CPUs: {pinned or 'none'}"


def _pods(pods: list[Object]) -> Any:
    lines = [tag("p", f"{pod['name']}: {pod['phase']} on {pod['node'] or 'no node'}") for pod in pods]
    phases = ", ".join(f"{count} {phase}" for phase, count in Counter(pod["phase"] for pod in pods).items())
    return folded(phases, lines) if len(lines) > _SUBJECTS_SHOWN else lines or "none"


def _cfs(containers: list[Object]) -> list[Element]:
    header = ("Verdict", "Container", "Node", "Limit", "Held to")

    def row(one: Object) -> Any:
        absent = "not known" if one["verdict"] == "unknown" else "no quota"
        limit = "none" if one["limit_millicores"] is None else f"{one['limit_millicores']}m"
        held = absent if one["effective_millicores"] is None else f"{one['effective_millicores']}m"
        return badge(container_status(one), one["verdict"]), container_title(one), one["node"], limit, held

    errors = [row(one) for one in containers if one["verdict"] != "ok"]
    passed = [row(one) for one in containers if one["verdict"] == "ok"]
    shown = long_grid(header, errors, _ROWS_SHOWN, "containers") if errors else []
    title = f"{counted(len(passed), 'container')} passed"
    return [*shown, *([folded(title, grid(header, passed), opened=len(containers) <= 5)] if passed else [])]


def _projects(projects: list[Object]) -> list[Element]:
    cards = [
        tag("div.project", tag("h3", project["namespace"], tag("small", f"tier {project['tier']}")), _quotas(project))
        if project["quotas"]
        else tag("div.project", tag("h3", project["namespace"]), badge("failed", "No quota"))
        for project in projects
    ]
    rest = [folded(f"{len(cards) - 6} more projects", tag("div.columns", cards[6:]))] if len(cards) > 6 else []
    return [tag("div.columns", cards[:6]), *rest]


def _quotas(project: Object) -> Element:
    rows = []
    for quota in project["quotas"]:
        for index, (key, hard) in enumerate(sorted(quota["hard"].items())):
            used = (quota["used"] or {}).get(key)
            amount = None if used is None else parse_quantity(used)
            words = f"{'unknown' if used is None else used} of {hard}"
            rows.append(("" if index else quota["name"], key, meter(amount, parse_quantity(hard), words)))
    return grid(("Quota", "Resource", "Used"), rows)
