"""The hosted tutorial, typed as it is written."""

from lab.sim.knobs import Knobs
from support.manual import follow
from support.sites import lasting_differences


def test_the_hosted_tutorial(restored_lab, tmp_path):
    lab, after = restored_lab, {}
    before = lab.snapshot()
    with Knobs(lab.dir).using(speed=4):
        for heading, _played in follow("tutorials/hosted.md", lab, tmp_path):
            nodes = lab.guest.list("Node", labels="hypershift.openshift.io/nodePool=demo-cnf")
            offered = [node["status"]["allocatable"] for node in nodes]
            after[heading] = (
                [(one["cpu"], one["hugepages-1Gi"], one["openshift.io/n3"]) for one in offered],
                [pod["status"]["phase"] for pod in lab.guest.list("Pod", "cnf")],
            )
    assert after["Plan the site"] == after["Tear down"] == ([], [])
    assert after["Preview and deploy"] == ([("6", "4Gi", "1")] * 2, ["Running"])
    assert after["Change the tuning"] == ([("4", "4Gi", "1")] * 2, ["Running"])
    assert not (left := lasting_differences(lab.snapshot, before)), left
