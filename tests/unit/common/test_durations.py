from fractions import Fraction

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.durations import duration_seconds


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("1h30m0s", 5400),
        ("500m", 30000),
        ("500ms", "0.5"),
        ("1m.5s", "60.5"),
        ("1.5h", 5400),
        ("3µs", "3e-6"),
        ("0", 0),
    ],
)
def test_durations_are_exact(text, seconds):
    assert duration_seconds(text) == Fraction(seconds)


@pytest.mark.parametrize("text", [None, "", "10", "1d", "1h 30m", "1Mi", "s", "1.2.3s"])
def test_what_is_no_duration(text):
    assert duration_seconds(text) is None
