"""A workload of the site, once it has been checked."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..objects import Object
from ..quota.projects import ProjectSpec


@dataclass(frozen=True)
class ReadyWhen:
    kind: str
    name: str | None  # None for every object of the kind
    expression: Any  # compiled by jmespath


@dataclass(frozen=True)
class Chart:
    second: list[Object] = field(repr=False)  # the manifests of a second rendering, in the same order
    values: str  # a digest of the user's values
    wait: bool


@dataclass(frozen=True)
class WorkloadSpec:
    """What is to be removed has no manifests, and may have an empty plan."""

    name: str
    namespace: str
    pool: str
    where: str
    plan: Object  # a PoolPlan, though one that a user hands in may lack keys
    pinned: bool | list[str] | None = None
    project: ProjectSpec | None = None
    injector: bool = True  # whether the SR-IOV operator's resources injector runs
    # With the values of Secrets, so `masked` comes before any is shown.
    manifests: list[Object] = field(default_factory=list, repr=False)
    ready_when: list[ReadyWhen] = field(default_factory=list)
    rendered: bool = False  # from a chart or a kustomization
    chart: Chart | None = None
    due: frozenset[str] | None = None  # the events whose hooks this run has to run. Only the cluster can say
