"""What a run covers, as `--tags`, `--skip-tags` and `cnf_only_pools` choose it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from .._core.problems import Problems, suggest
from .._core.tags import TAGS
from .._model.pools import refused_names
from .site import Site


@dataclass(frozen=True)
class Scope:
    parts: frozenset[str]
    only_pools: tuple[str, ...] | None
    given: frozenset[str]  # the options, such as `pools`, whose site variable is defined, be it empty
    left_out: tuple[str, ...]

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> Scope:
        """Refuses at once what it does not know: a run must never cover more than the user meant."""
        own, only = Problems(), params.get("only_pools")
        tags, skipped = TAGS if params.get("tags") is None else params["tags"], set(params.get("skip_tags", ()))
        for option, named in (("--tags", tags), ("--skip-tags", sorted(skipped))):
            for tag in (tag for tag in named if tag not in TAGS):
                own.error(option, tag, "is not a tag of this playbook", suggest(tag, TAGS))
        pools = refused_names(params["pools"], ())
        if only == []:
            own.error("cnf_only_pools", only, "names no pool", "Leave it out for all pools")
        for name in (name for name in only or () if name not in pools):
            own.error("cnf_only_pools", name, "is not among the site's pools", suggest(name, pools))
        own.raise_errors()
        if only and params["purpose"] == "teardown":
            skipped.add("projects")  # they belong to no pool, and the other pools' workloads stay
        chosen = [tag for tag in tags if tag not in skipped]
        others = sorted(pools.difference(only)) if only else []
        return cls(
            parts=frozenset(part for tag in chosen for part in TAGS[tag]),
            only_pools=tuple(only) if only else None,
            given=frozenset(name.removeprefix("cnf_") for name in params["variables"]),
            left_out=(*(tag for tag in TAGS if tag not in chosen), *(f"pool {name}" for name in others)),
        )

    def covers(self, pool: str) -> bool:
        return self.only_pools is None or pool in self.only_pools

    def names(self, whole: Site) -> dict[str, list[str]]:
        """The chosen pools, and their flavors and networks. It is empty if all are chosen."""
        pools = [pool for pool in whole.pools if self.covers(pool.name)]
        names = {
            "pools": [pool.name for pool in pools],
            "flavors": [pool.flavor.name for pool in pools if pool.flavor],
            "networks": [network.name for pool in pools for network in pool.networks],
        }
        return names if self.only_pools else {}


def narrow(site: Site, only: Mapping[str, list[str]]) -> Site:
    """`only` is what `Scope.names` gives."""
    kept: dict[str, Any] = {
        part: [item for item in getattr(site, part) if item.name in names] for part, names in only.items()
    }
    return replace(site, **kept)
