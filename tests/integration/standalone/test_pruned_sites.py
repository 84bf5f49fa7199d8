"""Deploying one site and then another with cnf_prune ends as deploying the second alone."""

from support import pruning
from support.needs import slow


@slow
def test_sites_in_service(scratch_lab, tmp_path):
    pruning.there_and_back(scratch_lab, pruning.base_site("standalone"), tmp_path)
