"""Small operations on API objects. None of them changes its arguments."""

import time


def name_of(obj):
    return obj["metadata"]["name"]


def labels_of(obj):
    return obj["metadata"].get("labels") or {}


def annotations_of(obj):
    return obj["metadata"].get("annotations") or {}


def deleting(obj):
    return "deletionTimestamp" in obj["metadata"]


def dig(obj, *path, default=None):
    for key in path:
        if not obj:
            return default
        obj = obj.get(key)
    return default if obj is None else obj


def merged(target, patch):
    """RFC 7386."""
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value)
    return result


def difference(old, new):
    """The merge patch that turns `old` into `new`."""
    patch = {key: None for key in old if key not in new}
    for key, value in new.items():
        if old.get(key) != value:
            nested = isinstance(value, dict) and isinstance(old.get(key), dict)
            patch[key] = difference(old[key], value) if nested else value
    return patch


def timestamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def condition(obj, kind):
    return next((entry for entry in dig(obj, "status", "conditions", default=()) if entry["type"] == kind), None)


def with_condition(conditions, now, kind, status, **fields):
    """The list with one condition set. Its transition time moves only with its status."""
    old = next((entry for entry in conditions if entry["type"] == kind), None)
    status = str(status)
    since = old.get("lastTransitionTime") if old and old["status"] == status else None
    new = {"type": kind, "status": status, "lastTransitionTime": since or timestamp(now)}
    new.update((key, value) for key, value in fields.items() if value is not None)
    return [new if entry is old else entry for entry in conditions] if old else [*conditions, new]


def holds(obj, kind):
    return dig(condition(obj, kind), "status") == "True"


def owner_of(obj, kind):
    """The name of the object's owner of that kind, or None."""
    return next((each["name"] for each in obj["metadata"].get("ownerReferences", ()) if each["kind"] == kind), None)


def selects(selector, labels):
    """Whether a label selector matches. An empty one matches nothing, as the Machine Config Operator has it."""
    terms = [(key, "In", [value]) for key, value in dig(selector, "matchLabels", default={}).items()]
    terms += [(e["key"], e["operator"], e.get("values")) for e in dig(selector, "matchExpressions", default=())]
    return bool(terms) and all(
        (labels.get(key) in values if operator.endswith("In") else key in labels) == (operator in ("In", "Exists"))
        for key, operator, values in terms
    )
