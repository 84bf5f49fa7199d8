"""The annotations that record what is ours in a pool, and what an unfinished run still has to wait for.

They are a stored format: docs/reference/ownership.md describes them, and later releases must read them.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any, ClassVar, TypeVar

from .._core.problems import Failure
from .._model.objects import ANNOTATION_PREFIX, MANAGED_LABEL, Object, annotations_of, label_as_ours, name_of

FORMAT_VERSION = 1

_Kind = TypeVar("_Kind", bound="Annotation")


@dataclass
class Annotation:
    KEY: ClassVar[str]

    @classmethod
    def read(cls: type[_Kind], item: Object | None) -> _Kind | None:
        text = annotations_of(item).get(cls.KEY) if item else None
        if item is None or text is None:
            return None
        subject = f"The annotation {cls.KEY} of {item['kind']} {name_of(item)}"
        try:
            stored = json.loads(text)
            if stored["version"] > FORMAT_VERSION:
                raise Failure(f"{subject} was written by a newer cnf.tuning. Upgrade the collection.")
            return cls(**{known.name: stored[known.name] for known in fields(cls) if known.name in stored})
        except (ValueError, TypeError, KeyError):
            raise Failure(f"{subject} is damaged. Remove it, and run again with adopt: true.") from None

    def write(self, item: Object) -> None:
        if type(self).read(item) != self:
            text = json.dumps({"version": FORMAT_VERSION, **asdict(self)}, sort_keys=True, separators=(",", ":"))
            item["metadata"].setdefault("annotations", {})[self.KEY] = text

    @classmethod
    def erase(cls, item: Object) -> None:
        annotations_of(item).pop(cls.KEY, None)


@dataclass
class PoolAnnotation(Annotation):
    """On a pool: whether we made it, and which label keys, taints (`key:effect`) and networks we put in it."""

    KEY = ANNOTATION_PREFIX + "pool"
    created: bool = False
    labels: list[str] = field(default_factory=list)
    taints: list[str] = field(default_factory=list)
    networks: list[str] = field(default_factory=list)
    unfiltered: list[str] = field(default_factory=list)  # the networks whose ports we gave the policy Disabled


@dataclass
class TuningAnnotation(Annotation):
    """On a ConfigMap, a profile or a MachineSet: the pool that it belongs to, and whether we made it."""

    KEY = ANNOTATION_PREFIX + "tuning"
    pool: str = ""
    created: bool = False


@dataclass
class RolloutAnnotation(Annotation):
    """On a pool, from before its tuning is edited until the nodes have the edit.

    An edit of a ConfigMap leaves no trace in a NodePool's generation, so this keeps what must be gone afterwards: the
    config hash (None if the edit applies live), the guest Tuned's generation and the earlier manifests.
    """

    KEY = ANNOTATION_PREFIX + "rollout"
    config_hash: str | None = None
    tuned_generation: int | None = None
    previous: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class DigestAnnotation(Annotation):
    """On a pool: the SHA-256 of the tuning that we last wrote, to know it again if its ConfigMap is deleted."""

    KEY = ANNOTATION_PREFIX + "tuning-digest"
    sha256: str = ""

    @classmethod
    def of(cls, text: str) -> DigestAnnotation:
        return cls(hashlib.sha256(text.encode()).hexdigest())


@dataclass
class PauseAnnotation(Annotation):
    """On a pool: the `pausedUntil` that we set, or `true` for a MachineConfigPool that we paused."""

    KEY = ANNOTATION_PREFIX + "pause"
    until: str = ""


@dataclass
class TopologyAnnotation(Annotation):
    """On a pool of existing nodes: their hardware, read before a profile could switch any CPU off."""

    KEY = ANNOTATION_PREFIX + "topology"
    cpus: list[list[int]] = field(default_factory=list)  # each with its number, core, socket, NUMA node and state
    memory_mib: dict[str, int] = field(default_factory=dict)


@dataclass
class NodeConfigAnnotation(Annotation):
    """On a ConfigMap that holds node config, and on a MachineConfigPool that has some.

    With `empty_arguments`, a Tuned patch keeps an empty MachineConfig of the operator's in the pool's config.
    """

    KEY = ANNOTATION_PREFIX + "node-config"
    empty_arguments: bool = False


@dataclass
class PatchAnnotation(Annotation):
    """On a pool, from before its Tuned patch is edited until the nodes have the edit.

    It has the sysctls that get a new value, and the kernel arguments and TuneD profiles of the earlier patches.
    """

    KEY = ANNOTATION_PREFIX + "patch-edit"
    sysctls: list[str] = field(default_factory=list)
    kernel_args: list[str] = field(default_factory=list)
    profiles: list[str] = field(default_factory=list)


def claim(item: Object, annotation: Annotation) -> None:
    label_as_ours(item)
    annotation.write(item)


def release(item: Object) -> None:
    item["metadata"].get("labels", {}).pop(MANAGED_LABEL, None)
    for kind in (
        PoolAnnotation,
        TuningAnnotation,
        DigestAnnotation,
        RolloutAnnotation,
        PauseAnnotation,
        TopologyAnnotation,
        NodeConfigAnnotation,
        PatchAnnotation,
    ):
        kind.erase(item)
