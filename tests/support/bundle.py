"""Puts the collections that galaxy.yml depends on into this environment, without a Galaxy server.

They come from the wheel of the `ansible` bundle. That cannot be installed, as it needs a newer Python and ansible-core
than the collections in it do.
"""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).resolve().parents[2]
SITE_PACKAGES = Path(sysconfig.get_path("purelib"))
DEPENDENCIES = [
    Path("ansible_collections", *name.split("."))
    for name in yaml.safe_load((CHECKOUT / "galaxy.yml").read_text())["dependencies"]
]


def main():
    with tempfile.TemporaryDirectory() as folder:
        options = ("--quiet", "--no-deps", "--ignore-requires-python", "--only-binary=:all:", "--dest", folder)
        subprocess.run(
            [sys.executable, "-m", "pip", "download", *options, "-r", CHECKOUT / "requirements-bundle.txt"], check=True
        )
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            for path in DEPENDENCIES:
                shutil.rmtree(SITE_PACKAGES / path, ignore_errors=True)
                wheel.extractall(SITE_PACKAGES, [name for name in wheel.namelist() if name.startswith(f"{path}/")])


if __name__ == "__main__":
    main()
