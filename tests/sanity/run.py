"""Runs `ansible-test sanity` on a machine that reaches only a Python package index. The arguments are that command's.

ansible-test gives each checker a virtual environment with pinned requirements, and downloads a script from its own
site to put pip there. Here uv makes those environments from the same requirement files. The checkers, their settings,
the choice of files and the reading of ignore files are ansible-test's own.
"""

import subprocess
import sys
from pathlib import Path

from ansible_test import _internal as ansible_test
from ansible_test._internal.commands import sanity
from ansible_test._internal.host_configs import VirtualPythonConfig
from ansible_test._internal.util import ANSIBLE_TEST_DATA_ROOT
from lab.installing import once

UV = Path(sys.executable).with_name("uv")


def environment(_args, python, name, **_settings):
    pinned = Path(ANSIBLE_TEST_DATA_ROOT, "requirements", f"sanity.{name}.txt")
    wanted = pinned.read_text() if pinned.exists() else ""

    def build(folder):
        subprocess.run([UV, "venv", "--quiet", "--python", python.path, folder / "venv"], check=True)
        if wanted:
            options = ("--quiet", "--compile-bytecode", "--python", folder / "venv")
            subprocess.run([UV, "pip", "install", *options, "-r", pinned], check=True)
        # The import check reads here whether PyYAML has its fast parser, which the wheels have.
        (folder / "venv" / "meta.yaml.json").write_text("true" if "PyYAML" in wanted else "null")

    label = f"sanity-{name if wanted else 'empty'}-{python.version}"
    folder = once(label, [Path(python.path).resolve(), wanted], build)
    return VirtualPythonConfig(version=python.version, path=str(folder / "venv" / "bin" / "python"))


if __name__ == "__main__":
    sanity.create_sanity_virtualenv = environment  # before the checks are loaded, since one imports it by name
    sys.argv[:1] = ["ansible-test", "sanity"]
    ansible_test.main()
