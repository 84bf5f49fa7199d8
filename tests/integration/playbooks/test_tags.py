"""Runs of a part of the site."""

import json
import re

import pytest
from support.running import fail, run_playbook, succeed
from support.sites import example_site, play, site_arguments, words

SITE = example_site()
SITE["cnf_networks"].append({"name": "n6", "physical_network": "sriov1", "vlan": 106, "cidr": "203.0.113.0/24"})
SITE["cnf_pools"].append(
    {"name": "edge", "replicas": 0, "networks": ["n6"], "flavor": {**SITE["cnf_pools"][0]["flavor"], "name": "edge"}}
)
ARGUMENTS = {key.removeprefix("cnf_").replace("cluster", "hosted_cluster"): value for key, value in SITE.items()}


@pytest.mark.parametrize(
    ("chosen", "pending"),
    [
        ({"tags": ["networks"]}, ["networks"]),
        ({"tags": ["flavors", "projects"], "skip_tags": ["flavors"]}, ["projects"]),
        ({"skip_tags": ["sriov", "workloads"]}, ["flavors", "networks", "pools", "projects"]),
    ],
)
def test_the_preflight_covers_what_will_run(lab, chosen, pending):
    assert succeed("site_check", {**ARGUMENTS, **chosen})["pending"] == pending


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"tags": ["pools"]}, "does not exist, and this run leaves out the flavors. Add the tag flavors"),
        ({"tags": ["workloads"]}, "'demo-cnf': does not exist yet, and this run leaves out the pools"),
        ({"skip_tags": ["Workload"]}, "--skip-tags = 'Workload': is not a tag of this playbook. Write 'workloads'"),
        ({"only_pools": ["egde"]}, "is not among the site's pools. Write 'edge'"),
        ({"only_pools": []}, "names no pool"),
    ],
)
def test_a_part_that_cannot_run_alone_is_refused(lab, chosen, cause):
    assert cause in fail("site_check", {**ARGUMENTS, **chosen})["msg"]


def test_only_the_chosen_parts_are_made_and_removed_and_the_report_names_the_rest(scratch_lab, tmp_path):
    cloud, site = scratch_lab.cloud(), {**SITE, "cnf_only_pools": "edge"}

    def made():
        pools = {pool["metadata"]["name"] for pool in scratch_lab.management.list("NodePool", "clusters")}
        return {
            "pools": pools - {"demo"},
            "flavors": {flavor.name for flavor in cloud.compute.flavors(is_public=None)} - {"m1.large"},
            "networks": {network.name for network in cloud.network.networks()} & {"n3", "n6"},
            "tiers": len(scratch_lab.guest.list("ResourceQuota", "cnf")),
        }

    played = play("deploy", site, tmp_path, "--skip-tags", "projects,verify")
    assert played.code == 0, played.output
    assert made() == {"pools": {"edge"}, "flavors": {"edge"}, "networks": {"n6"}, "tiers": 0}
    report = json.loads((tmp_path / "reports" / "clusters_demo_deploy.json").read_text())
    assert report["left_out"] == ["projects", "verify", "pool demo-cnf"]

    # The pool stays, and so does the network that it has ports on.
    assert succeed("site_check", {**ARGUMENTS, "purpose": "teardown", "tags": ["networks"]})["summary"][0] == (
        "nothing to change"
    )
    played = play("teardown", site, tmp_path, "--tags", "pools,flavors")
    assert played.code == 0, played.output
    assert made() == {"pools": set(), "flavors": set(), "networks": {"n6"}, "tiers": 0}


def test_an_imported_playbook_follows_the_tag_of_its_import(lab, tmp_path):
    imports = [
        {"import_playbook": f"cnf.tuning.{name}_cnf", "tags": [tag]}
        for name, tag in (("deploy", "a"), ("teardown", "b"))
    ]
    (tmp_path / "own.json").write_text(json.dumps(imports))
    played = run_playbook(tmp_path / "own.json", *site_arguments(SITE, tmp_path), "--check", "--tags", "a")
    assert (played.code, len(re.findall("changes to make|nothing to change", played.output))) == (0, 1), played.output
    assert "demo-cnf: is created with 2 nodes" in words(played)
