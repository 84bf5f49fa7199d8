"""Stores what named steps gave in a JSON file, and compares a later run with it."""

import difflib
import json

_REFERENCE = "same as"
_SHORTEST_SHARED = 200
_MOST_LINES = 40


def save(path, steps):
    """A long value is written once. Where it comes again, the file names the place of the first."""
    first = {}

    def shortened(value, place):
        if not isinstance(value, (dict, list, str)):
            return value
        text = json.dumps(value, sort_keys=True)
        if len(text) >= _SHORTEST_SHARED and first.setdefault(text, place) != place:
            return {_REFERENCE: first[text]}
        if isinstance(value, dict):
            return {key: shortened(value[key], f"{place} > {key}") for key in sorted(value)}
        if isinstance(value, list):
            return [shortened(item, f"{place} > {index}") for index, item in enumerate(value)]
        return value

    path.write_text(json.dumps({name: shortened(value, name) for name, value in steps.items()}, indent=1) + "\n")


def load(path):
    """The steps as they were given to `save`."""
    places = {}

    def expanded(value, place):
        if isinstance(value, dict) and _REFERENCE in value:
            value = places[value[_REFERENCE]]
        elif isinstance(value, dict):
            value = {key: expanded(item, f"{place} > {key}") for key, item in value.items()}
        elif isinstance(value, list):
            value = [expanded(item, f"{place} > {index}") for index, item in enumerate(value)]
        places[place] = value
        return value

    return {name: expanded(value, name) for name, value in json.loads(path.read_text()).items()}


def _without_additions(found, recorded):
    """Drops the keys that the record lacks, except from a diff's two sides and from Kubernetes objects."""
    if isinstance(found, dict) and isinstance(recorded, dict) and "apiVersion" not in recorded:
        return {
            key: value if key in ("before", "after") else _without_additions(value, recorded[key])
            for key, value in found.items()
            if key in recorded
        }
    if isinstance(found, list) and isinstance(recorded, list):
        return [*map(_without_additions, found, recorded), *found[len(recorded) :]]
    return found


def _lines(value, place=""):
    """One line for each plain value, and for each line of a text, with the keys that lead to it."""
    if isinstance(value, dict) and value:
        return [line for key in sorted(value) for line in _lines(value[key], f"{place}.{key}")]
    if isinstance(value, list) and value:
        return [line for index, item in enumerate(value) for line in _lines(item, f"{place}[{index}]")]
    parts = value.splitlines(keepends=True) if isinstance(value, str) and value else [value]
    return [f"{place}: {json.dumps(part)}" for part in parts]


def mismatches(recorded, found, exact):
    """A short diff for each step that differs. Only the steps that are not in `exact` may have gained keys."""
    reports = [f"{name}: this step is not in the record" for name in found if name not in recorded]
    for name, wanted in recorded.items():
        if name not in found:
            reports.append(f"{name}: this step did not run")
            continue
        given = found[name] if name in exact else _without_additions(found[name], wanted)
        diff = difflib.unified_diff(_lines(wanted), _lines(given), n=0, lineterm="")
        if lines := [line for line in list(diff)[2:] if not line.startswith("@@")]:
            rest = [f"and {len(lines) - _MOST_LINES} more lines"] if len(lines) > _MOST_LINES else []
            reports.append("\n  ".join([f"{name} (- recorded, + found):", *lines[:_MOST_LINES], *rest]))
    return reports
