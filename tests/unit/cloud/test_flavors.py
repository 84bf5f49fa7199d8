from types import SimpleNamespace

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._model import flavor_rules
from ansible_collections.cnf.tuning.plugins.module_utils._model.flavors import check_flavor_entry
from ansible_collections.cnf.tuning.plugins.module_utils._openstack.session import Cloud
from ansible_collections.cnf.tuning.plugins.module_utils._stages.base import Context, converge
from ansible_collections.cnf.tuning.plugins.module_utils._stages.cloud import CloudSpec
from ansible_collections.cnf.tuning.plugins.module_utils._stages.flavors.stage import Flavors

FLAVOR = {"name": "nfv", "vcpus": 8, "ram": 16384, "disk": 100}


@pytest.mark.parametrize(
    ("key", "one", "other", "same"),
    [
        ("hw:mem_page_size", "1GB", "1048576", True),
        ("hw:mem_page_size", "2MB", "2MiB", True),
        ("hw:mem_page_size", "2MB", "large", False),
        ("hw:mem_page_size", "small", "any", False),
        ("hw:mem_page_size", "1GB", "1Gb", False),
        ("hw:mem_page_size", "1G", "2M", False),
        ("hw:cpu_realtime", "true", "Yes", True),
        ("hw:pmu", "false", "0", True),
        ("hw:pmu", "false", "nope", False),
        ("hw:pmu", "false", None, False),
        ("hw:numa_cpus.1", "4-7", "4,5,6,7", True),
        ("hw:cpu_realtime_mask", "^0", "^1", False),
        ("aggregate_instance_extra_specs:nfv", "true", "True", False),
    ],
)
def test_specs_are_compared_as_nova_reads_them(key, one, other, same):
    assert flavor_rules.same_spec(key, one, other) is flavor_rules.same_spec(key, other, one) is same


@pytest.mark.parametrize("entry", ["nfv", FLAVOR])
def test_extra_specs_that_the_policy_hides_are_unknown(entry):
    task = Context(cloud=(cloud := Cloud({})))
    cloud.project = SimpleNamespace(project_id="p", find=lambda *_request: [{"id": "1", **FLAVOR}])
    converge(Flavors(task, CloudSpec([check_flavor_entry(entry, "flavor", task.problems)], "clusters/demo")))
    (warning,) = task.problems.warnings
    assert str(warning).startswith("flavor.extra_specs: are unknown")
