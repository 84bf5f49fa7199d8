"""What a successful answer must look like. A proxy or a wrong server can answer 200 to anything."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .._model.resources import Resource


class Expected(NamedTuple):
    what: str
    fits: Callable[[dict[str, Any]], bool]


def an_object(resource: Resource, name: str | None) -> Expected:
    """`name` is None if the server chooses it."""

    def fits(answer: dict[str, Any]) -> bool:
        metadata = answer.get("metadata")
        return (
            answer.get("kind", resource.kind) == resource.kind
            and isinstance(metadata, dict)
            and name in (None, metadata.get("name"))
        )

    return Expected(f"the {resource.kind} {name}" if name else f"a {resource.kind}", fits)


def a_deletion(resource: Resource, name: str) -> Expected:
    """The server answers with a Status, or with the object if that is still there or its kind says so."""
    deleted = an_object(resource, name)
    return Expected(
        f"a Status or {deleted.what}",
        lambda answer: (answer.get("kind"), answer.get("status")) == ("Status", "Success") or deleted.fits(answer),
    )


def a_list(resource: Resource) -> Expected:
    def fits(answer: dict[str, Any]) -> bool:
        kinds = [f"{resource.kind}List", "PartialObjectMetadataList"]
        # A CRD can give its list any kind, in spec.names.listKind.
        if "." in resource.api_version and answer.get("apiVersion") == resource.api_version:
            kinds.append(answer.get("kind", ""))
        return _lists(answer, kinds, "items", "metadata", dict)

    return Expected(f"a list of {resource.plural}", fits)


API_GROUPS = Expected("a list of API groups", lambda answer: _lists(answer, ["APIGroupList"], "groups", "name", str))
API_RESOURCES = Expected(
    "a list of an API's kinds", lambda answer: _lists(answer, ["APIResourceList"], "resources", "name", str)
)


def _lists(answer: dict[str, Any], kinds: list[str], key: str, field: str, of_type: type) -> bool:
    """Whether `key` holds a list whose entries each have `field`. Go writes an empty list as null at times."""
    if key not in answer or answer.get("kind") not in (None, *kinds):
        return False
    if answer[key] is None:
        return answer.get("kind") in kinds
    return isinstance(answer[key], list) and all(
        isinstance(entry, dict) and isinstance(entry.get(field), of_type) for entry in answer[key]
    )
