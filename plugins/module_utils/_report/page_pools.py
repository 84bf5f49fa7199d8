"""The page's part for one pool: what its nodes are meant to be, and what each of them is."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element

from .._core.cpuset import parse_cpus
from .._core.quantity import parse_quantity
from .._core.words import counted
from .._model.objects import Object
from .._model.pods import format_amount
from .cpu_picture import cpu_picture
from .markup import badge, folded, grid, meter, tag
from .words import as_text, devices_text, pages_text, size_text

_ORDER = {"failed": 0, "unknown": 1, "warning": 2, "ok": 3}
_NODE_CONFIG = {
    "kernel_modules": "Kernel modules",
    "kdump": "kdump",
    "container_runtime": "Container runtime",
    "allowed_unsafe_sysctls": "Unsafe sysctls allowed",
    "sysctls": "Sysctls",
}
_ALL_OPEN_UP_TO = 3
_LISTED = 10


def pool_part(pool: Object) -> Element:
    nodes = sorted(
        pool["nodes"], key=lambda node: (_ORDER.get(node["status"], 1), not node["assignments"], node["name"])
    )
    head = [tag("h2", f"Pool {pool['name']}", tag("small", size_text(pool))), _facts(pool)]
    if not nodes:
        planned = pool["numa_nodes"] and [tag("h3", "CPUs as planned"), cpu_picture(pool, pool["numa_nodes"], [])]
        return tag("section", head, planned or None, tag("p", badge("not_checked"), " No node of it was checked."))
    opened = len(nodes) if len(nodes) <= _ALL_OPEN_UP_TO else 1
    cards = [_node_card(pool, node, index < opened) for index, node in enumerate(nodes)]
    hidden = Counter(node["status"] for node in nodes[_LISTED:])
    states = ", ".join(f"{count} {'passed' if state == 'ok' else state}" for state, count in hidden.items())
    rest = folded(f"{counted(len(nodes) - _LISTED, 'more node')}: {states}", cards[_LISTED:]) if hidden else None
    overview = tag("div.columns", tag("div", _pool_use(pool)), tag("div", _check_counts(nodes)))
    return tag("section", head, overview, tag("h3", "Nodes, the worst first"), cards[:_LISTED], rest)


def _facts(pool: Object) -> Element:
    flavor = pool["flavor"] or {}
    size = f" ({flavor['vcpus']} vCPUs, {flavor['ram']} MiB)" if flavor.get("vcpus") else ""
    config = pool.get("node_config") or {}
    facts = {
        "Flavor": flavor and f"{flavor['name']}{size}",
        **{f"{name.capitalize()} CPUs": cpus for name, cpus in pool["cpus"].items()},
        "Pages per node": pages_text(pool),
        "VFs per node": devices_text(pool),
        "Topology policy": pool["topology_policy"],
        "Runtime class": pool["runtime_class"],
        **{title: config.get(key) and as_text(config[key]) for key, title in _NODE_CONFIG.items()},
    }
    return tag("dl", [tag("div", tag("dt", name), tag("dd", text)) for name, text in facts.items() if text])


def _use(pool: Object, nodes: list[Object]) -> list[tuple[str, Any, Any]]:
    """Each resource's name, use (None if unknown) and total over the nodes that could be read."""
    totals: dict[str, list[Any]] = {}
    isolated = parse_cpus(pool["cpus"]["isolated"])
    seen = [node for node in nodes if node["numa_nodes"]]
    if isolated and seen:
        held = [{cpu for one in node["assignments"] for cpu in parse_cpus(one["cpus"])} for node in seen]
        known = all(node.get("assignments_known", True) for node in seen)
        in_use = sum(len(cpus & isolated) for cpus in held) if known else None
        totals["isolated CPUs"] = [in_use, len(isolated) * len(seen)]
    for node in nodes:
        for name, amount in node["resources"].items():
            used, total = totals.get(name, (0, 0))
            now = None if used is None or amount["used"] is None else used + parse_quantity(amount["used"])
            totals[name] = [now, total + parse_quantity(amount["allocatable"])]
    return [(name, used, total) for name, (used, total) in totals.items()]


def _amount(name: str, amount: Any) -> str:
    return "unknown" if amount is None else format_amount(name, amount)


def _pool_use(pool: Object) -> list[Element]:
    rows = [
        (
            name,
            meter(used, total, _amount(name, used)),
            _amount(name, None if used is None else max(total - used, 0)),
            _amount(name, total),
        )
        for name, used, total in _use(pool, pool["nodes"])
    ]
    body = grid(("Resource", "Used", "Free", "Total"), rows) if rows else tag("p.note", "Nothing was read.")
    return [tag("h3", "In use across the pool"), body]


def _check_counts(nodes: list[Object]) -> list[Element]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for node in nodes:
        for check in node["checks"]:
            counts[check["check"]][check["status"]] += 1
    chips = []
    for name, states in counts.items():
        worst = min(states, key=lambda state: _ORDER.get(state, 1))
        words = f"{name}: {'passed' if worst == 'ok' else worst} on {states[worst]}"
        chips.append((_ORDER.get(worst, 1), tag("li", badge(worst, words))))
    errors = [chip for rank, chip in sorted(chips, key=lambda pair: pair[0]) if rank != _ORDER["ok"]]
    passed = [chip for rank, chip in chips if rank == _ORDER["ok"]]
    title = badge("ok", f"{counted(len(passed), 'check')} passed everywhere")
    return [
        tag("h3", "Node checks"),
        tag("ul.chips", errors),
        *([folded(title, tag("ul.chips", passed))] if passed else []),
    ]


def _node_card(pool: Object, node: Object, opened: bool) -> Element:
    meters = [
        tag("span.use", tag("small", name), meter(used, total, f"{_amount(name, used)} of {_amount(name, total)}"))
        for name, used, total in _use(pool, [node])
    ]
    host = tag("small", f" on hypervisor {node['hypervisor']}") if node.get("hypervisor") else None
    title = [badge(node["status"]), tag("strong", node["name"], host), meters]
    errors = [check for check in node["checks"] if check["status"] != "ok"]
    passed = [check for check in node["checks"] if check["status"] == "ok"]
    unread = tag("p.note", "Its CPUs could not be read.")
    picture = cpu_picture(pool, node["numa_nodes"], node["assignments"]) if node["numa_nodes"] else unread
    return folded(
        title,
        tag("div.beside", picture, _pages(node)),
        _checks(errors) if errors else None,
        folded(f"{counted(len(passed), 'check')} passed", _checks(passed)) if passed else None,
        opened=opened,
        kind="node",
    )


def _pages(node: Object) -> Element | None:
    rows = [(one["node"], one["size"], one["total"], one["free"]) for one in node["hugepages"] if one["total"]]
    return grid(("NUMA node", "Page size", "Pages", "Free in the kernel"), rows) if rows else None


def _checks(checks: list[Object]) -> Element:
    return _check_grid(
        tuple((one["status"], one["check"], as_text(one["expected"]), as_text(one["found"])) for one in checks)
    )


@lru_cache(64)  # most nodes of a pool give the same rows
def _check_grid(rows: tuple[tuple[str, ...], ...]) -> Element:
    return grid(("Result", "Check", "Expected", "Found"), [(badge(status), *cells) for status, *cells in rows])
