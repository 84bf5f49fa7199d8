"""What later stages of a teardown may take as gone."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.plan import Change
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.ownership import goes_with, owner_labels
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.spec import WorkloadSpec

UPF = {"metadata": {"labels": owner_labels(WorkloadSpec("upf", "cnf", "pool", "workloads[0]", {}))}}


@pytest.mark.parametrize(
    ("metadata", "gone"),
    [
        ({"labels": {"cnf.tuning/workload": "upf"}}, True),
        ({"labels": {"cnf.tuning/workload": "upf"}, "namespace": "other"}, False),
        ({"labels": {"cnf.tuning/workload": "amf"}}, False),
        ({"ownerReferences": [{"kind": "Deployment", "name": "upf"}]}, True),
        ({"name": "bare"}, True),
        ({"namespace": "going"}, True),
        ({"namespace": "edited"}, False),
        ({}, False),
    ],
)
def test_a_pod_goes_with_its_workload_its_owner_and_its_namespace(metadata, gone):
    changes = [
        Change("Deployment cnf/upf", UPF, None, print),
        Change("Pod cnf/bare", {"metadata": {}}, None, print),
        Change("Namespace going", {"metadata": {}}, None, print),
        Change("Namespace edited", {"metadata": {}}, {"metadata": {}}, print),
    ]
    assert goes_with({"kind": "Pod", "metadata": {"name": "upf-1", "namespace": "cnf", **metadata}}, changes) == gone
