"""Every key of a site: the parser's own specs, with the limits that it checks after them, and a description."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from ansible_collections.cnf.tuning.plugins.module_utils._acceptance import spec as acceptance
from ansible_collections.cnf.tuning.plugins.module_utils._kube.connection import CLUSTER_OPTIONS
from ansible_collections.cnf.tuning.plugins.module_utils._model import flavors, names, networks, operators, pools, sriov
from ansible_collections.cnf.tuning.plugins.module_utils._model.node_config import runtime
from ansible_collections.cnf.tuning.plugins.module_utils._model.node_config.spec import MOST_ENTRIES
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota import arithmetic, override, projects
from ansible_collections.cnf.tuning.plugins.module_utils._model.rules import table, waivers
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload import entries
from ansible_collections.cnf.tuning.plugins.module_utils._pacemaker import request
from ansible_collections.cnf.tuning.plugins.module_utils._site.arguments import CHECK_ARGUMENTS

from . import plugins


@dataclass(frozen=True)
class Key:
    """The fields down to `options` are an argument spec's."""

    path: str
    description: str
    type: str = "str"
    elements: str = "raw"
    required: bool = False
    default: Any = None
    choices: Sequence[Any] = ()
    options: Mapping[str, Key] = field(default_factory=dict)
    by_ansible: bool = False  # Ansible's own, looser conversions apply, and not those of check_options
    also: Sequence[str] = ()  # the JSON types that it takes besides `type`; a raw key without any takes all
    blank: bool = False  # empty text leaves it unset
    least: float | None = None  # of a number, or of a list's length
    most: float | None = None  # the same, or of a text's length
    pattern: tuple[str, str] | None = None  # with what to say of text that does not match
    examples: Sequence[str] = ()
    one_of: Sequence[Sequence[str]] = ()  # groups of its keys, from each of which it needs one
    implies: Mapping[str, Sequence[str]] = field(default_factory=dict)  # for some of its keys, the others they need

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def top(self) -> bool:
        return "." not in self.path

    def walk(self) -> Iterator[Key]:
        yield self
        for child in self.options.values():
            yield from child.walk()


def _mapping(options: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "dict", "options": options}


def _entries(options: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "list", "elements": "dict", "options": options}


def _range(least: float, most: float | None = None) -> dict[str, Any]:
    return {"least": least, "most": most}


_ANSIBLE = {"by_ansible": True}
_VARIABLES: dict[str, Mapping[str, Any]] = {
    "cnf_cluster": {**_mapping(CLUSTER_OPTIONS), **_ANSIBLE},
    "cnf_openstack": {**CHECK_ARGUMENTS["openstack"], **_ANSIBLE},
    "cnf_networks": _entries(networks.NETWORK_OPTIONS),
    "cnf_pools": _entries(pools.POOL_OPTIONS),
    "cnf_sriov": _mapping(sriov.SRIOV_OPTIONS),
    "cnf_projects": _entries(projects.PROJECT_OPTIONS),
    "cnf_resource_override": _mapping(override.OVERRIDE_OPTIONS),
    "cnf_workloads": _entries(entries.WORKLOAD_OPTIONS),
    "cnf_rules": _mapping(waivers.RULES_OPTIONS),
    "cnf_acceptance": _entries(acceptance.ACCEPTANCE_OPTIONS),
    "cnf_acceptance_baseline": _ANSIBLE,
    **{f"cnf_{name}": {**CHECK_ARGUMENTS[name], **_ANSIBLE} for name in ("allow_disruption", "only_pools", "prune")},
    "cnf_timeout": {"type": "int", **_range(0)},
    "cnf_lock_timeout": {"type": "int", "default": 0, **_range(0)},
    "cnf_report_dir": {"default": "cnf-reports", **_ANSIBLE},
    **dict.fromkeys(("cnf_manifest_dir", "cnf_release", "cnf_worker_machine_set", "cnf_site_file"), _ANSIBLE),
    **{key: {"type": "raw"} for key in ("cnf_hosts", "cnf_serial", "pacemaker_utilization_group")},
}

_NAME = {"pattern": (names.DNS_LABEL, "must have at most 63 lower-case letters, digits and inner '-'")}
_AMOUNT = {"also": ["string", "number"]}
_MANIFESTS = {"also": ["string", "object", "array"]}
_SIZES = ("vcpus", "ram", "disk")
# What the parser checks once a value has passed its spec. tests/unit/test_reference.py holds each entry to the parser.
_REFINED: dict[str, Mapping[str, Any]] = {
    "cnf_networks": {"implies": {"physical_network": ["cidr"], "cidr": ["physical_network"]}},
    "cnf_networks.vlan": _range(*networks.VLANS),
    "cnf_networks.mtu": _range(*networks.MTUS),
    "cnf_networks.allocation_pools": _range(1),
    "cnf_networks.ipv6.allocation_pools": _range(1),
    "cnf_networks.attachments.namespace": _NAME,
    "cnf_pools": {"one_of": [("flavor", "nodes"), ("replicas", "autoscaling", "nodes")]},
    "cnf_pools.name": _NAME,
    "cnf_pools.replicas": _range(0),
    **{f"cnf_pools.autoscaling.{key}": _range(1) for key in ("min", "max")},
    "cnf_pools.flavor": {
        **_mapping(flavors.FLAVOR_OPTIONS),
        "also": ["string"],
        "implies": dict.fromkeys(_SIZES, _SIZES),
    },
    **{f"cnf_pools.flavor.{key}": _range(1) for key in _SIZES},
    "cnf_pools.nodes": {"also": ["array", "object"]},
    **{f"cnf_pools.rollout.{key}": _range(0) for key in ("max_surge", "max_unavailable")},
    "cnf_pools.networks": {"most": pools.MOST_PORTS},
    **{
        f"cnf_pools.profile.{key}": {"also": ["string", "integer", "array"]}
        for key in ("reserved", "isolated", "offlined", "shared", "ovs_dpdk")
    },
    "cnf_pools.profile.definition": _MANIFESTS,
    "cnf_pools.taints.value": {"also": ["string", "integer", "boolean"]},
    "cnf_pools.taints": {"most": pools.MOST_TAINTS},
    **{f"cnf_pools.{key}": {"pattern": rule} for key, rule in pools.TEXT_RULES.items()},
    **{f"cnf_pools.node_config.{key}": {"most": MOST_ENTRIES} for key in ("kernel_modules", "allowed_unsafe_sysctls")},
    "cnf_pools.node_config.container_runtime": _mapping(runtime.RUNTIME_OPTIONS),
    "cnf_pools.node_config.manifests": {"one_of": [("src", "definition", "keep")]},
    "cnf_pools.node_config.manifests.definition": _MANIFESTS,
    "cnf_sriov.tolerations": _entries(operators.TOLERATION_OPTIONS),
    "cnf_projects": {"most": projects.MOST_PROJECTS},
    "cnf_projects.namespace": _NAME,
    "cnf_projects.best_effort_pods": _range(0),
    **{
        f"cnf_projects.{key}.{resource}": _AMOUNT
        for key in ("min", "default_requests", "defaults", "max", "max_ratio")
        for resource in ("cpu", "memory")
    },
    "cnf_projects.short_lived": {"one_of": [("hard", "best_effort_pods")]},
    "cnf_projects.short_lived.best_effort_pods": _range(0),
    "cnf_projects.short_lived.max_deadline_seconds": _range(1, projects.LONGEST_DEADLINE),
    **{f"cnf_resource_override.{key}": _range(1, 100) for key in arithmetic.FIELDS},
    "cnf_resource_override.limit_cpu_to_memory_percent": _range(0, override.MOST_CPU_PERCENT),
    "cnf_resource_override.replicas": _range(1),
    "cnf_resource_override.tolerations": _entries(operators.TOLERATION_OPTIONS),
    "cnf_workloads": {"one_of": [entries.SOURCES]},
    "cnf_workloads.name": _NAME,
    "cnf_workloads.namespace": _NAME,
    "cnf_workloads.pinned": {"type": "bool", "also": ["array"]},
    "cnf_workloads.testpmd": {"one_of": [("network", "networks")]},
    "cnf_workloads.testpmd.cpus": _range(2),
    **{f"cnf_workloads.testpmd.{key}": _AMOUNT for key in ("memory", "hugepages")},
    "cnf_rules.waivers.rule": {"examples": [rule.name for rules in table.SETS.values() for rule in rules]},
    "cnf_rules.waivers.reason": {"required": True},
    "cnf_acceptance": {"one_of": [tuple(acceptance.THRESHOLDS)]},
    "cnf_acceptance.name": {**_NAME, "most": acceptance.LONGEST_NAME},
    "cnf_acceptance.nodes": _range(1),
    "cnf_acceptance.sample": _range(1),
    "cnf_acceptance.latency": {"one_of": [acceptance.THRESHOLDS["latency"]]},
    "cnf_acceptance.forwarding": {"one_of": [acceptance.THRESHOLDS["forwarding"], ("network", "vdev")]},
    **{
        f"cnf_acceptance.{kind}.{key}": _range(*acceptance.RANGES[key]) if key in acceptance.RANGES else _AMOUNT
        for kind in acceptance.THRESHOLDS
        for key in acceptance.ACCEPTANCE_OPTIONS[kind]["options"]
        if key in (*acceptance.RANGES, "cpus", "memory", "hugepages", "max_loss")
    },
    **{f"pacemaker_utilization_{key}": _entries(request._ENTRY) for key in ("nodes", "resources")},
    "pacemaker_utilization_cpu_factor": {"type": "int", "blank": True, **_range(1, request.LARGEST_FACTOR)},
}


@cache
def site_keys() -> dict[str, Key]:
    """By variable. Raises ValueError for a key with no description, and for a description or a limit with no key."""
    options = plugins.module("site_check")["options"]
    pacemaker = plugins.roles()["pacemaker_utilization"]["options"]
    documented = {
        "cnf_cluster": options["hosted_cluster"],
        "cnf_openstack": options["openstack"],
        "cnf_pools": {"suboptions": {"profile": {"suboptions": plugins.module("perfprofile")["options"]}}},
        "cnf_sriov": {"suboptions": plugins.module("olm_operator")["options"]},
        "cnf_resource_override": {"suboptions": plugins.module("cluster_resource_override")["options"]},
        **pacemaker,
    }
    specs = {**_VARIABLES, **{name: {**rule, **_ANSIBLE} for name, rule in pacemaker.items()}}
    keys = describe(specs, plugins.load(Path(__file__).with_name("keys.yml").read_text()), documented)
    if stray := _REFINED.keys() - {key.path for variable in keys.values() for key in variable.walk()}:
        raise ValueError(f"site.py limits {', '.join(sorted(stray))}, which the parser does not have")
    return keys


def describe(
    spec: Mapping[str, Any], written: Mapping[str, Any], documented: Mapping[str, Any], parent: Key | None = None
) -> dict[str, Key]:
    """`written` is this spec's part of keys.yml, and `documented` has the options of a module that has these keys."""
    prefix = f"{parent.path}." if parent else ""
    if stray := written.keys() - spec.keys() - {"."}:
        raise ValueError(f"keys.yml describes {prefix}{min(stray)}, which the parser does not have")
    keys = {}
    for name, given in spec.items():
        path, option = prefix + name, documented.get(name, {})
        rule = {**given, **_REFINED.get(path, {})}
        own = written[name] if isinstance(written.get(name), dict) else {".": written.get(name, "$module")}
        borrowed = plugins.markdown(option.get("description", ""))
        if "$module" in own["."] and not borrowed:
            raise ValueError(f"{path} has no description. Add one to tools/reference/keys.yml")
        fields = {
            word: rule[word] for word in rule.keys() & Key.__dataclass_fields__.keys() - {"description", "options"}
        }
        if parent and parent.by_ansible and parent.type == "dict":
            fields["by_ansible"] = True
        key = Key(path, own["."].replace("$module", borrowed), **fields)
        keys[name] = replace(key, options=describe(rule.get("options", {}), own, option.get("suboptions", {}), key))
    return keys
