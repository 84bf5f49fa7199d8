from fractions import Fraction

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.cpuset import (
    format_cpus,
    format_mask,
    parse_cpus,
    parse_mask,
)
from ansible_collections.cnf.tuning.plugins.module_utils._core.quantity import format_quantity, millis, parse_quantity
from hypothesis import given
from hypothesis import strategies as st


@given(st.frozensets(st.integers(0, 300)))
def test_cpu_lists_and_masks_round_trip(cpus):
    assert parse_cpus(format_cpus(cpus)) == cpus
    assert parse_mask(format_mask(cpus)) == cpus


def test_the_canonical_list_joins_runs_of_two():
    assert format_cpus(parse_cpus("7, 1,0,3-5,4")) == "0-1,3-5,7"
    assert format_mask(parse_cpus("5-10,32")) == "00000001,000007e0"


@pytest.mark.parametrize("text", ["3-1", "0,,1", "0-7:2", "^1", "a", "0-4000000000", "-1", "٣"])
def test_a_bad_cpu_list_is_refused(text):
    with pytest.raises(ValueError, match=r"range|past the highest"):
        parse_cpus(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [("2048Mi", 2**31), ("0.5", Fraction(1, 2)), ("3000m", 3), ("1e3", 1000), ("1E", 10**18), (".5k", 500), (2, 2)],
)
def test_quantities_are_exact(text, value):
    assert parse_quantity(text) == value


@pytest.mark.parametrize("text", ["1GB", "1K", "1gi", "", "1 Gi", "1e999999999", None, True])
def test_what_the_server_refuses_is_no_quantity(text):
    with pytest.raises(ValueError, match=r"unit|quantity"):
        parse_quantity(text)


def test_quantities_are_spelt_short_and_rounded_up():
    assert [format_quantity(1536 * 2**20, binary=True), format_quantity(Fraction(3, 2))] == ["1536Mi", "1500m"]
    assert millis("0.0001") == 1
