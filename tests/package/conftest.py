"""The collection as users get it: built, installed outside the checkout, and run on other Pythons."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from lab.installing import conda, once
from support.bundle import DEPENDENCIES, SITE_PACKAGES
from support.needs import CHECKOUT

BIN = Path(sys.executable).parent


@pytest.fixture(scope="session")
def call():
    def call(*command, cwd=CHECKOUT, env=None, succeeds=True):
        """The command's output. It inherits neither the checkout's Python path nor Ansible's settings."""
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "ANSIBLE_"))}
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd,
            env={**inherited, "PATH": f"{BIN}{os.pathsep}{inherited['PATH']}", "ANSIBLE_NOCOLOR": "1", **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    return call


@pytest.fixture(scope="session")
def tarball(call, tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    call(BIN / "ansible-galaxy", "collection", "build", "--output-path", folder)
    return next(folder.glob("cnf-tuning-*.tar.gz"))


@pytest.fixture(scope="session")
def with_dependencies():
    def with_dependencies(home):
        """Fills a collections path with what Galaxy would have brought."""
        for path in DEPENDENCIES:
            shutil.copytree(SITE_PACKAGES / path, home / path)
        return home

    return with_dependencies


@pytest.fixture(scope="session")
def installed(call, tarball, with_dependencies, tmp_path_factory):
    """The folder of the collection, installed from the tarball."""
    home = with_dependencies(tmp_path_factory.mktemp("installed"))
    call(BIN / "ansible-galaxy", "collection", "install", "--offline", "--force", "-p", home, tarball, cwd=home)
    return home / "ansible_collections" / "cnf" / "tuning"


@pytest.fixture(scope="session")
def bare_python():
    return lambda version: conda(f"python{version.replace('.', '')}", [f"python={version}"]) / "bin" / "python"


@pytest.fixture(scope="session")
def least_versions():
    """The least version of each library, as requirements.txt states it."""
    return dict(line.split(">=") for line in (CHECKOUT / "requirements.txt").read_text().split())


@pytest.fixture(scope="session")
def controller(call, bare_python, least_versions):
    def controller(python, core, least):
        """The bin folder of an environment with only that ansible-core, pytest and the collection's requirements.

        Those are at exactly their least versions, or else at their newest.
        """
        interpreter = bare_python(python)
        wanted = [core, "pytest", *(f"{name}{'==' if least else '>='}{at}" for name, at in least_versions.items())]

        def build(folder):
            venv = folder / "venv"
            call(BIN / "uv", "venv", "--quiet", "--python", interpreter, venv)
            options = ("--quiet", "--compile-bytecode", "--python", venv / "bin" / "python")
            call(BIN / "uv", "pip", "install", *options, *wanted)

        return once(f"controller-{python}", wanted, build) / "venv" / "bin"

    return controller
