"""Who uses a flavor, an aggregate or a network, and what this collection added to it.

Stored format (docs/openstack.md): users' clouds hold these marks. Each is an extra spec, a metadata key or a tag of
its own, so that no run rewrites what another has written.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping

PREFIX = "cnf_tuning:"
CREATED = f"{PREFIX}created"
VALUE = "true"
_DESCRIPTION = "Created by cnf.tuning for "
_PLAIN = re.compile(r"[A-Za-z0-9_:. -]+")


def _mark(kind: str, subject: str) -> str:
    return f"{PREFIX}{kind}:{spelt(subject)}"


def spelt(subject: str, longest: int = 220) -> str:
    """How a subject appears in a mark: as it is if Nova and Neutron allow that, and else as a digest."""
    fits = len(subject) <= longest and _PLAIN.fullmatch(subject)
    return subject if fits else hashlib.sha256(subject.encode()).hexdigest()[:32]


def holder_of(project_id: str, owner: str) -> str:
    """A cluster's name in marks. Clusters of different projects may have the same namespace and name."""
    return f"{project_id}:{spelt(owner.replace('/', ':'), longest=150)}"


def user(holder: str) -> str:
    return _mark("user", holder)


def leaving(holder: str) -> str:
    return _mark("leaving", holder)


def added(kind: str, subject: str) -> str:
    """Written before or with the thing that it records, and removed after it, so that a kill orphans nothing."""
    return _mark(f"added:{kind}", subject)


def description(holder: str) -> str:
    """The one mark that can be made in the request that creates a flavor, a network or a subnet."""
    return _DESCRIPTION + holder


def is_created(resource: Mapping[str, object]) -> bool:
    return str(resource.get("description") or "").startswith(_DESCRIPTION)


def without_marks(values: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in values.items() if not key.startswith(PREFIX)}


class Marks:
    """The marks among a resource's keys or tags, from the standpoint of one holder."""

    def __init__(self, keys: Iterable[str], holder: str) -> None:
        self.all = {key for key in keys if key.startswith(PREFIX)}
        self.holder = spelt(holder)
        self.own = [mark for mark in (user(holder), leaving(holder)) if mark in self.all]
        self.leavers = self._subjects("leaving") - {self.holder}
        self.others = self._subjects("user") - self.leavers - {self.holder}

    def _subjects(self, kind: str) -> set[str]:
        start = f"{PREFIX}{kind}:"
        return {mark[len(start) :] for mark in self.all if mark.startswith(start)}

    def added(self, kind: str) -> set[str]:
        return self._subjects(f"added:{kind}")

    def has_added(self, kind: str, subject: str) -> bool:
        return added(kind, subject) in self.all

    @property
    def other_projects(self) -> set[str]:
        return {holder.partition(":")[0] for holder in self.others}

    @property
    def other_clusters(self) -> str:
        return ", ".join(sorted(holder.partition(":")[2].replace(":", "/") for holder in self.others))
