"""What each stage's role will be given: the site's variables, unless the role's own are set beside the playbook."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from .._core.options import check_options
from .._core.problems import Problems, invalid
from .._core.waiting import check_timeout
from .._kube.connection import CLUSTER_OPTIONS
from .._model.networks import _DEFINING
from .arguments import OPENSTACK_ARGUMENT
from .site import SITE_VARIABLES, Site, check_site


def _of(role: str, *same: str, **renamed: str) -> dict[str, str]:
    suffixes = {"hosted_cluster": "cluster", **{option: option for option in same}, **renamed}
    return {option: f"{role}_{suffix}" for option, suffix in suffixes.items()}


# For each stage, in a deploy's order: the role's variable behind each option that the stage reads.
STAGE_VARIABLES = {
    "flavors": _of("openstack_flavor", "openstack", "flavors", "purge", "keep"),
    "networks": _of("openstack_network", "openstack", "networks", "purge", "keep"),
    "pools": _of("nodepool_tuning", "openstack", "networks", "pools", "allow_disruption", "timeout"),
    "sriov": _of(
        "sriov_operator", "openstack", "networks", "pools", "allow_disruption", "timeout", "purge", sriov="settings"
    ),
    "resource_override": _of("resource_override", "projects", "timeout", resource_override="settings"),
    "projects": {
        **_of("quota_policy", "projects", "prove", "timeout"),
        "resource_override": "resource_override_settings",
    },
    "workloads": _of("workload", "projects", "plans", "allow_disruption", "timeout", workloads="entries"),
}
ROLES = {
    **{stage: variables["hosted_cluster"].removesuffix("_cluster") for stage, variables in STAGE_VARIABLES.items()},
    "prune": "prune",
}
# For the verification, the audit and the report, which write nothing to a cluster.
_ALWAYS_READ = (
    *("cfs_audit_cluster", "cfs_audit_pools", "cfs_audit_node_selector", "cfs_audit_namespaces"),
    *("cfs_audit_sample_seconds", "cfs_audit_fail_on"),
    *("node_verify_cluster", "node_verify_plans", "node_verify_expected"),
    *("node_verify_node_selector", "node_verify_ignore_irqs"),
    *("report_dir", "report_prefix", "report_cluster", "report_projects"),
)
_CONNECTIONS = {"_cluster": CLUSTER_OPTIONS, "_openstack": OPENSTACK_ARGUMENT["openstack"]["options"]}


@dataclass(frozen=True)
class StageInput:
    """`names` has the variable that each option came from, for messages."""

    params: dict[str, Any]
    names: dict[str, str]
    site: Site


def check_role_variables(found: Mapping[str, Any] | None, purpose: str, problems: Problems) -> dict[str, Any]:
    """The variables without an error, from what the lookup `_role_variables` found beside a playbook."""
    problems.errors += [
        invalid(one["variable"], one["value"], one["reason"], one["mend"]) for one in (found or {}).get("problems", [])
    ]
    used = {*_ALWAYS_READ, *(name for variables in STAGE_VARIABLES.values() for name in variables.values())}
    checked = {}
    for name, value in (found or {}).get("given", {}).items():
        errors_before = len(problems.errors)
        options = _CONNECTIONS.get(name[name.rindex("_") :])
        if name.endswith("_state"):
            _check_state(name, value, purpose, problems)
        elif name not in used:
            problems.warn(name, None, "is for the role in a playbook of your own, and this playbook does not use it")
        elif name.endswith("_timeout"):
            check_timeout(value, name, problems)
        elif options and value:
            value = check_options(options, value, name, problems)
        if name in used and len(problems.errors) == errors_before:
            checked[name] = value
    return checked


def _check_state(name: str, state: str, purpose: str, problems: Problems) -> None:
    if purpose == "teardown":
        if state == "present" and name != "node_labels_state":
            problems.error(name, state, "would make a teardown deploy", "Leave it out")
    elif state == "absent":
        report = problems.error if purpose == "deploy" else problems.warn
        remediation = "Leave it out. To remove something, give the role only that, in a playbook of your own"
        report(name, state, f"is not for {purpose}_cnf.yml, which removes nothing that the site lists", remediation)


def stage_inputs(params: Mapping[str, Any], given: Mapping[str, Any], problems: Problems) -> dict[str, StageInput]:
    """By stage, and under `site` what the site's variables alone give."""
    whole = check_site(params, problems)
    inputs = {"site": StageInput(dict(params), SITE_VARIABLES, whole)}
    for stage, variables in STAGE_VARIABLES.items():
        own = {option: name for option, name in variables.items() if name in given}
        values, names = {**params, **{option: given[name] for option, name in own.items()}}, {**SITE_VARIABLES, **own}
        site = whole
        if stage == "pools" and given:
            values.update(_with_definitions(values, inputs))
        if any(values.get(option) != params.get(option) for option in vars(whole)):
            unread = dict.fromkeys(vars(whole).keys() - variables.keys())
            site = check_site({**values, **unread, "variables": []}, problems, names)
        if stage == "workloads":  # a project that is not made yet is known only from the stage that will make it
            planned = (*site.projects, *inputs["projects"].site.projects)
            site = replace(site, projects=list({project.namespace: project for project in planned}.values()))
        inputs[stage] = StageInput(values, names, site)
    return inputs


def _with_definitions(values: Mapping[str, Any], earlier: Mapping[str, StageInput]) -> dict[str, Any]:
    """A flavor or network that the pools only name need not exist yet, if the cloud's own roles define it."""
    flavors, networks = (_by_name(earlier[part].params.get(part)) for part in ("flavors", "networks"))
    filled = {}
    if pools := _mappings(values["pools"]):
        filled["pools"] = [
            {**pool, "flavor": flavors[name]} if (name := str(pool.get("flavor"))) in flavors else pool
            for pool in pools
        ]
    if named := _mappings(values["networks"]):
        filled["networks"] = [_defined(one, networks.get(str(one.get("name")), {})) for one in named]
    return filled


def _defined(network: Mapping[str, Any], made: Mapping[str, Any]) -> Mapping[str, Any]:
    if network.get("physical_network") or network.get("id"):
        return network
    return {**{key: made[key] for key in ("physical_network", *_DEFINING) if key in made}, **network}


def _mappings(value: Any) -> list[Mapping[str, Any]]:
    """Empty unless it is a list of mappings. Anything else is left as it is, for the site's checks to name."""
    return value if isinstance(value, list) and all(isinstance(item, Mapping) for item in value) else []


def _by_name(entries: Any) -> dict[Any, Mapping[str, Any]]:
    listed = entries if isinstance(entries, list) else []
    return {
        entry["name"]: entry for entry in listed if isinstance(entry, Mapping) and isinstance(entry.get("name"), str)
    }
