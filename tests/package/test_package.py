import re
import shutil
import tarfile

import yaml
from support.needs import CHECKOUT

# These need neither a network nor an environment of their own.
OFFLINE_SANITY = (
    *("action-plugin-docs", "ansible-doc", "compile", "empty-init", "ignores", "line-endings", "no-assert"),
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


def test_an_execution_environment_would_get_the_python_requirements(call, installed):
    found = yaml.safe_load(call("ansible-builder", "introspect", installed.parents[2]).partition("---")[2])
    assert found["python"]["cnf.tuning"] == (CHECKOUT / "requirements.txt").read_text().split()


def test_the_offline_sanity_checks_pass(call, installed, tmp_path):
    copy = shutil.copytree(installed, tmp_path / "ansible_collections" / "cnf" / "tuning")
    chosen = [f"--test={name}" for name in OFFLINE_SANITY]
    output = call("ansible-test", "sanity", "--local", "--color=no", *chosen, cwd=copy)
    assert set(re.findall(r'Running sanity test "([-a-z]+)"', output)) == set(OFFLINE_SANITY)


def test_the_reference_and_the_changelog_are_well_formed(call, installed):
    assert call("antsibull-docs", "lint-collection-docs", "--plugin-docs", installed).strip() == ""
    assert call("antsibull-changelog", "lint-changelog-yaml", installed / "changelogs" / "changelog.yaml") == ""
