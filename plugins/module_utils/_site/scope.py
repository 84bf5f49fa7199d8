"""What a run covers, as `--tags`, `--skip-tags` and `cnf_only_pools` choose it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# The stages behind each tag. `verify` is the verification of the nodes and the audit of CPU limits.
TAGS = {
    "flavors": ("flavors",),
    "networks": ("networks",),
    "pools": ("pools",),
    "sriov": ("sriov",),
    "projects": ("resource_override", "projects"),
    "workloads": ("workloads",),
    "verify": ("verify",),
}


@dataclass(frozen=True)
class Scope:
    parts: frozenset[str]
    only_pools: tuple[str, ...] | None
    given: frozenset[str]  # the options, such as `pools`, whose site variable is defined, be it empty

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> Scope:
        tags, only = params.get("parts"), params.get("only_pools")
        return cls(
            parts=frozenset(part for tag in (TAGS if tags is None else tags) for part in TAGS[tag]),
            only_pools=None if only is None else tuple(only),
            given=frozenset(name.removeprefix("cnf_") for name in params["variables"]),
        )
