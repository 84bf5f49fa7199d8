"""The demo, from each kind of install and with the oldest and the newest ansible-core and libraries."""

import re
import shutil

import pytest
from lab.handle import open_lab
from support.needs import CHECKOUT, missing

OLDEST, OLDEST_PYTHON = "ansible-core==2.16.*", "3.10"


@pytest.fixture(scope="module")
def running_lab():
    with open_lab() as lab:
        yield lab


def test_connections_work_on_the_least_versions(call, controller, least_versions, installed):
    """The deploy below has a plain kubeconfig and no proxy, which leaves much of these libraries unused."""
    python = controller(OLDEST_PYTHON, OLDEST, least=True) / "python"
    show = "import sys; from importlib.metadata import version; print(*map(version, sys.argv[1:]))"
    assert call(python, "-c", show, *least_versions).split() == list(least_versions.values())
    query = "import jmespath; print(jmespath.search(\"length(a[?b == 'c']) >= `1`\", {'a': [{'b': 'c'}]}))"
    assert call(python, "-c", query).strip() == "True"
    files = [f"tests/unit/common/test_{name}.py" for name in ("credentials", "transport")]
    options = ("-q", "-pno:cacheprovider", "--noconftest")  # conftest.py needs hypothesis, and these files do not
    output = call(python, "-m", "pytest", *options, *files, env={"PYTHONPATH": installed.parents[2]})
    assert " passed" in output and "skipped" not in output


@pytest.mark.parametrize(
    ("source", "python", "core"), [("tarball", OLDEST_PYTHON, OLDEST), ("git", "3.13", "ansible-core>=2.22")]
)
def test_the_installed_collection_deploys_the_example(
    running_lab, call, controller, tarball, with_dependencies, tmp_path, source, python, core
):
    if source == "git" and not (CHECKOUT / ".git").exists():
        missing("the checkout's git history")
    tools = controller(python, core, least=core == OLDEST)
    env = {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "collections")}
    origin = tarball if source == "tarball" else f"git+file://{CHECKOUT}"
    install = (tools / "ansible-galaxy", "collection", "install", "--offline", origin)
    assert re.search(r"kubernetes\.core|openstack\.cloud", call(*install, cwd=tmp_path, env=env, succeeds=False))
    with_dependencies(tmp_path / "collections")
    call(*install, cwd=tmp_path, env=env)
    shutil.copy(tmp_path / "collections/ansible_collections/cnf/tuning/docs/examples/site.yml", tmp_path)
    try:
        output = call(tools / "ansible-playbook", "cnf.tuning.deploy_cnf", "-e", "@site.yml", cwd=tmp_path, env=env)
        assert [pod["status"]["phase"] for pod in running_lab.guest.list("Pod", "cnf")] == ["Running"]
    finally:
        running_lab.reset()
    assert "Deployment of clusters/demo passed" in output
    assert "waiting for tuned nodes" in output
    # 2.16 warns of the task that it adds itself to every role with an argument spec.
    excused = 1 if core == OLDEST else 0
    assert "DEPRECATION" not in output.replace("[DEPRECATION WARNING]: Using a mapping for `action`", "", excused)
    assert len(list(tmp_path.glob("cnf-reports/*.html"))) == 1
