from support.manual import example
from support.running import run_playbook


def test_the_manuals_plays_make_its_flavors_and_networks(cloud, tmp_path):
    plays = example("how-to/use-the-roles.md", "tasks").text + example("how-to/connect.md", "tasks").text
    (tmp_path / "play.yml").write_text(plays)
    (tmp_path / "site.yml").write_text(example("how-to/create-flavors-and-networks.md", "site").text)
    played = run_playbook(tmp_path / "play.yml", "-e", f"@{tmp_path / 'site.yml'}", "-e", "{cnf_cluster: {name: demo}}")
    assert (played.code, played.changed) == (0, 3), played.output
    assert cloud.flavor("upf.xlarge").extra_specs["aggregate_instance_extra_specs:upf"] == "true"
    assert sorted(cloud.aggregate("upf").hosts) == ["nfv-0", "nfv-1"]
    assert (cloud.network("upf-n3").provider_segmentation_id, cloud.network("upf-n6").mtu) == (303, 9000)
    assert cloud.flavor("upf.large").vcpus == 8
