"""The examples on both platforms, from each kind of install, with the oldest and the newest ansible-core and libraries.

Each runs outside the checkout, on the lab that the manual's command installs.
"""

import itertools
import json
import os
import re
import shutil
import sys

import pytest
from lab.installing import HOME
from lab.layout import without_credentials
from support.needs import CHECKOUT, missing

OLDEST, OLDEST_PYTHON = "ansible-core==2.16.*", "3.10"
NEWEST, NEWEST_PYTHON = "ansible-core>=2.22", "3.13"
PLATFORMS = ("hosted", "standalone")
EVERY_CASE = bool(os.environ.get("CNF_ALL_EDITS"))
DEPLOYS = (
    list(itertools.product(PLATFORMS, ("tarball", "git"), ("oldest", "newest")))
    if EVERY_CASE
    else [("hosted", "tarball", "oldest"), ("standalone", "git", "newest")]
)
SCENARIOS = PLATFORMS if EVERY_CASE else ["standalone"]


def from_the_manual(start):
    (command,) = re.findall(f"^{start}.*", (CHECKOUT / "docs/how-to/test-your-playbook.md").read_text(), re.MULTILINE)
    return command


@pytest.fixture(scope="module")
def repository():
    return f"file://{CHECKOUT}" if (CHECKOUT / ".git").exists() else missing("the checkout's git history")


@pytest.fixture(scope="module")
def newest(call, bare_python, repository, tmp_path_factory):
    """The bin folder of a user's environment. uv stands in for pip, since it keeps its downloads unpacked."""
    venv = tmp_path_factory.mktemp("user") / "venv"
    call("uv", "venv", "--quiet", "--python", bare_python(NEWEST_PYTHON), venv)
    env = {"VIRTUAL_ENV": str(venv), "REPOSITORY": repository}
    call("uv", "pip", "install", NEWEST, "--requirement", CHECKOUT / "requirements.txt", env=env)
    call("sh", "-c", "uv " + from_the_manual("pip install"), cwd=venv, env=env)
    return venv / "bin"


@pytest.fixture
def shell(call, newest, tmp_path):
    """Runs a command line as a user whose PATH has nothing of the checkout. Only the lab's downloads are shared."""
    (tmp_path / "cache/cnf-lab").mkdir(parents=True)
    (tmp_path / "cache/cnf-lab/tools").symlink_to((HOME / "tools").resolve())
    env = {
        "PATH": f"{newest}{os.pathsep}{os.environ['PATH'].replace(os.path.dirname(sys.executable), os.devnull)}",
        "HOME": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "CI": "true",  # under which the checkout's lab would want ../shared
        "COLUMNS": "400",
    }

    def shell(line, cwd=tmp_path, **how):
        foreign = os.environ.keys() - without_credentials(os.environ).keys()
        ours = [name for name in os.environ if name.startswith(("LAB_", "CNF_LAB_"))]
        return call(
            "env", *(f"--unset={name}" for name in (*foreign, *ours)), "sh", "-c", line, cwd=cwd, env=env, **how
        )

    return shell


@pytest.fixture
def install(shell, tarball, repository, with_dependencies, tmp_path):
    def install(tools, source):
        """Installs the collection where Ansible does by default, and returns its examples."""
        origin = tarball if source == "tarball" else f"git+{repository}"
        line = f"'{tools}/ansible-galaxy' collection install --offline '{origin}'"
        if EVERY_CASE or source == "tarball":
            assert re.search(r"kubernetes\.core|openstack\.cloud", shell(line, succeeds=False))
        home = with_dependencies(tmp_path / ".ansible/collections")
        shell(line)
        return home / "ansible_collections/cnf/tuning/docs/examples"

    return install


def parts_for(platform):
    """The standalone examples need no cloud, and OpenStack is most of what a lab costs."""
    return "LAB_PARTS=kube,sim" if platform == "standalone" and not EVERY_CASE else ""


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


@pytest.mark.parametrize(("platform", "source", "core"), DEPLOYS)
def test_the_installed_collection_deploys_the_example(
    shell, install, controller, newest, tmp_path, platform, source, core
):
    tools = controller(OLDEST_PYTHON, OLDEST, least=True) if core == "oldest" else newest
    example = {"hosted": "site.yml", "standalone": "standalone.yml"}[platform]
    shutil.copy(install(tools, source) / example, tmp_path / "site.yml")
    consent = "-e cnf_allow_disruption=true" if platform == "standalone" else ""
    (tmp_path / "deploy.sh").write_text(f"""
        '{tools}/ansible-playbook' cnf.tuning.deploy_cnf -e @site.yml {consent}
        kubectl --kubeconfig "$LAB_GUEST_KUBECONFIG" get nodes,pods --namespace cnf --output json > found.json
        test "$K8S_AUTH_NO_PROXY" = 127.0.0.1  # an installed lab is confined without being asked
    """)
    output = shell(f"{parts_for(platform)} cnf-lab run --platform {platform} -- sh -e deploy.sh")
    found = json.loads((tmp_path / "found.json").read_text())["items"]
    offers = [each["status"]["allocatable"] for each in found if each["kind"] == "Node"]
    assert [offer["cpu"] for offer in offers if offer.get("hugepages-1Gi") == "4Gi"] == ["6", "6"]
    phases = [each["status"]["phase"] for each in found if each["kind"] == "Pod"]
    assert phases == (["Running"] if platform == "hosted" else [])
    assert re.search(r"Deployment of \S*demo\S* passed", output), output
    # 2.16 warns of the task that it adds itself to every role with an argument spec.
    excused = 1 if core == "oldest" else 0
    assert "DEPRECATION" not in output.replace("[DEPRECATION WARNING]: Using a mapping for `action`", "", excused)
    assert len(list(tmp_path.glob("cnf-reports/*.html"))) == 1
    assert list(tmp_path.glob("cache/cnf-lab/runs/*")) == [] and (tmp_path / "cache/cnf-lab/runs").is_dir()


@pytest.mark.parametrize("platform", SCENARIOS)
def test_a_users_scenario_passes_on_the_lab_and_runs_nowhere_else(shell, install, newest, tmp_path, platform):
    project = shutil.copytree(install(newest, "tarball") / "site-project", tmp_path / "project")
    refusal = shell("molecule test", cwd=project, succeeds=False)
    assert "Start Molecule in the environment of the lab" in refusal and "PLAY" not in refusal
    output = shell(f"{parts_for(platform)} {from_the_manual(f'cnf-lab run --platform {platform}')}", cwd=project)
    converge, again, verify = map(int, re.findall(r"changed=(\d+)", output))
    assert converge >= 2 and again == verify == 0
    assert "All assertions passed" in output


def test_the_lab_installs_under_a_name_of_its_own(shell):
    show = "from importlib.metadata import files; print(*{path.parts[0] for path in files('cnf-lab')})"
    names = shell(f'python -c "{show}"').split()
    assert {name for name in names if not name.endswith(".dist-info")} == {"..", "cnf_lab"}
