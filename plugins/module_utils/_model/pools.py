"""The site's pools, checked offline."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from .._core.options import check_entries
from .._core.problems import Problems, suggest
from .._core.task import Task
from .flavors import check_flavor_entry, distinct_flavors
from .names import check_labels, check_name
from .networks import check_networks
from .profile.options import PROFILE_OPTIONS

SRIOV_LABEL = "feature.node.kubernetes.io/network-sriov.capable"

POOL_OPTIONS: dict[str, dict[str, Any]] = {
    "name": {"required": True},
    "replicas": {"type": "int"},
    "autoscaling": {
        "type": "dict",
        "options": {"min": {"type": "int", "required": True}, "max": {"type": "int", "required": True}},
    },
    "flavor": {"type": "raw", "required": True},
    "networks": {"type": "list", "elements": "str", "default": []},
    "profile": {"type": "dict", "options": PROFILE_OPTIONS},
    "labels": {"type": "dict", "default": {}},
    "taints": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            "key": {"required": True},
            "value": {"type": "raw"},
            "effect": {"choices": ["NoSchedule", "PreferNoSchedule", "NoExecute"], "default": "NoSchedule"},
        },
    },
    "image": {},
    "release_image": {},
    "availability_zone": {},
    "upgrade_type": {"choices": ["Replace", "InPlace"]},
    "auto_repair": {"type": "bool"},
    "node_drain_timeout": {},
    "adopt": {"type": "bool", "default": False},
    "allow_degraded_tuned": {"type": "bool", "default": False},
    "allow_over_quota": {"type": "bool", "default": False},
}
_MOST_PORTS = 10
_MOST_TAINTS = 50
# On their way to a node, labels pass through a Machine as managed.hypershift.openshift.io.<key>.
_LONGEST_BARE_KEY = 63 - len("managed.hypershift.openshift.io.")
_TEXT_RULES = {
    "release_image": (r"\S{1,253}", "must be a pull spec of at most 253 characters, with no space"),
    "availability_zone": (r"[^: ]{1,63}", "must have 1 to 63 characters, and no colon or space"),
    "node_drain_timeout": (r"(?:[0-9]+[hms])+", "must be a duration such as 90s or 1h30m"),
    "image": (r".+", "must be the name of a Glance image"),
}


def check_pools(
    given: Any, networks: list[dict[str, Any]], where: str, problems: Problems, refused_networks: Collection[str] = ()
) -> list[dict[str, Any]]:
    """Each pool with every option and `where`.

    `flavor` becomes a checked flavor, `networks` the checked networks (one for each port, so one can recur), and
    `labels` gains those that the networks call for. A pool on one of `refused_networks` is left out in silence.
    """
    pools = []
    for path, pool in check_entries(POOL_OPTIONS, given, where, problems):
        pool["where"] = path
        check_name(pool["name"], f"{path}.name", problems)
        for key, (pattern, reason) in _TEXT_RULES.items():
            if pool[key] is not None and not re.fullmatch(pattern, pool[key]):
                problems.error(f"{path}.{key}", pool[key], reason)
        _check_size(pool, problems)
        usable = [name for name in pool["networks"] if name not in refused_networks]
        complete = usable == pool["networks"]
        pool["networks"] = _ports({**pool, "networks": usable}, networks, problems)
        pool["labels"] = check_pool_labels(pool["labels"], pool["networks"], f"{path}.labels", problems)
        pool["taints"] = _taints(pool, problems)
        pool["flavor"] = check_flavor_entry(pool["flavor"], f"{path}.flavor", problems)
        if pool["flavor"] is not None and complete:
            pools.append(pool)
    flavors = {flavor["name"]: flavor for flavor in distinct_flavors((pool["flavor"] for pool in pools), problems)}
    for pool in pools:
        pool["flavor"] = flavors[pool["flavor"]["name"]]
    return pools


def pools_of_task(task: Task) -> list[dict[str, Any]]:
    """The checked pools of a module with the options `pools` and `networks`."""
    networks = check_networks(task.params["networks"], "networks", task.problems)
    refused = refused_names(task.params["networks"], networks)
    pools = check_pools(task.params["pools"], networks, "pools", task.problems, refused)
    task.problems.raise_errors()
    return pools


def pools_to_remove(task: Task) -> list[dict[str, Any]]:
    """A pool's name is all that its removal needs."""
    options = {**POOL_OPTIONS, "flavor": {"type": "raw"}}
    pools = [
        {**pool, "where": path} for path, pool in check_entries(options, task.params["pools"], "pools", task.problems)
    ]
    for pool in pools:
        check_name(pool["name"], f"{pool['where']}.name", task.problems)
    task.problems.raise_errors()
    return pools


def refused_names(given: Any, accepted: Iterable[Mapping[str, Any]]) -> set[str]:
    """The entries of a list that were left out for an error, so that what refers to them need not report another."""
    entries = given if isinstance(given, list) else []
    named = {str(entry["name"]) for entry in entries if isinstance(entry, Mapping) and "name" in entry}
    return named - {entry["name"] for entry in accepted}


def check_pool_labels(
    given: Mapping[Any, Any], networks: list[dict[str, Any]], where: str, problems: Problems
) -> dict[str, str]:
    labels = check_labels(given, where, problems)
    for key in labels:
        if "/" not in key and len(key) > _LONGEST_BARE_KEY:
            reason = f"is longer than the {_LONGEST_BARE_KEY} characters that HyperShift can carry to a node"
            problems.error(where, key, reason, "Shorten it, or put a 'domain/' before it")
        if key.startswith("hypershift.openshift.io/"):
            problems.error(where, key, "is HyperShift's own label", "Leave it out")
    if networks:
        labels.update({SRIOV_LABEL: "true", **{network["node_label"]: "true" for network in networks}})
    return labels


def attached_networks(pools: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The networks that some pool attaches, each with `pools`: {name: {ports, nodes}}."""
    attached: dict[str, dict[str, Any]] = {}
    for pool in pools:
        for network in pool["networks"]:
            users = attached.setdefault(network["name"], {**network, "pools": {}})["pools"]
            users.setdefault(pool["name"], {"ports": 0, "nodes": fewest_nodes(pool)})["ports"] += 1
    return list(attached.values())


def _check_size(pool: dict[str, Any], problems: Problems) -> None:
    path, replicas, autoscaling = pool["where"], pool["replicas"], pool["autoscaling"]
    if (replicas is None) == (autoscaling is None):
        problems.error(f"{path}.replicas", replicas, "exactly one of replicas and autoscaling is required")
        pool["replicas"] = None if autoscaling else 0
    elif autoscaling and not 1 <= autoscaling["min"] <= autoscaling["max"]:
        problems.error(f"{path}.autoscaling", autoscaling, "needs 1 <= min <= max on OpenStack")
    elif not autoscaling and replicas < 0:
        problems.error(f"{path}.replicas", replicas, "cannot be negative")


def _ports(pool: dict[str, Any], networks: list[dict[str, Any]], problems: Problems) -> list[dict[str, Any]]:
    where, known = f"{pool['where']}.networks", {network["name"]: network for network in networks}
    if len(pool["networks"]) > _MOST_PORTS:
        problems.error(where, pool["networks"], f"a NodePool takes at most {_MOST_PORTS} additional ports")
    for name in pool["networks"]:
        if name not in known:
            problems.error(where, name, "is not among the site's valid networks", suggest(name, known))
    return [known[name] for name in pool["networks"] if name in known]


def _taints(pool: dict[str, Any], problems: Problems) -> list[dict[str, str]]:
    where = f"{pool['where']}.taints"
    taints = []
    for taint in pool["taints"]:
        value = check_labels({taint["key"]: taint["value"]}, where, problems)[taint["key"]]
        taints.append({"key": taint["key"], **({"value": value} if value else {}), "effect": taint["effect"]})
    if len(taints) > _MOST_TAINTS:
        problems.error(where, len(taints), f"a NodePool takes at most {_MOST_TAINTS} taints")
    for (key, effect), count in Counter((taint["key"], taint["effect"]) for taint in taints).items():
        if count > 1:
            problems.error(where, key, f"is given {count} times with the effect {effect}")
    return taints


def fewest_nodes(pool: Mapping[str, Any]) -> int:
    """0 for a plan that does not say."""
    return (pool.get("autoscaling") or {}).get("min") or pool.get("replicas") or 0
