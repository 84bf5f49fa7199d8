"""Writes to the SR-IOV operator's kinds, whose webhook refuses everything until it serves."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.grace import stuck, wait
from ..._core.plan import Change
from ..._core.task import Task
from ..._core.waiting import Missing
from ..._kube.client import ApiError, Client
from ..._model.resources import NODE
from ..._olm.placement import repelled_everywhere
from ..._olm.status import pod_trouble
from .placement import ADD_A_WORKER, NO_WEBHOOK


def write(task: Task, client: Client, namespace: str, changes: Sequence[Change]) -> None:
    """The client's own retry timeout is short next to the pull of the webhook's image."""

    def attempt() -> list[Missing]:
        for change in changes:
            try:
                change.apply()
            except ApiError as error:
                not_served_yet = error.status == 404 and change.action == "create"
                if not not_served_yet and "failed calling webhook" not in error.message:
                    raise
                missing: list[Missing] = [
                    f"{change}: {error.message}",
                    *pod_trouble(client, namespace, "app=operator-webhook"),
                ]
                tainted = None if not_served_yet else repelled_everywhere(client.find(NODE))
                return [*missing, stuck(f"{tainted}, {NO_WEBHOOK}. {ADD_A_WORKER}")] if tainted else missing
        return []

    wait(task, "the SR-IOV operator to accept writes", attempt)
