"""Playbooks after public reports and charts. Each asserts its own right result."""

from pathlib import Path

import pytest
from support.running import run_playbook


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("faults").glob("*.yml")), ids=lambda path: path.stem)
def test_the_playbook_gets_the_right_result(path):
    played = run_playbook(path)
    assert played.code == 0 and "All assertions passed" in played.output, played.output
