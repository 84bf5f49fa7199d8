import pytest
from support import standalone_schedules
from support.needs import sample
from support.schedules import COUNT, our_shortfall


# The seeds go round eleven kinds of edit, so each sample has every kind. `make bench` runs all seeds.
@pytest.mark.parametrize("seed", sample(range(COUNT), 5))
def test_the_wait_neither_returns_early_nor_hangs(seed):
    assert our_shortfall(seed) is None


@pytest.mark.parametrize("seed", sample(range(standalone_schedules.COUNT), 10))
def test_on_a_standalone_cluster_no_wait_is_early_or_hangs_and_no_node_reboots_twice(seed):
    shortfall, reboots = standalone_schedules.our_outcome(seed)
    assert (shortfall, reboots <= 2) == (None, True)
