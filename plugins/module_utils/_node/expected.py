"""What a node should look like, from a pool's plan or from expectations that are given one by one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._core.options import Spec, check_entries, check_options
from .._core.problems import Problems
from .._core.quantity import parse_quantity
from .._model.names import check_labels
from .._model.pools import fewest_nodes
from .._model.profile.cmdline import key_of, meaning, pages_at_boot, split_args
from .._model.profile.draft import Draft
from .._model.profile.fields import Manifest, cpus_of, value_of, written
from .._model.profile.kernel_args import expected_args
from .._model.profile.kubelet import expected_kubelet
from .._model.profile.pages import pages_of, size_kib
from .._model.profile.schema import remediation
from .._model.profile.topology import Topology
from .node_config import ExpectedConfig, expected_config

EXPECTATIONS: dict[str, dict[str, Any]] = {
    "profile": {"type": "dict"},
    "kernel_args": {"type": "list", "elements": "str"},
    "kubelet": {"type": "dict"},
    "topology": {"type": "dict"},
    "labels": {"type": "dict"},
    "resources": {"type": "dict"},
}
_PLAN: Spec = {
    "name": {"required": True},
    "replicas": {"type": "int"},
    "autoscaling": {"type": "dict", "options": {"min": {"type": "int"}, "max": {"type": "int"}}},
    "node_config": {"type": "dict"},
    **EXPECTATIONS,
}
_PLACE: Spec = {key: {"type": "int", "required": True} for key in ("cpu", "core", "socket", "node")}
_CPU: Spec = {**_PLACE, "online": {"type": "bool", "default": True}}
_TOPOLOGY: Spec = {
    "cpus": {"type": "list", "elements": "dict", "options": _CPU, "required": True},
    "memory_mib": {"type": "dict"},
}
_FROM_PLANS = "Give the pools that cnf.tuning.pool_info returns"

Cpus = frozenset[int]


@dataclass(frozen=True)
class Expected:
    pool: str | None
    least_nodes: int
    kernel_args: list[str]
    kubelet: Mapping[str, Any]
    topology: Topology | None
    labels: Mapping[str, str]
    resources: Mapping[str, Any]
    pages: Mapping[tuple[int, int | None], int]  # by size in KiB and NUMA node; None is the whole machine
    reserved: Cpus
    isolated: Cpus
    offlined: Cpus
    irq_free: Cpus  # the profile keeps interrupts off these
    irq_cpus: Cpus  # irqaffinity= keeps interrupts on these
    real_time_kernel: bool
    node_config: ExpectedConfig
    only_adds_args: bool  # with no profile, the rest of the command line is not the pool's to judge


def check_expectations(params: Mapping[str, Any], problems: Problems) -> list[Expected]:
    """One for each of `pools`, or the one that the other options give."""
    single = [name for name in EXPECTATIONS if params[name]]
    if not params["pools"]:
        if not single:
            problems.error("pools", None, "is empty, so there is nothing to verify", f"{_FROM_PLANS}, or a profile")
        return [_expected({name: params[name] for name in EXPECTATIONS}, "", problems)]
    for name in single:
        problems.error(name, None, "cannot be combined with pools, whose plans have their own")
    plans = [{key: value for key, value in plan.items() if key in _PLAN} for plan in params["pools"]]
    expectations = []
    for where, plan in check_entries(_PLAN, plans, "pools", problems):
        if plan["kernel_args"] is None and plan["kubelet"] is None and "spec" not in (plan["profile"] or {}):
            problems.error(where, plan["name"], "is not a pool's plan", _FROM_PLANS)
        else:
            expectations.append(_expected(plan, f"{where}.", problems))
    return expectations


def _expected(given: Mapping[str, Any], prefix: str, problems: Problems) -> Expected:
    profile = _profile(given["profile"], f"{prefix}profile", problems)
    topology = _topology(given["topology"], f"{prefix}topology", problems)
    args, kubelet = given["kernel_args"], given["kubelet"]
    if profile:
        args = expected_args(profile, topology, None, None) if args is None else args
        kubelet = expected_kubelet(profile) if kubelet is None else kubelet
        # What an earlier profile may have left behind, and this one does not set.
        options = kubelet.get("cpuManagerPolicyOptions") or {}
        if isinstance(options, Mapping):
            options = {"full-pcpus-only": "false", **options}
        else:
            problems.error(f"{prefix}kubelet.cpuManagerPolicyOptions", options, "must be a mapping")
        kubelet = {"memoryManagerPolicy": "None", **kubelet, "cpuManagerPolicyOptions": options} if kubelet else {}
    args = split_args(" ".join(args or []))
    for resource, count in (given["resources"] or {}).items():
        try:
            parse_quantity(count)
        except ValueError as error:
            problems.error(f"{prefix}resources.{resource}", count, str(error))
    isolated = cpus_of(profile, "isolated") | cpus_of(profile, "ovsDpdk")
    irq_cpus = next((meaning(arg)[1] for arg in reversed(args) if key_of(arg) == "irqaffinity"), None)
    return Expected(
        pool=given.get("name"),
        least_nodes=fewest_nodes(given),
        kernel_args=args,
        kubelet=kubelet or {},
        topology=topology,
        labels=check_labels(given["labels"] or {}, f"{prefix}labels", problems),
        resources=given["resources"] or {},
        pages=_pages(profile, args),
        reserved=cpus_of(profile, "reserved"),
        isolated=isolated,
        offlined=cpus_of(profile, "offlined"),
        irq_free=isolated if value_of(profile, "spec.globallyDisableIrqLoadBalancing") else frozenset(),
        irq_cpus=irq_cpus if isinstance(irq_cpus, frozenset) else frozenset(),
        real_time_kernel=value_of(profile, "spec.realTimeKernel.enabled"),
        node_config=expected_config(given.get("node_config"), f"{prefix}node_config", problems),
        only_adds_args=bool(given.get("node_config")) and not profile,
    )


def _profile(given: Manifest | None, where: str, problems: Problems) -> Manifest | None:
    if not given:
        return None
    if written(given, "spec.cpu") is None:
        problems.error(where, None, "is not a PerformanceProfile with spec.cpu", "cnf.tuning.perfprofile returns one")
        return None
    return remediation(Draft("", problems, source=where), "", given)


def _topology(given: Any, where: str, problems: Problems) -> Topology | None:
    checked = check_options(_TOPOLOGY, given, where, problems) if given else None
    if checked and not all(
        str(node).isdecimal() and isinstance(size, int) for node, size in (checked["memory_mib"] or {}).items()
    ):
        problems.error(f"{where}.memory_mib", checked["memory_mib"], "must give whole MiB for each NUMA node's number")
        return None
    return Topology.from_dict(checked) if checked else None


def _pages(profile: Manifest | None, args: list[str]) -> dict[tuple[int, int | None], int]:
    own = {(size_kib(page["size"]) or 0, page.get("node")): page.get("count", 0) for page in pages_of(profile)}
    return {**pages_at_boot(args), **own}
