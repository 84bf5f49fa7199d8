"""What is wrong with a site is named before any write."""

import copy
from pathlib import Path

import pytest
import yaml
from support.running import fail
from support.sites import example_site, play, words


def refusal(lab, site, **how):
    arguments = {key.removeprefix("cnf_"): value for key, value in site.items()}
    arguments["hosted_cluster"] = arguments.pop("cluster")
    mark = lab.requests.mark()
    message = fail("site_check", arguments, **how)["msg"]
    assert lab.requests.writes_since(mark) == []
    return message


@pytest.mark.parametrize(
    ("site", "cause"),
    [
        (
            {**example_site(), "cnf_cluster": {"name": "dmeo"}},
            "no such HostedCluster in the namespace 'clusters'. Write 'demo'",
        ),
        (example_site(image="rhcos-9"), "cnf_pools[0].image = 'rhcos-9': is not an image"),
        (example_site(replica=2), "cnf_pools[0].replica: is not a known key. Write 'replicas'"),
        (example_site(flavor="m1.nothing"), "'m1.nothing'"),
        (example_site(replicas=33), "the project's quota has 252 vCPUs free, and 264 more are needed"),
        (example_site(name="demo"), "was not made by cnf.tuning. Set adopt: true"),
        ({**example_site(), "cnf_openstack": {"cloud": "tenant"}}, "admin_cloud"),
        ({**example_site(), "cnf_openstack": {"cloud": "nowhere"}}, "nowhere"),
    ],
)
def test_a_fault_is_named(lab, site, cause):
    assert cause in refusal(lab, site)


def test_bad_credentials_for_the_cloud_and_the_cluster_are_both_named(lab):
    site = example_site()
    cloud = yaml.safe_load(Path(lab.env["OS_CLIENT_CONFIG_FILE"]).read_text())["clouds"]["tenant"]
    cloud["auth"]["password"] = "not-the-password"
    site["cnf_openstack"]["cloud"] = cloud
    message = refusal(lab, site, env={"K8S_AUTH_API_KEY": "not-the-token"})
    assert "cnf_cluster: GET" in message
    assert "failed with 401: Unauthorized. Check the credentials" in message
    assert "cnf_openstack.cloud" in message
    assert "not-the" not in message


def test_subnets_on_the_hosted_cluster_would_drop_the_ports(lab):
    original = lab.management.get("HostedCluster", "demo", "clusters")
    other = copy.deepcopy({**original, "metadata": {"name": "own-subnets", "namespace": "clusters"}})
    other["spec"]["platform"]["openstack"]["subnets"] = [{"filter": {"name": "machines"}}]
    lab.management.create(other)
    try:
        lab.management.patch("HostedCluster", "own-subnets", {"status": original["status"]}, "clusters", "status")
        message = refusal(lab, {**example_site(), "cnf_cluster": {"name": "own-subnets"}})
    finally:
        lab.management.delete("HostedCluster", "own-subnets", "clusters")
    assert "sets spec.platform.openstack.subnets, so HyperShift would drop every additional port" in message


def test_the_playbook_reports_every_fault_at_once(lab, tmp_path):
    site = {**example_site(image="rhcos-9"), "cnf_sriow": {}}
    site["cnf_projects"][0]["tier"] = "gold"
    mark = lab.requests.mark()
    played = play("deploy", site, tmp_path)
    assert (played.code, lab.requests.writes_since(mark)) == (2, [])
    for cause in ("cnf_sriow: is not a variable", "cnf_projects[0].tier", "cnf_pools[0].image"):
        assert words(played).count(cause) == 1, played.output
    assert "Nothing was written" in played.output and played.output.count("fatal:") == 1
