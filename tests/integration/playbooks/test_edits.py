"""Both example sites through a site's whole life: deploy, rerun, live and rolling edits, verify and teardown."""

import json
import re

import pytest
import yaml
from support.needs import ALL_EDITS
from support.sites import EXAMPLES, comparable, lasting_differences, play, words

OURS = "cnf.tuning/managed=true"
GUEST_KINDS = (
    *("ResourceQuota", "LimitRange", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "Deployment"),
    *("NetworkAttachmentDefinition", "SriovNetworkNodePolicy", "SriovOperatorConfig", "OperatorGroup", "Subscription"),
)


class Life:
    def __init__(self, lab, site, folder):
        self.lab, self.site, self.folder = lab, site, folder

    def run(self, name, *arguments, code=0):
        mark = self.lab.requests.mark()
        played = play(name, self.site, self.folder, *arguments)
        assert code in (None, played.code), played.output[-8000:]
        self.writes, self.boots = self.lab.requests.writes_since(mark), self.lab.requests.boots_since(mark)
        return played

    def nodes(self):
        return {node["metadata"]["name"] for node in self.lab.guest.list("Node")}


def listed(output):
    """The lines of a plan's or a summary's list of changes, without the names."""
    return sorted(set(re.findall(r"(?m)^\[localhost\] ((?:create|update|delete) \w+(?: \(\d+\))?):", output)))


def delete_by_hand(life):
    """Deletes each of our objects in turn. Each stage's own tests do the like with its module."""
    lab = life.lab
    wanted = comparable(lab.snapshot())
    objects = [(lab.guest, kind, item) for kind in GUEST_KINDS for item in lab.guest.list(kind, labels=OURS)]
    objects += [(lab.management, "ConfigMap", item) for item in lab.management.list("ConfigMap", "clusters", OURS)]
    for api, kind, item in objects:
        api.delete(kind, item["metadata"]["name"], item["metadata"].get("namespace"))
        life.run("deploy")
        differences = lasting_differences(lambda: comparable(lab.snapshot()), wanted)
        assert (differences, life.boots) == ("", []), f"{kind} {item['metadata']['name']}\n{differences}"


# test_life_cycle.py has most of the small site's life.
@pytest.mark.parametrize("example", ["5g-core.yml", *(["site.yml"] if ALL_EDITS else [])])
def test_a_site_is_deployed_edited_verified_and_torn_down(restored_lab, tmp_path, example):
    lab, before = restored_lab, restored_lab.snapshot()
    life = Life(lab, yaml.safe_load((EXAMPLES / example).read_text()), tmp_path)
    pool = life.site["cnf_pools"][0]
    life.run("deploy")
    assert (life.run("deploy").changed, life.writes) == (0, [])

    first_nodes = life.nodes()
    if example == "5g-core.yml":
        pool["node_config"]["sysctls"]["net.core.rmem_max"] += 1
    else:
        pool["profile"]["user_level_networking"] = True
    assert "applies live" in words(life.run("deploy"))
    assert (life.nodes(), life.boots, life.writes != []) == (first_nodes, [], True)

    if ALL_EDITS:  # the tutorial has such an edit
        pool["profile"]["hugepages"][0]["count"] += 1
        assert "replaces 2 nodes" in words(life.run("deploy", "-e", "cnf_allow_disruption=true"))
        assert (len(first_nodes - life.nodes()), len(life.boots)) == (2, 2)
        if example == "5g-core.yml":
            delete_by_hand(life)

    life.run("verify")
    report = json.loads((tmp_path / "reports" / "clusters_demo_verify.json").read_text())
    findings = [one for one in report["findings"] if one["check"] != "hypervisor"]  # Nova picks hosts at random
    assert (report["status"], findings, report["openshift_version"]) == ("ok", [], "4.20.0")
    assert ("rules" in report["sections"]) == (example == "5g-core.yml")
    assert [one["vlan"] for one in report["networks"]] == [one["vlan"] for one in life.site["cnf_networks"]]

    preview = life.run("teardown", "--check")
    assert (life.writes, "WARNING" in preview.output) == ([], False), preview.output
    done = life.run("teardown").output.split("The teardown has ended")[1]
    assert listed(preview.output) == listed(done) != []
    assert not lasting_differences(lab.snapshot, before)
