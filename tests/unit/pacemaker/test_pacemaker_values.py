from decimal import Decimal

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._pacemaker.request import check_request
from ansible_collections.cnf.tuning.plugins.module_utils._pacemaker.values import (
    LARGEST,
    as_read,
    exact,
    is_misread,
    shown,
    to_stored,
)
from hypothesis import given
from hypothesis import strategies as st

FACTS = {"ansible_processor_vcpus": 4, "ansible_memtotal_mb": 2048}


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("0.5", 0),
        ("2.9", 2),
        ("8G", 8),
        ("abc", 0),
        ("INFINITY", 0),
        ("", 0),
        ("1e3", 1),
        ("-3", -3),
        ("9" * 5000, LARGEST),
    ],
    ids=lambda value: str(value)[:10],
)
def test_misread_values(text, number):
    assert (as_read(text), is_misread(text)) == (number, True)


@pytest.mark.parametrize("text", ["0", "8", "+8", " 8", "008", "8.0", str(LARGEST)])
def test_values_that_mean_what_they_say(text):
    assert not is_misread(text)


@given(st.integers(0, 10**6), st.integers(0, 3))
def test_a_float_from_yaml_is_stored_exactly(units, digits):
    written = float(Decimal(units).scaleb(-digits))
    assert to_stored(exact(written), "cpu", 10**digits) == units
    assert shown(units, "cpu", 10**digits) == written


@given(st.integers(0, LARGEST), st.integers(1, 1000))
def test_the_factor_applies_to_cpu_alone(number, factor):
    assert to_stored(exact(number), "hv_memory", factor) == shown(number, "hv_memory", factor) == number


def errors(**params):
    problems = Problems()
    check_request(params, problems)
    return " ".join(map(str, problems.errors))


@pytest.mark.parametrize("value", ["8G", "0,5", "500m", "1/2", True, "", [1], float("nan"), float("inf"), "1e999999"])
def test_what_is_not_a_number_is_refused(value):
    assert "is not a plain number" in errors(nodes=[{"name": "n", "utilization": {"cpu": value}}])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"cpu_factor": 0}, "cpu_factor = 0: must be from 1"),
        ({"nodes": [{"name": "n", "cpu": 1}]}, "nodes[0].cpu: is not a known key"),
        ({"nodes": [{"name": "n", "utilization": {}}] * 2}, "is given 2 times"),
        ({"nodes": [{"name": "n", "utilization": {"cpu": -1}}]}, "is negative"),
        ({"nodes": [{"name": "n", "utilization": {"CPU": 1}}]}, "Write cpu"),
        ({"resources": [{"name": "r", "utilization": {'a"/><b': 1}}]}, "is not an attribute name"),
        ({"hosts": [{"name": "h", "facts": {}}]}, "has no memtotal_mb for h"),
        ({"hosts": [{"name": "h", "facts": FACTS, "reserved": {"cpu": 5}}]}, "is more than the 4 of h"),
        ({"hosts": [{"name": "h", "facts": FACTS, "reserved": {"memory": 5}}]}, "cannot be taken from facts"),
    ],
)
def test_faulty_requests(params, message):
    assert message in errors(**params)
