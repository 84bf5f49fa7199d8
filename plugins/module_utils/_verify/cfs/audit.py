"""The whole of cfs_quota_check: chooses the source, and turns its scans into a result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..._core.problems import Failure
from ..._core.table import table
from ..._core.task import Params
from ..._core.words import some
from ..._kube.connection import HOSTED_CLUSTER_OPTION
from ..._node.arguments import SOURCE_ARGUMENTS
from ..._node.files import open_tree
from ..._node.kubelet import given_config
from ..._node.selection import check_namespaces, find_nodes, no_node
from ..._stages.base import Context
from ..selection import node_selector, of_pools
from .containers import check_pods
from .pinning import parse_version
from .rules import VERDICTS
from .scan import NodeScan, Row, finish_samples
from .sources import scan_cluster, scan_files

AUDIT_OPTIONS: dict[str, dict[str, Any]] = {
    **HOSTED_CLUSTER_OPTION,
    **SOURCE_ARGUMENTS,
    "kubelet_version": {"type": "str"},
    "containers_elsewhere": {"type": "int", "default": 0},
    "pools": {"type": "list", "elements": "str"},
    "namespaces": {"type": "list", "elements": "str"},
    "sample_seconds": {"type": "float", "default": 0},
    "fail_on": {
        "type": "list",
        "elements": "str",
        "choices": [verdict for verdict in VERDICTS if verdict != "ok"],
        "default": ["unenforced", "too_tight"],
    },
}
_FILE_OPTIONS = ("pods", "root", "kubelet_config", "kubelet_version")
_API_OPTIONS = ("node_selector", "pools")
_LONGEST_SAMPLE = 600


def audit(task: Context, params: Params) -> dict[str, Any]:
    seconds = params["sample_seconds"]
    if not 0 <= seconds <= _LONGEST_SAMPLE:
        task.problems.error("sample_seconds", seconds, f"must be from 0 to {_LONGEST_SAMPLE}")
    check_namespaces(params["namespaces"], task.problems)
    on_node = any(params[name] is not None for name in _FILE_OPTIONS)
    scans = [_on_node(task, params)] if on_node else _through_api(task, params)
    if seconds:
        finish_samples(scans, seconds, task.waiter)
    for scan in scans:
        if scan.unreachable:
            task.problems.warn(f"node {scan.name}", None, scan.unreachable, "Its containers were not judged")
    return conclude(scans, params["fail_on"], params["containers_elsewhere"] if on_node else 0)


def _on_node(task: Context, params: Params) -> NodeScan:
    problems = task.problems
    for name in _API_OPTIONS:
        if params[name]:
            problems.error(name, None, "is for the API source", f"Leave out either it, or {', '.join(_FILE_OPTIONS)}")
    if params["pods"] is None:
        problems.error("pods", None, "is required on a node", "cnf.tuning.node_info returns them")
    version = parse_version(params["kubelet_version"])
    if params["kubelet_version"] and (version is None or version < (1, 10)):
        remediation = "Put it in quotes: YAML reads 1.30 as 1.3"
        problems.error("kubelet_version", params["kubelet_version"], "is not a version such as v1.33.4", remediation)
    files = open_tree(params, problems)
    config = given_config(params["kubelet_config"], files, problems)
    containers = check_pods(params["pods"] or [], problems)
    problems.raise_errors()
    chosen = [entry for entry in containers if not params["namespaces"] or entry.namespace in params["namespaces"]]
    return scan_files(files, chosen, config, version, problems, sample=bool(params["sample_seconds"]))


def _through_api(task: Context, params: Params) -> list[NodeScan]:
    selector = node_selector(task.platform, params["node_selector"], params["pools"], task.problems)
    task.problems.raise_errors()
    client = task.client
    nodes = of_pools(task.platform, find_nodes(client, selector), params["pools"])
    if not nodes:
        raise Failure(f"Nothing could be judged: {no_node(selector)}.", **_result([]))
    for pool in sorted(set(params["pools"] or ()) - set(map(task.platform.pool_of, nodes))):
        task.problems.warn("pools", pool, "has no node to audit")
    return scan_cluster(client, nodes, params["namespaces"], sample=bool(params["sample_seconds"]))


def conclude(scans: list[NodeScan], fail_on: Sequence[str], containers_elsewhere: int = 0) -> dict[str, Any]:
    """The result. Raises Failure, with the same result, if the audit did not pass."""
    result = _result(scans)
    rows = result["containers"]
    # Over SSH each node is a run of its own, and an idle one is no more an error than it is through the API.
    idle_among_others = not rows and containers_elsewhere > 0
    if not idle_among_others and all(row["verdict"] == "unknown" for row in rows):
        reasons = [scan.unreachable for scan in scans if scan.unreachable] + [row["cause"] for row in rows]
        why = reasons[0] if reasons else "no running container was found"
        raise Failure(f"Nothing could be judged: {why.rstrip('.')}.", **result)
    failing = [row for row in rows if row["verdict"] in fail_on]
    if failing:
        named = some((f"{_name(row)} is {row['verdict']}" for row in failing), separator="; ")
        raise Failure(f"{len(failing)} of {len(rows)} containers failed the audit: {named}.", **result)
    return {**result, "passed": True}


def _result(scans: list[NodeScan]) -> dict[str, Any]:
    rows = sorted((row for scan in scans for row in scan.rows), key=lambda row: (row["node"] or "", _name(row)))
    counted = Counter(row["verdict"] for row in rows)
    summary = {verdict: counted[verdict] for verdict in VERDICTS}
    unreachable = [{"node": scan.name, "reason": scan.unreachable} for scan in scans if scan.unreachable]
    return {
        "passed": False,
        "containers": rows,
        "findings": [row for row in rows if row["verdict"] != "ok"],
        "summary": summary,
        "unreachable_nodes": unreachable,
        "table": _table(rows, summary, unreachable),
    }


def _name(row: Row) -> str:
    return f"{row['namespace']}/{row['pod']}/{row['container']}"


def _table(rows: list[Row], summary: dict[str, int], unreachable: list[dict[str, Any]]) -> list[str]:
    """Causes and remediations are long and recur, so each is printed once, below the rows that point to it."""
    lost = {entry["node"] for entry in unreachable}
    shown = [row for row in rows if (row["verdict"] != "ok" or row["over_limit"]) and row["node"] not in lost]
    advice: dict[str, int] = {}
    cells = []
    for row in shown:
        text = f"{row['cause']}. {row['mend']}." if row["cause"] else "it used more than its limit in the sample."
        amounts = (row[f"{kind}_millicores"] for kind in ("limit", "effective", "usage"))
        counters = row["throttling"]
        cells.append(
            [
                row["node"],
                _name(row),
                row["verdict"],
                *(None if amount is None else f"{amount}m" for amount in amounts),
                counters and f"{counters['nr_throttled']}/{counters['nr_periods']}",
                f"({advice.setdefault(text, len(advice) + 1)})",
            ]
        )
    header = ["NODE", "CONTAINER", "VERDICT", "LIMIT", "EFFECTIVE", "USAGE", "THROTTLED", "WHY"]
    counts = ", ".join(f"{count} {verdict}" for verdict, count in summary.items() if count)
    return [
        *(table(header, cells) if cells else []),
        *(f"({number}) {text}" for text, number in advice.items()),
        *(f"{entry['node']} is unreachable: {entry['reason']}" for entry in unreachable),
        f"Containers: {counts or 'none'}",
    ]
