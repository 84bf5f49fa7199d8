"""Label selectors and tolerations, as Kubernetes matches them (apimachinery, pkg/labels/selector.go)."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .objects import Object


def requirements(selector: Object) -> list[Object]:
    """A LabelSelector's two parts as one list."""
    labels = selector.get("matchLabels") or {}
    equal = [{"key": key, "operator": "In", "values": [value]} for key, value in labels.items()]
    return equal + (selector.get("matchExpressions") or [])


def holds(requirement: Object, value: str | None) -> bool:
    """`value` is that of the requirement's label, or None where there is no such label."""
    operator, values = requirement["operator"], requirement.get("values") or []
    if operator in ("Gt", "Lt"):
        if len(values) != 1 or not all(re.fullmatch("[-+]?[0-9]{1,18}", text or "") for text in (value, values[0])):
            return False
        difference = int(value or 0) - int(values[0])
        return difference > 0 if operator == "Gt" else difference < 0
    found = value in values if operator in ("In", "NotIn") else value is not None
    return found == (operator in ("In", "Exists"))


def selects(selector: Object, labels: Mapping[str, str]) -> bool:
    return all(holds(each, labels.get(each["key"])) for each in requirements(selector))


def tolerates(spec: Object, taint: Object) -> bool:
    return any(
        each.get("key") in (None, "", taint["key"])
        and each.get("effect") in (None, "", taint["effect"])
        and (each.get("operator") == "Exists" or (each.get("value") or "") == (taint.get("value") or ""))
        for each in spec.get("tolerations") or []
    )
