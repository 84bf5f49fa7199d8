"""Runs Pacemaker's command-line tools."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._core.problems import Failure

SYSTEM_FOLDERS = ["/usr/sbin", "/sbin", "/usr/local/sbin"]
_NEEDED = ("cibadmin", "crm_simulate")
_TIME_LIMIT = 600
_LINES_SHOWN = 5


class ToolFailure(Failure):
    def __init__(self, tool: str, code: int, errors: str) -> None:
        # Lines of XML are left out: they quote the CIB, which holds the passwords of fence devices.
        lines = dict.fromkeys(line.strip() for line in errors.splitlines() if line.strip() and "<" not in line)
        self.code = code
        self.detail = "; ".join(list(lines)[:_LINES_SHOWN]) or "no message"
        super().__init__(f"{tool} ended with status {code}: {self.detail}")


class Tools:
    """`folder` is private, and takes the copies of the CIB that the tools work on."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        search = os.pathsep.join([*os.get_exec_path(), *SYSTEM_FOLDERS])
        self._paths = {tool: shutil.which(tool, path=search) or "" for tool in _NEEDED}
        missing = [tool for tool, path in self._paths.items() if not path]
        if missing:
            raise Failure(
                f"Cannot find {' or '.join(missing)} on this host. Run the task on a cluster node, or install "
                "Pacemaker's tools (pacemaker-cli, on Debian and Ubuntu pacemaker-cli-utils)."
            )

    def live(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Runs cibadmin on the cluster."""
        return self._run("cibadmin", arguments, dict(os.environ), stdin)

    def on_copy(self, tool: str, content: bytes, *arguments: str, stdin: bytes = b"") -> tuple[str, bytes]:
        """Runs a tool on a copy of a CIB, out of the cluster's reach. Returns its output and the copy afterwards."""
        copy = self.folder / "cib.xml"
        copy.write_bytes(content)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("CIB_")}
        environment.update(CIB_file=str(copy), CIB_shadow_dir=str(self.folder))
        if tool == "crm_simulate":
            arguments = ("--xml-file", str(copy), *arguments)
        return self._run(tool, arguments, environment, stdin).decode(errors="replace"), copy.read_bytes()

    def _run(self, tool: str, arguments: tuple[str, ...], environment: dict[str, str], stdin: bytes) -> bytes:
        try:
            done = subprocess.run(
                [self._paths[tool], *arguments],
                input=stdin,
                env={**environment, "LC_ALL": "C"},
                capture_output=True,
                timeout=_TIME_LIMIT,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failure(f"Cannot run {tool}: {error}") from error
        if done.returncode:
            errors = done.stderr.decode(errors="replace").replace(f"{self.folder}/cib.xml", "CIB")
            raise ToolFailure(tool, done.returncode, errors)
        return done.stdout


@contextmanager
def open_tools() -> Iterator[Tools]:
    with tempfile.TemporaryDirectory(prefix="cnf-tuning-pacemaker-") as folder:
        yield Tools(Path(folder))
