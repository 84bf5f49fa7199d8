"""The roles' own variables, beside a playbook and beside a role."""

import pytest
import yaml
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._site.stage_input import (
    STAGE_VARIABLES,
    check_role_variables,
    stage_inputs,
)
from ansible_collections.cnf.tuning.plugins.plugin_utils._role_variables import given_values, misspelt
from support.needs import CHECKOUT
from support.sites import example_site

ROLES = sorted(path.name for path in (CHECKOUT / "roles").iterdir())
ROLE_OF = {stage: variables["hosted_cluster"].removesuffix("_cluster") for stage, variables in STAGE_VARIABLES.items()}


def defaults(role):
    return yaml.safe_load((CHECKOUT / "roles" / role / "defaults" / "main.yml").read_text())


def inputs(given):
    site = {key.removeprefix("cnf_"): value for key, value in example_site().items()}
    params = {"variables": [], "site_timeout": 0, "sriov": None, "resource_override": None, **site}
    problems = Problems()
    return stage_inputs(params, given, problems), list(map(str, problems.errors))


def test_the_preflight_reads_every_variable_of_every_role_that_writes():
    unused = {"workload_pools", "workload_networks", "workload_openstack"}  # the playbooks hand over plans instead
    for stage, role in ROLE_OF.items():
        read = {name for name in STAGE_VARIABLES[stage].values() if name.startswith(role)}
        assert read == defaults(role).keys() - unused - {f"{role}_state"}


def test_the_playbooks_gather_the_variables_of_every_role_that_they_run():
    gathered = yaml.safe_load((CHECKOUT / "playbooks" / "vars" / "site.yml").read_text())["_cnf_roles"]
    assert sorted([*gathered, "acceptance", "pacemaker_utilization", "plan", "site_import"]) == ROLES


@pytest.mark.parametrize("role", ROLES)
def test_every_role_begins_by_refusing_a_misspelt_variable(role):
    [first, *_rest] = yaml.safe_load((CHECKOUT / "roles" / role / "tasks" / "main.yml").read_text())
    assert f"'cnf.tuning._misspelt', '{role}'" in first["when"]
    everything = {name: value for other in ROLES for name, value in defaults(other).items()}
    assert list(misspelt(role, {**everything, **{f"{other}_result": {} for other in ROLES}})) == []


@pytest.mark.parametrize(
    ("role", "name", "meant"),
    [
        ("quota_policy", "quota_policy_project", "quota_policy_projects"),
        ("quota_policy", "quota_polciy_projects", "quota_policy_projects"),
        ("quota_policy", "Quota_Policy_Projects", "quota_policy_projects"),
        ("workload", "workload_entry", "workload_entries"),
        ("workload", "workloads_state", "workload_state"),
        ("nodepool_tuning", "nodepool_tuning_allow_disrupton", "nodepool_tuning_allow_disruption"),
    ],
)
def test_a_near_miss_is_named_unless_the_variable_itself_is_set(role, name, meant):
    [problem] = misspelt(role, {**defaults(role), name: 1})
    assert (problem.subject, f"'{meant}'" in problem.remediation) == (name, True)
    assert list(misspelt(role, {**defaults(role), name: 1, meant: "set"})) == []


def test_a_users_own_variables_are_left_alone():
    own = dict.fromkeys(
        ("workload_status", "workload_name", "report_file", "openstack_flavor_name", "my_workload_state")
    )
    own.update(workload_pool="edge", cnf_workloads=[{"pool": "{{ workload_pool }}"}])
    assert [problem for role in ROLES for problem in misspelt(role, {**defaults(role), **own})] == []


def test_values_are_converted_and_checked_as_the_role_would():
    problems = []
    variables = {"quota_policy_prove": "yes", "quota_policy_timeout": "soon", "quota_policy_other": 1}
    assert given_values(["quota_policy"], variables, lambda value: value, problems) == {"quota_policy_prove": True}
    assert [problem.subject for problem in problems] == ["quota_policy_timeout"]


@pytest.mark.parametrize("role", sorted(ROLE_OF.values()))
@pytest.mark.parametrize(("purpose", "refused"), [("deploy", ["absent"]), ("teardown", ["present"]), ("verify", [])])
def test_a_state_against_the_playbooks_purpose_is_refused(role, purpose, refused):
    problems = Problems()
    for state in ("present", "absent"):
        assert check_role_variables({"given": {f"{role}_state": state}}, purpose, problems) == {}
    assert [problem.value for problem in problems.errors] == refused


def test_a_variable_that_the_playbook_does_not_use_is_warned_of():
    problems = Problems()
    given = {"node_labels_pools": ["a"], "preflight_pools": [], "workload_timeout": -1, "workload_cluster": {"nme": 1}}
    assert check_role_variables({"given": given}, "deploy", problems) == {}
    assert [problem.subject for problem in problems.warnings] == ["node_labels_pools", "preflight_pools"]
    assert [problem.subject for problem in problems.errors][:2] == ["workload_timeout", "workload_cluster.nme"]


def test_a_roles_list_is_checked_under_its_own_name_and_reaches_only_its_stage():
    assert inputs({"quota_policy_projects": [{"namespace": "a", "tier": "gold"}]})[1][0].startswith(
        "quota_policy_projects[0].tier"
    )
    found, errors = inputs({"quota_policy_projects": [{"namespace": "a", "tier": "free"}]})
    namespaces = {stage: [one.namespace for one in found[stage].site.projects] for stage in ("projects", "workloads")}
    assert (namespaces, errors) == ({"projects": ["a"], "workloads": ["cnf", "a"]}, [])


def test_a_pool_may_name_what_the_clouds_roles_define():
    found, errors = inputs(
        {
            "openstack_flavor_flavors": [{"name": "ran", "vcpus": 4, "ram": 8192, "disk": 10}],
            "nodepool_tuning_networks": [{"name": "n3"}],
            "nodepool_tuning_pools": [{"name": "a", "replicas": 1, "flavor": "ran", "networks": ["n3"]}],
        }
    )
    [pool] = found["pools"].site.pools
    assert (errors, pool.flavor.sizes["vcpus"], pool.networks[0].vlan) == ([], 4, 103)
