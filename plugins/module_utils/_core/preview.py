"""Shows planned writes to a person: as a short list, as a diff, and field by field."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .words import counted, some

# The tier and its limits are stored under the same prefix as the ownership records, but they decide what is admitted.
_OWNERSHIP = re.compile(r"cnf\.tuning/(?!tier$|max-)|cnf_tuning:")
_PART = re.compile(
    r"^(?:(?!flavor |network |aggregate |host )[a-z ]+? (?:of|to) \w+)?"
)  # as in `extra specs of flavor NAME`
_NAMES_SHOWN = {"create": 6, "update": 6, "delete": 40}
_LONGEST_VALUE = 160


def change_list(changes: Iterable[str]) -> list[str]:
    """One line for each action and kind, from lines such as `create NodePool clusters/edge`."""
    groups: dict[str, dict[str, dict[str, None]]] = {action: defaultdict(dict) for action in _NAMES_SHOWN}
    for change in changes:
        action, _space, target = change.partition(" ")
        *kind, name = target.split(" ", len(_PART.findall(target)[0].split()) or 1)
        groups[action][" ".join(kind)][name] = None
    return [
        f"{action} {kind}{f' ({len(names)})' if len(names) > 1 else ''}: {some(names, _NAMES_SHOWN[action])}"
        for action, kinds in groups.items()
        for kind, names in kinds.items()
    ]


def count_changes(changes: int) -> str:
    return f"{counted(changes, 'change')} to make" if changes else "nothing to change"


def without_ownership(before: Any, after: Any) -> tuple[Any, Any]:
    """Both sides without ownership records, unless those are all that changes, as in an adoption."""
    sides = _without_ownership(before), _without_ownership(after)
    return (before, after) if sides[0] == sides[1] or (after and not sides[1]) or (before and not sides[0]) else sides


def _without_ownership(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_ownership(item) for item in value if not (isinstance(item, str) and _OWNERSHIP.match(item))]
    if not isinstance(value, Mapping):
        return value
    kept = {key: _without_ownership(item) for key, item in value.items() if not _OWNERSHIP.match(str(key))}
    return {key: item for key, item in kept.items() if item or item == value[key]}


def differing_fields(found: Any, wanted: Any, path: str = "") -> Iterator[dict[str, str]]:
    """Each `field` with what is `wanted` and what is `found`. Lists of one length are compared item by item."""
    if found == wanted:
        return
    if all(side is None or isinstance(side, Mapping) for side in (found, wanted)) and (found or wanted):
        found, wanted = found or {}, wanted or {}
        for key in {**wanted, **found}:
            yield from differing_fields(found.get(key), wanted.get(key), f"{path}.{key}" if path else str(key))
    elif isinstance(found, list) and isinstance(wanted, list) and len(found) == len(wanted):
        for index, pair in enumerate(zip(found, wanted)):
            yield from differing_fields(*pair, path=f"{path}[{index}]")
    elif isinstance(found, str) and isinstance(wanted, str) and "\n" in found + wanted:
        lines = [dict.fromkeys(map(str.strip, text.splitlines())) for text in (wanted, found)]
        own = ["; ".join(line for line in one if line not in other) for one, other in (lines, lines[::-1])]
        yield {"field": path, "wanted": _shown(own[0] or None), "found": _shown(own[1] or None)}
    else:
        yield {"field": path, "wanted": _shown(wanted), "found": _shown(found)}


def _shown(value: Any) -> str:
    text = "none" if value is None else value if isinstance(value, str) else json.dumps(value, default=str)
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "..."
