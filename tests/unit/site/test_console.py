"""What a task prints, and what it leaves for Ansible to print."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._site.playbook import _steps
from ansible_collections.cnf.tuning.plugins.plugin_utils import _console

TIMEOUT = "Timed out: " + "; ".join(f"the node worker-{number} is not Ready" for number in range(9))
FAILED = {"failed": True, "changed": True, "changes": ["create NodePool clusters/a"], "msg": TIMEOUT}


@pytest.fixture
def conclude(monkeypatch):
    def conclude(result, variables, verbosity=0, **keywords):
        lines = []
        display = SimpleNamespace(verbosity=verbosity, display=lambda line, _color: lines.append(line))
        monkeypatch.setattr(_console, "Display", lambda: display)
        task = SimpleNamespace(**{"no_log": False, "failed_when": [], **keywords})
        return _console.Console(task, {"inventory_hostname": "a", **variables}).conclude(result), lines

    return conclude


def test_lines_keep_their_spacing_and_details_need_verbosity(conclude):
    result, show = {"summary": ["  NUMA  CORE", "-v a row"]}, {"_cnf_show": ["summary", "closing"]}
    assert conclude(result, show) == (result, ["[a]   NUMA  CORE"])
    assert conclude(result, show, verbosity=1)[1] == ["[a]   NUMA  CORE", "[a] a row"]
    assert conclude(result, show, no_log=True)[1] == []


def test_a_failure_in_somebody_elses_playbook_is_left_to_ansible(conclude):
    assert conclude(FAILED, {}) == (FAILED, [])


def test_a_failure_in_our_playbooks_is_printed_in_lines_and_kept_whole(conclude):
    short, lines = conclude(FAILED, {"_cnf_print_errors": True, "role_name": "nodepool_tuning"})
    assert (len(lines), lines[1]) == (9, "[a]   the node worker-1 is not Ready;")
    assert short["failed"] and short["changed"] and "worker" not in json.dumps(short)
    assert json.loads(Path(short["reason_file"]).read_text()) == {"role": "nodepool_tuning", "result": FAILED}
    assert conclude(FAILED, {"_cnf_print_errors": True}, failed_when=[False]) == (FAILED, lines)


def test_pruning_takes_its_places_among_the_roles():
    prune = {"first": ["pool a"], "workloads": [], "last": ["flavor b"]}
    steps = _steps({"pending": ["workloads", "pools", "prune"], "prune": prune}, "deploy")
    expected = [("prune", ["pool a"]), ("nodepool_tuning", []), ("workload", []), ("prune", ["flavor b"])]
    assert [(step["role"], step["only"]) for step in steps] == expected
