"""Pods as quotas see them."""

from __future__ import annotations

from fractions import Fraction

from ..objects import Object
from ..pods import pod_total


def stated(holder: Object, section: str) -> dict[str, str]:
    """The `limits` or `requests` of a container, or of a pod's spec."""
    return (holder.get("resources") or {}).get(section) or {}


def scopes_matching(pod: Object) -> set[str]:
    return {
        "BestEffort" if pod.get("status", {}).get("qosClass") == "BestEffort" else "NotBestEffort",
        "Terminating" if "activeDeadlineSeconds" in pod["spec"] else "NotTerminating",
    }


def charge(pod: Object, key: str) -> Fraction:
    """What a pod costs under a quota's key."""
    if key in ("pods", "count/pods"):
        return Fraction(1)
    section = "limits" if key.startswith("limits.") else "requests"
    return pod_total(pod["spec"], section).get(key.removeprefix(f"{section}."), Fraction(0))
