"""The site's pools, checked offline."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from .._core.options import check_entries
from .._core.problems import Problems, suggest
from .flavors import FlavorSpec, check_flavor_entry, distinct_flavors
from .names import check_labels, check_name
from .networks import NetworkSpec, check_networks
from .node_config.spec import NODE_CONFIG_OPTIONS, NodeConfigPlan, NodeConfigSpec, check_node_config
from .objects import Object
from .profile.options import PROFILE_OPTIONS

SRIOV_LABEL = "feature.node.kubernetes.io/network-sriov.capable"

POOL_OPTIONS: dict[str, dict[str, Any]] = {
    "name": {"required": True},
    "replicas": {"type": "int"},
    "autoscaling": {
        "type": "dict",
        "options": {"min": {"type": "int", "required": True}, "max": {"type": "int", "required": True}},
    },
    "flavor": {"type": "raw"},
    "nodes": {"type": "raw"},
    "rollout": {
        "type": "dict",
        "options": {"max_surge": {"type": "int", "default": 1}, "max_unavailable": {"type": "int"}},
    },
    "networks": {"type": "list", "elements": "str", "default": []},
    "profile": {"type": "dict", "options": PROFILE_OPTIONS},
    "node_config": {"type": "dict", "options": NODE_CONFIG_OPTIONS},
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
    "server_group_policy": {"choices": ["soft-anti-affinity", "anti-affinity", "soft-affinity", "affinity"]},
    "upgrade_type": {"choices": ["Replace", "InPlace"]},
    "auto_repair": {"type": "bool"},
    "node_drain_timeout": {},
    "adopt": {"type": "bool", "default": False},
    "allow_degraded_tuned": {"type": "bool", "default": False},
    "allow_over_quota": {"type": "bool", "default": False},
}
MOST_PORTS = 10
MOST_TAINTS = 50
# On their way to a node, labels pass through a Machine as managed.hypershift.openshift.io.<key>.
_LONGEST_BARE_KEY = 63 - len("managed.hypershift.openshift.io.")
TEXT_RULES = {
    "release_image": (r"\S{1,253}", "must be a pull spec of at most 253 characters, with no space"),
    "availability_zone": (r"[^: ]{1,63}", "must have 1 to 63 characters, and no colon or space"),
    "node_drain_timeout": (r"(?:[0-9]+[hms])+", "must be a duration such as 90s or 1h30m"),
    "image": (r".+", "must be the name of a Glance image"),
}


@dataclass(frozen=True)
class PoolSpec:
    """A setting that is None is left as the cluster has it."""

    name: str
    where: str
    replicas: int | None
    autoscaling: dict[str, int] | None
    flavor: FlavorSpec | None  # None with `nodes`
    nodes: list[str] | dict[str, str] | None  # the names or the labels of nodes that exist
    rollout: dict[str, Any] | None
    networks: list[NetworkSpec]  # one for each port, so one can recur
    profile: dict[str, Any] | None  # the options of perfprofile
    labels: dict[str, str]  # with those that the networks call for
    taints: list[dict[str, str]]
    image: str | None
    release_image: str | None
    availability_zone: str | None
    upgrade_type: str | None
    auto_repair: bool | None
    node_drain_timeout: str | None
    adopt: bool
    allow_degraded_tuned: bool
    allow_over_quota: bool
    node_config: NodeConfigSpec | None = None  # None if it asks for nothing
    server_group_policy: str | None = None

    @property
    def fewest_nodes(self) -> int:
        return fewest_nodes(vars(self))


class PoolPlan(TypedDict):
    """A pool as plain data, which modules hand to verification, workload checks and the report."""

    name: str
    replicas: int | None
    autoscaling: dict[str, int] | None
    node_selector: dict[str, str]
    labels: dict[str, str]
    taints: list[dict[str, str]]
    flavor: Object | None
    topology: Object | None
    profile: Object | None
    kubelet: Object
    kernel_args: list[str]
    runtime_class: str | None
    resources: dict[str, int]
    networks: list[Object]
    node_config: NodeConfigPlan | None  # a plan that 1.0.0 made lacks the key


def fewest_nodes(plan: Mapping[str, Any]) -> int:
    """0 for a plan that does not say."""
    return (plan.get("autoscaling") or {}).get("min") or plan.get("replicas") or 0


def check_pools(
    given: Any, networks: list[NetworkSpec], where: str, problems: Problems, refused_networks: Collection[str] = ()
) -> list[PoolSpec]:
    """A pool on one of `refused_networks` is left out in silence."""
    pools = []
    for path, pool in check_entries(POOL_OPTIONS, given, where, problems):
        pool["where"] = path
        check_name(pool["name"], f"{path}.name", problems)
        for key, (pattern, reason) in TEXT_RULES.items():
            if pool[key] is not None and not re.fullmatch(pattern, pool[key]):
                problems.error(f"{path}.{key}", pool[key], reason)
        errors_before = len(problems.errors)
        (_check_size if pool["nodes"] is None else _check_nodes)(pool, problems)
        _check_rollout(pool, problems)
        usable = [name for name in pool["networks"] if name not in refused_networks]
        complete = usable == pool["networks"]
        pool["networks"] = _ports({**pool, "networks": usable}, networks, problems)
        pool["labels"] = check_pool_labels(pool["labels"], pool["networks"], f"{path}.labels", problems)
        pool["node_config"] = check_node_config(pool["node_config"], f"{path}.node_config", problems)
        pool["taints"] = _taints(pool, problems)
        if pool["flavor"] is not None:
            pool["flavor"] = check_flavor_entry(pool["flavor"], f"{path}.flavor", problems)
        elif pool["nodes"] is None:
            problems.error(f"{path}.flavor", None, "is required")
        if complete and (pool["flavor"] or (pool["nodes"] and len(problems.errors) == errors_before)):
            pools.append(PoolSpec(**pool))
    flavors = {one.name: one for one in distinct_flavors((pool.flavor for pool in pools if pool.flavor), problems)}
    return [replace(pool, flavor=pool.flavor and flavors[pool.flavor.name]) for pool in pools]


def pools_of_module(params: Mapping[str, Any], problems: Problems) -> list[PoolSpec]:
    """From the options `pools` and `networks`."""
    networks = check_networks(params["networks"], "networks", problems)
    refused = refused_names(params["networks"], (network.name for network in networks))
    pools = check_pools(params["pools"], networks, "pools", problems, refused)
    problems.raise_errors()
    return pools


def refused_names(given: Any, accepted: Iterable[str]) -> set[str]:
    """The entries of a list that were left out for an error, so that what refers to them need not report another."""
    entries = given if isinstance(given, list) else []
    named = {str(entry["name"]) for entry in entries if isinstance(entry, Mapping) and "name" in entry}
    return named - set(accepted)


def check_pool_labels(
    given: Mapping[Any, Any], networks: list[NetworkSpec], where: str, problems: Problems
) -> dict[str, str]:
    labels = check_labels(given, where, problems)
    for key in labels:
        if "/" not in key and len(key) > _LONGEST_BARE_KEY:
            reason = f"is longer than the {_LONGEST_BARE_KEY} characters that HyperShift can carry to a node"
            problems.error(where, key, reason, "Shorten it, or put a 'domain/' before it")
        if key.startswith("hypershift.openshift.io/"):
            problems.error(where, key, "is HyperShift's own label", "Leave it out")
    if networks:
        labels.update({SRIOV_LABEL: "true", **{network.node_label: "true" for network in networks}})
    return labels


def _check_size(pool: dict[str, Any], problems: Problems) -> None:
    path, replicas, autoscaling = pool["where"], pool["replicas"], pool["autoscaling"]
    if (replicas is None) == (autoscaling is None):
        problems.error(f"{path}.replicas", replicas, "exactly one of replicas and autoscaling is required")
        pool["replicas"] = None if autoscaling else 0
    elif autoscaling and not 1 <= autoscaling["min"] <= autoscaling["max"]:
        problems.error(f"{path}.autoscaling", autoscaling, "needs 1 <= min <= max on OpenStack")
    elif not autoscaling and replicas < 0:
        problems.error(f"{path}.replicas", replicas, "cannot be negative")


def _check_nodes(pool: dict[str, Any], problems: Problems) -> None:
    where, given = f"{pool['where']}.nodes", pool["nodes"]
    for key in ("flavor", "replicas", "autoscaling", "image", "availability_zone", "server_group_policy"):
        if pool[key] is not None:
            reason = "is for a pool of new machines, and this one has nodes that exist"
            problems.error(f"{pool['where']}.{key}", None, reason, "Leave out either it or nodes")
    pool["flavor"] = None
    if isinstance(given, Mapping) and given:
        pool["nodes"] = check_labels(given, where, problems)
    elif isinstance(given, list) and given and all(isinstance(name, str) for name in given):
        for name in given:
            check_name(name, where, problems, dots=True, longest=253)
        pool["nodes"] = list(dict.fromkeys(given))
        pool["replicas"] = len(pool["nodes"])
    else:
        problems.error(where, given, "must be a list of nodes' names, or a mapping of their labels, and not empty")


def _check_rollout(pool: dict[str, Any], problems: Problems) -> None:
    where, rollout = f"{pool['where']}.rollout", pool["rollout"] or {}
    if rollout.get("max_surge", 1) < 0:
        problems.error(f"{where}.max_surge", rollout["max_surge"], "cannot be negative")
    if (rollout.get("max_unavailable") or 0) < 0 or (rollout.get("max_unavailable"), rollout.get("max_surge")) == (
        0,
        0,
    ):
        reason = "cannot be negative, nor 0 when max_surge is 0"
        problems.error(f"{where}.max_unavailable", rollout["max_unavailable"], reason)


def _ports(pool: dict[str, Any], networks: list[NetworkSpec], problems: Problems) -> list[NetworkSpec]:
    where, known = f"{pool['where']}.networks", {network.name: network for network in networks}
    if len(pool["networks"]) > MOST_PORTS:
        problems.error(where, pool["networks"], f"a NodePool takes at most {MOST_PORTS} additional ports")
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
    if len(taints) > MOST_TAINTS:
        problems.error(where, len(taints), f"a NodePool takes at most {MOST_TAINTS} taints")
    for (key, effect), count in Counter((taint["key"], taint["effect"]) for taint in taints).items():
        if count > 1:
            problems.error(where, key, f"is given {count} times with the effect {effect}")
    return taints
