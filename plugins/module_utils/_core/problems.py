"""What is wrong with an input or a run, in the form that every module reports it."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

_LONGEST_VALUE = 120


@dataclass(frozen=True)
class Problem:
    """One fault: the variable that causes it, its value (None if it has none), why, and what to do."""

    variable: str
    value: Any
    reason: str
    mend: str = ""

    def __str__(self) -> str:
        shown = repr(self.value)
        if len(shown) > _LONGEST_VALUE:
            shown = shown[:_LONGEST_VALUE] + "..."
        subject = self.variable if self.value is None else f"{self.variable} = {shown}"
        sentences = [text.rstrip(".") + "." for text in (self.reason, self.mend) if text]
        return f"{subject}: {' '.join(sentences)}"


class Failure(Exception):
    """Ends a module with a message. Keyword arguments join the module's result."""

    def __init__(self, message: str, **result: Any) -> None:
        super().__init__(message)
        self.result = result


class ValidationError(Failure):
    """The input cannot be carried out, and nothing was written."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        lines = [str(problem) for problem in self.problems]
        message = lines[0] if len(lines) == 1 else "\n- ".join([f"{len(lines)} problems:", *lines])
        super().__init__(message, problems=[asdict(problem) for problem in self.problems])


@dataclass
class Problems:
    """Collects faults, so that a user learns of all of them in one run."""

    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def error(self, variable: str, value: Any, reason: str, mend: str = "") -> None:
        self.errors.append(Problem(variable, value, reason, mend))

    def warn(self, variable: str, value: Any, reason: str, mend: str = "") -> None:
        self.warnings.append(Problem(variable, value, reason, mend))

    def raise_errors(self) -> None:
        if self.errors:
            raise ValidationError({str(problem): problem for problem in self.errors}.values())


def closest(word: Any, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word that was probably meant, ignoring letter case."""
    by_folded = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(str(word).lower(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def suggest(word: Any, known: Iterable[str]) -> str:
    """A mend for a name that is not among the known ones."""
    names = sorted(known)
    match = closest(word, names)
    if match:
        return f"Write '{match}' if that is what you meant"
    return f"Known: {', '.join(names[:40])}" if names else "There are none"
