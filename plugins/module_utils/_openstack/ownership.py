"""Who uses a flavor, an aggregate or a network, and what this collection added to it.

Stored format (docs/reference/ownership.md) in users' clouds. Each is an extra spec, a metadata key or a tag of
its own, so that no run rewrites what another has written.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping

PREFIX = "cnf_tuning:"
CREATED = f"{PREFIX}created"
VALUE = "true"
_DESCRIPTION = "Created by cnf.tuning for "
_SHORT_DIGEST = re.compile(r"[0-9a-f]{8}")
_PLAIN = re.compile(r"[A-Za-z0-9_:. -]+")


def _tag(kind: str, subject: str) -> str:
    return f"{PREFIX}{kind}:{spelt(subject)}"


def spelt(subject: str, longest: int = 220) -> str:
    """How a subject appears in a tag: as it is if Nova and Neutron allow that, and else as a digest."""
    fits = len(subject) <= longest and _PLAIN.fullmatch(subject)
    return subject if fits else hashlib.sha256(subject.encode()).hexdigest()[:32]


def holder_of(project_id: str, owner: str) -> str:
    """A cluster's name in tags. Clusters of different projects may have the same namespace and name."""
    return f"{project_id}:{spelt(owner.replace('/', ':'), longest=150)}"


def user(holder: str) -> str:
    return _tag("user", holder)


def leaving(holder: str) -> str:
    return _tag("leaving", holder)


def added(kind: str, subject: str) -> str:
    """Written before or with the thing that it records, and removed after it, so that a kill orphans nothing."""
    return _tag(f"added:{kind}", subject)


def description(holder: str) -> str:
    """The one tag that can be made in the request that creates a flavor, a network or a subnet."""
    return _DESCRIPTION + holder


def is_created_for(resource: Mapping[str, object], holder: str) -> bool:
    return resource.get("description") == description(holder)


def is_created(resource: Mapping[str, object]) -> bool:
    return str(resource.get("description") or "").startswith(_DESCRIPTION)


def without_tags(values: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in values.items() if not key.startswith(PREFIX)}


def tag_holder(holder: str) -> str:
    """A holder in at most 41 characters, since a Neutron tag has at most 60 up to Wallaby. Its own result is kept.

    The project stays readable, and so does a short name in the usual namespace. A digest has eight characters.
    """
    project, _colon, cluster = holder.partition(":")
    name = cluster.removeprefix("clusters:")
    kept = (len(name) < 8 and ":" not in name) or _SHORT_DIGEST.fullmatch(cluster)
    return f"{tag_project(project)}:{name if kept else hashlib.sha256(cluster.encode()).hexdigest()[:8]}"


def tag_project(project_id: str) -> str:
    return spelt(project_id, longest=32)


class Tags:
    """The tags among a resource's keys or tags, from the standpoint of one holder.

    `spelling` gives a holder as new tags have it. A tag in an earlier spelling counts for the same holder.
    """

    def __init__(self, keys: Iterable[str], holder: str, spelling: Callable[[str], str] = spelt) -> None:
        self.all = {key for key in keys if key.startswith(PREFIX)}
        self.holder = spelling(holder)
        users, leavers = (self._subjects(kind) for kind in ("user", "leaving"))
        self.using = sorted(user(each) for each in users if spelling(each) == self.holder)
        self.leaving = sorted(leaving(each) for each in leavers if spelling(each) == self.holder)
        self.own = self.using + self.leaving
        self.leavers = set(map(spelling, leavers)) - {self.holder}
        self.others = {each for each in users if spelling(each) not in {*self.leavers, self.holder}}

    def _subjects(self, kind: str) -> set[str]:
        start = f"{PREFIX}{kind}:"
        return {tag[len(start) :] for tag in self.all if tag.startswith(start)}

    def added(self, kind: str) -> set[str]:
        return self._subjects(f"added:{kind}")

    def has_added(self, kind: str, subject: str) -> bool:
        return added(kind, subject) in self.all

    @property
    def other_projects(self) -> set[str]:
        return {holder.partition(":")[0] for holder in self.others}

    @property
    def other_clusters(self) -> str:
        return ", ".join(sorted(map(_cluster_name, self.others)))


def _cluster_name(holder: str) -> str:
    project, _colon, cluster = holder.partition(":")
    if ":" in cluster:
        return cluster.replace(":", "/")
    return f"clusters/{cluster}" if len(cluster) < 8 else f"a cluster of the project {project}"
