"""Deploying one site and then another with cnf_prune ends as deploying the second alone."""

import pytest
from support import pruning


@pytest.mark.skipif(not pruning.EVERY_PAIR, reason="takes minutes; CNF_ALL_EDITS=1 runs it")
def test_sites_in_service(scratch_lab, tmp_path):
    pruning.there_and_back(scratch_lab, pruning.base_site("standalone"), tmp_path)
