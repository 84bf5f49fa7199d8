"""The whole of workload_check."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..._core.plan import Plan
from ..._core.problems import Problems, ValidationError
from ..._core.task import Params
from ..._model.workload.entries import predict_offline
from ..._model.workload.manifests import masked
from ..._model.workload.predict import prediction_lines
from ..base import Context
from .stage import Workloads


def check(ctx: Context, params: Params) -> Mapping[str, Any]:
    spec = Workloads.parse(ctx, params)
    ctx.problems.raise_errors()
    problems = Problems(warnings=ctx.problems.warnings)
    if params["admission"]:
        # As in a preflight, what would stop a real run is an error.
        trial = replace(ctx, check_mode=True, preflight=True, allow_disruption=True, plan=Plan(problems=problems))
        stage = Workloads(trial, spec)
        stage.read()
        stage.plan()
        predicted = [(found.workload, found.prediction) for found in stage.found if found.prediction]
    else:
        predicted = list(zip(spec.workloads, predict_offline(spec.workloads, problems)))
    result = {
        "passed": not problems.errors,
        "workloads": [
            {
                "name": workload.name,
                "namespace": workload.namespace,
                "pool": workload.pool,
                "manifests": list(map(masked, workload.manifests)),
                "prediction": prediction,
            }
            for workload, prediction in predicted
        ],
        "summary": [line for pair in predicted for line in prediction_lines(*pair)],
    }
    if problems.errors and params["fail_on_errors"]:
        refusal = ValidationError(problems.errors)
        refusal.result.update(result)
        raise refusal
    return {**result, "errors": [str(problem) for problem in problems.errors]}
