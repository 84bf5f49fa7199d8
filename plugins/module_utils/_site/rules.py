"""Judges a site by the design rules that it has chosen. It is imported only for a site that has `cnf_rules`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from .._core.problems import Problems, ValidationError, suggest
from .._model.objects import Object
from .._model.pools import refused_names
from .._model.rules.pods import Workload
from .._model.rules.pools import Pool
from .._model.rules.table import SETS
from .._model.rules.verdicts import Rule, Verdict
from .._model.rules.waivers import Waiver, check_choice
from .._model.sriov import attached_networks
from .._model.workload.custom import kinds_of, left_to_operators
from .._model.workload.hooks import events_of
from .._model.workload.policy import Policy
from .._model.workload.spec import WorkloadSpec
from .._model.workload.templates import templates_of
from .._report.rules import with_source
from .dry_run import DryRun
from .site import Site

_VARIABLE = "cnf_rules"


class _Subject(NamedTuple):
    names: tuple[str, ...]  # a waiver may give any, and results have the first
    where: str
    value: Any


def check_planned(run: DryRun, plans: Sequence[Mapping[str, Any]] | None) -> Object | None:
    """Judges what a preflight has planned. A verification fails in its report, and not here."""
    whole, pools, workloads = (run.inputs[name] for name in ("site", "pools", "workloads"))
    specs = {pool.name: pool for pool in (*whole.site.pools, *pools.site.pools)}
    site = replace(workloads.site, pools=list(specs.values()), sriov=run.inputs["sriov"].site.sriov)
    checked = run.stages["workloads"].spec.workloads if "workloads" in run.stages else []
    params = {**whole.params, "workloads": site.workloads}
    return check_rules(params, site, plans or [], checked, run.task.problems, params["purpose"] != "verify")


def check_rules(
    params: Mapping[str, Any],
    site: Site,
    plans: Sequence[Mapping[str, Any]],
    workloads: Sequence[WorkloadSpec],
    problems: Problems,
    enforce: bool = True,
) -> Object | None:
    """The results, or None if `params["rules"]` has an error. Only the pools and workloads that are given are judged.

    To `enforce` is to warn of what is not followed, and to raise all errors so far, a broken required rule among them.
    """
    chosen = check_choice(params["rules"], _VARIABLE, problems)
    if chosen is None:
        return None
    subjects = _subjects(site, plans, workloads)
    not_judged = {
        kind: refused_names(params[kind], (one.names[0] for one in subjects[kind])) for kind in ("pools", "workloads")
    }
    if not_judged["workloads"]:  # a count over some of the pods would pass too easily
        subjects["site"] = []
    results, used, findings = [], set(), Problems()
    for set_name, rule in ((name, rule) for name in chosen.sets for rule in SETS[name]):
        own = [one for one in chosen.waivers if one.rule == rule.name]
        for subject in subjects[rule.subjects]:
            verdict = rule.judge(subject.value)
            waivable = verdict is not None and verdict.status != "not_applicable"
            waivers = [one for one in own if waivable and one.subject in (None, *subject.names)]
            used.update(waivers)
            results.append({"set": set_name, **_result(rule, subject, verdict, waivers)})
            _report(results[-1], subject.where, findings)
    unused = []
    for waiver in (one for one in chosen.waivers if one not in used):
        if why := _why_unused(waiver, chosen.sets, subjects, not_judged):
            findings.warn(waiver.where, waiver.rule, *why)
            named = {"rule": waiver.rule, "subject": waiver.subject, "reason": waiver.reason}
            unused.append({**named, "message": why[0], "mend": why[1]})
    outcome = {
        "sets": chosen.sets,
        "results": results,
        "unused_waivers": unused,
        "not_judged": [f"{kind[:-1]} {name}" for kind, names in not_judged.items() for name in sorted(names)],
    }
    if enforce:
        problems.extend(findings)
        try:
            problems.raise_errors()
        except ValidationError as refusal:
            refusal.result["rules"] = outcome  # for the report of the refused run
            raise
    return outcome


def _subjects(
    site: Site, plans: Sequence[Mapping[str, Any]], specs: Sequence[WorkloadSpec]
) -> dict[str, list[_Subject]]:
    by_name = {plan["name"]: plan for plan in plans}
    pools = {one.name: Pool(one, by_name[one.name]) for one in site.pools if one.name in by_name}
    zones = len({one.availability_zone for one in site.pools} - {None})
    entries = site.workloads if specs else []
    generated = {str(one.get("name")): one.get("testpmd") for one in entries if isinstance(one, Mapping)}
    kinds, workloads = kinds_of(specs), []
    namespaces: dict[str, list[Workload]] = defaultdict(list)
    for spec in specs:
        # A chart's hooks have ended by the time that certsuite looks.
        templates = templates_of([one for one in spec.manifests if not events_of(spec, one)])
        for template in templates:
            Policy.of_project(spec.project).set_defaults(template.spec)
        unseen, neighbours = left_to_operators(spec, kinds), namespaces[spec.namespace]
        workloads.append(
            Workload(spec, pools.get(spec.pool), templates, unseen, generated.get(spec.name), neighbours, zones)
        )
        neighbours.append(workloads[-1])
    return {
        "pools": [_Subject((name,), pool.spec.where, pool) for name, pool in pools.items()],
        "sriov": [_Subject(("sriov",), site.sriov.where, site.sriov)] if attached_networks(site.pools) else [],
        "workloads": [
            _Subject((one.spec.name, f"{one.spec.namespace}/{one.spec.name}"), one.spec.where, one) for one in workloads
        ],
        "site": [_Subject(("site",), "cnf_workloads", workloads)] if workloads else [],
    }


def _result(rule: Rule, subject: _Subject, verdict: Verdict | None, waivers: list[Waiver]) -> Object:
    status: str = "waived" if waivers else verdict.status if verdict else "ok"
    waiver = min(waivers, key=lambda one: one.subject is None, default=None)
    return {
        "rule": rule.name,
        "level": rule.level,
        "source": rule.source,
        "subject": subject.names[0],
        "status": status if status != "broken" else "failed" if rule.level == "required" else "warning",
        "message": verdict.message if verdict else rule.demand,
        "mend": verdict.remediation if verdict else "",
        "edits": [asdict(edit) for edit in verdict.edits] if verdict else [],
        "waiver": waiver.reason if waiver else None,
    }


def _report(result: Object, where: str, problems: Problems) -> None:
    verbs = {"failed": "breaks", "warning": "does not follow", "unknown": "cannot be judged by"}
    if result["status"] in verbs:
        message = f"{verbs[result['status']]} the rule {result['rule']}: {with_source(result)}"
        named = result["subject"] if where.endswith("]") else None
        report = problems.error if result["status"] == "failed" else problems.warn
        report(where, named, message, result["mend"], result["rule"])


def _why_unused(
    waiver: Waiver, sets: list[str], subjects: dict[str, list[_Subject]], not_judged: Mapping[str, Collection[str]]
) -> tuple[str, str] | None:
    """The message and the remediation. None if the waiver may be for something that this run has not judged."""
    lead, known = "The waiver matches nothing", {rule.name: (name, rule) for name in SETS for rule in SETS[name]}
    if waiver.rule not in known:
        return f"{lead}: there is no such rule", suggest(waiver.rule, known)
    set_name, rule = known[waiver.rule]
    if set_name not in sets:
        return f"{lead}: the set {set_name} is not chosen", f"Take it out, or add {set_name} to {_VARIABLE}.sets"
    left = not_judged.get("workloads" if rule.subjects == "site" else rule.subjects, ())
    if left and (waiver.subject is None or rule.subjects == "site" or waiver.subject.rpartition("/")[2] in left):
        return None
    names = [name for one in subjects[rule.subjects] for name in one.names]
    if waiver.subject not in (None, *names):
        return f"{lead}: the rule has no subject {waiver.subject}", suggest(waiver.subject, names)
    return f"{lead}: the rule is not broken", "Take it out"
