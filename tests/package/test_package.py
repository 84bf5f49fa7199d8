import functools
import io
import json
import os
import re
import shutil
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml
from bindep.depends import Depends
from lab.installing import once
from support import pacemaker_tools
from support.cgroup_trees import write_files
from support.needs import CHECKOUT

BIN = Path(sys.executable).parent
EVERYTHING = bool(os.environ.get("CNF_ALL_EDITS"))
IMPORTER = "galaxy-importer==0.4.44"
# On all files, import and pylint take minutes. ruff has the rules of pep8.
SLOW_SANITY = ("import", "pep8", "pylint")
QUICK_SANITY = (
    *("action-plugin-docs", "ansible-doc", "changelog", "compile", "empty-init", "ignores", "line-endings"),
    *("no-assert", "no-get-exception", "no-illegal-filenames", "no-smart-quotes", "replace-urlopen"),
    *("runtime-metadata", "shebang", "symlinks", "use-argspec-type-path", "use-compat-six", "validate-modules"),
    "yamllint",
)
# One module for each kind of host, and the action plugins. The first imports every stage.
IMPORT_SAMPLE = (
    *(f"plugins/modules/{name}.py" for name in ("site_check", "node_verify", "pacemaker_utilization")),
    "plugins/action/",
)


def test_the_tarball_holds_the_product_and_nothing_else(tarball):
    with tarfile.open(tarball) as archive:
        names = archive.getnames()
    assert {name.split("/")[0] for name in names} == {
        *("CHANGELOG.md", "CONTRIBUTING.md", "FILES.json", "LICENSE", "MANIFEST.json", "README.md"),
        *("bindep.txt", "changelogs", "docs", "meta", "playbooks", "plugins", "requirements.txt", "roles"),
    }
    assert [name for name in names if re.search(r"__pycache__|(^|/)\.", name)] == []


def test_an_execution_environment_would_get_the_libraries_and_the_programs(call, installed, least_versions):
    named = yaml.safe_load((installed / "meta" / "execution-environment.yml").read_text())["dependencies"]
    assert named == {"python": "requirements.txt", "system": "bindep.txt"}
    found = yaml.safe_load(call("ansible-builder", "introspect", installed.parents[2]).partition("---")[2])
    python, system = ([line for line in found[kind] if "cnf.tuning" in line] for kind in ("python", "system"))
    wanted = {f"{name}>={at}" for name, at in least_versions.items() if name != "PyYAML"}  # ansible-core brings that
    assert {line.split()[0] for line in python} == wanted

    def packages(*platforms):
        rules = Depends("".join(f"{line}\n" for line in system))
        return {name for name, *_rest in rules.active_rules([f"platform:{one}" for one in platforms])}

    assert packages("rpm", "fedora") == {"helm", "kubernetes-client", "openssh-clients"}
    assert packages("rpm", "rhel", "rhel-9") == {"openssh-clients"}


def test_the_documentation_states_the_least_versions_that_are_tested(least_versions):
    manual = (CHECKOUT / "docs/reference/requirements.md").read_text()
    assert dict(re.findall(r"^\| `([-\w]+)` \| ([0-9.]+) \|", manual, re.MULTILINE)) == least_versions
    reference = "".join(path.read_text() for path in CHECKOUT.glob("plugins/*/*.py"))
    assert set(re.findall(rf"- ({'|'.join(least_versions)}) >= ([0-9.]+)", reference)) == set(least_versions.items())


@pytest.fixture(scope="module")
def sanity(call, installed, tmp_path_factory):
    """Runs checks of ansible-test on a copy of the installed collection, and says which of them ran."""
    copy = (
        shutil.copytree(installed.parents[1], tmp_path_factory.mktemp("sanity") / "ansible_collections") / "cnf/tuning"
    )
    (copy / "tests/sanity").mkdir(parents=True)
    # The name has to follow the version of ansible-core, which follows that of Python.
    core = ".".join(version("ansible-core").split(".")[:2])
    shutil.copy(CHECKOUT / "tests/sanity/ignore.txt", copy / f"tests/sanity/ignore-{core}.txt")

    def sanity(*arguments):
        command = (sys.executable, CHECKOUT / "tests/sanity/run.py", "--local", "--color=no")
        python = f"--python={sys.version_info[0]}.{sys.version_info[1]}"
        output = call(*command, python, *arguments, cwd=copy, env={"PYTHONPATH": str(CHECKOUT / "tests")})
        assert "Skipping" not in output, output
        return set(re.findall(r'Running sanity test "([-a-z0-9]+)"', output))

    return sanity


def test_the_quick_sanity_checks_pass(sanity):
    assert sanity(*(f"--skip-test={name}" for name in SLOW_SANITY)) >= set(QUICK_SANITY)


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("name", SLOW_SANITY if EVERYTHING else ["import"])
def test_the_slow_sanity_checks_pass(sanity, name):
    """With CNF_ALL_EDITS=1 each of them reads every file; otherwise a sample is imported."""
    # The import check also runs each module, and _installed cannot run before Ansible has put its arguments into it.
    left_out = ["--exclude=plugins/modules/_installed.py"] * (name == "import")
    assert sanity(f"--test={name}", *left_out, *(() if EVERYTHING else IMPORT_SAMPLE)) == {name}


def test_the_reference_and_the_changelog_are_well_formed(call, installed):
    # antsibull-docs copies the first kubernetes.core that it finds, and from a checkout only what git tracks.
    env = {"ANSIBLE_COLLECTIONS_PATH": str(installed.parents[2]), "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false"}
    strict = (
        *("--plugin-docs", "--validate-collection-refs=dependent", "--disallow-unknown-collection-refs"),
        *("--check-extra-docs-refs", "--no-skip-rstcheck" if EVERYTHING else "--skip-rstcheck"),
    )
    assert call("antsibull-docs", "lint-collection-docs", *strict, installed, env=env).strip() == ""
    assert call("antsibull-changelog", "lint-changelog-yaml", installed / "changelogs" / "changelog.yaml") == ""


@pytest.fixture(scope="module")
def galaxy_import(call, installed, tmp_path_factory):
    """galaxy-importer pins older versions of ansible-lint and attrs than ours, so it has an environment of its own."""
    wanted = [IMPORTER, f"ansible-core=={version('ansible-core')}"]

    def build(folder):
        call(BIN / "uv", "venv", "--quiet", "--python", sys.executable, folder / "venv")
        call(BIN / "uv", "pip", "install", "--quiet", "--python", folder / "venv", *wanted)

    programs = once("galaxy-importer", [Path(sys.executable).resolve(), wanted], build) / "venv" / "bin"
    # It sets the collections path itself, so the collections that we depend on are found through Python's.
    others = tmp_path_factory.mktemp("importer")
    shutil.copytree(installed.parents[1], others / "ansible_collections", ignore=lambda _folder, _names: ["cnf"])
    env = {
        "PATH": f"{programs}{os.pathsep}{os.defpath}",
        "PYTHONPATH": str(others),
        "GALAXY_IMPORTER_CHECK_REQUIRED_TAGS": "true",
        "GALAXY_IMPORTER_RUN_ANSIBLE_LINT": "false",  # `make lint` runs the same profile on the checkout
    }
    return lambda file, **how: call(
        programs / "python", "-m", "galaxy_importer.main", file, cwd=file.parent, env=env, **how
    )


@pytest.mark.timeout(600)
def test_galaxy_would_import_the_collection_once_it_names_a_repository(galaxy_import, tarball, tmp_path):
    """Galaxy requires `repository`, and the project has no public address. So this copy gets a placeholder."""
    with tarfile.open(tarball) as built, tarfile.open(tmp_path / tarball.name, "w:gz", compresslevel=1) as copy:
        for member in built:
            content = built.extractfile(member).read() if member.isfile() else b""
            if member.name == "MANIFEST.json":
                manifest = json.loads(content)
                info = manifest["collection_info"]
                info["repository"] = info["repository"] or "https://example.com/placeholder"
                content = json.dumps(manifest).encode()
                member.size = len(content)
            copy.addfile(member, io.BytesIO(content))
    output = galaxy_import(tmp_path / tarball.name)
    assert re.findall(r"(?m)^(?:WARNING|ERROR).*", output) == []
    contents = json.loads((tmp_path / "importer_result.json").read_text())["docs_blob"]["contents"]
    shown = {one["content_name"] for one in contents if one["content_type"] == "module" and one["doc_strings"]}
    assert shown >= {path.stem for path in CHECKOUT.glob("plugins/modules/[a-z]*.py")}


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
