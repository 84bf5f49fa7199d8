from support.both_ways import assert_the_same_both_ways
from support.running import run_playbook


def test_a_task_gives_the_same_in_its_worker_and_as_a_module(lab, guest, tmp_path):
    """tests/package does the same on the oldest and the newest ansible-core."""
    assert_the_same_both_ways(lambda *arguments: run_playbook(*arguments).output, lab, tmp_path)
