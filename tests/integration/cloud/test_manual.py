import re

import yaml
from support.needs import CHECKOUT
from support.running import run_playbook, succeed


def test_the_manuals_playbook_runs(cloud, tmp_path):
    play, networks = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / "docs/openstack.md").read_text(), re.DOTALL)
    (tmp_path / "play.yml").write_text(play)
    played = run_playbook(tmp_path / "play.yml")
    assert (played.code, played.changed) == (0, 2), played.output
    assert cloud.flavor("upf.xlarge").extra_specs["aggregate_instance_extra_specs:upf"] == "true"
    assert sorted(cloud.aggregate("upf").hosts) == ["nfv-0", "nfv-1"]
    assert succeed("site_plan", {"networks": yaml.safe_load(networks)["cnf_networks"]})["warnings"] == []
    assert (cloud.network("upf-n3").provider_segmentation_id, cloud.network("upf-n6").mtu) == (303, 9000)
