import pytest
from support.schedules import COUNT, our_shortfall


@pytest.mark.parametrize("seed", range(COUNT))
def test_the_wait_neither_returns_early_nor_hangs(seed):
    assert our_shortfall(seed) is None
