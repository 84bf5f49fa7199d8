"""The site's variables, and the check for misspelt ones, which Ansible itself would ignore."""

from __future__ import annotations

from collections.abc import Iterable

from .._core.problems import Problems, closest

VARIABLES = (
    "cnf_acceptance",
    "cnf_acceptance_baseline",
    "cnf_allow_disruption",
    "cnf_cluster",
    "cnf_hosts",
    "cnf_lock_timeout",
    "cnf_manifest_dir",
    "cnf_networks",
    "cnf_only_pools",
    "cnf_openstack",
    "cnf_pools",
    "cnf_projects",
    "cnf_prune",
    "cnf_release",
    "cnf_report_dir",
    "cnf_resource_override",
    "cnf_rules",
    "cnf_serial",
    "cnf_site_file",
    "cnf_sriov",
    "cnf_timeout",
    "cnf_worker_machine_set",
    "cnf_workloads",
)
_ALIKE = 0.85


def check_variables(names: Iterable[str], problems: Problems) -> None:
    """Users may have `cnf_` variables of their own, so only a near miss of a variable that is not set is an error."""
    defined = set(names)
    for name in sorted(defined.difference(VARIABLES)):
        meant = closest(name, VARIABLES, _ALIKE)
        if meant and meant not in defined:
            problems.error(name, None, "is not a variable of cnf.tuning", f"Write '{meant}' if that is what you meant")
        elif name.lower().startswith("cnf_"):
            problems.warn(name, None, "is not a variable of cnf.tuning, and is ignored")
