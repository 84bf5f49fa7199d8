"""Results that give no reason of their own must not read as passed."""

from types import SimpleNamespace

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._report.sections import nodes_section, quota_section


@pytest.mark.parametrize("status", ["failed", "unknown"])
def test_a_node_that_did_not_pass_is_a_finding_even_with_no_check(status):
    assert nodes_section({"nodes": [{"name": "n", "status": status, "checks": []}]}).status == status


@pytest.mark.parametrize(
    ("quotas", "words"),
    [([], "Has no quota"), ([{"hard": {"limits.cpu": "2"}, "used": {"limits.cpu": "2001m"}}], "over its quota of 2")],
)
def test_a_project_without_a_quota_or_over_it_is_a_finding(quotas, words):
    live = SimpleNamespace(namespaces=["p"], projects=[{"namespace": "p", "quotas": quotas}])
    assert words in str(quota_section(live).findings)
