import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.networks import check_networks
from ansible_collections.cnf.tuning.plugins.module_utils._model.pools import check_pools
from ansible_collections.cnf.tuning.plugins.module_utils._model.sriov import Attached, attached_networks
from ansible_collections.cnf.tuning.plugins.module_utils._site.variables import check_variables

FLAVOR = {"name": "nfv", "vcpus": 8, "ram": 16384, "disk": 100}
POOL = {"name": "a", "replicas": 2, "flavor": FLAVOR}


def checked(*pools):
    problems = Problems()
    networks = check_networks([{"name": "n3"}], "cnf_networks", problems)
    return check_pools(list(pools), networks, "cnf_pools", problems), "\n".join(map(str, problems.errors))


def test_a_flavor_is_dedicated_and_backed_by_huge_pages_by_default():
    (pool,), errors = checked(POOL)
    assert pool.flavor.extra_specs == {"hw:cpu_policy": "dedicated", "hw:mem_page_size": "1GB"}
    assert not errors


def test_every_flavor_option_becomes_text_that_nova_reads():
    more = {
        "page_size": "2M",
        "numa_nodes": 2,
        "threads_per_core": 2,
        "sockets": 2,
        "emulator_threads": "share",
        "aggregate": {"name": "nfv", "metadata": {"sriov": True}},
        "extra_specs": {"hw:vif_multiqueue_enabled": True},
    }
    (pool,), _errors = checked({**POOL, "flavor": {**FLAVOR, **more}})
    assert pool.flavor.extra_specs == {
        "aggregate_instance_extra_specs:sriov": "true",
        "hw:cpu_policy": "dedicated",
        "hw:cpu_sockets": "2",
        "hw:cpu_threads": "2",
        "hw:emulator_threads_policy": "share",
        "hw:mem_page_size": "2MB",
        "hw:numa_nodes": "2",
        "hw:vif_multiqueue_enabled": "true",
    }


def test_a_flavor_defined_in_one_pool_serves_another_that_names_it():
    pools, errors = checked({**POOL, "name": "b", "flavor": "nfv"}, POOL)
    assert [pool.flavor.sizes["vcpus"] for pool in pools] == [8, 8]
    assert not errors


def test_two_definitions_of_a_flavor_must_agree():
    _pools, errors = checked(POOL, {**POOL, "name": "b", "flavor": {**FLAVOR, "vcpus": 4}})
    assert "differs from the flavor of the same name in cnf_pools[0].flavor" in errors


def test_the_order_of_an_aggregates_hosts_is_no_difference():
    first, second = ({**FLAVOR, "aggregate": {"name": "nfv", "hosts": hosts}} for hosts in (["a", "b"], ["b", "a"]))
    assert not checked({**POOL, "flavor": first}, {**POOL, "name": "b", "flavor": second})[1]


def test_networks_bring_labels_and_count_their_ports():
    pools, _errors = checked({**POOL, "networks": ["n3", "n3"], "labels": {"fast": True, "rack": 3, "role": None}})
    assert pools[0].labels == {
        "fast": "true",
        "rack": "3",
        "role": "",
        "feature.node.kubernetes.io/network-sriov.capable": "true",
        "network.cnf.tuning/n3": "true",
    }
    assert attached_networks(pools)[0].pools == {"a": Attached(ports=2, nodes=2)}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"replica": 2}, "Write 'replicas'"),
        ({"replicas": None}, "exactly one of replicas and autoscaling"),
        ({"autoscaling": {"min": 1, "max": 2}}, "exactly one of replicas and autoscaling"),
        ({"replicas": None, "autoscaling": {"min": 0, "max": 2}}, "1 <= min <= max"),
        ({"replicas": -1}, "cannot be negative"),
        ({"replicas": True}, "must be a whole number"),
        ({"name": "A_b"}, "not a valid Kubernetes name"),
        ({"networks": ["n4"]}, "not among the site's valid networks"),
        ({"networks": ["n3"] * 11}, "at most 10 additional ports"),
        ({"labels": {"a,b=c": "x"}}, "not a valid label key"),
        ({"labels": {"a": "x y"}}, "not a valid label value"),
        ({"labels": {"release": 4.20}}, "drops final zeros"),
        ({"labels": {"k" * 32: "x"}}, "longer than the 31 characters"),
        ({"labels": {"hypershift.openshift.io/nodePool": "b"}}, "HyperShift's own label"),
        ({"taints": [{"key": "a"}, {"key": "a", "value": "b"}]}, "is given 2 times"),
        ({"availability_zone": "a:b"}, "no colon or space"),
        ({"node_drain_timeout": "10"}, "a duration such as"),
        ({"profile": {"reserved_cuont": 2}}, "Write 'reserved_count'"),
        ({"flavor": {**FLAVOR, "ram": "16G"}}, "ram is in MiB: write 16384"),
        ({"flavor": {"name": "nfv", "vcpus": 8}}, "flavor.ram: must be at least 1"),
        ({"flavor": {**FLAVOR, "numa_nodes": 3}}, "hw:numa_nodes"),
        ({"flavor": {**FLAVOR, "numa_nodes": 2, "extra_specs": {"hw:numa_nodes": 1}}}, "contradicts"),
        ({"flavor": {**FLAVOR, "extra_specs": {"site:rack": None}}}, "extra_specs.site:rack: must be one value"),
        ({"flavor": {**FLAVOR, "extra_specs": {"capabilities": {"a": "b"}}}}, "must be one value"),
        ({"flavor": {**FLAVOR, "aggregate": {"name": "a", "metadata": {"racks": [1, 2]}}}}, "must be one value"),
        ({"flavor": {**FLAVOR, "aggregate": {"name": "a ", "metadata": {"b": "c"}}}}, "no space at either end"),
    ],
)
def test_a_fault_is_named(change, words):
    assert words in checked({**POOL, **change})[1]


def test_a_near_miss_of_a_variable_is_an_error_and_another_name_a_warning():
    problems = Problems()
    check_variables(["cnf_cluster", "cnf_pool", "CNF_NETWORKS", "cnf_team", "cnf_cluster2", "cfn_stack"], problems)
    assert [(problem.subject, problem.remediation.split("'")[1]) for problem in problems.errors] == [
        ("CNF_NETWORKS", "cnf_networks"),
        ("cnf_pool", "cnf_pools"),
    ]
    assert [problem.subject for problem in problems.warnings] == ["cnf_cluster2", "cnf_team"]
