import pytest
from ansible.errors import AnsibleFilterError
from ansible_collections.cnf.tuning.plugins.filter import cpu_lists
from hypothesis import given
from hypothesis import strategies as st

CPUS = st.frozensets(st.integers(0, 200), max_size=20)


@given(CPUS, CPUS)
def test_lists_and_masks_behave_as_sets(first, second):
    text = cpu_lists.cpu_list(first)
    assert cpu_lists.cpu_ids(text) == sorted(first)
    assert cpu_lists.cpu_ids(cpu_lists.cpu_union(text, second)) == sorted(first | second)
    assert cpu_lists.cpu_ids(cpu_lists.cpu_intersect(text, second)) == sorted(first & second)
    assert cpu_lists.cpu_ids(cpu_lists.cpu_difference(text, second)) == sorted(first - second)
    assert int(cpu_lists.cpu_mask(text, grouped=False), 16) == sum(2**cpu for cpu in first)
    assert cpu_lists.cpu_list_from_mask(cpu_lists.cpu_mask(text)) == text


def test_short_groups_of_a_mask_are_32_bits_each():
    assert cpu_lists.cpu_list_from_mask("1,3\n") == "0-1,32"


@pytest.mark.parametrize("value", ["0-4000000000", range(4_000_000_000), "3-1", "a", None, True, 1.5, -1, {"0": 1}])
def test_what_is_not_a_list(value):
    with pytest.raises(AnsibleFilterError, match="is not a CPU list"):
        cpu_lists.cpu_list(value)


@pytest.mark.parametrize("value", [10, "", "0xg", "-1", "1,100000000", "f" * 3000])
def test_what_is_not_a_mask(value):
    with pytest.raises(AnsibleFilterError, match="is not a hex mask"):
        cpu_lists.cpu_list_from_mask(value)
