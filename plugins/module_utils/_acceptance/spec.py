"""The site's acceptance tests, checked offline against the pools' plans."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from .._core.options import check_entries
from .._core.problems import Problems, suggest
from .._core.quantity import parse_quantity
from .._core.words import counted
from .._model.names import check_name
from .._model.objects import Object
from .._model.pods import Amounts, format_amount
from .._model.workload.custom import compiled_query
from .._model.workload.node import NodeShape
from .._model.workload.testpmd import TESTPMD_OPTIONS, checked_pages, checked_size, dpdk_network
from .figures import FIELDS

BURST = 32  # testpmd sends its first packets in bursts of this size
_COMMON: dict[str, dict[str, Any]] = {
    "seconds": {"type": "int", "default": 60},
    "pass_when": {},
    "cpus": {"type": "raw"},
    "memory": {"type": "raw", "default": "1Gi"},
    "args": {"type": "list", "elements": "str", "default": []},
}
_LATENCY: dict[str, dict[str, Any]] = {
    **_COMMON,
    "tool": {"choices": ["oslat", "cyclictest"], "default": "oslat"},
    "max_us": {"type": "float"},
    "priority": {"type": "int"},
    "image": {"default": "registry.redhat.io/openshift4/cnf-tests-rhel9:v4.20"},
}
_FORWARDING: dict[str, dict[str, Any]] = {
    **_COMMON,
    **{key: TESTPMD_OPTIONS[key] for key in ("network", "hugepages", "hugepage_size", "image", "eal_args")},
    "vdev": {},
    "mode": {"choices": ["closed_loop", "open_loop"], "default": "closed_loop"},
    "capped": {"type": "bool", "default": False},
    "in_flight": {"type": "int", "default": 256},
    "frame_bytes": {"type": "int", "default": 64},
    "min_mpps": {"type": "float"},
    "max_loss": {"type": "raw"},
}
ACCEPTANCE_OPTIONS: dict[str, dict[str, Any]] = {
    "name": {"required": True},
    "pool": {"required": True},
    "nodes": {"type": "list", "elements": "str"},
    "sample": {"type": "int"},
    "latency": {"type": "dict", "options": _LATENCY},
    "forwarding": {"type": "dict", "options": _FORWARDING},
}
THRESHOLDS = {"latency": ("max_us", "pass_when"), "forwarding": ("min_mpps", "max_loss", "pass_when")}
RANGES = {
    "seconds": (1, 7 * 24 * 3600),
    "priority": (0, 99),
    "in_flight": (BURST, 1024),
    "frame_bytes": (64, 1518),
    "max_us": (1, 10**9),
    "min_mpps": (0, 1000),
}
_PRIORITIES = {"oslat": 1, "cyclictest": 95}  # those of the Node Tuning Operator's latency tests
LONGEST_NAME = 40


@dataclass(frozen=True)
class AcceptanceSpec:
    name: str
    where: str
    kind: str  # latency or forwarding
    plan: Object
    nodes: list[str] | None
    sample: int | None
    settings: Object  # the options under `kind`, with `max_loss` as a share
    requests: Amounts  # of each pod
    network: Object | None
    condition: Any  # pass_when, compiled by jmespath


def check_acceptance(
    given: Any,
    plans: Sequence[Mapping[str, Any]],
    where: str,
    problems: Problems,
    refused_pools: Collection[str] = (),
    exact: bool = True,
) -> list[AcceptanceSpec]:
    """The tests of `refused_pools`, whose errors have been reported already, are left out with no further error.

    Without `exact`, a pool whose hardware is not known here is given the benefit of the doubt.
    """
    by_pool = {plan["name"]: dict(plan) for plan in plans}
    tests = []
    for path, entry in check_entries(ACCEPTANCE_OPTIONS, given, where, problems):
        errors_before, pool = len(problems.errors), entry["pool"]
        check_name(entry["name"], f"{path}.name", problems, longest=LONGEST_NAME)
        _check_choice_of_nodes(entry, path, problems)
        kinds = [kind for kind in THRESHOLDS if entry[kind]]
        if len(kinds) != 1:
            problems.error(path, entry["name"], "needs exactly one of latency and forwarding")
        elif pool in by_pool:
            test = _checked(entry, kinds[0], by_pool[pool], path, problems, exact or bool(by_pool[pool]["topology"]))
            tests += [test] if len(problems.errors) == errors_before else []
        elif pool not in refused_pools:
            problems.error(f"{path}.pool", pool, "is not among the valid pools", suggest(pool, by_pool))
    return tests


def _check_choice_of_nodes(entry: Object, path: str, problems: Problems) -> None:
    if entry["nodes"] == []:
        problems.error(f"{path}.nodes", [], "names no node", "Leave it out to test every node of the pool")
    if entry["sample"] is not None and (entry["sample"] < 1 or entry["nodes"]):
        problems.error(f"{path}.sample", entry["sample"], "must be 1 or more, and cannot be given with nodes")


def _checked(entry: Object, kind: str, plan: Object, path: str, problems: Problems, planned: bool) -> AcceptanceSpec:
    settings, where, shape = dict(entry[kind]), f"{path}.{kind}", NodeShape.of(plan)
    for key, (least, most) in RANGES.items():
        if settings.get(key) is not None and not least <= settings[key] <= most:
            problems.error(f"{where}.{key}", settings[key], f"must be from {least} to {most}")
    if all(settings[key] is None for key in THRESHOLDS[kind]):
        problems.error(where, None, "has no threshold, so it could not fail", f"Give {' or '.join(THRESHOLDS[kind])}")
    if settings["image"].split() != [settings["image"]]:
        problems.error(f"{where}.image", settings["image"], "must be a pull spec, with no space")
    if planned and not shape.pins:
        reason = "has no profile in the site. Unless its kubelets pin CPUs all the same, no result on it can pass"
        problems.warn(f"{path}.pool", plan["name"], reason, "Give the pool a profile")
    threads, network = shape.threads or 2, None
    cpus = _cpus(settings["cpus"], 2 * threads if kind == "latency" else max(2, threads), shape, where, problems)
    requests = {"cpu": cpus, "memory": Fraction(math.ceil(checked_size(settings, "memory", where, problems)))}
    if kind == "latency":
        _check_latency(settings, cpus, shape, where, problems)
    else:
        _check_forwarding(settings, cpus, where, problems)
        if planned and not (settings["vdev"] and settings["hugepages"] in (0, "0")):
            pages = checked_pages(settings, plan, shape, where, problems)
            requests.update({name: parse_quantity(amount) for name, amount in pages.items()})
        if network := settings["network"] and dpdk_network(settings["network"], plan, where, problems):
            requests[network["resource"]] = Fraction(1)
    for name, amount in requests.items():
        if amount > shape.whole.get(name, amount):
            has, needs = (format_amount(name, one) for one in (shape.whole[name], amount))
            problems.error(where, None, f"needs {needs} of {name}, and a node of pool {shape.pool} has {has} for pods")
    condition = _condition(settings["pass_when"], kind, f"{where}.pass_when", problems)
    nodes = entry["nodes"] and list(dict.fromkeys(entry["nodes"]))
    settings["cpus"] = format_amount("cpu", cpus)
    return AcceptanceSpec(
        entry["name"], path, kind, plan, nodes, entry["sample"], settings, requests, network, condition
    )


def _cpus(given: Any, default: int, shape: NodeShape, where: str, problems: Problems) -> Fraction:
    try:
        cpus = parse_quantity(default if given is None else given)
        if cpus < Fraction(1, 10):
            raise ValueError("is too little")
    except ValueError as error:
        problems.error(f"{where}.cpus", given, str(error), "Give the number of CPUs")
        return Fraction(default)
    if cpus.denominator == 1 and cpus % (shape.threads or 1):
        reason = f"is not whole cores of {shape.threads} threads, so the pod would share a core or be refused"
        problems.error(f"{where}.cpus", given, reason, f"Give a multiple of {shape.threads}")
    return cpus


def _check_latency(settings: Object, cpus: Fraction, shape: NodeShape, where: str, problems: Problems) -> None:
    if settings["priority"] is None:
        settings["priority"] = _PRIORITIES[settings["tool"]]
    least = 2 * (shape.threads or 1)
    if cpus.denominator != 1:
        problems.error(f"{where}.cpus", settings["cpus"], "must be a whole number, since only those are exclusive")
    elif cpus < least and settings["priority"]:
        reason = f"leaves no core for the main thread of {settings['tool']}, which a real-time priority would starve"
        problems.error(f"{where}.cpus", settings["cpus"], reason, f"Give {counted(least, 'CPU')}, or priority: 0")


def _check_forwarding(settings: Object, cpus: Fraction, where: str, problems: Problems) -> None:
    if bool(settings["network"]) == bool(settings["vdev"]):
        problems.error(where, None, "needs exactly one of network and vdev")
    if cpus.denominator != 1:
        problems.warn(f"{where}.cpus", settings["cpus"], "gives shared CPUs, so the test is measured but cannot pass")
    if settings["in_flight"] % BURST:
        problems.error(f"{where}.in_flight", settings["in_flight"], f"must be a multiple of {BURST}")
    if settings["max_loss"] is None:
        return
    if settings["mode"] == "open_loop" and not settings["capped"]:
        reason = "cannot be judged in an open loop, where testpmd sends as fast as it can and loss is normal"
        remediation = "Use mode: closed_loop, or cap the rate of the VFs and set capped: true"
        problems.error(f"{where}.max_loss", settings["max_loss"], reason, remediation)
    settings["max_loss"] = _share(settings["max_loss"], f"{where}.max_loss", problems)


def _share(given: Any, where: str, problems: Problems) -> float:
    text = str(given).strip()
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 0 <= share < 1:
        problems.error(where, given, "must be a share of the packets, below 1", "Write it as 0, 0.0001 or 0.01%")
    return share


def _condition(query: str | None, kind: str, where: str, problems: Problems) -> Any:
    """JMESPath gives null for a field that does not exist, and the negation of that would pass."""
    if query is None:
        return None
    try:
        expression = compiled_query(query)
    except ValueError as error:
        reason = f"is not a JMESPath expression: {str(error).splitlines()[0].rstrip(':')}"
        problems.error(where, query, reason, "Write it as in avg_us < `5`, with numbers in backticks")
        return None
    nodes = [expression.parsed]
    for node in nodes:
        nodes += [child for child in node["children"] if isinstance(child, dict)]
    fields = {node["value"] for node in nodes if node["type"] == "field"}
    for field in sorted(fields - FIELDS[kind]):
        problems.error(where, query, f"names {field}, which no {kind} result has", suggest(field, FIELDS[kind]))
    if not fields:
        problems.error(where, query, "names no figure, so it could not fail", suggest("", FIELDS[kind]))
    return expression
