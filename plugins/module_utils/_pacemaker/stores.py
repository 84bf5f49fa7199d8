"""Where a CIB lives: in a cluster or in a file. Each takes a write only if nobody else has made one since the read."""

from __future__ import annotations

import fcntl
import os
import shutil
import tempfile
from pathlib import Path
from typing import Union

from .._core.problems import Failure
from .cib import Cib, parse
from .editor import Editor
from .tools import ToolFailure, Tools
from .values import is_true

LARGEST_FILE = 64 * 2**20
_STATUS_RACES = 20
_NO_PERMISSION = 4


def apply_to_copy(tools: Tools, cib: Cib, editor: Editor) -> bytes:
    """The CIB as the patch leaves it, which Pacemaker has checked against the schema."""
    try:
        return tools.on_copy("cibadmin", cib.serialize(), "--patch", "--xml-pipe", stdin=editor.patch(cib.version))[1]
    except ToolFailure as failure:
        raise Failure(
            f"Pacemaker rejects the changed CIB, so nothing was written: {failure.detail}. The CIB has schema "
            f"{cib.root.get('validate-with')} and feature set {cib.root.get('crm_feature_set')}; "
            "the tools must be at least as new."
        ) from failure


class Cluster:
    name = "The cluster's CIB"

    def __init__(self, tools: Tools) -> None:
        self.tools = tools
        # With CIB_shadow set the tools work on a shadow copy, on which no cluster acts.
        self.is_running = not os.environ.get("CIB_shadow")  # noqa: SIM112

    def read(self) -> Cib:
        try:
            return parse(self.tools.live("--query"), self.name)
        except ToolFailure as failure:
            remediation = "Start Pacemaker on this host, or give cib_file"
            if failure.code == _NO_PERMISSION or os.geteuid():
                remediation = f"Run as root (become: true) or as a member of haclient. {remediation}"
            raise Failure(f"Cannot reach the cluster: {failure.detail}. {remediation}.") from failure

    def doubt(self, cib: Cib) -> str:
        """Why the status may not show what runs."""
        if self.is_running and cib.root.get("dc-uuid", "0") == "0":
            return "has not elected a controller (DC) yet"
        acts_alone = (cib.setting("no-quorum-policy") or "").lower() == "ignore"
        if self.is_running and not is_true(cib.root.get("have-quorum")) and not acts_alone:
            return "has no quorum"
        return ""

    def write(self, read: Cib, editor: Editor, _result: bytes) -> bool:
        """False if the configuration is no longer the one that was read."""
        # A patch is tied to the status too, which changes often. That alone does not call for a new plan.
        version = self.read().version
        for _attempt in range(_STATUS_RACES):
            if version[:2] != read.version[:2]:
                break
            try:
                self.tools.live("--patch", "--xml-pipe", stdin=editor.patch(version))
            except ToolFailure:
                tried, version = version, self.read().version
                if version == tried:
                    raise
            else:
                return True
        return False


class File:
    is_running = False

    def __init__(self, path: str) -> None:
        self.name = f"cib_file {path}"
        self._path = Path(os.path.realpath(path))
        self._content = b""

    def read(self) -> Cib:
        self._content = self._load()
        return parse(self._content, self.name)

    def doubt(self, _cib: Cib) -> str:
        return ""

    def check_writable(self) -> None:
        if Path(f"{self._path}.sig").exists():
            raise Failure(
                f"{self.name} has a signature beside it, so it is Pacemaker's own copy, which an edit would spoil. "
                "Leave out cib_file to change the cluster, or work on a copy."
            )

    def write(self, _read: Cib, _editor: Editor, result: bytes) -> bool:
        """False if the file is no longer the one that was read."""
        try:
            # The lock is on the folder, since the file itself gets replaced.
            folder = os.open(self._path.parent, os.O_RDONLY)
            try:
                fcntl.flock(folder, fcntl.LOCK_EX)
                return self._replace(result)
            finally:
                os.close(folder)
        except OSError as error:
            raise Failure(f"Cannot write {self.name}: {error.strerror}.") from error

    def _replace(self, content: bytes) -> bool:
        with tempfile.TemporaryDirectory(dir=self._path.parent, prefix=".cnf-tuning-") as folder:
            draft = Path(folder, self._path.name)
            with draft.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            original = self._path.stat()
            os.chown(draft, original.st_uid, original.st_gid)
            shutil.copystat(self._path, draft)
            os.utime(draft)
            if self._load() != self._content:
                return False
            draft.replace(self._path)
        return True

    def _load(self) -> bytes:
        try:
            with self._path.open("rb") as stream:
                content = stream.read(LARGEST_FILE + 1)
        except OSError as error:
            raise Failure(f"Cannot read {self.name}: {error.strerror}.") from error
        if len(content) > LARGEST_FILE:
            raise Failure(f"{self.name} is larger than {LARGEST_FILE >> 20} MiB, the limit for a CIB.")
        return content


Store = Union[Cluster, File]


def open_store(tools: Tools, cib_file: str | None) -> Store:
    """CIB_file in the environment counts as it does for Pacemaker's tools."""
    path = cib_file or os.environ.get("CIB_file")  # noqa: SIM112
    return File(path) if path else Cluster(tools)
