"""The outcome of one check on one node."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

ROLL_OUT = "Wait for the pool's rollout, or run deploy_cnf.yml. If it stays so, replace the node"
FINDINGS = ("failed", "unknown")


@dataclass(frozen=True)
class Check:
    check: str
    status: str  # ok, warning, failed or unknown
    expected: str
    found: str
    mend: str | None = None  # the remediation, under its key in results


def outcome(name: str, holds: bool, expected: object, found: object, remediation: str) -> Check:
    return Check(name, "ok" if holds else "failed", str(expected), str(found), None if holds else remediation)


@dataclass(frozen=True)
class Unreadable:
    """Why a part of a node could not be read."""

    reason: str
    remediation: str

    def check(self, name: str, expected: object) -> Check:
        return Check(name, "unknown", str(expected), self.reason, self.remediation)


def worst(checks: Iterable[Check]) -> str:
    """A warning does not keep a node from passing."""
    statuses = {check.status for check in checks}
    return next((status for status in FINDINGS if status in statuses), "ok")
