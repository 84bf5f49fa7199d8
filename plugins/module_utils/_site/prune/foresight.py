"""Shows a preflight's stages the clusters as planned deletions and edits will leave them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..._core.plan import Change
from ..._core.task import Task
from ..._kube.client import Client
from ..._model.earlier import Earlier
from ..._model.objects import Object, describe
from ..._model.resources import POD, Resource
from ..._platform.base import Platform
from ..._platform.hosted.cluster import Hosted


def foreseen(
    platform: Platform, changes: Sequence[Change], is_gone: Callable[[Object], bool] = lambda _pod: False
) -> Platform:
    """A pod is hidden only if `is_gone`, since a quota's status counts it until it really is."""
    if not changes:
        return platform
    made = [one for one in changes if one.before and (one.after or not one.target.startswith(f"{POD.kind} "))]
    earlier, view = Earlier(Task(earlier=made)), copy.copy(platform)
    guest = vars(view)["client"] = _Foreseen(platform.client, earlier, is_gone)
    if isinstance(view, Hosted):
        management = _Foreseen(view.cluster.management, earlier, is_gone)
        view.cluster = replace(view.cluster, management=management, guest=guest)
    return view


class _Foreseen(Client):
    def __init__(self, client: Client, earlier: Earlier, is_gone: Callable[[Object], bool]) -> None:
        vars(self).update(vars(client))
        self._earlier, self._is_gone = earlier, is_gone

    def _left(self, resource: Resource, item: Object | None) -> Object | None:
        if item is None or (resource.kind == POD.kind and self._is_gone(item)):
            return None
        return self._earlier.leaves(resource, describe(resource, item).partition(" ")[2], item)

    def get(self, resource: Resource, name: str, namespace: str | None = None) -> Object | None:
        return self._left(resource, super().get(resource, name, namespace))

    def stream(self, resource: Resource, *where: Any, **how: Any) -> Iterator[Object]:
        return filter(None, (self._left(resource, item) for item in super().stream(resource, *where, **how)))
