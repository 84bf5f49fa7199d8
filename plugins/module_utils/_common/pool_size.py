"""The size that a site's pool, or its plan, asks for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def fewest_nodes(pool: Mapping[str, Any]) -> int:
    """0 for a plan that does not say."""
    return (pool.get("autoscaling") or {}).get("min") or pool.get("replicas") or 0
