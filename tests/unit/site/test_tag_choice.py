"""Which of the command line's tags are meant for a playbook."""

import pytest
from ansible import context
from ansible_collections.cnf.tuning.plugins.lookup._tags import LookupModule


@pytest.mark.parametrize(
    ("playbook", "run", "skip", "chosen"),
    [
        ("playbooks/deploy_cnf.yml", ["pool", "always"], [], {"tags": ["pool"], "skip_tags": []}),
        ("cnf.tuning.teardown_cnf", ["all"], ["workload", "sriov"], {"skip_tags": ["sriov", "workload"]}),
        ("cnf.tuning.deploy_cnf", ["all"], ["molecule-notest", "notest"], {"skip_tags": []}),
        ("molecule/deploy_cnf/converge.yml", ["dns", "pools"], ["workload"], {"tags": ["pools"], "skip_tags": []}),
    ],
)
def test_other_peoples_tags_are_left_alone(monkeypatch, playbook, run, skip, chosen):
    monkeypatch.setattr(context, "CLIARGS", {"args": (playbook,)})
    assert LookupModule().run([False], {"ansible_run_tags": run, "ansible_skip_tags": skip}) == [chosen]
