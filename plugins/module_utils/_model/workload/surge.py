"""Whether a rolling update has to start a new pod before it may stop an old one."""

from __future__ import annotations

from typing import Any

from ..objects import Object
from .templates import dig

REMEDIATION = "Set maxUnavailable: 1, or Recreate"


def needs_a_spare_place(owner: Object, replicas: int) -> bool:
    """A percentage of maxUnavailable is rounded down (kubernetes, pkg/controller/deployment/util)."""
    if owner["kind"] != "Deployment" or not replicas or dig(owner, "spec", "strategy", "type") == "Recreate":
        return False
    if dig(owner, "spec", "strategy", "rollingUpdate", "maxSurge") in (0, "0%"):
        return False
    allowed: Any = dig(owner, "spec", "strategy", "rollingUpdate", "maxUnavailable")
    percent = str("25%" if allowed is None else allowed).removesuffix("%")
    return allowed == 0 or (not isinstance(allowed, int) and percent.isdigit() and replicas * int(percent) < 100)
