"""Installs and removes an operator through the Operator Lifecycle Manager."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._core.task import Task
from .._kube.client import Client
from .._model.operators import check_operator
from .install import Install
from .removal import Removal
from .state import read_installation


def converge_operator(
    task: Task, client: Client, operator: Mapping[str, Any], state: str = "present"
) -> dict[str, Any]:
    """`operator` has OLM_OPTIONS, `package`, `namespace`, and optionally the variable's path as `where`.

    Returns `ready`, with `missing`, `csv`, `version` and `upgrade` for present, and with `kept_for` for absent. An
    object of one of the operator's kinds keeps the operator, unless the task's plan already deletes that object.
    """
    errors_before = len(task.problems.errors)
    checked = check_operator(operator, task.problems)
    if len(task.problems.errors) > errors_before:
        task.problems.raise_errors()
    work = (
        Install(task, client, checked)
        if state == "present"
        else Removal(task, client, read_installation(client, checked))
    )
    if task.may_write():
        work.finish()
    return work.result()
