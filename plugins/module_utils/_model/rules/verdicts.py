"""What a rule is, and what it can say of its subject."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..._core.words import some
from ..objects import Object


@dataclass(frozen=True)
class Edit:
    """A merge patch on a site's variable, or on the `object` of a workload, whose containers are merged by name.

    None takes a key out. A patch with a `kind` is a whole object to add.
    """

    variable: str
    patch: Object
    object: str | None = None

    def __str__(self) -> str:
        if "kind" in self.patch:
            return f"Add to the manifests of {self.variable}: {json.dumps(self.patch)}"
        leaves = list(_leaves(self.patch, ""))
        values = ", ".join(f"{path}: {json.dumps(value)}" for path, value in leaves if value is not None)
        removed = ", ".join(path for path, value in leaves if value is None)
        steps = [f"{verb} {text}" for verb, text in (("set", values), ("leave out", removed)) if text]
        return f"In {f'{self.object} of ' if self.object else ''}{self.variable}, {', and '.join(steps)}"


def _leaves(patch: Mapping[str, Any], path: str) -> Iterator[tuple[str, Any]]:
    for key, value in patch.items():
        place = f"{path}[{json.dumps(key)}]" if "." in key else f"{path}.{key}".lstrip(".")
        if key == "containers":
            for container in value:
                fields = {field: item for field, item in container.items() if field != "name"}
                yield from _leaves(fields, f"{place}[{container['name']}]")
        elif isinstance(value, Mapping) and value:
            yield from _leaves(value, place)
        else:
            yield place, value


@dataclass(frozen=True)
class Verdict:
    """`advice` follows the edits. It stands alone where no edit of the site can satisfy the rule."""

    status: Literal["broken", "unknown", "not_applicable"]
    message: str
    edits: Sequence[Edit] = ()
    advice: str = ""

    @property
    def remediation(self) -> str:
        return ". ".join([*map(str, self.edits), *filter(None, [self.advice])])


def broken(message: str, *edits: Edit, advice: str = "") -> Verdict:
    return Verdict("broken", message, edits, advice)


def unknown(message: str, advice: str) -> Verdict:
    return Verdict("unknown", message, advice=advice)


def not_applicable(message: str) -> Verdict:
    return Verdict("not_applicable", message)


def joined(verdicts: Sequence[Verdict]) -> Verdict | None:
    """Broken verdicts on the parts of a subject, as one."""
    if not verdicts:
        return None
    message = some((one.message for one in verdicts), separator="; ")
    advice = ". ".join(dict.fromkeys(one.advice for one in verdicts if one.advice))
    return broken(message, *(edit for one in verdicts for edit in one.edits), advice=advice)


@dataclass(frozen=True)
class Rule:
    """The first of `checks` that has a verdict decides. If none has, the subject has passed."""

    name: str
    level: Literal["required", "recommended"]
    subjects: Literal["pools", "sriov", "workloads", "site"]
    demand: str
    source: str
    checks: Sequence[Callable[[Any], Verdict | None]]

    def judge(self, subject: Any) -> Verdict | None:
        return next(filter(None, (check(subject) for check in self.checks)), None)
