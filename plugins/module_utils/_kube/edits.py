"""Plans writes to single objects."""

from __future__ import annotations

import copy
from collections.abc import Callable

from .._core.plan import Change, Plan
from .._model.objects import Object, describe, merge_patch, name_of, shown
from .._model.resources import Resource
from .client import Client


def plan_create(plan: Plan, client: Client, resource: Resource, manifest: Object) -> Change:
    return plan.add(describe(resource, manifest), None, manifest, lambda: client.create(resource, manifest))


def plan_edit(
    plan: Plan, client: Client, resource: Resource, live: Object, edit: Callable[[Object], object]
) -> Change | None:
    """Plans what `edit` does to a copy of the object, if anything. After a conflict it edits the newer object."""

    def edited(item: Object) -> Object:
        result = copy.deepcopy(item)
        edit(result)
        return result

    wanted = edited(live)
    if wanted == live:
        return None
    return plan.add(
        describe(resource, live),
        shown(live),
        shown(wanted),
        lambda: client.update(resource, live, lambda item: merge_patch(item, edited(item))),
    )


def plan_delete(plan: Plan, client: Client, resource: Resource, live: Object) -> Change:
    namespace = live["metadata"].get("namespace")
    return plan.add(
        describe(resource, live), shown(live), None, lambda: client.delete(resource, name_of(live), namespace)
    )
