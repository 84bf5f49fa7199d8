"""What is wrong with an input or a run, in the form that every module reports it."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

_LONGEST_VALUE = 120

Severity = Literal["error", "warning", "unknown", "info"]


@dataclass(frozen=True)
class Finding:
    """What a check or a wait has found. `subject` is a variable or an object, and `value` is None if it has none.

    Code compares `code`, never the wording. `unknown` says that something could not be looked at.
    """

    severity: Severity
    subject: str
    message: str
    remediation: str = ""
    value: Any = None
    code: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        shown = repr(self.value)
        if len(shown) > _LONGEST_VALUE:
            shown = shown[:_LONGEST_VALUE] + "..."
        subject = self.subject if self.value is None else f"{self.subject} = {shown}"
        sentences = [text.rstrip(".") + "." for text in (self.message, self.remediation) if text]
        return f"{subject}: {' '.join(sentences)}"

    def as_problem(self) -> dict[str, Any]:
        """An entry of a result's `problems`."""
        return {"variable": self.subject, "value": self.value, "reason": self.message, "mend": self.remediation}


def invalid(variable: str, value: Any, reason: str, remediation: str = "") -> Finding:
    return Finding("error", variable, reason, remediation, value)


class Failure(Exception):
    """Ends a module with a message. Keyword arguments join the module's result."""

    def __init__(self, message: str, **result: Any) -> None:
        super().__init__(message)
        self.result = result


class ValidationError(Failure):
    """The input cannot be carried out, and nothing was written."""

    def __init__(self, problems: Iterable[Finding]) -> None:
        self.problems = list(problems)
        lines = [str(problem) for problem in self.problems]
        message = lines[0] if len(lines) == 1 else "\n- ".join([f"{len(lines)} problems:", *lines])
        super().__init__(message, problems=[problem.as_problem() for problem in self.problems])


@dataclass
class Problems:
    """Collects findings, so that a user learns of all of them in one run. Any of the `errors` stops a write."""

    errors: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)

    def error(self, variable: str, value: Any, reason: str, remediation: str = "", code: str = "") -> None:
        self.errors.append(Finding("error", variable, reason, remediation, value, code))

    def warn(self, variable: str, value: Any, reason: str, remediation: str = "", code: str = "") -> None:
        self.warnings.append(Finding("warning", variable, reason, remediation, value, code))

    def extend(self, other: Problems) -> None:
        self.errors += other.errors
        self.warnings += other.warnings

    def raise_errors(self) -> None:
        if self.errors:
            raise ValidationError({str(problem): problem for problem in self.errors}.values())


def closest(word: Any, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word that was probably meant, ignoring letter case."""
    by_folded = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(str(word).lower(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def suggest(word: Any, known: Iterable[str]) -> str:
    """A remediation for a name that is not among the known ones."""
    names = sorted(known)
    match = closest(word, names)
    if match:
        return f"Write '{match}' if that is what you meant"
    return f"Known: {', '.join(names[:40])}" if names else "There are none"
