"""The whole of workload_check."""

from __future__ import annotations

from typing import Any

from ..._core.problems import Problems, ValidationError
from ..._core.task import Task
from ..._kube.connection import connect
from ..._model.workload.entries import predict_offline, workloads_of_module
from ..._model.workload.predict import prediction_lines
from .stage import plan_workloads
from .state import read_workloads


def check(task: Task) -> dict[str, Any]:
    workloads = workloads_of_module(task.params, task.problems)
    task.problems.raise_errors()
    problems = Problems(warnings=task.problems.warnings)
    if task.params["admission"]:
        guest = connect(task.params)
        trial = Task({**task.params, "allow_disruption": True}, check_mode=True, problems=problems, waiter=task.waiter)
        trial.preflight = True  # what would stop a real run is an error
        plan_workloads(trial, guest, read_workloads(guest, workloads))
    else:
        predict_offline(workloads, problems)
    result = {
        "passed": not problems.errors,
        "workloads": [
            {key: workload[key] for key in ("name", "namespace", "pool", "manifests", "prediction")}
            for workload in workloads
        ],
        "summary": [line for workload in workloads for line in prediction_lines(workload)],
    }
    if problems.errors and task.params["fail_on_errors"]:
        refusal = ValidationError(problems.errors)
        refusal.result.update(result)
        raise refusal
    return {**result, "errors": [str(problem) for problem in problems.errors]}
