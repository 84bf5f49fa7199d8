"""Finds the PerformanceProfile in what a user hands in."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..._core.documents import flatten_lists, load_documents, read_text
from ..._core.problems import Problems, ValidationError, invalid
from ..resources import PERFORMANCE_PROFILE
from .options import variable

_MOST_WRAPPERS = 3
_PROFILE = PERFORMANCE_PROFILE.kind.lower()


@dataclass(frozen=True)
class Imported:
    """`wrappers` has the metadata of the ConfigMaps around the profile, innermost first."""

    option: str
    document: Mapping[str, Any]
    wrappers: tuple[Any, ...]

    @property
    def name(self) -> Any:
        return _get(_get(self.document, "metadata"), "name")

    def config_map(self, key: str) -> str | None:
        """The name or namespace of the ConfigMap that the profile came in. A placeholder is the last resort."""
        found = [str(_get(metadata, key)) for metadata in self.wrappers if _get(metadata, key)]
        return min(found, key=lambda text: "$" in text, default=None)


def import_profile(options: Mapping[str, Any], where: str, problems: Problems) -> Imported | None:
    """The profile of `src` or `definition`; None if neither is set. Raises Refused."""
    given = [option for option in ("src", "definition") if options.get(option) is not None]
    if not given:
        return None
    option, name = given[0], variable(where, given[0])
    if len(given) > 1:
        raise ValidationError(
            [invalid(name, options["src"], "cannot be combined with definition", "Keep one of the two")]
        )
    content = read_text(os.path.expanduser(options["src"]), name) if option == "src" else options["definition"]
    found = list(_search(option, content, name, ()))
    profiles = [item for item in found if _kind(item.document) == _PROFILE]
    others = ", ".join(sorted({_describe(item.document) for item in found if _kind(item.document) != _PROFILE})[:10])
    if not profiles:
        reason = f"holds no PerformanceProfile{f', only: {others}' if others else ''}"
        remediation = "Give a profile, or a ConfigMap with one under the key 'tuning'"
        raise ValidationError([invalid(name, options.get("src"), reason, remediation)])
    chosen = profiles[0] if len(profiles) == 1 else _choose(profiles, options.get("name"), name)
    if others:
        problems.warn(name, options.get("src"), f"only the PerformanceProfile is used, and not: {others}")
    if len(chosen.wrappers) > 1:
        reason = "has a ConfigMap inside a ConfigMap, which HyperShift rejects; normalized by taking out the profile"
        problems.warn(name, options.get("src"), reason)
    return chosen


def _search(option: str, content: Any, where: str, wrappers: tuple[Any, ...]) -> Iterator[Imported]:
    if isinstance(content, str):
        content = load_documents(content, where, numbers_as_written=True)
    for document in flatten_lists(content if isinstance(content, list) else [content]):
        inner = _get(_get(document, "data"), "tuning") if _kind(document) == "configmap" else None
        if inner and len(wrappers) < _MOST_WRAPPERS:
            yield from _search(option, inner, f"{where}: data.tuning", (_get(document, "metadata"), *wrappers))
        else:
            yield Imported(option, document, wrappers)


def _choose(profiles: list[Imported], name: str | None, where: str) -> Imported:
    named = [item for item in profiles if name and name in (item.name, item.config_map("name"))]
    if len(named) != 1:
        reason = f"holds {len(profiles)} profiles: {', '.join(str(item.name) for item in profiles[:10])}"
        raise ValidationError([invalid(where, None, reason, "Set name to the name of exactly one of them")])
    return named[0]


def _get(mapping: Any, key: str) -> Any:
    if not isinstance(mapping, Mapping):
        return None
    return next((value for name, value in mapping.items() if str(name).lower() == key), None)


def _kind(document: Any) -> str:
    """In lower case. A mapping with a `spec` and no kind is taken for a profile."""
    return str(_get(document, "kind") or (_PROFILE if _get(document, "spec") else "")).lower()


def _describe(document: Any) -> str:
    return str(_get(document, "kind") or "a document without a kind")[:60]
