"""What the readers of an import hand to each other."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ..._core.waiting import RequestError
from ..._model.node_config.stored import Held
from ..._model.objects import Object
from ..._platform.ownership import PoolAnnotation

_SECRET = re.compile(
    r"(?i)(password|passwd|passphrase|secret|token|credential)[\w.-]*[\"']?\s*[=:]|://[^/\s]+:[^/\s]+@"
)


@dataclass(frozen=True)
class Port:
    """`network` is an id or a name, and None where a filter on something else chooses it."""

    network: str | None
    vnic_type: str
    unfiltered: bool | None  # None on a node that exists, whose ports no deploy touches


@dataclass
class FoundPool:
    """`entry` is the pool in the site. It gets its flavor's definition, its profile and its networks later."""

    entry: Object
    ours: PoolAnnotation | None
    nodes: list[Object]
    selector: dict[str, str]
    ports: list[Port] = field(default_factory=list)
    tuning: Object | None = None  # a PerformanceProfile or a KubeletConfig
    held: list[Held] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.entry["name"]


class LeftOut(list[dict[str, str]]):
    """What the site does not say, each as its `subject` and the `reason`."""

    def add(self, subject: str, reason: str) -> None:
        if (entry := {"subject": subject, "reason": reason}) not in self:
            self.append(entry)

    def fields(self, subject: str, values: Mapping[str, Any], known: tuple[str, ...], path: str = "") -> None:
        """Lists the fields that are set and not among the `known`. Their values could be secret."""
        if others := sorted(path + key for key, value in values.items() if key not in known and value):
            self.add(subject, f"a site has no key for {', '.join(others)}")

    @contextmanager
    def if_allowed(self, subject: str) -> Iterator[None]:
        try:
            yield
        except RequestError as error:
            if error.status != 403:
                raise
            self.add(subject, "unknown, since the login may not read them")


def unless_default(values: Mapping[str, Any], **defaults: Any) -> Object:
    """The values that are set, and are not their default."""
    return {key: value for key, value in values.items() if value not in (None, "", [], {}, defaults.get(key))}


def with_numbers(values: Mapping[str, str]) -> Object:
    """Whole numbers as a person writes them, where the site takes either."""
    return {key: int(text) if re.fullmatch("0|[1-9][0-9]{0,17}", text) else text for key, text in values.items()}


def looks_secret(value: Any) -> bool:
    """Whether free-form settings, such as kernel arguments, name a password or the like."""
    return bool(_SECRET.search(repr(value)))


def taints_of(taints: list[Object] | None) -> list[Object]:
    return [
        unless_default({key: taint.get(key) for key in ("key", "value", "effect")}, effect="NoSchedule")
        for taint in taints or []
    ]
