"""The readers on our side. tests/integration/kube has the API server's."""

import json

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.documents import load_documents
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.manifests import load_manifests
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.spec import WorkloadSpec
from hypothesis import example, given, settings
from hypothesis import strategies as st

TEXT = st.text() | st.text(' \\"/:e1\x7f\x85\u2028\ufeff\U0001f600')
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, database=None)
@given(VALUES, st.booleans(), st.sampled_from([None, 2]))
@example(["\U0001f600", 1e-7, {"k" * 1023: 1e16}], True, None)
def test_a_file_of_json_is_read_as_json(value, escaped, indent):
    assert load_documents(json.dumps({"a": value}, ensure_ascii=escaped, indent=indent), "src") == [{"a": value}]


def test_exponents_are_numbers_in_json():
    assert load_documents('{"a": [1e3, -1E3, 1.5e3, 2e-1, "1e3"]}', "src") == [{"a": [1000, -1000, 1500, 0.2, "1e3"]}]


@pytest.mark.parametrize("definition", ["a: .inf", "a: [.nan]", '{"a": 1e999}', {"a": float("inf")}, {"a": "\ud83d"}])
def test_a_manifest_with_a_value_that_json_cannot_hold_is_refused_when_it_is_read(definition):
    problems = Problems()
    load_manifests(WorkloadSpec("app", "cnf", "pool", "app", {}), None, definition, problems)
    assert ["JSON cannot hold" in error.message for error in problems.errors] == [True]
