"""The findings behind the three answers: will it be admitted, scheduled and pinned?"""

from __future__ import annotations

from dataclasses import dataclass, field

from ..._core.problems import Problems
from ..objects import Object

QUESTIONS = ("admitted", "scheduled", "pinned")


@dataclass
class Findings:
    """Severities: an `error` stops a deploy, a `warning` does not, a `note` is a no that nobody minds."""

    items: list[Object] = field(default_factory=list)

    def add(self, severity: str, question: str, check: str, subject: str, reason: str, mend: str = "") -> None:
        texts = {"subject": subject, "reason": reason.rstrip("."), "mend": mend}
        found = {"severity": severity, "question": question, "check": check, **texts}
        if found not in self.items:
            self.items.append(found)

    def answer(self, question: str) -> str:
        severities = {found["severity"] for found in self.items if found["question"] == question}
        return "no" if "error" in severities else "unknown" if "unknown" in severities else "yes"


def report_findings(workload: Object, problems: Problems) -> None:
    for found in workload["prediction"]["findings"]:
        tell = {"error": problems.error, "warning": problems.warn}.get(found["severity"])
        if tell:
            tell(workload["where"], workload["name"], f"{found['subject']}: {found['reason']}", found["mend"])
