from ansible_collections.cnf.tuning.plugins.module_utils._core.waiting import Waiter


def test_the_progress_of_many_pools_is_one_short_line():
    said, rounds = [], [[], ["a node"]]
    waiter = Waiter(lambda: 0, lambda _seconds: None, said.append)
    waiter.until("nodes", rounds.pop, 60, headline=lambda: [f"{name}: busy" for name in "abcdefghij"])
    assert said == ["waiting for nodes (0 s): a: busy; b: busy; c: busy; d: busy; and 6 more", "-v a node"]
