"""The whole of node_verify: chooses the source and the nodes, and gathers their findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from .._core.plan import in_parallel
from .._core.problems import Failure, ValidationError, invalid
from .._core.table import table
from .._core.task import Params
from .._core.words import some
from .._kube.client import ApiError
from .._kube.connection import HOSTED_CLUSTER_OPTION
from .._model.objects import Object, labels_of, name_of
from .._model.resources import TUNING_NAMESPACE
from .._node.arguments import SOURCE_ARGUMENTS
from .._node.check import FINDINGS, Unreadable, outcome
from .._node.checks import verify_node
from .._node.evidence import from_files
from .._node.expected import EXPECTATIONS, Expected, check_expectations
from .._node.files import open_tree
from .._node.kubelet import given_config
from .._node.readings import last_reading, read_node
from .._node.remote import tuned_pods
from .._node.selection import PARALLEL_NODES, find_nodes, no_node
from .._stages.base import Context
from .selection import node_selector, of_pools

VERIFY_OPTIONS: dict[str, dict[str, Any]] = {
    **HOSTED_CLUSTER_OPTION,
    **SOURCE_ARGUMENTS,
    **EXPECTATIONS,
    "source": {"type": "str", "choices": ["api", "files"]},
    "pools": {"type": "list", "elements": "dict"},
    "node": {"type": "dict"},
    "ignore_irqs": {"type": "list", "elements": "str", "default": []},
    "fail_on_findings": {"type": "bool", "default": True},
}
_FILE_OPTIONS = ("root", "node", "pods", "kubelet_config")
_API_OPTIONS = ("pools", "node_selector", "hosted_cluster")
_WIDEST_CELL = 60


def verify(task: Context, params: Params) -> dict[str, Any]:
    expectations = check_expectations(params, task.problems)
    if _source(params) == "api":
        result = _through_api(task, params, expectations)
    else:
        result = _result([_on_node(task, params, expectations)], [])
    for found in _having(result["nodes"], ["warning"]):
        task.problems.warn(f"node {found['node']}", None, f"{found['check']}: found {found['found']}", found["mend"])
    findings = result["findings"]
    if findings and params["fail_on_findings"]:
        raise Failure(f"Verification failed: {some(map(_sentence, findings), separator='; ')}", **result)
    return result


def _source(params: Mapping[str, Any]) -> str:
    implied = any(params[name] for name in _API_OPTIONS) and all(params[name] is None for name in _FILE_OPTIONS)
    return params["source"] or ("api" if implied else "files")


def _through_api(task: Context, params: Params, expectations: list[Expected]) -> dict[str, Any]:
    """Pools' sizes are judged unless the nodes were narrowed down to some."""
    narrowed, ignore_irqs = params["node_selector"], params["ignore_irqs"]
    _refuse(task, params, _FILE_OPTIONS, "is for a node's files, not for the API")
    selector = node_selector(task.platform, narrowed, [one.pool for one in expectations if one.pool], task.problems)
    task.problems.raise_errors()
    client = task.client
    nodes = of_pools(task.platform, find_nodes(client, selector), [one.pool for one in expectations if one.pool])
    if not nodes and (narrowed or not expectations[0].pool):
        raise Failure(f"Nothing was verified: {no_node(selector)}.", **{**_result([], []), "passed": False})
    by_pool = {expected.pool: expected for expected in expectations}
    pods: dict[str, Object] = {}
    refused = None
    try:
        pods = tuned_pods(client)
    except ApiError as error:
        refused = Unreadable(str(error), f"Let the user list pods in {TUNING_NAMESPACE}, or verify over SSH")

    def one(node: Object) -> dict[str, Any]:
        expected = by_pool.get(task.platform.pool_of(node)) or expectations[0]
        paths, pod = expected.node_config.paths, pods.get(name_of(node), refused)
        evidence = last_reading(client, node, paths) or read_node(client, node, pod, paths)
        return verify_node(expected, evidence, ignore_irqs)

    reports = in_parallel(one, nodes, PARALLEL_NODES)
    sizes = Counter(report["pool"] for report in reports)
    remediation = "Look at the pool's conditions and its Machines, or run deploy_cnf.yml"
    short = [
        {
            "node": None,
            "pool": pool,
            **vars(outcome("pool_size", False, f"{wanted.least_nodes} nodes", sizes[pool], remediation)),
        }
        for pool, wanted in by_pool.items()
        if not narrowed and sizes[pool] < wanted.least_nodes
    ]
    return _result(reports, short)


def _on_node(task: Context, params: Params, expectations: list[Expected]) -> dict[str, Any]:
    problems = task.problems
    _refuse(task, params, ["node_selector"], "is for the API, not for a node's files")
    node = params["node"]
    if node is not None and not _is_object(node, "status"):
        problems.error("node", None, "is not a Node object", "cnf.tuning.node_info returns one")
    if not all(_is_object(pod, "spec") for pod in params["pods"] or ()):
        problems.error("pods", None, "are not all Pod objects", "cnf.tuning.node_info returns them")
    files = open_tree(params, problems)
    config = given_config(params["kubelet_config"], files, problems)
    problems.raise_errors()
    expected = _own_plan(expectations, _pool_of(task, params["pools"] or [], node) if node else None)
    evidence = from_files(files, config, node, params["pods"], expected.node_config.paths)
    files.yaml.require_all()
    return verify_node(expected, evidence, params["ignore_irqs"])


def _refuse(task: Context, params: Params, names: Sequence[str], reason: str) -> None:
    for name in names:
        if params[name]:
            task.problems.error(name, None, reason, "Leave it out")


def _is_object(given: Object, part: str) -> bool:
    return all(isinstance(given.get(key), dict) for key in ("metadata", part)) and "name" in given["metadata"]


def _pool_of(task: Context, plans: list[Object], node: Object) -> str | None:
    """On a node no option names the platform, but a plan says which labels select its pool."""
    labels = labels_of(node).items()
    selecting = (
        plan["name"] for plan in plans if plan.get("node_selector") and plan["node_selector"].items() <= labels
    )
    return next(selecting, None) or task.platform.pool_of(node)


def _own_plan(expectations: list[Expected], pool: str | None) -> Expected:
    fitting = [expected for expected in expectations if not pool or expected.pool in (pool, None)]
    if len(fitting) == 1:
        return fitting[0]
    reason = (
        f"has no plan for this node's pool, {pool}" if pool else "has several plans, and this node's pool is unknown"
    )
    raise ValidationError([invalid("pools", None, reason, "Give the one plan that applies, or the option node")])


def _result(reports: list[dict[str, Any]], pool_findings: list[dict[str, Any]]) -> dict[str, Any]:
    findings = pool_findings + _having(reports, FINDINGS)
    lines = _table(reports, findings + _having(reports, ["warning"]))
    return {"passed": not findings, "nodes": reports, "findings": findings, "table": lines}


def _having(reports: list[dict[str, Any]], statuses: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {"node": report["name"], "pool": report["pool"], **check}
        for report in reports
        for check in report["checks"]
        if check["status"] in statuses
    ]


def _sentence(finding: dict[str, Any]) -> str:
    subject = finding["node"] or f"pool {finding['pool']}"
    if finding["status"] == "unknown":
        return f"{subject}: {finding['check']} is unknown: {finding['found'].rstrip('.')}"
    return f"{subject}: {finding['check']}: wanted {finding['expected']}, found {finding['found']}"


def _table(reports: list[dict[str, Any]], findings: list[dict[str, Any]]) -> list[str]:
    """Long values and remediations recur from node to node, so each is printed once, below the rows that cite it."""
    notes: dict[str, int] = {}

    def cell(text: str, longest: int = _WIDEST_CELL) -> str:
        return text if len(text) <= longest else f"({notes.setdefault(text, len(notes) + 1)})"

    rows = [
        [
            *(finding[key] for key in ("node", "pool", "check", "status")),
            *(cell(finding["expected"]), cell(finding["found"]), cell(finding["mend"], 0)),
        ]
        for finding in findings
    ]
    counts = ", ".join(f"{count} {status}" for status, count in Counter(one["status"] for one in reports).items())
    return [
        *(table(["NODE", "POOL", "CHECK", "STATUS", "EXPECTED", "FOUND", "REMEDIATION"], rows) if rows else []),
        *(f"({number}) {text}" for text, number in notes.items()),
        f"Nodes: {counts or 'none'}. Checks made: {sum(len(report['checks']) for report in reports)}",
    ]
