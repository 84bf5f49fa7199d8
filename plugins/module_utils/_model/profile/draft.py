"""A manifest in the making, which knows the variable that each of its fields came from."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..._core.problems import Problems
from .fields import Manifest, written
from .options import FIELD_OF, variable

_OPTION_OF = {path: option for option, path in FIELD_OF.items()}


@dataclass
class Draft:
    """`source` is the option that a manifest was imported through. `faulty` fields were reported and left out."""

    where: str
    problems: Problems
    manifest: Manifest = field(default_factory=dict)
    source: str | None = None
    origins: dict[str, str] = field(default_factory=dict)
    faulty: set[str] = field(default_factory=set)

    def get(self, path: str) -> Any:
        return written(self.manifest, path)

    def put(self, path: str, value: Any, option: str | None = None) -> None:
        *parents, last = path.split(".")
        holder = self.manifest
        for key in parents:
            holder = holder.setdefault(key, {})
        holder[last] = value
        if option:
            self.origins[path] = option

    def lacks(self, path: str) -> bool:
        """True if the field was not given at all, as opposed to given with an error."""
        return self.get(path) is None and not any(f"{path}.".startswith(f"{bad}.") for bad in self.faulty)

    def variable(self, path: str) -> str:
        """What a user calls a field: the option that set it, or its place in what was imported."""
        base, bracket, rest = path.partition("[")
        option = self.origins.get(base) or (None if self.source else _OPTION_OF.get(base))
        if option:
            return variable(self.where, option) + bracket + rest
        return f"{variable(self.where, self.source)}: {path}" if self.source else variable(self.where, path)

    def error(self, path: str, reason: str, remediation: str = "", value: Any = None) -> None:
        self.problems.error(self.variable(path), self.get(path) if value is None else value, reason, remediation)

    def warn(self, path: str, reason: str, remediation: str = "", value: Any = None) -> None:
        self.problems.warn(self.variable(path), self.get(path) if value is None else value, reason, remediation)
