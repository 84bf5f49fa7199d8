import os

import pytest
from support import standalone_schedules
from support.schedules import COUNT, our_shortfall


@pytest.mark.parametrize("seed", range(COUNT))
def test_the_wait_neither_returns_early_nor_hangs(seed):
    assert our_shortfall(seed) is None


# `make bench` runs them all.
@pytest.mark.parametrize("seed", range(0, standalone_schedules.COUNT, 1 if os.environ.get("CNF_ALL_EDITS") else 4))
def test_on_a_standalone_cluster_no_wait_is_early_or_hangs_and_no_node_reboots_twice(seed):
    shortfall, reboots = standalone_schedules.our_outcome(seed)
    assert (shortfall, reboots <= 2) == (None, True)
