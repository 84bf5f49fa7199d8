"""The SR-IOV operator's settings and networks, checked offline."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from .._core.options import check_options
from .._core.problems import Problems
from .networks import NetworkSpec
from .operators import OLM_OPTIONS, Operator, check_operator
from .pools import PoolSpec

PACKAGE = "sriov-network-operator"

SRIOV_OPTIONS: dict[str, dict[str, Any]] = {
    **OLM_OPTIONS,
    "namespace": {"type": "str", "default": "openshift-sriov-network-operator"},
    "disable_drain": {"type": "bool"},
    "enable_injector": {"type": "bool"},
    "enable_webhook": {"type": "bool"},
    "injector_match_condition": {"type": "bool"},
    "log_level": {"type": "int", "choices": [0, 1, 2]},
}


@dataclass(frozen=True)
class SriovSettings:
    """A setting that is None is left as the cluster has it."""

    where: str
    operator: Operator
    disable_drain: bool | None
    enable_injector: bool | None
    enable_webhook: bool | None
    injector_match_condition: bool | None
    log_level: int | None


class Attached(NamedTuple):
    """What one pool has on a network."""

    ports: int  # on each node
    nodes: int


@dataclass(frozen=True)
class AttachedNetwork(NetworkSpec):
    pools: dict[str, Attached]


def check_sriov(given: Any, where: str, problems: Problems) -> SriovSettings:
    """After an error these are the defaults, so that checking can go on."""
    errors_before = len(problems.errors)
    options = check_options(SRIOV_OPTIONS, {} if given is None else given, where, problems)
    operator = options and check_operator({**options, "package": PACKAGE, "where": where}, problems)
    if not options or not operator or len(problems.errors) > errors_before:
        return check_sriov(None, where, problems)
    own = options.keys() - {*OLM_OPTIONS, "namespace"}
    return SriovSettings(where, operator, **{key: options[key] for key in own})


def attached_networks(pools: list[PoolSpec]) -> list[AttachedNetwork]:
    """The networks that some pool attaches."""
    attached: dict[str, AttachedNetwork] = {}
    for pool in pools:
        for network in pool.networks:
            users = attached.setdefault(network.name, AttachedNetwork(**vars(network), pools={})).pools
            users[pool.name] = Attached(pool.networks.count(network), pool.fewest_nodes)
    return list(attached.values())
