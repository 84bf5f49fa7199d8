"""Objects as a stage will find them, once the stages before it in a preflight have written."""

from __future__ import annotations

from collections import defaultdict

from .._core.plan import Change
from .._core.task import Task
from .objects import Object, merge_patch
from .resources import Resource


class Earlier:
    """Outside a preflight there are no earlier stages, and every object is as it was read."""

    def __init__(self, task: Task) -> None:
        self._changes: dict[str, list[Change]] = defaultdict(list)
        for change in task.earlier:
            self._changes[change.target].append(change)

    def leaves(self, resource: Resource, name: str, live: Object | None) -> Object | None:
        """What becomes of a cluster-wide object. None means that it does not exist."""
        for change in self._changes.get(f"{resource.kind} {name}", ()):
            if change.before is None or change.after is None:
                live = change.after
            elif live is not None:
                live = _patched(live, merge_patch(change.before, change.after))
        return live


def _patched(item: Object, patch: Object) -> Object:
    result = dict(item)
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = _patched(result.get(key) or {}, value) if isinstance(value, dict) else value
    return result
