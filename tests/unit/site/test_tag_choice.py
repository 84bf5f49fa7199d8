"""Which of the command line's tags are meant for a playbook."""

import pytest
from ansible_collections.cnf.tuning.plugins.plugin_utils._tags import choose_tags


@pytest.mark.parametrize(
    ("playbook", "run", "skip", "chosen"),
    [
        ("playbooks/deploy_cnf.yml", ["pool", "always"], [], {"tags": ["pool"], "skip_tags": []}),
        ("cnf.tuning.teardown_cnf", ["all"], ["workload", "sriov"], {"skip_tags": ["sriov", "workload"]}),
        ("cnf.tuning.deploy_cnf", ["all"], ["molecule-notest", "notest"], {"skip_tags": []}),
        ("molecule/deploy_cnf/converge.yml", ["dns", "pools"], ["workload"], {"tags": ["pools"], "skip_tags": []}),
    ],
)
def test_other_peoples_tags_are_left_alone(playbook, run, skip, chosen):
    assert choose_tags([playbook], set(run), set(skip), {"always"}) == chosen


def test_a_tag_on_the_import_chooses_the_whole_playbook():
    assert choose_tags(["site.yml"], {"cnf"}, set(), {"always", "cnf"}) == {"skip_tags": []}
    assert choose_tags(["site.yml"], {"dns"}, set(), {"always", "cnf"}) == {"skip_tags": [], "tags": []}
