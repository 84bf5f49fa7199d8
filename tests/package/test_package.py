import functools
import json
import os
import re
import shutil
import sys
import tarfile
from pathlib import Path

import pytest
import yaml
from support import pacemaker_tools
from support.cgroup_trees import write_files
from support.needs import CHECKOUT

# The others install requirements, for which ansible-test downloads a bootstrap script.
OFFLINE_SANITY = (
    *("action-plugin-docs", "compile", "empty-init", "ignores", "line-endings", "no-assert"),
    *("no-get-exception", "no-illegal-filenames", "no-smart-quotes", "replace-urlopen", "shebang", "symlinks"),
    *("use-argspec-type-path", "use-compat-six"),
)


def test_the_tarball_holds_the_product_and_nothing_else(tarball):
    with tarfile.open(tarball) as archive:
        names = archive.getnames()
    assert {name.split("/")[0] for name in names} == {
        *("CHANGELOG.md", "CONTRIBUTING.md", "FILES.json", "LICENSE", "MANIFEST.json", "README.md"),
        *("changelogs", "docs", "meta", "playbooks", "plugins", "requirements.txt", "roles"),
    }
    assert [name for name in names if re.search(r"__pycache__|(^|/)\.", name)] == []


def test_an_execution_environment_would_get_the_python_requirements(call, installed, least_versions):
    found = yaml.safe_load(call("ansible-builder", "introspect", installed.parents[2]).partition("---")[2])
    wanted = {f"{name}>={at}" for name, at in least_versions.items() if name != "PyYAML"}  # ansible-core brings that
    assert {line.split()[0] for line in found["python"] if "cnf.tuning" in line} == wanted


def test_the_documentation_states_the_least_versions_that_are_tested(least_versions):
    manual = (CHECKOUT / "docs/connections.md").read_text()
    assert dict(re.findall(r"^\| `([-\w]+)` \| ([0-9.]+) \|", manual, re.MULTILINE)) == least_versions
    reference = "".join(path.read_text() for path in CHECKOUT.glob("plugins/*/*.py"))
    assert set(re.findall(rf"- ({'|'.join(least_versions)}) >= ([0-9.]+)", reference)) == set(least_versions.items())


def test_the_offline_sanity_checks_pass(call, installed, tmp_path):
    copy = shutil.copytree(installed.parents[1], tmp_path / "ansible_collections") / "cnf" / "tuning"
    chosen = [f"--test={name}" for name in OFFLINE_SANITY]
    output = call(
        "ansible-test",
        "sanity",
        "--local",
        "--color=no",
        f"--python={sys.version_info[0]}.{sys.version_info[1]}",
        *chosen,
        cwd=copy,
    )
    assert set(re.findall(r'Running sanity test "([-a-z]+)"', output)) == set(OFFLINE_SANITY)


def test_the_reference_and_the_changelog_are_well_formed(call, installed):
    # antsibull-docs copies the first kubernetes.core that it finds, and from a checkout only what git tracks.
    env = {"ANSIBLE_COLLECTIONS_PATH": str(installed.parents[2]), "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false"}
    assert call("antsibull-docs", "lint-collection-docs", "--plugin-docs", installed, env=env).strip() == ""
    assert call("antsibull-changelog", "lint-changelog-yaml", installed / "changelogs" / "changelog.yaml") == ""


def on_bare_python(call, installed, python, module, arguments, *more, **how):
    """Runs a module in a Python that has only its standard library."""
    options = ("-m", f"cnf.tuning.{module}", "-a", json.dumps(arguments), "-e", f"ansible_python_interpreter={python}")
    env = {"ANSIBLE_COLLECTIONS_PATH": str(installed.parents[2]), **how.pop("env", {})}
    return call("ansible", "localhost", *options, *more, cwd=installed.parents[2], env=env, **how)


@pytest.mark.parametrize(
    ("module", "arguments", "library"),
    [
        ("node_info", {"name": "a", "kubeconfig": os.devnull}, "urllib3"),
        ("nfv_flavor", {"cloud": "a", "cluster": {"name": "a"}, "flavors": ["a"]}, "openstacksdk"),
    ],
)
def test_a_missing_library_gives_ansibles_usual_message(call, installed, bare_python, module, arguments, library):
    output = on_bare_python(call, installed, bare_python("3.9"), module, arguments, succeeds=False)
    assert f"Failed to import the required Python library ({library})" in output


@pytest.mark.parametrize(
    ("module", "arguments", "words"),
    [
        ("pacemaker_utilization_info", {}, '"remaining"'),
        ("pacemaker_utilization", {"placement_strategy": "minimal"}, "CHANGED"),
    ],
)
def test_the_pacemaker_modules_run_on_python_3_9(call, installed, bare_python, tmp_path, module, arguments, words):
    """The other node-side modules do so on the real kubelet, in tests/root."""
    cib = shutil.copy(CHECKOUT / "extensions/molecule/pacemaker_utilization/cib.xml", tmp_path)
    env = {"PATH": f"{pacemaker_tools.require()}{os.pathsep}{Path(sys.executable).parent}{os.pathsep}{os.defpath}"}
    assert words in on_bare_python(call, installed, bare_python("3.9"), module, {**arguments, "cib_file": cib}, env=env)


@pytest.mark.parametrize("how", [(), ("--background=60", "--poll=1")], ids=["plain", "async"])
def test_the_controller_parses_yaml_for_a_node_without_pyyaml(call, installed, bare_python, tmp_path, how):
    files = {
        "/proc/9/cmdline": "kubelet\0--config=/k.yaml\0--config-dir=/k.d\0",
        "/k.yaml": "maxPods: &pods 50\npodsPerCore: *pods\ncpuCFSQuotaPeriod: 5ms",
        "/k.d/10.conf": "cpuCFSQuotaPeriod: '{{ 7ms'",
    }
    write_files(tmp_path, files)
    arguments = {"root": str(tmp_path), "kubelet": {"podsPerCore": 1, "cpuCFSQuotaPeriod": "5ms"}}
    run = functools.partial(on_bare_python, call, installed, bare_python("3.9"), "node_verify", arguments, *how)
    output = run(succeeds=False)
    assert "wanted 1, found 50" in output and "found {{ 7ms" in output and "unparsed_yaml" not in output
    write_files(tmp_path, {"/k.d/10.conf": "a: 1\n\tb: 2"})
    assert "/k.d/10.conf cannot be read: line 2" in run(succeeds=False)
