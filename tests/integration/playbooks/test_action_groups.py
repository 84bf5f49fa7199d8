"""One entry of module_defaults logs in our modules and those of kubernetes.core or openstack.cloud."""

import json
from pathlib import Path

import yaml
from support.running import run_playbook

CLUSTER = {"name": "demo"}


def test_the_login_groups_serve_stock_modules_and_ours_beside_the_groups_of_1_0_0(lab, tmp_path):
    login = yaml.safe_load(Path(lab.env["OS_CLIENT_CONFIG_FILE"]).read_text())["clouds"]["tenant"]
    (node,) = (each["metadata"]["name"] for each in lab.guest.list("Node"))
    defaults = {
        "group/cnf.tuning.k8s_auth": {"kubeconfig": str(lab.kubeconfig("management"))},
        "group/cnf.tuning.openstack_auth": {"auth": login["auth"], "api_timeout": 30},
        "group/cnf.tuning.k8s": {"hosted_cluster": CLUSTER},
        "group/cnf.tuning.openstack": {"cluster": CLUSTER},
    }
    tasks = [
        {"kubernetes.core.k8s_info": {"kind": "Namespace", "name": "clusters-demo"}, "register": "namespaces"},
        {"cnf.tuning.node_info": {"name": node}},
        {"cnf.tuning.cfs_quota_check": {"fail_on": []}, "register": "audit"},
        {"openstack.cloud.compute_flavor_info": {"name": "m1.large"}, "register": "found"},
        {"cnf.tuning.nfv_flavor": {"flavors": ["m1.large"]}},
        {"cnf.tuning.nfv_network": {"networks": [{"name": "demo-machines"}]}},
        {"assert": {"that": ["namespaces.resources | length == 1", "found.flavors | length == 1", "audit.passed"]}},
    ]
    play = {"hosts": "localhost", "gather_facts": False, "module_defaults": defaults, "tasks": tasks}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    (tmp_path / "clouds.yaml").write_text("clouds: {}")
    no_logins = {"KUBECONFIG": str(tmp_path / "none"), "OS_CLIENT_CONFIG_FILE": str(tmp_path / "clouds.yaml")}
    played = run_playbook(tmp_path / "play.yml", "-vvv", env=no_logins)
    assert played.code == 0, played.output
    assert login["auth"]["password"] not in played.output
