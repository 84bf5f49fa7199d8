"""Hands a value to a later task in a file.

Ansible masks, copies and may print all that a result holds, which takes seconds for the checks of many nodes.
"""

from __future__ import annotations

import json
import tempfile
from collections.abc import Mapping
from typing import Any


def hand_over(value: Any, folder: str) -> str:
    """The path of a private JSON file. `folder` is the one that Ansible removes when the run ends."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=folder, delete=False) as file:
        file.write(json.dumps(value))
    return file.name


def with_evidence_in_files(result: Mapping[str, Any], folder: str | None) -> dict[str, Any]:
    handed = dict(result)
    if folder and "evidence" in handed:
        handed["evidence_files"] = {name: hand_over(part, folder) for name, part in handed.pop("evidence").items()}
    return handed
