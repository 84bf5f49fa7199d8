"""plan_cnf.yml and its module, which need no lab."""

import pytest
import yaml
from support.running import fail, run_playbook, succeed
from support.sites import example_site, play, site_arguments


def arguments(site, **more):
    given = {key.removeprefix("cnf_"): value for key, value in site.items()}
    return {**{key: given[key] for key in ("networks", "pools", "projects", "workloads")}, **more}


def test_the_playbook_draws_the_map_with_no_cluster_and_no_cloud(tmp_path):
    nowhere = dict.fromkeys(("KUBECONFIG", "OS_CLIENT_CONFIG_FILE"), str(tmp_path / "missing"))
    played = play("plan", example_site(), tmp_path, env=nowhere)
    assert (played.code, played.changed) == (0, 0), played.output
    assert "reserved 0  reserved 1" in played.output
    assert "6 CPUs, 11188 MiB, 4 x hugepages-1Gi, 1 x openshift.io/n3" in played.output
    assert "admitted unknown, scheduled yes, pinned yes" in played.output


def test_relative_paths_start_where_the_playbook_was_started(tmp_path):
    spec = {"cpu": {"reserved": "0-3", "isolated": "4-7"}}
    profile = {"apiVersion": "performance.openshift.io/v2", "kind": "PerformanceProfile", "spec": spec}
    (tmp_path / "profile.yml").write_text(yaml.safe_dump(profile))
    site = {**example_site(profile={"src": "profile.yml"}), "cnf_workloads": [], "cnf_manifest_dir": "out"}
    played = run_playbook("cnf.tuning.plan_cnf", *site_arguments(site, tmp_path), cwd=tmp_path)
    assert played.code == 0, played.output
    assert 'reserved: "0-3"' in (tmp_path / "out/demo/configmap-demo-cnf-tuning.yaml").read_text()


def test_manifests_are_the_same_on_each_run_and_absent_in_check_mode(tmp_path):
    def written(folder, site, **how):
        result = succeed("site_plan", arguments(site, cluster_name="demo", dest=str(tmp_path / folder)), **how)
        return result["changed"], {path.name: path.read_bytes() for path in (tmp_path / folder).rglob("*.yaml")}

    site = example_site(release_image="r:4.20.0", labels={"b": 1, "a": "no"})
    assert written("first", site, check=True) == (True, {})
    changed, files = written("first", site)
    assert (changed, written("first", site)) == (True, (False, files))
    assert written("second", example_site(release_image="r:4.20.0", labels={"a": "no", "b": "1"}))[1] == files
    pool, config_map = (
        yaml.safe_load(files[name]) for name in ("nodepool-demo-cnf.yaml", "configmap-demo-cnf-tuning.yaml")
    )
    assert pool["spec"]["tuningConfig"] == [{"name": config_map["metadata"]["name"]}]
    assert (pool["spec"]["replicas"], pool["spec"]["nodeLabels"]["a"]) == (2, "no")
    assert yaml.safe_load(config_map["data"]["tuning"])["spec"]["cpu"] == {"reserved": "0-1", "isolated": "2-7"}


def test_somebody_elses_file_is_not_overwritten(tmp_path):
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo" / "nodepool-demo-cnf.yaml").write_text("mine")
    result = fail("site_plan", arguments(example_site(), cluster_name="demo", dest=str(tmp_path)))
    assert "was not written by cnf.tuning" in result["msg"]
    assert [path.read_text() for path in tmp_path.rglob("*.yaml")] == ["mine"]


@pytest.mark.parametrize("name", ["../up", "a/b"])
def test_a_clusters_name_cannot_leave_the_folder(tmp_path, name):
    result = fail("site_plan", arguments(example_site(), cluster_name=name, dest=str(tmp_path / "in")))
    assert "is not a valid Kubernetes name" in result["msg"]


def test_a_cluster_may_have_dots_in_its_name_but_no_invalid_namespace(tmp_path):
    given = arguments(example_site(), cluster_name="demo.east", dest=str(tmp_path))
    assert "cnf_cluster.namespace = 'My NS'" in fail("site_plan", {**given, "cluster_namespace": "My NS"})["msg"]
    assert str(tmp_path / "demo.east/nodepool-demo-cnf.yaml") in succeed("site_plan", given)["files"]


def test_a_misspelt_key_of_the_cluster_does_not_send_manifests_to_the_default_namespace(tmp_path):
    site = {**example_site(), "cnf_cluster": {"name": "demo", "namepsace": "east"}, "cnf_manifest_dir": str(tmp_path)}
    played = play("plan", site, tmp_path)
    assert (played.code, list(tmp_path.rglob("*.yaml"))) == (2, [])
    assert "namepsace" in played.output


def test_a_flavor_known_only_by_name_has_an_unknown_map():
    result = succeed("site_plan", arguments({**example_site(flavor="big"), "cnf_workloads": []}))
    assert "CPU map: unknown" in result["summary"][1]
    assert "cannot be planned" in result["warnings"][0]


@pytest.mark.parametrize("seconds", [None, "", "10m", 1.5, -1, True])
def test_a_bad_timeout_is_found_before_the_stage_that_would_use_it(seconds):
    assert fail("site_plan", arguments(example_site(), site_timeout=seconds))["msg"].startswith("cnf_timeout")


@pytest.mark.parametrize("seconds", [0, "600"])
def test_a_timeout_may_be_0_or_come_from_the_command_line(seconds):
    assert succeed("site_plan", arguments(example_site(), site_timeout=seconds))["pools"]


def test_what_cannot_work_is_named_and_a_refused_network_brings_no_further_error():
    site = example_site(networks=["n3", "n6"])
    site["cnf_networks"].append({"name": "n6", "physical_network": "sriov1", "cidr": "198.51.0.0/16"})
    site["cnf_projects"][0]["hard"]["requests.openshift.io/n33"] = 1
    warnings = " ".join(succeed("site_plan", arguments(site))["warnings"])
    assert "overlaps 198.51.0.0/16 of the network n6" in warnings
    assert "n33: is a quota on a resource that no network of the site's pools gives" in warnings
    site["cnf_networks"][1]["vlan"] = "many"
    assert [problem["variable"] for problem in fail("site_plan", arguments(site))["problems"]] == [
        "cnf_networks[1].vlan"
    ]
