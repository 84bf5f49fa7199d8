"""The demo, from each kind of install and on the oldest and the newest ansible-core."""

import shutil

import pytest
from lab.handle import open_lab
from support.both_ways import assert_the_same_both_ways
from support.needs import CHECKOUT, missing

OLDEST = "ansible-core==2.16.*"


@pytest.fixture(scope="module")
def running_lab():
    with open_lab() as lab:
        yield lab


@pytest.mark.parametrize(
    ("source", "python", "core"), [("tarball", "3.10", OLDEST), ("git", "3.13", "ansible-core>=2.22")]
)
def test_the_installed_collection_deploys_the_example(
    running_lab, call, controller, tarball, tmp_path, source, python, core
):
    if source == "git" and not (CHECKOUT / ".git").exists():
        missing("the checkout's git history")
    tools, env = controller(python, core), {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "collections")}
    origin = tarball if source == "tarball" else f"git+file://{CHECKOUT}"
    call(tools / "ansible-galaxy", "collection", "install", origin, cwd=tmp_path, env=env)
    shutil.copy(tmp_path / "collections/ansible_collections/cnf/tuning/docs/examples/site.yml", tmp_path)
    try:
        output = call(tools / "ansible-playbook", "cnf.tuning.deploy_cnf", "-e", "@site.yml", cwd=tmp_path, env=env)
        assert [pod["status"]["phase"] for pod in running_lab.guest.list("Pod", "cnf")] == ["Running"]
        assert_the_same_both_ways(
            lambda *arguments: call(tools / "ansible-playbook", *arguments, env=env), running_lab, tmp_path
        )
    finally:
        running_lab.reset()
    assert "Deployment of clusters/demo passed" in output
    assert "waiting for tuned nodes" in output
    # 2.16 warns of the task that it adds itself to every role with an argument spec.
    excused = 1 if core == OLDEST else 0
    assert "DEPRECATION" not in output.replace("[DEPRECATION WARNING]: Using a mapping for `action`", "", excused)
    assert len(list(tmp_path.glob("cnf-reports/*.html"))) == 1
