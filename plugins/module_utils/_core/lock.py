"""How a playbook's modules know that their run still holds the cluster's lock.

The process that renews the Lease (`_site/lock.py`) shares a folder with them.
"""

from __future__ import annotations

import json
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .problems import Failure

LOCK_VARIABLE = "CNF_TUNING_LOCK"
PLAYBOOK_PID_VARIABLE = "CNF_TUNING_PLAYBOOK_PID"
_TOUCH_SECONDS = 5


@dataclass(frozen=True)
class LockFolder:
    path: Path

    @property
    def in_use(self) -> Path:
        """Touched for as long as a module of the run lives, and removed to give the lock back."""
        return self.path / "in-use"

    def publish(self, valid_until: float = 0, lost: str = "") -> None:
        draft = self.path / "draft"
        draft.write_text(json.dumps({"valid_until": valid_until, "lost": lost}))
        draft.replace(self.path / "state")

    def require(self) -> None:
        try:
            state = json.loads((self.path / "state").read_bytes())
        except FileNotFoundError:
            state = {"lost": "it was given back after no task had run for a while"}
        if state["lost"]:
            raise Failure(f"This run has lost the cluster's lock, and writes nothing more: {state['lost']}. Run again.")
        if time.time() > state["valid_until"]:
            raise ConnectionError("the cluster's lock could not be renewed, so this run does not write")


def require_lock() -> None:
    """Comes before each write. It raises ConnectionError while a renewal is overdue, since that may pass."""
    if path := os.environ.get(LOCK_VARIABLE):
        LockFolder(Path(path)).require()


def keep_in_use(path: str | None) -> None:
    def touch(file: Path) -> None:
        with suppress(FileNotFoundError):
            while True:
                os.utime(file)
                time.sleep(_TOUCH_SECONDS)

    if path:
        threading.Thread(target=touch, args=(LockFolder(Path(path)).in_use,), daemon=True).start()
