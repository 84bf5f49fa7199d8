"""The three answers of a prediction, and the findings behind them: will it be admitted, scheduled and pinned?"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypedDict

from ..._core.problems import Finding, Problems, Severity
from ..objects import Object
from .spec import WorkloadSpec

QUESTIONS = ("admitted", "scheduled", "pinned")


class Prediction(TypedDict):
    admitted: str
    scheduled: str
    pinned: str
    pods: list[Object]
    findings: list[dict[str, str]]


@dataclass
class Answers:
    """An `error` stops a deploy, a `warning` does not, and `info` is a no that nobody minds."""

    findings: list[Finding] = field(default_factory=list)

    def add(
        self, severity: Severity, question: str, code: str, subject: str, reason: str, remediation: str = ""
    ) -> None:
        found = Finding(severity, subject, reason.rstrip("."), remediation, code=code, details={"question": question})
        if found not in self.findings:
            self.findings.append(found)

    def prediction(self, pods: list[Object], any_pinned: bool) -> Prediction:
        """The keys, and `note` for `info`, are those of results and saved reports."""
        return {
            "admitted": self._answer("admitted"),
            "scheduled": self._answer("scheduled"),
            "pinned": self._answer("pinned") if any_pinned else "no",
            "pods": pods,
            "findings": [
                {
                    "severity": "note" if found.severity == "info" else found.severity,
                    "question": found.details["question"],
                    "check": found.code,
                    "subject": found.subject,
                    "reason": found.message,
                    "mend": found.remediation,
                }
                for found in self.findings
            ],
        }

    def _answer(self, question: str) -> str:
        severities = {found.severity for found in self.findings if found.details["question"] == question}
        return "no" if "error" in severities else "unknown" if "unknown" in severities else "yes"


def report_findings(workload: WorkloadSpec, prediction: Prediction, problems: Problems) -> None:
    for found in prediction["findings"]:
        tell = {"error": problems.error, "warning": problems.warn}.get(found["severity"])
        if tell:
            tell(workload.where, workload.name, f"{found['subject']}: {found['reason']}", found["mend"])
