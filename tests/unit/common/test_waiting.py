import itertools

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._core.waiting import Waiter


class Clock:
    def __init__(self):
        self.time, self.said = 0, []
        self.waiter = Waiter(lambda: self.time, self.sleep, lambda line: self.said.append((self.time, line)))

    def sleep(self, seconds):
        self.time += seconds


def test_a_wait_speaks_when_its_reason_changes_and_at_least_once_a_minute():
    clock = Clock()
    clock.waiter.until("it", lambda: ["a"] if clock.time < 200 else ["b"] if clock.time < 210 else [], 600)
    times = [time for time, _line in clock.said]
    assert max(later - earlier for earlier, later in itertools.pairwise(times)) < 60
    assert len(times) < 8
    assert clock.said[-1] == (200, "waiting for it (200 s): b")
    assert clock.time == 210


def test_a_time_out_says_what_was_missing():
    with pytest.raises(Failure, match="Timed out after 30 s waiting for it: node x lacks y") as failure:
        Clock().waiter.until("it", lambda: ["node x lacks y"], 30)
    assert failure.value.result == {"missing": ["node x lacks y"]}
