"""The module options that the runner itself reads."""

from __future__ import annotations

from typing import Any

STATE_ARGUMENT: dict[str, dict[str, Any]] = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"}
}
DISRUPTION_ARGUMENT: dict[str, dict[str, Any]] = {"allow_disruption": {"type": "bool", "default": False}}
