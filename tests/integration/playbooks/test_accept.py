"""The lab's kubelets are simulated, and run no program."""

import json

from support.sites import example_site, play


def test_the_playbook_says_that_nothing_was_measured(lab, tmp_path):
    """The cluster's own pool stands in for a tuned one, which would take a deploy."""
    quiet = {"name": "quiet", "pool": "demo", "latency": {"max_us": 20, "cpus": 2}}
    pool = {"name": "demo", "replicas": 1, "flavor": "m1.large", "adopt": True}
    site = {key: example_site()[key] for key in ("cnf_cluster", "cnf_openstack")}
    before = lab.snapshot()
    played = play("accept", {**site, "cnf_pools": [pool], "cnf_acceptance": [quiet]}, tmp_path)
    assert played.code and "is NOT PROVEN" in played.output and "no sign of the test's program" in played.output
    (path,) = tmp_path.glob("**/*_accept.json")
    document = json.loads(path.read_text())
    assert document["sections"]["acceptance"] == {"status": "unknown", "note": "Nothing was measured"}
    assert [result["figures"] for result in document["acceptance"][0]["results"]] == [None]
    assert document["openshift_version"] == "4.20.0"
    assert lab.snapshot() == before
